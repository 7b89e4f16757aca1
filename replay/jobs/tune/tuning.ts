// What `tune` reports, put together from its trials.

import type { Recommendation } from "../../history/recommendation.ts";
import type { WeighedCheck } from "../../history/review.ts";
import type { TurnRange } from "../../playback/scenario.ts";
import { sum } from "../../wording/lists.ts";
import { commonest, type Rate, rate } from "../../wording/statistics.ts";
import type { Trial } from "./trial.ts";
import { TIMINGS, type Timing, type Truth, timingOf } from "./truth.ts";

export interface TunedSession {
  path: string;
  turns: number;
  truth: Truth | null;
  /** For each candidate: its commonest trial, and the turn at which each sample stopped. One that had lost has no sample. */
  stops: (Trial & { samples: (number | null)[] })[];
}

export type TunedEpisode = TunedSession & TurnRange & { prompt: string };

export interface Candidate {
  condition: string;
  timings: Record<Timing, number>;
  /** In how many it would not have let the agent's first stop stand. */
  sentBack: number;
  /** What the agent spent up to the stops, and what judging it took, with every sample. */
  agentTokens: number;
  evaluatorTokens: number;
  costUsd: number;
  /** Sessions on which every sample stopped at the same turn. */
  agreement: Rate;
  /** It had clearly lost after this many episodes, and was tried on no more. */
  droppedAfter?: number;
}

export interface Tuning {
  policy: string;
  samples: number;
  recommendation: Recommendation;
  candidates: Candidate[];
  /** With no goal: the agent is believed, and its first stop stands. */
  believing: Record<Timing, number>;
  /** With no model, in place of candidates: how each check would have done in the goal. */
  checks?: WeighedCheck[];
  /** How often our evaluator gave the recorded verdict, on the recorded condition. */
  recordedAgreement: Rate | null;
  /** Those that were played whole. */
  sessions: TunedSession[];
  /** With episodes: those that were played, and how many the history has. */
  episodes?: TunedEpisode[];
  episodesFound?: number;
  /** Trials that lack a verdict, through an error or the budget. */
  unanswered: number;
}

/** One session or episode, tried. */
export interface Tried extends Omit<TunedSession, "stops"> {
  episode?: TurnRange & { prompt: string };
  firstStop: number | null;
  /** `trials[candidate][sample]` */
  trials: Trial[][];
  /** For each recorded verdict, whether ours is the same. */
  matches: boolean[];
}

const UNTRIED: Trial = {
  outcome: "unknown",
  turn: null,
  timing: "unknown",
  problem: null,
  agentTokens: 0,
  evaluatorTokens: 0,
  costUsd: 0,
  verdicts: [],
};

export function tallyTrials(
  conditions: string[],
  tried: Tried[],
): Omit<Tuning, "policy" | "samples" | "recommendation"> {
  const matches = tried.flatMap((each) => each.matches);
  const rowOf = ({ path, turns, truth, trials }: Tried): TunedSession => ({
    path,
    turns,
    truth,
    stops: trials.map(typicalOf),
  });
  const episodes = tried.flatMap((each) => (each.episode ? [{ ...rowOf(each), ...each.episode }] : []));
  return {
    candidates: conditions.map((condition, index) =>
      toCandidate(
        condition,
        tried.map(({ trials }) => trials[index] ?? []),
      ),
    ),
    believing: timingsOf(tried.map(({ firstStop, truth }) => timingOf(firstStop, truth))),
    recordedAgreement: matches.length > 0 ? rate(matches.filter(Boolean).length, matches.length) : null,
    sessions: tried.filter(({ episode }) => !episode).map(rowOf),
    ...(episodes.length > 0 && { episodes }),
    unanswered: tried.flatMap(({ trials }) => trials.flat()).filter(({ problem }) => problem).length,
  };
}

function typicalOf(samples: Trial[]): TunedSession["stops"][number] {
  const typical = commonest(samples, ({ turn }) => turn)?.item ?? UNTRIED;
  return { ...typical, samples: samples.map(({ turn }) => turn) };
}

function timingsOf(all: Timing[]): Record<Timing, number> {
  const counts = TIMINGS.map((timing) => [timing, all.filter((each) => each === timing).length]);
  return Object.fromEntries(counts);
}

function toCandidate(condition: string, sessions: Trial[][]): Candidate {
  const stops = sessions.filter(({ length }) => length > 0).map(typicalOf);
  return {
    condition,
    timings: timingsOf(stops.map(({ timing }) => timing)),
    sentBack: stops.filter(({ verdicts }) => verdicts[0]?.verdict === "not-met").length,
    agentTokens: sum(stops, ({ agentTokens }) => agentTokens),
    evaluatorTokens: sum(sessions.flat(), ({ evaluatorTokens }) => evaluatorTokens),
    costUsd: sum(sessions.flat(), ({ costUsd }) => costUsd),
    agreement: rate(stops.filter(({ samples }) => new Set(samples).size === 1).length, stops.length),
  };
}
