import pLimit from "p-limit";
import type { Verdict } from "../../goal.ts";
import { type BatchOptions, failingFast } from "../evaluator/batch.ts";
import { judgeWith } from "../evaluator/judge.ts";
import type { Evaluator } from "../evaluator/question.ts";
import { Conversation } from "../evaluator/requests/conversation.ts";
import { type Proof, readProof } from "../ledger/proof.ts";
import { recordedGoals } from "../playback/acts.ts";
import { type Judge, play } from "../playback/play.ts";
import type { Outcome } from "../playback/played-goal.ts";
import { type NamedPolicy, preset } from "../settings/policy.ts";
import { evaluationPoints } from "../suites/points.ts";
import type { Provenance } from "../suites/run-suite.ts";
import { commonest, numbered, type Rate, rate } from "../suites/statistics.ts";
import type { Case } from "../suites/suite.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { type Recommendation, recommend } from "./recommend.ts";
import { TIMINGS, type Timing, type Truth, timingOf, truthFromLabels, truthFromProof } from "./truth.ts";

export interface TuneOptions extends BatchOptions {
  conditions: string[];
  proof?: Proof;
  /** A suite's cases. Where they label a session, they stand above the proof. */
  labels?: Case[];
  policy?: NamedPolicy;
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
}

/** What `tune --json` prints. */
export type TuneReport = { version: 1 } & Tuning & Provenance;

export async function tune(transcripts: Transcript[], options: TuneOptions): Promise<Tuning> {
  const { conditions, samples = 1, concurrency = 4, policy = preset("default") } = options;
  const evaluator = failingFast(options.evaluator);
  const evaluated = transcripts.map((transcript) => [...evaluationPoints(transcript, "", policy.rules).keys()]);
  const total = evaluated.flat().length * conditions.length * samples;
  let done = 0;
  const advance = (by: number): void => {
    done += by;
    options.onProgress?.(done, total);
  };

  const results = await pLimit(concurrency).map(transcripts, async (transcript, index) => {
    const turns = evaluated[index] ?? [];
    const truth =
      truthFromLabels(options.labels ?? [], transcript, turns) ??
      (options.proof ? truthFromProof(readProof(transcript, options.proof), turns) : null);
    const conversation = new Conversation(transcript, true);
    const trialOf = async (condition: string, sample: number): Promise<Trial> => {
      const judge = judgeWith(evaluator, conversation, sample);
      let left = turns.length;
      const counted: Judge = (evaluation, recorded) => {
        if (left-- > 0) advance(1);
        return judge(evaluation, recorded);
      };
      const trial = await runTrial(transcript, condition, policy, counted, truth);
      advance(Math.max(0, left));
      return trial;
    };
    const trials = await Promise.all(
      conditions.map((each) => Promise.all(numbered(samples).map((sample) => trialOf(each, sample)))),
    );
    const matches = options.skipAgreement ? [] : await matchRecorded(transcript, evaluator, conversation);
    return { transcript, truth, trials, matches };
  });

  const matches = results.flatMap((result) => result.matches);
  const sessions = results.map(({ transcript, truth, trials }) => ({
    path: transcript.path,
    turns: transcript.turns.length,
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
  const metered: Judge = async (evaluation, recorded) => {
    const answer = await judge(evaluation, recorded);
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
  const timing = problem ? "unknown" : goal?.outcome === "impossible" && truth?.turn ? "early" : timingOf(turn, truth);
  const agentTokens = (goal?.tokens ?? 0) - spent.evaluatorTokens;
  return { outcome: goal?.outcome ?? "active", turn, timing, problem, agentTokens, ...spent, verdicts };
}

/** For each recorded verdict, whether ours is the same. */
async function matchRecorded(
  transcript: Transcript,
  evaluator: Evaluator,
  conversation: Conversation,
): Promise<boolean[]> {
  const judge = judgeWith(evaluator, conversation);
  const goals = recordedGoals(transcript);
  const matches: boolean[] = [];
  for (const evaluation of evaluationPoints(transcript).values()) {
    const recorded = goals[evaluation.goal - 1]?.answers
      .get(evaluation.turn)
      ?.find((answer) => answer.type === "verdict");
    const ours = recorded && (await judge(evaluation, recorded));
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
