// Sorts the files of a worktree into the work, which a commit takes, and the rest.

import { cpSync, existsSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { secretsIn } from "../../secrets/secret-files.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { isLinkedWorktree } from "../copy/ignored.ts";
import { foldersOf, rawBytes, statsOf } from "../disk.ts";
import {
  filesChangedSince,
  git,
  gitPath,
  ignoredAmong,
  projectFilesIn,
  readBlobs,
  recordsOf,
  tryGit,
  unhideFiles,
} from "../git.ts";
import { PINNED } from "../glance.ts";
import { commitsMadeIn } from "./branch.ts";
import { type Contents, contentsOf, type Worktree } from "./worktree.ts";

const MAX_COMMITTED_MB = 10;
const STATUS = [
  "status",
  "--porcelain",
  "-z",
  "--no-renames",
  "-uall",
  "--ignored=matching",
  "--ignore-submodules=dirty",
];

/** Why the branch does not get a file of the agent's. */
export const WHY_OMITTED = {
  ignored: "git ignores it",
  secret: "it holds a secret",
  large: `it is larger than ${MAX_COMMITTED_MB} MB`,
  reserved: "a merge would replace what git ignores in your checkout",
  worktree: "it is another worktree",
  outside: "it is outside the project",
};

export interface Omission {
  path: string;
  why: string;
}

export interface StatusEntry {
  /** An ignored folder's, or a repository's, ends in a slash. */
  path: string;
  /** The last commit has it. */
  isTracked: boolean;
  isIgnored: boolean;
}

/** Settings under which git sees every change, whatever the agent has set. */
export function pinnedIn(root: string): string[] {
  // A file system that keeps no modes shows every file as executable.
  const keepsModes = !((statsOf(join(root, ".git/config"))?.mode ?? 0) & 0o100);
  return [...PINNED, "-c", `core.fileMode=${keepsModes}`];
}

/** It sees through a mark such as `assume-unchanged`, and leaves the index alone. */
export function statusOf(root: string): StatusEntry[] {
  const index = `${gitPath(root, "--git-path", "index")}`;
  const env = { GIT_INDEX_FILE: `${index}.${process.pid}` };
  const run = (args: string[], input?: string): string => git(root, [...pinnedIn(root), ...args], { input, env });
  try {
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    unhideFiles(root, run);
    return recordsOf(run(STATUS)).map((record) => ({
      path: record.slice(3),
      isTracked: !/^(?:[?!A]| A)/.test(record),
      isIgnored: record.startsWith("!"),
    }));
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** Empty for a file that is not there. */
export function blobOf(root: string, path: string): string {
  const isLink = statsOf(join(root, path))?.isSymbolicLink();
  return isLink ? readlinkSync(rawBytes(join(root, path)), "utf8") : (tryGit(root, "hash-object", "--", path) ?? "");
}

/** One look at a worktree, or with `prefix` at one of its submodules. Its paths are from that repository's root. */
export class WorktreeStatus {
  readonly root: string;
  /** What a commit is to take: changed, new and deleted files. */
  readonly work: string[] = [];
  /** New files that it must leave out. */
  readonly omissions: Omission[] = [];
  /** What git ignores, and what we or `setup` put there, whatever .gitignore says by now. */
  readonly ignored: string[] = [];
  /** Folders with a repository of their own that is no submodule. Their files count as plain files. */
  readonly nested: string[] = [];
  /** The commits made here, and those that they were made on. */
  readonly history: { commits: string[]; parents: string[] };
  readonly #checkout: string;
  readonly #prefix: string;
  readonly #contents: Contents;
  readonly #given: Set<string>;
  readonly #reserved: Set<string>;
  readonly #reservedParents: Set<string>;
  /** The commits from before the agent's own, their files, and each version of another file that the agent's hold. */
  readonly #bases: string[];
  readonly #old: Set<string>;
  readonly #committed: { path: string; blob: string }[];

  constructor(checkout: string, worktree: Worktree, prefix = "") {
    this.#contents = contentsOf(checkout, worktree);
    const { given, leftOut, made } = this.#contents;
    this.root = join(worktree.path, prefix);
    this.#checkout = join(checkout, prefix);
    this.#prefix = prefix;
    this.#given = new Set([...given, ...made]);
    this.#reserved = new Set([...given, ...made, ...leftOut]);
    this.#reservedParents = new Set([...this.#reserved].flatMap(foldersOf));
    this.history = commitsMadeIn(checkout, worktree, this.#contents, prefix);
    const { commits, parents } = this.history;
    const filesOf = (commit: string): string[] =>
      recordsOf(tryGit(this.root, "ls-tree", "-r", "-z", "--name-only", commit) ?? "");
    this.#bases = commits.length > 0 ? parents : ["HEAD"];
    this.#old = new Set(this.#bases.flatMap(filesOf));
    this.#committed = versionsIn(this.root, commits).filter(({ path }) => !this.#old.has(path));
    this.#classify();
  }

  /** Whether the agent's own commits hold a file that ours would leave out, even one that it has removed since. */
  get hasUnfitCommit(): boolean {
    if (this.#committed.length === 0) return false;
    if (this.#committed.some(({ path }) => this.isReserved(path))) return true;
    const blobs = this.#committed.map(({ blob }) => blob);
    const sizes = git(this.root, ["cat-file", "--batch-check=%(objectsize)"], { input: blobs.join("\n") });
    if (sizes.split("\n").some((size) => Number(size) > MAX_COMMITTED_MB * 1e6)) return true;
    const contents = readBlobs(this.root, blobs);
    return this.#committed.some(({ path }, index) => this.#holdsSecret(path, `${contents[index] ?? ""}`));
  }

  /** Whether we put it there, or a merge of it would replace something that git ignores in the checkout. */
  isReserved(path: string): boolean {
    const full = this.#prefix + path;
    const isAt = (each: string): boolean => this.#reserved.has(each) || this.#reserved.has(each.replace(/\/$/, ""));
    return foldersOf(full).some(isAt) || this.#reservedParents.has(`${full}/`);
  }

  /** A value that the project has already committed, such as a test's key, is no secret. */
  #holdsSecret(path: string, text: string): boolean {
    return secretsIn(this.#checkout, path, text).some((secret) => !isCommitted(this.root, this.#bases, secret));
  }

  #classify(): void {
    const listed = statusOf(this.root).flatMap((entry) => this.#expanded(entry));
    const committed = this.#committed.map(({ path }) => ({ path, isIgnored: false }));
    // A file that `git rm --cached` has taken out is listed twice, and the later entry says that it is ignored.
    const entries = new Map([...committed, ...listed].map(({ path, isIgnored }) => [path, isIgnored]));
    const changed = new Set(listed.map(({ path }) => path));
    const isTheUsers = (path: string): boolean => statsOf(join(this.#checkout, path)) !== undefined;
    const added = [...entries].flatMap(([path, isIgnored]) => (isIgnored || this.#old.has(path) ? [] : [path]));
    const taken = new Set(ignoredAmong(this.#checkout, added.filter(isTheUsers)));
    const altered = new Map(this.#contents.altered);
    for (const [path, isIgnored] of entries) {
      const blob = altered.get(this.#prefix + path);
      if (blob !== undefined && blob === blobOf(this.root, path)) continue;
      const isNew = !this.#old.has(path);
      if (isIgnored || (isNew && foldersOf(this.#prefix + path).some((each) => this.#given.has(each)))) {
        this.ignored.push(path);
        continue;
      }
      const why = isNew && (taken.has(path) ? WHY_OMITTED.reserved : this.#whyOmitted(path));
      if (why) this.omissions.push({ path, why });
      else if (changed.has(path)) this.work.push(path);
    }
  }

  #expanded(entry: StatusEntry): StatusEntry[] {
    const { path, isTracked, isIgnored } = entry;
    const bare = path.replace(/\/$/, "");
    if (isIgnored || this.#old.has(bare) || !statsOf(join(this.root, bare))?.isDirectory()) return [entry];
    if (isDeclaredSubmodule(this.root, bare)) return [{ ...entry, path: bare }];
    if (!existsSync(join(this.root, bare, ".git"))) return isTracked ? [entry] : [];
    this.nested.push(`${bare}/`);
    if (isLinkedWorktree(join(this.root, bare))) return [{ ...entry, path: `${bare}/` }];
    const files = projectFilesIn(join(this.root, bare)) ?? [];
    return files.flatMap((file) => this.#expanded({ ...entry, path: `${bare}/${file}` }));
  }

  #whyOmitted(path: string): string | undefined {
    const stats = statsOf(join(this.root, path));
    if (path.endsWith("/")) return WHY_OMITTED.worktree;
    if (this.isReserved(path)) return WHY_OMITTED.reserved;
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_COMMITTED_MB * 1e6) return WHY_OMITTED.large;
    return this.#holdsSecret(path, readFileSync(rawBytes(join(this.root, path)), "utf8"))
      ? WHY_OMITTED.secret
      : undefined;
  }
}

/** Each file that these commits add or change, with its blob. */
function versionsIn(root: string, commits: string[]): { path: string; blob: string }[] {
  if (commits.length === 0) return [];
  const flags = ["--stdin", "--root", "-r", "-m", "-z", "--no-commit-id", "--no-renames", "--diff-filter=AMT"];
  const listed = git(root, ["diff-tree", ...flags], { input: `${commits.join("\n")}\n` });
  const records = listed.matchAll(/:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g);
  return [...records].map(([, blob = "", path = ""]) => ({ path, blob }));
}

/** Whether one of these commits has each line of the secret. It goes by standard input, which no other process sees. */
export function isCommitted(root: string, commits: string[], secret: string): boolean {
  const has = (input: string): unknown =>
    orUndefined(() => git(root, ["grep", "-lF", "-f", "-", ...commits, "--"], { input }));
  return commits.length > 0 && (secret.match(/\S.*/g) ?? []).every(has);
}

function isDeclaredSubmodule(root: string, path: string): boolean {
  const declared = tryGit(root, "config", "--file=.gitmodules", "-z", "--get-regexp", String.raw`\.path$`);
  return recordsOf(declared ?? "").some((record) => record.endsWith(`\n${path}`));
}

/** The files that the branch has changed, or will have once the work is committed. */
export function filesChangedIn(
  checkout: string,
  worktree: Worktree,
  status = new WorktreeStatus(checkout, worktree),
): string[] {
  const { work, omissions, ignored } = status;
  const committed = recordsOf(git(worktree.path, ["diff", "-z", "--name-only", "--no-renames", worktree.from, "HEAD"]));
  const differing = new Set(filesChangedSince(worktree.path, worktree.from));
  const leftOut = new Set([...omissions.map(({ path }) => path), ...ignored]);
  return [...new Set([...committed.filter((path) => differing.has(path) && !leftOut.has(path)), ...work])].sort();
}
