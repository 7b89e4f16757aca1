import type { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { asObjects, isObject, type JsonObject, parseJson } from "../files/json.ts";
import { forEachLine, MAX_RECORD_BYTES, MAX_RECORD_MB } from "../files/lines.ts";
import { UserError } from "../wording/user-error.ts";
import type { Reader } from "./transcript.ts";

/** The file is readable, but holds nothing that an agent wrote. A search of a folder passes over it. */
export class NotATranscript extends UserError {}

export interface RecordSink {
  record(record: JsonObject, line: number): void;
  damaged(line: number, why: string): void;
  skim: NonNullable<Reader["skim"]>;
}

/** How a JSON document that spans lines begins. A line of JSON Lines does not, unless it is cut short just there. */
const DOCUMENT_START = /^(?:\[\s*(?:$|[{\]])|\{.*[[{,]$|\{$)/s;

/** Gives `sink` each record of a JSON Lines file as it is read, or of one JSON document: a list's items, or the object. */
export async function forEachRecord(path: string, sink: RecordSink): Promise<void> {
  let document: string[] | undefined;
  let documentLength = 0;
  let lineNumber = 0;
  let hasContent = false;
  const onLine = (bytes: Buffer, isWhole: boolean): void => {
    lineNumber += 1;
    const skimmed = sink.skim(bytes);
    if (skimmed) {
      sink.record(skimmed, lineNumber);
      return;
    }
    // Trimming also drops a byte order mark and a carriage return.
    const line = bytes.toString().trim();
    if (!hasContent && DOCUMENT_START.test(line) && !isRecordPerLine(path)) document = [];
    hasContent ||= line !== "";
    if (document) {
      document.push(line);
      documentLength += bytes.length;
      if (documentLength > MAX_RECORD_BYTES) throw tooLarge(path);
    } else if (line) readLine(line, lineNumber, isWhole, sink);
  };
  await forEachLine(path, onLine);
  if (!hasContent) throw new NotATranscript(`${path}: the file is empty. Pass a session that has at least one turn.`);
  if (document) await readDocument(path, document, lineNumber - document.length, sink);
}

/** Past the limit, only a file with a record on each line can be read; a list is refused before it is loaded. */
function isRecordPerLine(path: string): boolean {
  const size = path === "-" ? 0 : (statSync(path, { throwIfNoEntry: false })?.size ?? 0);
  if (size > MAX_RECORD_BYTES && !path.toLowerCase().endsWith(".jsonl")) throw tooLarge(path);
  return size > MAX_RECORD_BYTES;
}

function tooLarge(path: string): UserError {
  return new UserError(`${path}: one JSON document is limited to ${MAX_RECORD_MB} MB. Write one record a line.`);
}

function readLine(line: string, lineNumber: number, isWhole: boolean, sink: RecordSink): void {
  const record = parseJson(line);
  if (isObject(record)) sink.record(record, lineNumber);
  else sink.damaged(lineNumber, isWhole ? "not a JSON record" : "cut short (the file may still be being written)");
}

async function readDocument(path: string, lines: string[], skipped: number, sink: RecordSink): Promise<void> {
  const text = lines.join("\n");
  const value = parseJson(text);
  if (value !== undefined) {
    for (const record of asObjects([value].flat())) sink.record(record, skipped + 1);
    return;
  }
  const [first = "", second = ""] = lines.filter(Boolean);
  if (first.startsWith('{"') && isObject(parseJson(second))) {
    for (const [index, line] of lines.entries()) if (line) readLine(line, skipped + index + 1, true, sink);
    return;
  }
  // The runtimes' own parsers do not agree on saying where.
  const [fault] = (await import("../files/json-fault.ts")).faultsIn(text);
  const place = fault ? `${path}:${skipped + fault.line}` : path;
  throw new UserError(`${place}: not valid JSON (${fault?.what ?? "nested too deep"}). Fix it, or export it again.`);
}
