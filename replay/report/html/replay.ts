import { FLAGS } from "../../audit/flags.ts";
import { outcomeCounts, type ReplayReport, worstFirst } from "../../jobs/replay/replay-report.ts";
import { afterTurn, type ProofStanding } from "../../ledger/proof.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { GoalReport } from "../../playback/played-goal.ts";
import type { TimelineEvent } from "../../playback/timeline.ts";
import type { Flag } from "../../playback/turn-view.ts";
import { PROOF_TONES } from "../../playback/turn-view.ts";
import { problemsIn } from "../../transcripts/history.ts";
import { sum } from "../../wording/lists.ts";
import { clip, count, duration, tokens } from "../../wording/phrases.ts";
import { clockTime, gapsSentence, notesOn, type Row, rowsOf, toolList, verdictOn } from "../rows.ts";
import { agreementLines, caveats, onlyAnswerLines, sourceLine } from "../spending.ts";
import { chartOf, MAX_ZOOM_STEPS } from "./chart.ts";
import { foldedRow, html, type Markup, quotes } from "./markup.ts";
import { caveatBoxes, htmlPage } from "./page.ts";
import { turnSection } from "./turn.ts";

export function replayPage(report: ReplayReport): string {
  const [only, another] = report.sessions;
  const { title, body } = only && !another ? sessionView(only) : historyView(report);
  const { whatIf = [], evaluator, skipped } = report;
  const cautions = [
    ...(whatIf.length > 0
      ? [`What if, not history: ${whatIf.join("; ")}. The agent's turns are as they were recorded.`]
      : []),
    ...(evaluator
      ? [...onlyAnswerLines(evaluator.hookRecord), ...caveats(evaluator), ...agreementLines(evaluator.hookRecord)]
      : []),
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

/** What counts against a session, worst first. */
function troublesOf({ timeline, goals }: SessionReport): Flag[] {
  const events = [...timeline, ...goals.flatMap((goal) => goal.timeline)];
  const flags = events.flatMap((event) => (event.type === "turn" ? (event.view?.flags ?? []) : []));
  return flags.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
}

function troubleCounts(session: SessionReport): Markup[] {
  return [...Map.groupBy(troublesOf(session), ({ words }) => words)].map(
    ([words, { length }]) => html`<span class="warn">${words} ×${length}</span> · `,
  );
}

/** What the labels on this page mean. */
function legendOf(sessions: SessionReport[]): string[] {
  const used = new Set(sessions.flatMap(troublesOf).map(({ words }) => words));
  const labels = Object.values(FLAGS).filter(({ words }) => used.has(words));
  return labels.map(({ words, meaning }) => `“${words}”: ${meaning}.`);
}

function weightOf(session: SessionReport): number {
  return sum(troublesOf(session), ({ weight }) => weight);
}

function goalSection(goal: GoalReport, session: SessionReport, id: string): Markup {
  const notable = new Set([...goal.findings.map(({ turn }) => turn), goal.parting?.turn]);
  return html`<p class="lead ${verdictOn(goal).tone}">${verdictOn(goal).words}</p>
    ${notesOn(goal, session).map(({ mark, tone, detail }) => html`<p><b class="${tone}">${mark}</b> ${detail}</p>`)}
    ${timelineSection(goal.timeline, { ...session, proof: goal.proof ?? session.proof }, notable, id)}`;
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
  const standingOf = (turn: number): ProofStanding | undefined => proof && afterTurn(proof, turn)?.standing;
  const rowView = (row: Row, index: number): Markup => {
    const { at, work, event, mark, tone, detail } = row;
    const standing = work && standingOf(work.turn);
    const troubles = new Set(work?.view?.flags.flatMap(({ words, weight }) => (weight > 0 ? words : [])));
    const hasFailed = standing === "failed" || work?.view?.hasFailure;
    const isUneventful = !event || (event.type === "verdict" && event.verdict === "not-met");
    const isRoutine =
      work?.ending === "stop" && !notable.has(work.turn) && troubles.size === 0 && isUneventful && !hasFailed;
    const badge = standing && html`<i class="badge ${PROOF_TONES[standing]}">proof ${standing}</i> `;
    const line = html`<time class="dim">${at && clockTime(Date.parse(at) - start)}</time><span>${work && `turn ${work.turn}`}</span><span class="dim">${work && toolList(work.tools)}</span><b class="mark ${tone}">${mark}</b><span>${badge}${[...troubles].map((words) => html`<i class="badge warn">${words}</i> `)}${clip(detail, 200)}</span>`;
    return html`<details class="row${isRoutine && " routine"}" id="${idOf(index)}"><summary class="line${!work && " between"}">${line}</summary><div class="more">${rowDetails(row)}</div></details>\n`;
  };
  return html`<section><div class="controls">
      <label>Zoom <input type="range" min="0" max="${MAX_ZOOM_STEPS}" step="0.5" value="0"></label>
      <label><input type="checkbox" class="filter"> Hide routine turns</label></div>
    ${chartOf(timeline, rows, idOf, standingOf)}<div class="rows">${rows.map(rowView)}</div></section>`;
}

function rowDetails({ work, event, detail }: Row): Markup {
  const facts = work && [
    toolList(work.tools),
    work.durationMs > 0 && duration(work.durationMs),
    work.tokens > 0 && tokens(work.tokens),
  ];
  const overruled = event?.type === "verdict" && event.overruled;
  return html`<p class="typed">${detail}</p>${overruled && html`<p class="dim">The model had said met: ${overruled}</p>`}${event?.type === "verdict" && quotes(event.evidence ?? [], event.unverified)}
    ${turnSection(work?.view)}
    ${facts && html`<p class="dim">${facts.filter(Boolean).join(" · ")}</p>`}`;
}
