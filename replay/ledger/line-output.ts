// One shell line and its result: which of its commands printed what, and which are known to have succeeded.

import { anyOf } from "../toolchains/toolchain.ts";
import { CLIENTS } from "../transcripts/clients/table.ts";
import { CUT_MARK } from "../wording/shorten.ts";
import { onlyShows, programOf, type ShellCommand } from "./shell/command.ts";
import { linesOf, type RunnerSummary, summariesIn } from "./summaries.ts";
import { failedTasksIn, taskOf } from "./tasks.ts";

export interface Ended {
  output: string;
  /** Undefined where the format does not give it. */
  exitCode?: number;
  isError: boolean;
}

/** The lines that may be one command's, and the other commands that may have printed among them. */
export interface Section {
  lines: string[];
  summaries: RunnerSummary[];
  before: ShellCommand[];
  after: ShellCommand[];
}

/** How much of a command's output reached the transcript: all, its end, every sign of failure, or some part. */
export type View = "whole" | "tail" | "part";

const CLIENT_CUT = anyOf(...CLIENTS.map(({ cutMark }) => cutMark));
const CLIENT_PREVIEW = new RegExp(anyOf(...CLIENTS.map(({ previewMark }) => previewMark)), "m");
/** Commands that neither fail in practice nor print anything. */
const QUIET = new Set(["", "export", "set", "unset", "sleep", "mkdir", "true", ":", "echo", "printf", "popd"]);
/** Commands that print only when they fail. */
const MOVING = new Set(["cd", "pushd", "source", "."]);
const STATUS_VARIABLE = /\$(?:\?|\{\?\}|\{?(?:PIPESTATUS\[0\]|pipestatus\[1\])\}?)/;

export class LineOutput {
  readonly commands: ShellCommand[];
  readonly ended: Ended;
  readonly lines: string[];
  /** For each `echo` whose text was found, the index of its line. They cut the output into sections. */
  readonly #echoes = new Map<ShellCommand, number>();
  readonly #statuses = new Map<ShellCommand, "zero" | "not zero">();

  constructor(commands: ShellCommand[], ended: Ended) {
    this.commands = commands;
    this.ended = ended;
    this.lines = linesOf(ended.output.replace(/^Exit code \d+\n?/, ""));
    if (ended.exitCode === 0) this.succeeded(commands.filter(({ decidesStatus }) => decidesStatus));
    this.#findEchoes();
    if (!ended.exitCode) return;
    const deciding = commands.filter(({ decidesStatus }) => decidesStatus);
    const named = deciding.length > 1 ? failedTasksIn(this.lines) : [];
    const [culprit, another] = deciding.filter(({ words }) => named.includes(taskOf(words)?.name ?? "-"));
    if (culprit && !another) this.succeeded(culprit.needs);
    this.#blame(culprit && !another ? [culprit] : deciding, true);
  }

  statusOf(command: ShellCommand): "zero" | "not zero" | undefined {
    return this.#statuses.get(command);
  }

  /** If the line failed and this command may be why: the others that may be. */
  suspectsBeside(command: ShellCommand): ShellCommand[] | undefined {
    if (!this.ended.exitCode || this.commands.some(({ rescues }) => rescues.length > 0)) return undefined;
    const suspects = this.commands.filter(
      (each) => each.decidesStatus && !this.#statuses.has(each) && this.#couldFail(each),
    );
    return suspects.includes(command) ? suspects.filter((each) => each !== command) : undefined;
  }

  succeeded(commands: ShellCommand[]): void {
    for (const command of commands) if (!command.isObscured) this.#statuses.set(command, "zero");
  }

  sectionOf(command: ShellCommand): Section {
    const index = this.commands.indexOf(command);
    const from = this.commands.findLastIndex((each, at) => at < index && this.#echoes.has(each));
    const to = this.commands.findIndex((each, at) => at > index && this.#echoes.has(each));
    const lineOf = (at: number): number | undefined => this.#echoes.get(this.commands[at] as ShellCommand);
    const printers = (some: ShellCommand[]): ShellCommand[] =>
      some.filter(
        (each) => !each.isFilter && !isQuiet(each) && !MOVING.has(each.words[0] ?? "") && !readsLogOf(each, command),
      );
    const lines = this.lines.slice((lineOf(from) ?? -1) + 1, lineOf(to));
    return {
      lines,
      summaries: summariesIn(lines),
      before: printers(this.commands.slice(from + 1, index)),
      after: printers(this.commands.slice(index + 1, to < 0 ? undefined : to)),
    };
  }

  /** What came after the line's last word. Some clients put all that went to standard error there. */
  get stray(): string[] {
    // Of `&& echo OK || echo FAILED`, only one is heard.
    const speaker = this.commands.findLast((each) => this.#echoes.has(each) || !isQuiet(each));
    const last = speaker && this.#echoes.get(speaker);
    return last === undefined ? [] : this.lines.slice(last + 1);
  }

  viewOf(command: ShellCommand, shownLines: number): View {
    const { output } = this.ended;
    const reader = this.commands.find((each) => readsLogOf(each, command));
    // With a second target, such as 2>/dev/null, the log has only a part.
    const isLogged = reader !== undefined && command.hidesOutput && new Set(command.writes).size === 1;
    if (CLIENT_PREVIEW.test(output) || (!isLogged && (command.hidesOutput || command.hidesErrors))) return "part";
    const filters = [...command.filters];
    if (isLogged) filters.push({ ...reader, words: reader.words.slice(0, -1) }, ...reader.filters);
    const isCut = CUT_MARK.test(output) || CLIENT_CUT.test(output);
    // Blank lines count toward a limit, and are often trimmed from a result.
    const blank = output.split("\n").length - this.lines.length + 2;
    const views = filters.map((filter) => viewThrough(filter, isCut ? Infinity : shownLines + blank));
    if (views.includes("part")) return "part";
    return isCut || views.includes("tail") ? "tail" : "whole";
  }

  #findEchoes(): void {
    let next = 0;
    for (const command of this.commands) {
      const [name, ...args] = command.words;
      if (name !== "echo" || command.isObscured || command.hidesOutput || command.filters.length > 0) continue;
      const text = args
        .filter((arg, index) => index > 0 || !/^-[neE]+$/.test(arg))
        .join(" ")
        .replaceAll("\\n", "")
        .trim();
      const [opening = "", ...more] = text.split(/\$(?:\?|\{[^}]*\}|\w+(?:\[\d\])?|\([^)]*\))/);
      const isStatus = more.length === 1 && STATUS_VARIABLE.test(text);
      if (!opening && !isStatus) continue;
      const statusIn = (line: string): string => line.slice(opening.length, line.length - (more[0]?.length ?? 0));
      const matches = (line: string): boolean =>
        more.length === 0 ? line === text : line.startsWith(opening) && (!isStatus || /^\d+$/.test(statusIn(line)));
      // A bare number could be anybody's, so it must be the last thing printed.
      const first = opening ? next : Math.max(next, this.lines.length - 1);
      const at = this.lines.findIndex((line, index) => index >= first && matches(line));
      if (at < 0) continue;
      next = at + 1;
      this.#echoes.set(command, at);
      this.succeeded(command.needs);
      this.#blame(command.rescues, false);
      if (!isStatus) continue;
      const subjects = /pipestatus/i.test(text) ? command.follows.stages.slice(0, 1) : command.follows.heard;
      if (statusIn(this.lines[at] ?? "") === "0") this.succeeded(subjects);
      else this.#blame(subjects, false);
    }
  }

  /** One of these failed. If only one of them could have, it was that one. */
  #blame(commands: ShellCommand[], isLinesStatus: boolean): void {
    const suspects = commands.filter((each) => !this.#statuses.has(each) && this.#couldFail(each));
    const [only, another] = suspects;
    // After `a || b`, the status may be that of a command that decides nothing.
    const hasRescue = isLinesStatus && this.commands.some(({ rescues }) => rescues.length > 0);
    if (only && !another && !hasRescue) this.#statuses.set(only, "not zero");
  }

  #couldFail(command: ShellCommand): boolean {
    const name = command.words[0] ?? "";
    if (MOVING.has(name))
      return this.lines.some(
        (line) =>
          /no such file|not a directory|cannot find path|can't cd/i.test(line) &&
          line.includes(name === "." || name === "source" ? (command.words[1] ?? "") : "cd"),
      );
    return !isQuiet(command) && !onlyShows(command);
  }
}

function isQuiet({ words }: ShellCommand): boolean {
  return QUIET.has(words[0] ?? "");
}

/** `npm test > test.log; tail test.log` */
function readsLogOf({ words }: ShellCommand, { writes }: ShellCommand): boolean {
  return /^(?:cat|tail|head|grep)$/.test(words[0] ?? "") && writes.includes(words.at(-1) ?? "");
}

function viewThrough({ words: [program, ...args], hidesOutput }: ShellCommand, shownLines: number): View {
  const name = programOf(program);
  if (hidesOutput) return "part";
  if (name === "tee" || name === "cat") return "whole";
  if (name !== "head" && name !== "tail") return "part";
  const limit = args.length === 0 ? 10 : Number(/^(?:-n ?|--lines=|-)(\d+)$/.exec(args.join(" "))?.[1]);
  if (shownLines < limit) return "whole";
  return name === "tail" && limit > 0 ? "tail" : "part";
}
