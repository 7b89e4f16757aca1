import type { PlayedQuestion } from "../playback/questions.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import type { ExplainedAnswer } from "../transcripts/transcript.ts";
import { UserError } from "../wording/user-error.ts";
import { comparable, excerptOf } from "./requests/conversation.ts";
import { progressOf } from "./requests/render.ts";
import type { Question } from "./requests/request.ts";

/** Judges one turn. `undefined` means that it declines to, as when a budget is spent. */
export type Evaluator = (question: Question, signal?: AbortSignal) => Promise<ExplainedAnswer | undefined>;

/** The ledger alone cannot judge this condition. */
export class Undecidable extends UserError {}

/** Asks any evaluator, and checks each quote in its verdict against the tool output that it was shown. */
export async function ask(
  evaluator: Evaluator,
  played: PlayedQuestion,
  {
    sample = 1,
    signal,
    ...hearing
  }: Partial<Pick<Question, "sample" | "onRequest" | "onGiven">> & { signal?: AbortSignal } = {},
): Promise<ExplainedAnswer | undefined> {
  const conversation = excerptOf(played.session, played.turn);
  const answer = await evaluator({ ...played, sample, conversation, ...hearing }, signal);
  if (answer?.type !== "verdict") return answer;
  // A recorded answer, or one from the caller's own evaluator, may quote what was never masked.
  const masked = (verdict: ExplainedAnswer): ExplainedAnswer => secretsOf(played.session.source).masked(verdict);
  if (!answer.evidence) return masked(answer);
  const told = [progressOf(played), ...(answer.facts ?? [])].join(" ");
  const wasTold = (quote: string): boolean => /\d|`/.test(quote) && told.includes(comparable(quote));
  const unverified = answer.evidence.filter((quote) => !conversation.shows(quote) && !wasTold(quote));
  const isUnfounded =
    answer.verdict === "met" &&
    unverified.length > 0 &&
    unverified.length === answer.evidence.length &&
    !unverified.some(conversation.mentions);
  return masked({ ...answer, unverified, ...(isUnfounded && { isUnfounded }) });
}
