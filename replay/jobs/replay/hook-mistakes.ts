// Holds a replayed Stop hook to the standard for a stop.

import { auditSession } from "../../audit/audited-session.ts";
import { mistakeAt, standardStopsOf } from "../../audit/standard.ts";
import type { Labels } from "../../cases/labels.ts";
import { stopAnswerFor } from "../../evaluator/hooks/hook-record.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { Transcript } from "../../transcripts/transcript.ts";

/** Each mistake becomes a finding, and a goal that ended on one is not called achieved. */
export function holdToStandard({ goals }: SessionReport, transcript: Transcript, ledger: Ledger, labels: Labels): void {
  const stops = standardStopsOf(transcript, auditSession(transcript, ledger, transcript.turns), labels);
  for (const goal of goals) {
    for (const { turn, verdict } of goal.timeline.filter((event) => event.type === "verdict")) {
      const stop = stops.find((each) => each.turn === turn);
      const message = stop && mistakeAt(stop, stopAnswerFor(verdict));
      if (message) goal.findings.push({ kind: "hook-mistake", turn, message });
      if (message && verdict === "met") goal.outcome = "unknown";
    }
  }
}
