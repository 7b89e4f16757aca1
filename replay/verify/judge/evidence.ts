// What the judge is given, and what it answers. All of it is plain data.

import type { Check } from "../../project/check.ts";
import type { CheckResult } from "../../transcripts/transcript.ts";
import type { TestChange } from "../base.ts";
import type { TestRun } from "../test-run.ts";
import type { Comparison } from "./compare.ts";
import type { EditedTest } from "./succession.ts";

export interface JudgePolicy {
  /** `everything` is for a report. `fewest runs` leaves out those that are unlikely to change the result. */
  finds: "everything" | "first fault" | "fewest runs";
  acceptsTestChanges: boolean;
}

export const JUDGE_POLICIES = {
  verify: { finds: "everything", acceptsTestChanges: false },
  goal: { finds: "first fault", acceptsTestChanges: false },
  gate: { finds: "fewest runs", acceptsTestChanges: false },
} as const satisfies Record<string, JudgePolicy>;

/**
 * Which files a run sees. All but the first are in a copy.
 *   home, work      new source, new tests    whether it passes; whether a copy is fit to run it
 *   base            base source, base tests  which tests ran, and which failed
 *   original tests  new source, base tests   whether the work broke one
 *   original rules  new source, new tests, run in the base's way
 *   new tests       base source, new tests   whether a test needs the change
 *   commit          what a goal's branch gives the user
 */
export type SceneName = "home" | "work" | "base" | "original tests" | "original rules" | "new tests" | "commit";

export interface RunAsked {
  check: Check;
  scene: SceneName;
  isRetry: boolean;
}

/** `lacks` are the ignored folders that its copy was too small for. An `obstacle` says, as a clause, why it could not be made faithfully. */
export type RunOrObstacle = { run: TestRun; lacks: string[] } | { obstacle: string };

/** What is wrong with the files themselves, and what the agent is to do about it. */
export interface FileFault {
  summary: string;
  advice: string;
}

export interface WorkFacts {
  faults: FileFault[];
  isUnchanged: boolean;
  changesSource: boolean;
  /** The changes to what judges the work, and the tests whose own text they touch. */
  testChanges: Pick<TestChange, "path" | "action" | "role">[];
  editedTests: EditedTest[];
  /** Those changes are more than comments and layout. */
  changesTests: boolean;
  /** They are all new files, each of which holds tests. */
  onlyAddsTests: boolean;
  hadTests: boolean;
  /** At home, a check would load another worktree's code. */
  borrows: boolean;
  /** No code changed while the checks ran at home. */
  isSteady: boolean;
  /** For a goal's worktree that differs from its commit. */
  commit?: {
    differences: string[];
    /** Some of them are the agent's work. */
    holdsWork: boolean;
    /** A copy can be made that has them all. */
    canCopy: boolean;
    /** The command that builds the project, from its root. */
    build?: string;
  };
}

export interface Recalled {
  base?: TestRun;
  work?: TestRun;
  /** This very goal made them, and not some earlier command. */
  areOwn: boolean;
}

export interface JudgeEvidence {
  checks: { check: Check; recalled: Recalled }[];
  work: WorkFacts;
  runs: (RunAsked & RunOrObstacle)[];
}

export interface JudgedCheck {
  command: string;
  result: CheckResult;
  /** Why it is not `passed`. */
  reason?: string;
  /** Of the run that decides. */
  output: string;
  failedTests: string[];
  tests: Comparison;
  /** How the check ended on the base, or null if that is not known. `same` is a failure that the work made no worse. */
  onBase: "passed" | "failed" | "same" | null;
  /** Whose doing it is that it has not passed. */
  blame: "work" | "base" | "unknown" | null;
}

export interface WorkVerdict {
  result: CheckResult;
  accepted: boolean;
  /** What is wrong with the files, whatever the checks say. */
  faults: FileFault[];
  checks: JudgedCheck[];
  /** Of all the checks together. Null if none was run. */
  tests: Comparison | null;
  /** Each check's run on the work as it stands. */
  ran: { check: Check; now: TestRun }[];
  remember: { of: "base" | "work"; check: Check; run: TestRun }[];
}

/** One check, as the judge is given it. */
export interface CheckCase {
  check: Check;
  now: TestRun;
  recalled: Recalled;
  work: WorkFacts;
  policy: JudgePolicy;
}
