import { Buffer } from "node:buffer";
import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import process from "node:process";
import { notUtf8, UserError, withPath } from "../wording/user-error.ts";
import { embeddedText } from "./shipped.ts";

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;
/** The longest line, and the largest file that is one JSON document and so cannot stream. */
export const MAX_RECORD_MB = 128;
export const MAX_RECORD_BYTES = MAX_RECORD_MB * 2 ** 20;

/** A line's bytes are valid only during the call. The last line may lack its newline. */
type OnLine = (line: Buffer, isWhole: boolean) => void;

/**
 * Calls `onLine` with each line of a file, which may be compressed with Zstandard, or of standard input for "-".
 * No further chunk is read once `hasEnough` says so.
 */
export async function forEachLine(path: string, onLine: OnLine, hasEnough?: () => boolean): Promise<void> {
  const splitter = new LineSplitter(path, onLine);
  for await (const chunk of chunksOf(path)) {
    splitter.push(chunk);
    if (hasEnough?.()) return;
  }
  splitter.finish();
}

function chunksOf(path: string): Iterable<Buffer> | AsyncIterable<Buffer> {
  if (path === "-") return process.stdin;
  return /\.zst$/i.test(path) ? decompressed(path) : fileChunks(path);
}

export function forEachLineOfFile(path: string, onLine: OnLine): void {
  const splitter = new LineSplitter(path, onLine);
  for (const chunk of fileChunks(path)) splitter.push(chunk);
  splitter.finish();
}

class LineSplitter {
  readonly #path: string;
  readonly #onLine: OnLine;
  readonly #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #isFirst = true;

  constructor(path: string, onLine: OnLine) {
    this.#path = path;
    this.#onLine = onLine;
  }

  push(chunk: Buffer): void {
    if (this.#isFirst && chunk.subarray(0, 64).includes(0)) throw notUtf8(this.#path);
    this.#isFirst = false;
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line = chunk.subarray(start, end);
      this.#onLine(this.#unfinishedBytes === 0 ? line : Buffer.concat([...this.#unfinished.splice(0), line]), true);
      this.#unfinishedBytes = 0;
      start = end + 1;
    }
    // A copy, since the next chunk overwrites this one.
    this.#unfinished.push(Buffer.from(chunk.subarray(start)));
    this.#unfinishedBytes += chunk.length - start;
    if (this.#unfinishedBytes > MAX_RECORD_BYTES) {
      throw new UserError(
        `${this.#path}: a line is longer than the limit of ${MAX_RECORD_MB} MB. Write one record a line.`,
      );
    }
  }

  finish(): void {
    if (this.#unfinishedBytes > 0) this.#onLine(Buffer.concat(this.#unfinished), false);
  }
}

const spareBuffers: Buffer[] = [];

function* fileChunks(path: string): Generator<Buffer> {
  const embedded = embeddedText(path);
  if (embedded !== undefined) return yield Buffer.from(embedded);
  const file = withPath(path, () => openSync(path, "r"));
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (;;) {
      const length = withPath(path, () => readSync(file, buffer));
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    spareBuffers.push(buffer);
    closeSync(file);
  }
}

async function* decompressed(path: string): AsyncGenerator<Buffer> {
  const [{ pipeline }, { createZstdDecompress }] = await Promise.all([import("node:stream"), import("node:zlib")]);
  const fd = withPath(path, () => openSync(path, "r"));
  try {
    yield* pipeline(createReadStream(path, { fd }), createZstdDecompress(), () => {});
  } catch {
    throw new UserError(`${path}: not a whole Zstandard file. Decompress what you can of it with zstd -d.`);
  }
}
