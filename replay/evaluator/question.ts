import type { Question as PlayedQuestion } from "../playback/questions.ts";
import type { Answer } from "../transcripts/transcript.ts";
import { UserError } from "../wording/user-error.ts";
import { comparable, type Excerpt, excerptOf } from "./requests/conversation.ts";
import { progressOf } from "./requests/render.ts";
import type { Request } from "./requests/request.ts";

/** What an evaluator is given. One that a caller builds by hand needs only the text, not the entries behind it. */
export interface Question
  extends Omit<PlayedQuestion, "turn" | "session">,
    Partial<Pick<PlayedQuestion, "turn" | "session">> {
  /** The turns so far, as text. */
  conversation: Excerpt;
  /** Counts from 1 where one question is asked several times. */
  sample: number;
  /** What the ledger says, where the evaluator is to be told. */
  facts?: string[];
  /** Hears what the built-in evaluator makes of it, whether a model or a cassette then answers. */
  onRequest?(request: Request): void;
}

/** Judges one turn. `undefined` means that it declines to, as when a budget is spent. */
export type Evaluator = (question: Question, signal?: AbortSignal) => Promise<Answer | undefined>;

/** The ledger alone cannot judge this condition. */
export class Undecidable extends UserError {}

/** Asks any evaluator, and checks each quote in its verdict against the tool output that it was shown. */
export async function ask(
  evaluator: Evaluator,
  played: PlayedQuestion,
  { sample = 1, signal, onRequest }: Partial<Pick<Question, "sample" | "onRequest">> & { signal?: AbortSignal } = {},
): Promise<Answer | undefined> {
  const conversation = excerptOf(played.session, played.turn);
  const answer = await evaluator({ ...played, sample, conversation, onRequest }, signal);
  if (answer?.type !== "verdict" || !answer.evidence) return answer;
  const told = [progressOf(played), ...(answer.facts ?? [])].join(" ");
  const wasTold = (quote: string): boolean => /\d|`/.test(quote) && told.includes(comparable(quote));
  return { ...answer, unverified: answer.evidence.filter((quote) => !conversation.shows(quote) && !wasTold(quote)) };
}
