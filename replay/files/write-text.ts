// Every write goes through here. A full disk may take part of a write and report no error until the next one.

import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { errorCode, withPath } from "../wording/user-error.ts";

/** For what may hold a key or private work. */
export const OWNER_ONLY = 0o600;

/** Writes all of `text` to an open file, or throws. */
export function writeAll(file: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(file, bytes, done);
    } catch (error) {
      // A pipe is full until its reader catches up.
      if (errorCode(error) !== "EAGAIN") throw error;
      pause();
    }
  }
}

/** Blocks for a moment. */
export function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

/** Replaces a file in one step, so that a reader, a crash or a full disk never leaves half of it. */
export function writeText(path: string, text: string | Iterable<string>, mode?: number): void {
  const parts = typeof text === "string" ? [text] : text;
  withPath(path, () => {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    // A device or a pipe, such as /dev/stdout, is written to and never replaced.
    if (old && !old.isFile()) return withOpen(path, "w", undefined, (file) => writeParts(file, parts));
    const target = old ? fs.realpathSync(path) : path;
    withDraft(target, mode, (file, draft) => {
      if (old) keepAccess(file, old, mode);
      writeParts(file, parts);
      fs.fsyncSync(file);
      fs.renameSync(draft, target);
    });
  });
}

/** Adds all of `text` to a file, or none of it. */
export function appendText(path: string, text: string, mode?: number): void {
  withPath(path, () =>
    withOpen(path, "a", mode, (file) => {
      const { size } = fs.fstatSync(file);
      try {
        writeAll(file, text);
      } catch (error) {
        fs.ftruncateSync(file, size);
        throw error;
      }
    }),
  );
}

/** Fails now if `writeText` would fail later for want of a folder, a permission or any room at all. */
export function requireWritable(path: string): void {
  withPath(path, () => {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    if (old) fs.accessSync(path, fs.constants.W_OK);
    if (old?.isDirectory()) fs.readFileSync(path);
    if (!old || old.isFile()) withDraft(old ? fs.realpathSync(path) : path, undefined, (file) => writeAll(file, "\n"));
  });
}

function writeParts(file: number, parts: Iterable<string>): void {
  for (const part of parts) writeAll(file, part);
}

function keepAccess(file: number, old: fs.Stats, mode: number | undefined): void {
  fs.fchmodSync(file, mode ?? old.mode & 0o777);
  // Only root makes a file whose owner is not the old one's, and only root may give it back.
  if (fs.fstatSync(file).uid === 0 && old.uid !== 0) fs.fchownSync(file, old.uid, old.gid);
}

function withDraft(target: string, mode: number | undefined, work: (file: number, draft: string) => void): void {
  const draft = `${target}.${process.pid}.tmp`;
  fs.mkdirSync(dirname(target), { recursive: true });
  try {
    withOpen(draft, "w", mode, (file) => work(file, draft));
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function withOpen(path: string, flags: string, mode: number | undefined, work: (file: number) => void): void {
  const file = fs.openSync(path, flags, mode);
  try {
    work(file);
  } finally {
    fs.closeSync(file);
  }
}
