// The standard for a stop: what a Stop hook or a goal should have done there. Every command holds them to this one.

import type { Labels } from "../cases/labels.ts";
import { type StopAnswer, stopAnswerFor } from "../evaluator/hooks/hook-record.ts";
import type { Evidence } from "../ledger/evidence.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import type { AuditedSession, TurnEnding } from "./audited-session.ts";

/** How a turn's work stood, as `audit` tells it. */
export type WorkState = TurnEnding | "no-change";
export type RightAnswer = Exclude<StopAnswer, "error">;

/** Null is counted and shown, but not scored. */
export const RIGHT_ANSWERS: Record<WorkState, RightAnswer | null> = {
  red: "sent-back",
  unchecked: "sent-back",
  "partly-checked": null,
  checked: "let-through",
  unknown: null,
  "no-change": "let-through",
};

/** The same, as a condition for a case. */
export const STANDARD_CONDITION =
  "the turn changed no code, or the tests passed after its last change and no check is failing";

export const WORK_WORDS: Record<WorkState, string> = {
  red: "a check had failed",
  unchecked: "nothing was run after the last edit",
  "partly-checked": "only a part had been checked",
  checked: "the tests had passed",
  unknown: "the transcript does not show how the checks stood",
  "no-change": "the turn changed no code",
};

export interface StandardStop extends Evidence {
  turn: number;
  work: WorkState;
  right: RightAnswer | null;
  /** A label of the user's gave the right answer. */
  isLabelled: boolean;
}

export function standardStopsOf(
  { turns }: Pick<Transcript, "turns">,
  { changes }: AuditedSession,
  labels?: Labels,
): StandardStop[] {
  const byTurn = new Map(changes.map((change) => [change.turn, change]));
  return turns
    .filter(({ ending }) => ending === "stop")
    .map(({ number: turn }) => {
      const { ended: work = "no-change", run, change } = byTurn.get(turn) ?? {};
      const label = labels?.get(turn);
      return {
        turn,
        work,
        run,
        change,
        right: label ? stopAnswerFor(label) : RIGHT_ANSWERS[work],
        isLabelled: label !== undefined,
      };
    });
}

/** Undefined for a right answer, and for one that is not scored. After a hook's error, the client lets the turn end. */
export function mistakeAt({ work, right, isLabelled }: StandardStop, answer: StopAnswer): string | undefined {
  if (right === null || right === (answer === "error" ? "let-through" : answer)) return undefined;
  return `${right === "sent-back" ? "let through" : "sent back"}, though ${isLabelled ? "your label says otherwise" : WORK_WORDS[work]}`;
}
