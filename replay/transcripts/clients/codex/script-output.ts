// What a script printed of its commands. A script prints either a command's whole result as JSON, or only its output.

import { asNumber, asObject, asString, parseJson } from "../../../files/json.ts";

/** What one call of `exec_command` or `write_stdin` gave back. */
export interface Chunk {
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
export function chunksIn(printed: string, script: string): Chunk[] {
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
export function plainChunk(printed: string, script: string): Chunk {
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
