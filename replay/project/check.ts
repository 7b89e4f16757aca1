import { join } from "node:path";
import { ledgerOf } from "../ledger/keeper.ts";
import { onlyShows } from "../ledger/shell/command.ts";
import { parsePosix } from "../ledger/shell/posix.ts";
import type { Kind } from "../toolchains/toolchain.ts";
import { toTranscript } from "../transcripts/read.ts";
import type { Entry } from "../transcripts/transcript.ts";
import { clip, duration } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { lastWordsOf, runToEnd } from "./run-to-end.ts";

export const CHECK_TIMEOUT_MS = 30 * 60_000;
/** Room for a line about each of a few hundred thousand tests. */
const KEPT_OUTPUT = 32_000_000;
/** What a shell says of a program that may not be run, and of one that is not there. */
const CANNOT_START = [126, 127];
/** As timeout(1) has it. */
export const TIMED_OUT = 124;
/** Such a line says what a failure is to mean, as `pytest || pytest --last-failed` does. */
const DECIDES_FOR_ITSELF = /[;!\n]|\|\|/;

export interface Check {
  command: string;
  /** Where it runs, from the project's root. */
  folder: string;
  kind?: Kind;
}

export interface CheckRun {
  exitCode: number;
  output: string;
  /** How it ended, in words, unless it passed. */
  failure?: string;
}

export interface Running {
  timeoutMs?: number;
  signal?: AbortSignal;
  env?: Record<string, string | undefined>;
}

/** No turn of the agent's is likely to mend this, so it is for the user to hear. */
export class CheckCannotStart extends UserError {}

/** Behind `| tail`, a check could never fail. */
export function requireOwnStatus(command: string): void {
  const commands = parsePosix(command) ?? [];
  const last = commands.at(-1);
  const hidden =
    last?.decidesStatus &&
    onlyShows(last) &&
    commands.find((each) => each.filters.includes(last) && !each.decidesStatus);
  if (!hidden) return;
  throw new UserError(
    `The check \`${command}\` would pass whatever ${hidden.words[0]} finds, since its pipe hides the exit status. Leave the pipe out.`,
  );
}

/** Its `failure` goes by the exit status alone. */
export async function runCheck({ command, folder }: Check, root: string, running: Running): Promise<CheckRun> {
  const { timeoutMs = CHECK_TIMEOUT_MS, env, signal } = running;
  // One stream keeps the lines in order, and a runner may name a file on one and its tests on the other.
  const { output, wasStopped, exitCode } = await runToEnd(["/bin/sh", "-c", `exec 2>&1; ${command}`], {
    keeps: KEPT_OUTPUT,
    cwd: join(root, folder),
    env,
    signal,
    timeoutMs,
  });
  if (wasStopped)
    return { exitCode: TIMED_OUT, output, failure: `was stopped at its time limit of ${duration(timeoutMs)}` };
  return { exitCode, output, failure: exitCode === 0 ? undefined : `exited ${exitCode}` };
}

/** As `audit` would read it, since a script may swallow a status. */
export function showsFailure(command: string, output: string): boolean {
  if (DECIDES_FOR_ITSELF.test(command)) return false;
  const entries: Entry[] = [
    { type: "turn-start", at: 0 },
    { type: "check", at: 0, command, output, exitCode: 0 },
  ];
  const { runs } = ledgerOf(toTranscript("", { format: "goal.ts", entries, lacks: [] }));
  return runs.some(({ result }) => result === "failed");
}

export function requireStarted({ command }: Check, { exitCode, output }: CheckRun): void {
  if (!CANNOT_START.includes(exitCode)) return;
  throw new CheckCannotStart(
    `The check \`${command}\` could not start (exit ${exitCode}): ${clip(lastWordsOf(output), 300)}`,
  );
}
