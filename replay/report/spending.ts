import type { Provenance } from "../evaluator/batch.ts";
import type { Estimate } from "../evaluator/dry-run.ts";
import type { HookRecord, StopAnswer } from "../evaluator/hooks/hook-record.ts";
import { spendingLine } from "../evaluator/meter.ts";
import { count, percent } from "../wording/phrases.ts";
import type { Rate } from "../wording/statistics.ts";
import { plainLine, toJson } from "./plain.ts";
import { page, type Screen } from "./screen.ts";

const SCRIPTED = "Scripted verdicts: no model gave them, so this says nothing about how well one judges.";

export const CIRCULAR =
  "Circular: the evaluator was told the same facts that these expectations come from, so agreement with them shows little.";
const FACTS_WORDS = { off: "", show: " with the facts", enforce: " with the facts enforced" };

export function sourceLine({ model, prompt, hook, scripted, spending, facts }: Provenance): string {
  if (hook !== undefined)
    return `hook: ${hook} · ${model} · ${spending.tokens > 0 ? spendingLine(spending) : count(spending.calls, "call")}`;
  if (facts === "alone") return "judged from the checks alone, with no prompt and no model";
  const source = scripted
    ? `${count(spending.calls, "scripted answer")} in place of ${model}`
    : `${model} · ${spendingLine(spending)}`;
  return `prompt: ${prompt}${FACTS_WORDS[facts]} · ${source}`;
}

/** What must stand beside any score. */
export function caveats({ scripted, stoppedEarly, outage }: Provenance): string[] {
  const lines = scripted ? [SCRIPTED] : [];
  const why = outage ? `it gave up on the evaluator (${outage})` : "--max-cost was reached";
  if (stoppedEarly) lines.push(`Incomplete: ${why}. With a cassette, running again goes on from here.`);
  return lines;
}

/** A replay whose verdicts were asked for afterwards, with who gave them. */
export function withProvenance(text: string, provenance: Provenance, { paint }: Screen): string {
  const warn = (lines: string[]): string[] => lines.map((line) => paint("warn", plainLine(line)));
  const first = onlyAnswerLines(provenance.hookRecord);
  const last = [
    ...agreementLines(provenance.hookRecord),
    paint("dim", plainLine(sourceLine(provenance))),
    ...warn(caveats(provenance)),
  ];
  return page(warn(first), [text.trimEnd(), ...last]);
}

const LIKELY_CAUSES: Record<StopAnswer, string> = {
  "let-through":
    "let the turn end at every stop. It may read today's files, in which it finds nothing to object to; or need a file that another hook or a command writes; or be turned off",
  "sent-back":
    "sent the agent back at every stop. It may run a check that fails on today's files, or wait for words that no session has",
  error: "failed at every stop. It may need a program or a file that the copy and its private home lack",
};

/** To be said before any score, which then tells little. */
export function onlyAnswerLines(record: HookRecord | undefined, name = "The hook"): string[] {
  return record?.onlyAnswer ? [`${name} ${LIKELY_CAUSES[record.onlyAnswer]}.`] : [];
}

export function agreementLines(record: HookRecord | undefined): string[] {
  const { count: same, of } = record?.recordedAgreement ?? {};
  return of
    ? [`The sessions recorded this hook's own decision at ${count(of, "stop")}, and the replay agrees at ${same}.`]
    : [];
}

export function renderEstimate({ estimate, inCassette, requests = [] }: Estimate): string {
  const kept = inCassette > 0 ? `; ${inCassette} more in the cassette` : "";
  const bodies = requests.map((request) => toJson(request)).join("");
  return `${bodies}Dry run. To ask about every turn: ${spendingLine(estimate)}${kept}.\n`;
}

/** "3 of 40 (8%; 95% interval 3% to 20%)" */
export function rateLine({ count: hits, of, low, high }: Rate): string {
  return of === 0
    ? "no such case"
    : `${hits} of ${of} (${percent(hits / of)}; 95% interval ${percent(low)} to ${percent(high)})`;
}
