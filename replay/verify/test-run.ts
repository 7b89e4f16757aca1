// Runs a check, and learns each test's result: by name where the runner can give it, or else as counts.

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import picomatch from "picomatch";
import { asObjects, asString, parseJson } from "../files/json.ts";
import { textIfAny } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import { type Counts, countsIn, failedTestsIn, linesOf, ranNoTest, summariesIn } from "../ledger/summaries.ts";
import { type Check, type CheckRun, type Running, runCheck, showsFailure, TIMED_OUT } from "../project/check.ts";
import { type CheckStep, stepsOfCommand } from "../project/check-steps.ts";
import { filesUnder, orUndefined, statsOf } from "../project/disk.ts";
import { maskKeys } from "../secrets/secrets.ts";
import { askProgram } from "../toolchains/ask-program.ts";
import type { Variables } from "../toolchains/environment.ts";
import { isDependencies, isManifest, isSettings, isTestFile } from "../toolchains/files.ts";
import { inAnyLanguage, TOOLCHAINS } from "../toolchains/table.ts";
import type { ReportingSite, TestReporting, TestResult, TestStatus } from "../toolchains/test-results.ts";
import type { Toolchain } from "../toolchains/toolchain.ts";
import { sum } from "../wording/lists.ts";
import { withoutEscapes } from "../wording/phrases.ts";
import { resultsInJunit } from "./junit.ts";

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

export interface TestSite {
  root: string;
  /** It is not the user's own checkout, so a server that is already running serves other code. */
  isCopy: boolean;
  /** The project's files. */
  paths: string[];
  /** The project's `report`, as a glob from the root. */
  report?: string;
  /** A folder for the results that we ask for. */
  scratch: string;
}

export const SHARED_SERVER = "tested a server that was already running, which may serve other code";
const STOPS_EARLY = inAnyLanguage("stopsEarly", "m");

export async function runTests(check: Check, place: TestSite, running: Running): Promise<TestRun> {
  const { root, isCopy, paths, report } = place;
  const used = TOOLCHAINS.filter(({ source }) => paths.some((path) => source.test(path)));
  const env = { ...process.env, ...running.env };
  for (const { checkVariables } of used) Object.assign(env, checkVariables);
  const servers = used.flatMap(({ sharedServer }) =>
    isCopy && sharedServer && paths.some((path) => sharedServer.settings.test(path)) ? [sharedServer] : [],
  );
  for (const { variables } of servers) Object.assign(env, variables);
  const reportings = report ? [] : used.flatMap(({ reporting }) => reporting ?? []);
  const resultsLeft = askForResults(reportings, check, place, env);
  const globs = report ? [report] : used.flatMap((toolchain) => reportGlobsOf(toolchain, paths));
  const earlier = reportsIn(root, globs);

  const run = await runCheck(check, root, { ...running, env });

  const lines = withoutEscapes(run.output).split(/\r?\n/);
  const doEarlierHold = used.some(({ reporting }) => reporting?.reportsHold?.test(run.output));
  const written = [...reportsIn(root, globs)].filter(([path, time]) => doEarlierHold || earlier.get(path) !== time);
  const reported = written.flatMap(([path]) => resultsInJunit(textIfAny(join(root, path)) ?? ""));
  const isReportAll = report !== undefined && reported.length > 0;
  const testFiles = paths.filter(isTestFile).map((path) => join(root, path));
  const isFile = (name: string): boolean => testFiles.includes(resolve(root, check.folder, name));
  const printed = isReportAll ? [] : TOOLCHAINS.flatMap(({ reporting }) => reporting?.resultsIn?.(lines, isFile) ?? []);
  const output = reportings
    .reduce((kept, { quiet }) => quiet?.(kept) ?? kept, lines)
    .filter((line) => !servers.some(({ chatter }) => chatter.test(line)))
    .join("\n");

  if (servers.some(({ notice }) => notice.test(run.output))) run.failure = SHARED_SERVER;
  if (!run.failure && showsFailure(check.command, output)) run.failure = "exited 0, but shows a failure";
  if (!run.failure && ranNoTest(linesOf(output))) run.failure = "ran no test";
  const told = withResults(
    { ...run, output },
    distinct([...reported, ...resultsLeft(), ...printed], root),
    isReportAll,
  );
  return told.failure && mayHaveStopped(told, stepsOfCommand(check.command, join(root, check.folder)))
    ? { ...told, isPartial: true }
    : told;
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
  return results.map((result) => {
    const name = maskKeys(result.name.replaceAll(`${root}/`, ""));
    const times = (seen.get(name) ?? 0) + 1;
    seen.set(name, times);
    return { ...result, name: times > 1 && !result.isGroup ? `${name} #${times}` : name };
  });
}

export function countsOf(tests: TestResult[]): Counts {
  const those = (wanted: TestResult["status"]): number => sum(tests, ({ status }) => Number(status === wanted));
  return { passed: those("passed"), failed: those("failed"), skipped: those("skipped") };
}

function reportGlobsOf({ manifests, reporting }: Toolchain, paths: string[]): string[] {
  const { reports = [] } = reporting ?? {};
  const folders = reports.length > 0 ? paths.filter((path) => manifests?.test(path)).map(dirname) : [];
  return folders.flatMap((folder) => reports.map((glob) => join(folder, glob)));
}

/** Each file that matches, with the time of its last change. */
function reportsIn(root: string, globs: string[]): Map<string, number | undefined> {
  const paths = globs.flatMap((glob) => {
    const { base, isGlob } = picomatch.scan(glob);
    const isMatch = picomatch(glob, { dot: true });
    const files = isGlob ? filesUnder(root, base && `${base}/`, Infinity, isDependencies) : [glob];
    return (files ?? []).filter((path) => isMatch(path));
  });
  return new Map(paths.map((path) => [path, statsOf(join(root, path))?.ctimeMs]));
}

// Sets a run up so that its runners leave each test's result in a folder of ours.

/** It adds its variables to `env`. The function that it returns reads the results, once the run is over. */
function askForResults(
  reportings: TestReporting[],
  { command }: Check,
  { root, paths, scratch }: { root: string; paths: string[]; scratch: string },
  env: Variables,
): () => TestResult[] {
  // No tool that measures coverage counts a file in a folder of this name.
  const folder = join(scratch, "node_modules/goal-ts-results");
  const results = join(folder, "results");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(results, { recursive: true });
  const settings = paths.filter((path) => isManifest(path) || isSettings(path));
  const texts = [command, ...settings.map((path) => orUndefined(() => textIfAny(join(root, path))) ?? "")];
  const site: ReportingSite = {
    folder,
    env,
    ask: (argv) => askProgram(argv, { root, env }),
    mentions: (pattern) => texts.some((text) => pattern.test(text)),
    write: (name, text) => writeText(join(folder, name), text),
  };
  for (const { files = {}, variables } of reportings) {
    for (const [name, text] of Object.entries(files)) site.write(name, text);
    Object.assign(env, variables?.(site));
  }
  return () =>
    readdirSync(results)
      .sort()
      .flatMap((name) =>
        (name.endsWith(".xml") ? resultsInJunit : resultsInJson)(textIfAny(join(results, name)) ?? ""),
      );
}

function resultsInJson(text: string): TestResult[] {
  return asObjects(parseJson(text)).map(({ name, status, isGroup }) => ({
    name: asString(name),
    status: status as TestStatus,
    ...(isGroup === true && { isGroup }),
  }));
}
