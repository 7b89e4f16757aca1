// Finds a transcript's ledger in one pass over its entries.

import { ANY_MARK } from "../secrets/span.ts";
import { asShellCall, isPlainLook, withStatedExit } from "../transcripts/content.ts";
import { editsByTool, editsInPatch } from "../transcripts/edits.ts";
import { type Subagent, Subagents } from "../transcripts/subagents.ts";
import type { Call, Edit, Entry, Result, Session } from "../transcripts/transcript.ts";
import { ChangeLog, SUBAGENT } from "./change-log.ts";
import { isPrebuilt, suitesIn } from "./checks.ts";
import { type Change, isAuthored, type Ledger, type LedgerRules, type Placed, type Run } from "./ledger.ts";
import { type Ended, LineOutput } from "./line-output.ts";
import { foldersAbove, isAbsolute, isTemporary, ProjectPaths } from "./paths.ts";
import { UNKNOWN } from "./results.ts";
import { type Line, RunFinder } from "./run-finder.ts";
import { newCommand, programOf, type ShellCommand } from "./shell/command.ts";
import { parsePosix } from "./shell/posix.ts";
import { parsePowerShell } from "./shell/powershell.ts";
import { editsByCommand } from "./shell-edits.ts";
import { mayHideCheck } from "./unseen.ts";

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

/** What one command does, in order. Its run comes after its own `--fix`, and speaks for the fixed code. */
const PHASES = ["edits", "run", "rest"] as const;

const STATUS_RESULTS = { zero: "passed", "not zero": "failed" } as const;

/** The commands of a line share the gap between its entry and the next. */
function positionIn({ position, commands }: Line, index: number, phase: (typeof PHASES)[number]): number {
  return position + (index * PHASES.length + PHASES.indexOf(phase)) / (commands.length * PHASES.length);
}

/** A line that went to the background, and what has been heard of it. */
interface Pending {
  line: Line;
  runs: Map<ShellCommand, Run>;
  output: string;
  exitCode?: number;
}

class Keeper {
  readonly ledger: Ledger = {
    runs: [],
    changes: [],
    weakenings: [],
    blindSpots: [],
    suites: new Set(),
    unreadLines: 0,
  };
  /** The folder of the latest commit. */
  committedIn = "";
  readonly #rules: LedgerRules;
  readonly #paths: ProjectPaths;
  readonly #finder: RunFinder;
  readonly #changes: ChangeLog;
  readonly #subagents = new Subagents();
  /** An id may be used again, so each has a queue. */
  readonly #calls = new Map<string, Call[]>();
  readonly #background = new Map<string, Pending>();
  /** Programs that this session has built, in order to try them. */
  readonly #built = new Set<string>();
  /** Where a new shell starts, and where one that stays open has got to, in formats that do not record it. */
  readonly #start: string;
  #folder: string;
  /** Those that hold a file which a tool has named by its full path. */
  readonly #knownFolders = new Set<string>();
  #stash: Change | undefined;

  constructor(root: string | undefined, cwd: string | undefined, rules: LedgerRules) {
    this.#rules = rules;
    this.#paths = new ProjectPaths(root);
    this.#finder = new RunFinder(this.#paths, rules);
    this.#changes = new ChangeLog(this.ledger, this.#paths, rules);
    this.#start = cwd ? this.#paths.resolve("", cwd) : "";
    this.#folder = this.#start;
  }

  read(entry: Entry, position: number, turn: number): void {
    const at = { position, turn };
    this.#delegated(this.#subagents.until(entry), at);
    switch (entry.type) {
      case "call":
        for (const suite of suitesIn(entry.command ?? entry.path ?? "")) this.ledger.suites.add(suite);
        if (entry.path) this.#noteLookAt(entry.path);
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
        for (const edit of entry.edits ?? editsInPatch(entry.patch)) this.#changes.add(edit, "", at);
        break;
      case "unread":
        this.#changes.add({ action: "unseen", by: entry.what }, "", at);
        break;
      case "session-start":
        this.#folder = this.#start;
        break;
      case "task-end":
        if (entry.exitCode !== undefined) this.#settle(entry.id, { output: "", exitCode: entry.exitCode }, position);
    }
  }

  #noteLookAt(path: string): void {
    this.#changes.noteLookAt(path);
    if (isAbsolute(path))
      for (const folder of foldersAbove(this.#paths.resolve("", path))) this.#knownFolders.add(folder);
  }

  endTurn(turn: number): void {
    this.#changes.endTurn(turn);
    this.#stash = undefined;
    this.#calls.clear();
  }

  #result(result: Result, at: Placed): void {
    const calls = (result.calls ?? [result.id]).flatMap((id) => this.#calls.get(id)?.shift() ?? []);
    if (result.status === "denied") return;
    for (const call of calls) {
      if (call.command !== undefined || result.status !== "ok") continue;
      this.#delegated(this.#subagents.during(call, result), at);
      for (const edit of editsByTool(call, result)) this.#changes.add(edit, this.#folderOf(call.cwd), at);
    }
    const shells = calls.filter(({ command }) => command);
    const [first] = shells;
    if (!first || shells.every(({ command = "" }) => isPlainLook(command) && !this.#isNamed(command))) return;
    const source = shells.map(({ command }) => command).join("\n");
    const line = this.#lineOf(source, this.#folderOf(first.cwd), at, first.shell);
    if (this.#wentBackToStart(line, first.cwd !== undefined)) line.folder = this.#start;
    this.#shell(line, { ...result, isError: result.status === "error" }, result.task);
    const staysOpen = first.cwd === undefined && result.status === "ok";
    if (staysOpen) this.#folder = this.#paths.follow(line.folder, line.commands.at(-1)?.folders ?? []);
    if (result.leavesFolder) this.#folder = this.#start;
  }

  /**
   * Some clients start each command afresh without saying so, and some record the folder that the command ended in.
   * A `cd` that only makes sense from the session's own folder shows it.
   */
  #wentBackToStart({ folder, commands }: Line, isRecorded: boolean): boolean {
    const steps = commands.find(({ folders }) => folders.length > 0)?.folders.slice(0, 1);
    if (!steps || folder === this.#start) return false;
    const [fromHere = "", fromStart = ""] = [folder, this.#start].map((each) => this.#paths.follow(each, steps));
    return (
      !this.#knownFolders.has(fromHere) && (fromStart === folder || (!isRecorded && this.#knownFolders.has(fromStart)))
    );
  }

  #delegated(subagents: Subagent[], at: Placed): void {
    if (subagents.some(({ mayRunChecks }) => mayRunChecks)) this.ledger.blindSpots.push({ position: at.position });
    if (subagents.some(({ mayEdit }) => mayEdit)) this.#changes.add({ action: "unseen", by: SUBAGENT }, "", at);
  }

  #isNamed(line: string): boolean {
    const [program = ""] = line.split(" ", 1);
    return this.#rules.named?.some(({ invocation }) => invocation.program.startsWith(program)) ?? false;
  }

  #folderOf(cwd: string | undefined): string {
    return cwd === undefined ? this.#folder : this.#paths.follow("", [cwd]);
  }

  #lineOf(source: string, folder: string, at: Placed, shell?: Call["shell"]): Line {
    // A mask has a space in it, and stands for one word.
    const words = source.replaceAll(ANY_MARK, "[key]");
    const commands = shell === "powershell" ? parsePowerShell(words) : parsePosix(words);
    if (!commands) {
      this.ledger.unreadLines += 1;
      this.#changes.add({ action: "unseen", by: "a command that could not be read" }, folder, at);
    }
    return { ...at, source, folder, commands: commands ?? [] };
  }

  #shell(line: Line, ended: Ended, task?: string): void {
    const runs = this.#finder.runsOf(line, task ? { output: "", isError: false } : ended);
    for (const run of runs.values()) run.isOfOtherCode = this.#changes.holdsOtherCode(run.folder);
    for (const [index, command] of line.commands.entries()) {
      const at = { position: positionIn(line, index, "edits"), turn: line.turn };
      const folder = this.#paths.follow(line.folder, command.folders);
      const run = runs.get(command);
      const spelled = command.words.join(" ");
      const edits = this.#editsOf(command, runs, ended.output);
      if (!this.#popsOwnStash(spelled)) for (const edit of edits) this.#changes.add(edit, folder, at);
      if (/^git stash(?: push| -|$)/.test(spelled) && edits.length > 0) this.#stash = this.ledger.changes.at(-1);
      if (spelled.startsWith("git add ")) this.#changes.noteStaged(command.words.slice(2), folder, line.turn);
      if (/^git commit\b/.test(spelled) && !ended.isError) {
        this.#changes.isCommitted = true;
        this.committedIn = folder;
      }
      if (mayHideCheck(command, runs, edits, ended.output)) {
        const status = task ? undefined : new LineOutput(line.commands, ended).statusOf(command);
        const result = status ? STATUS_RESULTS[status] : "unknown";
        this.ledger.blindSpots.push({ position: positionIn(line, index, "rest"), command: spelled, result });
      }
      this.#followBuilds(command, run, edits);
      if (!run) continue;
      // A folder beside the project may be the project, under another name.
      if (run.isOfOtherCode && !isTemporary(run.folder)) this.ledger.blindSpots.push({ position: at.position });
      this.#changes.noteRun(run, ended.output);
      const position = positionIn(line, index, "run");
      this.ledger.runs.push(Object.assign(run, { position, endedAt: task ? Infinity : position }, task ? UNKNOWN : {}));
    }
    if (task && runs.size > 0) this.#background.set(task, { line, runs, output: "" });
  }

  #editsOf(command: ShellCommand, runs: Map<ShellCommand, Run>, output: string): Edit[] {
    // Where a check's output goes is a log, whatever it is called.
    if (command.isFilter && [...runs.keys()].some(({ filters }) => filters.includes(command))) return [];
    const run = runs.get(command);
    const mayFix = command.words.some((word) => /fix|unsafe/.test(word));
    // A task such as `lint:fix` does what the steps that it printed do.
    if (mayFix && run?.invocation.task && run.steps.length > 0 && run.steps.every(({ runner }) => runner)) {
      const words = run.steps.map(({ program, options }) => [program, ...options].join(" ").split(" "));
      return words.flatMap((step) => editsByCommand(newCommand({ words: step }), output));
    }
    const isVouchedFor = (run && !mayFix) || this.#built.has(programOf(command.words[0]));
    const edits = editsByCommand(run ? { ...command, writes: [] } : command, output);
    return edits.filter(({ action }) => action !== "maybe" || !isVouchedFor);
  }

  #followBuilds({ words }: ShellCommand, run: Run | undefined, edits: Edit[]): void {
    const isBuild = run?.checks.some(({ kind }) => kind === "build");
    if (isBuild && words.includes("-o")) this.#built.add(programOf(words[words.indexOf("-o") + 1]));
    const mayHaveBuilt = run ? run.result !== "failed" : edits.some(({ action }) => action === "maybe");
    if (run && isPrebuilt(run.invocation)) run.isOfOtherCode ||= this.#changes.isUnbuilt;
    else if (mayHaveBuilt) this.#changes.isUnbuilt = false;
  }

  /** A background task's status and its log arrive apart, and in either order. */
  #settle(task: string, heard: Omit<Ended, "isError">, position: number): void {
    const pending = this.#background.get(task);
    if (!pending) return;
    const { line, runs, output: earlier, exitCode = heard.exitCode } = pending;
    const output = heard.output || earlier;
    Object.assign(pending, { output, exitCode });
    if (exitCode === undefined) return;
    for (const [command, ended] of this.#finder.runsOf(line, { output, exitCode, isError: exitCode !== 0 })) {
      const run = runs.get(command);
      if (!run) continue;
      const kept = { position: run.position, isOfOtherCode: run.isOfOtherCode };
      Object.assign(run, ended, kept, { endedAt: Math.min(run.endedAt, position) });
    }
  }

  /** Work that is stashed and popped with no edit between is as it was, and what ran between ran on other code. */
  #popsOwnStash(spelled: string): boolean {
    const { changes, runs } = this.ledger;
    const stash = this.#stash;
    if (!stash || changes.at(-1) !== stash || !/^git stash (?:pop|apply)/.test(spelled)) return false;
    changes.pop();
    while ((runs.at(-1)?.position ?? -1) > stash.position) runs.pop();
    this.#stash = undefined;
    return true;
  }
}
