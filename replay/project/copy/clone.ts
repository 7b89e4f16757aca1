// Copies files so that the copy leads nowhere back: a link, or a path written in a file, comes to lead into the copy.

import { Buffer } from "node:buffer";
import * as fs from "node:fs";
import { dirname, relative, resolve } from "node:path";
import process from "node:process";
import { isInstallersFile } from "../../toolchains/files.ts";
import { orUndefined, UserError } from "../../wording/user-error.ts";
import { isInside, rawBytes, realPathOf, statsOf } from "../disk.ts";
import { lastWordsOf, runToEnd } from "../run-to-end.ts";
import type { Move, Moves } from "./moves.ts";

/** Both share the files' blocks until one side writes, where the file system can. */
const COPY_FOLDER =
  // GNU's cp, which many a Mac has first on its PATH, has no -c.
  process.platform === "darwin" ? ["/bin/cp", "-a", "-c"] : ["cp", "-a", "--reflink=auto"];
/** What records an installation's paths is a script or a setting, and no larger than this. */
const buffer = Buffer.allocUnsafe(2 ** 20);

/**
 * Copies whole folders of installed packages. The originals are searched for paths while `cp` works.
 * Returns the links in the copies that led out of their folder.
 */
export async function cloneFolders(folders: Move[], moves: Moves, signal?: AbortSignal): Promise<string[]> {
  if (folders.length === 0) return [];
  for (const [, to] of folders) fs.mkdirSync(to, { recursive: true });
  const input = folders.map(([from, to]) => `${from}/.\0${to}\0`).join("");
  const copying = runToEnd(["xargs", "-0", "-n2", ...COPY_FOLDER], { cwd: "/", input, signal });
  // The list reaches xargs only once this function has yielded.
  await new Promise((written) => setImmediate(written));
  const links: Move[] = [];
  const texts = folders.flatMap(([from, to]) => searchBelow(from, to, moves, links));
  const { exitCode, output } = await copying;
  if (exitCode !== 0) throw new UserError(`The installed packages could not be copied: ${lastWordsOf(output)}`);
  for (const [path, text] of texts) rewrite(path, text);
  for (const [source, target] of links) cloneLink(source, target, moves);
  return links.map(([, target]) => target);
}

/** Returns the files that need another text in the copy of a folder, and adds to `links` those that lead out of it. */
function searchBelow(from: string, to: string, moves: Moves, links: Move[]): [path: string, text: Buffer][] {
  const texts: [string, Buffer][] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of orUndefined(() => fs.readdirSync(from + folder, { withFileTypes: true })) ?? []) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) folders.push(path);
      else if (entry.isSymbolicLink()) {
        const link = fs.readlinkSync(from + path);
        const isWithin = !link.startsWith("/") && isInside(resolve(from + folder, link), from);
        if (!isWithin) links.push([from + path, to + path]);
      } else if (entry.isFile()) {
        const text = movedText(from + path, moves);
        if (text) texts.push([to + path, text]);
      }
    }
  }
  return texts;
}

/** A file of the project itself, byte for byte. Its folder must be there. */
export function cloneFile(source: string, target: string): void {
  fs.copyFileSync(rawBytes(source), rawBytes(target), fs.constants.COPYFILE_FICLONE);
}

/** A file that git ignores. It keeps its age, so that a build still sees that it is older than the copied source. */
export function cloneIgnoredFile(source: string, target: string, moves: Moves): void {
  const { atime, mtime } = fs.statSync(rawBytes(source));
  cloneFile(source, target);
  const text = movedText(source, moves);
  if (text) rewrite(target, text);
  fs.utimesSync(rawBytes(target), atime, mtime);
}

/** A link as a link, and a file as an ignored one. Anything else is left out. */
export function cloneEntry(source: string, target: string, moves: Moves): void {
  const stats = statsOf(source);
  if (stats?.isSymbolicLink()) cloneLink(source, target, moves);
  else if (stats?.isFile()) cloneIgnoredFile(source, target, moves);
}

/** Whether `target` is what `cloneEntry` would make of `source` now. */
export function isCloneOf(source: string, target: string, moves: Moves): boolean {
  if (statsOf(target)?.isSymbolicLink()) return moves.ofPath(realPathOf(source)) === realPathOf(target);
  const original = orUndefined(() => movedText(source, moves) ?? fs.readFileSync(rawBytes(source)));
  return original?.length === statsOf(target)?.size && original?.equals(fs.readFileSync(rawBytes(target))) === true;
}

/** A link that leads into an original leads into its copy, even if it dangles. Any other leads where it did. */
export function cloneLink(source: string, target: string, moves: Moves): void {
  const link = fs.readlinkSync(source);
  const led = resolve(fs.realpathSync(dirname(source)), link);
  const moved = moves.ofPath(led) ?? moves.ofPath(realPathOf(source));
  const isUnchanged = resolve(dirname(target), link) === (moved ?? led);
  if (statsOf(target)) fs.unlinkSync(target);
  fs.symlinkSync(isUnchanged ? link : moved ? relative(dirname(target), moved) || "." : led, target);
}

/** A text file's content with the copy's paths in it. Undefined if it names no original. */
function movedText(path: string, moves: Moves): Buffer | undefined {
  const content = smallContentOf(path);
  const named = content && moves.all.find(([from]) => content.includes(from))?.[0];
  if (!content || !named || content.includes(0)) return undefined;
  // A checkout at /app is named by chance in many a library.
  if (named.lastIndexOf("/") === 0 && !isInstallersFile(path)) return undefined;
  const text = content.toString();
  const isUtf8 = Buffer.byteLength(text) === content.length;
  return isUtf8 ? Buffer.from(moves.inText(text)) : undefined;
}

/** Valid until the next call. */
function smallContentOf(path: string): Buffer | undefined {
  const file = orUndefined(() => fs.openSync(path, "r"));
  if (file === undefined) return undefined;
  const length = fs.readSync(file, buffer);
  fs.closeSync(file);
  return length < buffer.length ? buffer.subarray(0, length) : undefined;
}

/** As a new file, since the old one may be read-only. */
function rewrite(path: string, content: Buffer): void {
  const { mode } = fs.statSync(path);
  fs.unlinkSync(path);
  fs.writeFileSync(path, content, { mode });
}
