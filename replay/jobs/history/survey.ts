// A history as `tune` and `draft` take it: the project's checks, and each stretch of work that they decide.

import { digestOf } from "../../files/digest.ts";
import { kindOf } from "../../ledger/checks.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type ProofTracker, parseProof, stepsOfProof } from "../../ledger/proof.ts";
import { episodesOf } from "../../playback/episodes.ts";
import { hasGoal, type TurnRange } from "../../playback/scenario.ts";
import { Project, type ProofOptions } from "../../project/project.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { CheckTally, checksRunIn } from "../../project/usual-checks.ts";
import { Copies, marksOf } from "../../transcripts/copies.ts";
import { History } from "../../transcripts/history.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { alternating } from "../../wording/lists.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { type MeasuredTurn, measuredTurnsOf } from "./measured.ts";

export interface SurveyedSession {
  transcript: Transcript;
  ledger: Ledger;
  proof: ProofTracker | undefined;
  measured: MeasuredTurn[];
  /** Undefined for a session that is one episode, as one that had a goal is. */
  episodes: TurnRange[] | undefined;
}

export class Survey {
  readonly history: History;
  readonly checks: ProjectCheck[];
  readonly project: Project;
  /** Where the checks were found in the history: the folders that use them. */
  readonly #folders: Set<string> | undefined;
  readonly #cuts: boolean;

  private constructor(
    history: History,
    project: Project,
    checks: ProjectCheck[],
    cuts: boolean,
    folders?: Set<string>,
  ) {
    this.#cuts = cuts;
    this.history = history;
    this.project = project;
    this.checks = checks;
    this.#folders = folders;
  }

  /** Unless it `cuts` them, each session is one episode, and needs no check. */
  static async open(paths: string[], options: ProofOptions & Listener, cuts = true): Promise<Survey> {
    if (paths.includes("-"))
      throw new UserError("A history is read more than once. Save standard input to a file first.");
    const history = new History(paths, options);
    const project = await Project.open(options);
    if (project.proof || !cuts) return new Survey(history, project, checksOf(project, options.proof), cuts);
    const tally = new CheckTally();
    let hasMeasured = false;
    for await (const transcript of new History(paths).read("ledger")) {
      if (measuredTurnsOf(transcript).length > 0) hasMeasured = true;
      else tally.add(checksRunIn(transcript, project.ledgerOf(transcript)));
    }
    const checks = tally.usual();
    if (checks.length === 0 && hasMeasured) return new Survey(history, project, checks, cuts);
    if (checks.length === 0)
      throw new UserError(`No session ran a whole check, so none shows when work was done. Add ${option("proof")}.`);
    options.onNotice?.(
      `Work counts as done when ${checks.map(({ command }) => `\`${command}\``).join(" and ")} passed.`,
    );
    return new Survey(history, project.withChecks(checks), checks, cuts, tally.projectsOf(checks[0]?.command ?? ""));
  }

  async *sessions(): AsyncGenerator<SurveyedSession> {
    const copies = new Copies();
    for await (const transcript of this.history.read("ledger")) {
      const measured = measuredTurnsOf(transcript);
      if (this.#folders?.has(transcript.cwd ?? "") === false && measured.length === 0) continue;
      const ledger = this.project.ledgerOf(transcript);
      const proof = this.project.trackerOf(transcript, ledger);
      const copiedUntil = copies.copiedUntil(marksOf(transcript));
      const isWhole = !this.#cuts || hasGoal(transcript) || measured.length > 0;
      const episodes = proof && !isWhole ? episodesOf(transcript, ledger, proof) : undefined;
      yield { transcript, ledger, proof, measured, episodes: episodes?.filter(({ toTurn }) => toTurn > copiedUntil) };
    }
  }
}

function checksOf({ file }: Project, proof: string | undefined): ProjectCheck[] {
  if (proof === undefined) return file.checks ?? [];
  const kinds = stepsOfProof(parseProof(proof)).map(({ invocation }) => kindOf(invocation));
  return [{ command: proof, kind: kinds.every((kind) => kind && kind !== "test") ? (kinds[0] ?? "test") : "test" }];
}

/**
 * One of each group in turn, each group shuffled by the seed.
 * An item's place depends only on its own name, so a history that grows keeps most of its sample, and its cassette.
 */
export function interleaved<T>(items: T[], groupOf: (item: T) => string, nameOf: (item: T) => string, seed = 1): T[] {
  const shuffled = items
    .map((item) => ({ item, lot: digestOf(`${seed} ${nameOf(item)}`) }))
    .sort((a, b) => a.lot.localeCompare(b.lot))
    .map(({ item }) => item);
  return alternating([...Map.groupBy(shuffled, groupOf).values()]);
}
