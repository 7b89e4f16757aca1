import { readSessions, type Skipped } from "../transcripts/find.ts";
import type { Detail, Transcript } from "../transcripts/transcript.ts";
import { count } from "../wording/phrases.ts";
import { log } from "./terminal.ts";

/** The sessions under `paths`, with a warning for each damaged line and each file that was passed over. */
export async function* sessionsIn(
  paths: string[],
  detail: Detail,
  skipped: Skipped[] = [],
): AsyncGenerator<Transcript> {
  for await (const transcript of readSessions(paths, detail, skipped)) {
    for (const warning of transcript.warnings) log.warn(`${transcript.path}: ${warning}`);
    yield transcript;
  }
  const foreign = skipped.filter(({ kind }) => kind === "foreign").length;
  for (const { kind, message } of skipped) if (kind !== "foreign") log.warn(message);
  if (foreign > 0) log.info(`Passed over ${count(foreign, "file")} with no transcript in it.`);
}

/** A file that was asked for by name and could not be read is bad input, even though the rest went ahead. */
export function exitCodeWith(skipped: Skipped[], otherwise: number): number {
  return skipped.some(({ kind }) => kind === "named") ? 2 : otherwise;
}
