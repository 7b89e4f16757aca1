import { Buffer, isUtf8 } from "node:buffer";
import { accessSync, fstatSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../wording/user-error.ts";

const MAX_LINKS = 40;

/**
 * Decodes a list of file names. A name that is not UTF-8, such as one in Latin-1, gets a lone surrogate for each of
 * its high bytes, from which `rawBytes` gives the same bytes back.
 */
export function decodeNames(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[^\0\n]+/g, (record) => {
    const own = Buffer.from(record, "latin1");
    if (isUtf8(own)) return own.toString();
    return record.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
  });
}

/** What to give the file system or git, for text that `decodeNames` may have made. */
export function rawBytes(text: string): string | Buffer {
  if (text.isWellFormed()) return text;
  const bytesOf = (character: string): Buffer =>
    character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) & 0xff);
  return Buffer.concat([...text].map(bytesOf));
}

/** Where a write to this path would land. The file need not exist, and a link may dangle. */
export function realPathOf(path: string, linksLeft = MAX_LINKS): string {
  const real = orUndefined(() => realpathSync(path));
  if (real || path === dirname(path)) return real ?? path;
  const folder = realPathOf(dirname(path), linksLeft);
  const link = linksLeft > 0 && orUndefined(() => readlinkSync(path));
  return link ? realPathOf(resolve(folder, link), linksLeft - 1) : join(folder, basename(path));
}

/** The files below `folder`, which ends in a slash. Undefined if there are more than `limit`. */
export function filesUnder(
  root: string,
  folder: string,
  limit: number,
  isPassedOver: (path: string) => boolean,
): string[] | undefined {
  const files: string[] = [];
  const folders = [folder];
  for (const parent of folders) {
    for (const entry of orUndefined(() => readdirSync(join(root, parent), { withFileTypes: true })) ?? []) {
      const path = parent + entry.name + (entry.isDirectory() ? "/" : "");
      if (entry.name !== ".git" && !isPassedOver(path)) (entry.isDirectory() ? folders : files).push(path);
    }
    if (files.length + folders.length > limit) return undefined;
  }
  return files;
}

/** None if the folder is not there, or is closed to us. */
export function namesIn(folder: string): string[] {
  return orUndefined(() => readdirSync(folder)) ?? [];
}

export function statsOf(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(rawBytes(path)));
}

/** `mode` is one of `constants.R_OK` and its like. */
export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Whether our own output is redirected to this file. */
export function isOurOutput({ dev, ino }: Stats): boolean {
  return [1, 2]
    .map((stream) => orUndefined(() => fstatSync(stream)))
    .some((each) => each?.dev === dev && each.ino === ino);
}

/** "a/b/c" gives "a/", "a/b/" and "a/b/c". */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/[^/]+\/?/g)].map(({ 0: name, index }) => path.slice(0, index + name.length));
}

/** A folder counts as inside itself. */
export function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
