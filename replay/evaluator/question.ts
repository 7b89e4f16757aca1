import type { Question as PlayedQuestion } from "../playback/questions.ts";
import type { Answer } from "../transcripts/transcript.ts";
import { comparable, type Excerpt, excerptOf } from "./requests/conversation.ts";
import { progressOf } from "./requests/render.ts";

/** What an evaluator is given. One that a caller builds by hand needs only the text, not the entries behind it. */
export interface Question
  extends Omit<PlayedQuestion, "turn" | "session">,
    Partial<Pick<PlayedQuestion, "turn" | "session">> {
  /** The turns so far, as text. */
  conversation: Excerpt;
  /** Counts from 1 where one question is asked several times. */
  sample: number;
}

/** Judges one turn. `undefined` means that it declines to, as when a budget is spent. */
export type Evaluator = (question: Question, signal?: AbortSignal) => Promise<Answer | undefined>;

/** Asks any evaluator, and checks each quote in its verdict against the tool output that it was shown. */
export async function ask(
  evaluator: Evaluator,
  played: PlayedQuestion,
  { sample = 1, signal }: { sample?: number; signal?: AbortSignal } = {},
): Promise<Answer | undefined> {
  const conversation = excerptOf(played.session, played.turn);
  const answer = await evaluator({ ...played, sample, conversation }, signal);
  if (answer?.type !== "verdict" || !answer.evidence) return answer;
  const isProgress = (quote: string): boolean => /\d/.test(quote) && progressOf(played).includes(comparable(quote));
  return { ...answer, unverified: answer.evidence.filter((quote) => !conversation.shows(quote) && !isProgress(quote)) };
}
