// Makes a goal's worktree, whole or not at all.

import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { writeText } from "../../files/write-text.ts";
import type { Variables } from "../../toolchains/environment.ts";
import type { Listener } from "../../wording/listener.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { cloneLink } from "../copy/clone.ts";
import { checkoutsOf, type Original, setUp, supplyCopy } from "../copy/copy.ts";
import { ignoredIn } from "../copy/ignored.ts";
import { Moves } from "../copy/moves.ts";
import { checkOutSubmodules, repositoriesIn, UNATTENDED } from "../copy/repository.ts";
import { variablesOf } from "../copy/variables.ts";
import { realPathOf } from "../disk.ts";
import { commitOf, git, recordsOf } from "../git.ts";
import { findProjectFile } from "../identity.ts";
import { loadProjectFile } from "../project-file.ts";
import type { Store } from "../store.ts";
import { branchFor, publish, takeUsersCommits, tipOf } from "./branch.ts";
import { withLinksReplaced } from "./migrate.ts";
import { discardWorktree, sweepWorktrees } from "./remove.ts";
import { giveOwnRepository, reopen } from "./reopen.ts";
import { blobOf, type StatusEntry, statusOf } from "./status.ts";
import {
  type Contents,
  contentsOf,
  noContents,
  saveContents,
  timeNowIn,
  unfinishedMarkOf,
  type Worktree,
} from "./worktree.ts";

interface Making extends Listener {
  /** The folder of the checkout in which the goal was set. */
  home: string;
  /** More variables for `setup`. */
  env: Variables;
  signal?: AbortSignal;
}

/** It lies in the store, where no tool of the user's checkout comes upon it. Call `markInUse` before any work. */
export async function addWorktree(store: Store, id: string, title: string, making: Making): Promise<Worktree> {
  const from = commitOf(store.root, "HEAD");
  if (!from) {
    throw new UserError(
      `${store.root} has no git commit to branch from. Make one, or leave out ${option("worktree")}.`,
    );
  }
  if (tipOf(store.root, "goal")) {
    throw new UserError(
      'Git cannot make a branch under goal/ while one is named "goal". Rename it: git branch -m goal NEW-NAME',
    );
  }
  sweepWorktrees(store);
  store.create();
  const path = join(realpathSync(store.folder), basename(store.path(id, "work")), basename(store.root));
  const worktree = { path, branch: branchFor(title, id), from };
  await checkOut(store, worktree, making);
  return worktree;
}

/** What `work` writes in the worktree, such as a check's report, is committed only if it changes again. */
export async function noteAsOurs<T>(checkout: string, worktree: Worktree, work: () => Promise<T>): Promise<T> {
  const before = new Set(entriesIn(worktree).map(({ path }) => path));
  const result = await work();
  const contents = contentsOf(checkout, worktree);
  const written = entriesIn(worktree).filter(({ path, isIgnored }) => !isIgnored && !before.has(path));
  saveContents(worktree, { ...contents, altered: [...contents.altered, ...blobsOf(worktree, written)] });
  return result;
}

/** Only now does the user's repository get the branch, so a start that fails leaves nothing there. */
export function markInUse(checkout: string, worktree: Worktree): void {
  if (!existsSync(unfinishedMarkOf(worktree))) return;
  rmSync(unfinishedMarkOf(worktree));
  publish(checkout, worktree);
}

/** Gets a stored goal's worktree ready for more work. It is made again if it is gone or was never finished. */
export async function restoreWorktree(store: Store, worktree: Worktree, making: Making): Promise<void> {
  if (reopen(store.root, worktree)) {
    const { isolation } = contentsOf(store.root, worktree);
    if (!isolation) await withLinksReplaced(store.root, worktree, () => fill(store, worktree, making));
    takeUsersCommits(store.root, worktree);
    return;
  }
  discardWorktree(store, worktree.path);
  await checkOut(store, worktree, making);
}

async function checkOut(store: Store, worktree: Worktree, making: Making): Promise<void> {
  writeText(unfinishedMarkOf(worktree), "");
  try {
    const tip = tipOf(store.root, worktree.branch);
    saveContents(worktree, { ...noContents(), tips: { "": tip ? [tip] : [] }, usersCommit: tip });
    giveOwnRepository(store.root, worktree, tip ?? worktree.from);
    git(worktree.path, [...UNATTENDED, "reset", "--hard", "--quiet", "--no-recurse-submodules"]);
    await fill(store, worktree, making);
  } catch (error) {
    discardWorktree(store, worktree.path);
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`The worktree could not be made, and nothing of it is left. ${error.message}`);
  }
}

/** Gives the worktree all that git does not, and notes it so that none of it is committed. */
async function fill({ root }: Store, worktree: Worktree, { home, env, signal, onWarning }: Making): Promise<void> {
  const { path } = worktree;
  const moves = new Moves(checkoutsOf(root, path));
  const before = new Set(entriesIn(worktree).map((entry) => entry.path));
  checkOutSubmodules(root, path, moves);
  const original: Original = {
    root,
    paths: recordsOf(git(path, ["ls-files", "-z"])),
    ignored: ignoredIn(root),
    signal,
  };
  for (const prefix of repositoriesIn(path)) redirectTrackedLinks(join(path, prefix), moves);
  const { given, leftOut, isolation, notices } = await supplyCopy(original, path);
  for (const notice of notices) onWarning?.(notice);

  const setup = setupOf(root, home);
  const supplied = new Set(entriesIn(worktree).map((entry) => entry.path));
  if (setup) {
    mkdirSync(join(path, setup.folder), { recursive: true });
    await setUp(setup.command, join(path, setup.folder), original, { ...variablesOf(isolation), ...env });
  }
  const ours = entriesIn(worktree).filter((entry) => !before.has(entry.path));
  const made = ours.filter((entry) => !entry.isTracked && !supplied.has(entry.path)).map((entry) => entry.path);
  const altered = blobsOf(
    worktree,
    ours.filter(({ isTracked }) => isTracked),
  );
  const filled = { given, leftOut, setup, made, altered, isolation, readyAt: timeNowIn(worktree) };
  saveContents(worktree, { ...contentsOf(root, worktree), ...filled });
}

/** Of the project and its submodules. */
function entriesIn({ path }: Worktree): StatusEntry[] {
  return repositoriesIn(path).flatMap((prefix) =>
    statusOf(join(path, prefix)).map((entry) => ({ ...entry, path: prefix + entry.path })),
  );
}

function blobsOf(worktree: Worktree, entries: StatusEntry[]): Contents["altered"] {
  return entries.map(({ path }) => [path, blobOf(worktree.path, path)]);
}

/** A committed link may name the checkout by its full path. */
function redirectTrackedLinks(root: string, moves: Moves): void {
  const links = git(root, ["ls-files", "--stage", "-z"]).matchAll(/(?<=^|\0)120000 [^\t]+\t([^\0]+)/g);
  for (const link of [...links].map(([, name = ""]) => join(root, name))) {
    const led = realPathOf(link);
    if ((moves.ofPath(led) ?? led) !== led) cloneLink(link, link, moves);
  }
}

/** From the checkout's file, which need not be committed yet. */
function setupOf(root: string, home: string): Contents["setup"] {
  const file = findProjectFile(home);
  const command = file && loadProjectFile(file).setup;
  return file && command ? { command, folder: relative(root, dirname(file)) } : undefined;
}
