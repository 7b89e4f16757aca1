import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, withPath } from "../wording/user-error.ts";
import { pause } from "./write-text.ts";

/** The lock is held for one write, so one this old was left by a process that died. */
const ABANDONED_MS = 20_000;

/** Runs a short, synchronous change to a file that other processes change too. */
export function withFileLock<T>(path: string, change: () => T): T {
  const lock = `${path}.lock`;
  withPath(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    while (!take(lock)) pause();
  });
  try {
    return change();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

function take(lock: string): boolean {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    const stats = statSync(lock, { throwIfNoEntry: false });
    // A file of that name is somebody else's, and is not ours to remove.
    if (errorCode(error) !== "EEXIST" || stats?.isFile()) throw error;
    if (stats && Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_MS) rmSync(lock, { recursive: true, force: true });
    return false;
  }
}
