// Sorts the files of a worktree into the work, what we put there, and what a commit must leave out.

import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { holdsSecret } from "../../secrets/secret-files.ts";
import { isCache, isLeftover, isSource } from "../../toolchains/files.ts";
import { givenBy, inventoryFor } from "../copy/copy.ts";
import { ignoredIn, isInstalledAt } from "../copy/ignored.ts";
import { submodulesOf } from "../copy/repository.ts";
import { filesUnder, foldersOf, statsOf } from "../disk.ts";
import { filesChangedSince, git, ignoredAmong, recordsOf, tryGit } from "../git.ts";
import { isNoise, MAX_IGNORED_FILES } from "../snapshots.ts";
import { type Contents, contentsOf, type Worktree } from "./worktree.ts";

export const MAX_COMMITTED_MB = 10;

export interface StatusEntry {
  /** An ignored folder's, or a repository's, ends in a slash. */
  path: string;
  /** The last commit has it. */
  isTracked: boolean;
  isIgnored: boolean;
}

/** A file of the agent's that the branch does not get. */
export interface Omission {
  path: string;
  why: "ignored" | "secret" | "large" | "the checkout's";
}

export function statusOf(root: string): StatusEntry[] {
  const flags = ["--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules=dirty"];
  return recordsOf(git(root, ["--no-optional-locks", "status", ...flags])).map((record) => ({
    path: record.slice(3),
    isTracked: !/^(?:[?!A]| A)/.test(record),
    isIgnored: record.startsWith("!"),
  }));
}

/** Empty for a file that is not there. */
export function blobOf(root: string, path: string): string {
  const isLink = statsOf(join(root, path))?.isSymbolicLink();
  return isLink ? readlinkSync(join(root, path)) : (tryGit(root, "hash-object", "--", path) ?? "");
}

/** One look at a worktree, or with `prefix` at one of its submodules. */
export class Sorting {
  /** What a commit is to take: changed, new and deleted files. */
  readonly work: string[] = [];
  readonly omissions: Omission[] = [];
  /** Folders with a repository of their own that is no submodule. Their files count as plain files. */
  readonly nested: string[] = [];
  readonly #checkout: string;
  readonly #root: string;
  readonly #prefix: string;
  readonly #given: Set<string>;
  readonly #reserved: Set<string>;
  readonly #reservedParents: Set<string>;
  readonly #altered: Map<string, string>;

  constructor(checkout: string, worktree: Worktree, prefix = "") {
    const { given, leftOut, made, altered } = contentsOf(worktree) ?? contentsByCheckout(checkout, worktree);
    this.#checkout = join(checkout, prefix);
    this.#root = join(worktree.path, prefix);
    this.#prefix = prefix;
    this.#given = new Set([...given, ...made]);
    this.#reserved = new Set([...given, ...made, ...leftOut]);
    this.#reservedParents = new Set([...this.#reserved].flatMap(foldersOf));
    this.#altered = new Map(altered);
    this.#sort();
  }

  /** Whether we put it there, or a merge of it would replace something that git ignores in the checkout. */
  isReserved(path: string): boolean {
    const full = this.#prefix + path;
    const isAt = (each: string): boolean => this.#reserved.has(each) || this.#reserved.has(each.replace(/\/$/, ""));
    return foldersOf(full).some(isAt) || this.#reservedParents.has(`${full}/`);
  }

  /** It is still as we, `setup` or the first run of the checks left it. */
  #isAltered(path: string): boolean {
    const blob = this.#altered.get(this.#prefix + path);
    return blob !== undefined && blob === blobOf(this.#root, path);
  }

  #sort(): void {
    const entries = statusOf(this.#root).flatMap((entry) => this.#expanded(entry));
    const isTheUsers = (path: string): boolean => statsOf(join(this.#checkout, path)) !== undefined;
    const added = entries.filter(({ isTracked, isIgnored }) => !isTracked && !isIgnored).map(({ path }) => path);
    const taken = new Set(ignoredAmong(this.#checkout, added.filter(isTheUsers)));
    for (const { path, isTracked, isIgnored } of entries) {
      if (this.#isAltered(path) || (!isTracked && this.#isOurs(path))) continue;
      const why = isTracked ? undefined : isIgnored ? "ignored" : this.#whyNotCommitted(path, taken);
      if (!why) this.work.push(path);
      else if (why !== "ignored" || !isLeftover(path)) this.omissions.push({ path, why });
    }
  }

  #expanded(entry: StatusEntry): StatusEntry[] {
    const { path, isTracked, isIgnored } = entry;
    const folder = path.endsWith("/") ? path : `${path}/`;
    if (isTracked) return [entry];
    if (foldersOf(folder).some((each) => isInstalledAt(this.#root, each) && isIgnored)) return [];
    if (!statsOf(join(this.#root, path.replace(/\/$/, "")))?.isDirectory())
      return isIgnored && isCache(path) ? [] : [entry];
    if (isIgnored) {
      const files = isNoise(folder) ? [] : filesUnder(this.#root, folder, MAX_IGNORED_FILES, isNoise);
      return (files ?? [folder]).map((file) => ({ ...entry, path: file }));
    }
    if (isDeclaredSubmodule(this.#root, folder.slice(0, -1))) return [{ ...entry, path: folder.slice(0, -1) }];
    this.nested.push(folder);
    const listed = tryGit(join(this.#root, folder), "ls-files", "-z", "--cached", "--others", "--exclude-standard");
    return recordsOf(listed ?? "").flatMap((file) => this.#expanded({ ...entry, path: folder + file }));
  }

  /** Source that we gave, and that has been edited since, is the agent's. */
  #isOurs(path: string): boolean {
    const full = this.#prefix + path;
    if (!this.#given.has(full)) return foldersOf(full).some((each) => this.#given.has(each));
    const [theirs, ours] = [join(this.#checkout, path), join(this.#root, path)];
    if (!isSource(path) || !statsOf(theirs)?.isFile() || !statsOf(ours)?.isFile()) return true;
    const isNewer = (statsOf(ours)?.mtimeMs ?? 0) > (statsOf(theirs)?.mtimeMs ?? 0) + 1;
    return !isNewer || readFileSync(theirs).equals(readFileSync(ours));
  }

  #whyNotCommitted(path: string, taken: Set<string>): Omission["why"] | undefined {
    const stats = statsOf(join(this.#root, path));
    if (this.isReserved(path) || taken.has(path)) return "the checkout's";
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_COMMITTED_MB * 1e6) return "large";
    return holdsSecret(path, readFileSync(join(this.#root, path), "utf8")) ? "secret" : undefined;
  }
}

/** An earlier release kept no record, and gave a worktree whatever the checkout ignored. */
function contentsByCheckout(root: string, { path }: Worktree): Omit<Contents, "version" | "isolation"> {
  const inventory = inventoryFor({ root, ignored: ignoredIn(root) }, path);
  return { given: [...givenBy(inventory), ...inventory.leftOut], leftOut: [], made: [], altered: [] };
}

function isDeclaredSubmodule(root: string, path: string): boolean {
  const declared = tryGit(root, "config", "--file=.gitmodules", "-z", "--get-regexp", String.raw`\.path$`);
  return recordsOf(declared ?? "").some((record) => record.endsWith(`\n${path}`));
}

/** The submodules that are checked out, the innermost first, each ending in a slash. */
export function submoduleFoldersOf(root: string): string[] {
  return submodulesOf(root)
    .filter(({ path }) => existsSync(join(root, path, ".git")))
    .flatMap(({ path }) => [...submoduleFoldersOf(join(root, path)), ""].map((inner) => `${path}/${inner}`));
}

export function omissionsIn(checkout: string, worktree: Worktree): Omission[] {
  return [...submoduleFoldersOf(worktree.path), ""].flatMap((prefix) =>
    new Sorting(checkout, worktree, prefix).omissions.map(({ path, why }) => ({ path: prefix + path, why })),
  );
}

/** The files that the branch has changed, or will have once the work is committed. */
export function filesChangedIn(checkout: string, worktree: Worktree): string[] {
  const sorting = new Sorting(checkout, worktree);
  const committed = recordsOf(git(worktree.path, ["diff", "-z", "--name-only", "--no-renames", worktree.from, "HEAD"]));
  const differing = new Set(filesChangedSince(worktree.path, worktree.from));
  const paths = [...committed.filter((path) => differing.has(path) && !sorting.isReserved(path)), ...sorting.work];
  return [...new Set(paths)].sort();
}
