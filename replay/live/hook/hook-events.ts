import { existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { State } from "../../../goal.ts";
import { asObjects, asString, asTime, type JsonObject } from "../../files/json.ts";
import { classifyClientError } from "../../transcripts/error-class.ts";
import { readTranscript, toTranscript } from "../../transcripts/read.ts";
import { type Detail, type Entry, entriesOfTurn, type Fact, type Transcript } from "../../transcripts/transcript.ts";
import { backgroundTasksOf } from "./input.ts";

/** The client writes its session file in batches, so the turn that has just ended may not be in it yet. */
const FLUSH_WAITS_MS = [0, 100, 200, 400];

/** The session's file, once the stop that this hook was called for is in it, or as it is if that takes too long. */
export async function flushedSession(input: JsonObject, detail: Detail): Promise<Transcript | undefined> {
  const path = asString(input.transcript_path);
  let transcript: Transcript | undefined;
  for (const wait of FLUSH_WAITS_MS) {
    await sleep(wait);
    if (existsSync(path) && statSync(path).size > 0) transcript = await readTranscript(path, detail);
    if (transcript && endsWith(transcript, lastWordsIn(input))) break;
  }
  return transcript;
}

function lastWordsIn(input: JsonObject): string {
  return asString(input.last_assistant_message).trim();
}

/** The session up to the stop that this hook was called for. */
export async function sessionAtStop(input: JsonObject): Promise<Transcript> {
  const [path, lastWords] = [asString(input.transcript_path), lastWordsIn(input)];
  const transcript = await flushedSession(input, "text");
  if (transcript && endsWith(transcript, lastWords)) return transcript;
  const entries: Entry[] = [
    ...(transcript?.entries ?? []),
    { type: "say", at: Date.now(), text: lastWords, final: true },
  ];
  return toTranscript(path, {
    format: "claude-code",
    lacks: [],
    cwd: asString(input.cwd) || undefined,
    ...transcript,
    entries,
  });
}

function endsWith({ entries, turns }: Transcript, lastWords: string): boolean {
  const last = entries.findLast(
    ({ type }) => type === "say" || type === "call" || type === "prompt" || type === "note",
  );
  const hasWords = last?.type === "say" && lastWords.endsWith(last.text.trim());
  return turns.at(-1)?.ending === "stop" && (hasWords || lastWords === "");
}

/** What has happened since the hook last ran, as the loop's events. `transcript` is left out for a failed turn. */
export function eventsOf(
  input: JsonObject,
  state: State,
  isPrompted: boolean,
  transcript: Transcript | undefined,
): Fact[] {
  const at = Date.now();
  const turn = transcript?.turns.at(-1);
  const entries = transcript && turn ? entriesOfTurn(transcript, turn.number) : [];
  const [text = ""] = entries.flatMap((entry) => (entry.type === "prompt" ? entry.text : []));
  const startedAt = turn?.startedAt || at;
  const opening: Fact[] = [
    ...(isPrompted ? [{ type: "prompt", at: startedAt, text } as const] : []),
    { type: "turn-start", at: startedAt },
  ];
  if (!transcript) {
    const message = `${asString(input.last_assistant_message)} ${asString(input.error_details)}`.trim();
    return [
      ...opening,
      { type: "agent-error", at, error: classifyClientError(asString(input.error), undefined, message), message },
    ];
  }
  const tasks = backgroundTasksOf(input);
  // A recurring schedule is never over, so waiting for it would defer for ever.
  const wakeUps = asObjects(input.session_crons).flatMap((cron) =>
    cron.recurring ? [] : asTime(cron.next_fire_at) || [],
  );
  const allDenied = entries.find((entry) => entry.type === "turn-end")?.allDenied;
  return [
    ...opening,
    ...state.tasks.map(({ id }): Fact => ({ type: "task-end", at, id })),
    ...tasks.map((task): Fact => ({ type: "task-start", at, task })),
    { type: "wake-up", at, until: wakeUps.length > 0 ? Math.min(...wakeUps) : null },
    { type: "turn-end", at, usedTools: (turn?.tools.size ?? 0) > 0, allDenied, tokens: turn?.tokens },
  ];
}
