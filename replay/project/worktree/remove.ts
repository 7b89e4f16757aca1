// Removes a goal's worktree, and loses nothing that the agent made there.

import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { UserError } from "../../wording/user-error.ts";
import { submodulesOf } from "../copy/repository.ts";
import { removeFolder } from "../copy/scratch.ts";
import { statsOf } from "../disk.ts";
import { git, gitPath, recordsOf, tryGit } from "../git.ts";
import { isRunning } from "../lock.ts";
import type { Store } from "../store.ts";
import { commitWork } from "./commit.ts";
import { omissionsIn } from "./status.ts";
import { isMerged, unfinishedMarkOf, type Worktree } from "./worktree.ts";

export interface Remains {
  /** It holds work that is not merged. A branch that is merged goes with the worktree. */
  branch?: string;
  /** A folder with the agent's files that the branch could not take. */
  kept?: string;
}

export function removeWorktree(store: Store, id: string, worktree: Worktree, message: string): Remains {
  let { branch } = worktree;
  if (reopen(store, worktree)) {
    branch = commitWork(store.root, worktree, message, false);
    keepOmitted(store, worktree, store.path(id, "kept"));
  }
  discardWorktree(store, worktree.path);
  const kept = existsSync(store.path(id, "kept")) ? { kept: store.path(id, "kept") } : {};
  for (const each of new Set([worktree.branch, branch])) {
    if (isMerged(store.root, each)) tryGit(store.root, "branch", "--delete", each);
  }
  const unmerged = [branch, worktree.branch].find((each) => !isMerged(store.root, each));
  return { ...(unmerged && { branch: unmerged }), ...kept };
}

/** Mends a worktree's lost link to its repository. Returns whether it is there, and was finished. */
export function reopen({ root }: Store, worktree: Worktree): boolean {
  if (!existsSync(worktree.path)) return false;
  if (!existsSync(join(worktree.path, ".git"))) tryGit(root, "worktree", "repair");
  return !isUnfinished(worktree);
}

/** Its making was cut short, so a missing file is no deletion. An earlier release left no mark, but also no index. */
export function isUnfinished(worktree: Worktree): boolean {
  if (existsSync(unfinishedMarkOf(worktree))) return true;
  if (!existsSync(join(worktree.path, ".git"))) {
    if (readdirSync(worktree.path).length === 0) return true;
    throw new UserError(`${worktree.path} is no longer a git worktree. Move out what you need, and delete the folder.`);
  }
  const index = gitPath(worktree.path, "--git-path", "index");
  return index !== undefined && !existsSync(index);
}

/** Removes a worktree with all that is in it, and its branch if that was made with it and never used. */
export function discardWorktree({ root }: Store, path: string): void {
  const newBranch = textIfAny(unfinishedMarkOf({ path }));
  // With its folder gone, git forgets a worktree even if it had submodules.
  removeFolder(path);
  tryGit(root, "worktree", "remove", "--force", "--force", path);
  if (newBranch) tryGit(root, "branch", "--delete", "--force", newBranch);
  removeFolder(dirname(path));
}

/** Removes what a process that was killed while it made a worktree has left. */
export function sweepWorktrees(store: Store): void {
  for (const id of store.names().flatMap((name) => /^(\w+)\.work$/.exec(name)?.[1] ?? [])) {
    const path = join(realpathSync(store.path(id, "work")), basename(store.root));
    if (!existsSync(unfinishedMarkOf({ path })) || isRunning(store, id)) continue;
    discardWorktree(store, path);
    if (!store.ids().includes(id)) store.discardBaseline(id);
  }
}

function keepOmitted({ root }: Store, worktree: Worktree, folder: string): void {
  const omitted = omissionsIn(root, worktree).map(({ path }) => path);
  for (const path of [...omitted, ...newRepositoriesIn(root, worktree)]) {
    if (!statsOf(join(worktree.path, path))) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    renameSync(join(worktree.path, path), join(folder, path));
  }
}

/** The history of a repository that the agent made or cloned inside the worktree exists nowhere else. */
function newRepositoriesIn(checkout: string, { path }: Worktree): string[] {
  const folders = recordsOf(git(path, ["ls-tree", "-r", "-d", "-z", "--name-only", "HEAD"]));
  return [...new Set([...folders, ...submodulesOf(path).map((each) => each.path)])]
    .map((folder) => `${folder}/.git`)
    .filter((each) => statsOf(join(path, each))?.isDirectory() && !existsSync(join(checkout, each)));
}
