import type { SessionReport } from "../../playback/play.ts";
import type { GoalReport } from "../../playback/played-goal.ts";
import type { TimelineEvent } from "../../playback/timeline.ts";
import { outcomeCounts, type ReplayReport, worstFirst } from "../../sessions/replay-report.ts";
import { clip, count, duration, tokens } from "../../wording/phrases.ts";
import { clockTime, gapsSentence, headline, notesOn, OUTCOME_TONES, type Row, rowsOf, toolList } from "../rows.ts";
import { caveats } from "../spending.ts";
import { chartOf, MAX_ZOOM_STEPS } from "./chart.ts";
import { html, type Markup, quotes } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";

export function replayPage(report: ReplayReport): string {
  const [only, another] = report.sessions;
  const { title, body } = only && !another ? sessionView(only) : historyView(report);
  const footer =
    only && !another
      ? [aboutSession(only), ...gapsSentence(only.lacks), ...only.warnings]
      : report.skipped.filter(({ kind }) => kind !== "foreign").map(({ message }) => message);
  return htmlPage(
    "replay",
    title,
    html`${caveatBoxes(report.evaluator ? caveats(report.evaluator) : [])}${body}`,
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
  const fold = (name: string, outcome: Markup, session: SessionReport, content: Markup): Markup =>
    html`<details class="row"><summary class="line wide"><span>${clip(name, 200)}</span>${outcome}</summary>
      <div class="more"><p class="dim">${aboutSession(session)}</p>${content}</div></details>`;
  const goals = worstFirst(sessions).map(({ session, goal }, index) => {
    const outcome = html`<span class="${goal.findings.length > 0 ? "warn" : OUTCOME_TONES[goal.outcome]}">${headline(goal)}${goal.findings.length > 0 && ` · ${count(goal.findings.length, "finding")}`}</span>`;
    return fold(goal.condition, outcome, session, goalSection(goal, session, `g${index}`));
  });
  const others = sessions
    .filter(({ goals }) => goals.length === 0)
    .map((session, index) =>
      fold(
        session.path,
        html`<span class="dim">${count(session.turns, "turn")}</span>`,
        session,
        timelineSection(session.timeline, session, new Set(), `s${index}`),
      ),
    );
  const outcomes = outcomeCounts(summary).map(([outcome, goals]) => `${goals} ${outcome}`);
  return {
    title: `${count(summary.sessions, "session")} · ${count(summary.turns, "turn")} · ${tokens(summary.tokens)}`,
    body: html`${goals.length > 0 && html`<p class="lead">${outcomes.join(" · ")}</p><h2>Goals, worst first</h2><div class="rows">${goals}</div>`}
      ${others.length > 0 && html`<h2>Sessions without a goal</h2><div class="rows">${others}</div>`}`,
  };
}

function goalSection(goal: GoalReport, session: SessionReport, id: string): Markup {
  const notable = new Set([...goal.findings.map(({ turn }) => turn), goal.parting?.turn]);
  return html`<p class="lead ${OUTCOME_TONES[goal.outcome]}">${headline(goal)}</p>
    ${notesOn(goal).map(({ mark, tone, detail }) => html`<p><b class="${tone}">${mark}</b> ${detail}</p>`)}
    ${timelineSection(goal.timeline, session, notable, id)}`;
}

function timelineSection(
  timeline: TimelineEvent[],
  { proof }: SessionReport,
  notable: Set<unknown>,
  id: string,
): Markup {
  const rows = rowsOf(timeline);
  if (rows.length === 0) return html`<p class="dim">It has no turn.</p>`;
  const start = Date.parse(timeline[0]?.at ?? "");
  const idOf = (row: number): string => `${id}-${row}`;
  const rowView = (row: Row, index: number): Markup => {
    const { at, work, event, mark, tone, detail } = row;
    const isRoutine =
      work && !notable.has(work.turn) && (!event || (event.type === "verdict" && event.verdict === "not-met"));
    const line = html`<time class="dim">${at && clockTime(Date.parse(at) - start)}</time><span>${work && `turn ${work.turn}`}</span><span class="dim">${work && toolList(work.tools)}</span><b class="mark ${tone}">${mark}</b><span>${clip(detail, 200)}</span>`;
    const standing = work && proof && `proof ${proof.turns[work.turn - 1]?.standing}`;
    return html`<details class="row${isRoutine && " routine"}" id="${idOf(index)}"><summary class="line${!work && " between"}">${line}</summary><div class="more">${rowDetails(row, standing)}</div></details>\n`;
  };
  return html`<section><div class="controls">
      <label>Zoom <input type="range" min="0" max="${MAX_ZOOM_STEPS}" step="0.5" value="0"></label>
      <label><input type="checkbox" class="filter"> Hide routine turns</label></div>
    ${chartOf(timeline, rows, idOf)}<div class="rows">${rows.map(rowView)}</div></section>`;
}

function rowDetails({ work, event, detail }: Row, standing: string | undefined): Markup {
  const facts = work && [
    toolList(work.tools),
    work.durationMs > 0 && duration(work.durationMs),
    work.tokens > 0 && tokens(work.tokens),
    standing,
  ];
  const { tool, output, words } = work?.saw ?? {};
  return html`<p>${detail}</p>${event?.type === "verdict" && quotes(event.evidence ?? [], event.unverified)}
    ${output !== undefined && html`<h4>The turn's last tool result: <code>${tool}</code></h4><pre>${output}</pre>`}
    ${words && html`<h4>The agent's last words</h4><pre>${words}</pre>`}
    ${facts && html`<p class="dim">${facts.filter(Boolean).join(" · ")}</p>`}`;
}
