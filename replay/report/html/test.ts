import type { CaseResult } from "../../jobs/suites/score.ts";
import type { SuiteReport, TestReport } from "../../jobs/suites/test.ts";
import { count } from "../../wording/phrases.ts";
import {
  byMistake,
  caseOutcome,
  casesOfConcern,
  caseTone,
  cellTone,
  comparisonLine,
  comparisonRows,
  EXPECTED_ORDER,
  FLIP_TONES,
  GOT_ORDER,
  kindRows,
  rateRows,
  suiteCaveats,
  suiteFooter,
  suiteHeadline,
  variantTable,
} from "../test.ts";
import { dataTable, foldedRow, html, type Markup, quotes } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";
import { turnSection } from "./turn.ts";

export function testPage({ suites, updated }: TestReport): string {
  const [only, another] = suites;
  const sections = suites.map(
    (suite, index) => html`${another && html`<h2>${suite.path}</h2>`}${suiteSection(suite, index, updated.length > 0)}`,
  );
  return htmlPage(
    "test",
    only && !another ? only.path : count(suites.length, "suite"),
    html`${sections}`,
    suites.flatMap(suiteFooter),
  );
}

function suiteSection(suite: SuiteReport, number: number, isUpdated: boolean): Markup {
  const { matrix, flips, cases, comparisons = [] } = suite;
  const headline = suiteHeadline(suite, isUpdated);
  const ids = new Map(cases.map(({ name }, index) => [name, `c${number}-${index}`]));
  const concerns = new Set(casesOfConcern(suite));
  const list = (heading: string, some: CaseResult[]): Markup | false =>
    some.length > 0 &&
    html`<h2>${heading}</h2><div class="rows">${some.map((each) => caseRow(each, ids.get(each.name)))}</div>`;
  const matrixRows = EXPECTED_ORDER.map((expected) => [
    expected,
    ...GOT_ORDER.map(
      (got) => html`<b class="${cellTone(expected, got, matrix[expected][got])}">${matrix[expected][got]}</b>`,
    ),
  ]);
  const flipRows = flips.map(({ name, was, now, change }) => [
    html`<a href="#${ids.get(name)}">${name}</a>`,
    was ?? "none",
    now ?? "none",
    html`<b class="${FLIP_TONES[change]}">${change}</b>`,
  ]);
  const kinds = kindRows(suite);
  const compared = comparisons.map((rival) => {
    const differences = comparisonRows(rival).map(({ name, verdicts, change }) => [
      html`<a href="#${ids.get(name)}">${name}</a>`,
      verdicts,
      html`<b class="${FLIP_TONES[change]}">${change}</b>`,
    ]);
    return html`<p>${comparisonLine(suite, rival)}</p>${dataTable("Differences", [["case", "verdicts", "change"], ...differences])}`;
  });
  return html`<p class="lead ${headline.tone}">${headline.words}</p>${caveatBoxes(suiteCaveats(suite))}
    ${dataTable("Confusion matrix", [["expected \\ got", ...GOT_ORDER], ...matrixRows])}
    ${rateRows(suite).map(([name, value]) => html`<p><b>${name}</b> ${value}</p>`)}
    ${comparisons.length > 0 ? dataTable("Variants", variantTable(suite)) : kinds.length > 0 && dataTable("Kinds", [["kind", "result"], ...kinds])}
    ${compared.length > 0 && html`<h2>Compared</h2>${compared}`}
    ${flips.length > 0 && html`<h2>Flipped since the baseline</h2>${dataTable("Flips", [["case", "was", "now", "change"], ...flipRows])}`}
    ${byMistake([...concerns]).map(([mistake, some]) => list(mistake, some))}${list(
      concerns.size > 0 ? "The other cases" : "Cases",
      cases.filter((each) => !concerns.has(each)),
    )}`;
}

function caseRow(result: CaseResult, id: string | undefined): Markup {
  const { name, place, condition, turn, reason, evidence, evidenceProblem, note, label, saw, view } = result;
  const more = html`<p class="dim">${[place, `turn ${turn}`, label, condition].filter(Boolean).join(" · ")}</p>
    <p>${reason}</p>${quotes(evidence)}${evidenceProblem && html`<p class="warn">${evidenceProblem}</p>`}
    ${turnSection(view)}${note && html`<h4>The case's note</h4><pre>${note}</pre>`}
    ${saw && html`<h4>What the evaluator was given</h4><pre>${saw}</pre>`}`;
  return foldedRow(name, html`<span class="${caseTone(result)}">${caseOutcome(result)}</span>`, more, id);
}
