import { drive, type Evaluation, type Task } from "../../goal.ts";
import type { ProofReading } from "../ledger/proof.ts";
import { type NamedPolicy, preset } from "../settings/policy.ts";
import { type Answer, type Fact, type Format, type Gap, isFact, type Transcript } from "../transcripts/transcript.ts";
import { recordedGoals } from "./acts.ts";
import { type GoalReport, PlayedGoal } from "./played-goal.ts";
import { describeStep, describeTurn, glimpse, isoTime, type TimelineEvent } from "./timeline.ts";

export interface SessionReport {
  path: string;
  format: Format;
  policy: string;
  turns: number;
  toolCalls: number;
  tokens: number;
  lacks: Gap[];
  warnings: string[];
  goals: GoalReport[];
  /** What happened outside any goal. */
  timeline: TimelineEvent[];
  proof?: ProofReading;
}

/** Answers an evaluation, given what the recording holds for it. */
export type Judge = (
  evaluation: Evaluation,
  recorded: Answer | undefined,
) => Promise<Answer | undefined> | Answer | undefined;

export interface PlayOptions {
  policy?: NamedPolicy;
  /** Played in place of the recorded goals, from where the first was set. */
  condition?: string;
  /** By default, the recording answers. */
  judge?: Judge;
  proof?: ProofReading;
  /** Add to each turn what the evaluator could see. */
  glimpses?: boolean;
}

/** Plays a transcript's facts through the loop, and compares what the loop decides with what the client did. */
export async function play(transcript: Transcript, options: PlayOptions = {}): Promise<SessionReport> {
  const { condition, judge = (_, recorded) => recorded, proof } = options;
  const recorded = recordedGoals(transcript);
  const policy = options.policy ?? (recorded.length > 0 && !condition ? recordedPolicy(transcript) : preset("default"));
  const rules = transcript.hostManagedAuth ? { ...policy.rules, hostManagedAuth: true } : policy.rules;
  const goals: PlayedGoal[] = [];
  const outside: TimelineEvent[] = [];
  let tasks: Task[] = [];
  let hasStarted = false;

  const evaluate = (evaluation: Evaluation): ReturnType<Judge> => {
    const goal = goals.at(-1);
    if (!goal?.isFollowed) return undefined;
    return judge(evaluation, goal.recorded?.answers.get(evaluation.turn)?.shift());
  };
  const lastRecordedTurn = recorded.map(
    ({ acts }) => [...acts].find(([, done]) => done.some(endsGoal))?.[0] ?? Infinity,
  );

  for await (const step of drive(factsOf(transcript, condition), { evaluate, policy: rules })) {
    const { event, state } = step;
    const turn = transcript.turns[state.turn - 1];
    const rows = describeStep(step, turn, tasks);
    tasks = state.tasks;
    const goal = goals.at(-1);
    if (event.type === "session-start" && hasStarted)
      rows.unshift({ at: isoTime(event.at), turn: state.turn, type: "resume" });
    hasStarted = true;

    if (event.type === "set") {
      if (goal?.isFollowed)
        goal.follow(
          step,
          rows.filter(({ type }) => type === "end"),
        );
      const next = new PlayedGoal(event.condition, event.at, recorded[goals.length]);
      next.follow(
        step,
        rows.filter(({ type }) => type === "set"),
      );
      goals.push(next);
      continue;
    }
    if (event.type === "turn-start" && goal?.isFollowed && turn) {
      // What the agent would have done after another decision cannot be known, so the replay of this goal ends.
      const isBeyondVerdicts = !condition && turn.number > (lastRecordedTurn[goals.length - 1] ?? Infinity);
      if ((turn.fromFeedback && !goal.wouldGoOn) || isBeyondVerdicts) goal.isFollowed = false;
    }
    if (event.type === "turn-start" && turn?.ending === "unfinished") rows.push(describeTurn(turn));
    if (options.glimpses) addGlimpses(rows, transcript);
    if (goal?.isFollowed) goal.follow(step, rows);
    else outside.push(...rows.filter(({ type }) => FACT_ROWS.has(type)));
  }

  return {
    path: transcript.path,
    format: transcript.format,
    policy: policy.name,
    turns: transcript.turns.length,
    toolCalls: transcript.toolCalls,
    tokens: transcript.turns.reduce((sum, { tokens }) => sum + tokens, 0),
    lacks: transcript.lacks,
    warnings: transcript.warnings,
    goals: goals.map((goal) => goal.report(transcript, proof)),
    timeline: outside,
    ...(proof && { proof }),
  };
}

/** Outside a goal there is nothing to decide, so only these are reported. */
const FACT_ROWS = new Set<TimelineEvent["type"]>(["prompt", "turn", "agent-error", "task-start", "task-end", "resume"]);

function endsGoal(act: string): boolean {
  return act === "met" || act === "impossible" || act === "cleared";
}

function recordedPolicy({ policy }: Transcript): NamedPolicy {
  return typeof policy === "object" ? policy : preset(policy ?? "default");
}

/** The loop's input. With a condition to try, that is the only goal, and nobody clears it. */
export function factsOf({ entries }: Transcript, condition?: string): Fact[] {
  const facts = entries.filter(isFact);
  // Time passed up to the last record, even if that is no fact.
  const last = entries.at(-1);
  if (last && !isFact(last)) facts.push({ type: "tick", at: last.at });
  if (condition === undefined) return facts;
  const recordedStart = facts.findIndex(({ type }) => type === "set");
  const start = recordedStart >= 0 ? recordedStart : Number(facts[0]?.type === "session-start");
  const at = (facts[start] ?? facts[0])?.at ?? 0;
  const keep = (part: Fact[]): Fact[] => part.filter(({ type }) => type !== "set" && type !== "clear");
  return [...keep(facts.slice(0, start)), { type: "set", at, condition }, ...keep(facts.slice(start))];
}

function addGlimpses(rows: TimelineEvent[], { entries, turns }: Transcript): void {
  for (const row of rows) {
    if (row.type === "turn") row.saw = glimpse(entries.slice(turns[row.turn - 2]?.end ?? 0, turns[row.turn - 1]?.end));
  }
}
