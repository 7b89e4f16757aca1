// The commands and edits of Codex's scripts, in releases such as 0.144 that write no event for them.

import { asNumber, asObject, asString, parseJson } from "../../../files/json.ts";
import { shellLine } from "../../content.ts";
import type { Entry } from "../../transcript.ts";
import type { Script } from "./script.ts";
import { callsIn, type ScriptCall } from "./script-calls.ts";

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

// What a script printed of its commands. A script prints either a command's whole result as JSON, or only its output.

/** What one call of `exec_command` or `write_stdin` gave back. */
interface Chunk {
  output: string;
  exitCode?: number;
  /** The command was still running, as this process. */
  process?: string;
}

const RESULT = /^\{"(?:chunk_id|wall_time_seconds|exit_code|session_id|output)":/;
const STATUS_FIELD = /"(?:exit_code|session_id)":\d/;
/** As in text(`EXIT=${r.exit_code}`). */
const PRINTED_EXIT = /\n?\W*exit(?:[ _]?code)?\W{1,3}(\d{1,3})\W*$/i;
const PRINTED_PROCESS = /\n?\W*session(?:[ _]?id)?\W{1,3}(\d+)\W*(?:exit\w*\W{1,3}undefined\W*)?$/i;

/** The results that were printed as JSON, each with the text that follows it. */
function chunksIn(printed: string, script: string): Chunk[] {
  const chunks: Chunk[] = [];
  // A command's own output may be JSON too.
  const isResult = (line: string): boolean =>
    RESULT.test(line) && STATUS_FIELD.test(line) && (line.includes('"chunk_id"') || !/\(\w+\.output\)/.test(script));
  for (const line of printed.split("\n")) {
    const last = chunks.at(-1);
    if (isResult(line)) chunks.push(chunkOf(line));
    else if (last) last.output += `\n${line}`;
  }
  return chunks;
}

/** For a script that printed one command's output, and perhaps its exit code or process after that. */
function plainChunk(printed: string, script: string): Chunk {
  const tail = printed.slice(-100);
  const process = script.includes(".session_id") ? PRINTED_PROCESS.exec(tail) : null;
  if (process) return { output: printed.slice(0, -process[0].length), process: process[1] };
  const exit = script.includes(".exit_code") ? PRINTED_EXIT.exec(tail) : null;
  return exit ? { output: printed.slice(0, -exit[0].length), exitCode: Number(exit[1]) } : { output: printed };
}

function chunkOf(line: string): Chunk {
  // Where the client cuts a long result, it may cut an escape in two. The numbers come first, and are whole.
  const [numbers, text = ""] = line.split(/,"output":"(.*)/s);
  const fields = asObject(parseJson(line) ?? parseJson(`${numbers}}`));
  const output = "output" in fields ? asString(fields.output) : text.replace(/(?:\\r)?\\n|"\}$/g, "\n");
  return { output, exitCode: asNumber(fields.exit_code), process: asNumber(fields.session_id)?.toString() };
}
