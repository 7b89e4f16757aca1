import type { Judge } from "../playback/play.ts";
import { ask, type Evaluator } from "./question.ts";
import type { Conversation } from "./requests/conversation.ts";

/** Lets an evaluator answer in a replay, in place of the recording. */
export function judgeWith(evaluator: Evaluator, conversation: Conversation, sample = 1): Judge {
  return ({ condition, goalTurn, elapsedMs, turn }) =>
    ask(evaluator, { condition, goalTurn, elapsedMs, sample, conversation: conversation.upTo(turn) });
}
