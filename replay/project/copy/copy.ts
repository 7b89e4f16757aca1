// Makes the copies that `run --worktree`, `verify` and the gate work in. There is one rule:
// a copy owns every file that it can write, and loads no code from the checkout.

import { constants, existsSync, mkdirSync, realpathSync, statSync, symlinkSync, unlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import process from "node:process";
import { asObject, parseJson } from "../../files/json.ts";
import { readBytes } from "../../files/outputs.ts";
import { textIfAny } from "../../files/read-text.ts";
import type { Variables } from "../../toolchains/environment.ts";
import { isBuildFolder } from "../../toolchains/files.ts";
import { clip } from "../../wording/phrases.ts";
import { orUndefined, UserError } from "../../wording/user-error.ts";
import { filesUnder, foldersOf, isInside, mayAccess, namesIn, rawBytes, realPathOf, statsOf } from "../disk.ts";
import { git, mainCheckoutOf, recordsOf, tryGit, worktreesOf } from "../git.ts";
import { PROJECT_FILE } from "../identity.ts";
import { lastWordsOf, runToEnd } from "../run-to-end.ts";
import { isNoise, MAX_IGNORED_FILES } from "../snapshots.ts";
import { cloneFile, cloneFolders, cloneIgnoredFile, cloneLink } from "./clone.ts";
import { type Inventory, ignoredIn, inventoryOf, SIZE_LIMIT } from "./ignored.ts";
import { type Move, Moves } from "./moves.ts";
import { giveRepository, submodulesOf } from "./repository.ts";
import { type Isolation, isolateCopy, packagesAbove } from "./variables.ts";

const MAX_NEIGHBOURS = 500;
const SETUP_TIMEOUT_MS = 30 * 60_000;

export interface Original {
  root: string;
  /** The project's own files. A submodule's path ends in a slash. */
  paths: string[];
  ignored: string[];
  /** Ignored files that the copy is not to have. */
  isUnwanted?(path: string): boolean;
  env?: Variables;
  signal?: AbortSignal;
}

/** What a copy got besides the project's own files. */
export interface Supplies {
  /** A folder ends in a slash. */
  given: string[];
  leftOut: string[];
  isolation: Isolation;
  /** For the user: what the copy lacks, and what it shares with the checkout. */
  notices: string[];
}

/** Beside a copy, for what belongs to it and is no part of the project. */
export function privateFolderOf(copy: string): string {
  return join(dirname(copy), ".goal.ts");
}

/** The work tree as it is now, in `parent`, under its own name. */
export async function copyWorkTree(original: Original, parent: string): Promise<Supplies & { root: string }> {
  const root = join(parent, basename(original.root) || "root");
  copyOwnFiles(original.root, root, original.paths, new Moves(checkoutsOf(original.root, root)));
  return { root, ...(await supplyCopy(original, root)) };
}

function copyOwnFiles(from: string, to: string, paths: string[], moves: Moves): void {
  const made = new Set([to]);
  mkdirSync(to, { recursive: true });
  for (const path of paths) {
    const [source, target] = [`${from}/${path}`, `${to}/${path}`];
    const stats = statsOf(source);
    if (stats && !made.has(dirname(target))) {
      mkdirSync(rawBytes(dirname(target)), { recursive: true });
      made.add(dirname(target));
    }
    if (stats?.isFile()) cloneFile(source, target);
    else if (stats?.isSymbolicLink()) cloneLink(source, target, moves);
    else if (stats?.isDirectory()) copyOwnFiles(source, target, filesOfSubmodule(source), moves);
  }
  giveRepository(from, to, moves, "brief");
}

function filesOfSubmodule(root: string): string[] {
  const isCheckedOut = existsSync(join(root, ".git"));
  return isCheckedOut ? recordsOf(git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])) : [];
}

/** Gives a copy that has the project's own files all else that a check may need. What it already has stays. */
export async function supplyCopy(original: Original, copy: string): Promise<Supplies> {
  const { root, paths, env = process.env, signal } = original;
  const checkouts = checkoutsOf(root, copy);
  const neighbours = neighboursOf(root);
  const moves = new Moves([
    ...checkouts,
    ...neighbours.map((name): Move => [join(dirname(root), name), join(dirname(copy), name)]),
  ]);
  const inventory = inventoryFor(original, copy);
  const links = await copyInventory(original, copy, inventory, moves);

  const above = packagesAbove(root, worktreesOf(root));
  const inherited: Move[] = above ? [[join(above, "node_modules"), join(copy, "node_modules")]] : [];
  links.push(...(await cloneFolders(inherited, moves, signal)));
  const beside = inventoryOf(dirname(root), neighbours, () => false);
  links.push(...(await copyInventory({ root: dirname(root), signal }, dirname(copy), beside, moves)));
  const shared = await copyLinkedPackages(links, privateFolderOf(copy), moves, signal);

  const isolation = await isolateCopy({ root, copy, own: privateFolderOf(copy), paths, env, signal }, checkouts);
  const leftOut = [...inventory.leftOut, ...beside.leftOut.map((name) => `../${name}/`)];
  const given = [...givenBy(inventory), ...givenBy(beside).map((path) => `../${path}`)];
  return {
    given: above ? [...given, "node_modules/"] : given,
    leftOut,
    isolation,
    notices: noticesOf(leftOut, shared),
  };
}

export function inventoryFor({ root, ignored }: Pick<Original, "root" | "ignored">, copy: string): Inventory {
  const entries = [...ignored, ...ignoredInSubmodules(root)].filter((path) => !isInside(copy, join(root, path)));
  return inventoryOf(root, entries, (folder) => existsSync(join(copy, folder)));
}

export function givenBy({ dependencies, files, links }: Inventory): string[] {
  return [...dependencies, ...files, ...links];
}

function ignoredInSubmodules(root: string): string[] {
  return submodulesOf(root)
    .filter(({ path }) => existsSync(join(root, path, ".git")))
    .flatMap(({ path }) =>
      [...ignoredIn(join(root, path)), ...ignoredInSubmodules(join(root, path))].map((each) => `${path}/${each}`),
    );
}

/** Returns the links that lead out of a folder of packages. */
async function copyInventory(
  { root, isUnwanted, signal }: Omit<Original, "paths" | "ignored">,
  copy: string,
  { dependencies, folders, files, links }: Inventory,
  given: Moves,
): Promise<string[]> {
  // A link among the copy's own files would lead the write somewhere else.
  const isFree = (path: string): boolean =>
    !foldersOf(path).some((each) => statsOf(join(copy, each.replace(/\/$/, "")))?.isSymbolicLink());
  const isWanted = (path: string): boolean => isFree(path) && !statsOf(join(copy, path)) && !isUnwanted?.(path);
  const placed = (path: string): string => {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    return join(copy, path);
  };
  const installed = dependencies
    .filter((folder) => isFree(folder) && !isUnwanted?.(folder.slice(0, -1)))
    .map((folder): Move => [realpathSync(join(root, folder)), join(copy, folder.slice(0, -1))]);
  // A folder of packages that is a link names itself by where it really is.
  const moves = new Moves([...given.all, ...installed.filter(([from]) => !isInside(from, root))]);

  for (const folder of folders.filter((each) => isWanted(each.slice(0, -1)))) {
    mkdirSync(join(copy, folder), { recursive: true });
  }
  for (const path of files.filter(isWanted)) {
    const source = join(root, path);
    if (mayAccess(source, constants.R_OK) && !isCompiled(root, path)) cloneIgnoredFile(source, placed(path), moves);
  }
  for (const path of links.filter(isWanted)) cloneLink(join(root, path), placed(path), moves);
  return cloneFolders(installed, moves, signal);
}

/** A program or library in a build folder holds the checkout's code, and would run in place of the copy's. */
export function isCompiled(root: string, path: string): boolean {
  const isCode = /\.(?:[ao]|so[\d.]*|dylib|class|jar|beam|node)$|\/[^./]+$/.test(path);
  return isCode && foldersOf(path).some(isBuildFolder) && readBytes(join(root, path), 0, 1000).includes("\0");
}

/** The copy stands in for every worktree of the repository. */
export function checkoutsOf(root: string, copy: string): Move[] {
  return [...worktreesOf(root).filter((each) => each !== copy), copy].map((each) => [each, copy]);
}

/** The folders beside the project that its files name, as a manifest does with `path = "../shared"`. */
function neighboursOf(root: string): string[] {
  const worktrees = worktreesOf(root);
  const names = namesIn(dirname(root)).filter(
    (name) => !name.startsWith(".") && !worktrees.some((each) => isInside(each, join(dirname(root), name))),
  );
  if (names.length === 0 || names.length > MAX_NEIGHBOURS) return [];
  const patterns = names.flatMap((name) => ["-e", `../${name}`]);
  const found = tryGit(root, "grep", "--untracked", "-IFhow", ...patterns)?.split("\n") ?? [];
  return names.filter((name) => found.includes(`../${name}`) && !existsSync(join(root, name)));
}

/** Runs the project's `setup` in a new copy. It finds the checkout in GOAL_TS_CHECKOUT. */
export async function setUp(command: string, cwd: string, original: Original, env: Variables): Promise<void> {
  const { exitCode, output } = await runToEnd(["/bin/sh", "-c", command], {
    cwd,
    env: { ...env, GOAL_TS_CHECKOUT: mainCheckoutOf(original.root) },
    signal: original.signal,
    timeoutMs: SETUP_TIMEOUT_MS,
  });
  if (exitCode === 0) return;
  throw new UserError(
    `The "setup" command of ${PROJECT_FILE} exited ${exitCode} in the copy: ${clip(lastWordsOf(output), 300)}`,
  );
}

function noticesOf(leftOut: string[], shared: string[]): string[] {
  const lacking =
    `Left out of the copy, as larger than ${SIZE_LIMIT}: ${clip(leftOut.join(", "), 400)}. ` +
    `If the check needs one, provide it with "setup" in ${PROJECT_FILE}.`;
  const linked =
    "These linked packages are too large to copy, or need the folders around them, so a write to one reaches " +
    `the original: ${clip(shared.join(", "), 400)}.`;
  return [...(leftOut.length > 0 ? [lacking] : []), ...(shared.length > 0 ? [linked] : [])];
}

// A package that `npm link` or its like has put among the installed ones is a link to a folder of the user's.

/**
 * Leads each of `links` to a copy in `own`, if it leads to a folder outside that works on its own.
 * Returns the folders that do not, and so are still shared.
 */
async function copyLinkedPackages(links: string[], own: string, given: Moves, signal?: AbortSignal): Promise<string[]> {
  const shared = new Set<string>();
  const pending = [...links];
  let moves = given;
  for (const link of pending) {
    const folder = realPathOf(link);
    if (isInside(folder, dirname(own)) || !orUndefined(() => statSync(folder))?.isDirectory()) continue;
    if (!moves.ofPath(folder) && !shared.has(folder) && worksAlone(folder)) {
      const copy = join(own, `linked-${moves.all.length}`, basename(folder));
      moves = new Moves([...moves.all, [folder, copy]]);
      pending.push(...(await cloneFolders([[folder, copy]], moves, signal)));
    }
    const target = moves.ofPath(folder);
    if (target) {
      unlinkSync(link);
      symlinkSync(relative(dirname(link), target), link);
    } else shared.add(folder);
  }
  return [...shared];
}

/** One package of a workspace may find its dependencies in a folder above it. */
function worksAlone(folder: string): boolean {
  const { dependencies } = asObject(parseJson(textIfAny(join(folder, "package.json")) ?? ""));
  const hasAll = Object.keys(asObject(dependencies)).every((name) => existsSync(join(folder, "node_modules", name)));
  return hasAll && filesUnder(folder, "", MAX_IGNORED_FILES, isNoise) !== undefined;
}
