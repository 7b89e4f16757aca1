import type { Evidence, RunShown } from "../../ledger/evidence.ts";
import { runLine } from "../evidence.ts";
import type { Tone } from "../screen.ts";
import { html, type Markup } from "./markup.ts";

const RESULT_TONES: Record<RunShown["result"], Tone> = { passed: "good", failed: "bad", unknown: "dim" };

export function runView(run: RunShown): Markup {
  return html`<h4><span class="${RESULT_TONES[run.result]}">${runLine(run)}</span>${run.basis && `, by its ${run.basis}`}</h4>
    <pre><b>$ ${run.line}</b>\n${run.output}</pre>`;
}

export function factView({ run, change }: Evidence): Markup {
  if (run) return runView(run);
  return html`${change && html`<h4><span class="warn">${change.isSure ? "changed" : "may have changed files"}</span> in turn ${change.turn}: <code>${change.what}</code></h4>`}`;
}
