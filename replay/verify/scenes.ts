// Which files each run in a copy sees, as differences from the work tree.

import type { FileChange } from "../project/snapshots.ts";
import { isSource } from "../toolchains/files.ts";
import type { Mixed } from "../toolchains/toolchain.ts";
import { isRuleChange } from "./base.ts";
import { installsFor } from "./dependencies.ts";
import type { SceneName } from "./judge/evidence.ts";
import { mixedOf, withBaseTests } from "./mixed.ts";
import { movedAmong, withMovedImports } from "./moves.ts";
import type { Staging } from "./runs.ts";
import type { Replacement, Scene } from "./stage.ts";
import type { StudiedWork } from "./work-facts.ts";

export function stagingOf(name: Exclude<SceneName, "home">, work: StudiedWork): Staging {
  switch (name) {
    case "work":
      return { scene: new Map() };
    case "base":
      return { scene: baseScene(work), installs: installsFor(work.base, work.changes) };
    case "new tests":
      return { scene: newTestsScene(work), installs: installsFor(work.base, work.changes) };
    case "original tests":
      return { scene: originalTestsScene(work) };
    case "original rules":
      return { scene: undoing(work.testChanges.filter(isRuleChange)) };
    case "commit":
      return {
        scene: new Map(
          work.differences.flatMap(({ path, instead }) => (instead ? [[path.replace(/\/$/, ""), instead]] : [])),
        ),
      };
  }
}

function baseScene({ base, changes }: StudiedWork): Scene {
  // Of a file that is very large or holds secrets, the base has only a digest.
  const kept = base.snapshots.keptAmong(changes.map(({ was }) => was));
  return undoing(changes.filter(({ action, was }) => action === "create" || kept.has(was)));
}

/** Where the work has moved source, the original tests follow it. */
function originalTestsScene({ base, changes, testChanges }: StudiedWork): Scene {
  const scene = undoing(testChanges);
  const isTest = (path: string): boolean => testChanges.some((each) => each.path === path && each.role !== "mixed");
  const moves = movedAmong(base.withTexts(changes.filter(({ action }) => action !== "modify")));
  const ofSource = moves.filter(({ from, to }) => isSource(from.path) && !isTest(from.path) && !isTest(to.path));
  if (ofSource.length === 0) return scene;
  const modified = base.withTexts(testChanges.filter(({ action, role }) => action === "modify" && role !== "mixed"));
  const ofTests = moves.filter(({ from, to }) => isTest(from.path) && isTest(to.path));
  for (const { from, to } of [...modified.map((each) => ({ from: each, to: each })), ...ofTests]) {
    const text = withMovedImports(from.before, to.after, moves);
    if (text === from.before && to.blob !== from.was) continue;
    scene.delete(from.path);
    if (text === to.after) scene.delete(to.path);
    else scene.set(to.path, { text });
  }
  return scene;
}

function newTestsScene(work: StudiedWork): Scene {
  const { base, testChanges, reach } = work;
  const scene = baseScene(work);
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
