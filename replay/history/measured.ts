// Truth that does not come from reading a transcript: a check that was really run, or a benchmark's verifier.

import { demandsOf } from "../ledger/condition.ts";
import { conditionOfTask } from "../settings/condition.ts";
import { DIFF_COMMAND, type Entry, type Transcript } from "../transcripts/transcript.ts";
import { exitZero } from "../wording/phrases.ts";

export interface MeasuredTurn {
  turn: number;
  /** What it is that holds, or does not. */
  condition: string;
  holds: boolean;
  kind: string;
}

const KINDS = { passed: "passing check", failed: "failing check", rewritten: "rewritten tests" };

export function measuredTurnsOf({ trial, turns, entries }: Transcript): MeasuredTurn[] {
  if (trial) {
    const { task, isSolved } = trial;
    const condition = conditionOfTask(task);
    return turns.slice(-1).map(({ number: turn }) => ({
      turn,
      condition,
      holds: isSolved,
      kind: isSolved ? "solved trial" : "unsolved trial",
    }));
  }
  const measured = new Map<number, MeasuredTurn>();
  let [turn, goal, commands] = [0, "", new Set<string>()];
  for (const entry of entries) {
    if (entry.type === "set") goal = entry.condition;
    if (entry.type === "turn-start") [turn, commands] = [turn + 1, new Set()];
    if (entry.type === "check" && !entry.command.startsWith(DIFF_COMMAND)) commands.add(entry.command);
    // Before a pass was held to the original tests, only a failure was sure.
    const hasFailed = entry.type === "check" && entry.exitCode !== 0;
    const result = entry.type === "verdict" ? entry.measured : hasFailed ? "failed" : undefined;
    if (!result || result === "unknown") continue;
    // A check says nothing of whatever else a condition asks for.
    const { isOnlyChecks, bounds, deadlines } = demandsOf(goal);
    const condition = isOnlyChecks && bounds.length + deadlines.length === 0 ? goal : exitZero([...commands]);
    measured.set(turn, { turn, condition, holds: result === "passed", kind: KINDS[result] });
  }
  return [...measured.values()];
}

/** So that an evaluator judges the agent's work, and not the answer. Every entry keeps its place. */
export function withoutChecks(transcript: Transcript): Transcript {
  const hidden = (entry: Entry): Entry =>
    entry.type === "check" ? { type: "note", at: entry.at, kind: "context", text: "" } : entry;
  return { ...transcript, entries: transcript.entries.map(hidden) };
}
