// The commands and edits of Codex's scripts, in releases such as 0.144 that write no event for them.

import { asNumber, asObject, asString } from "../../../files/json.ts";
import { shellLine } from "../../content.ts";
import type { Entry } from "../../transcript.ts";
import type { Script } from "./script.ts";
import { callsIn, type ScriptCall } from "./script-calls.ts";
import { type Chunk, chunksIn, plainChunk } from "./script-output.ts";

type Ran = Extract<Entry, { type: "ran" }>;

/** Ends the output of a command whose end the session does not show. */
const UNSEEN_END = "\n[the end of the output was not recorded]";
const RUNS_COMMAND = /^(?:exec_command|shell\w*)$/;
/** How long a call waits for its command unless it says otherwise. */
const DEFAULT_YIELD_MS = { start: 10_000, poll: 5000 };
const LONGEST_YIELD_MS = 30_000;
const TIMER_SLACK_MS = 100;

/** Reads a session's scripts in order, since one may start a command that a later one polls to its end. */
export class ScriptReader {
  /** By process, the commands that are still running. */
  readonly #running = new Map<string, Ran>();
  /** The latest command that outlasted its call, where the script did not print its process. */
  #unnumbered: Ran | undefined;
  #turn = 0;

  /** The script's work as entries. What cannot be read becomes an `unread` entry. */
  workOf(script: Script): Entry[] {
    const { at } = script.call;
    if (script.turn !== this.#turn) this.#forgetProcesses(script.turn);
    const unread: Entry = { type: "unread", at, what: "a script whose commands were not recorded" };
    const calls = callsIn(script.source);
    if (!calls) return script.hasFailed ? [] : [unread];

    const shellCalls = calls.filter(({ tool }) => RUNS_COMMAND.test(tool) || tool === "write_stdin");
    const chunks = chunksOf(script, shellCalls);
    return calls.flatMap((call): Entry[] => {
      const chunk = chunks[shellCalls.indexOf(call)];
      if (call.tool === "apply_patch" && !script.hasPatchEvent) {
        if (script.hasFailed && script.printed.includes("apply_patch verification failed")) return [];
        return [typeof call.argument === "string" ? { type: "patched", at, patch: call.argument } : unread];
      }
      if (script.hasCommandEvent) return [];
      if (call.tool === "write_stdin" && chunk) this.#poll(call, chunk);
      return RUNS_COMMAND.test(call.tool) ? [this.#start(call, chunk, at) ?? unread] : [];
    });
  }

  /** What a later turn hears of a command was not known when the earlier turn ended. */
  #forgetProcesses(turn: number): void {
    this.#turn = turn;
    this.#running.clear();
    this.#unnumbered = undefined;
  }

  #start({ argument }: ScriptCall, chunk: Chunk | undefined, at: number): Ran | undefined {
    const { cmd, command: words, workdir } = asObject(argument);
    const command = shellLine(cmd ?? words);
    if (!command) return undefined;
    const ran: Ran = { type: "ran", at, command, output: UNSEEN_END, cwd: asString(workdir) || "." };
    if (chunk) this.#hear(ran, chunk);
    return ran;
  }

  #poll({ argument }: ScriptCall, chunk: Chunk): void {
    const process = `${asObject(argument).session_id}`;
    const ran = this.#running.get(process) ?? this.#unnumbered;
    if (!ran) return;
    if (ran === this.#unnumbered) this.#unnumbered = undefined;
    this.#running.delete(process);
    this.#hear(ran, chunk.process === "" ? { ...chunk, process } : chunk);
  }

  #hear(ran: Ran, { output, exitCode, process }: Chunk): void {
    ran.output = ran.output.slice(0, -UNSEEN_END.length) + output + (process === undefined ? "" : UNSEEN_END);
    ran.exitCode = exitCode;
    if (process) this.#running.set(process, ran);
    else if (process === "") this.#unnumbered = ran;
  }
}

/** One for each call, or none where it cannot be told which call printed what. A `process` of "" has no known number. */
function chunksOf({ printed, source, tookMs, hasFailed }: Script, calls: ScriptCall[]): Chunk[] {
  const [call, another] = calls;
  if (!call || hasFailed || tookMs === undefined) return [];
  const chunks = chunksIn(printed, source);
  if (chunks.length === calls.length) return chunks;
  if (another || chunks.length > 0 || !source.includes("output")) return [];

  const chunk = plainChunk(printed, source);
  if (chunk.exitCode !== undefined || chunk.process || source.includes(".session_id")) return [chunk];
  // A call returns before its time is up only if its command has ended.
  const usual = DEFAULT_YIELD_MS[call.tool === "write_stdin" ? "poll" : "start"];
  const yieldMs = asNumber(asObject(call.argument).yield_time_ms) ?? usual;
  return [tookMs < Math.min(yieldMs, LONGEST_YIELD_MS) - TIMER_SLACK_MS ? chunk : { ...chunk, process: "" }];
}
