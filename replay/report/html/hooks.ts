import type { HookReplay, ReplayedStop } from "../../jobs/tune/hook-replay.ts";
import { evidenceLine } from "../evidence.ts";
import { differencesOf, hookSummary, mistakesOf, type StopGroup, stopLine } from "../hooks.ts";
import { foldedRow, html, type Markup } from "./markup.ts";

export function hookSections(hooks: HookReplay[]): Markup {
  const sections = hooks.map(
    (each) => html`<h2>${each.hook}</h2><p class="lead">${hookSummary(each)}</p>${groupRows(mistakesOf(each))}`,
  );
  return html`${sections}${hooks.length > 1 && html`<h2>Differences</h2>${groupRows(differencesOf(hooks))}`}`;
}

function groupRows(groups: StopGroup[]): Markup {
  return html`<div class="rows">${groups.map(({ title, turns }) => foldedRow(title, html`<b>${turns.length}</b>`, turns.map(stopRow)))}</div>`;
}

function stopRow(stop: ReplayedStop): Markup {
  const evidence = stop.work !== "no-change" && html`<h4>The transcript shows</h4><p>${evidenceLine(stop, "test")}</p>`;
  const more = html`<h4>The hook</h4><p>${stop.reason}</p><h4>The agent's last words</h4><blockquote>${stop.lastWords}</blockquote>${evidence}`;
  return foldedRow(stopLine(stop), "", more);
}
