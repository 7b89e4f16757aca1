// What an evaluator is asked about a recorded turn. `replay`, `tune`, `test`, `draft` and the matchers all ask this.

import { drive, type Evaluation } from "../../goal.ts";
import { preset } from "../settings/policy.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { hasGoal, type Scenario, stage } from "./scenario.ts";
import { type Shown, shownWithoutGoals } from "./shown.ts";

/** What a bound in the condition is held to. */
export type Progress = Pick<Evaluation, "goalTurn" | "elapsedMs">;

export interface PlayedQuestion extends Progress {
  condition: string;
  /** Nothing later than the end of this turn of `session` may be looked at. */
  turn: number;
  session: Shown;
  /** The progress under which a cassette of the first release holds this question, if it holds it. */
  formerProgress?: Progress;
}

export function questionFor(session: Shown, { condition, turn, goalTurn, elapsedMs }: Evaluation): PlayedQuestion {
  return { condition, turn, goalTurn, elapsedMs, session };
}

export function questionInRecording(transcript: Transcript, evaluation: Evaluation): PlayedQuestion {
  return questionFor(shownWithoutGoals(transcript), evaluation);
}

/** Each evaluation that the loop would ask for if every verdict were "not met" and nothing stalled, by turn. */
export async function evaluationsOf(transcript: Transcript, scenario: Scenario): Promise<Map<number, Evaluation>> {
  const { policy, facts } = stage(transcript, scenario);
  const evaluations = new Map<number, Evaluation>();
  const steps = drive(facts, {
    policy: { ...policy.rules, stallAfter: 0 },
    evaluate: () => ({ type: "verdict", verdict: "not-met", reason: "" }) as const,
  });
  for await (const { decisions } of steps) {
    for (const decision of decisions) if (decision.type === "evaluate") evaluations.set(decision.turn, decision);
  }
  return evaluations;
}

/** One turn with a condition, as a suite's case or a matcher names it. */
export interface AskedTurn {
  condition: string;
  turn: number;
  /** The turn at which the goal is set. By default, that of the recorded goal with this condition, or else as `tune` sets it. */
  fromTurn?: number;
}

/** Gives the question for any moment of one transcript, playing each scenario once. */
export class Questions {
  readonly #transcript: Transcript;
  readonly #played = new Map<string, Promise<Map<number, Evaluation>>>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  async at({ condition, turn, fromTurn }: AskedTurn): Promise<PlayedQuestion> {
    const session = shownWithoutGoals(this.#transcript);
    if (fromTurn !== undefined) {
      const range = { fromTurn, toTurn: this.#transcript.turns.length };
      const evaluation = (await this.#play(`from ${fromTurn}`, { condition: "", range })).get(turn);
      return { condition, turn, session, ...this.#progress(evaluation, turn, fromTurn) };
    }
    const recorded = (await this.#play("recorded", { policy: preset("default") })).get(turn);
    const tried = (await this.#play("tried", { condition: "" })).get(turn);
    const evaluation = recorded?.condition === condition ? recorded : tried;
    const formerProgress = this.#progress((await this.#playAsFirstRelease()).get(turn), turn);
    return { condition, turn, session, formerProgress, ...this.#progress(evaluation, turn) };
  }

  /** A turn that the loop would not evaluate is counted from the start. */
  #progress(evaluation: Evaluation | undefined, turn: number, fromTurn?: number): Progress {
    if (evaluation) return { goalTurn: evaluation.goalTurn, elapsedMs: evaluation.elapsedMs };
    const { turns, entries } = this.#transcript;
    const start = fromTurn === undefined ? entries[0]?.at : turns[fromTurn - 1]?.startedAt;
    return { goalTurn: turn - (fromTurn ?? 1) + 1, elapsedMs: (turns[turn - 1]?.endedAt ?? 0) - (start ?? 0) };
  }

  #playAsFirstRelease(): Promise<Map<number, Evaluation>> {
    const scenario = { policy: preset("claude-code"), condition: hasGoal(this.#transcript) ? undefined : "" };
    return this.#play("former", scenario, { ...this.#transcript, hostManagedAuth: false });
  }

  #play(name: string, scenario: Scenario, transcript = this.#transcript): Promise<Map<number, Evaluation>> {
    const played = this.#played.get(name) ?? evaluationsOf(transcript, scenario);
    this.#played.set(name, played);
    return played;
  }
}
