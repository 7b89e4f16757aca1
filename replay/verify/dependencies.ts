// Where the work has changed the dependencies, says how the base gets its own.

import { basename, dirname, join } from "node:path/posix";
import { isDeepStrictEqual } from "node:util";
import { foldersOf } from "../project/disk.ts";
import type { ChangedText, FileChange } from "../project/snapshots.ts";
import { TOOLCHAINS } from "../toolchains/table.ts";
import type { Base } from "./base.ts";
import { dependenciesIn } from "./mixed.ts";

/** With no command, there is no way to. */
export interface Install {
  command: string | undefined;
  folder: string;
}

/** Go, cargo and Maven need none, as each run fetches what its own manifest names. */
export function installsFor(base: Base, changes: FileChange[]): Install[] {
  const installs = TOOLCHAINS.flatMap(({ packages }) => {
    if (!packages) return [];
    const { manifests, locks, unlocked, ownVersion } = packages;
    const isLock = (path: string): boolean => Object.hasOwn(locks, basename(path));
    const texts = base.withTexts(changes.filter(({ path }) => isLock(path) || manifests.test(path)));
    return texts.flatMap((text): Install[] => {
      const { path, before, after } = text;
      const places = ["", ...foldersOf(path)].flatMap((folder) => Object.keys(locks).map((name) => join(folder, name)));
      const lock = places.findLast((each) => base.files.has(each));
      if (isLock(path)) {
        const [old, now] = [before, after].map((each) => (ownVersion ? each.replace(ownVersion, "") : each));
        return lock && old !== now ? [{ command: locks[basename(lock)], folder: dirname(lock) }] : [];
      }
      if (!dropsDependency(text)) return [];
      return [
        lock ? { command: locks[basename(lock)], folder: dirname(lock) } : { command: unlocked, folder: dirname(path) },
      ];
    });
  });
  return installs.filter((each, index) => installs.findIndex((other) => isDeepStrictEqual(each, other)) === index);
}

/** Or its version. One that is only added leaves the others as they were. */
function dropsDependency({ path, before, after }: ChangedText): boolean {
  const now = dependenciesIn(path, after);
  return [...dependenciesIn(path, before)].some(([name, version]) => now.get(name) !== version);
}
