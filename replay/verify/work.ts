// What the work has changed: one look at the work tree, beside its base.

import { ignoredAmong } from "../project/git.ts";
import { matcherOf } from "../project/project-file.ts";
import type { FileChange, Snapshots, Watching } from "../project/snapshots.ts";
import { isLeftover, isSource, isTestFile } from "../toolchains/files.ts";
import { Base, isFoundByRunner, mayJudge } from "./base.ts";
import { editsInSubmodules } from "./submodules.ts";

/** Where the work began. */
export interface Start {
  /** A commit, or a snapshot of the work tree. */
  tree: string;
  /** Globs from the root, besides those of the base's goal.config.yaml. */
  protect?: string[];
  /** The files of submodules that were already changed then, with their blobs. */
  submodules?: [string, string][];
}

export interface Work {
  base: Base;
  /** The work tree as it is now, and how to take it again. */
  tree: string;
  watching: Watching;
  /** What has changed, less what running things leaves behind. */
  changes: FileChange[];
  /** The protected files among all that has. */
  violations: FileChange[];
  /** Tests that have changed inside a submodule. */
  unseen: string[];
}

/** `folder` is where the checks are asked for, from the root. */
export function inspectWork(snapshots: Snapshots, start: Start, folder: string): Work {
  const base = new Base(snapshots, start.tree, folder);
  const protect = [...(start.protect ?? []), ...protectedBy(base)];
  // A commit has none of the files that git ignores, so there is nothing to compare most of them with.
  const isCommit = snapshots.git(["cat-file", "-t", start.tree]) === "commit";
  const watching = isCommit ? { takesIgnored: isFoundByRunner } : watchingOf(start.protect ?? []);
  const tree = snapshots.take(watching);
  const before = new Map(start.submodules);
  const inSubmodules = [...editsInSubmodules(base)]
    .filter(([path, blob]) => before.get(path) !== blob)
    .map(([path, blob]): FileChange => ({ path, action: "modify", was: "", blob }));
  const all = [...snapshots.changes(base.tree, tree), ...inSubmodules];
  const paths = all.map(({ path }) => path);
  const ignored = new Set(ignoredAmong(snapshots.root, paths));
  const isOutput = ({ path }: FileChange): boolean =>
    (ignored.has(path) || isLeftover(path)) && !isSource(path) && !path.endsWith("sh") && !mayJudge(path);
  const isProtected = matcherOf(protect);
  const mayBeOlder = (change: FileChange): boolean => isOutput(change) || (isCommit && ignored.has(change.path));
  return {
    base,
    tree,
    watching,
    changes: all.filter((change) => !isOutput(change)),
    violations: all.filter((change) => isProtected(change.path) && !(change.action === "create" && mayBeOlder(change))),
    unseen: inSubmodules.map(({ path }) => path).filter(isTestFile),
  };
}

export function watchingOf(protect: string[]): Watching {
  const isProtected = matcherOf(protect);
  return { takesIgnored: (path) => mayJudge(path) || isProtected(path), globs: protect };
}

/** As in .gitignore, a glob with no slash inside it holds at any depth. Any other is read from the file's folder. */
export function protectedBy({ project: { file, folder } }: Base): string[] {
  return (file.protect ?? []).map((glob) => (/\/./.test(glob) ? `/${folder}${glob.replace(/^\.?\//, "")}` : glob));
}
