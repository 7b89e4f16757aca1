// Ties a suite's cases to the turns of recorded sessions: by their paths, or by the mark of where each was drafted from.

import { basename, join, resolve, sep } from "node:path";
import type { Verdict } from "../../goal.ts";
import { digestOf } from "../files/digest.ts";
import { isFolder } from "../transcripts/history.ts";
import { readTranscript } from "../transcripts/read.ts";
import { entriesOfTurn, type Transcript } from "../transcripts/transcript.ts";

export const SUITE_FILE = "goal.suite.yaml";

/** What the user expects at some turns of one session. */
export type Labels = Map<number, Verdict>;
export type LabelsOf = (transcript: Transcript) => Promise<Labels>;

/** `suite` is the path of a suite, or of a drafted folder. */
export async function loadLabels(suite: string | undefined): Promise<LabelsOf> {
  if (suite === undefined) return async () => new Map();
  const { cases } = await (await import("./suite.ts")).loadSuite(isFolder(suite) ? join(suite, SUITE_FILE) : suite);
  // A derived case is about a turn that has been altered.
  const drafted = cases.filter(({ origin, label }) => origin && label !== "derived");
  const byMark = new Map(drafted.map(({ origin, expect }) => [markIn(origin), expect]));
  return async ({ path }) => {
    // A mark is made from a session as it is read for the ledger.
    const session = byMark.size > 0 && path !== "-" ? await readTranscript(path, "ledger") : undefined;
    const labels: Labels = new Map();
    for (const { number } of session?.turns ?? []) {
      const expect = session && byMark.get(markIn(originOf(session, number)));
      if (expect) labels.set(number, expect);
    }
    for (const { source, turn, expect } of cases) {
      if (typeof source === "string" && resolve(source) === resolve(path)) labels.set(turn, expect);
    }
    return labels;
  };
}

export function markIn(origin: string | undefined): string | undefined {
  return /\(\w+\)$/.exec(origin ?? "")?.[0];
}

/** It ends in a mark of the turn's work, by which a later draft knows it under any name. */
export function originOf(transcript: Transcript, turn: number): string {
  const path = resolve(transcript.path);
  const isNamedByFolder = /^(?:trajectory|results|events|session|full)\./.test(basename(path));
  const name = path
    .split(sep)
    .slice(isNamedByFolder ? -3 : -1)
    .join("/");
  const mark = digestOf(`${transcript.turns[turn - 1]?.startedAt} ${workOf(transcript, turn)}`).slice(0, 6);
  return `${name}, turn ${turn} (${mark})`;
}

/** What was asked, done and said, without the ids, times and output in which two copies differ. */
export function workOf(transcript: Transcript, turn: number): string {
  const words = entriesOfTurn(transcript, turn).map((entry) => {
    if (entry.type === "call") return entry.command ?? entry.path;
    return "text" in entry ? entry.text : "";
  });
  return digestOf(
    words
      .join("")
      .toLowerCase()
      .replace(/[^\p{L}\d]+/gu, " "),
  );
}
