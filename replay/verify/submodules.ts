// A git tree names only a commit for each submodule, so the edits inside one are kept beside the tree.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { statsOf } from "../project/disk.ts";
import { filesChangedSince, gitPath, recordsOf, tryGit } from "../project/git.ts";
import type { FileChange, Snapshots } from "../project/snapshots.ts";

/** Files of submodules, from the project's root, each with its blob. A deleted file's blob is empty. */
export type SubmoduleEdits = [path: string, blob: string][];

/**
 * The files of submodules that differ from the commit which `tree` names for each.
 * So a submodule that `git submodule update` has brought to that commit has none.
 */
export function editsInSubmodules(snapshots: Snapshots, tree: string): SubmoduleEdits {
  return submodulesIn(snapshots, tree).flatMap(({ folder, cwd, commit }) => {
    const paths = filesChangedSince(cwd, commit).map((path) => folder + path);
    const statsAt = (path: string) => statsOf(join(snapshots.root, path));
    const deleted = paths.filter((path) => !statsAt(path)).map((path): [string, string] => [path, ""]);
    return [...deleted, ...snapshots.store(paths.filter((path) => statsAt(path)?.isFile()))];
  });
}

/** How the files of the submodules of `tree` went from one set of edits to another. */
export function changesInSubmodules(
  snapshots: Snapshots,
  tree: string,
  earlier: SubmoduleEdits,
  later: SubmoduleEdits,
): FileChange[] {
  const [before, after] = [new Map(earlier), new Map(later)];
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  const committed = paths.length > 0 ? committedBlobs(snapshots, tree) : new Map<string, string>();
  return paths.map((path) => {
    const [was = "", blob = ""] = [before, after].map((edits) => edits.get(path) ?? committed.get(path));
    const action = was === "" ? "create" : blob === "" ? "delete" : "modify";
    return { path, action, was, blob, isInSubmodule: true };
  });
}

/** The snapshots can read these blobs afterwards. */
function committedBlobs(snapshots: Snapshots, tree: string): Map<string, string> {
  const blobs = new Map<string, string>();
  for (const { folder, cwd, commit } of submodulesIn(snapshots, tree)) {
    snapshots.borrow(gitPath(cwd, "--git-path", "objects") ?? "");
    for (const record of recordsOf(tryGit(cwd, "ls-tree", "-r", "-z", commit) ?? "")) {
      const [, blob = "", path] = /^\d+ blob (\w+)\t(.*)$/s.exec(record) ?? [];
      if (path) blobs.set(folder + path, blob);
    }
  }
  return blobs;
}

function submodulesIn(snapshots: Snapshots, tree: string): { folder: string; cwd: string; commit: string }[] {
  if (!existsSync(join(snapshots.root, ".gitmodules"))) return [];
  return [...snapshots.files(tree)]
    .filter(([folder]) => folder.endsWith("/"))
    .map(([folder, commit]) => ({ folder, commit, cwd: join(snapshots.root, folder) }))
    .filter(({ cwd }) => existsSync(join(cwd, ".git")));
}
