// Makes sure that a worktree has a working repository of its own, whatever has happened to it.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeText } from "../../files/write-text.ts";
import { checkoutsOf } from "../copy/copy.ts";
import { Moves } from "../copy/moves.ts";
import { giveRepository, UNATTENDED } from "../copy/repository.ts";
import { removeFolder } from "../copy/scratch.ts";
import { CHECKOUT_FILE, commitOf, git, mainCheckoutOf } from "../git.ts";
import { tipOf } from "./branch.ts";
import { isHalfMade, unlinkWorktree } from "./migrate.ts";
import { contentsOf, saveContents, unfinishedMarkOf, type Worktree } from "./worktree.ts";

/** Its files stay as they are, and count as changes to `commit`. */
export function giveOwnRepository(checkout: string, { path, branch }: Worktree, commit: string): void {
  removeFolder(join(path, ".git"));
  giveRepository(checkout, path, new Moves(checkoutsOf(checkout, path)), "lasting");
  git(path, [...UNATTENDED, "update-ref", `refs/heads/${branch}`, commit]);
  git(path, [...UNATTENDED, "symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  git(path, [...UNATTENDED, "read-tree", commit]);
  // Written last, since it also says that the repository is whole.
  writeText(join(path, CHECKOUT_FILE), mainCheckoutOf(checkout));
}

/** Whether it is there, and its making was not cut short, so that a missing file is a deletion. */
export function holdsWork(worktree: Worktree): boolean {
  return existsSync(worktree.path) && !existsSync(unfinishedMarkOf(worktree)) && !isHalfMade(worktree);
}

/** Call it only between the agent's turns. Returns whether the worktree `holdsWork`. */
export function reopen(checkout: string, worktree: Worktree): boolean {
  const { path, branch, from } = worktree;
  if (!holdsWork(worktree)) return false;
  if (existsSync(join(path, CHECKOUT_FILE))) {
    // A git that was killed with the agent leaves these.
    for (const name of ["index", "HEAD", `refs/heads/${branch}`])
      rmSync(join(path, ".git", `${name}.lock`), { force: true });
    // After `git checkout --orphan` there is no last commit, and the work goes on from the branch.
    if (!commitOf(path, "HEAD")) git(path, [...UNATTENDED, "symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    if (!existsSync(join(path, ".git/index"))) git(path, [...UNATTENDED, "read-tree", "HEAD"]);
    return true;
  }
  // The agent has removed its repository, or an earlier release made this as a linked worktree.
  const contents = contentsOf(checkout, worktree);
  const tip = tipOf(checkout, branch);
  const tips = contents.version === 1 ? { "": tip ? [tip] : [] } : contents.tips;
  saveContents(worktree, { ...contents, version: 2, tips });
  const known = [unlinkWorktree(checkout, path), tips[""]?.at(-1)].find((each) => each && commitOf(checkout, each));
  giveOwnRepository(checkout, worktree, known ?? from);
  return true;
}
