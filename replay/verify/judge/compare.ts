// Sets the runs of one check side by side, test by test. It runs nothing.

import { type Counts, linesOf } from "../../ledger/summaries.ts";
import { sum } from "../../wording/lists.ts";
import { GROUNDS, type Grounds, type TestRun } from "../test-run.ts";

export interface RunsOfCheck {
  /** New source and new tests. */
  now: TestRun;
  /** The base's source and tests. */
  before?: TestRun;
  /** New source with the base's tests, where those differ. */
  original?: TestRun;
  /** The base's source with the new tests. */
  onBase?: TestRun;
}

export const LISTS = ["fixed", "broken", "stillFailing", "lost", "flaky", "added", "addedFailingOnBase"] as const;
type List = (typeof LISTS)[number];

/** `tests` in the JSON of `verify`, `run` and `status`. By counts, a list holds only the names that a runner printed. */
export type Comparison = Record<List, string[]> & {
  by: Grounds;
  /** Null where the runner gave none, or the run was not made. */
  before: Counts | null;
  after: Counts | null;
  /** How many tests belong in each list, named or not. `renamed` are those that go on under another name. */
  totals: Record<List | "renamed", number>;
};

export function compare(runs: RunsOfCheck, flaky: string[] = []): Comparison {
  const { now, before, original } = runs;
  // A run that failed before any test, as on a compiler's error, says nothing of what the runner can give.
  const telling = [now, before, original].filter((run) => run && run.by !== "status") as TestRun[];
  const by = GROUNDS.findLast((each) => telling.some((run) => run.by === each)) ?? "status";
  const wasFailing = new Set(before && failedIn(before));
  const failing = [...new Set([...failedIn(original ?? now), ...failedIn(now)])];
  const isOld = (name: string): boolean => by !== "names" || !before || has(before, name) || isGroupIn(now, name);
  const lists = {
    broken: before ? failing.filter((name) => !wasFailing.has(name) && (isOld(name) || !has(now, name))) : [],
    stillFailing: failing.filter((name) => wasFailing.has(name)),
    flaky,
  };
  const { totals, ...more } = by === "names" ? byNames(runs) : byCounts(runs);
  const all = { ...more, ...lists };
  const lengths = Object.fromEntries(LISTS.map((list) => [list, all[list].length])) as Record<List, number>;
  const countsOf = (run?: TestRun): Counts | null => (run && run.by !== "status" ? run.counts : null);
  return { by, before: countsOf(before), after: countsOf(now), ...all, totals: { renamed: 0, ...lengths, ...totals } };
}

type Movement = Pick<Comparison, "fixed" | "lost" | "added" | "addedFailingOnBase"> & {
  totals: Partial<Comparison["totals"]>;
};

function byNames({ now, before, original, onBase }: RunsOfCheck): Movement {
  const earlier = [before, original].filter((run) => run !== undefined);
  const fixed = before
    ? passedIn(now).filter((name) => failsIn(before, name) && statusIn(original ?? now, name) === "passed")
    : [];
  // A run that fails may have stopped early, so what it does not name may still be there.
  const gone = [...new Set(earlier.flatMap(ranIn))].filter((name) =>
    now.failure ? statusIn(now, name) === "skipped" : !didRun(now, name),
  );
  const isNew = (name: string): boolean => earlier.length > 0 && !earlier.some((run) => has(run, name));
  // With the same tests, one that the base's failure kept from running is not new.
  const appeared = before?.failure && !original && !now.failure ? [] : ranIn(now).filter(isNew);

  const added = new Set(appeared);
  // Tests inside a source file move with it, so the run of the original tests has their new names too.
  const byTitle = Map.groupBy(before ? ranIn(now).filter((name) => !has(before, name)) : appeared, titleOf);
  const hasMoved = (name: string): boolean => {
    const heir = has(now, name) ? undefined : byTitle.get(titleOf(name))?.shift();
    added.delete(heir ?? "");
    return heir !== undefined;
  };
  const unmoved = gone.filter((name) => !hasMoved(name));
  const failsOnBase = (name: string): boolean =>
    onBase !== undefined && (failsIn(onBase, name) || neverLoaded(onBase, name));
  // A renamed test does on the base what it did under its old name.
  const absent = unmoved.filter((name) => !has(now, name));
  const heirs = [...added].filter((name) => !failsOnBase(name) || absent.some((old) => before && failsIn(before, old)));
  const renamed = new Set(heirs.length >= absent.length ? absent : []);
  for (const name of heirs.slice(0, renamed.size)) added.delete(name);
  const lost = unmoved.filter((name) => !renamed.has(name));

  // A test that was mended, and moved too, goes by its old name.
  const mended = before && original ? failedIn(before).filter((name) => statusIn(original, name) === "passed") : [];
  return {
    fixed: [...new Set([...fixed, ...mended])],
    lost,
    added: [...added],
    addedFailingOnBase: [...added].filter(failsOnBase),
    totals: { renamed: gone.length - lost.length },
  };
}

function byCounts({ now, before, original, onBase }: RunsOfCheck): Movement {
  const earlier = [before, original].filter((run) => run && run.by !== "status") as TestRun[];
  const ranEarlier = Math.max(0, ...earlier.map(ranCount));
  const stillRed = original ?? now;
  const lost = now.failure ? 0 : Math.max(0, ranEarlier - ranCount(now));
  const added = earlier.length > 0 && (original || !before?.failure) ? Math.max(0, ranCount(now) - ranEarlier) : 0;
  const isWhole = before !== undefined && stillRed.by !== "status" && ranCount(stillRed) >= ranCount(before);
  const fixed = isWhole ? failedIn(before).filter((name) => !has(stillRed, name)) : [];
  const fixedCount = isWhole ? Math.max(fixed.length, before.counts.failed - stillRed.counts.failed) : 0;
  const failingOnBase = onBase?.failure ? now.counts.passed - onBase.counts.passed - fixedCount : 0;
  const newlyFailing = onBase ? failedIn(onBase).filter((name) => !before || !has(before, name)) : [];
  return {
    fixed,
    lost: [],
    added: newlyFailing.slice(0, added),
    addedFailingOnBase: newlyFailing.slice(0, added),
    totals: { fixed: fixedCount, lost, added, addedFailingOnBase: Math.min(added, Math.max(0, failingOnBase)) },
  };
}

/** How many tests ran on the base that the new source keeps from running, with their old text and with their new. */
export function stoppedBySource({ now, before, original = now }: RunsOfCheck): number {
  if (!before || before.by === "status") return 0;
  if ([before, original, now].some(({ by }) => by === "counts")) {
    const missing = ranCount(before) - Math.max(ranCount(original), ranCount(now));
    const isSame = !original.failure && ranCount(original) >= ranCount(now);
    return isSame ? Math.max(0, missing) : 0;
  }
  // The source may give a test its name, as it does a case of a table.
  const newNames = ranIn(original).filter((name) => !has(before, name) && !failsIn(before, name)).length;
  const stopped = ranIn(before).filter((name) => !didRun(original, name) && !didRun(now, name));
  const skipped = stopped.filter((name) => statusIn(original, name) === "skipped" && has(now, name));
  const absent = original.failure ? [] : stopped.filter((name) => !has(original, name));
  // A file that could not be loaded on the base, and is skipped now.
  const files = failedIn(before).filter((name) => isGroupIn(before, name) && statusIn(now, name) === "skipped");
  return skipped.length + (absent.length > newNames ? absent.length : 0) + files.length;
}

export function failedIn({ tests }: TestRun): string[] {
  return tests.filter(({ status }) => status === "failed").map(({ name }) => name);
}

/** What `run` complains of and `other` does not: the names of failed tests where there are any, or else lines. */
export function newComplaints(run: TestRun, other: TestRun): string[] {
  if (!run.failure) return [];
  if (!other.failure) return [run.failure];
  const names = failedIn(run);
  return names.length > 0 ? names.filter((name) => !failsIn(other, name)) : newErrorLines(run, other);
}

/** Paths and numbers differ from run to run. */
export function newErrorLines(run: TestRun, other: TestRun): string[] {
  const errorsIn = ({ output }: TestRun): string[] =>
    linesOf(output)
      .filter((line) => /fail|error|not ok|warning|not found|no such|missing|cannot|:\d+:\d+/i.test(line))
      .map((line) => line.replace(/\S*\/|\b[\da-f]{7,}\b|[\d.]+ ?(?:m?s\b)?/g, ""));
  const known = Map.groupBy(errorsIn(other), String);
  const lines = errorsIn(run).filter((line) => known.get(line)?.pop() === undefined);
  return run.exitCode === other.exitCode ? lines : [...lines, `${run.failure}`];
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
  };
}

export function ranCount({ counts }: TestRun): number {
  return counts.passed + counts.failed;
}

const indexes = new WeakMap<TestRun, Map<string, TestRun["tests"][number]>>();

function testIn(run: TestRun, name: string): TestRun["tests"][number] | undefined {
  const index = indexes.get(run) ?? new Map(run.tests.map((test) => [test.name, test]));
  indexes.set(run, index);
  return index.get(name);
}

export function statusIn(run: TestRun, name: string): TestRun["tests"][number]["status"] | undefined {
  return testIn(run, name)?.status;
}

function has(run: TestRun, name: string): boolean {
  return testIn(run, name) !== undefined;
}

function isGroupIn(run: TestRun, name: string): boolean {
  return testIn(run, name)?.isGroup === true;
}

function didRun(run: TestRun, name: string): boolean {
  return has(run, name) && statusIn(run, name) !== "skipped";
}

function ranIn({ tests }: TestRun): string[] {
  return tests.filter(({ status, isGroup }) => status !== "skipped" && !isGroup).map(({ name }) => name);
}

function passedIn({ tests }: TestRun): string[] {
  return tests.filter(({ status }) => status === "passed").map(({ name }) => name);
}

/** Itself, or because its file or package could not be loaded. */
function failsIn(run: TestRun, name: string): boolean {
  const place = name.slice(0, name.indexOf("::") + 2);
  return (statusIn(run, name) ?? (isGroupIn(run, place) ? statusIn(run, place) : undefined)) === "failed";
}

/** The run failed before it came to this test: nothing compiled, or a file crashed whose tests do not bear its name. */
function neverLoaded(run: TestRun, name: string): boolean {
  const isCrash = (failed: string): boolean => isGroupIn(run, failed) && !failed.endsWith("::");
  return run.failure !== undefined && !has(run, name) && (run.by === "status" || failedIn(run).some(isCrash));
}

/** A test's own name, without its file, class or suite. */
function titleOf(name: string): string {
  return name.replace(/^[^[]*(?:::| > )/, "");
}
