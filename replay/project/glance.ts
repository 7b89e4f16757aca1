// Tells with one call of git whether a work tree is still as its latest snapshot has it.
// A hook asks this twice a turn, so this file imports little.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../files/digest.ts";
import { statsOf } from "./disk.ts";
import { git, recordsOf } from "./git.ts";

/** The agent can edit the repository's configuration, so whatever could hide a change is pinned here. */
export const PINNED = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.trustCtime=true",
  "core.checkStat=default",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.hooksPath=/dev/null",
].flatMap((setting) => ["-c", setting]);
export const STATUS = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];

/** With these, git uses the index and the objects in `folder`, and leaves the user's alone. */
export function snapshotVariables(root: string, folder: string): Record<string, string> & { GIT_INDEX_FILE: string } {
  return {
    GIT_INDEX_FILE: join(folder, `index-${digestOf(root)}`),
    GIT_WORK_TREE: root,
    GIT_OBJECT_DIRECTORY: join(folder, "objects"),
    ...(!existsSync(join(root, ".git")) && { GIT_DIR: folder }),
  };
}

/**
 * A digest of the things that the latest snapshot left out, or undefined if a file that it took has changed.
 * `watched` are the ignored folders in which a new file would matter, since git does not look into those.
 */
export function glanceAt(root: string, folder: string, watched: string[]): string | undefined {
  const env = snapshotVariables(root, folder);
  if (!existsSync(env.GIT_INDEX_FILE)) return undefined;
  // The first letter of a record compares the index with HEAD, which is of no matter here.
  const records = recordsOf(git(root, [...PINNED, ...STATUS, "--ignore-submodules=none"], { env }));
  const differing = records.filter((record) => record.charAt(1) !== " ");
  if (differing.some((record) => !/^[?!]/.test(record))) return undefined;
  return digestOf([...differing, ...watched.map((path) => statsOf(join(root, path))?.mtimeMs)].join("\0"));
}
