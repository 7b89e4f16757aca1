// What ends a live goal that the loop would let go on. `run` and the hook both ask here.

import type { Price } from "../evaluator/cost.ts";
import type { Settings } from "./stored-goal.ts";

export interface Limits {
  maxTurns?: number;
  maxTimeMs?: number;
  /** A turn in which the agent shows no sign of life for this long is ended. */
  maxSilenceMs?: number;
  /** Dollars, for the agent and the evaluator together. */
  maxCost?: number;
  /** Of the evaluator's model. */
  price?: Price;
}

export interface Used {
  turns: number;
  timeMs: number;
  costUsd: number;
}

/** A turn that has begun is not counted against, and one that has been paid for still gets its verdict. */
const APPLIES = {
  "before a turn": ["turns", "timeMs", "costUsd"],
  "in a turn": ["timeMs", "costUsd"],
  "in an evaluation": ["timeMs"],
} as const;
export type RunStage = keyof typeof APPLIES;

export const DEFAULT_SILENCE_MS = 30 * 60_000;
/** Fewer for an agent whose idleness cannot be seen. */
const DEFAULT_TURNS = { seen: 50, blind: 20 };

/** Every goal is bounded: by its turns, unless it is given a time. */
export function turnLimitOf({ maxTurns, maxTimeMs, agent }: Settings): number | undefined {
  const isBlind = agent?.kind === "command" || agent?.kind === "function";
  return maxTurns ?? (maxTimeMs === undefined ? DEFAULT_TURNS[isBlind ? "blind" : "seen"] : undefined);
}

/** The flag of a limit that has been reached. */
export function limitReached(settings: Settings, used: Used, stage: RunStage): string | undefined {
  const limits = { turns: turnLimitOf(settings), timeMs: settings.maxTimeMs, costUsd: settings.maxCost };
  const reached = APPLIES[stage].find((each) => used[each] >= (limits[each] ?? Infinity));
  return reached && { turns: "--max-turns", timeMs: "--max-time", costUsd: "--max-cost" }[reached];
}

/** A limit that is given stands above the stored one. */
export function withLimits(settings: Settings, limits: Limits): Settings {
  const {
    maxTurns = settings.maxTurns,
    maxTimeMs = settings.maxTimeMs,
    maxCost = settings.maxCost,
    maxSilenceMs = settings.maxSilenceMs,
    price = settings.price,
  } = limits;
  return { ...settings, maxTurns, maxTimeMs, maxCost, maxSilenceMs, price };
}
