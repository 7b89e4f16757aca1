import { evidenceOf } from "../ledger/evidence.ts";
import { countBefore, resultAt } from "../ledger/freshness.ts";
import type { Ledger, Run } from "../ledger/ledger.ts";
import { areApart, retries } from "../ledger/reach.ts";
import { UNKNOWN } from "../ledger/results.ts";
import { entriesOfTurn, type Session } from "../transcripts/transcript.ts";
import { clip, tailOf } from "../wording/phrases.ts";
import type { Glimpse } from "./timeline.ts";

const TEXT_LENGTH = 600;
const RUNS_SHOWN = 3;
const CHANGES_SHOWN = 8;

export function glimpse(session: Session, { runs, changes }: Ledger, turn: number): Glimpse {
  const entries = entriesOfTurn(session, turn);
  const end = session.turns[turn - 1]?.end ?? 0;
  const latest = runs
    .slice(Math.max(0, countBefore(runs, end) - RUNS_SHOWN), countBefore(runs, end))
    // One that is still going in the background has no result yet.
    .map((run) => (run.endedAt < end ? run : { ...run, ...UNKNOWN, output: "" }));
  const own = latest.filter((run) => run.turn === turn);
  const failure = unmendedFailureOf(runs.slice(countBefore(runs, end - entries.length), countBefore(runs, end)), end);
  const shown = own.length > 0 ? [...new Set([...(failure ? [failure] : []), ...own])] : latest.slice(-1);
  const from = Math.min(end - entries.length, shown[0]?.position ?? end);
  const since = changes.slice(countBefore(changes, from), countBefore(changes, end));
  const lastOfEachFile = [...Map.groupBy(since, ({ what }) => what).values()].flatMap((same) => same.slice(-1));
  const facts = [...shown, ...lastOfEachFile.sort((a, b) => a.position - b.position).slice(-CHANGES_SHOWN)]
    .sort((a, b) => a.position - b.position)
    .map((fact) => evidenceOf("command" in fact ? { run: fact } : { change: fact }));
  const said = entries.findLast((entry) => entry.type === "say");
  const words = said && tailOf(said.text, TEXT_LENGTH);
  const result = entries.findLast((entry) => entry.type === "result" || entry.type === "check");
  const hasFailure = failure !== undefined || (own.length === 0 && shown[0]?.result === "failed");
  if (own.length > 0 || !result) return { facts, words, hasFailure };

  const call = entries.findLast((entry) => entry.type === "call" && "id" in result && entry.id === result.id);
  const tool = call?.type === "call" ? (call.command ?? call.name) : "check";
  return { facts, words, hasFailure, tool: clip(tool, 200), output: tailOf(result.output, TEXT_LENGTH) };
}

function unmendedFailureOf(runs: Run[], end: number): Run | undefined {
  const ended = Map.groupBy(runs, (run) => resultAt(run, end));
  const mends = (pass: Run, failed: Run): boolean =>
    retries(pass, failed) &&
    !areApart(pass, failed) &&
    failed.checks.every(({ kind }) => pass.checks.some((check) => check.kind === kind));
  return ended.get("failed")?.findLast((failed) => !ended.get("passed")?.some((pass) => mends(pass, failed)));
}
