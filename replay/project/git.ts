import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import process from "node:process";
import { readText, textIfAny } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import { errorCode, UserError } from "../wording/user-error.ts";
import { decodeNames, rawBytes, statsOf } from "./disk.ts";
import { projectRoot } from "./identity.ts";
import { withoutGitVariables } from "./process-group.ts";
import { lastWordsOf } from "./run-to-end.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
}

/** In the git folder of a goal's worktree, this file names the checkout that it was made from. */
export const CHECKOUT_FILE = ".git/goal.ts-checkout";

export function gitBytes(cwd: string, args: string[], { input, env }: GitOptions = {}): Buffer {
  const bytes = typeof input === "string" ? rawBytes(input) : input;
  const options = { cwd, input: bytes, env: { ...withoutGitVariables(process.env), ...env }, maxBuffer: 2 ** 30 };
  const { status, stdout, stderr, error } = spawnSync("git", args, options);
  if (status === 0) return stdout;
  if (errorCode(error) === "ENOENT")
    throw new UserError(`git could not be started in ${cwd}. Install it, and check the folder.`);
  throw new UserError(`git failed in ${cwd}: ${lastWordsOf(`${stderr ?? error}`)}`);
}

export function git(cwd: string, args: string[], options?: GitOptions): string {
  return decodeNames(gitBytes(cwd, args, options)).replace(/\n$/, "");
}

/** Undefined where git says no, or is not there. */
export function tryGit(cwd: string, ...args: string[]): string | undefined {
  try {
    return git(cwd, args);
  } catch {
    return undefined;
  }
}

/** A path that `git rev-parse` gives. Undefined outside a repository. */
export function gitPath(cwd: string, ...which: string[]): string | undefined {
  const path = tryGit(cwd, "rev-parse", ...which);
  return path && resolve(cwd, path);
}

/** The records of an output that -z was asked for. */
export function recordsOf(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

/** The files that git tracks, and those that it would. Undefined where git cannot list them. */
export function projectFilesIn(root: string): string[] | undefined {
  const listed = tryGit(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  return listed === undefined ? undefined : recordsOf(listed);
}

/** The files that differ from a commit, and those that git neither tracks nor ignores. */
export function filesChangedSince(cwd: string, commit: string): string[] {
  const changed = tryGit(cwd, "--no-optional-locks", "diff", "-z", "--name-only", "--no-renames", commit);
  const added = tryGit(cwd, "ls-files", "-z", "--others", "--exclude-standard");
  return recordsOf(`${changed ?? ""}\0${added ?? ""}`);
}

/** For a linked worktree or a goal's, the checkout that it was made from. Otherwise the project's root. */
export function mainCheckoutOf(cwd: string): string {
  const root = projectRoot(cwd);
  if (statsOf(join(root, ".git"))?.isDirectory()) return textIfAny(join(root, CHECKOUT_FILE)) ?? root;
  const common = gitPath(cwd, "--git-common-dir");
  return common && basename(common) === ".git" ? dirname(common) : root;
}

/** Lists a file in the repository's own excludes, which are never committed, unless git ignores it already. */
export function keepOutOfGit(path: string): void {
  const cwd = dirname(path);
  const excludes = gitPath(cwd, "--git-path", "info/exclude");
  if (!excludes || tryGit(cwd, "check-ignore", "--quiet", path) !== undefined) return;
  const text = existsSync(excludes) ? readText(excludes) : "";
  writeText(excludes, `${text.replace(/(?<=[^\n])$/, "\n")}**/${relative(dirname(cwd), path)}\n`);
}

export function isAncestor(cwd: string, commit: string, tip: string): boolean {
  return tryGit(cwd, "merge-base", "--is-ancestor", commit, tip) !== undefined;
}

/** The checkout and all its linked worktrees. A goal's worktree counts as one of them, if it is `root`. */
export function worktreesOf(root: string): string[] {
  const listed = recordsOf(tryGit(mainCheckoutOf(root), "worktree", "list", "--porcelain", "-z") ?? "");
  return [...new Set([root, ...listed.flatMap((line) => /^worktree (.*)/s.exec(line)?.[1] ?? [])])];
}

/** Those of `paths` that git ignores, and does not track all the same. */
export function ignoredAmong(root: string, paths: string[]): string[] {
  try {
    return paths.length > 0 ? recordsOf(git(root, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") })) : [];
  } catch {
    // It fails when there is none.
    return [];
  }
}

/** Git does not look at a file that is marked as unchanged, or as outside a sparse checkout. This lifts the marks. */
export function unhideFiles(root: string, run: (args: string[], input?: string) => string): void {
  const marked = recordsOf(run(["ls-files", "-v", "-z"])).filter((record) => /^[a-zS]/.test(record));
  // A file that a sparse checkout leaves out has not been deleted.
  const isLeftOut = (record: string): boolean => /^s/i.test(record) && !statsOf(join(root, record.slice(2)));
  const paths = marked.filter((record) => !isLeftOut(record)).map((record) => record.slice(2));
  for (const flag of paths.length > 0 ? ["--no-assume-unchanged", "--no-skip-worktree"] : []) {
    run(["update-index", flag, "-z", "--stdin"], paths.join("\0"));
  }
}

/** Each blob's content, in one call. Undefined for one that is not there. */
export function readBlobs(cwd: string, blobs: string[], env?: GitOptions["env"]): (Buffer | undefined)[] {
  const output = gitBytes(cwd, ["cat-file", "--batch"], { input: blobs.join("\n"), env });
  let at = 0;
  return blobs.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start).split(" ")[2]);
    at = Number.isNaN(size) ? start : start + size + 1;
    return Number.isNaN(size) ? undefined : output.subarray(start, start + size);
  });
}

/** Undefined if there is no such commit. */
export function commitOf(cwd: string, ref: string): string | undefined {
  return tryGit(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
}
