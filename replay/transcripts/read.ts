import { collectGarbageIfLarge } from "../files/garbage.ts";
import type { JsonObject } from "../files/json.ts";
import { count, either } from "../wording/phrases.ts";
import { CLIENTS } from "./clients/table.ts";
import { forEachRecord, NotATranscript } from "./records.ts";
import { DamagedRecord, type Detail, type Reader, type Reading, type Transcript } from "./transcript.ts";
import { isKnownTime, TurnCutter } from "./turns.ts";

/** A file whose first records are all unknown is refused there, however large it is. */
const MAX_UNKNOWN_RECORDS = 200;
const MAX_LINE_WARNINGS = 20;

/** Reads a transcript of any known format, recognised by its content. "-" is standard input. */
export async function readTranscript(path: string, detail: Detail = "text"): Promise<Transcript> {
  collectGarbageIfLarge();
  let reader: Reader | undefined;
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
    if (!reader) passOver();
  };
  const record = (record: JsonObject, line: number): void => {
    for (const client of reader ? [] : CLIENTS) reader ??= client.readerFor(record, detail, path);
    if (!reader) passOver();
    try {
      reader?.read(record, line);
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      damaged(line, error.message);
    }
  };

  const stored = await CLIENTS.map((client) => client.recordsAt?.(path)).find(Boolean);
  if (stored) for (const each of stored) record(each, 1);
  else await forEachRecord(path, { record, damaged, skim: (line) => reader?.skim?.(line) });
  if (!reader) throw foreign(path, firstDamagedLine);
  const reading = await reader.finish();
  const warnings = [...damage, ...(reading.warnings ?? [])];
  const more = warnings.splice(MAX_LINE_WARNINGS).length;
  if (more) warnings.push(`${count(more, "more damaged line")} skipped`);
  return toTranscript(path, { ...reading, warnings });
}

function foreign(path: string, damagedLine: number | undefined): NotATranscript {
  const cause = damagedLine ? ` (line ${damagedLine} is not a JSON record)` : "";
  const writers = either(CLIENTS.map(({ name }) => name));
  return new NotATranscript(`${path}: not a transcript${cause}. Pass a session of ${writers}.`);
}

export function toTranscript(path: string, reading: Reading): Transcript {
  const startTime = reading.entries.find(({ at }) => isKnownTime(at))?.at;
  const cutter = new TurnCutter(startTime);
  for (const entry of reading.entries) cutter.push(entry);
  cutter.finish();
  const { entries, turns, toolCalls } = cutter;
  const lacks = new Set(reading.lacks);
  if (turns.length > 0 && startTime === undefined) lacks.add("times");
  if (turns.length > 0 && turns.every((turn) => turn.tokens === 0 && turn.ending !== "error")) lacks.add("tokens");
  return { ...reading, path, entries, turns, toolCalls, lacks: [...lacks], warnings: reading.warnings ?? [] };
}
