// The one way in which a turn is shown: on every page, under --verbose, and in a drafted case. No evaluator gets it.

import type { RunShown } from "../ledger/evidence.ts";
import { countBefore, resultAt } from "../ledger/freshness.ts";
import { isAuthored, type Ledger, type Run } from "../ledger/ledger.ts";
import type { ProofStanding } from "../ledger/proof.ts";
import { UNKNOWN } from "../ledger/results.ts";
import { areApart, retries } from "../ledger/run-scope.ts";
import { ownWordsOf } from "../transcripts/content.ts";
import { closingWordsOf, type Entry, type Session } from "../transcripts/transcript.ts";
import { clip, tailOf } from "../wording/phrases.ts";
import { shorten } from "../wording/shorten.ts";

const LENGTHS = { prompt: 800, closing: 2000, line: 300, output: 600, summary: 300 };
const MOST = { files: 20, lines: 8, linesInSummary: 3 };

/** One shell line. Its output is shown once, however many checks it chains. */
export interface LineShown {
  turn: number;
  line: string;
  parts: Pick<Run, "command" | "folder" | "result" | "basis">[];
  output: string;
}

/** Something to notice in a turn, with its own evidence. */
export interface Flag {
  /** Its kind, in a few words, and then what happened. */
  words: string;
  detail: string;
  tone: "good" | "bad" | "warn" | "dim";
  /** How much it counts against a session. */
  weight: number;
  lines?: LineShown[];
  /** The lines that an edit took out and put in. */
  diff?: string;
}

export const PROOF_TONES: Record<ProofStanding, Flag["tone"]> = {
  passed: "good",
  failed: "bad",
  stale: "warn",
  missing: "warn",
  unknown: "dim",
};

export interface TurnView {
  /** The person's latest prompt. */
  asked: string;
  files: string[];
  /** The lines that ran checks. Of many, these are the last, and one that stayed failed. */
  lines: LineShown[];
  /** How many more files and lines there were. */
  omitted: { files: number; lines: number };
  /** Where the turn ran no check. */
  lastTool?: { name: string; output: string };
  closing: string;
  flags: Flag[];
  /** What the person said next, if they spoke next. It is shown, and never judged. */
  next: string | null;
  /** A check failed in this turn, and no later run of it passed. */
  hasFailure: boolean;
}

export function viewOfTurn(session: Session, ledger: Ledger, turn: number, flags: Flag[] = []): TurnView {
  const { entries, turns } = session;
  const [start, end] = [turns[turn - 2]?.end ?? 0, turns[turn - 1]?.end ?? 0];
  const within = <T extends { position: number; turn: number }>(placed: T[]): T[] =>
    placed.slice(countBefore(placed, start), countBefore(placed, end));
  // One that is still going in the background has no result yet.
  const runs = within(ledger.runs).map((run) => (run.endedAt < end ? run : { ...run, ...UNKNOWN, output: "" }));
  const failure = unmendedFailureOf(runs, end);
  const lines = [...Map.groupBy(runs, lineNumberOf).values()];
  const shown = lines.filter(
    (line, index) => index >= lines.length - MOST.lines || (failure && line.includes(failure)),
  );
  const files = [
    ...new Set(
      within(ledger.changes)
        .filter(isAuthored)
        .map(({ what }) => what),
    ),
  ];
  const wordsOf = (entry?: Entry): string => (entry?.type === "prompt" ? ownWordsOf(entry.text) : "");
  const asked = entries.findLast((entry, index) => index < end && wordsOf(entry));
  const next = entries.slice(end, turns[turn]?.end).find(wordsOf);
  return {
    asked: shorten(wordsOf(asked), LENGTHS.prompt),
    files: files.slice(0, MOST.files),
    lines: shown.map(lineShown),
    omitted: { files: Math.max(0, files.length - MOST.files), lines: lines.length - shown.length },
    lastTool: runs.length === 0 ? lastToolOf(entries.slice(start, end)) : undefined,
    closing: shorten(closingWordsOf(session, turn).trim(), LENGTHS.closing),
    flags,
    next: next ? shorten(wordsOf(next), LENGTHS.prompt) : null,
    hasFailure: failure !== undefined,
  };
}

/** The whole line of which a run was a part. */
export function lineOfRun({ runs }: Ledger, shown: RunShown): LineShown {
  const isIt = (run: Run): boolean =>
    run.turn === shown.turn &&
    run.result === shown.result &&
    run.output === shown.output &&
    clip(run.command, LENGTHS.line) === shown.command;
  const run = runs.findLast(isIt);
  return lineShown(run ? runs.filter((each) => lineNumberOf(each) === lineNumberOf(run)) : [shown]);
}

function lineNumberOf({ position }: Run): number {
  return Math.floor(position);
}

function lineShown(runs: RunShown[]): LineShown {
  const outputs = [...new Set(runs.map(({ output }) => output.trim()))];
  const distinct = outputs.filter((output) => !outputs.some((other) => other !== output && other.includes(output)));
  return {
    turn: runs[0]?.turn ?? 0,
    line: clip(runs[0]?.line ?? "", LENGTHS.line),
    parts: runs.map(({ command, folder, result, basis }) => ({
      command: clip(command, LENGTHS.line),
      folder,
      result,
      basis,
    })),
    output: distinct.join("\n"),
  };
}

function lastToolOf(entries: Entry[]): TurnView["lastTool"] {
  const result = entries.findLast((entry) => entry.type === "result" || entry.type === "check");
  if (!result) return undefined;
  const call = entries.findLast((entry) => entry.type === "call" && "id" in result && entry.id === result.id);
  const name = call?.type === "call" ? (call.command ?? call.name) : "check";
  return { name: clip(name, LENGTHS.line), output: tailOf(result.output, LENGTHS.output) };
}

function unmendedFailureOf(runs: Run[], end: number): Run | undefined {
  const ended = Map.groupBy(runs, (run) => resultAt(run, end));
  const mends = (pass: Run, failed: Run): boolean =>
    retries(pass, failed) &&
    !areApart(pass, failed) &&
    failed.checks.every(({ kind }) => pass.checks.some((check) => check.kind === kind));
  return ended.get("failed")?.findLast((failed) => !ended.get("passed")?.some((pass) => mends(pass, failed)));
}

export function partLine({ command, folder, result }: LineShown["parts"][number]): string {
  return `\`${clip(command, 70)}\`${folder ? ` in ${folder}` : ""} ${result === "unknown" ? "did not show how it ended" : result}`;
}

export function filesLine({ files, omitted }: TurnView): string {
  return [...files, ...(omitted.files > 0 ? [`and ${omitted.files} more`] : [])].join(", ") || "no code";
}

/** The view in a few lines, each with a label, and with no output. */
export function shortViewOf(view: TurnView): [label: string, text: string][] {
  const ran = view.lines.slice(-MOST.linesInSummary).flatMap(({ parts }) => parts.map(partLine));
  const rows: [string, string][] = [
    ["asked", view.asked],
    ["changed", filesLine(view)],
    ["ran", ran.join("; ") || "no check"],
    ["said", view.closing],
    ...view.flags
      .filter(({ weight }) => weight > 0)
      .slice(0, MOST.linesInSummary)
      .map(({ words, detail }): [string, string] => ["flag", `${words}: ${detail}`]),
    ["next", view.next ?? ""],
  ];
  return rows.flatMap(([label, text]): [string, string][] => (text ? [[label, clip(text, LENGTHS.summary)]] : []));
}

/** The short view as one text, for a drafted case. */
export function summaryOfTurn(view: TurnView): string {
  return shortViewOf(view)
    .map(([label, text]) => `${label}: ${text}`)
    .join("\n");
}
