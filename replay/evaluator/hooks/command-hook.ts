// Runs a command hook on a recorded turn, and reads its answer as Claude Code does.

import { existsSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { asObject, asString, isObject, type JsonObject, parseJson } from "../../files/json.ts";
import { withScratch } from "../../project/copy/scratch.ts";
import { type Finished, lastWordsOf, runToEnd } from "../../project/run-to-end.ts";
import { writeSessionFile } from "../../transcripts/clients/claude-code/write.ts";
import type { ExplainedAnswer, Session } from "../../transcripts/transcript.ts";
import { clip, duration, shellWord } from "../../wording/phrases.ts";
import { failure } from "../answer.ts";
import type { CommandHook } from "./stop-hooks.ts";
import { stopInputOf } from "./stop-input.ts";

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

export function askCommandHook(
  hook: CommandHook,
  session: Session,
  turn: number,
  signal?: AbortSignal,
): Promise<ExplainedAnswer> {
  return withScratch(async (scratch) => {
    const cwd = join(scratch, "project");
    const data = join(scratch, "data");
    const transcript_path = join(scratch, "session.jsonl");
    for (const folder of [cwd, data]) mkdirSync(folder);
    const session_id = await writeSessionFile(session, turn, transcript_path, cwd);
    const places = {
      CLAUDE_PROJECT_DIR: hook.projectFolder ?? cwd,
      CLAUDE_PLUGIN_ROOT: hook.pluginRoot,
      CLAUDE_PLUGIN_DATA: data,
    };
    // The last variable keeps our own hook, if it is among them, from checking the real project.
    const env = { ...process.env, ...hook.env, ...places, TMPDIR: data, GOAL_TS_DRIVEN: "1" };
    const input = `${JSON.stringify(stopInputOf(session, turn, { session_id, transcript_path, cwd }))}\n`;
    const deadline = AbortSignal.any([AbortSignal.timeout(hook.timeoutMs), ...(signal ? [signal] : [])]);
    const finished = await runToEnd(argvOf(hook, places), { cwd, env, input, signal: deadline });
    if (finished.wasStopped) return failure("timeout", `the hook did not end within ${duration(hook.timeoutMs)}`);
    return answerOf(finished);
  });
}

/** The client runs a hook in the project, so a script that is named from there is given its full path. */
function argvOf({ command, args, projectFolder }: CommandHook, places: Record<string, string>): string[] {
  const inProject = (word: string): string | undefined => {
    const path = projectFolder && /^[\w.][\w./-]*[./][\w-]+$/.test(word) && resolve(projectFolder, word);
    return path && existsSync(path) && statSync(path).isFile() ? path : undefined;
  };
  if (args) {
    const expanded = (word: string): string =>
      word.replace(/\$\{(\w+)\}/g, (whole, name: string) => places[name] ?? whole);
    return [command, ...args].map((word) => inProject(word) ?? expanded(word));
  }
  const line = command.replace(/(?<=^|\s)(["']?)([\w./-]+)\1(?=$|[\s;&|])/g, (whole, _, word: string) => {
    const path = inProject(word);
    return path ? shellWord(path) : whole;
  });
  return ["/bin/sh", "-c", line];
}

function answerOf({ exitCode, stdout, stderr }: Finished): ExplainedAnswer {
  const printed = stdout.trim();
  const json = printed.startsWith("{") ? parseJson(printed) : undefined;
  const output = asObject(json);
  const said = (verdict: "met" | "not-met", reason: string): ExplainedAnswer => ({
    type: "verdict",
    verdict,
    reason: reason.trim(),
  });

  if (output.continue === false) return said("met", asString(output.stopReason) || "The hook ended the turn.");
  const hasCrashed = (printed === "" && MISSING_SCRIPT.test(stderr)) || SYNTAX_ERROR.test(stderr);
  if (exitCode === 2 && !hasCrashed) return said("not-met", asString(output.reason) || stderr || "The hook exited 2.");
  const fault = isObject(json) ? faultIn(json) : undefined;
  if (fault) return failure("unreadable", `the client would ignore the hook's JSON: ${fault}`);
  const feedback = asString(asObject(output.hookSpecificOutput).additionalContext);
  if (output.decision === "block" || feedback)
    return said("not-met", asString(output.reason) || feedback || "The hook blocked.");
  if (exitCode !== 0)
    return failure("server", `the hook exited ${exitCode}: ${lastWordsOf(stderr || stdout) || "it printed nothing"}`);
  // The client lets these turns end too, though it is plain that the hook meant otherwise.
  if (json === undefined && /^\{|"decision" ?: ?"block"/.test(printed)) {
    return failure("unreadable", `the client would ignore output that is not one JSON object: ${clip(printed, 120)}`);
  }
  return said("met", asString(output.systemMessage ?? output.reason) || "The hook let the turn end.");
}

function faultIn(output: JsonObject): string | undefined {
  const { decision = "approve" } = output;
  if (decision !== "approve" && decision !== "block")
    return `"decision" must be "block" or "approve" (got ${JSON.stringify(decision)})`;
  const [name, type] =
    Object.entries(FIELD_TYPES).find(([each, wanted]) => each in output && typeof output[each] !== wanted) ?? [];
  return name && `"${name}" must be a ${type}`;
}
