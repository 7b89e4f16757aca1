// Removes a goal's worktree, and loses nothing that the agent made there.

import { existsSync, mkdirSync, realpathSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { repositoriesIn, submodulesOf, UNATTENDED } from "../copy/repository.ts";
import { removeFolder } from "../copy/scratch.ts";
import { rawBytes, statsOf } from "../disk.ts";
import { git, recordsOf, tryGit } from "../git.ts";
import { isRunning } from "../lock.ts";
import type { Store } from "../store.ts";
import { commitsMadeIn, deleteIfMerged, isMerged } from "./branch.ts";
import { commitWork } from "./commit.ts";
import { differencesIn } from "./differences.ts";
import { unlinkWorktree } from "./migrate.ts";
import { reopen } from "./reopen.ts";
import { WorktreeStatus } from "./status.ts";
import { contentsOf, unfinishedMarkOf, type Worktree } from "./worktree.ts";

/** A worktree's folder gets this ending before it is removed. Nothing reads such a folder. */
const REMOVED = ".removed";

export interface Remains {
  /** It holds work that is not merged. A branch that is merged goes with the worktree. */
  branch?: string;
  /** A folder with the agent's files and commits that the branch could not take. */
  kept?: string;
}

/** With `wasCommitted`, the goal's run has ended and has committed its work. */
export function removeWorktree(
  store: Store,
  id: string,
  worktree: Worktree,
  message: string,
  wasCommitted: boolean,
): Remains {
  const { root } = store;
  const folder = store.path(id, "kept");
  let { branch } = worktree;
  if (reopen(root, worktree)) {
    // Files that have only gone missing since then are a removal that was cut short, and no work.
    const { work } = new WorktreeStatus(root, worktree);
    const isDecay = wasCommitted && work.length > 0 && work.every((path) => !statsOf(join(worktree.path, path)));
    if (!isDecay) branch = commitWork(root, worktree, message, false);
    keepCommits(root, worktree, folder);
    keepFiles(root, worktree, folder);
  }
  discardWorktree(store, worktree.path);
  deleteIfMerged(root, worktree.branch);
  const unmerged = [branch, worktree.branch].find((each) => !isMerged(root, each));
  return { ...(unmerged && { branch: unmerged }), ...(existsSync(folder) && { kept: folder }) };
}

/** Removes a worktree with all that is in it. */
export function discardWorktree({ root }: Store, path: string): void {
  const folder = dirname(path);
  // An earlier release made the branch first, and named it in the mark.
  const unused = textIfAny(unfinishedMarkOf({ path }));
  removeFolder(folder + REMOVED);
  if (existsSync(folder)) renameSync(folder, folder + REMOVED);
  unlinkWorktree(root, path);
  if (unused) deleteIfMerged(root, unused);
  removeFolder(folder + REMOVED);
}

/** Removes what a process that was killed while it made or removed a worktree has left. */
export function sweepWorktrees(store: Store): void {
  for (const name of store.names().filter((each) => each.endsWith(REMOVED))) removeFolder(join(store.folder, name));
  for (const id of store.names().flatMap((name) => /^(\w+)\.work$/.exec(name)?.[1] ?? [])) {
    const path = join(realpathSync(store.path(id, "work")), basename(store.root));
    if (!existsSync(unfinishedMarkOf({ path })) || isRunning(store, id)) continue;
    discardWorktree(store, path);
    if (!store.ids().includes(id)) store.discardBase(id);
  }
}

/** The agent's other branches and its stash exist nowhere else, so they are kept as a bundle. */
function keepCommits(checkout: string, worktree: Worktree, folder: string): void {
  const { usersCommit } = contentsOf(checkout, worktree);
  for (const prefix of repositoriesIn(worktree.path)) {
    const root = join(worktree.path, prefix);
    const stashes = tryGit(root, "stash", "list", "--format=%H")?.match(/\w+/g) ?? [];
    for (const [index, stash] of stashes.entries())
      git(root, [...UNATTENDED, "update-ref", `refs/heads/stash-${index}`, stash]);
    const revisions = ["HEAD", "--branches", "--tags"];
    // With no tips of ours, the goal's branch counts among what the user has.
    const { commits, parents } = commitsMadeIn(checkout, worktree, { tips: {}, usersCommit }, prefix, revisions);
    if (commits.length === 0) continue;
    const made = new Set(commits);
    const refs = git(root, ["show-ref", "--head", "--heads", "--tags", "--dereference"])
      .split("\n")
      .map((line) => line.split(/[ ^]/));
    const names = refs.flatMap(([commit = "", name = ""]) => (made.has(commit) ? [name] : []));
    mkdirSync(join(folder, prefix), { recursive: true });
    git(root, [
      "bundle",
      "create",
      "--quiet",
      join(folder, prefix, "commits.bundle"),
      ...names,
      ...parents.map((each) => `^${each}`),
      "--",
    ]);
  }
}

function keepFiles(checkout: string, worktree: Worktree, folder: string): void {
  const omitted = differencesIn(checkout, worktree).filter(({ why, isCommitted }) => why && !isCommitted);
  for (const path of [...omitted.map((each) => each.path), ...newRepositoriesIn(checkout, worktree)]) {
    const [source, target] = [join(worktree.path, path), join(folder, path.replace(/^\.\.\//, "beside/"))];
    if (!statsOf(source)) continue;
    mkdirSync(rawBytes(dirname(target)), { recursive: true });
    renameSync(rawBytes(source), rawBytes(target));
  }
}

/** The history of a repository that the agent made or cloned inside the worktree exists nowhere else. */
function newRepositoriesIn(checkout: string, { path }: Worktree): string[] {
  const folders = recordsOf(git(path, ["ls-tree", "-r", "-d", "-z", "--name-only", "HEAD"]));
  return [...new Set([...folders, ...submodulesOf(path).map((each) => each.path)])]
    .map((folder) => `${folder}/.git`)
    .filter((each) => statsOf(join(path, each))?.isDirectory() && !existsSync(join(checkout, each)));
}
