import type { Cause, Goal } from "../../../goal.ts";
import { type KnownOutcome, outcomeOf } from "../../playback/outcome.ts";
import { Secrets } from "../../secrets/secrets.ts";
import type { Comparison } from "../../verify/judge/compare.ts";
import type { ReviewItem } from "../../verify/review/item.ts";
import { clip } from "../../wording/phrases.ts";
import { INTERRUPTED } from "../../wording/user-error.ts";
import type { StoredGoal } from "../stored-goal.ts";

const EXIT_CODES: Record<KnownOutcome, number> = {
  achieved: 0,
  impossible: 1,
  active: 3,
  stalled: 3,
  error: 4,
  cleared: INTERRUPTED,
  replaced: INTERRUPTED,
};

/** The work as of the latest turn. */
export interface LatestWork {
  /** The end of what the agent last said. */
  lastWords: string | null;
  /** Each test's result before and after the work. */
  tests: Comparison | null;
  review: ReviewItem[];
  lines: { added: number; removed: number } | null;
}

export interface RunResult extends LatestWork {
  type: "result";
  version: 1;
  exitCode: number;
  id: string;
  condition: string;
  outcome: KnownOutcome;
  cause: Cause | null;
  /** Why it stopped with the goal still set: a pause's reason, or the flag of the limit that was reached. */
  stoppedBy: string | null;
  reason: string | null;
  turns: number;
  evaluations: number;
  tokens: number;
  costUsd: number;
  durationMs: number;
  recording: string;
  /** Where its work was committed, if it had a worktree. */
  branch: string | null;
  /** The error that the agent or the evaluator was last stopped by, if nothing has worked since. */
  lastError: string | null;
  /** Empty for a clean result: no check was made easier, and every limit held. */
  warnings: string[];
}

type Tally = Pick<RunResult, "turns" | "costUsd" | "durationMs" | "recording" | "lastError" | "warnings">;

export function resultOf(stored: StoredGoal, tally: Tally): RunResult {
  const { condition, phase, evaluations, tokens } = stored.state.goal as Goal;
  const reason = shownReasonOf(stored);
  const { outcome, cause } = outcomeOf(phase);
  const stoppedBy = stoppedByOf(stored);
  const exitCode = stoppedBy === "interrupt" ? INTERRUPTED : EXIT_CODES[outcome];
  const { id, worktree } = stored;
  const ending = { outcome, cause, stoppedBy, reason, evaluations, tokens, ...latestWorkOf(stored) };
  return { type: "result", version: 1, exitCode, id, condition, ...ending, branch: worktree?.branch ?? null, ...tally };
}

export function latestWorkOf(stored: StoredGoal): LatestWork {
  const { tests, review = [], lines } = stored;
  const lastWords = stored.driver === "run" ? stored.lastWords : undefined;
  return { lastWords: lastWords ?? null, tests: tests ?? null, review, lines: lines ?? null };
}

export function stoppedByOf({ state, stoppedBy }: StoredGoal): string | null {
  const phase = state.goal?.phase;
  if (phase?.is !== "paused") return null;
  return phase.why === "halt" ? (stoppedBy ?? phase.why) : phase.why;
}

/** It says whether the work is finished. `metBecause` is the reason of a "met" that the loop has not heard yet. */
export function commitMessageOf(stored: StoredGoal, metBecause?: string): string {
  const { condition, phase } = stored.state.goal as Goal;
  const reason = metBecause === undefined ? shownReasonOf(stored) : new Secrets(stored.cwd).mask(metBecause);
  const { outcome } = outcomeOf(phase);
  const how =
    outcome === "achieved" || metBecause !== undefined ? "Finished" : `Unfinished (${stoppedByOf(stored) ?? outcome})`;
  const lines = [`Goal: ${clip(condition, 400)}`, ...(reason ? [`Last verdict: ${clip(reason, 400)}`] : [])];
  return `${how}: ${clip(stored.settings.task ?? condition, 60)}\n\n${lines.join("\n")}\n`;
}

/** The loop holds the reason as the agent gets it, in which only known secrets are masked. */
function shownReasonOf({ state, cwd }: StoredGoal): string | null {
  const reason = state.goal?.reason;
  return reason ? new Secrets(cwd).mask(reason) : null;
}
