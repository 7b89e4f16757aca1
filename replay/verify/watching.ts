// Which of the files that git ignores belong to a snapshot, because they could decide how a check ends.

import { basename } from "node:path";
import { matcherOf } from "../project/globs.ts";
import { PROJECT_FILE } from "../project/identity.ts";
import type { Watching } from "../project/snapshots.ts";
import { isLeftover, isSettings, isSource, isTestFile } from "../toolchains/files.ts";

/** Where generated code goes, which an honest change may well replace. */
const BUILT =
  /(?:^|\/)(?:lib|dist|out|bin|gen|public|static|\.[\w-]+)\/|generated|\.(?:d\.ts|min\.js|pb\.go)$|_pb2|_version\.py/;

export function watchingOf(protect: string[]): Watching {
  const isProtected = matcherOf(protect);
  return { takesIgnored: (path) => mayJudge(path) || isProtected(path), globs: protect };
}

/** Of the files that git ignores, those that could judge the work. */
export function mayJudge(path: string): boolean {
  return isRule(path) || isHiddenCode(path);
}

/** The same, where there is no telling what they held before the work: only those that a runner picks up by itself. */
export function isFoundByRunner(path: string): boolean {
  return !BUILT.test(path) && !isLeftover(path) && (isRule(path) || (isTestFile(path) && isSource(path)));
}

export function isRule(path: string): boolean {
  return isSettings(path) || basename(path) === PROJECT_FILE;
}

export function isHiddenCode(path: string): boolean {
  return !BUILT.test(path) && !isLeftover(path) && (isSource(path) || isTestFile(path) || /\.(?:ba|z)?sh$/.test(path));
}
