import { Buffer } from "node:buffer";
import { parse } from "node:path";
import { claimOutput } from "../files/outputs.ts";
import { writeText } from "../files/write-text.ts";
import { readTranscript } from "../transcripts/read.ts";
import type { Listener } from "../wording/listener.ts";
import { type Removed, redactTranscript } from "./redaction.ts";

const CAUTION =
  "It cannot know names, private code, host names, or secrets of an unfamiliar shape. Read the file before you share it.";

export interface RedactOptions extends Listener {
  /** Where to write. With "-" nothing is written, and the report has the `text`. */
  out?: string;
}

/** What `redact --json` prints. */
export interface RedactReport {
  version: 1;
  path: string;
  bytes: number;
  removed: Removed;
  caution: string;
  text?: string;
}

/** Turns a private session into a recording that can be shared. */
export async function redact(path: string, options: RedactOptions = {}): Promise<RedactReport> {
  const { out = `${path === "-" ? "session" : parse(path).name}.redacted.jsonl` } = options;
  if (out !== "-") claimOutput(out);
  const transcript = await readTranscript(path);
  for (const warning of transcript.warnings) options.onWarning?.(`${path}: ${warning}`);
  const { text, removed } = redactTranscript(transcript);
  const report: RedactReport = { version: 1, path: out, bytes: Buffer.byteLength(text), removed, caution: CAUTION };
  if (out === "-") return { ...report, text };
  writeText(out, text);
  return report;
}
