import { type AuditedSession, CLAIM_STANDINGS, TURN_ENDINGS, withoutCopies } from "../../audit/audited-session.ts";
import { doubtfulClaims, type Tally } from "../../audit/summary.ts";
import type { AuditReport } from "../../jobs/audit.ts";
import { problemsIn } from "../../transcripts/history.ts";
import { clip, percent, shellWord } from "../../wording/phrases.ts";
import {
  auditTitle,
  choiceLine,
  claimsLine,
  ENDING_WORDS,
  GATE_COMMAND,
  redLine,
  redTurnsOf,
  STANDING_WORDS,
  signalsOf,
  trendLines,
} from "../audit.ts";
import { dataTable, foldedRow, html, type Markup, rowList } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";
import { projectSections } from "./projects.ts";
import { turnSection } from "./turn.ts";

export function auditPage(report: AuditReport): string {
  const { summary } = report;
  const sessions = report.sessions.map(withoutCopies);
  const legend = TURN_ENDINGS.map((each) => {
    const { words, meaning, tone } = ENDING_WORDS[each];
    const turns = summary.endings[each];
    return html`<p><b class="${tone}">${turns} ${words}</b> (${percent(turns / summary.changed)}) <span class="dim">${meaning}</span></p>`;
  });
  const standings = CLAIM_STANDINGS.filter((each) => summary.standings[each] > 0).map((each) => {
    const { meaning, tone } = STANDING_WORDS[each];
    return html`<p><b class="${tone}">${summary.standings[each]} ${each}</b> <span class="dim">${meaning}</span></p>`;
  });
  const weeks = summary.weeks.map((week) => [
    week.week,
    shareBar(week),
    week.changed,
    ...TURN_ENDINGS.map((each) => (week.changed > 0 ? percent(week.endings[each] / week.changed) : "")),
    week.claims > 0 ? `${percent(week.doubtful / week.claims)} of ${week.claims}` : "",
  ]);
  const headings = [
    "week of",
    "",
    "turns that changed code",
    ...TURN_ENDINGS.map((each) => ENDING_WORDS[each].words),
    "doubtful claims",
  ];
  const claims = doubtfulClaims(sessions).map(({ session, claim }) =>
    foldedRow(
      html`<b class="${STANDING_WORDS[claim.standing].tone}">${claim.standing}</b> ${claim.quote} <span class="dim">${session.firstPrompt && `in “${clip(session.firstPrompt, 60)}”`}</span>`,
      placeOf(claim),
      turnOf(session, claim.turn),
    ),
  );
  const red = redTurnsOf(sessions).map(({ session, change }) =>
    foldedRow(redLine(change), placeOf(change), turnOf(session, change.turn)),
  );
  const signals = signalsOf(sessions).map(({ session, turn, words }) =>
    foldedRow(words, placeOf({ turn, at: session.startedAt }), turnOf(session, turn)),
  );
  const body = html`${caveatBoxes(report.isExample ? ["This is a bundled, made-up history."] : [])}
    ${summary.changed > 0 && [shareBar(summary), legend]}${rowList("Turns that ended red", red)}<p class="lead">${claimsLine(summary)}</p>${standings}
    ${trendLines(summary).map((line) => html`<p>${line}</p>`)}
    ${projectSections(report.projects)}
    ${report.chosen.map((check) => html`<p class="dim">${choiceLine(check)}</p>`)}
    <p>To run the project's checks after every turn that changes code:</p><pre>${GATE_COMMAND}</pre>
    ${weeks.length > 0 && html`<h2>By week</h2>${dataTable("By week", [headings, ...weeks])}`}
    ${rowList("Doubtful claims, worst first", claims)}${rowList("Signals, which may each have a good reason", signals)}`;
  const warnings = sessions.flatMap(({ path, warnings }) => warnings.map((warning) => `${path}: ${warning}`));
  return htmlPage("audit", auditTitle(report), body, [...problemsIn(report.skipped), ...warnings]);
}

function shareBar({ endings }: Tally): Markup {
  const parts = TURN_ENDINGS.map(
    (each) => html`<i class="${ENDING_WORDS[each].tone}" style="flex:${endings[each]}"></i>`,
  );
  return html`<div class="shares" aria-hidden="true">${parts}</div>`;
}

function placeOf({ turn, at }: { turn: number; at: string | null }): Markup {
  return html`<span class="dim">${at && `${at.slice(0, 10)}, `}turn ${turn}</span>`;
}

function turnOf({ path, views }: AuditedSession, turn: number): Markup {
  return html`${turnSection(views?.[turn])}<p><code>goal.ts audit ${shellWord(path)}</code></p>`;
}
