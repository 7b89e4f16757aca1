import { Buffer } from "node:buffer";
import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError, withPath } from "../wording/user-error.ts";
import { requireWritable } from "./write-text.ts";

/** How each kind of report begins. Running a command again may replace one. */
const OPENINGS = {
  page: /^<!doctype html>.* · goal\.ts \w+<\/title>/s,
  "JUnit report": /^<\?xml [^>]*>\s*<testsuites name="goal\.ts"/,
};
const OPENING_BYTES = 16_384;

type ReportKind = keyof typeof OPENINGS;

/**
 * Makes sure, before any work, that writing to `path` will succeed and lose nothing.
 * Without a `kind`, only an empty file may be replaced.
 */
export function claimOutput(path: string, kind?: ReportKind): void {
  const stats = withPath(path, () => statSync(path, { throwIfNoEntry: false }));
  if (stats?.isFile() && stats.size > 0) {
    if (!kind) throw new UserError(`${path}: it exists, and was left as it is. Delete it, or choose another name.`);
    if (!OPENINGS[kind].test(readBytes(path, 0, OPENING_BYTES))) {
      throw new UserError(
        `${path}: it exists and is no ${kind} of ours, so it was left as it is. Choose another name.`,
      );
    }
  }
  requireWritable(path);
}

/** The same, for a folder of outputs: it must be new or empty. */
export function claimFolder(path: string): void {
  if (existsSync(path) && withPath(path, () => readdirSync(path)).length > 0) {
    throw new UserError(`${path}: it exists, and was left as it is. Delete it, or choose another name.`);
  }
  requireWritable(join(path, "probe"));
}

/** Of two outputs with one name, the second would replace the first. */
export function requireDistinct(paths: (string | undefined)[]): void {
  const seen = new Set<string>();
  for (const path of paths.filter((each) => each !== undefined)) {
    if (seen.has(resolve(path))) throw new UserError(`${path}: it is named for two outputs. Give each its own file.`);
    seen.add(resolve(path));
  }
}

export function readBytes(path: string, position: number, length: number): string {
  const file = withPath(path, () => openSync(path, "r"));
  try {
    const buffer = Buffer.alloc(length);
    return buffer.toString("utf8", 0, readSync(file, buffer, 0, length, position));
  } finally {
    closeSync(file);
  }
}
