import type { Store } from "../../project/store.ts";
import { commitWork, omissionLine, releaseBranch } from "../../project/worktree/commit.ts";
import { removeWorktree } from "../../project/worktree/remove.ts";
import { filesChangedIn, omissionsIn } from "../../project/worktree/status.ts";
import { isSource } from "../../toolchains/files.ts";
import { listOf } from "../../verify/wording.ts";
import { isActive, isClearRequested, type StoredGoal } from "../stored-goal.ts";
import { commitMessageOf } from "./result.ts";

/** Commits the work of a run that has stopped, if it has a worktree. Returns warnings of what was left out. */
export function putAwayWorktree(store: Store, stored: StoredGoal): string[] {
  const { worktree } = stored;
  if (!worktree) return [];
  worktree.branch = commitWork(store.root, worktree, commitMessageOf(stored));
  stored.changedFiles = filesChangedIn(store.root, worktree);
  const omitted = omissionsIn(store.root, worktree).filter(({ path, why }) => why !== "ignored" || isSource(path));
  const warnings = omitted.length > 0 ? [`Left out of the commit: ${listOf(omitted.map(omissionLine))}.`] : [];
  if (isClearRequested(store, stored.id)) {
    const { kept } = removeWorktree(store, stored.id, worktree, commitMessageOf(stored));
    if (kept) warnings.push(`The files that the branch does not hold are kept in ${kept}`);
  } else if (!isActive(stored)) releaseBranch(worktree);
  return warnings;
}
