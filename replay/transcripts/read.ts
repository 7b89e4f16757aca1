import { asString, isObject, type JsonObject } from "../files/json.ts";
import { count } from "../wording/phrases.ts";
import { AtifReader } from "./formats/atif.ts";
import { ClaudeCodeReader } from "./formats/claude-code.ts";
import { ClaudeStreamReader } from "./formats/claude-stream.ts";
import { CodexReader } from "./formats/codex.ts";
import { MessagesReader } from "./formats/messages.ts";
import { forEachRecord, NotATranscript } from "./records.ts";
import { DamagedRecord, type Detail, type Reader, type Reading, type Transcript } from "./transcript.ts";
import { isKnownTime, TurnCutter } from "./turns.ts";

/** A file whose first records are all unknown is refused there, however large it is. */
const MAX_UNKNOWN_RECORDS = 200;
const MAX_LINE_WARNINGS = 20;

const CODEX_TYPES = new Set(["session_meta", "response_item", "event_msg", "turn_context"]);
const STREAM_TYPES = new Set(["system", "assistant", "user", "result"]);
const SESSION_ONLY_TYPES = new Set(["summary", "file-history-snapshot", "queue-operation"]);

/** Reads a transcript of any known format, recognised by its content. "-" is standard input. */
export async function readTranscript(path: string, detail: Detail = "text"): Promise<Transcript> {
  let reader: Reader | undefined;
  // Our own format is checked against a schema, whose library is loaded only if the file turns out to need it.
  const recording: [JsonObject, number][] = [];
  const damage: string[] = [];
  let firstDamagedLine: number | undefined;
  let unknown = 0;

  const passOver = (): void => {
    unknown += 1;
    if (unknown > MAX_UNKNOWN_RECORDS) throw foreign(path, firstDamagedLine);
  };
  const damaged = (line: number, why: string): void => {
    firstDamagedLine ??= line;
    damage.push(`line ${line} skipped: ${why}`);
    if (!reader && recording.length === 0) passOver();
  };
  const read = (record: JsonObject, line: number): void => {
    try {
      reader?.read(record);
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      damaged(line, error.message);
    }
  };
  const record = (record: JsonObject, line: number): void => {
    if (recording.length > 0 || (!reader && record.format === "goal.ts")) recording.push([record, line]);
    else {
      reader ??= readerFor(record, detail);
      if (reader) read(record, line);
      else passOver();
    }
  };

  await forEachRecord(path, { record, damaged, skim: (line) => reader?.skim?.(line) });
  if (recording.length > 0) {
    reader = new (await import("./formats/recording.ts")).RecordingReader(path);
    for (const [each, line] of recording) read(each, line);
  }
  if (!reader) throw foreign(path, firstDamagedLine);
  const more = damage.splice(MAX_LINE_WARNINGS).length;
  return toTranscript(
    path,
    reader.finish(),
    more ? [...damage, `${count(more, "more damaged line")} skipped`] : damage,
  );
}

function readerFor(record: JsonObject, detail: Detail): Reader | undefined {
  const type = asString(record.type);
  if (asString(record.schema_version).startsWith("ATIF")) return new AtifReader(detail);
  if ((CODEX_TYPES.has(type) && isObject(record.payload)) || "record_type" in record) return new CodexReader(detail);
  if (type && ("sessionId" in record || "parentUuid" in record || SESSION_ONLY_TYPES.has(type))) {
    return new ClaudeCodeReader(detail);
  }
  if (STREAM_TYPES.has(type) && "session_id" in record) return new ClaudeStreamReader(detail);
  if (STREAM_TYPES.has(type) && isObject(record.message)) return new ClaudeCodeReader(detail);
  const [message] = Array.isArray(record.messages) ? record.messages : [record];
  const isMessage = isObject(message) && /^(?:user|assistant|system|developer)$/i.test(asString(message.role).trim());
  return isMessage && ("content" in message || "tool_calls" in message) ? new MessagesReader(detail) : undefined;
}

function foreign(path: string, damagedLine: number | undefined): NotATranscript {
  const cause = damagedLine ? ` (line ${damagedLine} is not a JSON record)` : "";
  const formats = "a Claude Code session or stream, a Codex rollout, an ATIF trajectory or a list of messages";
  return new NotATranscript(`${path}: not a transcript${cause}. Pass ${formats}.`);
}

export function toTranscript(path: string, reading: Reading, warnings: string[] = []): Transcript {
  const startTime = reading.entries.find(({ at }) => isKnownTime(at))?.at;
  const cutter = new TurnCutter(startTime);
  for (const entry of reading.entries) cutter.push(entry);
  cutter.finish();
  const { entries, turns, toolCalls } = cutter;
  const lacks = new Set(reading.lacks);
  if (turns.length > 0 && startTime === undefined) lacks.add("times");
  if (turns.length > 0 && turns.every((turn) => turn.tokens === 0 && turn.ending !== "error")) lacks.add("tokens");
  const allWarnings = [...warnings, ...(reading.warnings ?? [])];
  return { ...reading, path, entries, turns, toolCalls, lacks: [...lacks], warnings: allWarnings };
}
