import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import process from "node:process";
import { readText } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import { errorCode, UserError } from "../wording/user-error.ts";
import { statsOf } from "./disk.ts";
import { projectRoot } from "./identity.ts";
import { lastWordsOf } from "./run-to-end.ts";

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
}

/** A git hook sets these, and they would lead every call to its own repository. */
export const GIT_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

export function gitBytes(cwd: string, args: string[], { input, env }: GitOptions = {}): Buffer {
  const inherited = Object.entries(process.env).filter(([name]) => !GIT_VARIABLES.includes(name));
  const options = { cwd, input, env: { ...Object.fromEntries(inherited), ...env }, maxBuffer: 2 ** 30 };
  const { status, stdout, stderr, error } = spawnSync("git", args, options);
  if (status === 0) return stdout;
  if (errorCode(error) === "ENOENT")
    throw new UserError(`git could not be started in ${cwd}. Install it, and check the folder.`);
  throw new UserError(`git failed in ${cwd}: ${lastWordsOf(`${stderr ?? error}`)}`);
}

export function git(cwd: string, args: string[], options?: GitOptions): string {
  return gitBytes(cwd, args, options).toString().replace(/\n$/, "");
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

/** The files that differ from a commit, and those that git neither tracks nor ignores. */
export function filesChangedSince(cwd: string, commit: string): string[] {
  const changed = tryGit(cwd, "--no-optional-locks", "diff", "-z", "--name-only", "--no-renames", commit);
  const added = tryGit(cwd, "ls-files", "-z", "--others", "--exclude-standard");
  return recordsOf(`${changed ?? ""}\0${added ?? ""}`);
}

/** For a linked worktree, the checkout that it was made from. Otherwise the project's root. */
export function mainCheckoutOf(cwd: string): string {
  if (statsOf(join(projectRoot(cwd), ".git"))?.isDirectory()) return projectRoot(cwd);
  const common = gitPath(cwd, "--git-common-dir");
  return common && basename(common) === ".git" ? dirname(common) : projectRoot(cwd);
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

/** The checkout and all its linked worktrees. */
export function worktreesOf(root: string): string[] {
  const listed = recordsOf(tryGit(root, "worktree", "list", "--porcelain", "-z") ?? "");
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
