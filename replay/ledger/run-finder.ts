// Which commands of a shell line were runs of a check, and where.

import { anyOf, type Kind } from "../toolchains/toolchain.ts";
import { tailOf } from "../wording/phrases.ts";
import { checksOf, type Invocation, invocationOf, isHarmless, stepsOf, unwrapped } from "./checks.ts";
import type { LedgerRules, Placed, Run } from "./ledger.ts";
import { type Ended, LineOutput, type Section } from "./line-output.ts";
import { isAbsolute, isWithin, namesNeighbourOf, type ProjectPaths, pathFrom } from "./paths.ts";
import { type Attempt, endingOf } from "./results.ts";
import { type ShellCommand, withoutGitOptions } from "./shell/command.ts";
import { isPassingSummary, namesFailedTest, showsItself } from "./summaries.ts";
import { isUmbrella, kindByName, searchesUpward } from "./tasks.ts";

const OUTPUT_KEPT = 600;
const THRESHOLD = /[Cc]overage .*threshold|Required test coverage|Coverage failure/;
/** The program, the task or a flag does not exist, which says nothing of the code. */
const NO_SUCH_CALL = anyOf(
  /^\S+: (?:line \d+: )?(?:\S+: )?(?:command )?not found|Missing script|Script not found|No rule to make target '\w+'\./,
  /error: unrecognized (?:arguments|subcommand)|file or directory not found|\bcd: .*[Nn]o such file|\bMSB100[39]\b/,
  /matched no packages|does not contain main module|(?:cannot|could not) find (?:main module|`Cargo\.toml`)|go\.mod file not found/,
  /ENOENT.*package\.json|NO_IMPORTER_MANIFEST|there is no POM in this directory/,
);
/** These show what ran on another machine, or at another time. */
const SHOWS_OTHER_RUNS = /^(?:ssh|kubectl|tmux|screen) | capture |\.(?:log|out)(?: |$)/;

export function startsGitHooks({ words }: ShellCommand): boolean {
  return /^git (?:commit|push)\b/.test(withoutGitOptions(words).slice(0, 2).join(" "));
}

/** Whatever is not known only to show text may start a runner, and is then known by what that prints. */
function mayStartRunner(command: ShellCommand): boolean {
  const words = withoutGitOptions(unwrapped(command.words));
  return startsGitHooks(command) || !(isHarmless(words) || SHOWS_OTHER_RUNS.test(words.join(" ")));
}

/** One line, and where in the transcript it ran. */
export interface Line extends Placed {
  source: string;
  commands: ShellCommand[];
  folder: string;
}

export class RunFinder {
  readonly #rules: LedgerRules;
  readonly #paths: ProjectPaths;
  /** What each task was last seen to run, for when a pipe cuts that off. */
  readonly #steps = new Map<string, Invocation[]>();
  readonly #foldersWithoutTasks = new Set<string>();
  #hasThreshold = false;

  constructor(paths: ProjectPaths, rules: LedgerRules) {
    this.#paths = paths;
    this.#rules = rules;
  }

  /** The last command goes first: that it ran shows that those which it needed had passed. */
  runsOf(line: Line, ended: Ended): Map<ShellCommand, Run> {
    const runs = new Map<ShellCommand, Run>();
    let output: LineOutput | undefined;
    for (const command of line.commands.toReversed()) {
      const isCall = !command.isFilter && command.words.length > 0;
      const invocation = isCall && invocationOf(this.#withRelativePaths(command, line.folder));
      if (!invocation) continue;
      const named = this.#rules.named?.find((each) => each.invocation.program === invocation.program);
      if (!named && !invocation.runner && !invocation.task && !mayStartRunner(command)) continue;
      output ??= new LineOutput(line.commands, ended);
      const section = output.sectionOf(command);
      const { lines } = section;
      const { attempt, steps } = this.#attemptOf(command, invocation, section, named?.kind);
      if (!named && attempt.checks.length === 0 && !(invocation.task && isUmbrella(invocation.task))) continue;
      if (hasNotStarted(command, output, section)) continue;
      const ending = endingOf(attempt, output, named?.patterns ?? {});
      if (ending.basis === "summary") output.succeeded(command.needs);
      const given = this.#paths.follow(line.folder, [...command.folders, invocation.folder ?? "."]);
      // The shell was left in a subfolder, and the summaries show that the task ran above it.
      const isLeftThere = given === line.folder && invocation.task && searchesUpward(invocation.task);
      if (isLeftThere && namesNeighbourOf(given, lines.filter(isPassingSummary))) this.#foldersWithoutTasks.add(given);
      const folder = isLeftThere && this.#foldersWithoutTasks.has(given) ? "" : given;
      const { position, turn, source } = line;
      const shown = tailOf(lines.slice(-12).join("\n"), OUTPUT_KEPT);
      runs.set(command, {
        ...ending,
        position,
        turn,
        endedAt: position,
        command: command.words.join(" "),
        line: source,
        folder,
        isOfOtherCode: false,
        invocation,
        steps,
        checks: attempt.checks,
        output: shown,
      });
    }
    // A command that the line's own output shows to have failed kept those that needed it from starting.
    for (const command of runs.keys()) {
      const needed = command.needs.map(({ words }) => words.join(" "));
      const stops = (run?: Run): unknown =>
        run?.result === "failed" || run?.failedWith?.every((other) => needed.includes(other));
      if (command.needs.some((each) => stops(runs.get(each)))) runs.delete(command);
    }
    return runs;
  }

  /** `pytest /srv/shop/tests` is `pytest tests`, for a shell in /srv/shop. */
  #withRelativePaths(command: ShellCommand, start: string): ShellCommand {
    const [program = "", ...args] = command.words;
    if (!args.some(isAbsolute)) return command;
    const folder = this.#paths.follow(start, command.folders);
    const relative = (arg: string): string => {
      const path = isAbsolute(arg) ? this.#paths.resolve(folder, arg) : arg;
      return path !== arg && isWithin(path, folder) ? `./${pathFrom(folder, path)}` : arg;
    };
    return { ...command, words: [program, ...args.map(relative)] };
  }

  #attemptOf(
    command: ShellCommand,
    invocation: Invocation,
    section: Section,
    kind: Kind | undefined,
  ): { attempt: Attempt; steps: Invocation[] } {
    const { task, program } = invocation;
    const isUnfamiliar = !task && !invocation.runner;
    // What another check of the line may have printed, or what was read from a file, says nothing of what this one is.
    const mayBeOthers = [...section.before, ...section.after].some((other) => {
      const { task: otherTask, runner } = invocationOf(other) ?? {};
      return otherTask || runner || (isUnfamiliar && showsFile(other));
    });
    const { lines, summaries } = mayBeOthers ? { lines: [], summaries: [] } : section;
    const seen = task || (isUnfamiliar && summaries.length > 0) ? stepsOf(task, lines) : [];
    const known = this.#steps.get(program) ?? [];
    // With arguments, a task prints them as part of its last step.
    if (seen.length >= known.length && task?.args.length === 0) this.#steps.set(program, seen);
    const steps = seen.length >= known.length ? seen : known;
    const heard = (invocation.runner ? [] : summaries)
      .filter((summary) => showsItself(summary, lines, task && kindByName(task)))
      .map(({ runner }) => runner);
    const checks = checksOf(invocation, steps, heard);
    // A hook may test only what was staged.
    const isPart = task
      ? this.#rules.parts?.includes(task.name)
      : lines.some((line) => /lint-staged|related/i.test(line));
    for (const check of isPart ? checks : []) check.isWhole = false;
    if (kind && !checks.some((check) => check.kind === kind && check.isWhole)) {
      checks.push({ kind, isWhole: this.#rules.named?.some((each) => sameCall(each.invocation, invocation)) ?? false });
    }
    this.#hasThreshold ||= section.lines.some((line) => THRESHOLD.test(line));
    return { attempt: { command, invocation, checks, section, hasThreshold: this.#hasThreshold }, steps };
  }
}

function showsFile({ words, input }: ShellCommand): boolean {
  return input === undefined && /^(?:cat|bat|head|tail|less|grep|rg|sed|awk|jq|gh|Get-Content)$/.test(words[0] ?? "");
}

function hasNotStarted(command: ShellCommand, output: LineOutput, { lines, summaries }: Section): boolean {
  const isRefused =
    summaries.every(({ runner, passedAt }) => runner.verdictWords && passedAt === undefined) && lines.length < 15;
  return (
    (isRefused && !lines.some(namesFailedTest) && lines.some((line) => NO_SUCH_CALL.test(line))) ||
    command.needs.some((each) => output.statusOf(each) === "not zero")
  );
}

function sameCall(a: Invocation, b: Invocation): boolean {
  return a.program === b.program && a.targets.join() === b.targets.join() && a.isFiltered === b.isFiltered;
}
