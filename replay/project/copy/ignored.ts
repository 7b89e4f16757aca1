// Which of the things that git ignores a copy is given, and which are too large.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isBuildFolder, isCache, isDependencies } from "../../toolchains/files.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { foldersOf, isInside, rawBytes, realPathOf, statsOf } from "../disk.ts";
import { git, recordsOf } from "../git.ts";
import { MAX_IGNORED_FILES } from "../snapshots.ts";

const MAX_IGNORED_MB = 100;
export const SIZE_LIMIT = `${MAX_IGNORED_FILES.toLocaleString("en")} files or ${MAX_IGNORED_MB} MB`;

/** Paths are from the project's root, and a folder's ends in a slash. */
export interface Inventory {
  /** Folders of installed packages, which are copied whatever their size. */
  dependencies: string[];
  folders: string[];
  files: string[];
  /** Links that lead to another place in the project. One that leads out of it counts as what it leads to. */
  links: string[];
  leftOut: string[];
}

export function ignoredIn(root: string): string[] {
  const status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"];
  return recordsOf(git(root, [...status, "-unormal", "--ignored=matching"]))
    .filter((record) => record.startsWith("!!") || (record.startsWith("??") && isInstalledAt(root, record.slice(3))))
    .map((record) => record.slice(3));
}

/** A Python environment may have any name. */
export function isInstalledAt(root: string, folder: string): boolean {
  return isDependencies(folder) || (folder.endsWith("/") && existsSync(join(root, folder, "pyvenv.cfg")));
}

/** `hasFolder` says whether the project's own files are in a folder, which then cannot be taken whole. */
export function inventoryOf(root: string, ignored: string[], hasFolder: (path: string) => boolean): Inventory {
  const whole: Inventory = { dependencies: [], folders: [], files: [], links: [], leftOut: [] };
  // An environment ignores itself from within, so git lists its parts.
  const entries = ignored.map(
    (path) => foldersOf(path).find((folder) => isInstalledAt(root, folder) && !hasFolder(folder)) ?? path,
  );
  for (const entry of new Set(entries)) {
    const found = smallInventoryOf(root, entry);
    if (found) for (const kind of KINDS) whole[kind].push(...found[kind]);
    else whole.leftOut.push(entry);
  }
  return whole;
}

const KINDS = ["dependencies", "folders", "files", "links", "leftOut"] as const;

/** Undefined if there is more than the limit, not counting installed packages. */
function smallInventoryOf(root: string, entry: string): Inventory | undefined {
  const found: Inventory = { dependencies: [], folders: [], files: [], links: [], leftOut: [] };
  const pending = [entry.replace(/\/$/, "")];
  let bytes = 0;
  for (const path of pending) {
    const source = join(root, path);
    const folder = `${path}/`;
    const led = statsOf(source)?.isSymbolicLink() ? realPathOf(source) : undefined;
    const stats = orUndefined(() => statSync(rawBytes(source)));
    if (led && isInside(led, root)) found.links.push(path);
    else if (stats?.isFile() && !isCache(path)) {
      found.files.push(path);
      bytes += stats.size;
    } else if (!stats?.isDirectory() || isNeverCopied(root, folder)) continue;
    else if (isInstalledAt(root, folder) || foldersOf(path).some(isDependencies)) found.dependencies.push(folder);
    else {
      const names = orUndefined(() => readdirSync(source));
      if (!names || names.length > MAX_IGNORED_FILES + 1) return undefined;
      found.folders.push(folder);
      pending.push(...names.map((name) => folder + name));
    }
    const isTooLarge = found.files.length > MAX_IGNORED_FILES || found.folders.length > MAX_IGNORED_FILES;
    if (isTooLarge || bytes > MAX_IGNORED_MB * 1e6) return undefined;
  }
  return found;
}

/** Caches are made again, and another worktree is no part of this one. */
function isNeverCopied(root: string, folder: string): boolean {
  return (isCache(folder) && !isBuildFolder(folder)) || isLinkedWorktree(join(root, folder));
}

export function isLinkedWorktree(folder: string): boolean {
  return statsOf(join(folder, ".git"))?.isFile() === true;
}
