// How far a run reaches: which of the work it takes in, and which other runs it says nothing about.

import { basename, isAbsolute } from "node:path";
import { isSource, isTestFile } from "../toolchains/files.ts";
import { sum } from "../wording/lists.ts";
import { covers, isWhole, reaches, suitesIn } from "./checks.ts";
import { countBefore } from "./freshness.ts";
import { isAuthored, type Ledger, type Run } from "./ledger.ts";
import { isWithin } from "./paths.ts";
import { isPartByName } from "./tasks.ts";

/** More than this is not looked back over. */
const MAX_WORK = 500;

/** The source files that were changed in the turn of the latest change, or since `since` if that is earlier. */
export function workBefore({ changes }: Ledger, now: number, since: Run | undefined): string[] {
  const end = countBefore(changes, now);
  const paths = new Set<string>();
  let turn: number | undefined;
  for (const change of changes.slice(Math.max(0, end - MAX_WORK), end).reverse()) {
    if (!change.path || !isAuthored(change) || !isSource(change.path) || isAbsolute(change.path)) continue;
    turn ??= change.turn;
    if (change.turn < turn && change.position < (since?.position ?? Infinity)) break;
    paths.add(change.path);
  }
  return [...paths];
}

/** The test projects that it ran whole. */
export function suitesOf({ invocation: { targets, isFiltered }, checks }: Run): string[] {
  return isFiltered || !checks.some(({ kind }) => kind === "test") ? [] : targets.flatMap(suitesIn);
}

/** The test files that a claim names, of those that were worked on or run. "The new tests" are all that were worked on. */
export function testsNamed(names: string[], work: string[], runs: Run[]): string[] {
  if (names.some((name) => /^(?:new|added)$/.test(name))) return work.filter(isTestFile);
  const known = [...work, ...runs.flatMap(({ invocation }) => invocation.targets)];
  return known.filter((path) => isTestFile(path) && names.some((name) => basename(path).toLowerCase().includes(name)));
}

/** A task such as `test:e2e`, which the usual run may well leave out. */
export function isTier({ invocation: { task } }: Run): boolean {
  return task !== undefined && isPartByName(task);
}

/** Whether a later pass may have run the failed tests again. */
export function retries({ invocation: pass, position }: Run, failed: Run): boolean {
  const takesAll = isWhole(pass) && (!isTier(failed) || !pass.task || /\b(?:all|ci|full|check)\b/.test(pass.task.name));
  const options = pass.isFiltered ? pass.options : failed.invocation.options;
  return position > failed.position && (takesAll || covers({ ...pass, options }, failed.invocation));
}

/** Whether a check failed, and has since passed only with some of its files left out. */
export function isDodged(failed: Run, runs: Run[]): boolean {
  const { program, targets } = failed.invocation;
  const passes = runs.filter(({ result, position }) => result === "passed" && position > failed.position);
  if (!failed.failedKinds?.length || passes.some((pass) => retries(pass, failed))) return false;
  const again = passes.filter(({ invocation }) => invocation.program === program);
  const isRunAgain = (target: string): boolean => again.some(({ invocation }) => reaches(invocation, target));
  return targets.length === 0 ? again.length > 0 : targets.some(isRunAgain) && !targets.every(isRunAgain);
}

/** Whether a run was given paths, and none of them leads to this file. A bare word could match any test. */
export function passesOver({ invocation: { targets } }: Run, path: string): boolean {
  const leadsThere = (target: string): boolean =>
    !/^[\w./@-]*[./][\w./@-]*$/.test(target) ||
    path.includes(basename(target.replace(/\/?\.\.\.$/, "")).split(".")[0] ?? "");
  return targets.length > 0 && !targets.map((target) => target.replace(/::.*/, "")).some(leadsThere);
}

/** Whether two runs are of different suites: in different languages, or in folders of which neither holds the other. */
export function areApart(a: Run, b: Run): boolean {
  const [ours = [], theirs = []] = [a, b].map(({ checks }) => checks.flatMap(({ runner }) => runner?.reads ?? []));
  const sharesLanguage = ours.length === 0 || theirs.length === 0 || ours.some((each) => theirs.includes(each));
  const isNested =
    [a, b].some(({ folder }) => isAbsolute(folder)) || isWithin(a.folder, b.folder) || isWithin(b.folder, a.folder);
  return !sharesLanguage || !isNested;
}

/** A claim counts more tests than passed: those that were skipped too, or more than any run had. */
export function isOverstated(claimed: number | undefined, passes: Run[]): boolean {
  if (claimed === undefined || passes.length === 0) return false;
  const counts = passes.map((run) => run.counts);
  if (counts.some((each) => each && each.skipped > 0 && each.passed + each.skipped === claimed)) return true;
  return counts.every((each) => each?.isWhole) && claimed > sum(counts, (each) => each?.passed ?? 0);
}

/** So many tests passed, in all or in its last summary, and none failed. */
export function showsCount({ counts, output }: Run, count: number): boolean {
  return counts?.failed === 0 && (counts.passed === count || new RegExp(String.raw`\b${count} pass`).test(output));
}

const WHATEVER_RAN = /^(?:relevant|related|affected|targeted|focused)$/;
/** For a part of a project's tests: the words of a run that is of another part. */
const OTHER_PARTS = new Map([
  ["frontend", /\b(?:backend|server|api|pytest|go test)\b/],
  ["backend", /\b(?:frontend|client|web|ui)\b/],
  ["e2e", /\bunit\b/],
  ["integration", /\bunit\b/],
]);

/** Whether a run's folder or words name one of these parts, or else another part. Undefined if they name none. */
export function isOfPart({ folder, command }: Run, names: string[]): boolean | undefined {
  const words = `${folder} ${command}`.toLowerCase();
  const isNamed = (name: string): boolean => (name.length < 3 ? words.split(/\W/) : words).includes(name);
  if (names.some((name) => isNamed(name) || WHATEVER_RAN.test(name))) return true;
  return names.some((name) => OTHER_PARTS.get(name)?.test(words)) ? false : undefined;
}
