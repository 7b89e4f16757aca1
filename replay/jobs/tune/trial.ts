// Candidates played on one session, or on one episode of it.

import { ask, type Evaluator, Undecidable } from "../../evaluator/question.ts";
import { recordedGoals } from "../../playback/acts.ts";
import type { Outcome } from "../../playback/outcome.ts";
import { type Judge, play } from "../../playback/play.ts";
import { evaluationsOf, questionInRecording } from "../../playback/questions.ts";
import type { Scenario } from "../../playback/scenario.ts";
import type { ExplainedVerdict, Transcript } from "../../transcripts/transcript.ts";
import { numbered } from "../../wording/statistics.ts";
import { type Timing, type Truth, timingOf } from "./truth.ts";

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
  verdicts: ({ turn: number } & Required<Pick<ExplainedVerdict, "verdict" | "reason" | "evidence">>)[];
}

export interface Trying {
  evaluator: Evaluator;
  samples: number;
}

/** One trial for each sample. */
export function trialsOf(
  transcript: Transcript,
  scenario: Scenario,
  truth: Truth | null,
  { evaluator, samples }: Trying,
): Promise<Trial[]> {
  return Promise.all(
    numbered(samples).map((sample) =>
      runTrial(transcript, scenario, (question) => ask(evaluator, question, { sample }), truth),
    ),
  );
}

async function runTrial(transcript: Transcript, scenario: Scenario, judge: Judge, truth: Truth | null): Promise<Trial> {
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
  const [goal] = (await play(transcript, { ...scenario, judge: metered })).goals;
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
export async function matchRecorded(transcript: Transcript, evaluator: Evaluator): Promise<boolean[]> {
  const goals = recordedGoals(transcript);
  const matches: boolean[] = [];
  for (const evaluation of (await evaluationsOf(transcript, {})).values()) {
    const recorded = goals[evaluation.goal - 1]?.answers
      .get(evaluation.turn)
      ?.find((answer) => answer.type === "verdict");
    const question = questionInRecording(transcript, evaluation);
    const ours = recorded && (await ask(evaluator, question).catch(unlessUndecidable));
    if (ours?.type === "verdict") matches.push(ours.verdict === recorded?.verdict);
  }
  return matches;
}

/** The recorded condition is not the user's choice, so that the checks alone cannot judge it is no error. */
function unlessUndecidable(error: unknown): undefined {
  if (error instanceof Undecidable) return undefined;
  throw error;
}
