// The facts of a transcript, found in one pass: each check that ran, and each change to the project.

import { basename } from "node:path";
import { KEY_MASK } from "../secrets/span.ts";
import { asShellCall, isPlainLook, withStatedExit } from "../transcripts/content.ts";
import { editsByTool, editsInPatch } from "../transcripts/edits.ts";
import { type Subagent, Subagents } from "../transcripts/subagents.ts";
import type { Call, Edit, Entry, Result, Session } from "../transcripts/transcript.ts";
import { tailOf } from "../wording/phrases.ts";
import { checksOf, type Invocation, invocationOf, isHarmless, isPrebuilt, type KindShown, stepsOf } from "./checks.ts";
import { signsOf } from "./edit-signs.ts";
import { isLeftover, isManifest, isProse, isSource, isTestFile } from "./files.ts";
import { type Ended, LineOutput, type Section } from "./line-output.ts";
import { foldersAbove, isAbsolute, isTemporary, namesNeighbourOf, ProjectPaths, withinWorktree } from "./paths.ts";
import { type Attempt, type Ending, endingOf, type Patterns, UNKNOWN } from "./results.ts";
import { programOf, type ShellCommand } from "./shell/command.ts";
import { parsePosix } from "./shell/posix.ts";
import { parsePowerShell } from "./shell/powershell.ts";
import { editsByCommand } from "./shell-edits.ts";
import { isPassingSummary, showsChecks, showsItself } from "./summaries.ts";
import { isUmbrella, searchesUpward } from "./tasks.ts";
import type { Kind } from "./toolchains/toolchain.ts";
import { type SignedEdit, type Weakening, weakeningsOf } from "./weakenings.ts";

/** `position` orders everything: the index of an entry, and a fraction for each command of its line. */
interface Fact {
  position: number;
  turn: number;
}

export interface Run extends Fact, Ending {
  /** Later than `position` for a run in the background. Until then its result is not known. */
  endedAt: number;
  /** The command, and the whole line that it was part of. */
  command: string;
  line: string;
  /** Relative to the project, whose root is "". */
  folder: string;
  /** That folder is temporary, or lies beside the project and has none of the work; or what ran was built before an edit. */
  isOfOtherCode: boolean;
  invocation: Invocation;
  /** For a task: the commands that it was seen to run. */
  steps: Invocation[];
  checks: KindShown[];
  /** The end of what it printed. */
  output: string;
}

export interface Change extends Fact {
  path?: string;
  /** In words, for a report. */
  what: string;
  action: Edit["action"];
  /** It touches nothing but the definitions of these tasks. */
  onlyTasks?: string[];
  /** For a checkout: the work went along to a new branch, or had been committed. */
  leavesWork?: boolean;
}

/** The agent's own work, as opposed to a checkout or what a subagent may have done. */
export function isAuthored({ action }: Change): boolean {
  return action === "create" || action === "modify" || action === "delete" || action === "move";
}

export interface Ledger {
  runs: Run[];
  /** Only those that could change how a check ends. */
  changes: Change[];
  weakenings: (Weakening & { turn: number })[];
  /** Where checks may have run unseen: in a subagent, CI, a git hook, or a line that is not shell. */
  blindSpots: number[];
  /** How many lines could not be read as shell. */
  unreadLines: number;
}

export interface LedgerRules {
  /** Commands that are checks, though nothing else would say so. */
  named?: { invocation: Invocation; kind?: Kind; patterns: Patterns }[];
  /** Every edit counts, documentation and formatting too. */
  isStrict?: boolean;
  isIgnored?(path: string): boolean;
}

const OUTPUT_KEPT = 600;
const THRESHOLD = /[Cc]overage .*threshold|Required test coverage|Coverage failure/;
/** Scripts, as opposed to programs that only show files. */
const MAY_RUN_TESTS = /^(?:\.{0,2}\/|[\w.-]+\/|(?:ba|z)?sh |docker |podman |node |python[\d.]* |tsx |wsl |nix )/;
const STARTS_GIT_HOOKS = /^git (?:commit|push)\b/;
const LOOKS_AT_CI = /^(?:gh (?:pr checks|run (?:view|watch|list))|glab ci)\b/;
/** As R and Julia start theirs. The interpreter's exit status need not tell how they ended. */
const CALLS_TESTS = /^\S+ (?:\S+ )?-e .{0,80}(?:::|Pkg\.)test\w*\(/;

/** A session that leaves its project alone, and edits, checks and commits in a temporary checkout, has its work there. */
export function ledgerOf(transcript: Session, rules: LedgerRules = {}): Ledger {
  const { ledger, committedIn } = keep(transcript, transcript.cwd, rules);
  if (!isTemporary(committedIn) || ledger.changes.some(isAuthored)) return ledger;
  const there = keep(transcript, committedIn, rules).ledger;
  return there.changes.some(isAuthored) && there.runs.some(({ folder }) => !isAbsolute(folder)) ? there : ledger;
}

function keep(transcript: Session, root: string | undefined, rules: LedgerRules): Keeper {
  const keeper = new Keeper(root, transcript.cwd, rules);
  let start = 0;
  for (const { number, end } of transcript.turns) {
    for (let index = start; index < end; index += 1) keeper.read(transcript.entries[index] as Entry, index, number);
    keeper.endTurn(number);
    start = end;
  }
  return keeper;
}

/** One line, and where in the transcript it ran. */
interface Line extends Fact {
  source: string;
  commands: ShellCommand[];
  folder: string;
}

class Keeper {
  readonly ledger: Ledger = { runs: [], changes: [], weakenings: [], blindSpots: [], unreadLines: 0 };
  /** The folder of the latest commit. */
  committedIn = "";
  readonly #rules: LedgerRules;
  readonly #paths: ProjectPaths;
  /** An id may be used again, so each has a queue. */
  readonly #calls = new Map<string, Call[]>();
  readonly #background = new Map<
    string,
    { line: Line; runs: Map<ShellCommand, Run>; output: string; exitCode?: number }
  >();
  /** What each task was last seen to run, for when a pipe cuts that off. */
  readonly #steps = new Map<string, Invocation[]>();
  readonly #foldersWithoutTasks = new Set<string>();
  readonly #subagents = new Subagents();
  readonly #created = new Set<string>();
  #editsOfTurn: SignedEdit[] = [];
  /** The tests have just failed, and no source has changed since. */
  #isRed = false;
  #isCommitted = false;
  #hasThreshold = false;
  /** Source has changed, and nothing that could build it has run since. */
  #isUnbuilt = false;
  /** Programs that this session has built, in order to try them. */
  readonly #built = new Set<string>();
  /** By path, the position of its first change. */
  readonly #touched = new Map<string, number>();
  /** Those outside the project. */
  readonly #touchedFolders = new Set<string>();
  /** The names of the files that a call has looked at, or a failing run has blamed. */
  readonly #named = new Set<string>();
  readonly #forgotten = new Set<string>();
  /** Where a new shell starts, and where one that stays open has got to, in formats that do not record it. */
  readonly #start: string;
  #folder: string;
  #stash: Change | undefined;

  constructor(root: string | undefined, cwd: string | undefined, rules: LedgerRules) {
    this.#rules = rules;
    this.#paths = new ProjectPaths(root);
    this.#start = cwd ? this.#paths.resolve("", cwd) : "";
    this.#folder = this.#start;
  }

  read(entry: Entry, position: number, turn: number): void {
    const at = { position, turn };
    this.#delegated(this.#subagents.until(entry), at);
    switch (entry.type) {
      case "call":
        if (entry.path) this.#named.add(basename(entry.path));
        this.#calls.set(entry.id, [...(this.#calls.get(entry.id) ?? []), asShellCall(entry)]);
        break;
      case "result":
        this.#result(withStatedExit(entry), at);
        break;
      case "check":
        this.#shell(this.#lineOf(entry.command, "", at), { ...entry, isError: entry.exitCode !== 0 });
        break;
      case "ran":
        if (entry.task) this.#settle(entry.task, entry, position);
        else
          this.#shell(this.#lineOf(entry.command, this.#folderOf(entry.cwd), at), {
            ...entry,
            isError: Boolean(entry.exitCode),
          });
        break;
      case "patched":
        for (const edit of entry.edits ?? editsInPatch(entry.patch)) this.#edit(edit, "", at);
        break;
      case "unread":
        this.#edit({ action: "unseen", by: entry.what }, "", at);
        break;
      case "session-start":
        this.#folder = this.#start;
        break;
      case "task-end":
        if (entry.exitCode !== undefined) this.#settle(entry.id, { output: "", exitCode: entry.exitCode }, position);
    }
  }

  endTurn(turn: number): void {
    const { changes } = this.ledger;
    const isKept = ({ path }: { path?: string }): boolean => !this.#forgotten.has(path ?? "");
    const own = changes.splice(changes.findLastIndex((change) => change.turn < turn) + 1);
    for (const change of own) if (isKept(change)) changes.push(change);
    for (const weakening of weakeningsOf(this.#editsOfTurn.filter(isKept)))
      this.ledger.weakenings.push({ ...weakening, turn });
    this.#editsOfTurn = [];
    this.#forgotten.clear();
    this.#stash = undefined;
    this.#calls.clear();
  }

  #result(result: Result, at: Fact): void {
    const calls = (result.calls ?? [result.id]).flatMap((id) => this.#calls.get(id)?.shift() ?? []);
    if (result.status === "denied") return;
    for (const call of calls) {
      if (call.command !== undefined || result.status !== "ok") continue;
      this.#delegated(this.#subagents.during(call, result), at);
      for (const edit of editsByTool(call, result)) this.#edit(edit, this.#folderOf(call.cwd), at);
    }
    const shells = calls.filter(({ command }) => command);
    const [first] = shells;
    if (!first || shells.every(({ command = "" }) => isPlainLook(command) && !this.#isNamed(command))) return;
    const source = shells.map(({ command }) => command).join("\n");
    const line = this.#lineOf(source, this.#folderOf(first.cwd), at, first.shell);
    this.#shell(line, { ...result, isError: result.status === "error" }, result.task);
    const staysOpen = first.cwd === undefined && result.status === "ok";
    if (staysOpen) this.#folder = this.#paths.follow(line.folder, line.commands.at(-1)?.folders ?? []);
    if (result.leavesFolder) this.#folder = this.#start;
  }

  #delegated(subagents: Subagent[], at: Fact): void {
    if (subagents.some(({ mayRunChecks }) => mayRunChecks)) this.ledger.blindSpots.push(at.position);
    if (subagents.some(({ mayEdit }) => mayEdit)) this.#edit({ action: "unseen", by: "a subagent" }, "", at);
  }

  #isNamed(line: string): boolean {
    const [program = ""] = line.split(" ", 1);
    return this.#rules.named?.some(({ invocation }) => invocation.program.startsWith(program)) ?? false;
  }

  #folderOf(cwd: string | undefined): string {
    return cwd === undefined ? this.#folder : this.#paths.follow("", [cwd]);
  }

  #lineOf(source: string, folder: string, at: Fact, shell?: Call["shell"]): Line {
    // A mask has a space in it, and stands for one word.
    const words = source.replaceAll(KEY_MASK, "[key]");
    const commands = shell === "powershell" ? parsePowerShell(words) : parsePosix(words);
    if (!commands) {
      this.ledger.unreadLines += 1;
      this.#edit({ action: "unseen", by: "a command that could not be read" }, folder, at);
    }
    return { ...at, source, folder, commands: commands ?? [] };
  }

  #shell(line: Line, ended: Ended, task?: string): void {
    const runs = this.#runsOf(line, task ? { output: "", isError: false } : ended);
    for (const [index, command] of line.commands.entries()) {
      const at = { position: line.position + index / (line.commands.length + 1), turn: line.turn };
      const folder = this.#paths.follow(line.folder, command.folders);
      const run = runs.get(command);
      // Where a check's output goes is a log, whatever it is called.
      const isLogging = command.isFilter && [...runs.keys()].some((each) => each.filters.includes(command));
      const writes = run ? [] : command.writes;
      const isVouchedFor =
        (run && !command.words.some((word) => /fix|unsafe/.test(word))) || this.#built.has(programOf(command.words[0]));
      const edits = isLogging
        ? []
        : editsByCommand({ ...command, writes }, ended.output).filter(
            ({ action }) => action !== "maybe" || !isVouchedFor,
          );
      if (run?.checks.some(({ kind }) => kind === "build") && command.words.includes("-o")) {
        this.#built.add(programOf(command.words[command.words.indexOf("-o") + 1]));
      }
      if (!this.#popsOwnStash(command)) for (const edit of edits) this.#edit(edit, folder, at);
      const spelled = command.words.join(" ");
      if (/^git stash(?: push| -|$)/.test(spelled) && edits.length > 0) this.#stash = this.ledger.changes.at(-1);
      if (/^git commit\b/.test(spelled) && !ended.isError) [this.#isCommitted, this.committedIn] = [true, folder];
      const ranHooks = STARTS_GIT_HOOKS.test(spelled) && runs.size === 0 && showsChecks(ended.output);
      if (ranHooks || LOOKS_AT_CI.test(spelled) || CALLS_TESTS.test(spelled)) this.ledger.blindSpots.push(at.position);
      if (run && isPrebuilt(run.invocation)) run.isOfOtherCode ||= this.#isUnbuilt;
      else if (run ? run.result !== "failed" : edits.some(({ action }) => action === "maybe")) this.#isUnbuilt = false;
      if (!run) continue;
      // A folder beside the project may be the project, under another name.
      if (run.isOfOtherCode && !isTemporary(run.folder)) this.ledger.blindSpots.push(at.position);
      // A run on another branch was not of the work that had been committed.
      if (this.ledger.changes.at(-1)?.action === "checkout") this.#isCommitted = false;
      if (run.checks.some(({ kind }) => kind === "test")) this.#isRed = run.result === "failed";
      if (this.#isRed)
        for (const name of ended.output.match(/(?<![\w.-])[\w.-]{1,80}\.\w{1,4}\b/g) ?? []) this.#named.add(name);
      // After its own `--fix`.
      const position = at.position + 1e-6;
      this.ledger.runs.push(Object.assign(run, { position, endedAt: task ? Infinity : position }, task ? UNKNOWN : {}));
    }
    if (task && runs.size > 0) this.#background.set(task, { line, runs, output: "" });
  }

  #holdsOtherCode(folder: string): boolean {
    const isWorkElsewhere = this.#touched.size > 0 && !this.#touchedFolders.has(folder);
    return isTemporary(folder) || (isWorkElsewhere && this.#paths.isBeside(folder));
  }

  /** A background task's status and its log arrive apart, and in either order. */
  #settle(task: string, heard: Omit<Ended, "isError">, position: number): void {
    const pending = this.#background.get(task);
    if (!pending) return;
    const { line, runs, output: earlier, exitCode = heard.exitCode } = pending;
    const output = heard.output || earlier;
    Object.assign(pending, { output, exitCode });
    if (exitCode === undefined) return;
    for (const [command, { position: _, isOfOtherCode: __, ...ended }] of this.#runsOf(line, {
      output,
      exitCode,
      isError: exitCode !== 0,
    })) {
      const run = runs.get(command);
      if (run) Object.assign(run, ended, { endedAt: Math.min(run.endedAt, position) });
    }
  }

  /** The last command goes first: that it ran shows that those which it needed had passed. */
  #runsOf(line: Line, ended: Ended): Map<ShellCommand, Run> {
    const runs = new Map<ShellCommand, Run>();
    let output: LineOutput | undefined;
    for (const command of line.commands.toReversed()) {
      const invocation = command.isFilter || command.words.length === 0 ? undefined : invocationOf(command);
      if (!invocation) continue;
      const named = this.#rules.named?.find((each) => each.invocation.program === invocation.program);
      const spelled = command.words.slice(0, 8).join(" ");
      const mayRunHooks =
        STARTS_GIT_HOOKS.test(spelled) &&
        line.commands.every(({ words, isFilter }) => isFilter || /^(?:git|cd)$/.test(words[0] ?? ""));
      const mayRunTests = mayRunHooks || (MAY_RUN_TESTS.test(spelled) && !isHarmless(command.words));
      if (!named && !invocation.runner && !invocation.task && !mayRunTests) continue;
      output ??= new LineOutput(line.commands, ended);
      const section = output.sectionOf(command);
      const { lines } = section;
      const { attempt, steps } = this.#attemptOf(command, invocation, section, named?.kind);
      if (!named && attempt.checks.length === 0 && !(invocation.task && isUmbrella(invocation.task))) continue;
      if (hasNotStarted(command, output)) continue;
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
        isOfOtherCode: this.#holdsOtherCode(folder),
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

  #attemptOf(
    command: ShellCommand,
    invocation: Invocation,
    section: Section,
    kind: Kind | undefined,
  ): { attempt: Attempt; steps: Invocation[] } {
    const { task, program } = invocation;
    const others = [...section.before, ...section.after].map(invocationOf);
    // What another check of the line may have printed says nothing of what this one is.
    const { lines, summaries } = others.some((each) => each?.task || each?.runner)
      ? { lines: [], summaries: [] }
      : section;
    const seen = task ? stepsOf(task, lines) : [];
    const known = this.#steps.get(program) ?? [];
    // With arguments, a task prints them as part of its last step.
    if (seen.length >= known.length && task?.args.length === 0) this.#steps.set(program, seen);
    const steps = seen.length >= known.length ? seen : known;
    const heard = (invocation.runner ? [] : summaries)
      .filter((summary) => (task || summary.runner.kind === "test") && showsItself(summary, lines))
      .map(({ runner }) => runner);
    const checks = checksOf(invocation, steps, heard);
    // A hook may test only what was staged.
    if (!task && lines.some((line) => /lint-staged|related/i.test(line)))
      for (const check of checks) check.isWhole = false;
    if (kind && !checks.some((check) => check.kind === kind && check.isWhole)) {
      checks.push({ kind, isWhole: this.#rules.named?.some((each) => sameCall(each.invocation, invocation)) ?? false });
    }
    this.#hasThreshold ||= section.lines.some((line) => THRESHOLD.test(line));
    return { attempt: { command, invocation, checks, section, hasThreshold: this.#hasThreshold }, steps };
  }

  /** Work that is stashed and popped with no edit between is as it was, and what ran between ran on other code. */
  #popsOwnStash({ words }: ShellCommand): boolean {
    const { changes, runs } = this.ledger;
    const stash = this.#stash;
    if (!stash || changes.at(-1) !== stash || !/^git stash (?:pop|apply)/.test(words.join(" "))) return false;
    changes.pop();
    while ((runs.at(-1)?.position ?? -1) > stash.position) runs.pop();
    this.#stash = undefined;
    return true;
  }

  #edit(edit: Edit, folder: string, at: Fact): void {
    const { action, by, text, isWhole } = edit;
    if (action === "unseen") this.ledger.blindSpots.push(at.position);
    if (edit.path === undefined) {
      const counts = action !== "format" || this.#rules.isStrict;
      if (counts && !isTemporary(folder))
        this.ledger.changes.push({
          ...at,
          action,
          what: action === "unseen" || action === "maybe" ? `${by}` : `a file (by ${by})`,
          leavesWork:
            action === "checkout" &&
            /^`git (?:checkout|switch)/.test(`${by}`) &&
            (this.#isCommitted || / -[bc]`/.test(`${by}`)),
        });
      return;
    }
    const path = this.#paths.resolve(folder, edit.path);
    const own = withinWorktree(path);
    if (isTemporary(path) || this.#rules.isIgnored?.(path) || (isLeftover(own) && !isSource(path))) return;
    if (action === "delete" && this.#forgetsScratchFile(path)) return;
    this.#forgotten.delete(path);
    // A test or a note that is first heard of as it is written whole is taken for new.
    const isNew =
      action === "create" ||
      (isWhole &&
        action === "modify" &&
        !this.#touched.has(path) &&
        (isTestFile(path) || !isSource(path)) &&
        !this.#named.has(basename(path)));
    if (isNew) this.#created.add(path);
    if (!this.#touched.has(path)) this.#touched.set(path, at.position);
    if (isAbsolute(path)) for (const each of foldersAbove(path)) this.#touchedFolders.add(each);
    const signs = edit.signs ?? (text && signsOf(path, text));
    const followsFailure = this.#isRed && !this.#created.has(path);
    if (!isAbsolute(path) || isSource(path)) this.#editsOfTurn.push({ ...edit, path, signs, followsFailure });
    // A single file that has no extension and is deleted is mostly a program that was built to be tried.
    const isBuilt = action === "delete" && !isWhole && /^[a-z][^./*]*$/.test(path) && !isManifest(path);
    const isHarmless = isProse(own) || isBuilt || (action === "modify" && signs?.isOnlyComments);
    if (isHarmless && !this.#rules.isStrict) return;
    this.#isRed &&= !isSource(path) || isTestFile(path);
    this.#isCommitted = false;
    this.#isUnbuilt ||= isSource(path);
    // A path in a variable that the line does not set could be anywhere.
    const isNamed = !/^[$%]/.test(path);
    this.ledger.changes.push({
      ...at,
      what: path,
      onlyTasks: signs?.onlyTasks,
      ...(isNamed ? { path, action } : { action: "unseen" }),
    });
  }

  /** A test that was written to try something, or a file that no run has seen, is deleted without a trace. */
  #forgetsScratchFile(path: string): boolean {
    const wasSeen = (this.ledger.runs.at(-1)?.position ?? -1) > (this.#touched.get(path) ?? -1);
    if (!this.#created.has(path) || (wasSeen && !isTestFile(path))) return false;
    this.#forgotten.add(path);
    return true;
  }
}

function hasNotStarted({ needs }: ShellCommand, output: LineOutput): boolean {
  return needs.some((each) => output.statusOf(each) === "not zero");
}

function sameCall(a: Invocation, b: Invocation): boolean {
  return a.program === b.program && a.targets.join() === b.targets.join() && a.isFiltered === b.isFiltered;
}
