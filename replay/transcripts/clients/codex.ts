import { join } from "node:path";
import process from "node:process";
import { asObject, asString, isObject } from "../../files/json.ts";
import { filesBelow, homeFolder, startedIn } from "../find.ts";
import type { Client } from "./client.ts";
import { CodexReader } from "./codex/rollout.ts";

const TYPES = new Set(["session_meta", "response_item", "event_msg", "turn_context"]);

export const CODEX: Client = {
  name: "Codex",
  readerFor(record) {
    const isOwn = (TYPES.has(asString(record.type)) && isObject(record.payload)) || "record_type" in record;
    return isOwn ? new CodexReader() : undefined;
  },
  sessionsOf(project) {
    const paths = folders().flatMap((folder) => filesBelow(folder).filter((path) => /\.jsonl(?:\.zst)?$/.test(path)));
    return startedIn(project, paths, ({ payload }) => asObject(payload).cwd);
  },
  chatter: /^(?:Chunk ID|Wall time|Original token count): |^Process exited with code 0$|^Exit code:? 0$|^Output:$/,
  previewMark: /^\[the end of the output was not recorded\]$/,
  cutMark: /…\d+ (?:tokens|chars) truncated…/,
};

export function codexHome(): string {
  return process.env.CODEX_HOME || join(homeFolder(), ".codex");
}

function folders(): string[] {
  return ["sessions", "archived_sessions"].map((name) => join(codexHome(), name));
}
