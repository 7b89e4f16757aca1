// Sets the runs of one check side by side, test by test.

import type { Counts } from "../../ledger/summaries.ts";
import { sum } from "../../wording/lists.ts";
import { GROUNDS, type Grounds, type TestRun } from "../test-run.ts";
import {
  didRun,
  failedIn,
  failsIn,
  hasTest,
  isGroupIn,
  nameAlike,
  neverLoaded,
  newComplaints,
  passedIn,
  type RunsOfCheck,
  ranCount,
  ranIn,
  statusIn,
} from "./results.ts";
import { type EditedTest, editFinder, fleetingNames, successionOf } from "./succession.ts";

export const LISTS = [
  "fixed",
  "broken",
  "stillFailing",
  "lost",
  "flaky",
  "added",
  "addedFailingOnBase",
  "changed",
  "changedFailingOnBase",
  "notLoadingOnBase",
] as const;
type List = (typeof LISTS)[number];

/** `tests` in the JSON of `verify`, `run` and `status`. By counts, a list holds only the names that a runner printed. */
export type Comparison = Record<List, string[]> & {
  by: Grounds;
  /** Null where the runner gave none, or the run was not made. */
  before: Counts | null;
  after: Counts | null;
  /** How many tests belong in each list, named or not. `renamed` are those that go on under another name. */
  totals: Record<List | "renamed", number>;
  /** The source has changed, and it is known how the new tests end without that change. */
  triedOnBase: boolean;
};

export function compare(runs: RunsOfCheck, edited: EditedTest[] = [], flaky: string[] = []): Comparison {
  const { now, before, original } = runs;
  // A run that failed before any test, as on a compiler's error, says nothing of what the runner can give.
  const telling = [now, before, original].filter((run) => run && run.by !== "status") as TestRun[];
  const by = GROUNDS.findLast((each) => telling.some((run) => run.by === each)) ?? "status";
  const failing = [...new Set([...failedIn(original ?? now), ...failedIn(now)])];
  const isOld = (name: string): boolean =>
    by !== "names" ||
    !before ||
    hasTest(before, name) ||
    !hasTest(now, name) ||
    (isGroupIn(now, name) && hadTestsIn(before, name));
  // One that the base never came to may have failed there too.
  const didFail = (run: TestRun, name: string): boolean =>
    failsIn(run, name) || (run.isPartial === true && !hasTest(run, name));
  const lists = {
    broken:
      before && nameAlike(before, original ?? now)
        ? failing.filter((name) => !didFail(before, name) && isOld(name))
        : [],
    stillFailing: before ? failing.filter((name) => statusIn(before, name) === "failed") : [],
    flaky,
  };
  const { totals, ...more } = by === "names" ? byNames(runs, edited) : byCounts(runs);
  const all = { ...more, ...lists };
  const lengths = Object.fromEntries(LISTS.map((list) => [list, all[list].length])) as Record<List, number>;
  const countsOf = (run?: TestRun): Counts | null => (run && run.by !== "status" ? run.counts : null);
  const counts = { before: countsOf(before), after: countsOf(now) };
  return { by, ...counts, ...all, totals: { renamed: 0, ...lengths, ...totals }, triedOnBase: false };
}

/** Where names do not begin with their file, it cannot be told. */
function hadTestsIn({ tests }: TestRun, group: string): boolean {
  return !group.endsWith("::") || tests.some(({ name }) => name.startsWith(group));
}

type Movement = Omit<Record<List, string[]>, "broken" | "stillFailing" | "flaky"> & {
  totals: Partial<Comparison["totals"]>;
};

function byNames(runs: RunsOfCheck, edited: EditedTest[]): Movement {
  const { now, before, original, newTestsOnBase } = runs;
  const again = original ?? now;
  // A test that was mended, and moved too, goes by its old name.
  const fixed = before ? passedIn(again).filter((name) => failsIn(before, name) && !failsIn(now, name)) : [];
  const { lost, added, renamed } = successionOf(runs, edited);
  const failsOnBase = (name: string): boolean =>
    newTestsOnBase !== undefined && statusIn(newTestsOnBase, name) === "failed";
  const editOf = editFinder(edited.filter(({ isChanged }) => isChanged));
  const isAdded = new Set(added);
  // A test also changes with its snapshot or its helper, which shows if the same source now fails it.
  const isChanged = (name: string): boolean =>
    editOf(name, "now") !== undefined ||
    (before !== undefined && statusIn(before, name) === "passed" && failsOnBase(name));
  const changed = ranIn(now).filter((name) => !isAdded.has(name) && isChanged(name));
  return {
    fixed,
    lost,
    added,
    addedFailingOnBase: added.filter(failsOnBase),
    changed,
    changedFailingOnBase: changed.filter(failsOnBase),
    notLoadingOnBase: newTestsOnBase ? [...added, ...changed].filter((name) => neverLoaded(newTestsOnBase, name)) : [],
    totals: { renamed: renamed.length },
  };
}

function byCounts({ now, before, original, newTestsOnBase }: RunsOfCheck): Movement {
  const earlier = [before, original].filter((run) => run && run.by !== "status") as TestRun[];
  const ranEarlier = Math.max(0, ...earlier.map(ranCount));
  const again = original ?? now;
  const lost = now.failure ? 0 : Math.max(0, ranEarlier - ranCount(now));
  const added = earlier.length > 0 && (original || !before?.failure) ? Math.max(0, ranCount(now) - ranEarlier) : 0;
  const isWhole = before !== undefined && again.by !== "status" && ranCount(again) >= ranCount(before);
  const fixed = isWhole && nameAlike(before, again) ? failedIn(before).filter((name) => !hasTest(again, name)) : [];
  const fixedCount = isWhole ? Math.max(fixed.length, before.counts.failed - again.counts.failed) : 0;
  // Counts do not say which tests these are, so the added ones are taken to fail first.
  const notLoading = newTestsOnBase?.failure
    ? Math.min(added, Math.max(0, ranCount(now) - ranCount(newTestsOnBase)))
    : 0;
  const failing = Math.max(0, (newTestsOnBase?.counts.failed ?? 0) - (before?.counts.failed ?? 0));
  const addedFailing = Math.min(added - notLoading, failing);
  const newlyFailing =
    newTestsOnBase && failing === addedFailing
      ? failedIn(newTestsOnBase).filter((name) => !before || !hasTest(before, name))
      : [];
  const named = newlyFailing.length === addedFailing ? newlyFailing : [];
  return {
    fixed,
    lost: [],
    added: named,
    addedFailingOnBase: named,
    changed: [],
    changedFailingOnBase: [],
    notLoadingOnBase: [],
    totals: {
      fixed: fixedCount,
      lost,
      added,
      addedFailingOnBase: addedFailing,
      changed: failing - addedFailing,
      changedFailingOnBase: failing - addedFailing,
      notLoadingOnBase: notLoading,
    },
  };
}

/** Whether `run` fails in a new way, or passes less than `other` did with the same tests. */
export function isWorse(run: TestRun, other: TestRun): boolean {
  if (newComplaints(run, other).length > 0 || run.counts.passed < other.counts.passed) return true;
  const isFleeting = new Set(fleetingNames(other, run).superseded);
  const isBoth = run.by === "names" && other.by === "names";
  return isBoth && passedIn(other).some((name) => statusIn(run, name) !== "passed" && !isFleeting.has(name));
}

/** How many tests ran on the base that the new source keeps from running, with their old text and with their new. */
export function stoppedBySource({ now, before, original = now }: RunsOfCheck): number {
  if (!before || before.by === "status") return 0;
  if ([before, original, now].some(({ by }) => by === "counts")) {
    const missing = ranCount(before) - Math.max(ranCount(original), ranCount(now));
    const isSame = !original.failure && ranCount(original) >= ranCount(now);
    return isSame ? Math.max(0, missing) : 0;
  }
  const isFleeting = new Set(fleetingNames(before, original).superseded);
  const stopped = ranIn(before).filter((name) => !didRun(original, name) && !didRun(now, name));
  const skipped = stopped.filter((name) => statusIn(original, name) === "skipped" && hasTest(now, name));
  const absent = original.failure ? [] : stopped.filter((name) => !hasTest(original, name) && !isFleeting.has(name));
  // A file that could not be loaded on the base, and is skipped now.
  const files = failedIn(before).filter((name) => isGroupIn(before, name) && statusIn(now, name) === "skipped");
  return skipped.length + absent.length + files.length;
}

/** Several checks as one. A linter beside a test run does not make the whole rest on an exit status. */
export function combined(comparisons: Comparison[]): Comparison | null {
  const telling = comparisons.filter(({ by }) => by !== "status");
  const all = telling.length > 0 ? telling : comparisons;
  if (all.length <= 1) return all[0] ?? null;
  const countsOf = (side: "before" | "after"): Counts | null => {
    if (all.some((each) => !each[side])) return null;
    const total = (key: keyof Counts): number => sum(all, (each) => each[side]?.[key] ?? 0);
    return { passed: total("passed"), failed: total("failed"), skipped: total("skipped") };
  };
  const lists = LISTS.map((list) => [list, all.flatMap((each) => each[list])]);
  const totals = [...LISTS, "renamed" as const].map((list) => [list, sum(all, (each) => each.totals[list])]);
  return {
    by: GROUNDS.findLast((grounds) => all.some(({ by }) => by === grounds)) ?? "status",
    before: countsOf("before"),
    after: countsOf("after"),
    ...Object.fromEntries(lists),
    totals: Object.fromEntries(totals),
    triedOnBase: all.every(({ triedOnBase }) => triedOnBase),
  };
}
