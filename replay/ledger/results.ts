// How a run ended. A failure counts wherever it shows; a pass only where no failure could be hidden.

import { inAnyLanguage } from "../toolchains/table.ts";
import { anyOf, type Kind } from "../toolchains/toolchain.ts";
import { type Invocation, invocationOf, type KindShown, kindOf, launched, mayBeIdle, suitesIn } from "./checks.ts";
import type { LineOutput, Section } from "./line-output.ts";
import { programOf, type ShellCommand } from "./shell/command.ts";
import {
  type Counts,
  countsIn,
  isExplained,
  type RunnerSummary,
  ranNoTest,
  showsTaskFailure,
  tellsOfFailures,
} from "./summaries.ts";
import { failedTasksIn, isFormatter, kindByName, saysAllPassed } from "./tasks.ts";

export type RunOutcome = "passed" | "failed" | "unknown";

export interface RunEnding {
  result: RunOutcome;
  /** How that is known. */
  basis: "exit status" | "summary" | null;
  /** For a failure: the kinds of check whose own words show it. */
  failedKinds?: Kind[];
  /** What its summaries add up to. `isWhole`: none of them was cut away. */
  counts?: Counts & { isWhole: boolean };
  /** For a result that is unknown: either this command or one of these others failed. */
  failedWith?: string[];
}

/** The user's own patterns, for a runner that is not known here. */
export interface Patterns {
  pass?: RegExp;
  fail?: RegExp;
}

export function patternOf(source: string | undefined): RegExp | undefined {
  try {
    return source === undefined ? undefined : new RegExp(source, "m");
  } catch {
    return undefined;
  }
}

export interface Attempt {
  command: ShellCommand;
  invocation: Invocation;
  checks: KindShown[];
  section: Section;
  /** An earlier run has shown that the project's tests are held to a coverage threshold. */
  hasThreshold: boolean;
}

export const UNKNOWN: RunEnding = { result: "unknown", basis: null };
/** Stopped from outside: by `timeout`, Ctrl+C or a kill. */
const KILLED = new Set([124, 130, 137, 143]);
const CRASH = /^(?:\w*(?:Error|Exception)\b|error\b|ERROR\b|Traceback|panic:|fatal)/;
/** These print nothing that could be taken for a runner's summary. */
const BYSTANDER = anyOf(
  /^(?:git|rm|cp|mv|ls|pwd|touch|chmod|which|wc|sed -i|\w+ (?:fmt|format|mod|clean|generate|ci|i|install|sync))(?: |$)/,
  inAnyLanguage("formatter"),
);

/** All that a rule may go by. `summaries` are those that may be the command's own, and `rivals` could print the like. */
interface Seen extends Attempt {
  output: LineOutput;
  patterns: Patterns;
  lines: string[];
  summaries: RunnerSummary[];
  status: ReturnType<LineOutput["statusOf"]>;
  showsFailure: boolean;
  rivals: ShellCommand[];
}

/** The first rule that holds decides. Where none does, the result is unknown. */
const RULES: [holds: (seen: Seen) => unknown, result: RunOutcome, basis?: RunEnding["basis"]][] = [
  [
    ({ status, showsFailure, output }) =>
      status === "not zero" && (showsFailure || !KILLED.has(output.ended.exitCode ?? 0)),
    "failed",
    "exit status",
  ],
  [(seen) => seen.status === "zero" && !contradictsZero(seen) && !checkedNothing(seen), "passed", "exit status"],
  [({ patterns, lines }) => patterns.fail?.test(lines.join("\n")), "failed", "summary"],
  [(seen) => seen.showsFailure && isOnlySuspect(seen), "failed", "summary"],
  [({ showsFailure }) => showsFailure, "unknown"],
  [(seen) => showsTaskFailure(seen.lines) && isAlone(seen), "failed", "summary"],
  [(seen) => showsTaskFailure(seen.lines) || mayHaveFailedUnseen(seen) || checkedNothing(seen), "unknown"],
  [({ patterns, lines }) => patterns.pass?.test(lines.join("\n")), "passed", "summary"],
  [({ patterns }) => patterns.pass, "unknown"],
  [wouldShowAnyFailure, "passed", "summary"],
  [showsLastWord, "passed", "summary"],
  [showsWholePass, "passed", "summary"],
];

export function endingOf(attempt: Attempt, output: LineOutput, patterns: Patterns): RunEnding {
  const { command, checks, section } = attempt;
  const { lines, before, after } = section;
  const summaries = section.summaries.filter((summary) => mayBeOwn(summary, attempt));
  const failedKinds = summaries.filter(({ hasFailed }) => hasFailed).map(({ runner }) => runner.kind);
  const isTest = checks.some(({ kind }) => kind === "test");
  if (isTest && section.summaries.length === 0 && tellsOfFailures(lines)) failedKinds.push("test");
  const rivals = [...before, ...after].filter((other) => couldPrintLike(other, attempt));
  const status = output.statusOf(command);
  const seen = { ...attempt, output, patterns, lines, summaries, status, rivals, showsFailure: failedKinds.length > 0 };
  const [, result = "unknown", basis = null] = RULES.find(([holds]) => holds(seen)) ?? [];
  const counts = isTest && rivals.length === 0 && summaries.length > 0 ? countsIn(lines, summaries) : undefined;
  const isCounted = counts && output.viewOf(command, lines.length) === "whole";
  const ending = { result, basis, ...(counts && { counts: { ...counts, isWhole: Boolean(isCounted) } }) };
  if (result === "failed")
    return {
      ...ending,
      failedKinds: [...failedKinds, ...failedTasksIn(lines).flatMap((name) => kindByName({ name }) ?? [])],
    };
  if (result === "passed") return ending;
  const suspects = output.suspectsBeside(command) ?? (seen.showsFailure ? rivals : undefined);
  return suspects ? { ...ending, failedWith: suspects.map(({ words }) => words.join(" ")) } : ending;
}

/** A script may swallow a status. A runner's own tests may print failures too, but then its pass comes after them. */
function contradictsZero(seen: Seen): boolean {
  const { showsFailure, summaries, lines, invocation, rivals, patterns } = seen;
  if (patterns.fail?.test(lines.join("\n"))) return true;
  if (!haveAllSucceeded(rivals, seen)) return false;
  const telling = lines.filter((line, index) => index === lines.length - 1 || line.endsWith("(ignored)"));
  if (!showsFailure) return summaries.length === 0 && showsTaskFailure(telling) && isAlone(seen);
  const endsWell = ({ runner, passedAt = -1 }: RunnerSummary): boolean =>
    !runner.isPiecemeal &&
    passedAt > lines.findLastIndex((line) => runner.failed?.test(line) && !runner.opening?.test(line));
  return !invocation.runner || !summaries.every(endsWell) || summaries.length === 0;
}

function checkedNothing(seen: Seen): boolean {
  const { invocation, checks, lines, summaries } = seen;
  if (dropsPasses(seen)) return false;
  if (invocation.options.includes("--if-present") && lines.length === 0) return true;
  const isUnseen = summaries.length === 0 && checks.length > 0 && mayBeIdle(invocation);
  return checks.every(({ kind }) => kind === "test") && (isUnseen || ranNoTest(lines, summaries));
}

function haveAllSucceeded(commands: ShellCommand[], { output }: Seen): boolean {
  return commands.every((command) => output.statusOf(command) === "zero");
}

function isAlone(seen: Seen): boolean {
  return haveAllSucceeded([...seen.section.before, ...seen.section.after], seen);
}

function isOnlySuspect(seen: Seen): boolean {
  return seen.status === "zero" ? seen.rivals.length === 0 : haveAllSucceeded(seen.rivals, seen);
}

/** A line that failed somewhere may have failed after a passing summary. */
function mayHaveFailedUnseen({ command, output, status }: Seen): boolean {
  const hasFailed = output.ended.isError && (command.decidesStatus || output.ended.exitCode === undefined);
  return hasFailed || command.isObscured || status !== undefined || output.suspectsBeside(command) !== undefined;
}

/** The runner ends every failing run in one line, which the filters would let through, and nothing at all complains. */
function wouldShowAnyFailure(seen: Seen): boolean {
  const { command, invocation, output, lines, section, summaries } = seen;
  const words = invocation.runner?.verdictWords;
  if (!words || command.hidesOutput || command.hidesErrors || command.hasTimeLimit || !hasStarted(command, output))
    return false;
  const searches = command.filters.filter((each) => programOf(each.words[0]) !== "head" && each.words[0] !== "tail");
  const limits = command.filters.filter((each) => !searches.includes(each));
  const view = output.viewOf({ ...command, filters: limits }, lines.length);
  const isSeenToRun =
    dropsPasses(seen) ||
    (seen.rivals.every((rival) => !invocationOf(rival)?.runner) &&
      summaries.some(({ passedAt }) => passedAt !== undefined));
  const complains =
    section.summaries.some(({ hasFailed }) => hasFailed) ||
    lines.some(
      (line) => CRASH.test(line) || /^[\w-]+: (?!downloading)|^pattern |not found|no such|Killed|Terminated/.test(line),
    );
  return (
    view !== "part" &&
    isSeenToRun &&
    !complains &&
    searches.every((each) => keepsLine(each, words.failed) && !each.hidesOutput)
  );
}

/** `go test ./... | grep -v ^ok` leaves out the passes, and only them. */
function dropsPasses({ command, invocation: { runner, isFiltered } }: Attempt): boolean {
  const passed = runner?.verdictWords?.passed;
  if (!passed || isFiltered) return false;
  const search = new RegExp(String.raw`^grep -E?vE? .*\^\(?${passed}\b`);
  return command.filters.some(({ words }) => search.test(words.join(" ")));
}

/** A linter's "no issues", or the "ok" of the only package, is its last word: what comes after is another command's. */
function showsLastWord({ invocation: { runner, targets }, summaries, rivals }: Seen): boolean {
  const isOnePackage = runner?.recursion && targets.length === 1 && !targets[0]?.endsWith(runner.recursion);
  const mayRepeat = (rival: ShellCommand): boolean => {
    const { runner: other, task } = invocationOf(rival) ?? {};
    if (rival.hidesOutput) return false;
    return Boolean(other ?? task) || /^(?:cat|head|tail|grep|(?:ba|z)?sh)$|\//.test(rival.words[0] ?? "");
  };
  const hasSaidSo = summaries.some(({ passedAt }) => passedAt !== undefined);
  return (
    Boolean(runner?.kind === "lint" || runner?.kind === "types" || isOnePackage) && hasSaidSo && !rivals.some(mayRepeat)
  );
}

/** Of several like it, the last one's summary is the one at the end, as long as the others are known to have passed. */
function showsWholePass(seen: Seen): boolean {
  const { command, invocation, output, lines, summaries, rivals, section } = seen;
  const isLast = rivals.every((rival) => section.before.includes(rival) && output.statusOf(rival) === "zero");
  const view = keepsFailures(seen) ? "tail" : output.viewOf(command, lines.length);
  if (!isLast || view === "part" || (!command.mergesErrors && !output.stray.every(isExplained))) return false;
  const closing = lines.findLastIndex(saysAllPassed);
  if (invocation.task && closing >= 0 && !section.after.some((each) => invocationOf(each)?.task))
    return lines.slice(closing + 1).every(isExplained);
  const isOneSuite = invocation.targets.some((target) => suitesIn(target).length > 0);
  const isOpeningCut = summaries.some(
    ({ runner: { opening } }) => opening && !isOneSuite && !lines.some((line) => opening.test(line)),
  );
  // A missed threshold is told of ahead of the summary.
  const mayHideCoverage =
    lines.length < 10 && (seen.hasThreshold || /--cov|cover(?:age)?\b/.test(command.words.join(" ")));
  // npm goes on after a workspace that fails, and does not mention it again.
  const mayHideWorkspace = command.words.some((word) => /^(?:--workspaces|-ws)$/.test(word));
  if (view === "tail" && (isOpeningCut || mayHideCoverage || mayHideWorkspace)) return false;
  return endsInPass(summaries, lines, seen) || (view === "whole" && passedInSilence(seen, lines, output));
}

function mayBeOwn({ runner }: RunnerSummary, { invocation, checks }: Attempt): boolean {
  if (invocation.runner) return runner === invocation.runner || runner.name === invocation.runner.drives;
  return checks.length === 0 || checks.some(({ kind }) => kind === runner.kind);
}

function couldPrintLike(other: ShellCommand, { invocation, checks }: Attempt): boolean {
  if (BYSTANDER.test(launched(other.words).join(" "))) return false;
  const { runner, task } = invocationOf(other) ?? {};
  if (runner && invocation.runner)
    return runner === invocation.runner || (runner.failed !== undefined && runner.failed === invocation.runner.failed);
  if (task && isFormatter(task)) return false;
  const kind = kindOf({ runner, task });
  return kind === undefined || checks.length === 0 || checks.some((check) => check.kind === kind);
}

function endsInPass(summaries: RunnerSummary[], lines: string[], { command, invocation, checks }: Attempt): boolean {
  const passed = summaries.filter(
    ({ passedAt, runner }) => passedAt !== undefined && !(command.hasTimeLimit && runner.isPiecemeal),
  );
  // A task may print the summary of a first step, and be cut off in the step that it is named for.
  const named = kindOf(invocation);
  const needed = named ?? (checks.some(({ kind }) => kind === "test") ? "test" : undefined);
  if (passed.length === 0 || (needed && !passed.some(({ runner }) => runner.kind === needed))) return false;
  const last = Math.max(...passed.map(({ passedAt = 0 }) => passedAt));
  const mayBeOutOfOrder = command.filters.length > 0 && !command.mergesErrors;
  if (mayBeOutOfOrder && showsEarlyError(lines.slice(0, last))) return false;
  return lines.slice(last + 1).every(isExplained);
}

/** An error, or anything at all ahead of the line in which a task runner says what it is about to run. */
function showsEarlyError(lines: string[]): boolean {
  const announcement = lines.findIndex((line) => line.startsWith("> "));
  return !lines.slice(0, Math.max(0, announcement)).every(isExplained) || lines.some((line) => CRASH.test(line));
}

function passedInSilence({ command, checks }: Attempt, lines: string[], output: LineOutput): boolean {
  const isSilent = checks.length > 0 && checks.every(({ runner }) => runner?.isSilent);
  return hasStarted(command, output) && isSilent && !command.hasTimeLimit && lines.every(isExplained);
}

/** For when nothing was printed: each of these would have said why it failed. */
function hasStarted({ rescues, needs }: ShellCommand, output: LineOutput): boolean {
  const wouldComplain = (each: ShellCommand): boolean =>
    each.words[0] === "cd" || (invocationOf(each)?.runner?.isSilent === true && !each.hidesErrors);
  return rescues.length === 0 && needs.every((each) => output.statusOf(each) === "zero" || wouldComplain(each));
}

/** Where every failing run ends in one line, a search that lets that line through hides no failure. */
function keepsFailures({ command, checks }: Attempt): boolean {
  const searches = command.filters.filter(({ words }) => words[0] !== "tail");
  const isKept = ({ runner }: KindShown): boolean => {
    const line = runner?.verdictWords?.failed;
    return line !== undefined && searches.every((search) => keepsLine(search, line));
  };
  return checks.length > 0 && searches.length > 0 && !command.hidesOutput && checks.every(isKept);
}

function keepsLine({ words: [name, ...args] }: ShellCommand, line: string): boolean {
  const switches = args.filter((arg) => /^-[a-zA-Z]+$/.test(arg)).join("");
  const [pattern, another] = args.filter((arg) => !/^-[a-zA-Z]+$/.test(arg));
  if (name !== "grep" || pattern === undefined || another !== undefined || /[^-Eiv]/.test(switches)) return false;
  const alternatives = pattern
    .split(switches.includes("E") ? "|" : "\\|")
    .map((each) => each.replace(/^[\^(]+|\)$/g, ""));
  if (switches.includes("v"))
    return alternatives.every(
      (each) => /^[\w =:\\?-]{2,}$/.test(each) && !line.toLowerCase().includes(each.toLowerCase()),
    );
  return alternatives.includes(line);
}
