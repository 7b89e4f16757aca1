// What a runner's own words say of how it ended, for when the exit status is hidden.

import { inAnyLanguage, RUNNERS } from "../toolchains/table.ts";
import { anyOf, type Kind, type Runner } from "../toolchains/toolchain.ts";
import { sum } from "../wording/lists.ts";
import { withoutEscapes } from "../wording/phrases.ts";
import { CHATTER, didNothing, TASK_FAILED, withoutPrefix } from "./tasks.ts";

const MAX_LINE_LENGTH = 500;
/** As runners say that they had no test, or skipped them all. */
const NO_TEST = anyOf(
  /^(?:There are )?[Nn]o [Tt]ests? (?:were )?(?:found|run|ran|to run|specified|executed)/,
  /^(?:Executed )?0 (?:tests?|passed|runs|examples|specs)\b|All tests skipped|Assertions: 0, Skipped/,
);
const ONLY_SKIPS = /^(?:\d+ skipped|0 failures)$/;

const patternsOf = (...fields: ("passed" | "failed" | "empty" | "closing" | "alongside" | "opening")[]): RegExp[] =>
  RUNNERS.flatMap((runner) => fields.flatMap((field) => runner[field] ?? []));

const ANY_SUMMARY = anyOf(...patternsOf("passed", "failed", "empty"));
const ANY_PASS = anyOf(...patternsOf("passed"));
const EXPLAINED = anyOf(CHATTER, ...patternsOf("passed", "closing", "alongside", "opening"));

/** The lines that say something, without colour or a task runner's prefix. */
export function linesOf(output: string): string[] {
  const text = withoutEscapes(output);
  return text
    .split(/\r\n?|\n/)
    .map((line) => withoutPrefix(line.slice(0, MAX_LINE_LENGTH).trim()))
    .filter(Boolean);
}

/** What one runner said in some output. */
export interface RunnerSummary {
  runner: Runner;
  hasFailed: boolean;
  isEmpty: boolean;
  /** The index of its last passing line, if its summary is there whole. */
  passedAt: number | undefined;
}

/** One test for each runner, which is all that most of them need. */
const VOICES = RUNNERS.map((runner) => ({
  runner,
  voice: anyOf(...[runner.passed, runner.failed, runner.empty].filter((each) => each !== undefined)),
}));

export function summariesIn(lines: string[]): RunnerSummary[] {
  const telling = lines.filter((line) => ANY_SUMMARY.test(line));
  if (telling.length === 0) return [];
  const heard = VOICES.filter(({ voice }) => telling.some((line) => voice.test(line)));
  return heard.map(({ runner }): RunnerSummary => {
    const has = (pattern: RegExp | undefined): boolean =>
      pattern !== undefined && telling.some((line) => pattern.test(line));
    const isEmpty = has(runner.empty) && !lines.some((line) => (runner.ran ?? runner.passed)?.test(line));
    const isWhole =
      has(runner.passed) &&
      !isEmpty &&
      !lines.some((line) => runner.unless?.test(line)) &&
      (!runner.alongside || lines.some((line) => runner.alongside?.test(line)));
    const passedAt = isWhole ? lines.findLastIndex((line) => runner.passed?.test(line)) : undefined;
    return { runner, hasFailed: has(runner.failed), isEmpty, passedAt };
  });
}

/** Gradle and cargo end several kinds of check in the same words. Then another line must tell, or the task's name. */
export function showsItself({ runner }: RunnerSummary, lines: string[], named: Kind | undefined): boolean {
  const isAmbiguous = RUNNERS.some(({ kind, passed }) => kind !== runner.kind && passed === runner.passed);
  return !isAmbiguous || (runner.ran ? lines.some((line) => runner.ran?.test(line)) : runner.kind === named);
}

/** Whatever its exit status, such a run has not passed. */
export function ranNoTest(lines: string[], summaries = summariesIn(lines)): boolean {
  const tests = summaries.filter(({ runner }) => runner.kind === "test");
  if (tests.length === 0) {
    const hasOnlySkips = ONLY_SKIPS.test(lines.at(-1) ?? "") && !lines.some((line) => /\d (?:pass|tests?,)/.test(line));
    return hasOnlySkips || lines.slice(-5).some((line) => NO_TEST.test(line)) || didNothing(lines);
  }
  if (tests.every(({ runner }) => skippedEach(runner, lines))) return true;
  const counts = countsIn(lines, tests);
  const isAllCounted = tests.every(({ runner, isEmpty }) => isEmpty || !runner.verdictWords);
  return tests.every(({ isEmpty }) => isEmpty) || (isAllCounted && counts?.passed === 0 && counts.skipped > 0);
}

function skippedEach({ eachTest }: Runner, lines: string[]): boolean {
  const results = eachTest ? lines.flatMap((line) => eachTest.exec(line) ?? []) : [];
  return results.length > 0 && results.every((result) => /skip/i.test(result));
}

/** Anything else after a passing summary could be a later step's failure, or a crash. */
export function isExplained(line: string): boolean {
  return EXPLAINED.test(line);
}

/** A runner's summary, or a line of the report that pre-commit makes of each hook. */
export function showsChecks(output: string): boolean {
  return linesOf(output).some((line) => ANY_SUMMARY.test(line) || /\.{3}(?:Passed|Failed)$/.test(line));
}

export function isPassingSummary(line: string): boolean {
  return ANY_PASS.test(line);
}

export function showsTaskFailure(lines: string[]): boolean {
  return lines.some((line) => TASK_FAILED.test(line));
}

const FAILED_TEST = inAnyLanguage("failedTest");

export function namesFailedTest(line: string): boolean {
  return FAILED_TEST.test(line);
}

export function failedTestsIn(output: string): string[] {
  return [...new Set(linesOf(output).flatMap((line) => FAILED_TEST.exec(line)?.slice(1).find(Boolean) ?? []))];
}

export interface Counts {
  passed: number;
  failed: number;
  skipped: number;
}

const COUNTED = {
  passed: /(\d+) (?:tests? )?pass(?:ed|ing)?\b|(?:Passed: +|^[#ℹ] pass )(\d+)/,
  failed: /(\d+) (?:tests? )?(?:fail(?:ed|ing|ures?)?)\b|(?:Fail(?:ed|ures): +|^[#ℹ] fail |failures=)(\d+)/,
  skipped: /(\d+) (?:skip(?:s|ped)?|pending|ignored|excluded|todo)\b|(?:Skipped: +|^[#ℹ] skipped |skipped=)(\d+)/,
  total: /(?:^Ran |^OK \(|^Executed |^)(\d+) (?:tests?|examples?|runs)\b|Tests(?: run)?: (\d+),/,
};

/** What a test run's summaries add up to. Undefined where they give no number. */
export function countsIn(lines: string[], summaries: RunnerSummary[]): Counts | undefined {
  const patterns = summaries.flatMap(({ runner }) => [runner.passed, runner.failed, runner.empty, runner.closing]);
  const own = lines.filter(
    (line) =>
      patterns.some((each) => each?.test(line)) && !/^Test (?:Files|Suites)|Time elapsed|^Snapshots:/.test(line),
  );
  const [passed = 0, failed = 0, skipped = 0, total = 0] = Object.values(COUNTED).map((pattern) =>
    sum(own, (line) => Number(pattern.exec(line)?.slice(1).find(Boolean) ?? 0)),
  );
  const isStated = own.some((line) => COUNTED.passed.test(line));
  return isStated || total > 0 ? { passed: isStated ? passed : total - failed - skipped, failed, skipped } : undefined;
}

/** For a runner that is not known: most say "2 failed" or the like. */
export function tellsOfFailures(lines: string[]): boolean {
  return lines
    .slice(-15)
    .some((line) =>
      /(?<![\w.#])[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|^(?:TESTS? )?FAILED\b|\bFAIL \([1-9]|^not ok \d(?!.*# TODO)/.test(
        line,
      ),
    );
}
