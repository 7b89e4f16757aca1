// Makes a goal's worktree, whole or not at all.

import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { withFileLock } from "../../files/file-lock.ts";
import { writeText } from "../../files/write-text.ts";
import { maskKeys } from "../../secrets/secrets.ts";
import type { Listener } from "../../wording/listener.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { cloneLink } from "../copy/clone.ts";
import { checkoutsOf, furnish, leftOutNotice, type Original, setUp } from "../copy/copy.ts";
import { ignoredIn } from "../copy/ignored.ts";
import { Moves } from "../copy/moves.ts";
import { checkOutSubmodules } from "../copy/repository.ts";
import { variablesOf } from "../copy/variables.ts";
import { git, recordsOf, tryGit } from "../git.ts";
import { findProjectFile } from "../identity.ts";
import { loadProjectFile } from "../project-file.ts";
import type { Store } from "../store.ts";
import { withLinksReplaced } from "./migrate.ts";
import { discardWorktree, reopen, sweepWorktrees } from "./remove.ts";
import { blobOf, statusOf } from "./status.ts";
import {
  type Contents,
  contentsOf,
  hasBranch,
  saveContents,
  UNATTENDED,
  unfinishedMarkOf,
  type Worktree,
} from "./worktree.ts";

interface Making extends Listener {
  /** The folder of the checkout in which the goal was set. */
  home: string;
  signal?: AbortSignal;
}

/** It lies in the store, where no tool of the user's checkout comes upon it. Call `markInUse` before any work. */
export async function addWorktree(store: Store, id: string, title: string, making: Making): Promise<Worktree> {
  const from = tryGit(store.root, "rev-parse", "--verify", "HEAD");
  if (!from) {
    throw new UserError(
      `${store.root} has no git commit to branch from. Make one, or leave out ${option("worktree")}.`,
    );
  }
  if (hasBranch(store.root, "goal")) {
    throw new UserError(
      'Git cannot make a branch under goal/ while one is named "goal". Rename it: git branch -m goal NEW-NAME',
    );
  }
  sweepWorktrees(store);
  store.create();
  const path = join(realpathSync(store.folder), basename(store.path(id, "work")), basename(store.root));
  const worktree = { path, branch: branchFor(title, id), from };
  writeText(unfinishedMarkOf(worktree), worktree.branch);
  await orDiscard(store, worktree, async () => {
    git(store.root, ["branch", "--no-track", worktree.branch, from]);
    await checkOut(store, worktree, making);
  });
  return worktree;
}

/** What `work` writes in the worktree, such as a check's report, is committed only if it changes again. */
export async function noteAsOurs<T>(worktree: Worktree, work: () => Promise<T>): Promise<T> {
  const { path } = worktree;
  const before = new Set(statusOf(path).map((entry) => entry.path));
  const result = await work();
  const contents = contentsOf(worktree) as Contents;
  for (const entry of statusOf(path).filter((each) => !before.has(each.path))) {
    if (!entry.isIgnored) contents.altered.push([entry.path, blobOf(path, entry.path)]);
  }
  saveContents(worktree, contents);
  return result;
}

export function markInUse(worktree: Worktree): void {
  rmSync(unfinishedMarkOf(worktree), { force: true });
}

/** Makes a stored goal's worktree again if it is gone or was never finished. */
export async function restoreWorktree(store: Store, worktree: Worktree, making: Making): Promise<void> {
  const { path } = worktree;
  if (reopen(store, worktree)) {
    if (!contentsOf(worktree)) await withLinksReplaced(store.root, worktree, () => fill(store, worktree, making));
    return;
  }
  discardWorktree(store, path);
  writeText(unfinishedMarkOf(worktree), "");
  await orDiscard(store, worktree, () => checkOut(store, worktree, making));
  markInUse(worktree);
}

function branchFor(title: string, id: string): string {
  const words =
    maskKeys(title)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  return `goal/${[words.slice(0, 5).join("-").slice(0, 40), id].filter(Boolean).join("-")}`;
}

async function orDiscard(store: Store, { path }: Worktree, make: () => Promise<void>): Promise<void> {
  try {
    await make();
  } catch (error) {
    discardWorktree(store, path);
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`The worktree could not be made, and nothing of it is left. ${error.message}`);
  }
}

async function checkOut(store: Store, worktree: Worktree, making: Making): Promise<void> {
  const { path, branch } = worktree;
  // While one git makes a worktree, another may find it half made.
  withFileLock(join(store.folder, "worktrees"), () =>
    git(store.root, [...UNATTENDED, "worktree", "add", "--no-checkout", path, branch]),
  );
  git(path, [...UNATTENDED, "reset", "--hard", "--quiet", "--no-recurse-submodules"]);
  await fill(store, worktree, making);
}

/** Gives the worktree all that git does not, and notes it so that none of it is committed. */
async function fill({ root }: Store, worktree: Worktree, { home, signal, onWarning }: Making): Promise<void> {
  const { path } = worktree;
  const before = new Set(statusOf(path).map((entry) => entry.path));
  checkOutSubmodules(root, path);
  const original: Original = {
    root,
    paths: recordsOf(git(path, ["ls-files", "-z"])),
    ignored: ignoredIn(root),
    signal,
  };
  redirectTrackedLinks(root, path);
  const { given, leftOut, isolation } = await furnish(original, path);
  if (leftOut.length > 0) onWarning?.(leftOutNotice(leftOut));

  const setup = setupOf(root, home);
  const furnished = new Set(statusOf(path).map((entry) => entry.path));
  if (setup) {
    mkdirSync(join(path, setup.folder), { recursive: true });
    await setUp(setup.command, join(path, setup.folder), original, variablesOf(isolation));
  }
  const ours = statusOf(path).filter((entry) => !before.has(entry.path));
  const made = ours.filter((entry) => !entry.isTracked && !furnished.has(entry.path)).map((entry) => entry.path);
  const altered: Contents["altered"] = ours
    .filter(({ isTracked }) => isTracked)
    .map((entry) => [entry.path, blobOf(path, entry.path)]);
  saveContents(worktree, { version: 1, given, leftOut, setup, made, altered, isolation });
}

/** A committed link may name the checkout by its full path. */
function redirectTrackedLinks(root: string, path: string): void {
  const moves = new Moves(checkoutsOf(root, path));
  const links = git(path, ["ls-files", "--stage", "-z"]).matchAll(/(?<=^|\0)120000 [^\t]+\t([^\0]+)/g);
  for (const link of [...links].map(([, name = ""]) => join(path, name))) {
    if (existsSync(link) && moves.ofPath(realpathSync(link))) cloneLink(link, link, moves);
  }
}

/** From the checkout's file, which need not be committed yet. */
function setupOf(root: string, home: string): Contents["setup"] {
  const file = findProjectFile(home);
  const command = file && loadProjectFile(file).setup;
  return file && command ? { command, folder: relative(root, dirname(file)) } : undefined;
}
