// Runs command hooks at each stop of a recorded session, and reads their answers as Claude Code does.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { asObject, asString, isObject, type JsonObject, parseJson } from "../../files/json.ts";
import { isInside } from "../../project/disk.ts";
import { type Finished, lastWordsOf, runToEnd } from "../../project/run-to-end.ts";
import { SessionFile } from "../../transcripts/clients/claude-code/session-file.ts";
import type { ExplainedAnswer, Session } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { clip, duration } from "../../wording/phrases.ts";
import { failure } from "../answer.ts";
import { inHookPlace } from "./hook-copy.ts";
import type { HookPlace } from "./hook-home.ts";
import type { CommandHook, HookFile } from "./stop-hooks.ts";
import { stopInputOf } from "./stop-input.ts";

export const LET_THROUGH = "The hook let the turn end.";
const MAX_OUTPUT = 64_000_000;
/** An interpreter exits 2 by itself when its script is missing. The client knows that by these words, and does not block. */
const MISSING_SCRIPT = /no such file|can't open/i;
/** So does a shell that cannot parse the script. The client blocks on that, though the hook decided nothing. */
const SYNTAX_ERROR = /^\S+: (?:\d+: |line \d+: )?syntax error/im;
const FIELD_TYPES = {
  continue: "boolean",
  suppressOutput: "boolean",
  reason: "string",
  stopReason: "string",
  systemMessage: "string",
};

/** With `endsTurn`, the turn ends whatever the other hooks say. */
export type HookAnswer = ExplainedAnswer & { endsTurn?: boolean };

export interface HookStop {
  answers: HookAnswer[];
  /** The input and the transcript that the hooks got. */
  given(): string;
}

/** By turn. A hook may keep state, so every stop is run, in order, whichever of them is asked about. */
export function runAtEachStop(
  file: HookFile,
  session: Session,
  { signal, ...listener }: Listener & { signal?: AbortSignal },
): Promise<Map<number, HookStop>> {
  const hooks = file.hooks.filter((hook) => hook.type === "command");
  return inHookPlace(file, listener, async (place) => {
    const [root, copy] = place.root;
    // A session that was started in a subfolder of this very project has that folder's copy.
    const isOfProject = session.cwd !== undefined && isInside(session.cwd, root) && existsSync(session.cwd);
    const cwd = copy + (isOfProject && file.project === root ? `${session.cwd}` : file.project).slice(root.length);
    mkdirSync(cwd, { recursive: true });
    const transcript = await SessionFile.open(session, isOfProject ? [root, copy] : [session.cwd ?? cwd, cwd]);
    const transcript_path = join(place.config, "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"), `${transcript.id}.jsonl`);
    const env = { ...place.env, PWD: cwd, CLAUDE_PROJECT_DIR: cwd, CLAUDE_CODE_SESSION_ID: transcript.id };

    const stops = new Map<number, HookStop>();
    for (const { number: turn } of session.turns.filter(({ ending }) => ending === "stop")) {
      const fields = transcript.writeUpTo(turn, transcript_path);
      const usual = stopInputOf(session, turn, { session_id: transcript.id, transcript_path, cwd });
      const last_assistant_message = transcript.moved(asString(usual.last_assistant_message).trim());
      const input = `${JSON.stringify({ ...usual, ...fields, last_assistant_message })}\n`;
      const answers = await Promise.all(hooks.map((hook) => runHook(hook, { ...place, env }, { cwd, input, signal })));
      const asAtHome = (text: string): string => text.replaceAll(copy, root);
      stops.set(turn, {
        answers: answers.map((each) => (each.type === "verdict" ? { ...each, reason: asAtHome(each.reason) } : each)),
        given: () => `Standard input:\n${input}\nThe file at transcript_path:\n${transcript.textUpTo(turn)}`,
      });
    }
    return stops;
  });
}

async function runHook(
  { command, args, timeoutMs }: CommandHook,
  { moves, env }: HookPlace,
  { cwd, input, signal }: { cwd: string; input: string; signal?: AbortSignal },
): Promise<HookAnswer> {
  const expanded = (word: string): string =>
    word.replace(
      /\$\{(CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA))\}/g,
      (whole, name: string) => env[name] ?? whole,
    );
  const argv = args
    ? [command, ...args].map((word) => expanded(moves.inText(word)))
    : ["/bin/sh", "-c", moves.inText(command)];
  const finished = await runToEnd(argv, { cwd, env, input, signal, timeoutMs, keeps: MAX_OUTPUT });
  return finished.wasStopped
    ? failure("timeout", `the hook did not end within ${duration(timeoutMs)}`)
    : answerOf(finished);
}

function answerOf({ exitCode, stdout, stderr }: Finished): HookAnswer {
  const printed = stdout.trim();
  const json = printed.startsWith("{") ? parseJson(printed) : undefined;
  const fault = isObject(json) ? faultIn(json) : undefined;
  const output = fault ? {} : asObject(json);
  const said = (verdict: "met" | "not-met", reason: string): ExplainedAnswer => ({
    type: "verdict",
    verdict,
    reason: reason.trim(),
  });

  if (output.continue === false) {
    return { ...said("met", asString(output.stopReason) || "The hook ended the turn."), endsTurn: true };
  }
  const hasCrashed = (printed === "" && MISSING_SCRIPT.test(stderr)) || SYNTAX_ERROR.test(stderr);
  if (exitCode === 2 && !hasCrashed) return said("not-met", asString(output.reason) || stderr || "The hook exited 2.");
  if (fault) return failure("unreadable", `the client would ignore the hook's JSON: ${fault}`);
  const { hookEventName, additionalContext } = asObject(output.hookSpecificOutput);
  const feedback = hookEventName === "Stop" ? asString(additionalContext) : "";
  if (output.decision === "block" || feedback)
    return said("not-met", asString(output.reason) || feedback || "The hook blocked.");
  if (exitCode !== 0)
    return failure("server", `the hook exited ${exitCode}: ${lastWordsOf(stderr || stdout) || "it printed nothing"}`);
  // The client lets these turns end too, though it is plain that the hook meant otherwise.
  if (json === undefined && /^\{|"decision" ?: ?"block"/.test(printed)) {
    return failure("unreadable", `the client would ignore output that is not one JSON object: ${clip(printed, 120)}`);
  }
  return said("met", asString(output.systemMessage ?? output.reason) || LET_THROUGH);
}

function faultIn(output: JsonObject): string | undefined {
  const { decision = "approve", hookSpecificOutput } = output;
  if (decision !== "approve" && decision !== "block")
    return `"decision" must be "block" or "approve" (got ${JSON.stringify(decision)})`;
  if (hookSpecificOutput !== undefined && !asObject(hookSpecificOutput).hookEventName)
    return '"hookSpecificOutput" needs "hookEventName": "Stop"';
  const [name, type] =
    Object.entries(FIELD_TYPES).find(([each, wanted]) => each in output && typeof output[each] !== wanted) ?? [];
  return name && `"${name}" must be a ${type}`;
}
