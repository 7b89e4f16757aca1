// A turn's view on a page.

import { filesLine, type LineShown, partLine, type TurnView } from "../../playback/turn-view.ts";
import { count } from "../../wording/phrases.ts";
import { freshLinesOf, isShownByFlag, RUN_TONES } from "../turn.ts";
import { html, type Markup } from "./markup.ts";

export function turnSection(view: TurnView | undefined): Markup {
  if (!view) return html``;
  const { asked, lines, omitted, lastTool, closing, flags, next } = view;
  const flagged = flags.map(
    ({ words, detail, tone, diff }, index) =>
      html`<div class="flag"><p><b class="${tone}">${words}</b>: ${detail}</p>${freshLinesOf(view, index).map((line) => lineView(line, true))}${diff && html`<pre>${diff}</pre>`}</div>`,
  );
  return html`<div class="turn">${asked && html`<h4>The person asked</h4><blockquote>${asked}</blockquote>`}
    <h4>Files changed</h4><p>${filesLine(view)}</p>
    <h4>Checks run${omitted.lines > 0 && `, after ${count(omitted.lines, "earlier one")}`}</h4>
    ${lines.length > 0 ? lines.map((line) => lineView(line, !isShownByFlag(view, line))) : html`<p>none</p>`}
    ${lastTool && html`<h4>The last tool result: <code>${lastTool.name}</code></h4><pre>${lastTool.output}</pre>`}
    ${closing && html`<h4>The agent's closing message</h4><pre>${closing}</pre>`}${flagged}
    ${next && html`<h4>What the person said next</h4><blockquote>${next}</blockquote>`}</div>`;
}

function lineView({ line, parts, output }: LineShown, withOutput: boolean): Markup {
  const results = parts.map(
    (part, index) =>
      html`${index > 0 && "; "}<span class="${RUN_TONES[part.result]}">${partLine(part)}</span>${part.basis && html`<span class="dim">, by its ${part.basis}</span>`}`,
  );
  return html`<p>${results}</p>${withOutput && html`<pre><b>$ ${line}</b>\n${output}</pre>`}`;
}
