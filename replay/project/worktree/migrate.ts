// A worktree of an earlier release holds links to the checkout's packages and large folders. They become copies.

import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, unlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { privateFolderOf } from "../copy/copy.ts";
import { ignoredIn, inventoryOf } from "../copy/ignored.ts";
import { removeFolder } from "../copy/scratch.ts";
import { statsOf } from "../disk.ts";
import { tryGit } from "../git.ts";
import type { Worktree } from "./worktree.ts";

/** `furnish` gives the worktree its copies. Packages that the agent has installed beside the links stay. */
export async function withLinksReplaced(root: string, worktree: Worktree, furnish: () => Promise<void>): Promise<void> {
  const { path, from } = worktree;
  removeLinks(root, path, "");
  const wasTracked = (folder: string): boolean => tryGit(path, "cat-file", "-e", `${from}:${folder}`) !== undefined;
  const { dependencies } = inventoryOf(root, ignoredIn(root), wasTracked);
  const aside = join(privateFolderOf(path), "earlier");
  for (const folder of dependencies) moveIfFree(join(path, folder), join(aside, folder));
  await furnish();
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
