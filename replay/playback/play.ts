import { drive, type Evaluation, type Task } from "../../goal.ts";
import type { ProofReading } from "../ledger/proof.ts";
import { ownWordsOf } from "../transcripts/content.ts";
import type { ExplainedAnswer, Gap, Transcript } from "../transcripts/transcript.ts";
import { sum } from "../wording/lists.ts";
import { type RecordedGoal, recordedGoals } from "./acts.ts";
import { type Finding, spinsOf } from "./findings.ts";
import { type GoalReport, PlayedGoal, type Proofs } from "./played-goal.ts";
import type { PlayedQuestion } from "./questions.ts";
import { type Scenario, stage } from "./scenario.ts";
import { describeStep, describeTurn, isoTime, openingOf, type PlayedStep, type TimelineEvent } from "./timeline.ts";
import type { TurnView } from "./turn-view.ts";

export interface SessionReport {
  path: string;
  format: string;
  policy: string;
  startedAt: string | null;
  firstPrompt: string;
  turns: number;
  toolCalls: number;
  tokens: number;
  lacks: Gap[];
  warnings: string[];
  goals: GoalReport[];
  /** What happened outside any goal. */
  timeline: TimelineEvent[];
  /** What deserves a look, and belongs to no goal. */
  findings: Finding[];
  proof?: ProofReading;
}

/** Answers a question, given what the recording holds for it. */
export type Judge = (
  question: PlayedQuestion,
  recorded?: ExplainedAnswer,
) => Promise<ExplainedAnswer | undefined> | ExplainedAnswer | undefined;

export interface PlayOptions extends Scenario, Proofs {
  /** By default, the recording answers. */
  judge?: Judge;
  /** Adds to each turn its view, and to each prompt its whole text. */
  viewOf?(turn: number): TurnView;
}

/** Plays a transcript's facts through the loop, and compares what the loop decides with what the client did. */
export async function play(transcript: Transcript, options: PlayOptions = {}): Promise<SessionReport> {
  const { policy, facts } = stage(transcript, options);
  const playback = new Playback(transcript, options);
  const answerer = await answererOf(transcript, options.judge);
  const evaluate = (evaluation: Evaluation): ReturnType<Judge> => playback.answer(evaluation, answerer);
  for await (const step of drive(facts, { evaluate, policy: policy.rules })) playback.follow(step);
  return {
    path: transcript.path,
    format: transcript.format,
    policy: policy.name,
    ...openingOf(transcript),
    turns: transcript.turns.length,
    toolCalls: transcript.toolCalls,
    tokens: sum(transcript.turns, ({ tokens }) => tokens),
    lacks: transcript.lacks,
    warnings: transcript.warnings,
    goals: playback.goals.map((goal) => goal.report(transcript, options)),
    timeline: playback.outside,
    findings: spinsOf(transcript),
    proof: options.proof,
  };
}

type Answerer = (evaluation: Evaluation, recorded?: ExplainedAnswer) => ReturnType<Judge>;

/** Where the recording answers, no question is put, so the code that builds one is not loaded. */
async function answererOf(transcript: Transcript, judge: Judge | undefined): Promise<Answerer> {
  if (!judge) return (_, recorded) => recorded;
  const { questionInRecording } = await import("./questions.ts");
  return (evaluation, recorded) => judge(questionInRecording(transcript, evaluation), recorded);
}

/** Outside a goal there is nothing to decide, so only these are reported. */
const FACT_ROWS = new Set<TimelineEvent["type"]>(["prompt", "turn", "agent-error", "task-start", "task-end", "resume"]);

/**
 * Hands each step of the loop to the goal that it belongs to.
 *
 * The recording goes on whatever the loop decides. Once it holds a turn that the loop would not have started, what
 * the agent did is no longer evidence about this goal, so the goal is left there and the rest counts as outside it.
 */
class Playback {
  readonly goals: PlayedGoal[] = [];
  readonly outside: TimelineEvent[] = [];
  readonly #transcript: Transcript;
  readonly #options: PlayOptions;
  readonly #recorded: RecordedGoal[];
  #tasks: Task[] = [];
  #hasStarted = false;

  constructor(transcript: Transcript, options: PlayOptions) {
    this.#transcript = transcript;
    this.#options = options;
    this.#recorded = options.range ? [] : recordedGoals(transcript);
  }

  answer(evaluation: Evaluation, answerer: Answerer): ReturnType<Judge> {
    const goal = this.#followed;
    return goal && answerer(evaluation, goal.recorded?.answers.get(evaluation.turn)?.shift());
  }

  follow(step: PlayedStep): void {
    const rows = this.#describe(step);
    if (step.event.type === "set") {
      this.#setGoal(step, step.event.condition, rows);
      return;
    }
    if (step.event.type === "turn-start") this.#leaveGoalIfParted(step.state.turn);
    const goal = this.#followed;
    if (goal) goal.follow(step, rows);
    else this.outside.push(...rows.filter(({ type }) => FACT_ROWS.has(type)));
  }

  get #followed(): PlayedGoal | undefined {
    const goal = this.goals.at(-1);
    return goal?.isFollowed ? goal : undefined;
  }

  /** One step ends the old goal and starts the new one, and each gets its own row. */
  #setGoal(step: PlayedStep, condition: string, rows: TimelineEvent[]): void {
    const endings = rows.filter(({ type }) => type === "end");
    const beginnings = rows.filter(({ type }) => type === "set");
    this.#followed?.follow(step, endings);
    const next = new PlayedGoal(condition, step.event.at, this.#recorded[this.goals.length]);
    next.follow(step, beginnings);
    this.goals.push(next);
  }

  #leaveGoalIfParted(turn: number): void {
    const goal = this.#followed;
    if (!goal) return;
    const isUnwanted = this.#transcript.turns[turn - 1]?.fromFeedback && !goal.wouldGoOn;
    // After the recorded goal ended, the person went on to other work, and no verdict on it was recorded.
    const isBeyondVerdicts = this.#options.condition === undefined && turn > (goal.recorded?.endedAtTurn ?? Infinity);
    if (isUnwanted || isBeyondVerdicts) goal.isFollowed = false;
  }

  #describe(step: PlayedStep): TimelineEvent[] {
    const { event, state } = step;
    const turn = this.#transcript.turns[state.turn - 1];
    const rows = describeStep(step, turn, this.#tasks);
    if (event.type === "session-start" && this.#hasStarted) {
      rows.unshift({ at: isoTime(event.at), turn: state.turn, type: "resume" });
    }
    // A turn gets its row when it ends, and this one never does.
    if (event.type === "turn-start" && turn?.ending === "unfinished") rows.push(describeTurn(turn));
    const { viewOf } = this.#options;
    for (const row of rows) {
      if (viewOf && row.type === "turn") row.view = viewOf(row.turn);
      if (viewOf && row.type === "prompt" && event.type === "prompt") row.whole = ownWordsOf(event.text) || undefined;
    }
    this.#tasks = state.tasks;
    this.#hasStarted = true;
    return rows;
  }
}
