// A scratch copy of the work tree, in which a check runs as it does at home and touches nothing there.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { isCache, isDependencies, isSource, isTestFile } from "../../toolchains/files.ts";
import { TOOLCHAINS } from "../../toolchains/table.ts";
import { mayJudge } from "../../verify/base.ts";
import { filesUnder, statsOf } from "../disk.ts";
import { GIT_VARIABLES, git, gitPath, mainCheckoutOf, tryGit } from "../git.ts";
import { isAliveSince } from "../lock.ts";
import { isNoise, MAX_IGNORED_FILES, type Snapshots } from "../snapshots.ts";

const PREFIX = "goal.ts-copy-";
const MAX_NEIGHBOURS = 500;

/** Lends a scratch folder. One that a killed process has left is removed first. */
export async function withScratch<T>(work: (folder: string) => Promise<T> | T): Promise<T> {
  sweepScratch();
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`)));
  try {
    return await work(folder);
  } finally {
    remove(folder);
  }
}

export function sweepScratch(): void {
  for (const name of fs.readdirSync(tmpdir()).filter((each) => each.startsWith(PREFIX))) {
    const [folder, pid] = [join(tmpdir(), name), Number.parseInt(name.slice(PREFIX.length), 10)];
    const stats = statsOf(folder);
    if (stats?.isDirectory() && stats.uid === process.getuid?.() && !isAliveSince(pid, stats.mtimeMs)) remove(folder);
  }
}

function remove(folder: string): void {
  // A check may leave folders that are closed to writing. This follows no link.
  spawnSync("sh", ["-c", 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }', folder]);
}

/**
 * Copies the files that the latest snapshot took in, of those in `paths`, and lends what it passed over.
 * Returns the copy's root, which has the real one's name and neighbours, so that "../shared" still leads somewhere.
 */
export function copyWorkTree({ root, outside }: Snapshots, paths: Iterable<string>, scratch: string): string {
  const copy = join(scratch, basename(root) || "root");
  const neighbours = fs
    .readdirSync(dirname(root))
    .filter((name) => name !== basename(root) && !name.startsWith(PREFIX));
  for (const name of neighbours.length > MAX_NEIGHBOURS ? [] : neighbours) {
    if (name !== ".git") fs.symlinkSync(join(dirname(root), name), join(scratch, name));
  }
  fs.mkdirSync(copy);
  const own = [...paths].flatMap((path) =>
    path.endsWith("/") ? (filesUnder(root, path, Infinity, (each) => !isCopied(each)) ?? []) : path,
  );
  copyFiles(root, copy, own);
  lendIgnored(root, copy, outside);
  giveRepository(root, copy);
  return copy;
}

function isCopied(path: string): boolean {
  return !isCache(path) && !isDependencies(path);
}

/** Gives `copy` what git ignores in `root`: installed packages and large folders as links, and the rest as copies. */
export function lendIgnored(root: string, copy: string, ignored: string[]): void {
  // Tests that were compiled earlier are the new ones.
  const isCompiledTest = (file: string): boolean => isTestFile(file) && isSource(file) && !mayJudge(file);
  for (const path of ignored.filter((each) => !isNoise(each))) {
    const files = path.endsWith("/") ? filesUnder(root, path, MAX_IGNORED_FILES, (each) => !isCopied(each)) : [path];
    const wanted = files?.filter((file) => !isCompiledTest(file));
    if (wanted) copyFiles(root, copy, wanted);
    else link(root, copy, path);
  }
  const main = mainCheckoutOf(root);
  lendDependencies(root, copy, ignored);
  // A worktree inside its main checkout finds that one's packages above it.
  if (root.startsWith(`${main}/`)) lendDependencies(main, copy, ["node_modules/"]);
}

function lendDependencies(from: string, to: string, paths: string[]): void {
  for (const path of paths.filter(
    (each) => isDependencies(each) && statsOf(join(from, each)) && !statsOf(join(to, each)),
  )) {
    if (path.endsWith("node_modules/")) linkEach(from, to, path);
    else link(from, to, path);
  }
}

/** A workspace's packages are links back into the project, and must lead into the copy. Caches stay behind. */
function linkEach(from: string, to: string, folder: string): void {
  fs.mkdirSync(join(to, folder), { recursive: true });
  for (const entry of fs.readdirSync(join(from, folder), { withFileTypes: true })) {
    const path = folder + entry.name;
    if (!entry.isDirectory()) copyFiles(from, to, [path]);
    else if (/^(?:@|\.bin$)/.test(entry.name)) linkEach(from, to, `${path}/`);
    else if (!isCache(`${path}/`)) link(from, to, path);
  }
}

function link(from: string, to: string, path: string): void {
  const target = join(to, path.replace(/\/$/, ""));
  fs.mkdirSync(dirname(target), { recursive: true });
  if (!statsOf(target)) fs.symlinkSync(join(from, path), target);
}

function copyFiles(from: string, to: string, paths: string[]): void {
  let folder = "";
  for (const path of paths) {
    const [source, target] = [`${from}/${path}`, `${to}/${path}`];
    const stats = statsOf(source);
    if (stats && dirname(target) !== folder) {
      folder = dirname(target);
      fs.mkdirSync(folder, { recursive: true });
    }
    if (stats?.isFile()) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
    else if (stats?.isSymbolicLink() && !statsOf(target)) {
      const led = resolve(fs.realpathSync(dirname(source)), fs.readlinkSync(source));
      fs.symlinkSync(inCopy(led, from, to), target);
    }
  }
}

/** The same place in the copy. A path outside `root` stays as it is. */
function inCopy(path: string, root: string, copy: string): string {
  return `${path}/`.startsWith(`${root}/`) ? copy + path.slice(root.length) : path;
}

/** Scripts ask git for the project's root, its files and its version. This repository shares only objects. */
function giveRepository(root: string, copy: string): void {
  const [head, index] = [tryGit(root, "rev-parse", "--verify", "HEAD"), gitPath(root, "--git-path", "index")];
  if (!head || !index || !existsSync(join(root, ".git"))) return;
  git(copy, ["init", "--quiet", "--template=", `--object-format=${head.length > 40 ? "sha256" : "sha1"}`]);
  fs.mkdirSync(join(copy, ".git/objects/info"), { recursive: true });
  fs.writeFileSync(join(copy, ".git/objects/info/alternates"), `${gitPath(root, "--git-path", "objects")}\n`);
  fs.writeFileSync(join(copy, ".git/HEAD"), `${head}\n`);
  if (existsSync(index)) fs.copyFileSync(index, join(copy, ".git/index"));
}

/** The variables that a check needs changed, so that it looks at the copy wherever it would look at the real tree. */
export function variablesFor(root: string, copy: string, paths: string[]): Record<string, string | undefined> {
  const moved = (value: string): string =>
    value
      .split(":")
      .map((part) => inCopy(part, root, copy))
      .join(":");
  const variables = Object.entries(process.env).map(([name, value = ""]) => [
    name,
    GIT_VARIABLES.includes(name) ? undefined : moved(value),
  ]);
  const env: Record<string, string | undefined> = Object.fromEntries(variables);
  for (const { manifests, copyVariables } of TOOLCHAINS) {
    const folders = paths
      .filter((path) => manifests?.test(path) && !isTestFile(path))
      .map((path) => dirname(join(copy, path)));
    for (const [name, value] of Object.entries((folders.length > 0 && copyVariables?.(folders)) || {})) {
      env[name] = name.endsWith("PATH") && env[name] ? `${env[name]}:${value}` : value;
    }
  }
  return env;
}
