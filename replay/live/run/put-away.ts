// What becomes of a run's worktree: its work goes to the branch, and the user is told what the branch lacks.

import type { Store } from "../../project/store.ts";
import { commitWork, filesGainingSecrets } from "../../project/worktree/commit.ts";
import { differenceLine, differencesIn } from "../../project/worktree/differences.ts";
import { removeWorktree } from "../../project/worktree/remove.ts";
import { reopen } from "../../project/worktree/reopen.ts";
import { filesChangedIn } from "../../project/worktree/status.ts";
import type { Worktree } from "../../project/worktree/worktree.ts";
import { listOf } from "../../verify/wording.ts";
import { UserError } from "../../wording/user-error.ts";
import { isClearRequested, type StoredGoal } from "../stored-goal.ts";
import { commitMessageOf } from "./result.ts";

/** Commits the work, and returns warnings about the commit. */
export function commitToBranch({ root }: Store, stored: StoredGoal, worktree: Worktree, message: string): string[] {
  if (!reopen(root, worktree)) throw new UserError(`${worktree.path} is gone.`);
  const earlier = worktree.branch;
  worktree.branch = commitWork(root, worktree, message);
  stored.changedFiles = filesChangedIn(root, worktree);
  const differences = differencesIn(root, worktree).filter(({ why }) => why);
  const lists: [string, string[]][] = [
    ["Left out of the commit", differences.filter(({ isCommitted }) => !isCommitted).map(differenceLine)],
    [
      "Committed, but it will not work elsewhere",
      differences.filter(({ isCommitted }) => isCommitted).map(differenceLine),
    ],
    ["A secret was committed. Take it out before you push, in", filesGainingSecrets(root, worktree)],
    [
      `You have moved ${earlier} or have it checked out, so the work is on a new branch`,
      earlier === worktree.branch ? [] : [worktree.branch],
    ],
  ];
  return lists.flatMap(([title, names]) => (names.length > 0 ? [`${title}: ${listOf(names)}.`] : []));
}

/** For a run that has stopped. `isCommitted` says that the goal was achieved, which it is only once the branch has the work. */
export function putAwayWorktree(store: Store, stored: StoredGoal, worktree: Worktree, isCommitted: boolean): string[] {
  const message = commitMessageOf(stored);
  const warnings = isCommitted ? [] : commitToBranch(store, stored, worktree, message);
  if (!isClearRequested(store, stored.id)) return warnings;
  const { kept } = removeWorktree(store, stored.id, worktree, message, true);
  return kept ? [...warnings, `What the branch does not hold is kept in ${kept}`] : warnings;
}
