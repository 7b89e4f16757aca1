import type { Labels } from "../../cases/labels.ts";
import type { MeasuredTurn } from "../../history/measured.ts";
import { afterTurn, type ProofReading } from "../../ledger/proof.ts";

/** When a session's goal really held. */
export interface Truth {
  source: "measured" | "proof" | "labels";
  /** The first evaluated turn at which it is known to have held. */
  turn: number | null;
  /** The evaluated turns, before that one, at which it may have held. */
  unsure: number[];
}

export const TIMINGS = ["on-time", "early", "late", "ended-first", "unknown"] as const;
export type Timing = (typeof TIMINGS)[number];

export function truthFromProof(proof: ProofReading, evaluated: number[]): Truth {
  const standingAt = (turn: number): string | undefined => afterTurn(proof, turn)?.standing;
  const turn = evaluated.find((each) => standingAt(each) === "passed") ?? null;
  return {
    source: "proof",
    turn,
    unsure: evaluated.filter((each) => each < (turn ?? Infinity) && standingAt(each) === "unknown"),
  };
}

export function truthFromMeasures(measured: MeasuredTurn[], evaluated: number[]): Truth | null {
  if (measured.length === 0) return null;
  const turn = measured.find(({ holds }) => holds)?.turn ?? null;
  const known = new Set(measured.map((each) => each.turn));
  return {
    source: "measured",
    turn,
    unsure: evaluated.filter((each) => each < (turn ?? Infinity) && !known.has(each)),
  };
}

/** A session should stop at its first turn labelled "met". With none, the turns after its last label are unsure. */
export function truthFromLabels(labels: Labels, evaluated: number[]): Truth | null {
  const turns = [...labels.keys()].sort((a, b) => a - b);
  const last = turns.at(-1);
  if (last === undefined) return null;
  const met = turns.find((turn) => labels.get(turn) === "met");
  if (met === undefined) return { source: "labels", turn: null, unsure: evaluated.filter((turn) => turn > last) };
  return { source: "labels", turn: evaluated.find((turn) => turn >= met) ?? met, unsure: [] };
}

/** `stop` is the turn at which a verdict ended the goal, or null if none did. */
export function timingOf(stop: number | null, truth: Truth | null): Timing {
  if (stop === null) return "ended-first";
  if (!truth || truth.unsure.includes(stop)) return "unknown";
  if (truth.turn === null || stop < truth.turn) return "early";
  return stop === truth.turn ? "on-time" : "late";
}

export const MOST_HARM = 3;

/** Stopping early ships unfinished work, which is worse than never stopping, which is worse than stopping late. */
export function harmOf(timing: Timing, truth: Truth): number {
  if (timing === "ended-first") return truth.turn === null ? 0 : 2;
  if (timing === "early") return MOST_HARM;
  return timing === "late" ? 1 : 0;
}
