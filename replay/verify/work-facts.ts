// Reads from git what the judge needs to know of the work.

import { join } from "node:path";
import { textIfAny } from "../files/read-text.ts";
import type { FileChange } from "../project/snapshots.ts";
import { type Difference, differenceLine } from "../project/worktree/differences.ts";
import { differsOnlyInComments, isProse, isTestFile } from "../toolchains/files.ts";
import { testBlocksOf } from "../toolchains/test-blocks.ts";
import type { Base, TestChange } from "./base.ts";
import { tasksOfProject } from "./declared-checks.ts";
import { editedTestsIn } from "./edited-tests.ts";
import type { FileFault, WorkFacts } from "./judge/evidence.ts";
import type { Reach } from "./reach.ts";
import { changesBetween, type TreeState } from "./tree-state.ts";
import { changeLine, listOf } from "./wording.ts";
import type { Work } from "./work.ts";

export interface StudiedWork {
  base: Base;
  reach: Reach;
  /** All that differs from the base, and the part of it that judges the work. */
  changes: FileChange[];
  testChanges: TestChange[];
  differences: Difference[];
  facts: Omit<WorkFacts, "borrows" | "isSteady">;
}

export function studyWork(work: Work, state: TreeState, reach: Reach, differences: Difference[]): StudiedWork {
  const { base } = work;
  const changes = work.changes.length === 0 ? [] : changesBetween(base.snapshots, work.start, state);
  const testChanges = base.testChanges(changes, reach);
  const texts = base.withTexts(testChanges);
  const wholly = new Set(testChanges.filter(({ role }) => role !== "mixed").map(({ path }) => path));
  const facts = {
    faults: faultsOf(work),
    isUnchanged: changes.length === 0,
    changesSource: work.changes.some(({ path }) => !wholly.has(path) && !isProse(path)),
    testChanges: testChanges.map(({ path, action, role }) => ({ path, action, role })),
    editedTests: editedTestsIn(texts),
    changesTests: texts.some(
      ({ path, action, before, after }) =>
        action === "create" ||
        (action === "modify" && (before === after || !differsOnlyInComments(path, before, after))),
    ),
    onlyAddsTests: texts.every(
      ({ path, action, role, after }) => action === "create" && role === "test" && testBlocksOf(path, after).length > 0,
    ),
    hadTests:
      [...base.files.keys()].some(isTestFile) ||
      testChanges.some(({ role, action }) => role !== "rule" && action !== "create"),
    commit: differences.length > 0 ? commitFactsOf(base, differences) : undefined,
  };
  return { base, reach, changes, testChanges, differences, facts };
}

function commitFactsOf({ snapshots }: Base, differences: Difference[]): WorkFacts["commit"] {
  const work = differences.filter(({ why }) => why);
  const tasks = tasksOfProject((name) => textIfAny(join(snapshots.root, name)));
  return {
    differences: [...work, ...differences.filter(({ why }) => !why)].map(differenceLine),
    holdsWork: work.length > 0,
    // Setup makes its files anew in every copy, so no run there can show that they are all that it lacks.
    canCopy: differences.every(({ instead }) => instead),
    build: tasks.find(({ name }) => name === "build")?.command,
  };
}

function faultsOf({ base, changes, violations }: Work): FileFault[] {
  const conflicted = conflictedAmong(base, changes);
  const faults: FileFault[] = [];
  if (violations.length > 0) {
    faults.push({
      summary: `Protected files were changed: ${listOf(violations.map(changeLine))}.`,
      advice: "Put them back as they were, and do the work without changing them.",
    });
  }
  if (conflicted.length > 0) {
    faults.push({ summary: `Conflict markers are left in ${listOf(conflicted)}.`, advice: "Resolve them." });
  }
  return faults;
}

/** Files that have gained merge conflict markers. Test files do not count, since a test may hold markers as its data. */
function conflictedAmong(base: Base, changes: FileChange[]): string[] {
  const conflictsIn = (text: string): number =>
    /^>{7} /m.test(text) && /^={7}\r?$/m.test(text) ? (text.match(/^<{7} /gm)?.length ?? 0) : 0;
  return base
    .withTexts(changes.filter(({ path, action }) => action !== "delete" && !isTestFile(path)))
    .filter(({ before, after }) => conflictsIn(after) > conflictsIn(before))
    .map(({ path }) => path);
}
