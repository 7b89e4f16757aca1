import { expect, test } from "vitest";
import { limitReached, turnLimitOf } from "../../replay/live/limits.ts";

const LIMITS = { maxTurns: 3, maxTimeMs: 1000, maxCost: 2 };
const NEARLY = { turns: 2, timeMs: 999, costUsd: 1.99 };

test.each([
  [{}, "before a turn", undefined],
  [{ turns: 3 }, "before a turn", "--max-turns"],
  [{ turns: 3 }, "in a turn", undefined],
  [{ costUsd: 2 }, "in a turn", "--max-cost"],
  [{ costUsd: 2 }, "in an evaluation", undefined],
  [{ timeMs: 1000 }, "in an evaluation", "--max-time"],
])("with %j used %s, the limit reached is %s", (used, stage, flag) => {
  expect(limitReached(LIMITS, { ...NEARLY, ...used }, stage)).toBe(flag);
});

test.each([
  [{}, 50],
  [{ agent: { kind: "command" } }, 20],
  [{ maxTimeMs: 1000 }, undefined],
  [{ maxTimeMs: 1000, maxTurns: 7 }, 7],
])("a goal with %j may take %s turns", (settings, turns) => {
  expect(turnLimitOf(settings)).toBe(turns);
});
