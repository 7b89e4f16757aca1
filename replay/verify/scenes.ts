// Which files each run in a copy sees, as differences from the work tree.

import type { FileChange } from "../project/snapshots.ts";
import { isSource } from "../toolchains/files.ts";
import type { Mixed } from "../toolchains/toolchain.ts";
import type { Base, TestChange } from "./base.ts";
import { mixedOf, withBaseTests } from "./mixed.ts";
import type { Reach } from "./reach.ts";
import type { Replacement, Scene } from "./stage.ts";

export const AS_IT_STANDS: Scene = new Map();

/** The base's source and the base's tests. */
export function baseScene(base: Base, changes: FileChange[]): Scene {
  // Of a file that is very large or holds secrets, the base has only a digest.
  const kept = base.snapshots.keptAmong(changes.map(({ was }) => was));
  return undoing(changes.filter(({ action, was }) => action === "create" || kept.has(was)));
}

/** The new source, with the base's tests and the base's way to run them. */
export function originalTestsScene(testChanges: TestChange[]): Scene {
  return undoing(testChanges);
}

/** The new source and the new tests, run in the base's way. */
export function originalRulesScene(testChanges: TestChange[]): Scene {
  return undoing(testChanges.filter(({ role, path }) => role === "rule" || (role === "mixed" && !isSource(path))));
}

/** The base's source, with the new tests. */
export function newTestsScene(base: Base, changes: FileChange[], testChanges: TestChange[], reach: Reach): Scene {
  const scene = baseScene(base, changes);
  for (const { path, role, action, was, blob } of testChanges) {
    if (role !== "mixed") scene.delete(path);
    else if (action === "modify") {
      const [old, now] = base.snapshots.contents([was, blob]).map((content) => `${content ?? ""}`);
      scene.set(path, { text: withBaseTests(mixedOf(path) as Mixed, `${now}`, `${old}`, reach.isReached) });
    }
  }
  return scene;
}

function undoing(changes: (FileChange & { text?: string })[]): Scene {
  const replacementOf = ({ action, text, was, isInSubmodule }: (typeof changes)[number]): Replacement => {
    if (text !== undefined) return { text };
    if (action === "create") return "nothing";
    return isInSubmodule ? { blob: was } : "base";
  };
  return new Map(changes.map((change) => [change.path, replacementOf(change)]));
}
