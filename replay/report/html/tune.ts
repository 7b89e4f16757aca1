import type { ComparedStop } from "../../jobs/tune/stops.ts";
import type { TuneReport } from "../../jobs/tune/tune.ts";
import {
  answerLines,
  comparisonNotes,
  comparisonTable,
  hookDifferences,
  legendOfRows,
  letterOf,
  mistakesOfRow,
  rowLabels,
  type StopGroup,
  stopLine,
} from "../comparison.ts";
import { projectTitle } from "../projects.ts";
import { VERDICT_MARKS } from "../rows.ts";
import {
  differs,
  rowsOfTune,
  spanWords,
  stopWords,
  TIMING_WORDS,
  type TunedRow,
  truthWords,
  tuneCaveats,
  tuneConclusions,
  tuneFooter,
  tuneWarnings,
} from "../tune.ts";
import { dataTable, foldedRow, html, type Markup, quotes, rowList } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";
import { projectSections } from "./projects.ts";
import { turnSection } from "./turn.ts";

export function tunePage(report: TuneReport): string {
  const { comparison, stops, projects } = report;
  const [above = [], headings = [], ...rows] = comparisonTable(report);
  const table = dataTable("Candidates", [
    headings.map((heading, index) => `${above[index]} ${heading}`.trim() || "candidate"),
    ...rows,
  ]);
  const stopRow = (stop: ComparedStop, id?: string): Markup => {
    const answers = answerLines(report, stop, () => true).map((line) => html`<p>${line}</p>`);
    return foldedRow(stopLine(stop), "", html`${answers}${turnSection(stop.view)}`, id);
  };
  const groupRow = ({ title, stops: some }: StopGroup): Markup =>
    foldedRow(
      title,
      html`<b>${some.length}</b>`,
      some.map((stop) => stopRow(stop)),
    );
  const ids = new Map(stops.map(({ path, turn }, index) => [`${path} ${turn}`, `stop-${index}`]));
  const everyStop = stops.map((stop) => stopRow(stop, ids.get(`${stop.path} ${stop.turn}`)));
  const labels = rowLabels(report);
  const others = projects.filter(({ project }) => project !== report.project.project);
  const body = html`${caveatBoxes(tuneWarnings(report))}<p class="lead">${projectTitle(report.project)}</p>${table}
    ${legendOfRows(report).map(([label, text]) => html`<p><b>${label}</b></p><pre>${text}</pre>`)}
    ${tuneConclusions(report).map((line) => html`<p class="lead">${line}</p>`)}
    ${comparisonNotes(report).map((line) => html`<p class="dim">${line}</p>`)}${caveatBoxes(tuneCaveats(report))}
    ${rowList("Where the hooks differ", hookDifferences(report).map(groupRow))}
    ${comparison.map((_, index) => rowList(`Mistakes of: ${labels[index]}`, mistakesOfRow(report, index).map(groupRow)))}
    ${report.candidates.length > 0 && taskSections(report, (path, turn) => ids.get(`${path} ${turn}`))}
    ${rowList("Every stop", [foldedRow("With each candidate's answer", html`<b>${stops.length}</b>`, everyStop)])}
    ${others.length > 0 && html`<h2>Other projects</h2>${projectSections(others)}`}`;
  return htmlPage("tune", "What would it have caught, and at what cost?", body, tuneFooter(report));
}

type IdOfStop = (path: string, turn: number) => string | undefined;

function taskSections(report: TuneReport, idOf: IdOfStop): Markup {
  const sections = (isWanted: boolean): Markup[] =>
    rowsOfTune(report).flatMap((row, index) => (differs(row) === isWanted ? [sessionSection(row, index, idOf)] : []));
  const alike = sections(false);
  return html`<h2>Where the conditions differ</h2>
    <p class="dim">✗ not met, ✓ met, ⊘ impossible, · not evaluated. The green outline is the turn at which the work was done.</p>
    ${sections(true)}${alike.length > 0 && foldedRow(`${alike.length} on which they agree`, "", alike)}`;
}

function sessionSection(row: TunedRow, session: number, idOf: IdOfStop): Markup {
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
      const name = idOf(path, turn) ? html`<a href="#${idOf(path, turn)}">turn ${turn}</a>` : `turn ${turn}`;
      return html`<div id="v${session}-${candidate}-${turn}" class="row"><p>${name} <b class="${tone}">${mark}</b> ${reason}</p>${quotes(evidence)}</div>`;
    });
    return html`<details class="row"><summary class="line wide"><span><b>${letterOf(candidate)}</b> <span class="${TIMING_WORDS[stop.timing].tone}">${stopWords(stop)}</span></span></summary><div class="more">${rows}</div></details>`;
  });
  return html`<h3>${path} <span class="dim">${spanWords(row)} · the work was done at: ${truthWords(truth)}</span></h3>${prompt && html`<blockquote>${prompt}</blockquote>`}
    <div class="scroll" role="img" tabindex="0" aria-label="Each candidate's verdicts by turn, listed below">
      <div class="strip dim"><b>turn</b>${turns.map((turn) => html`<span class="${held(turn) || "blank"}">${turn}</span>`)}</div>${strips}</div>
    <div class="rows">${reasons}</div>`;
}
