import { Buffer } from "node:buffer";
import { join, parse } from "node:path";
import { claimFolder, claimOutput } from "../files/outputs.ts";
import { writeText } from "../files/write-text.ts";
import { CAUTION, type RedactionOptions, Redactor, type Removed } from "../redaction/redaction.ts";
import { History, isFolder, type Skipped } from "../transcripts/history.ts";
import type { Listener } from "../wording/listener.ts";
import { option, UserError } from "../wording/user-error.ts";

export interface RedactOptions extends RedactionOptions, Listener {
  /** The file to write, or for a folder of sessions a new folder. With "-" nothing is written, and the report has the `text`. */
  out?: string;
}

/** What `redact --json` prints. */
export interface RedactReport {
  version: 1;
  path: string;
  files: number;
  bytes: number;
  removed: Removed;
  caution: string;
  skipped: Skipped[];
  text?: string;
}

/** Turns a private session, or a folder of them, into recordings that can be shared. */
export async function redact(path: string, options: RedactOptions = {}): Promise<RedactReport> {
  const isMany = isFolder(path);
  const stem = path === "-" ? "session" : parse(path).name;
  const { out = isMany ? "redacted" : `${stem}.redacted.jsonl` } = options;
  const redactor = new Redactor(options);
  if (isMany && out === "-") throw new UserError(`A folder gives several files. Name a folder with ${option("out")}.`);
  if (isMany) claimFolder(out);
  else if (out !== "-") claimOutput(out);

  const history = new History([path], options);
  const { removed } = redactor;
  const report: RedactReport = {
    version: 1,
    path: out,
    files: 0,
    bytes: 0,
    removed,
    caution: CAUTION,
    skipped: history.skipped,
  };
  const names = new Set<string>();
  for await (const transcript of history.read("text")) {
    const text = redactor.recordingOf(transcript);
    report.files += 1;
    report.bytes += Buffer.byteLength(text);
    // Folders are left out of the names, since Claude Code names them after the user's home.
    const name = redactor.maskName(parse(transcript.path).name);
    const unique = names.has(name.toLowerCase()) ? `${name}.${report.files}` : name;
    names.add(unique.toLowerCase());
    if (out === "-") report.text = text;
    else writeText(isMany ? join(out, `${unique}.jsonl`) : out, text);
  }
  return report;
}
