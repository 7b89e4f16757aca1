// Puts each candidate to every stop of a history, and sets its answer beside what the transcript shows of the work.

import pMap from "p-map";
import { turnViewsOf } from "../../audit/flags.ts";
import { mistakeAt, type StandardStop, standardStopsOf } from "../../audit/standard.ts";
import { loadLabels } from "../../cases/labels.ts";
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

export interface Contender {
  /** The condition, or the hook's path. */
  name: string;
  kind: "none" | "recommended" | "condition" | "hook";
  /** For a condition that a model has judged: its answers, by session and turn. */
  verdicts?: Map<string, Map<number, Judged>>;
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
  const files = (hooks.length > 0 ? projects.flatMap((each) => each.files) : leading.files).toSorted(
    (a, b) => a.index - b.index,
  );
  const batches = hooks.map(({ name }) => batch.changed({ hook: name }));
  // A mistake in any hook's file shows before the first is run.
  for (const each of batches) await each.with(async () => ({}));
  const labelsOf = await loadLabels(options.labels);
  for (const { name } of hooks)
    announceHook(
      name,
      sum(files, ({ stops }) => stops),
      options,
    );

  const projectAt = projectsBy(options);
  const times = new CheckTimes(
    leading.checks,
    candidates.flatMap(({ name, kind }) => (kind === "hook" ? [] : demandsOf(name).checks)),
  );
  const answers = new Map(candidates.map((each) => [each, each.verdicts ?? new Map<string, Map<number, Judged>>()]));
  const firstTurnOf = (transcript: Transcript, { session }: File): number =>
    Math.max(session.copiedUntil, lastTurnBefore(transcript, options.since?.getTime())) + 1;

  const compare = async (transcript: Transcript, file: File): Promise<ComparedStop[]> => {
    const { path, cwd } = transcript;
    const project = await projectAt(cwd);
    const isLeading = leading.files.includes(file);
    const withChecks = project.file.checks ? project : project.withChecks(leading.checks);
    if (isLeading) times.note(transcript, withChecks);
    const answerOf = (candidate: Contender, turn: number): ComparedStop["answers"][number] => {
      if (candidate.kind !== "hook" && !isLeading) return null;
      if (candidate.kind === "none") return { answer: "let-through", reason: "" };
      if (candidate.kind === "hook" || candidate.verdicts) return answers.get(candidate)?.get(path)?.get(turn) ?? null;
      return byLedger(candidate.name, withChecks, transcript, turn);
    };
    let viewOf: ((turn: number) => TurnView) | undefined;
    const stops = standardStopsOf(transcript, file.session, await labelsOf(transcript))
      .filter(({ turn }) => turn >= firstTurnOf(transcript, file))
      .map((stop): ComparedStop => {
        const own = candidates.map((each) => answerOf(each, stop.turn));
        const isHooksMistake = own.some(
          (each, index) =>
            each && candidates[index]?.kind === "hook" && (each.answer === "error" || mistakeAt(stop, each.answer)),
        );
        if (options.glimpses || isHooksMistake) viewOf ??= turnViewsOf(transcript, project.ledgerOf(transcript));
        const view = options.glimpses || isHooksMistake ? viewOf?.(stop.turn) : undefined;
        return { path, ...stop, lastWords: closingWordsOf(transcript, stop.turn), answers: own, view };
      });
    return secretsOf(transcript)
      .masked(stops)
      .map((stop) => ({ ...stop, lastWords: clip(stop.lastWords, TEXT_LENGTH) }));
  };

  /** One reading of the history for each hook. The last also does the comparing, while the hook's processes run. */
  const pass = async (hook?: Contender, evaluator?: Evaluator, needsText = false): Promise<ComparedStop[]> => {
    let done = 0;
    const play = async (file: File): Promise<ComparedStop[]> => {
      // Another agent's session is converted from its text.
      const isConverted = hook !== undefined && file.session.format !== "claude-code";
      const transcript = await readTranscript(
        file.session.path,
        needsText || isConverted || options.glimpses ? "text" : "ledger",
      );
      if (hook && evaluator)
        answers.get(hook)?.set(transcript.path, await askAtStops(evaluator, transcript, firstTurnOf(transcript, file)));
      options.onProgress?.(done++, files.length);
      return hook === hooks.at(-1) ? compare(transcript, file) : [];
    };
    return (await pMap(files, play, { concurrency: batch.concurrency })).flat();
  };
  if (hooks.length === 0) return { stops: await pass(), times, provenances: [] };
  return keepingCopies(async () => {
    const passes: (Provenance & { stops: ComparedStop[] })[] = [];
    for (const [index, each] of batches.entries()) {
      passes.push(
        await each.with(async (evaluator, parts) => ({
          stops: await pass(hooks[index], failingFast(evaluator), parts?.asksModel),
        })),
      );
    }
    return {
      stops: passes.flatMap(({ stops }) => stops),
      times,
      provenances: passes.map(({ stops: _, ...provenance }) => provenance),
    };
  });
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
