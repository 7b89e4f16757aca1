// What counts toward a hook's limits. Each stop is a process of its own, so the totals are stored with the goal.

import { existsSync } from "node:fs";
import { asObject, asTime, parseJson } from "../../files/json.ts";
import { forEachLineOfFile } from "../../files/lines.ts";
import { subagentFilesOf } from "../../transcripts/clients/claude-code.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import { UNSEEN_COST } from "../agents/agent.ts";
import { ClaudeCost } from "../agents/claude-cost.ts";
import { limitReached } from "../limits.ts";
import type { HookGoal } from "../stored-goal.ts";

type Spent = NonNullable<HookGoal["spent"]>;

/** Adds one turn, and what its verdict cost. `unpriced` says why the cost could not be counted. */
export function spentAfter(
  { settings, state, spent: before }: HookGoal,
  transcript: Transcript | undefined,
  verdictUsd = 0,
): { spent: Spent; costUsd: number; reached: string | undefined; unpriced: string | undefined } {
  // The loop's own clock starts again when the session is resumed.
  const { turns = 0, evaluatorUsd = 0, since = state.goal?.since ?? Date.now() } = before ?? {};
  const spent = { turns: turns + 1, evaluatorUsd: evaluatorUsd + verdictUsd, since };
  let why = transcript && transcript.format !== "claude-code" ? UNSEEN_COST : undefined;
  const agent = new ClaudeCost(false, (message) => {
    why = message;
  });
  for (const path of transcript?.format === "claude-code" ? filesOf(transcript.path) : []) {
    forEachLineOfFile(path, (line) => {
      const record = asObject(line.includes('"usage"') ? parseJson(line.toString()) : undefined);
      if (asTime(record.timestamp) >= since) agent.read(record);
    });
  }
  const costUsd = spent.evaluatorUsd + agent.dollars;
  const unpriced = why && settings.maxCost !== undefined ? `${why}, so --max-cost cannot hold` : undefined;
  const reached = limitReached(settings, { turns: spent.turns, timeMs: Date.now() - since, costUsd }, "before a turn");
  return { spent, costUsd, reached: unpriced ? "--max-cost" : reached, unpriced };
}

/** The session's own file, and those of its subagents. */
function filesOf(session: string): string[] {
  return [session, ...subagentFilesOf(session)].filter(existsSync);
}
