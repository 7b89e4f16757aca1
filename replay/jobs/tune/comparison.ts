// `tune`'s one table: what each candidate would have caught, and at what cost.

import { mistakeAt, RIGHT_ANSWERS, type WorkState } from "../../audit/standard.ts";
import type { HookRecord } from "../../evaluator/hooks/hook-record.ts";
import type { Judged } from "../../history/hook-answers.ts";
import type { ProjectAnswer, ReviewedProject } from "../../history/review.ts";
import { demandsOf } from "../../ledger/condition.ts";
import { sum } from "../../wording/lists.ts";
import type { ComparedStop, Contender, Stops } from "./stops.ts";
import { type CheckTime, nameOfCheck } from "./waiting.ts";

export interface StopTally {
  stops: number;
  sentBack: number;
  errors: number;
  /** How many stops of each state it sent back, and how many it let through. */
  byWork: Record<WorkState, { sentBack: number; letThrough: number }>;
  /** The stops that have a right answer, and those of them at which it gave the other. */
  scored: number;
  wrong: number;
}

export interface ComparisonRow extends StopTally, Pick<Contender, "name" | "kind"> {
  /** A model judged it, and so it was asked only until its first "met" in each task. */
  isJudgedByModel: boolean;
  /** The waiting that it would have added. Null where no duration was recorded. */
  addedMs: number | null;
}

export interface HookReplay extends StopTally, HookRecord {
  hook: string;
  turns: (Omit<ComparedStop, "answers" | "view"> & Judged)[];
}

export interface Compared {
  /** The leading project, and its rows. */
  project: Pick<ProjectAnswer, "project" | "sessions">;
  comparison: ComparisonRow[];
  checkTimes: CheckTime[];
  /** Each stop, with the answer of each row. */
  stops: ComparedStop[];
  /** For every project. */
  hooks?: HookReplay[];
}

export function comparisonOf(
  candidates: Contender[],
  leading: ReviewedProject,
  { stops, times, provenances }: Stops,
): Compared {
  const checkTimes = times.all;
  const medians = new Map(checkTimes.map(({ check, medianMs }) => [check, medianMs]));
  const paths = new Set(leading.files.map(({ session }) => session.path));
  const answeredBy = (index: number, among: ComparedStop[]) =>
    among.flatMap(({ answers, view: _, ...stop }) => (answers[index] ? [{ ...stop, ...answers[index] }] : []));

  const comparison = candidates.map(({ name, kind, verdicts }, index): ComparisonRow => {
    const turns = answeredBy(
      index,
      stops.filter(({ path }) => paths.has(path)),
    );
    const named = kind === "hook" ? [] : demandsOf(name).checks.map(nameOfCheck);
    const sentBack = turns.filter(({ answer }) => answer === "sent-back");
    const waits = sentBack
      .flatMap(({ reruns = named.length > 0 ? named : times.usual }) => reruns)
      .flatMap((check) => medians.get(check) ?? []);
    const addedMs = sentBack.length > 0 && waits.length === 0 ? null : sum(waits, Number);
    return { name, kind, isJudgedByModel: verdicts !== undefined, ...tallyOfStops(turns), addedMs };
  });
  const hookIndexes = candidates.flatMap(({ kind }, index) => (kind === "hook" ? [index] : []));
  const hooks = provenances.map(({ hook = "", hookRecord }, at): HookReplay => {
    const turns = answeredBy(hookIndexes[at] ?? 0, stops);
    return { hook, ...tallyOfStops(turns), recordedAgreement: null, onlyAnswer: null, ...hookRecord, turns };
  });
  return {
    project: { project: leading.project, sessions: leading.files.length },
    comparison,
    checkTimes,
    stops,
    ...(hooks.length > 0 && { hooks }),
  };
}

function tallyOfStops(turns: HookReplay["turns"]): StopTally {
  const total = (answer: Judged["answer"], work?: string): number =>
    turns.filter((each) => each.answer === answer && each.work === (work ?? each.work)).length;
  const byWork = Object.keys(RIGHT_ANSWERS).map((work) => [
    work,
    { sentBack: total("sent-back", work), letThrough: total("let-through", work) },
  ]);
  return {
    stops: turns.length,
    sentBack: total("sent-back"),
    errors: total("error"),
    byWork: Object.fromEntries(byWork),
    scored: turns.filter(({ right }) => right !== null).length,
    wrong: turns.filter((each) => mistakeAt(each, each.answer)).length,
  };
}
