import type { Evaluation } from "../../goal.ts";
import type { Answer } from "../transcripts/transcript.ts";
import { duration } from "../wording/phrases.ts";
import { comparable, type Excerpt } from "./requests/conversation.ts";

export interface Question extends Pick<Evaluation, "condition" | "goalTurn" | "elapsedMs"> {
  conversation: Excerpt;
  /** Counts from 1 where one question is asked several times. */
  sample: number;
}

/** Judges one turn. `undefined` means that it declines to, as when a budget is spent. */
export type Evaluator = (question: Question, signal?: AbortSignal) => Promise<Answer | undefined>;

/** What a bound in the condition is held to. */
export function progressOf({ goalTurn, elapsedMs }: Pick<Question, "goalTurn" | "elapsedMs">): string {
  const elapsed = elapsedMs >= 1000 ? duration(elapsedMs) : "under a second, or not recorded";
  return `Turn ${goalTurn} of this goal has just ended. Time elapsed: ${elapsed}.`;
}

/** Asks any evaluator, and checks each quote in its verdict against the tool output that it was shown. */
export async function ask(evaluator: Evaluator, question: Question, signal?: AbortSignal): Promise<Answer | undefined> {
  const answer = await evaluator(question, signal);
  if (answer?.type !== "verdict" || !answer.evidence) return answer;
  const isProgress = (quote: string): boolean => /\d/.test(quote) && progressOf(question).includes(comparable(quote));
  const unverified = answer.evidence.filter((quote) => !question.conversation.shows(quote) && !isProgress(quote));
  return { ...answer, unverified };
}
