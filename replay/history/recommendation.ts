// The goal that a project's checks make, with what it would have changed. `audit`, `tune` and `replay` all show this.

import type { ProjectCheck } from "../project/project-file.ts";
import { conditionsFor } from "../project/usual-checks.ts";
import { count } from "../wording/phrases.ts";
import type { Effect } from "./effect.ts";

export interface Recommendation {
  /** Null where there is no check to name, or the data cannot tell the best candidates apart. */
  condition: string | null;
  why: string;
  /** With no winner: the candidate that has done least harm so far. */
  fallback?: string;
  /** For a goal that is made of checks. */
  effect?: Effect;
}

const NO_CHECK =
  "There is no goal to suggest, because no whole test, lint or build run passed in these sessions. " +
  "List the project's checks in goal.config.yaml.";

export function recommend(checks: ProjectCheck[], effect: Effect): Recommendation {
  if (checks.length === 0) return { condition: null, why: NO_CHECK };
  const { stops, sentBack, red } = effect;
  const share = `This goal would have sent back ${sentBack} of the ${count(stops, "stop")} that followed a change of code`;
  const reasons = `${red} with a failing check, and ${sentBack - red} with a check not run since the last edit`;
  return {
    condition: conditionsFor(checks).bounded,
    why: sentBack > 0 ? `${share}: ${reasons}.` : `${share}.`,
    effect,
  };
}
