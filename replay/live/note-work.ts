// What is kept of a goal's work for whoever decides on it in the morning.

import type { WorkVerdict } from "../verify/judge/evidence.ts";
import { reviewWork } from "../verify/review/turns.ts";
import type { Work } from "../verify/work.ts";
import { withoutChecksWrites } from "./footprint.ts";
import type { GoalBase } from "./goal-base.ts";
import type { StoredGoal } from "./stored-goal.ts";

/** Without a verdict, the run has stopped on work that was not judged. */
export function noteWork(stored: StoredGoal, work: Work, verdict?: WorkVerdict): void {
  const changes = withoutChecksWrites(work.changes, stored.guard as GoalBase);
  const { review, turn } = reviewWork({ ...work, changes }, verdict?.ran ?? [], stored.earlierTurn);
  stored.changedFiles = changes.map(({ path }) => path);
  stored.lines = work.base.snapshots.linesChanged(work.start.tree, work.now.tree, changes);
  stored.review = review;
  if (verdict) stored.earlierTurn = turn;
}
