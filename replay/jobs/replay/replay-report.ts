import type { Provenance } from "../../evaluator/batch.ts";
import type { Recommendation } from "../../history/recommendation.ts";
import type { Outcome } from "../../playback/outcome.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { GoalReport } from "../../playback/played-goal.ts";
import type { Skipped } from "../../transcripts/history.ts";
import { sum } from "../../wording/lists.ts";

export interface ReplayedSession extends SessionReport {
  /** For one session without a goal: a short condition that names its check, and the goal that `audit` and `tune` would give it. */
  suggestion?: string;
  recommendation?: Recommendation;
}

export interface Summary {
  sessions: number;
  turns: number;
  tokens: number;
  goals: Partial<Record<Outcome, number>>;
  goalTurns: number;
  goalTokens: number;
  findings: number;
  disagreements: number;
}

/** What `replay --json` prints, and what its other views are drawn from. */
export interface ReplayReport {
  version: 1;
  summary: Summary;
  sessions: ReplayedSession[];
  skipped: Skipped[];
  /** Each way in which this differs from what happened. */
  whatIf?: string[];
  /** Who judged, if the recording did not. */
  evaluator?: Provenance;
}

export function toReplayReport(sessions: SessionReport[], skipped: Skipped[]): ReplayReport {
  const goals = sessions.flatMap((session) => session.goals);
  const byOutcome: Summary["goals"] = {};
  for (const { outcome } of goals) byOutcome[outcome] = (byOutcome[outcome] ?? 0) + 1;
  const summary: Summary = {
    sessions: sessions.length,
    turns: sum(sessions, ({ turns }) => turns),
    tokens: sum(sessions, ({ tokens }) => tokens),
    goals: byOutcome,
    goalTurns: sum(goals, ({ turns }) => turns),
    goalTokens: sum(goals, ({ tokens }) => tokens),
    findings: sum([...goals, ...sessions], ({ findings }) => findings.length),
    disagreements: sum(goals, ({ agrees }) => Number(agrees === false)),
  };
  return { version: 1, summary, sessions, skipped };
}

/** Each outcome with its count of goals, commonest first. */
export function outcomeCounts({ goals }: Summary): [string, number][] {
  return Object.entries(goals).sort(([, a], [, b]) => b - a);
}

const OUTCOME_CONCERN: Record<Outcome, number> = {
  error: 5,
  stalled: 4,
  impossible: 3,
  active: 2,
  unknown: 1,
  cleared: 0,
  replaced: 0,
  achieved: 0,
};

export function isDoubtfulGoal({ findings }: GoalReport): boolean {
  return findings.some(({ kind }) => /^(?:proof-(?!unknown)|evidence-|check-|hook-mistake)/.test(kind));
}

/** A false "achieved" is the worst, since nobody goes back to look at it. */
export function concernOf(goal: GoalReport): number {
  const { outcome, findings, agrees } = goal;
  return (isDoubtfulGoal(goal) ? 6 : OUTCOME_CONCERN[outcome]) + (findings.length > 0 || agrees === false ? 0.5 : 0);
}

export function worstFirst(sessions: SessionReport[]): { session: SessionReport; goal: GoalReport }[] {
  return sessions
    .flatMap((session) => session.goals.map((goal) => ({ session, goal })))
    .sort((a, b) => concernOf(b.goal) - concernOf(a.goal) || b.goal.tokens - a.goal.tokens);
}
