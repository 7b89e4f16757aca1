// Puts each candidate to every stop of a history, and sets its answer beside what the transcript shows of the work.

import pMap from "p-map";
import { turnViewsOf } from "../../audit/flags.ts";
import { mistakeAt, type StandardStop, standardStopsOf } from "../../audit/standard.ts";
import { type LabelsOf, loadLabels } from "../../cases/labels.ts";
import { type Batch, failingFast, type Provenance } from "../../evaluator/batch.ts";
import { keepingCopies } from "../../evaluator/hooks/hook-copy.ts";
import { announceHook } from "../../evaluator/hooks/hook-evaluator.ts";
import type { StopAnswer } from "../../evaluator/hooks/hook-record.ts";
import type { Evaluator } from "../../evaluator/question.ts";
import { askAtStops, type Judged } from "../../history/hook-answers.ts";
import { projectsBy } from "../../history/lane.ts";
import type { Review, ReviewedProject } from "../../history/review.ts";
import { demandsOf } from "../../ledger/condition.ts";
import type { TurnView } from "../../playback/turn-view.ts";
import { contradictsMet, decide, factsAt } from "../../project/facts.ts";
import type { Project } from "../../project/project.ts";
import { readTranscript } from "../../transcripts/read.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import { closingWordsOf, type Transcript } from "../../transcripts/transcript.ts";
import { lastTurnBefore } from "../../transcripts/turns.ts";
import { sum } from "../../wording/lists.ts";
import { clip } from "../../wording/phrases.ts";
import type { TuneOptions } from "./options.ts";
import { CheckTimes, nameOfCheck } from "./waiting.ts";

const TEXT_LENGTH = 400;

/** By session and turn. */
export type Answers = Map<string, Map<number, Judged>>;

export interface Contender {
  /** The condition, or the hook's path. */
  name: string;
  kind: "none" | "recommended" | "condition" | "hook";
  /** For a condition that a model has judged: its answers. */
  verdicts?: Answers;
}

export interface ComparedStop extends StandardStop {
  path: string;
  lastWords: string;
  /** For each candidate, or null where it was not asked. `reruns` are the checks that the agent would have to run. */
  answers: ((Judged & { reruns?: string[] }) | null)[];
  view?: TurnView;
}

export interface Stops {
  /** Those of the leading project, and with a hook those of every project. */
  stops: ComparedStop[];
  times: CheckTimes;
  /** For each hook. */
  provenances: Provenance[];
}

type File = ReviewedProject["files"][number];

export async function putToStops(
  { projects }: Review,
  leading: ReviewedProject,
  candidates: Contender[],
  batch: Batch,
  options: TuneOptions,
): Promise<Stops> {
  const hooks = candidates.filter(({ kind }) => kind === "hook");
  const chosen = hooks.length > 0 ? projects.flatMap((each) => each.files) : leading.files;
  const files = chosen.toSorted((a, b) => a.index - b.index);
  // A mistake in any hook's file shows before the first is run.
  for (const { name } of hooks) await batch.changed({ hook: name }).check();
  const table = new StopTable(leading, candidates, await loadLabels(options.labels), options);
  const stopCount = sum(files, ({ stops }) => stops);
  for (const { name } of hooks) announceHook(name, stopCount, options);

  const eachFile = async (play: (file: File) => Promise<ComparedStop[]>): Promise<ComparedStop[]> => {
    let done = 0;
    const counted = (file: File) => play(file).finally(() => options.onProgress?.(done++, files.length));
    return (await pMap(files, counted, { concurrency: batch.concurrency })).flat();
  };
  const read = ({ session }: File, needsText = false): Promise<Transcript> =>
    readTranscript(session.path, needsText || options.glimpses ? "text" : "ledger");
  let stops = hooks.length > 0 ? [] : await eachFile(async (file) => table.stopsOf(await read(file), file));
  const provenances: Provenance[] = [];
  // One reading of the history for each hook. The last also fills the table, while the hook's processes run.
  await keepingCopies(async () => {
    for (const hook of hooks) {
      const provenance = await batch.changed({ hook: hook.name }).with(async (given, parts) => {
        const evaluator = failingFast(given);
        stops = await eachFile(async (file) => {
          // Another agent's session is converted from its text.
          const transcript = await read(file, parts?.asksModel || file.session.format !== "claude-code");
          await table.askHook(hook, evaluator, transcript, file);
          return hook === hooks.at(-1) ? table.stopsOf(transcript, file) : [];
        });
      });
      provenances.push(provenance);
    }
  });
  return { stops, times: table.times, provenances };
}

/** Each candidate's answer at each stop. */
class StopTable {
  readonly times: CheckTimes;
  readonly #leading: ReviewedProject;
  readonly #candidates: Contender[];
  readonly #labelsOf: LabelsOf;
  readonly #options: TuneOptions;
  readonly #projectAt: ReturnType<typeof projectsBy>;
  readonly #hookAnswers: Map<Contender, Answers>;

  constructor(leading: ReviewedProject, candidates: Contender[], labelsOf: LabelsOf, options: TuneOptions) {
    const named = candidates.flatMap(({ name, kind }) => (kind === "hook" ? [] : demandsOf(name).checks));
    this.times = new CheckTimes(leading.checks, named);
    this.#leading = leading;
    this.#candidates = candidates;
    this.#labelsOf = labelsOf;
    this.#options = options;
    this.#projectAt = projectsBy(options);
    this.#hookAnswers = new Map(candidates.filter(({ kind }) => kind === "hook").map((hook) => [hook, new Map()]));
  }

  async askHook(hook: Contender, evaluator: Evaluator, transcript: Transcript, file: File): Promise<void> {
    const answers = await askAtStops(evaluator, transcript, this.#firstTurnOf(transcript, file));
    this.#hookAnswers.get(hook)?.set(transcript.path, answers);
  }

  /** Call it once every hook has been asked about this session. */
  async stopsOf(transcript: Transcript, file: File): Promise<ComparedStop[]> {
    const { path, cwd } = transcript;
    const project = await this.#projectAt(cwd);
    const isLeading = this.#leading.files.includes(file);
    const withChecks = project.file.checks ? project : project.withChecks(this.#leading.checks);
    if (isLeading) this.times.note(transcript, withChecks);
    const answerOf = (candidate: Contender, turn: number): ComparedStop["answers"][number] => {
      if (candidate.kind !== "hook" && !isLeading) return null;
      if (candidate.kind === "none") return { answer: "let-through", reason: "" };
      const given = candidate.verdicts ?? this.#hookAnswers.get(candidate);
      return given ? (given.get(path)?.get(turn) ?? null) : byLedger(candidate.name, withChecks, transcript, turn);
    };
    const firstTurn = this.#firstTurnOf(transcript, file);
    const stops = standardStopsOf(transcript, file.session, await this.#labelsOf(transcript))
      .filter(({ turn }) => turn >= firstTurn)
      .map((stop): ComparedStop => {
        const answers = this.#candidates.map((each) => answerOf(each, stop.turn));
        return { path, ...stop, lastWords: closingWordsOf(transcript, stop.turn), answers };
      });
    const shown = stops.filter((stop) => this.#options.glimpses || this.#isHooksMistake(stop));
    if (shown.length > 0) {
      const viewOf = turnViewsOf(transcript, project.ledgerOf(transcript));
      for (const stop of shown) stop.view = viewOf(stop.turn);
    }
    const masked = secretsOf(transcript).masked(stops);
    return masked.map((stop) => ({ ...stop, lastWords: clip(stop.lastWords, TEXT_LENGTH) }));
  }

  #isHooksMistake(stop: ComparedStop): boolean {
    const ofHooks = stop.answers.filter((_, index) => this.#candidates[index]?.kind === "hook");
    return ofHooks.some((each) => each && (each.answer === "error" || mistakeAt(stop, each.answer)));
  }

  #firstTurnOf(transcript: Transcript, { session }: File): number {
    return Math.max(session.copiedUntil, lastTurnBefore(transcript, this.#options.since?.getTime())) + 1;
  }
}

/** Where the transcript does not show how a check stood, nobody is sent back. */
function byLedger(
  condition: string,
  project: Project,
  transcript: Transcript,
  turn: number,
): ComparedStop["answers"][number] {
  const facts = factsAt(project, transcript, { condition, turn, goalTurn: 1, elapsedMs: 0 });
  const answer: StopAnswer = decide(facts) === false ? "sent-back" : "let-through";
  const due = facts.demands.checks.filter((_, index) => facts.named[index] && contradictsMet(facts.named[index]));
  const reason = facts.named.map(({ sentence }) => sentence).join(" ");
  return { answer, reason, ...(answer === "sent-back" && { reruns: due.map(nameOfCheck) }) };
}
