import { existsSync } from "node:fs";
import { join } from "node:path";
import { filesChangedSince, tryGit } from "../project/git.ts";
import type { Base } from "./base.ts";

/**
 * The files of submodules that differ from the commit which the base names for each, with their blobs.
 * So one that `git submodule update` has brought to that commit has none.
 */
export function editsInSubmodules({ files, snapshots }: Base): Map<string, string> {
  const edits = new Map<string, string>();
  for (const [folder, commit] of files) {
    const cwd = folder.endsWith("/") ? join(snapshots.root, folder) : "";
    if (!cwd || !existsSync(join(cwd, ".git"))) continue;
    for (const path of filesChangedSince(cwd, commit))
      edits.set(folder + path, tryGit(cwd, "hash-object", "--", path) ?? "");
  }
  return edits;
}
