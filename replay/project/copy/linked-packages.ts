// A package that `npm link` or its like has put among the installed ones is a link to a folder of the user's.

import { existsSync, statSync, symlinkSync, unlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { asObject, parseJson } from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import { filesUnder, isInside, orUndefined, realPathOf } from "../disk.ts";
import { isNoise, MAX_IGNORED_FILES } from "../snapshots.ts";
import { cloneFolders } from "./clone.ts";
import { Moves } from "./moves.ts";

/**
 * Leads each of `links` to a copy in `own`, if it leads to a folder outside that works on its own.
 * Returns the folders that do not, and so are still shared.
 */
export async function copyLinkedPackages(
  links: string[],
  own: string,
  given: Moves,
  signal?: AbortSignal,
): Promise<string[]> {
  const shared = new Set<string>();
  const pending = [...links];
  let moves = given;
  for (const link of pending) {
    const folder = realPathOf(link);
    if (isInside(folder, dirname(own)) || !orUndefined(() => statSync(folder))?.isDirectory()) continue;
    if (!moves.ofPath(folder) && !shared.has(folder) && worksAlone(folder)) {
      const copy = join(own, `linked-${moves.all.length}`, basename(folder));
      moves = new Moves([...moves.all, [folder, copy]]);
      pending.push(...(await cloneFolders([[folder, copy]], moves, signal)));
    }
    const target = moves.ofPath(folder);
    if (target) {
      unlinkSync(link);
      symlinkSync(relative(dirname(link), target), link);
    } else shared.add(folder);
  }
  return [...shared];
}

/** One package of a workspace may find its dependencies in a folder above it. */
function worksAlone(folder: string): boolean {
  const { dependencies } = asObject(parseJson(textIfAny(join(folder, "package.json")) ?? ""));
  const hasAll = Object.keys(asObject(dependencies)).every((name) => existsSync(join(folder, "node_modules", name)));
  return hasAll && filesUnder(folder, "", MAX_IGNORED_FILES, isNoise) !== undefined;
}
