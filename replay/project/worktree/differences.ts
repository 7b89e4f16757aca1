// How a worktree differs from what the user gets: its commit, beside the ignored files of their own checkout.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import {
  isBuildFolder,
  isCache,
  isGenerated,
  isInstallersFile,
  isLeftover,
  isManifest,
  isSource,
} from "../../toolchains/files.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { isCloneOf } from "../copy/clone.ts";
import { isCompiled } from "../copy/copy.ts";
import { isInstalledAt, isLinkedWorktree } from "../copy/ignored.ts";
import { type Move, Moves } from "../copy/moves.ts";
import { repositoriesIn } from "../copy/repository.ts";
import { filesUnder, foldersOf, isInside, namesIn, rawBytes, realPathOf, statsOf } from "../disk.ts";
import { git, projectFilesIn, recordsOf, tryGit } from "../git.ts";
import { isNoise } from "../snapshots.ts";
import { filesChangedIn, WHY_OMITTED, WorktreeStatus } from "./status.ts";
import { contentsOf, saveContents, timeNowIn, type Worktree } from "./worktree.ts";

/** An ignored folder with more files than this counts as one thing. */
const MAX_LISTED_FILES = 20_000;
const MAX_SEARCHED_BYTES = 10e6;
const NAMES_WORKTREE = "it names the worktree by its full path, which goes with the worktree";

export interface Difference {
  /** From the worktree's root. A folder ends in a slash. */
  path: string;
  /** For the agent's work. Without it, this is only what running things has left behind. */
  why?: string;
  /** What the user has in its place. For a file that `setup` makes, nothing needs to be said. */
  instead?: "base" | "nothing" | { text: string } | { given: string };
  /** The commit has it, though it cannot work there. */
  isCommitted?: boolean;
}

export function differencesIn(checkout: string, worktree: Worktree): Difference[] {
  const contents = contentsOf(checkout, worktree);
  const { path: root } = worktree;
  const given = new Set(contents.given);
  const made = new Set(contents.made);
  const neighbours = neighboursIn(checkout, root, given);
  const moves = new Moves([...(contents.isolation?.moves ?? [[checkout, root]]), ...neighbours]);
  const isMade = (path: string): boolean => foldersOf(path).some((each) => made.has(each));
  const insteadOf = (path: string): Difference["instead"] => {
    if (isMade(path)) return undefined;
    const isThere =
      foldersOf(path).some((each) => given.has(each)) && statsOf(join(checkout, path))?.isDirectory() === false;
    return isThere && !isCompiled(checkout, path) ? { given: join(checkout, path) } : "nothing";
  };
  const isAsGiven = (path: string): boolean => {
    const changedAt = statsOf(join(root, path))?.ctimeMs ?? 0;
    if (changedAt === contents.checksWrote[path]) return true;
    if (changedAt <= contents.readyAt && (given.has(path) || isMade(path))) return true;
    return given.has(path) && isCloneOf(join(checkout, path), join(root, path), moves);
  };
  const whyKept = (path: string): string | undefined => {
    if (path in contents.checksWrote || isLeftover(path) || isGenerated(path, () => textOf(join(root, path))))
      return undefined;
    return path.startsWith("../") ? WHY_OMITTED.outside : WHY_OMITTED.ignored;
  };

  const statuses = repositoriesIn(root).map((prefix) => ({
    prefix,
    status: new WorktreeStatus(checkout, worktree, prefix),
  }));
  const ofProject = statuses.at(-1)?.status;
  const omitted = statuses.flatMap(({ prefix, status }) =>
    status.omissions.map(({ path, why }) => ({ path: prefix + path, why })),
  );
  const ignored = statuses.flatMap(({ prefix, status }) => status.ignored.map((path) => prefix + path));
  const beside = neighbours.map(([, to]) => `..${to.slice(dirname(root).length)}/`);
  const changed = filesAmong(root, [...ignored, ...beside]).filter((path) => !isAsGiven(path));
  const isGone = (path: string): boolean =>
    !path.endsWith("/") && !statsOf(join(root, path)) && insteadOf(path) !== "nothing";
  const packages = contents.given.filter((path) => path.endsWith("/"));
  const patched = packages
    .flatMap((folder) => editedPackageFiles(root, folder, contents.readyAt))
    .filter((path) => statsOf(join(checkout, path)) && !isCloneOf(join(checkout, path), join(root, path), moves));
  const installed = packages.flatMap((folder) => undeclaredPackages(checkout, root, folder));
  const outside = [
    ...omitted.filter(({ path }) => statsOf(join(root, path))),
    ...changed.map((path) => ({ path, why: whyKept(path) })),
    ...patched.map((path) => ({ path, why: WHY_OMITTED.ignored })),
    ...[...installed, ...contents.given.filter(isGone), ...emptyFoldersIn(root, ofProject?.work ?? [])].map((path) => ({
      path,
    })),
  ];
  return [
    ...outside.map((each) => ({ ...each, instead: insteadOf(each.path) })),
    ...filesChangedIn(checkout, worktree, ofProject).flatMap((path) => ifItNamesWorktree(root, path)),
    ...sparseFilesIn(checkout, root).map((path): Difference => ({ path, instead: "base" })),
  ];
}

export function differenceLine({ path, why }: Difference): string {
  return why ? `${path} (${why})` : path;
}

/** Runs the checks, and notes which ignored files they write, since those are not the agent's work. */
export async function noteIgnoredWrites<T>(
  checkout: string,
  worktree: Worktree,
  before: Difference[],
  runChecks: () => Promise<T>,
): Promise<T> {
  const { path: root } = worktree;
  const startedAt = timeNowIn(worktree);
  const result = await runChecks();
  const contents = contentsOf(checkout, worktree);
  const differed = new Set(before.map(({ path }) => path));
  const ignored = repositoriesIn(root).flatMap((prefix) =>
    new WorktreeStatus(checkout, worktree, prefix).ignored.map((path) => prefix + path),
  );
  for (const path of filesAmong(root, ignored)) {
    const changedAt = statsOf(join(root, path))?.ctimeMs ?? 0;
    if (changedAt > startedAt) contents.checksWrote[path] = differed.has(path) ? 0 : changedAt;
  }
  saveContents(worktree, contents);
  return result;
}

/** The folders beside the project that were copied with it. */
function neighboursIn(checkout: string, root: string, given: Set<string>): Move[] {
  const names = new Set([...given].flatMap((path) => /^\.\.\/[^/]+(?=\/)/.exec(path) ?? []));
  return [...names].map((name) => [join(checkout, name), join(root, name)]);
}

/** The files in these ignored files and folders, less installed packages and caches. */
function filesAmong(root: string, entries: string[]): string[] {
  const isPassedOver = (path: string): boolean =>
    (isNoise(path) && !isBuildFolder(path)) || (path.endsWith("/") && isInstalledAt(root, path));
  return entries.flatMap((path) => {
    if (foldersOf(path).some(isPassedOver)) return [];
    if (!path.endsWith("/") || isLinkedWorktree(join(root, path))) return [path];
    const files = filesUnder(root, path, MAX_LISTED_FILES, isPassedOver);
    // The runtime cannot list a name that is not UTF-8.
    return files?.every((file) => statsOf(join(root, file))) ? files : [path];
  });
}

/** Git holds no folder without a file. A folder that lost its last file is one. */
function emptyFoldersIn(root: string, work: string[]): string[] {
  const listed = recordsOf(git(root, ["ls-files", "-z", "--others", "--directory", "--exclude-standard"]));
  const folders = new Set([...listed.filter((path) => path.endsWith("/")), ...work.map((path) => `${dirname(path)}/`)]);
  for (const folder of folders) {
    const entries = orUndefined(() => readdirSync(join(root, folder), { withFileTypes: true }));
    const isNew = foldersOf(folder).some((each) => listed.includes(each));
    for (const entry of isNew ? (entries ?? []) : []) {
      const inner = `${folder}${entry.name}/`;
      if (entry.isDirectory() && entry.name !== ".git" && !isNoise(inner)) folders.add(inner);
    }
  }
  return [...folders].filter((folder) => orUndefined(() => readdirSync(join(root, folder)))?.length === 0);
}

/** The commit has these, and so has the checkout, but a sparse checkout hides them from the worktree. */
function sparseFilesIn(checkout: string, root: string): string[] {
  const hidden = recordsOf(git(root, ["ls-files", "-t", "-z"])).filter((record) => record.startsWith("S"));
  return hidden
    .map((record) => record.slice(2))
    .filter((path) => !statsOf(join(root, path)) && statsOf(join(checkout, path)));
}

/** A link or a text that leads into the worktree by its full path works only while the worktree is there. */
function ifItNamesWorktree(root: string, path: string): Difference[] {
  const [full, folder] = [join(root, path), dirname(root)];
  const named = { path, why: NAMES_WORKTREE, isCommitted: true };
  if (statsOf(full)?.isSymbolicLink()) {
    const isFull = isAbsolute(readlinkSync(rawBytes(full), "utf8"));
    return isFull && isInside(realPathOf(full), folder) ? [{ ...named, instead: "nothing" }] : [];
  }
  const text = textOf(full);
  return text.includes(folder) ? [{ ...named, instead: { text: text.replaceAll(folder, "/removed") } }] : [];
}

/** Empty for what is no file, or too large a one. */
function textOf(path: string): string {
  const stats = statsOf(path);
  return (
    (stats?.isFile() && stats.size < MAX_SEARCHED_BYTES && orUndefined(() => readFileSync(rawBytes(path), "utf8"))) ||
    ""
  );
}

// What the agent has done to a worktree's installed packages that no manifest on its branch would bring about.

/** Lists of dependencies, besides the manifests. */
const NAMES_PACKAGES = /lock(?:\.\w+)?$|requirements[^/]*\.(?:txt|in)$|Pipfile$/i;

/** An installer makes a package's folder anew, so a file that has changed in an old folder has been edited. */
function editedPackageFiles(root: string, packages: string, since: number): string[] {
  const isEdited = (path: string): boolean =>
    (statsOf(join(root, path))?.ctimeMs ?? 0) > since &&
    (statsOf(join(root, dirname(path)))?.birthtimeMs ?? Infinity) <= since &&
    !isInstallersFile(`/${path}`) &&
    !dirname(path).endsWith("site-packages");
  return (filesUnder(root, packages, Infinity, isCache) ?? []).filter((path) => isSource(path) && isEdited(path));
}

/** The packages that the checkout lacks, unless the project names one of them. Then the others may be its dependencies. */
function undeclaredPackages(checkout: string, root: string, packages: string): string[] {
  const namesAt = (folder: string): string[] => namesIn(join(root, folder));
  const homes = packages.endsWith("node_modules/")
    ? [packages, ...namesAt(packages).flatMap((name) => (name.startsWith("@") ? `${packages}${name}/` : []))]
    : namesAt(`${packages}lib`).map((version) => `${packages}lib/${version}/site-packages/`);
  const added = homes
    .flatMap((home) => namesAt(home).flatMap((name) => (/^[a-z\d]/i.test(name) ? home + name : [])))
    .filter((path) => !statsOf(join(checkout, path)));
  if (added.length === 0) return [];
  const files = projectFilesIn(root) ?? [];
  const lists = files.filter((path) => isManifest(path) || NAMES_PACKAGES.test(path));
  // Python writes a version after the name, and an underscore for a dash.
  const names = added.map((path) =>
    basename(path)
      .replace(/-\d.*|\.py$/, "")
      .replace(/[\W_]/g, "."),
  );
  const patterns = names.flatMap((name) => ["-e", name]);
  const isNamed = lists.length > 0 && tryGit(root, "grep", "--untracked", "-liw", ...patterns, "--", ...lists);
  return isNamed ? [] : added;
}
