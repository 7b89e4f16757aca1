import pMap from "p-map";
import type { Verdict } from "../../goal.ts";
import { Batch, type BatchOptions, failingFast, type Provenance } from "../evaluator/batch.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { Project, type ProofOptions } from "../ledger/project.ts";
import { recordedGoals } from "../playback/acts.ts";
import type { Outcome } from "../playback/outcome.ts";
import { type Judge, play } from "../playback/play.ts";
import { evaluationsOf, questionFor } from "../playback/questions.ts";
import { shownWithoutGoals } from "../playback/shown.ts";
import { checkCondition } from "../settings/condition.ts";
import { type NamedPolicy, type PolicyOption, preset, resolvePolicy } from "../settings/policy.ts";
import { commonest, numbered, type Rate, rate } from "../suites/statistics.ts";
import { History, type Skipped } from "../transcripts/history.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type Recommendation, recommend } from "./recommend.ts";
import { TIMINGS, type Timing, type Truth, timingOf, truthFromLabels, truthFromProof } from "./truth.ts";

export interface TuneOptions extends BatchOptions, ProofOptions {
  conditions: string[];
  /** The path of a suite. Where its cases label a session, they stand above the proof. */
  labels?: string;
  policy?: PolicyOption;
  samples?: number;
  /** Do not judge the recorded conditions again to see how often we agree with the recorded verdicts. */
  skipAgreement?: boolean;
}

/** One condition played on one session. */
export interface Trial {
  outcome: Outcome;
  /** The turn at which a verdict ended the goal. */
  turn: number | null;
  timing: Timing;
  /** Why it ended without a verdict, if an error or the budget was the reason. */
  problem: string | null;
  agentTokens: number;
  evaluatorTokens: number;
  costUsd: number;
  verdicts: { turn: number; verdict: Verdict; reason: string; evidence: string[] }[];
}

export interface TunedSession {
  path: string;
  turns: number;
  truth: Truth | null;
  /** For each candidate: its commonest trial, and the turn at which each sample stopped. */
  stops: (Trial & { samples: (number | null)[] })[];
}

export interface Candidate {
  condition: string;
  timings: Record<Timing, number>;
  /** What the agent spent up to the stops, and what judging it took, with every sample. */
  agentTokens: number;
  evaluatorTokens: number;
  costUsd: number;
  /** Sessions on which every sample stopped at the same turn. */
  agreement: Rate;
}

export interface Tuning {
  policy: string;
  samples: number;
  recommendation: Recommendation;
  candidates: Candidate[];
  /** How often our evaluator gave the recorded verdict, on the recorded condition. */
  recordedAgreement: Rate | null;
  sessions: TunedSession[];
  /** Trials that lack a verdict, through an error or the budget. */
  unanswered: number;
}

/** What `tune --json` prints. */
export type TuneReport = { version: 1 } & Tuning & Provenance & { skipped: Skipped[] };

/** Compares conditions on the same recorded sessions. */
export async function tune(paths: string[], options: TuneOptions): Promise<TuneReport> {
  const history = new History(paths, options);
  const batch = new Batch(options);
  const tuning = await batch.with((evaluator) => compare(history, failingFast(evaluator), batch.concurrency, options));
  return { version: 1, ...tuning, skipped: history.skipped };
}

async function compare(
  history: History,
  evaluator: Evaluator,
  concurrency: number,
  options: TuneOptions,
): Promise<Tuning> {
  const { samples = 1 } = options;
  const conditions = [...new Set(options.conditions.map(checkCondition))];
  if (conditions.length === 0)
    throw new UserError(`There is nothing to compare. Add ${option("conditions")} for each candidate.`);
  const policy = (await resolvePolicy(options.policy)) ?? preset("default");
  const project = await Project.open(options);
  const labels = options.labels ? (await (await import("../suites/suite.ts")).loadSuite(options.labels)).cases : [];

  const trySession = async (transcript: Transcript) => {
    const turns = [...(await evaluationsOf(transcript, { condition: "", policy })).keys()];
    const proof = project.trackerOf(transcript)?.reading(transcript);
    const truth = truthFromLabels(labels, transcript, turns) ?? (proof ? truthFromProof(proof, turns) : null);
    const trialOf = (condition: string, sample: number): Promise<Trial> =>
      runTrial(transcript, condition, policy, (question) => ask(evaluator, question, { sample }), truth);
    const trials = await Promise.all(
      conditions.map((each) => Promise.all(numbered(samples).map((sample) => trialOf(each, sample)))),
    );
    const matches = options.skipAgreement ? [] : await matchRecorded(transcript, evaluator);
    return { path: transcript.path, turns: transcript.turns.length, truth, trials, matches };
  };
  const results = await pMap(history.read("text"), trySession, { concurrency });

  const matches = results.flatMap((result) => result.matches);
  const sessions = results.map(({ path, turns, truth, trials }) => ({
    path,
    turns,
    truth,
    stops: trials.map(typicalOf),
  }));
  const timings = results.map(({ truth, trials }) => ({
    truth,
    timings: trials.map((all) => all.map(({ timing }) => timing)),
  }));
  return {
    policy: policy.name,
    samples,
    recommendation: recommend(conditions, timings),
    candidates: conditions.map((condition, index) =>
      toCandidate(
        condition,
        results.map(({ trials }) => trials[index] ?? []),
      ),
    ),
    recordedAgreement: matches.length > 0 ? rate(matches.filter(Boolean).length, matches.length) : null,
    sessions,
    unanswered: results.flatMap(({ trials }) => trials.flat()).filter(({ problem }) => problem).length,
  };
}

async function runTrial(
  transcript: Transcript,
  condition: string,
  policy: NamedPolicy,
  judge: Judge,
  truth: Truth | null,
): Promise<Trial> {
  const spent = { evaluatorTokens: 0, costUsd: 0 };
  const problems = new Map<number, string>();
  const metered: Judge = async (evaluation) => {
    const answer = await judge(evaluation);
    spent.evaluatorTokens += answer?.tokens ?? 0;
    spent.costUsd += answer?.costUsd ?? 0;
    if (answer?.type === "verdict") problems.delete(evaluation.turn);
    else problems.set(evaluation.turn, `turn ${evaluation.turn}: ${answer?.error ?? "not asked"}`);
    return answer;
  };
  const [goal] = (await play(transcript, { condition, policy, judge: metered })).goals;
  const verdicts = (goal?.timeline ?? []).flatMap((event) =>
    event.type === "verdict"
      ? [{ turn: event.turn, verdict: event.verdict, reason: event.reason, evidence: event.evidence ?? [] }]
      : [],
  );
  const turn = verdicts.find(({ verdict }) => verdict !== "not-met")?.turn ?? null;
  const [problem = null] = problems.values();
  // Giving up is early at any turn, and a missing verdict could have been the stop.
  let timing = timingOf(turn, truth);
  if (goal?.outcome === "impossible" && truth?.turn) timing = "early";
  if (problem) timing = "unknown";
  const agentTokens = (goal?.tokens ?? 0) - spent.evaluatorTokens;
  return { outcome: goal?.outcome ?? "active", turn, timing, problem, agentTokens, ...spent, verdicts };
}

/** For each recorded verdict, whether ours is the same. */
async function matchRecorded(transcript: Transcript, evaluator: Evaluator): Promise<boolean[]> {
  const goals = recordedGoals(transcript);
  const matches: boolean[] = [];
  for (const evaluation of (await evaluationsOf(transcript, {})).values()) {
    const recorded = goals[evaluation.goal - 1]?.answers
      .get(evaluation.turn)
      ?.find((answer) => answer.type === "verdict");
    const ours = recorded && (await ask(evaluator, questionFor(shownWithoutGoals(transcript), evaluation)));
    if (ours?.type === "verdict") matches.push(ours.verdict === recorded?.verdict);
  }
  return matches;
}

function typicalOf(samples: Trial[]): TunedSession["stops"][number] {
  const typical = commonest(samples, ({ turn }) => turn)?.item as Trial;
  return { ...typical, samples: samples.map(({ turn }) => turn) };
}

function toCandidate(condition: string, sessions: Trial[][]): Candidate {
  const stops = sessions.map(typicalOf);
  const sum = (trials: Trial[], field: "agentTokens" | "evaluatorTokens" | "costUsd"): number =>
    trials.reduce((total, trial) => total + trial[field], 0);
  const timings = TIMINGS.map((timing) => [timing, stops.filter((stop) => stop.timing === timing).length]);
  return {
    condition,
    timings: Object.fromEntries(timings),
    agentTokens: sum(stops, "agentTokens"),
    evaluatorTokens: sum(sessions.flat(), "evaluatorTokens"),
    costUsd: sum(sessions.flat(), "costUsd"),
    agreement: rate(stops.filter(({ samples }) => new Set(samples).size === 1).length, stops.length),
  };
}
