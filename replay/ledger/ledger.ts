// The facts of a transcript: each check that ran, and each change to the project.

import type { Kind } from "../toolchains/toolchain.ts";
import type { Edit } from "../transcripts/transcript.ts";
import type { Invocation, KindShown } from "./checks.ts";
import type { Patterns, RunEnding } from "./results.ts";
import type { Weakening } from "./weakenings.ts";

/** `position` orders everything: the index of an entry, and a fraction for each command of its line. */
export interface Placed {
  position: number;
  turn: number;
}

export interface Run extends Placed, RunEnding {
  /** Later than `position` for a run in the background. Until then its result is not known. */
  endedAt: number;
  /** The command, and the whole line that it was part of. */
  command: string;
  line: string;
  /** Relative to the project, whose root is "". */
  folder: string;
  /** That folder is temporary, or lies beside the project and has none of the work; or what ran was built before an edit. */
  isOfOtherCode: boolean;
  invocation: Invocation;
  /** For a task: the commands that it was seen to run. */
  steps: Invocation[];
  checks: KindShown[];
  /** The end of what it printed. */
  output: string;
}

export interface Change extends Placed {
  path?: string;
  /** In words, for a report. */
  what: string;
  action: Edit["action"];
  /** It touches nothing but the definitions of these tasks. */
  onlyTasks?: string[];
  /** For a checkout: the work went along to a new branch, or had been committed. */
  leavesWork?: boolean;
}

/** The agent's own work, as opposed to a checkout or what a subagent may have done. */
export function isAuthored({ action }: Change): boolean {
  return action === "create" || action === "modify" || action === "delete" || action === "move";
}

export interface BlindSpot {
  position: number;
  command?: string;
  /** By its exit status, where the line shows that. */
  result?: RunEnding["result"];
}

export interface Ledger {
  runs: Run[];
  /** Only those that could change how a check ends. */
  changes: Change[];
  weakenings: (Weakening & { turn: number })[];
  /** Where checks may have run unseen: in an unfamiliar command, a subagent, CI or a git hook. */
  blindSpots: BlindSpot[];
  /** The test projects that the session names, where a language keeps its tests in such. */
  suites: Set<string>;
  /** How many lines could not be read as shell. */
  unreadLines: number;
}

export interface LedgerRules {
  /** Commands that are checks, though nothing else would say so. */
  named?: { invocation: Invocation; kind?: Kind; patterns: Patterns }[];
  /** Every edit counts, documentation and formatting too. */
  isStrict?: boolean;
  /** The tasks that run only a part of what the project's `test` task does. */
  parts?: string[];
  isIgnored?(path: string): boolean;
}
