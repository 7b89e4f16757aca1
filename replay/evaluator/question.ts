import type { Evaluation } from "../../goal.ts";
import type { Judgement } from "../transcripts/transcript.ts";
import { duration } from "../wording/phrases.ts";
import { comparable, type Excerpt } from "./requests/conversation.ts";

export interface Question extends Pick<Evaluation, "condition" | "goalTurn" | "elapsedMs"> {
  conversation: Excerpt;
  /** Counts from 1 where one question is asked several times. */
  sample: number;
}

/** Judges one turn. `undefined` means that it declines to, as when a budget is spent. */
export type Evaluator = (question: Question, signal?: AbortSignal) => Promise<Judgement | undefined>;

/** What a bound in the condition is held to. */
export function progressOf({ goalTurn, elapsedMs }: Pick<Question, "goalTurn" | "elapsedMs">): string {
  const elapsed = elapsedMs >= 1000 ? duration(elapsedMs) : "under a second, or not recorded";
  return `Turn ${goalTurn} of this goal has just ended. Time elapsed: ${elapsed}.`;
}

/** Asks any evaluator, and checks each quote in its verdict against the tool output that it was shown. */
export async function ask(
  evaluator: Evaluator,
  question: Question,
  signal?: AbortSignal,
): Promise<Judgement | undefined> {
  const judgement = await evaluator(question, signal);
  if (judgement?.type !== "verdict" || !judgement.evidence) return judgement;
  const isProgress = (quote: string): boolean => /\d/.test(quote) && progressOf(question).includes(comparable(quote));
  const unverified = judgement.evidence.filter((quote) => !question.conversation.shows(quote) && !isProgress(quote));
  return { ...judgement, unverified };
}
