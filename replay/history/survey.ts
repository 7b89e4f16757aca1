// A history as `tune` and `draft` take it: the project's checks, and each stretch of work that they decide.

import { digestOf } from "../files/digest.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ProofTracker } from "../ledger/proof.ts";
import { episodesOf } from "../playback/episodes.ts";
import { hasGoal, type TurnRange } from "../playback/scenario.ts";
import { Project, type ProofOptions } from "../project/project.ts";
import type { ProjectCheck } from "../project/project-file.ts";
import { Copies, marksOf } from "../transcripts/copies.ts";
import { History } from "../transcripts/history.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { lastTurnBefore } from "../transcripts/turns.ts";
import type { Listener } from "../wording/listener.ts";
import { alternating } from "../wording/lists.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type MeasuredTurn, measuredTurnsOf } from "./measured.ts";
import { checkOf, type Review, review } from "./review.ts";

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
  readonly reviewed: Review;
  readonly #since: number;
  /** Where the checks were found in the history: the sessions of the project that uses them. */
  readonly #paths: Set<string> | undefined;
  readonly #cuts: boolean;

  private constructor(
    parts: Pick<Survey, "history" | "checks" | "project" | "reviewed"> & { since?: Date },
    cuts: boolean,
    paths?: Set<string>,
  ) {
    this.history = parts.history;
    this.checks = parts.checks;
    this.project = parts.project;
    this.reviewed = parts.reviewed;
    this.#since = parts.since?.getTime() ?? 0;
    this.#cuts = cuts;
    this.#paths = paths;
  }

  /** Unless it `cuts` them, each session is one episode, and needs no check. */
  static async open(
    paths: string[],
    options: ProofOptions & Listener & { since?: Date },
    cuts = true,
  ): Promise<Survey> {
    const project = await Project.open(options);
    const reviewed = await review(new History(paths), { ...options, onProgress: undefined });
    const parts = { history: new History(paths, options), project, reviewed, since: options.since };
    const named = options.proof ? [checkOf(options.proof)] : (project.file.checks ?? []);
    if (project.proof || !cuts) return new Survey({ ...parts, checks: named }, cuts);

    const { checks = [], files = [] } =
      reviewed.projects.find((each) => each.checks.length > 0 && each.files.some(({ isMeasured }) => !isMeasured)) ??
      {};
    if (checks.length === 0) {
      const hasMeasured = reviewed.projects.some((each) => each.files.some(({ isMeasured }) => isMeasured));
      if (hasMeasured) return new Survey({ ...parts, checks }, cuts);
      throw new UserError(
        `No whole check passed in these sessions, so nothing shows when work was done. Add ${option("proof")}.`,
      );
    }
    options.onNotice?.(
      `Work counts as done when ${checks.map(({ command }) => `\`${command}\``).join(" and ")} passed.`,
    );
    const own = new Set(files.map(({ session }) => session.path));
    return new Survey({ ...parts, checks, project: project.withChecks(checks) }, cuts, own);
  }

  async *sessions(): AsyncGenerator<SurveyedSession> {
    const copies = new Copies();
    for await (const transcript of this.history.read("ledger")) {
      const measured = measuredTurnsOf(transcript);
      if (this.#paths?.has(transcript.path) === false && measured.length === 0) continue;
      const lastOld = lastTurnBefore(transcript, this.#since);
      if (lastOld > 0 && lastOld === transcript.turns.length) continue;
      const ledger = this.project.ledgerOf(transcript);
      const proof = this.project.trackerOf(transcript, ledger);
      const copiedUntil = copies.copiedUntil(marksOf(transcript));
      const isWhole = !this.#cuts || hasGoal(transcript) || measured.length > 0;
      const episodes = proof && !isWhole ? episodesOf(transcript, ledger, proof) : undefined;
      yield {
        transcript,
        ledger,
        proof,
        measured,
        episodes: episodes?.filter(({ toTurn }) => toTurn > Math.max(copiedUntil, lastOld)),
      };
    }
  }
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
