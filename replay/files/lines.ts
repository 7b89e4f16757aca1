import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import process from "node:process";
import { UserError, withPath } from "../wording/user-error.ts";
import { notUtf8 } from "./read-text.ts";
import { embeddedText } from "./shipped.ts";

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;
/** The longest line, and the largest file that is one JSON document and so cannot stream. */
export const MAX_RECORD_MB = 128;
export const MAX_RECORD_BYTES = MAX_RECORD_MB * 2 ** 20;

/**
 * Calls `onLine` with each line of a file, or of standard input for "-". The last may lack its newline.
 * A line's bytes are valid only during that call.
 */
export async function forEachLine(path: string, onLine: (line: Buffer, isWhole: boolean) => void): Promise<void> {
  const unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  let isFirst = true;
  for await (const chunk of chunksOf(path)) {
    if (isFirst && chunk.subarray(0, 64).includes(0)) throw notUtf8(path);
    isFirst = false;
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line = chunk.subarray(start, end);
      onLine(unfinishedBytes === 0 ? line : Buffer.concat([...unfinished.splice(0), line]), true);
      unfinishedBytes = 0;
      start = end + 1;
    }
    // A copy, since the next chunk overwrites this one.
    unfinished.push(Buffer.from(chunk.subarray(start)));
    unfinishedBytes += chunk.length - start;
    if (unfinishedBytes > MAX_RECORD_BYTES) {
      throw new UserError(`${path}: a line is longer than the limit of ${MAX_RECORD_MB} MB. Write one record a line.`);
    }
  }
  if (unfinishedBytes > 0) onLine(Buffer.concat(unfinished), false);
}

function chunksOf(path: string): Iterable<Buffer> | AsyncIterable<Buffer> {
  const embedded = embeddedText(path);
  if (embedded !== undefined) return [Buffer.from(embedded)];
  return path === "-" ? process.stdin : fileChunks(path);
}

function* fileChunks(path: string): Generator<Buffer> {
  const file = withPath(path, () => openSync(path, "r"));
  try {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, fstatSync(file).size || CHUNK_BYTES));
    for (;;) {
      const length = withPath(path, () => readSync(file, buffer));
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}
