// What one run says of each test.

import { linesOf } from "../../ledger/summaries.ts";
import type { TestResult } from "../../toolchains/test-results.ts";
import type { TestRun } from "../test-run.ts";

export interface RunsOfCheck {
  /** New source and new tests. */
  now: TestRun;
  /** The base's source and tests. */
  before?: TestRun;
  /** New source with the base's tests, where those differ. */
  original?: TestRun;
  /** The base's source with the new tests. */
  newTestsOnBase?: TestRun;
}

const indexes = new WeakMap<TestResult[], Map<string, TestResult>>();

function testIn({ tests }: TestRun, name: string): TestResult | undefined {
  const index = indexes.get(tests) ?? new Map(tests.map((test) => [test.name, test]));
  indexes.set(tests, index);
  return index.get(name);
}

export function statusIn(run: TestRun, name: string): TestResult["status"] | undefined {
  return testIn(run, name)?.status;
}

export function hasTest(run: TestRun, name: string): boolean {
  return testIn(run, name) !== undefined;
}

export function isGroupIn(run: TestRun, name: string): boolean {
  return testIn(run, name)?.isGroup === true;
}

export function didRun(run: TestRun, name: string): boolean {
  return hasTest(run, name) && statusIn(run, name) !== "skipped";
}

export function ranCount({ counts }: TestRun): number {
  return counts.passed + counts.failed;
}

export function ranIn({ tests }: TestRun): string[] {
  return tests.filter(({ status, isGroup }) => status !== "skipped" && !isGroup).map(({ name }) => name);
}

export function passedIn({ tests }: TestRun): string[] {
  return tests.filter(({ status }) => status === "passed").map(({ name }) => name);
}

export function failedIn({ tests }: TestRun): string[] {
  return tests.filter(({ status }) => status === "failed").map(({ name }) => name);
}

/** A test's file or package, with the colons after it. Empty where the runner gives none. */
export function placeOfTest(name: string): string {
  return /^.*?::/.exec(name)?.[0] ?? "";
}

/** Itself, or because its file or package could not be loaded. */
export function failsIn(run: TestRun, name: string): boolean {
  return (statusIn(run, name) ?? statusIn(run, placeOfTest(name))) === "failed";
}

/** The run failed before it came to this test: nothing compiled, its file did not load, or one crashed whose tests do not bear its name. */
export function neverLoaded(run: TestRun, name: string): boolean {
  if (!run.failure || hasTest(run, name)) return false;
  const isCrash = ({ name: failed, status, isGroup }: TestResult): boolean =>
    status === "failed" && isGroup === true && !failed.endsWith("::");
  return run.by === "status" || failsIn(run, name) || (placeOfTest(name) === "" && run.tests.some(isCrash));
}

/** A runner's report and its printed failures name the same test differently. */
export function nameAlike(one: TestRun, other: TestRun): boolean {
  return [one, other].some(({ tests }) => tests.length === 0) || (one.by === "names") === (other.by === "names");
}

/** What `run` complains of and `other` does not: the names of failed tests where there are any, or else lines. */
export function newComplaints(run: TestRun, other: TestRun): string[] {
  if (!run.failure) return [];
  if (!other.failure) return [run.failure];
  const names = nameAlike(run, other) ? failedIn(run) : [];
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
