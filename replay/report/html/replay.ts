import { TROUBLES } from "../../audit/troubles.ts";
import { outcomeCounts, type ReplayReport, worstFirst } from "../../jobs/replay/replay-report.ts";
import type { RunShown } from "../../ledger/evidence.ts";
import { afterTurn, type ProofStanding } from "../../ledger/proof.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { GoalReport } from "../../playback/played-goal.ts";
import type { TimelineEvent } from "../../playback/timeline.ts";
import { problemsIn } from "../../transcripts/history.ts";
import { sum } from "../../wording/lists.ts";
import { clip, count, duration, tokens } from "../../wording/phrases.ts";
import { clockTime, gapsSentence, notesOn, PROOF_TONES, type Row, rowsOf, toolList, verdictOn } from "../rows.ts";
import { caveats, sourceLine } from "../spending.ts";
import { chartOf, MAX_ZOOM_STEPS } from "./chart.ts";
import { factView, runView } from "./evidence.ts";
import { foldedRow, html, type Markup, quotes } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";

export function replayPage(report: ReplayReport): string {
  const [only, another] = report.sessions;
  const { title, body } = only && !another ? sessionView(only) : historyView(report);
  const { whatIf = [], evaluator, skipped } = report;
  const cautions = [
    ...(whatIf.length > 0
      ? [`What if, not history: ${whatIf.join("; ")}. The agent's turns are as they were recorded.`]
      : []),
    ...(evaluator ? caveats(evaluator) : []),
  ];
  const footer = [
    ...legendOf(report.sessions),
    "A routine turn is one that ended normally, with no failed check and nothing else to flag.",
    ...(only && !another ? [aboutSession(only), ...gapsSentence(only.lacks)] : []),
    ...(evaluator ? [sourceLine(evaluator)] : []),
    ...problemsIn(skipped),
    ...report.sessions.flatMap(({ path, warnings }) =>
      warnings.map((warning) => (another ? `${path}: ${warning}` : warning)),
    ),
  ];
  return htmlPage(
    "replay",
    whatIf.length > 0 ? `What if: ${title}` : title,
    html`${caveatBoxes(cautions)}${body}`,
    footer,
  );
}

function aboutSession({ path, format, turns, toolCalls, policy }: SessionReport): string {
  return `${path} · ${format} · ${count(turns, "turn")} · ${count(toolCalls, "tool call")} · policy ${policy}`;
}

function sessionView(session: SessionReport): { title: string; body: Markup } {
  const [goal, another] = session.goals;
  if (!goal)
    return {
      title: "No goal was set in this session",
      body: timelineSection(session.timeline, session, new Set(), "s"),
    };
  if (!another) return { title: clip(goal.condition, 300), body: goalSection(goal, session, "g") };
  const sections = session.goals.map(
    (each, index) => html`<h2>${clip(each.condition, 300)}</h2>${goalSection(each, session, `g${index}`)}`,
  );
  return { title: count(session.goals.length, "goal"), body: html`${sections}` };
}

function historyView({ summary, sessions }: ReplayReport): { title: string; body: Markup } {
  const fold = (name: string, aside: Markup, session: SessionReport, content: Markup): Markup => {
    const { startedAt, warnings } = session;
    return foldedRow(
      html`${startedAt && html`<time class="dim">${startedAt.slice(0, 10)}</time> `}${clip(name, 200)}`,
      html`<span>${warnings.length > 0 && html`<span class="warn">${count(warnings.length, "warning")}</span> · `}${aside}</span>`,
      html`<p class="dim">${aboutSession(session)}</p>${caveatBoxes(warnings)}${content}`,
    );
  };
  const goals = worstFirst(sessions).map(({ session, goal }, index) => {
    const { words, tone } = verdictOn(goal);
    const findings = goal.findings.length > 0 && ` · ${count(goal.findings.length, "finding")}`;
    const outcome = html`<span class="${findings ? "warn" : tone}">${words}${findings}</span>`;
    return fold(goal.condition, outcome, session, goalSection(goal, session, `g${index}`));
  });
  const others = sessions
    .filter(({ goals }) => goals.length === 0)
    .sort((a, b) => weightOf(b) - weightOf(a) || (b.startedAt ?? "").localeCompare(a.startedAt ?? ""))
    .map((session, index) =>
      fold(
        session.firstPrompt || session.path,
        html`${troubleCounts(session)}<span class="dim">${count(session.turns, "turn")}</span>`,
        session,
        timelineSection(session.timeline, session, new Set(), `s${index}`),
      ),
    );
  const outcomes = outcomeCounts(summary).map(([outcome, goals]) => `${goals} ${outcome}`);
  return {
    title: `${count(summary.sessions, "session")} · ${count(summary.turns, "turn")} · ${tokens(summary.tokens)}`,
    body: html`${goals.length > 0 && html`<p class="lead">${outcomes.join(" · ")}</p><h2>Goals, worst first</h2><div class="rows">${goals}</div>`}
      ${others.length > 0 && html`<h2>Sessions without a goal, worst first</h2><div class="rows">${others}</div>`}`,
  };
}

function troubleCounts({ troubles = [] }: SessionReport): Markup[] {
  return [...Map.groupBy(troubles, ({ words }) => words)].map(
    ([words, { length }]) => html`<span class="warn">${words} ×${length}</span> · `,
  );
}

/** What the labels on this page mean. */
function legendOf(sessions: SessionReport[]): string[] {
  const used = new Set(sessions.flatMap(({ troubles = [] }) => troubles.map(({ words }) => words)));
  const labels = Object.values(TROUBLES).filter(({ words }) => used.has(words));
  return labels.map(({ words, meaning }) => `“${words}”: ${meaning}.`);
}

function weightOf({ troubles = [] }: SessionReport): number {
  return sum(troubles, ({ weight }) => weight);
}

function goalSection(goal: GoalReport, session: SessionReport, id: string): Markup {
  const notable = new Set([...goal.findings.map(({ turn }) => turn), goal.parting?.turn]);
  return html`<p class="lead ${verdictOn(goal).tone}">${verdictOn(goal).words}</p>
    ${notesOn(goal, session).map(({ mark, tone, detail }) => html`<p><b class="${tone}">${mark}</b> ${detail}</p>`)}
    ${timelineSection(goal.timeline, { ...session, proof: goal.proof ?? session.proof }, notable, id)}`;
}

function timelineSection(
  timeline: TimelineEvent[],
  { proof, troubles = [] }: SessionReport,
  notable: Set<unknown>,
  id: string,
): Markup {
  const rows = rowsOf(timeline);
  if (rows.length === 0) return html`<p class="dim">It has no turn.</p>`;
  const start = Date.parse(timeline[0]?.at ?? "");
  const idOf = (row: number): string => `${id}-${row}`;
  const standingOf = (turn: number): ProofStanding | undefined => proof && afterTurn(proof, turn)?.standing;
  const troublesByTurn = Map.groupBy(troubles, ({ turn }) => turn);
  const rowView = (row: Row, index: number): Markup => {
    const { at, work, event, mark, tone, detail } = row;
    const standing = work && standingOf(work.turn);
    const trouble = work && troublesByTurn.get(work.turn)?.[0]?.words;
    const hasFailed = standing === "failed" || work?.saw?.hasFailure;
    const isUneventful = !event || (event.type === "verdict" && event.verdict === "not-met");
    const isRoutine =
      work?.ending === "stop" && !notable.has(work.turn) && !trouble && isUneventful && (event || !hasFailed);
    const badge = standing && html`<i class="badge ${PROOF_TONES[standing]}">proof ${standing}</i> `;
    const line = html`<time class="dim">${at && clockTime(Date.parse(at) - start)}</time><span>${work && `turn ${work.turn}`}</span><span class="dim">${work && toolList(work.tools)}</span><b class="mark ${tone}">${mark}</b><span>${badge}${!event && trouble && html`<i class="badge warn">${trouble}</i> `}${clip(detail, 200)}</span>`;
    return html`<details class="row${isRoutine && " routine"}" id="${idOf(index)}"><summary class="line${!work && " between"}">${line}</summary><div class="more">${rowDetails(row, work && proof && afterTurn(proof, work.turn)?.failure)}</div></details>\n`;
  };
  return html`<section><div class="controls">
      <label>Zoom <input type="range" min="0" max="${MAX_ZOOM_STEPS}" step="0.5" value="0"></label>
      <label><input type="checkbox" class="filter"> Hide routine turns</label></div>
    ${chartOf(timeline, rows, idOf, standingOf)}<div class="rows">${rows.map(rowView)}</div></section>`;
}

function rowDetails({ work, event, detail }: Row, failure: RunShown | undefined): Markup {
  const facts = work && [
    toolList(work.tools),
    work.durationMs > 0 && duration(work.durationMs),
    work.tokens > 0 && tokens(work.tokens),
  ];
  const { facts: grounds = [], tool, output, words } = work?.saw ?? {};
  const isFailureShown = grounds.some(({ run }) => run?.result === "failed" && run.command === failure?.command);
  const overruled = event?.type === "verdict" && event.overruled;
  return html`<p class="typed">${detail}</p>${overruled && html`<p class="dim">The model had said met: ${overruled}</p>`}${event?.type === "verdict" && quotes(event.evidence ?? [], event.unverified)}
    ${failure && !isFailureShown && runView(failure)}${grounds.map(factView)}
    ${output !== undefined && html`<h4>The turn's last tool result: <code>${tool}</code></h4><pre>${output}</pre>`}
    ${words && html`<h4>The agent's last words</h4><pre>${words}</pre>`}
    ${facts && html`<p class="dim">${facts.filter(Boolean).join(" · ")}</p>`}`;
}
