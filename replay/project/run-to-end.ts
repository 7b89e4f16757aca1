import { setTimeout as sleep } from "node:timers/promises";
import { INTERRUPTED } from "../wording/user-error.ts";
import { realClock } from "./clock.ts";
import { startGroup } from "./process-group.ts";

/** Of more output than this, only the end is kept. */
const MAX_OUTPUT = 1_000_000;
const DRAIN_MS = 200;

export interface Finished {
  exitCode: number;
  /** Both streams, in the order in which they arrived. */
  output: string;
  stdout: string;
  stderr: string;
  /** The signal or the time limit ended it. */
  wasStopped: boolean;
}

/** Runs a command to its end, or until `signal` aborts or its time is up, and leaves none of its processes behind. */
export async function runToEnd(
  argv: string[],
  options: {
    cwd: string;
    input?: string;
    signal?: AbortSignal;
    timeoutMs?: number;
    env?: Record<string, string | undefined>;
    /** How many characters of `output` and `stdout`, if more than usual. */
    keeps?: number;
    onOutput?(text: string): void;
  },
): Promise<Finished> {
  const { child, end } = startGroup(argv, options.cwd, options.env);
  const [output, stdout, stderr] = [new Tail(options.keeps), new Tail(options.keeps), new Tail()];
  for (const [stream, own] of [
    [child.stdout, stdout],
    [child.stderr, stderr],
  ] as const) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output.add(text);
      own.add(text);
      options.onOutput?.(text);
    });
  }
  child.stdin.end(options.input ?? "");
  const closed = new Promise((done) => child.once("close", done));
  const { signal, timeoutMs = Infinity } = options;
  const over = new AbortController();
  let isLate = false;
  const exitCode = await new Promise<number>((done) => {
    child.once("exit", (code) => done(code ?? 1));
    child.once("error", (error) => {
      output.add(error.message);
      stderr.add(error.message);
      done(127);
    });
    if (signal?.aborted) done(INTERRUPTED);
    signal?.addEventListener("abort", () => done(INTERRUPTED), { signal: over.signal });
    void realClock.until(Date.now() + timeoutMs, over.signal).then(() => {
      isLate = true;
      done(INTERRUPTED);
    });
  });
  over.abort();
  const wasStopped = isLate || signal?.aborted === true;
  // A server that it left running keeps the pipes open, so their closing cannot be waited for.
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  await end();
  return { exitCode, output: output.text, stdout: stdout.text, stderr: stderr.text, wasStopped };
}

/** The end of a stream. It is cut only now and then, since each cut copies it. */
class Tail {
  readonly #limit: number;
  #text = "";

  constructor(limit = MAX_OUTPUT) {
    this.#limit = limit;
  }

  get text(): string {
    return this.#text.slice(-this.#limit);
  }

  add(text: string): void {
    this.#text += text;
    if (this.#text.length > 2 * this.#limit) this.#text = this.text;
  }
}

/** Where a program that failed says why. */
export function lastWordsOf(output: string): string {
  return output.trim().split("\n").slice(-3).join(" ");
}
