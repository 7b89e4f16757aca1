// A worktree of an earlier release is a linked worktree of the user's repository. The earliest also hold links to the
// checkout's packages and large folders.

import { cpSync, existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, unlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { privateFolderOf } from "../copy/copy.ts";
import { ignoredIn, inventoryOf, isLinkedWorktree } from "../copy/ignored.ts";
import { repositoriesIn } from "../copy/repository.ts";
import { removeFolder } from "../copy/scratch.ts";
import { namesIn, statsOf } from "../disk.ts";
import { commitOf, gitPath, tryGit } from "../git.ts";
import type { Worktree } from "./worktree.ts";

/** A linked worktree whose making was cut short has no index. */
export function isHalfMade({ path }: Worktree): boolean {
  if (!isLinkedWorktree(path)) return readdirSync(path).length === 0;
  const index = gitPath(path, "--git-path", "index");
  return index !== undefined && !existsSync(index);
}

/** Takes a linked worktree, if this is one, off the list in the user's repository. Returns the commit that it was at. */
export function unlinkWorktree(checkout: string, path: string): string | undefined {
  const list = join(gitPath(checkout, "--git-common-dir") ?? checkout, "worktrees");
  const folder = namesIn(list)
    .map((name) => join(list, name))
    .find((each) => resolve(each, textIfAny(join(each, "gitdir"))?.trim() ?? "") === join(path, ".git"));
  if (!folder) return undefined;
  const head = commitOf(folder, "HEAD");
  for (const prefix of isLinkedWorktree(path) ? repositoriesIn(path).slice(0, -1) : [])
    ownSubmodule(join(path, prefix));
  removeFolder(folder);
  return head;
}

/** `git submodule update` has put its repository into the folder that is about to go. */
function ownSubmodule(root: string): void {
  const repository = isLinkedWorktree(root) && gitPath(root, "--git-dir");
  if (!repository) return;
  unlinkSync(join(root, ".git"));
  cpSync(repository, join(root, ".git"), { recursive: true });
  tryGit("/", "config", "--file", join(root, ".git/config"), "--unset", "core.worktree");
}

/** `supplyCopy` gives the worktree its copies. Packages that the agent has installed beside the links stay. */
export async function withLinksReplaced(
  root: string,
  worktree: Worktree,
  supplyCopy: () => Promise<void>,
): Promise<void> {
  const { path, from } = worktree;
  removeLinks(root, path, "");
  const wasTracked = (folder: string): boolean => tryGit(path, "cat-file", "-e", `${from}:${folder}`) !== undefined;
  const { dependencies } = inventoryOf(root, ignoredIn(root), wasTracked);
  const aside = join(privateFolderOf(path), "earlier");
  for (const folder of dependencies) moveIfFree(join(path, folder), join(aside, folder));
  await supplyCopy();
  for (const folder of dependencies.filter((each) => existsSync(join(aside, each)))) {
    for (const name of readdirSync(join(aside, folder)))
      moveIfFree(join(aside, folder, name), join(path, folder, name));
  }
  removeFolder(aside);
}

/** Each of those links leads to the same path in the checkout. */
function removeLinks(root: string, worktree: string, folder: string): void {
  for (const entry of readdirSync(join(worktree, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) removeLinks(root, worktree, path);
    const link = entry.isSymbolicLink() ? readlinkSync(join(worktree, path)) : "";
    if (link.startsWith("/") && resolve(link) === join(root, path)) unlinkSync(join(worktree, path));
  }
}

function moveIfFree(from: string, to: string): void {
  if (!statsOf(from) || statsOf(to)) return;
  mkdirSync(dirname(resolve(to)), { recursive: true });
  renameSync(resolve(from), resolve(to));
}
