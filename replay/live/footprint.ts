// All that could show progress in a turn (E6): the files that the agent has changed, and the gist of what was printed.

import { digestOf } from "../files/digest.ts";
import type { FileChange } from "../project/snapshots.ts";
import { anyOf } from "../toolchains/toolchain.ts";
import { entriesOfTurn, type Session } from "../transcripts/transcript.ts";
import { withoutEscapes } from "../wording/phrases.ts";

/** What differs between two runs that ended alike. */
const INCIDENTAL = new RegExp(
  anyOf(
    // Timings, sizes and times of day.
    /(?<![\d.])(?:\d+m ?)?[\d.]+ ?(?:[mµn]?s|[kmg]i?b|[kmg]|bytes)\b|(?<!\d)\d+\.\d+|\d+:\d\d:\d\d/,
    // Ports, pids, seeds, addresses and ids.
    /(?:node:|(?:port|pid|seed|heap\w*|rss|memory|duration_ms)\W{1,3})\d+|0x[\da-f]+|\b[\da-f]{8}[\da-f-]*|\d{4,}/,
    /\/(?:te?mp|var\/folders)\/\S+/,
  ),
  "g",
);

export function footprintOf(work: FileChange[], printed: string): string {
  const text = withoutEscapes(printed).toLowerCase().replace(INCIDENTAL, "");
  // Sorted, since runners that work in parallel print in any order.
  const gist = (text.match(/[\p{L}\p{N}]+/gu) ?? []).sort().join(" ");
  return digestOf([...work.map(({ path, blob }) => path + blob), gist].join("\n"));
}

/** What the turn's tools printed. Where tool calls cannot be seen, the agent's own words stand in. */
export function outputOfTurn(session: Session, turn: number): string {
  const isBlind = session.lacks?.includes("tool calls");
  return entriesOfTurn(session, turn)
    .map((entry) => (entry.type === "result" ? entry.output : isBlind && entry.type === "say" ? entry.text : ""))
    .join("\n");
}
