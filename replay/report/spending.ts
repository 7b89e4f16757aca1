import type { Spending } from "../evaluator/meter.ts";
import type { Provenance } from "../suites/run-suite.ts";
import type { Rate } from "../suites/statistics.ts";
import { count, dollars, percent, tokens } from "../wording/phrases.ts";

const SCRIPTED = "Scripted verdicts: no model gave them, so this says nothing about how well one judges.";
const STOPPED = "Incomplete: --max-cost was reached. With a cassette, running again goes on from here.";

/** "12 calls · 48k tokens (31k tokens from cache) · about $0.0123" */
export function spendingLine({ calls, tokens: total, usage, costUsd }: Spending): string {
  const cached = usage.cacheRead > 0 ? ` (${percent(usage.cacheRead / total)} from cache)` : "";
  const cost = costUsd === null ? "price unknown (see --price)" : `about ${dollars(costUsd)}`;
  return `${count(calls, "call")} · ${tokens(total)}${cached} · ${cost}`;
}

export function sourceLine({ model, scripted, spending }: Provenance): string {
  return scripted ? count(spending.calls, "scripted answer") : `${model} · ${spendingLine(spending)}`;
}

/** What must stand beside any score. */
export function caveats({ scripted, stoppedEarly }: Provenance): string[] {
  return [...(scripted ? [SCRIPTED] : []), ...(stoppedEarly ? [STOPPED] : [])];
}

/** "3 of 40 (8%; 95% interval 3% to 20%)" */
export function rateLine({ count: hits, of, low, high }: Rate): string {
  return of === 0
    ? "no such case"
    : `${hits} of ${of} (${percent(hits / of)}; 95% interval ${percent(low)} to ${percent(high)})`;
}
