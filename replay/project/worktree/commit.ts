// Commits a worktree's work, and only the work.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { maskKeys } from "../../secrets/secrets.ts";
import { git, isAncestor, recordsOf, tryGit } from "../git.ts";
import { MAX_COMMITTED_MB, type Omission, Sorting, submoduleFoldersOf } from "./status.ts";
import { UNATTENDED, type Worktree } from "./worktree.ts";

const STAND_IN = ["-c", "user.name=goal.ts", "-c", "user.email=goal.ts@localhost"];
const REASONS: Record<Omission["why"], string> = {
  ignored: "git ignores it",
  secret: "it holds a secret",
  large: `it is larger than ${MAX_COMMITTED_MB} MB`,
  "the checkout's": "a merge would replace what git ignores in your checkout",
};

export function omissionLine({ path, why }: Omission): string {
  return `${path} (${REASONS[why]})`;
}

/**
 * Returns the branch, which is a new one if the agent has left its own behind.
 * With `saysOutcome`, the last commit gets this message even if there is nothing more to commit.
 */
export function commitWork(checkout: string, worktree: Worktree, message: string, saysOutcome = true): string {
  const { path, from } = worktree;
  for (const prefix of submoduleFoldersOf(path)) commitSubmodule(checkout, worktree, prefix, message);
  const sorting = new Sorting(checkout, worktree);
  stage(path, sorting);
  const undone = undoCommitsOfOurs(worktree, sorting);

  const [subject] = message.split("\n");
  const isSaid = git(path, ["rev-parse", "HEAD"]) === from || git(path, ["log", "-1", "--format=%s"]) === subject;
  const isNeeded = hasStaged(path) || (saysOutcome && !isSaid);
  const isOnABranch = tryGit(path, "for-each-ref", "--contains", "HEAD", "refs/heads");
  if (!isNeeded && !saysOutcome && isOnABranch) return worktree.branch;
  const branch = attach(worktree);
  if (isNeeded) commit(path, message + undone);
  return branch;
}

/** Lets go of the branch, which git would otherwise refuse to check out anywhere else. */
export function releaseBranch({ path }: Worktree): void {
  git(path, ["update-ref", "--no-deref", "HEAD", "HEAD"]);
}

function stage(root: string, { work, omissions, nested }: Sorting): void {
  // The agent may have staged these itself.
  unstage(root, [...omissions.map(({ path }) => path), ...nested.map((folder) => folder.slice(0, -1))]);
  git(root, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input: work.join("\0") });
}

function unstage(root: string, paths: string[]): void {
  const files = paths.filter((path) => !path.endsWith("/"));
  git(root, ["update-index", "--force-remove", "-z", "--stdin"], { input: files.join("\0") });
}

/**
 * The agent may itself have staged or committed what we put there. A later commit that removes a secret would leave it
 * in the history, so then all its commits become one. Returns their subjects, for the message of that one.
 */
function undoCommitsOfOurs({ path, from }: Worktree, sorting: Sorting): string {
  const added = ["-z", "--name-only", "--no-renames", "--diff-filter=A"];
  const ours = (listed: string): string[] => recordsOf(listed).filter((each) => sorting.isReserved(each));
  unstage(path, ours(git(path, ["diff", "--cached", ...added, from])));
  if (ours(git(path, ["log", "--format=", ...added, `${from}..HEAD`])).length === 0) return "";
  const subjects = git(path, ["log", "--reverse", "--format=- %s", `${from}..HEAD`]);
  git(path, ["update-ref", "HEAD", from]);
  return `\nThese commits held files that are not part of the work, and were joined into this one:\n${subjects}\n`;
}

/** A submodule's commits are in a repository that goes with the worktree, so the checkout's submodule gets them too. */
function commitSubmodule(checkout: string, worktree: Worktree, prefix: string, message: string): void {
  const [ours, theirs] = [join(worktree.path, prefix), join(checkout, prefix)];
  stage(ours, new Sorting(checkout, worktree, prefix));
  if (hasStaged(ours)) commit(ours, message);
  const head = tryGit(ours, "rev-parse", "HEAD");
  if (!head || !existsSync(join(theirs, ".git"))) return;
  const isKnown = tryGit(theirs, "cat-file", "-e", head) !== undefined;
  if (!isKnown)
    git(theirs, [...UNATTENDED, "fetch", "--quiet", "--no-tags", ours, `+HEAD:refs/heads/${worktree.branch}`]);
}

/** Puts the worktree on its branch, unless that would lose commits, or move a branch that is checked out elsewhere. */
function attach({ path, branch }: Worktree): string {
  if (tryGit(path, "symbolic-ref", "--short", "HEAD") === branch) return branch;
  const isAhead = isAncestor(path, branch, "HEAD");
  const isInUse = tryGit(path, "for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`);
  const name = isAhead && !isInUse ? branch : `${branch}-${git(path, ["rev-parse", "--short", "HEAD"])}`;
  git(path, ["update-ref", `refs/heads/${name}`, "HEAD"]);
  git(path, ["symbolic-ref", "HEAD", `refs/heads/${name}`]);
  return name;
}

function hasStaged(root: string): boolean {
  return tryGit(root, "diff", "--cached", "--quiet", "--ignore-submodules=dirty") === undefined;
}

function commit(root: string, message: string): void {
  const author = tryGit(root, "var", "GIT_COMMITTER_IDENT") ? [] : STAND_IN;
  git(root, [...UNATTENDED, ...author, "commit", "--quiet", "--allow-empty", "--file=-"], { input: maskKeys(message) });
}
