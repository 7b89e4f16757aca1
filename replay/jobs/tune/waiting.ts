// How long each check took in a history, and so how long an agent that is sent back to run it would wait.

import { isWhole } from "../../ledger/checks.ts";
import type { NamedCheck } from "../../ledger/condition.ts";
import type { Run } from "../../ledger/ledger.ts";
import { ProofTracker, parseProof, stepsOfProof } from "../../ledger/proof.ts";
import type { Project } from "../../project/project.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { KIND_NAMES } from "../../toolchains/toolchain.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import { sum } from "../../wording/lists.ts";

export interface CheckTime {
  check: string;
  runs: number;
  /** Null if no run of it was timed. */
  medianMs: number | null;
  longestMs: number | null;
}

interface Timed {
  ms: number;
  /** No other check shared its line, whose time is all that a transcript has. */
  isAlone: boolean;
}

export function nameOfCheck(check: NamedCheck): string {
  return "command" in check ? check.command : `the whole ${KIND_NAMES[check.kind]} run`;
}

export class CheckTimes {
  /** What a candidate that names no check is taken to ask for. */
  readonly usual: string[];
  /** For each check, the timings of each of its steps. */
  readonly #checks: Map<string, { check: NamedCheck; steps: Timed[][] }>;

  constructor(ofProject: ProjectCheck[], named: NamedCheck[]) {
    this.usual = ofProject.map(({ command }) => command);
    const all = [...this.usual.map((command) => ({ command })), ...named];
    this.#checks = new Map(all.map((check) => [nameOfCheck(check), { check, steps: [] }]));
  }

  note(transcript: Transcript, project: Project): void {
    const { entries, cwd } = transcript;
    const startedAt = new Map(entries.flatMap((entry) => (entry.type === "call" ? [[entry.id, entry.at]] : [])));
    for (const { check, steps } of this.#checks.values()) {
      const ledger = ("command" in check ? project.withProof(check.command) : project).ledgerOf(transcript);
      const lines = Map.groupBy(ledger.runs, ({ position }) => Math.floor(position));
      const timed = ({ position, endedAt }: Run): Timed[] => {
        const first = entries[Math.floor(position)];
        const from = first?.type === "result" ? startedAt.get(first.id) : undefined;
        const ms = (entries[Math.floor(endedAt)]?.at ?? NaN) - (from ?? NaN);
        return ms > 0 ? [{ ms, isAlone: lines.get(Math.floor(position))?.length === 1 }] : [];
      };
      const runsOfSteps =
        "command" in check
          ? runsByStep(check.command, new ProofTracker(project.orAlternatives(check.command), ledger, cwd).runs)
          : [
              ledger.runs.filter(
                (run) => isWhole(run.invocation) && run.checks.some(({ kind }) => kind === check.kind),
              ),
            ];
      for (const [index, runs] of runsOfSteps.entries())
        steps[index] = [...(steps[index] ?? []), ...runs.flatMap(timed)];
    }
  }

  get all(): CheckTime[] {
    return [...this.#checks].map(([check, { steps }]) => {
      const times = steps.map((timed) => {
        const alone = timed.filter(({ isAlone }) => isAlone);
        return (alone.length > 0 ? alone : timed).map(({ ms }) => ms).sort((a, b) => a - b);
      });
      const isTimed = times.length > 0 && times.every(({ length }) => length > 0);
      const total = (pick: (sorted: number[]) => number | undefined): number | null =>
        isTimed ? sum(times, (each) => pick(each) ?? 0) : null;
      return {
        check,
        runs: Math.max(0, ...times.map(({ length }) => length)),
        medianMs: total((each) => each[each.length >> 1]),
        longestMs: total((each) => each.at(-1)),
      };
    });
  }
}

function runsByStep(command: string, runs: Run[]): Run[][] {
  const steps = stepsOfProof(parseProof(command));
  if (steps.length === 1) return [runs];
  return steps.map(({ invocation }) => runs.filter((run) => run.invocation.program === invocation.program));
}
