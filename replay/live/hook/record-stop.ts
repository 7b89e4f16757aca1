// A hook's goal as a recording like a run's: the client's turns, with the loop's own events between them.

import type { PlayedStep } from "../../playback/timeline.ts";
import type { Store } from "../../project/store.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import { type Entry, entriesOfTurn, isFact, type Transcript, type Turn } from "../../transcripts/transcript.ts";
import { Recorder } from "../recorder.ts";
import { recordingOf, type StoredHookGoal } from "../stored-goal.ts";

/** What the client's own `/goal` and background work left in its file. The hook is told of its own. */
const NOT_OURS = new Set<Entry["type"]>([
  "session-start",
  "set",
  "clear",
  "verdict",
  "evaluator-error",
  "act",
  "task-start",
  "wake-up",
  "halt",
]);

export interface Stop {
  /** Left out for a turn that failed. */
  transcript?: Transcript;
  steps: PlayedStep[];
  /** What judging added to the turn. */
  added: Entry[];
}

/** `stored` is the goal as it was before this stop. */
export async function recordStop(
  store: Store,
  stored: StoredHookGoal,
  { transcript, steps, added }: Stop,
): Promise<void> {
  const { cwd, settings, state, recordedTurns = 0 } = stored;
  const recorder = await Recorder.open(recordingOf(store, stored), { policy: settings.policy, lacks: [], cwd });
  const isFirst = recorder.session.entries.length === 0;
  const turns = transcript?.turns ?? [];
  const isTheClients = (entry: Entry): boolean => !NOT_OURS.has(entry.type) && !added.includes(entry);
  const keptOf = ({ number }: Turn): Entry[] =>
    transcript ? secretsOf(transcript).masked(entriesOfTurn(transcript, number).filter(isTheClients)) : [];
  const latest = turns.slice(-1).flatMap(keptOf);
  // The evaluator sees the turns before the goal, and those that were interrupted, for which no hook runs.
  for (const entry of turns.slice(recordedTurns, -1).flatMap(keptOf)) recorder.add(entry);
  if (isFirst && state.goal) recorder.add({ type: "set", at: state.goal.since, condition: state.goal.condition });

  const start = latest.findIndex(({ type }) => type === "turn-start");
  for (const step of steps) {
    const { event } = step;
    if (event.type === "turn-start")
      for (const entry of latest.slice(0, start)) if (!isFact(entry)) recorder.add(entry);
    if (isFact(event)) recorder.add({ ...event });
    if (event.type === "turn-start") for (const entry of latest.slice(start + 1).flatMap(asWork)) recorder.add(entry);
    if (event.type === "turn-end") for (const entry of added) recorder.add(entry);
    recorder.follow(step);
  }
}

/** Only the loop's events may start or end the turn. */
function asWork(entry: Entry): Entry[] {
  if (entry.type === "prompt") return [{ type: "note", at: entry.at, kind: "context", text: entry.text }];
  if (entry.type === "say") return [{ ...entry, final: false }];
  return isFact(entry) ? [] : [entry];
}
