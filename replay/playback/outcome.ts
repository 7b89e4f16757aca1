import type { Cause, Ending, Phase } from "../../goal.ts";

/** `unknown`: the transcript's format does not show how the goal ended. */
export type Outcome = KnownOutcome | "unknown";
export type KnownOutcome = Ending | "stalled" | "active";

export function outcomeOf(phase: Phase): { outcome: KnownOutcome; cause: Cause | null } {
  if (phase.is === "ended") return { outcome: phase.outcome, cause: phase.cause };
  const isStalled = phase.is === "paused" && phase.why === "stall";
  return { outcome: isStalled ? "stalled" : "active", cause: null };
}
