import { accessSync, fstatSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";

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

export function statsOf(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(path));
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

/** A file may go, or be closed to us, at any moment. */
export function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** "a/b/c" gives "a/", "a/b/" and "a/b/c". */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/[^/]+\/?/g)].map(({ 0: name, index }) => path.slice(0, index + name.length));
}

/** A folder counts as inside itself. */
export function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
