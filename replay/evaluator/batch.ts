import { UserError } from "../wording/user-error.ts";
import { ACCOUNT_ERRORS } from "./model-evaluator.ts";
import type { Evaluator } from "./question.ts";

export interface BatchOptions {
  evaluator: Evaluator;
  samples?: number;
  /** How many sessions are worked on at once. Few enough that each one's cache stays warm. */
  concurrency?: number;
  onProgress?(done: number, total: number): void;
}

const MAX_NETWORK_FAILURES_IN_A_ROW = 8;

/** Stops a batch at an error that every later question would meet too. */
export function failingFast(evaluator: Evaluator): Evaluator {
  let fatal: unknown;
  let networkFailures = 0;
  return async (question, signal) => {
    if (fatal) throw fatal;
    const answer = await evaluator(question, signal).catch((error: unknown) => {
      fatal ??= error;
      throw error;
    });
    const failure = answer?.type === "evaluator-error" ? answer : undefined;
    networkFailures = failure?.error === "network" ? networkFailures + 1 : 0;
    if (failure && (ACCOUNT_ERRORS.has(failure.error) || networkFailures >= MAX_NETWORK_FAILURES_IN_A_ROW)) {
      const advice = "Check the key, the credit, --model and ANTHROPIC_BASE_URL, then run again";
      fatal = new UserError(`The evaluator failed (${failure.error}: ${failure.message}). ${advice}.`);
      throw fatal;
    }
    return answer;
  };
}
