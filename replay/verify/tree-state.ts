// The state of a work tree's files at one moment: a git tree, and the edits inside its submodules.

import type { FileChange, Snapshots, Watching } from "../project/snapshots.ts";
import { changesInSubmodules, editsInSubmodules, type SubmoduleEdits } from "./submodules.ts";

export interface TreeState {
  /** A commit, or a snapshot of the work tree. */
  tree: string;
  submodules?: SubmoduleEdits;
}

/** The work tree as it is now. Its submodules are compared with the commits that `base` names for them. */
export function takeState(snapshots: Snapshots, watching: Watching, base?: string): TreeState {
  const tree = snapshots.take(watching);
  return { tree, submodules: editsInSubmodules(snapshots, base ?? tree) };
}

export function changesBetween(snapshots: Snapshots, earlier: TreeState, later: TreeState): FileChange[] {
  return [
    ...(earlier.tree === later.tree ? [] : snapshots.changes(earlier.tree, later.tree)),
    ...changesInSubmodules(snapshots, earlier.tree, earlier.submodules ?? [], later.submodules ?? []),
  ];
}

/** `state`, but with these files as they are in `source`. */
export function withFilesOf(snapshots: Snapshots, state: TreeState, source: TreeState, files: FileChange[]): TreeState {
  const inner = new Set(files.filter(({ isInSubmodule }) => isInSubmodule).map(({ path }) => path));
  const outer = files.map(({ path }) => path).filter((path) => !inner.has(path));
  const kept = (state.submodules ?? []).filter(([path]) => !inner.has(path));
  const taken = (source.submodules ?? []).filter(([path]) => inner.has(path));
  const tree = outer.length > 0 ? snapshots.graft(state.tree, source.tree, outer) : state.tree;
  return { tree, submodules: [...kept, ...taken] };
}
