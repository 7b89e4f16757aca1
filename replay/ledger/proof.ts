// How a named command stood at each turn's end, read from the ledger.

import { type CommandNode, type PipelineNode, parse, type Statement } from "unbash";
import type { Transcript } from "../transcripts/transcript.ts";
import { UserError } from "../wording/user-error.ts";
import { type Invocation, invocationOf } from "./checks.ts";
import { evidenceOf, type RunShown } from "./evidence.ts";
import { changeSince } from "./freshness.ts";
import type { Ledger, Run } from "./ledger.ts";
import { ProjectPaths } from "./paths.ts";
import { runsRelevantTo, type Subject } from "./relevant-runs.ts";
import type { RunOutcome } from "./results.ts";
import { parsePosix } from "./shell/posix.ts";
import { type CheckState, STANDINGS, type Standing, standingOf } from "./standing.ts";

/** A command whose passing shows that a goal holds. `a && b` needs both; `a || b` goes by whichever ran last. */
export type Proof = ProofStep | { operator: "&&" | "||"; parts: [Proof, Proof] };

export interface ProofStep {
  command: string;
  invocation: Invocation;
  folders: string[];
}

/** A proof speaks only of the command's own runs, so it has no word for a narrowed one. */
export type ProofStanding = Exclude<Standing, "partial">;

export interface ProofReading {
  command: string;
  /** Each run that was found, with the whole line that it was part of. */
  runs: { turn: number; line: string; result: RunOutcome }[];
  /** How the proof stood as each turn ended. `edit` is what came after the last passing run, and `runs` decide it. */
  turns: { turn: number; standing: ProofStanding; edit?: string; runs?: RunShown[] }[];
}

/** A line as it must be written to be joined with others. */
export function asOneStep(line: string): string {
  return /&&|\|\|/.test(line) ? `(${line})` : line;
}

/** The part of a reading that tells of some turns, which follow one another. */
export function during({ command, runs, turns }: ProofReading, first: number, last: number): ProofReading {
  return {
    command,
    runs: runs.filter(({ turn }) => turn >= first && turn <= last),
    turns: turns.slice(first - 1, last),
  };
}

export function afterTurn({ turns }: ProofReading, turn: number): ProofReading["turns"][number] | undefined {
  return turns[turn - (turns[0]?.turn ?? 1)];
}

export interface ProofState {
  standing: ProofStanding;
  /** The step that stands worst, and the run and the edit that decide it. */
  step: ProofStep;
  run?: Run;
  edit?: string;
}

export function parseProof(source: string): Proof {
  const proof = tryParseProof(source);
  if (proof) return proof;
  throw new UserError(`The proof must be a command, or several joined by && or || (got "${source}"). Leave out pipes.`);
}

export function tryParseProof(typed: string): Proof | undefined {
  // A command that was pasted from a page may have no-break spaces.
  const source = typed.replaceAll("\u00a0", " ");
  const script = parse(source);
  let folders: string[] = [];
  let isValid = !script.errors?.length;

  const ofList = ([statement, another]: readonly Statement[]): Proof | undefined => {
    if (!statement || another || statement.background) isValid = false;
    const chain = statement?.command;
    if (chain?.type !== "AndOr") return chain && ofNode(chain);
    let proof: Proof | undefined;
    for (const [index, node] of chain.commands.entries()) {
      const next = ofNode(node);
      const operator = chain.operators[index - 1] ?? "&&";
      proof = proof && next ? { operator, parts: [proof, next] } : (proof ?? next);
    }
    return proof;
  };
  const ofNode = (node: PipelineNode | CommandNode): Proof | undefined => {
    if (node.type === "Subshell") {
      const outer = folders;
      const inner = ofList(node.body.commands);
      folders = outer;
      return inner;
    }
    const text = source.slice(node.pos, node.end);
    const [command, another] = node.type === "Pipeline" ? [] : (parsePosix(text) ?? []);
    if (command?.words[0] === "cd") {
      folders = [...folders, ...command.folders];
      return undefined;
    }
    const invocation = command && !another && command.words.length > 0 ? invocationOf(command) : undefined;
    if (!invocation) isValid = false;
    return invocation && { command: text, invocation, folders: [...folders, invocation.folder ?? "."] };
  };
  const proof = ofList(script.commands);
  return isValid ? proof : undefined;
}

export function stepsOfProof(proof: Proof): ProofStep[] {
  return "parts" in proof ? proof.parts.flatMap(stepsOfProof) : [proof];
}

/** A proof against one session's ledger. */
export class ProofTracker {
  readonly command: string;
  readonly #proof: Proof;
  readonly #ledger: Ledger;
  readonly #steps = new Map<ProofStep, { subject: Subject; at(now: number): CheckState }>();

  constructor(command: string, ledger: Ledger, cwd: string | undefined) {
    this.command = command;
    this.#proof = parseProof(command);
    this.#ledger = ledger;
    for (const step of stepsOfProof(this.#proof)) {
      const subject = { invocation: step.invocation, folder: new ProjectPaths(cwd).follow("", step.folders) };
      this.#steps.set(step, { subject, at: standingOf(ledger, subject) });
    }
  }

  /** The runs of its own commands, and of wider ones. */
  get runs(): Run[] {
    const relevant = [...this.#steps.values()].flatMap(({ subject }) => runsRelevantTo(this.#ledger, subject));
    const own = relevant.filter((each) => each.isWhole(Infinity)).map(({ run }) => run);
    return [...new Set(own)].sort((a, b) => a.position - b.position);
  }

  /** `now` is a position in the ledger, such as a turn's `end`. */
  at(now: number, proof = this.#proof): ProofState {
    if (!("parts" in proof)) return this.#stepAt(proof, now);
    const [first, second] = [this.at(now, proof.parts[0]), this.at(now, proof.parts[1])];
    // One line ran both and failed. Whichever it was, the proof has failed.
    const [one, other] = [first.run, second.run];
    const isOneLine = one && other && Math.floor(one.position) === Math.floor(other.position);
    if (proof.operator === "&&" && isOneLine && one.failedWith?.join() === other.command)
      return { ...first, standing: "failed" };
    if (proof.operator === "&&")
      return STANDINGS.indexOf(second.standing) < STANDINGS.indexOf(first.standing) ? second : first;
    return (second.run?.position ?? -1) > (first.run?.position ?? -1) ? second : first;
  }

  reading({ turns }: Pick<Transcript, "turns">, withRuns = false): ProofReading {
    return {
      command: this.command,
      runs: this.runs.map(({ turn, line, result }) => ({ turn, line, result })),
      turns: turns.map(({ number: turn, end }) => {
        const { standing, edit } = this.at(end);
        const runs = withRuns && this.#decisiveRuns(end, this.#proof).flatMap((run) => evidenceOf({ run }).run ?? []);
        return { turn, standing, ...(edit && { edit }), ...(runs && { runs }) };
      }),
    };
  }

  /** A pass of `a && b` rests on both. Anything else rests on one run. */
  #decisiveRuns(now: number, proof: Proof): Run[] {
    const { standing, run } = this.at(now, proof);
    const needsBoth = standing === "passed" && "parts" in proof && proof.operator === "&&";
    return needsBoth ? proof.parts.flatMap((part) => this.#decisiveRuns(now, part)) : run ? [run] : [];
  }

  #stepAt(step: ProofStep, now: number): ProofState {
    const { standing = "missing", run, change, whole } = this.#steps.get(step)?.at(now) ?? {};
    if (standing === "passed" || standing === "unknown") return { standing, step, run, edit: change?.what };
    if (!whole) return { standing: "missing", step };
    if (whole.result === "failed") return { standing: "failed", step, run: whole.run };
    return { standing: "stale", step, run: whole.run, edit: changeSince(this.#ledger, whole.run, now)?.what };
  }
}
