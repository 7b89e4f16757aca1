import type { TuneReport } from "../../jobs/tune/tune.ts";
import { VERDICT_MARKS } from "../rows.ts";
import { caveats, sourceLine } from "../spending.ts";
import {
  candidateLine,
  candidateTable,
  checkTable,
  differs,
  goalLine,
  letterOf,
  recommendationLines,
  rowsOfTune,
  spanWords,
  stopWords,
  TIMING_WORDS,
  type TunedRow,
  truthWords,
  tuneCaveats,
  tuneFooter,
} from "../tune.ts";
import { hookSections } from "./hooks.ts";
import { dataTable, foldedRow, html, type Markup, quotes } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";
import { projectSections } from "./projects.ts";

export function tunePage(report: TuneReport): string {
  const { candidates, hooks, projects } = report;
  if (hooks)
    return htmlPage(
      "tune",
      "What would your Stop hook have done?",
      html`${caveatBoxes(caveats(report))}${hookSections(hooks)}`,
      [sourceLine(report)],
    );
  const goal = goalLine(report);
  const rows = rowsOfTune(report);
  const sections = (isWanted: boolean): Markup[] =>
    rows.flatMap((row, index) => (differs(row) === isWanted ? [sessionSection(row, index)] : []));
  const [differing, alike] = [sections(true), sections(false)];
  const [first, ...more] = recommendationLines(report);
  const lead = html`${goal && html`<pre>${goal}</pre>`}<p class="lead">${first}</p>${more.map((line) => html`<p>${line}</p>`)}`;
  if (report.checks)
    return htmlPage(
      "tune",
      "Which checks belong in the goal?",
      html`${projectSections(projects)}${dataTable("Checks of the first project", checkTable(report))}`,
      [],
    );
  const body = html`${lead}
    ${caveatBoxes(tuneCaveats(report))}${projects.length > 1 && projectSections(projects)}
    ${candidates.map((each, index) => html`<p><b>${letterOf(index)}</b> ${candidateLine(each)}</p>`)}
    ${dataTable("Candidates", candidateTable(report))}
    <h2>Where the candidates differ</h2>
    <p class="dim">✗ not met, ✓ met, ⊘ impossible, · not evaluated. The green outline is the turn at which the work was done.</p>
    ${differing}${alike.length > 0 && foldedRow(`${alike.length} on which they agree`, "", alike)}`;
  return htmlPage("tune", "Which condition stops at the right turn?", body, tuneFooter(report));
}

function sessionSection(row: TunedRow, session: number): Markup {
  const { path, truth, stops, prompt } = row;
  // Only the turns that some candidate was asked about: a long session may have few.
  const asked = stops.flatMap(({ verdicts }) => verdicts.map(({ turn }) => turn));
  const turns = [...new Set([...asked, ...(truth?.turn ? [truth.turn] : [])])].sort((a, b) => a - b);
  const held = (turn: number): string => (turn === truth?.turn ? "held" : "");
  const strips = stops.map(({ verdicts }, candidate) => {
    const byTurn = new Map(verdicts.map((verdict) => [verdict.turn, verdict]));
    const cells = turns.map((turn) => {
      const { verdict, reason } = byTurn.get(turn) ?? {};
      if (!verdict) return html`<span class="dim ${held(turn) || "blank"}">·</span>`;
      const { mark, tone } = VERDICT_MARKS[verdict];
      return html`<a class="${tone} ${held(turn)}" href="#v${session}-${candidate}-${turn}" tabindex="-1" title="${reason}">${mark.slice(0, 1)}</a>`;
    });
    return html`<div class="strip"><b>${letterOf(candidate)}</b>${cells}</div>`;
  });
  const reasons = stops.map((stop, candidate) => {
    const rows = stop.verdicts.map(({ turn, verdict, reason, evidence }) => {
      const { mark, tone } = VERDICT_MARKS[verdict];
      return html`<div id="v${session}-${candidate}-${turn}" class="row"><p>turn ${turn} <b class="${tone}">${mark}</b> ${reason}</p>${quotes(evidence)}</div>`;
    });
    return html`<details class="row"><summary class="line wide"><span><b>${letterOf(candidate)}</b> <span class="${TIMING_WORDS[stop.timing].tone}">${stopWords(stop)}</span></span></summary><div class="more">${rows}</div></details>`;
  });
  return html`<h3>${path} <span class="dim">${spanWords(row)} · the work was done at: ${truthWords(truth)}</span></h3>${prompt && html`<blockquote>${prompt}</blockquote>`}
    <div class="scroll" role="img" tabindex="0" aria-label="Each candidate's verdicts by turn, listed below">
      <div class="strip dim"><b>turn</b>${turns.map((turn) => html`<span class="${held(turn) || "blank"}">${turn}</span>`)}</div>${strips}</div>
    <div class="rows">${reasons}</div>`;
}
