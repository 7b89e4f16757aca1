import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { asString, isObject, parseJson } from "../../files/json.ts";
import { forEachLineOfFile } from "../../files/lines.ts";
import { filesBelow, filesIn, homeFolder, startedIn } from "../find.ts";
import type { Entry } from "../transcript.ts";
import { ClaudeCodeReader } from "./claude-code/session.ts";
import { ClaudeStreamReader } from "./claude-code/stream.ts";
import type { Client } from "./client.ts";

const STREAM_TYPES = new Set(["system", "assistant", "user", "result"]);
const SESSION_ONLY_TYPES = new Set(["summary", "file-history-snapshot", "queue-operation"]);

export const CLAUDE_CODE: Client = {
  name: "Claude Code",
  readerFor(record, detail, path) {
    const type = asString(record.type);
    const isOfSession = "sessionId" in record || "parentUuid" in record || SESSION_ONLY_TYPES.has(type);
    if (type && isOfSession) return new ClaudeCodeReader(detail, (id) => subagentOf(path, id));
    if (!STREAM_TYPES.has(type)) return undefined;
    if ("session_id" in record) return new ClaudeStreamReader(detail);
    return isObject(record.message) ? new ClaudeCodeReader(detail) : undefined;
  },
  async sessionsOf(project) {
    if (project === undefined) return [projectsFolder()].filter(existsSync);
    const own = folderOf(project);
    // A folder's name cannot tell app/docs from app-docs.
    const below = filesIn(projectsFolder()).filter((folder) => folder.startsWith(`${own}-`));
    return [...sessionsIn(own), ...(await startedIn(project, below.flatMap(sessionsIn), ({ cwd }) => cwd))];
  },
  ownFiles: /(?:^|\/)\.claude\//,
  chatter: /^Shell cwd was reset to |^\(\w+ completed with no output\)$/,
  cutMark: /\[\d+ (?:characters|lines) truncated\]/,
  previewMark: /<persisted-output>|\[output truncated|^Output too large/,
};

/** Undefined where its file is missing, or damaged, since what it did is then not known. */
function subagentOf(session: string, id: string): Entry[] | undefined {
  const name = `agent-${basename(id)}.jsonl`;
  const path = [join(subagentsFolderOf(session), name), join(dirname(session), name)].find(existsSync);
  if (!path) return undefined;
  const reader = new ClaudeCodeReader("ledger");
  let isWhole = true;
  forEachLineOfFile(path, (line) => {
    const text = line.toString().trim();
    const record = reader.skim(line) ?? parseJson(text || "{}");
    if (isObject(record)) reader.read({ ...record, isSidechain: false });
    else isWhole = false;
  });
  return isWhole ? reader.finish().entries : undefined;
}

export function subagentsFolderOf(session: string): string {
  return join(session.replace(/\.jsonl$/, ""), "subagents");
}

export function subagentFilesOf(session: string): string[] {
  return filesBelow(subagentsFolderOf(session)).filter((path) => path.endsWith(".jsonl"));
}

export function claudeConfigFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
}

/** The session that was written to last, of those started in `cwd`. */
export function newestSession(cwd: string): string | undefined {
  return sessionsIn(folderOf(cwd)).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
}

function projectsFolder(): string {
  return join(claudeConfigFolder(), "projects");
}

function folderOf(cwd: string): string {
  return join(projectsFolder(), cwd.replace(/[^a-zA-Z0-9]/g, "-"));
}

function sessionsIn(folder: string): string[] {
  const isSession = (path: string): boolean => path.endsWith(".jsonl") && !basename(path).startsWith("agent-");
  return filesIn(folder).filter((path) => isSession(path) && statSync(path, { throwIfNoEntry: false })?.size);
}
