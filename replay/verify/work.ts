// What the work has changed: one look at the work tree, beside its base.

import { ignoredAmong } from "../project/git.ts";
import { matcherOf } from "../project/globs.ts";
import { protectedBy } from "../project/project-file.ts";
import type { FileChange, Snapshots, Watching } from "../project/snapshots.ts";
import { secretsOfProject } from "../secrets/project-secrets.ts";
import { isLeftover, isSource } from "../toolchains/files.ts";
import { Base } from "./base.ts";
import { changesBetween, type TreeState, takeState } from "./tree-state.ts";
import { isFoundByRunner, mayJudge, watchingOf } from "./watching.ts";

/** Where the work began. */
export interface Start extends TreeState {
  /** Globs from the root, besides those of the base's goal.config.yaml. */
  protect?: string[];
}

export interface Work {
  base: Base;
  start: TreeState;
  /** The work tree as it is now, and how to take it again. */
  now: TreeState;
  watching: Watching;
  /** What has changed, less what running things leaves behind. */
  changes: FileChange[];
  /** Changes to protected files, even those that are left out of `changes`. */
  violations: FileChange[];
}

/** `folder` is where the checks are asked for, from the root. Pass `taken` if the work tree has just been looked at. */
export function inspectWork(snapshots: Snapshots, start: Start, folder: string, taken?: TreeState): Work {
  // From here on they are masked everywhere, even in the name of a test.
  secretsOfProject(snapshots.root);
  const base = new Base(snapshots, start.tree, folder);
  const protect = [...(start.protect ?? []), ...protectedBy(base.project)];
  // A commit has none of the files that git ignores, so there is nothing to compare most of them with.
  const isCommit = snapshots.git(["cat-file", "-t", start.tree]) === "commit";
  const watching = isCommit ? { takesIgnored: isFoundByRunner } : watchingOf(protect);
  const now = taken ?? takeState(snapshots, watching, start.tree);
  const all = changesBetween(snapshots, start, now);
  const outerPaths = all.filter(({ isInSubmodule }) => !isInSubmodule).map(({ path }) => path);
  const ignored = new Set(ignoredAmong(snapshots.root, outerPaths));
  const isOutput = ({ path }: FileChange): boolean =>
    (ignored.has(path) || isLeftover(path)) && !isSource(path) && !path.endsWith("sh") && !mayJudge(path);
  const isProtected = matcherOf(protect);
  const mayBeOlder = (change: FileChange): boolean => isOutput(change) || (isCommit && ignored.has(change.path));
  // `git submodule update` only brings a submodule to the commit that the project names.
  const isUpdate = ({ path, isInSubmodule }: FileChange): boolean =>
    isInSubmodule === true && !now.submodules?.some(([edited]) => edited === path);
  const isExcused = (change: FileChange): boolean =>
    isUpdate(change) || (change.action === "create" && mayBeOlder(change));
  return {
    base,
    start,
    now,
    watching,
    changes: all.filter((change) => !isOutput(change)),
    violations: all.filter((change) => isProtected(change.path) && !isExcused(change)),
  };
}
