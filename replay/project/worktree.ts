// A linked worktree on a branch of its own, for one goal's work.

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { withFileLock } from "../files/file-lock.ts";
import { maskKeys } from "../secrets/secrets.ts";
import { option, UserError } from "../wording/user-error.ts";
import { lendIgnored, variablesFor } from "./copy/copy.ts";
import { statsOf } from "./disk.ts";
import { filesChangedSince, git, recordsOf, tryGit } from "./git.ts";
import type { Store } from "./store.ts";

export interface Worktree {
  path: string;
  branch: string;
  /** The commit that the branch left from. */
  from: string;
}

/** Nobody is there to mend what a hook refuses, or to type a passphrase. */
const UNATTENDED = ["-c", "core.hooksPath=/dev/null", "-c", "commit.gpgsign=false"];
const STAND_IN = ["-c", "user.name=goal.ts", "-c", "user.email=goal.ts@localhost"];

/** It lies in the store, where no tool of the user's checkout comes upon it. */
export function addWorktree(store: Store, id: string, title: string): Worktree {
  const from = tryGit(store.root, "rev-parse", "--verify", "HEAD");
  if (!from)
    throw new UserError(
      `${store.root} has no git commit to branch from. Make one, or leave out ${option("worktree")}.`,
    );
  const words =
    maskKeys(title)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const branch = `goal/${[words.slice(0, 5).join("-").slice(0, 40), id].filter(Boolean).join("-")}`;
  store.create();
  const worktree = { path: join(realpathSync(store.folder), `${id}.work`, basename(store.root)), branch, from };
  git(store.root, ["branch", "--no-track", branch, from]);
  restoreWorktree(store, worktree);
  return worktree;
}

/** Checks the branch out, unless its folder is there. */
export function restoreWorktree({ root, folder }: Store, { path, branch }: Worktree): void {
  if (existsSync(join(path, ".git"))) return;
  // While one git makes a worktree, another may find it half made.
  withFileLock(join(folder, "worktrees"), () =>
    git(root, [...UNATTENDED, "worktree", "add", "--force", "--no-checkout", path, branch]),
  );
  git(path, [...UNATTENDED, "reset", "--hard", "--quiet"]);
  const ignored = recordsOf(
    git(root, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  );
  // Git also lists a folder that only holds ignored things.
  const lent = ignored.filter((each, index) => !ignored[index + 1]?.startsWith(each) || !each.endsWith("/"));
  lendIgnored(root, path, lent);
  // To git a link is no folder, so "name/" would not ignore it, and it would be committed.
  for (const each of lent.filter((name) => name.endsWith("/")).map((name) => name.slice(0, -1))) {
    if (!statsOf(join(path, each))?.isSymbolicLink()) continue;
    rmSync(join(path, each));
    mkdirSync(join(path, each));
    for (const name of readdirSync(join(root, each))) symlinkSync(join(root, each, name), join(path, each, name));
  }
}

/** With these, a program finds the worktree's code wherever it would find the checkout's. */
export function variablesIn({ root }: Store, { path }: Worktree): Record<string, string | undefined> {
  return variablesFor(root, path, recordsOf(git(path, ["ls-files", "-z"])));
}

/** Commits all that is there. Returns the branch, which is a new one if the agent has left its own behind. */
export function commitAll({ path, branch, from }: Worktree, message: string): string {
  let current = branch;
  if (tryGit(path, "symbolic-ref", "--short", "HEAD") !== branch) {
    const isAhead = tryGit(path, "merge-base", "--is-ancestor", branch, "HEAD") !== undefined;
    current = isAhead ? branch : `${branch}-${git(path, ["rev-parse", "--short", "HEAD"])}`;
    git(path, [...UNATTENDED, "checkout", "--quiet", "-B", current]);
  }
  git(path, ["add", "--all"]);
  const [subject = ""] = message.split("\n");
  const isSaid = git(path, ["rev-parse", "HEAD"]) === from || git(path, ["log", "-1", "--format=%s"]) === subject;
  if (isSaid && tryGit(path, "diff", "--cached", "--quiet") !== undefined) return current;
  const author = tryGit(path, "var", "GIT_COMMITTER_IDENT") ? [] : STAND_IN;
  git(path, [...UNATTENDED, ...author, "commit", "--quiet", "--allow-empty", "--file=-"], { input: maskKeys(message) });
  return current;
}

export function hasUncommittedWork(root: string): boolean {
  return Boolean(tryGit(root, "--no-optional-locks", "status", "--porcelain"));
}

export function filesChangedIn({ path, from }: Worktree): string[] {
  return filesChangedSince(path, from).sort();
}

/** Whether the checkout has all of the branch's commits. A branch that is gone has none to lose. */
export function isMerged({ root }: Store, { branch }: Worktree): boolean {
  return !hasBranch(root, branch) || tryGit(root, "merge-base", "--is-ancestor", branch, "HEAD") !== undefined;
}

function hasBranch(root: string, branch: string): boolean {
  return tryGit(root, "show-ref", "--verify", `refs/heads/${branch}`) !== undefined;
}

/** Removes the folder, once its work is committed. Returns the branch, unless that was merged and so went too. */
export function removeWorktree(store: Store, worktree: Worktree, message: string): string | undefined {
  const { path } = worktree;
  const isThere = existsSync(join(path, ".git"));
  const hasLeftOver = isThere && (hasUncommittedWork(path) || !tryGit(path, "symbolic-ref", "HEAD"));
  const branch = hasLeftOver ? commitAll(worktree, message) : worktree.branch;
  // With no --force, git itself refuses to lose anything.
  if (isThere) git(store.root, ["worktree", "remove", path]);
  else tryGit(store.root, "worktree", "remove", path);
  if (!existsSync(path)) rmSync(dirname(path), { recursive: true, force: true });
  if (!isMerged(store, { ...worktree, branch })) return branch;
  tryGit(store.root, "branch", "--delete", branch);
  return undefined;
}

/** The checkout and all its linked worktrees. */
export function worktreesOf(root: string): string[] {
  const listed = recordsOf(tryGit(root, "worktree", "list", "--porcelain", "-z") ?? "");
  return [...new Set([root, ...listed.flatMap((line) => /^worktree (.*)/s.exec(line)?.[1] ?? [])])];
}
