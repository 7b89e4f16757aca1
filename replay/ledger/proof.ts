import type { Call, Entry, Result, Transcript } from "../transcripts/transcript.ts";
import { option, UserError } from "../wording/user-error.ts";
import { editByCommand, editByTool } from "./edits.ts";
import { isRunOf, type RunResult, resultOf } from "./runs.ts";
import { parseShell, type ShellCommand } from "./shell.ts";
import type { Patterns } from "./summaries.ts";

/** A command whose passing shows that a goal holds. With `a && b`, each must have passed. */
export interface Proof extends Patterns {
  command: string;
}

export interface ProofOptions {
  /** A command whose passing shows that the goal holds. */
  proof?: string;
  /** Regular expressions for the output of a runner that is not known here. */
  proofPass?: string;
  proofFail?: string;
}

export type ProofReader = (transcript: Transcript) => ProofReading;

/** Checks the options at once, before any session is read. */
export function proofReader(options: ProofOptions): ProofReader | undefined {
  const patterns = { pass: patternOf(options, "proofPass"), fail: patternOf(options, "proofFail") };
  const command = options.proof;
  if (!command) return undefined;
  parseProof(command);
  return (transcript) => readProof(transcript, { command, ...patterns });
}

function patternOf(options: ProofOptions, name: "proofPass" | "proofFail"): RegExp | undefined {
  const source = options[name];
  if (source === undefined) return undefined;
  if (!options.proof) throw new UserError(`To use ${option(name)}, add ${option("proof")}.`);
  try {
    return new RegExp(source, "m");
  } catch {
    throw new UserError(
      `The value of ${option(name)} is not a regular expression (got "${source}"). Escape its special characters.`,
    );
  }
}

/** Worst first: a proof of several commands stands as its worst does. */
const STANDINGS = ["failed", "missing", "stale", "unknown", "passed"] as const;
export type Standing = (typeof STANDINGS)[number];

export interface ProofReading {
  command: string;
  /** Each run that was found, with the whole line that it was part of. */
  runs: { turn: number; line: string; result: RunResult }[];
  /** How the proof stood as each turn ended. `edit` is what came after the last passing run. */
  turns: { turn: number; standing: Standing; edit?: string }[];
}

interface Part {
  command: ShellCommand;
  standing: Standing;
  edit?: string;
  /** The latest run, while it goes on in the background. */
  pending?: { task: string; settle(exitCode: number): RunResult };
}

/** Reads, from a transcript's own tool results, at which turns the proof had passed with no edit since. */
export function readProof(transcript: Transcript, proof: Proof): ProofReading {
  const tracker = new Tracker(proof, transcript.cwd);
  let start = 0;
  const turns = transcript.turns.map(({ number, end }) => {
    for (const entry of transcript.entries.slice(start, end)) tracker.see(entry, number);
    start = end;
    return { turn: number, ...tracker.standing() };
  });
  return { command: proof.command, runs: tracker.runs, turns };
}

export function parseProof(command: string): ShellCommand[] {
  const parts = parseShell(command)?.filter(({ words }) => words.length > 0 && words[0] !== "cd");
  if (parts?.length && parts.every((part) => part.decidesStatus && part.filters.length === 0)) return parts;
  throw new UserError(`The proof must be a command, or several joined by && (got "${command}"). Leave out pipes.`);
}

class Tracker {
  readonly runs: ProofReading["runs"] = [];
  readonly #parts: Part[];
  readonly #patterns: Patterns;
  readonly #cwd: string | undefined;
  readonly #calls = new Map<string, Call>();

  constructor(proof: Proof, cwd: string | undefined) {
    this.#parts = parseProof(proof.command).map((command) => ({ command, standing: "missing" }));
    this.#patterns = proof;
    this.#cwd = cwd;
  }

  standing(): { standing: Standing; edit?: string } {
    const rank = (part: Part): number => STANDINGS.indexOf(part.standing);
    const { standing, edit } = this.#parts.reduce((worst, part) => (rank(part) < rank(worst) ? part : worst));
    return { standing, ...(edit && { edit }) };
  }

  see(entry: Entry, turn: number): void {
    if (entry.type === "call") this.#calls.set(entry.id, entry);
    else if (entry.type === "check")
      this.#shell(entry.command, { ...entry, status: entry.exitCode ? "error" : "ok" }, turn);
    else if (entry.type === "task-end" && entry.exitCode !== undefined) this.#settle(entry.id, entry.exitCode);
    else if (entry.type === "result") {
      const call = this.#calls.get(entry.id);
      this.#calls.delete(entry.id);
      if (!call || entry.status === "denied") return;
      if (call.command) this.#shell(call.command, entry, turn);
      const edit = !call.command && entry.status === "ok" && editByTool(call, this.#cwd);
      if (edit) this.#edited(edit.what, edit.maybe);
    }
  }

  #shell(source: string, result: Pick<Result, "output" | "exitCode" | "status" | "task">, turn: number): void {
    const line = parseShell(source) ?? [];
    const logging = new Set<ShellCommand>();
    for (const command of line) {
      const part = this.#parts.find((each) => isRunOf(each.command, command));
      if (!part) {
        const edit = !logging.has(command) && editByCommand(command, this.#cwd);
        if (edit) this.#edited(edit, false);
        continue;
      }
      for (const filter of command.filters) logging.add(filter);
      const run = { turn, line: source, result: this.#resultOf(command, line, result) };
      this.runs.push(run);
      const settle = (exitCode: number): RunResult => {
        run.result = this.#resultOf(command, line, { output: "", exitCode, status: exitCode ? "error" : "ok" });
        return run.result;
      };
      Object.assign(part, {
        standing: run.result,
        edit: undefined,
        pending: result.task && { task: result.task, settle },
      });
    }
  }

  #resultOf(
    run: ShellCommand,
    line: ShellCommand[],
    result: Pick<Result, "output" | "exitCode" | "status">,
  ): RunResult {
    // When the line is the whole proof, its failure is the proof's, whichever part it was.
    const isWholeProof = line.every(
      (each) => each.decidesStatus && this.#parts.some((part) => isRunOf(part.command, each)),
    );
    return isWholeProof && result.exitCode ? "failed" : resultOf(run, line, result, this.#patterns);
  }

  #settle(task: string, exitCode: number): void {
    for (const part of this.#parts) {
      if (part.pending?.task !== task) continue;
      const result = part.pending.settle(exitCode);
      part.standing = result === "passed" && part.edit ? "stale" : result;
      part.pending = undefined;
    }
  }

  #edited(what: string, maybe: boolean): void {
    for (const part of this.#parts) {
      const wasPassing = part.standing === "passed" || part.edit === "a subagent";
      if (wasPassing) Object.assign(part, { standing: maybe ? "unknown" : "stale", edit: what });
      else if (part.pending && !maybe) part.edit ??= what;
    }
  }
}
