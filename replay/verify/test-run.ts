import { join, resolve } from "node:path";
import { asObjects, asString, parseJson } from "../files/json.ts";
import { type Counts, countsIn, failedTestsIn, linesOf, ranNoTest, summariesIn } from "../ledger/summaries.ts";
import { type Check, type CheckRun, showsFailure, TIMED_OUT } from "../project/check.ts";
import type { CheckStep } from "../project/check-steps.ts";
import { maskKeys } from "../secrets/secrets.ts";
import { isTestFile } from "../toolchains/files.ts";
import { inAnyLanguage, TOOLCHAINS } from "../toolchains/table.ts";
import type { TestResult, TestStatus } from "../toolchains/test-results.ts";
import { sum } from "../wording/lists.ts";
import { withoutEscapes } from "../wording/phrases.ts";
import { resultsInJunit } from "./junit.ts";
import { meansAt, type TestSite, type Trace } from "./trace.ts";

/** What a result rests on, the surest first. */
export const GROUNDS = ["names", "counts", "status"] as const;
export type Grounds = (typeof GROUNDS)[number];

export interface TestRun extends CheckRun {
  by: Grounds;
  counts: Counts;
  /** By counts, these are only the tests that failed. */
  tests: TestResult[];
  /** It has failed, and may have stopped before some of its tests. */
  isPartial?: boolean;
}

export const SHARED_SERVER = "tested a server that was already running, which may serve other code";
const STOPS_EARLY = inAnyLanguage("stopsEarly", "m");

/** `steps` are the commands that the check runs. */
export function readTrace(
  { reports, lists, ...run }: Trace,
  check: Check,
  site: TestSite,
  steps: CheckStep[],
): TestRun {
  const { root, paths } = site;
  const { reportings, servers } = meansAt(site);
  const lines = withoutEscapes(run.output).split(/\r?\n/);
  const reported = reports.flatMap(resultsInJunit);
  const isReportAll = site.report !== undefined && reported.length > 0;
  const testFiles = paths.filter(isTestFile).map((path) => join(root, path));
  const isFile = (name: string): boolean => testFiles.includes(resolve(root, check.folder, name));
  const printed = isReportAll ? [] : TOOLCHAINS.flatMap(({ reporting }) => reporting?.resultsIn?.(lines, isFile) ?? []);
  const results = distinct([...reported, ...lists.flatMap(resultsInList), ...printed], root);

  const output = reportings
    .reduce((kept, { quiet }) => quiet?.(kept) ?? kept, lines)
    .filter((line) => !servers.some(({ chatter }) => chatter.test(line)))
    .join("\n");
  if (servers.some(({ notice }) => notice.test(run.output))) run.failure = SHARED_SERVER;
  if (!run.failure && showsFailure(check.command, output)) run.failure = "exited 0, but shows a failure";
  if (!run.failure && ranNoTest(linesOf(output))) run.failure = "ran no test";
  const read = withResults({ ...run, output }, results, isReportAll);
  return read.failure && mayHaveStopped(read, steps) ? { ...read, isPartial: true } : read;
}

/** A chain ends at its first failure, so it is whole only if that was in its one run of tests, and that came last. */
function mayHaveStopped({ by, exitCode, output }: TestRun, steps: CheckStep[]): boolean {
  const isTest = ({ kind }: CheckStep): boolean => kind === "test";
  const wasLast = by !== "status" && steps.findIndex(isTest) === steps.length - 1;
  const isWhole = wasLast || (steps.length === 1 && (by !== "status" || !steps.some(isTest)));
  const texts = [output, ...steps.map(({ command }) => command)];
  return !isWhole || exitCode === TIMED_OUT || texts.some((text) => STOPS_EARLY.test(text));
}

/** Names are used only if they cover every test that the runners' summaries count. */
function withResults(run: CheckRun, results: TestResult[], isComplete: boolean): TestRun {
  const lines = linesOf(run.output);
  const summaries = summariesIn(lines).filter(({ runner }) => runner.kind === "test");
  const stated = countsIn(lines, summaries);
  // Go counts nothing, so its tests cannot stand in for another runner's.
  const isMixed = summaries.some(({ runner }) => runner.verdictWords) && (stated?.passed ?? 0) > 0;
  const named = results.filter(({ status }) => status !== "failed").length;
  const tests = withoutPlainGroups(results);
  if (tests.length > 0 && (isComplete || (named >= (stated?.passed ?? 0) && !isMixed))) {
    return judged({ ...run, by: "names", counts: countsOf(tests), tests });
  }
  const failed = failedTestsIn(run.output).map((name): TestResult => ({ name: maskKeys(name), status: "failed" }));
  if (!stated) return { ...run, by: "status", counts: countsOf([]), tests: run.failure ? failed : [] };
  return { ...run, by: "counts", counts: stated, tests: stated.failed > 0 || run.failure ? failed : [] };
}

/** A report shows what a quiet runner does not print. */
function judged(run: TestRun): TestRun {
  if (run.failure || run.counts.passed + run.counts.failed > 0) return run;
  return { ...run, failure: "ran no test" };
}

/** A file or a suite is worth listing only where it stands for tests that could not run. */
function withoutPlainGroups(results: TestResult[]): TestResult[] {
  const failed = results.filter(({ status, isGroup }) => status === "failed" && !isGroup);
  return results.filter(
    ({ name, status, isGroup }) =>
      !isGroup || (status !== "passed" && !failed.some((test) => test.name.startsWith(name))),
  );
}

/** Two tests may share a name, and a name may hold the project's path or a key. */
function distinct(results: TestResult[], root: string): TestResult[] {
  const seen = new Map<string, number>();
  return results.flatMap((result) => {
    const name = maskKeys(result.name.replaceAll(`${root}/`, ""));
    const times = (seen.get(name) ?? 0) + 1;
    seen.set(name, times);
    // A file that did not load may be both in a report and in the output.
    if (times > 1 && result.isGroup && result.status === "failed") return [];
    return { ...result, name: times > 1 && !result.isGroup ? `${name} #${times}` : name };
  });
}

export function countsOf(tests: TestResult[]): Counts {
  const those = (wanted: TestResult["status"]): number => sum(tests, ({ status }) => Number(status === wanted));
  return { passed: those("passed"), failed: those("failed"), skipped: those("skipped") };
}

function resultsInList(text: string): TestResult[] {
  if (text.startsWith("<")) return resultsInJunit(text);
  return asObjects(parseJson(text)).map(({ name, status, isGroup }) => ({
    name: asString(name),
    status: status as TestStatus,
    ...(isGroup === true && { isGroup }),
  }));
}
