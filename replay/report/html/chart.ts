import type { ProofStanding } from "../../ledger/proof.ts";
import type { TimelineEvent } from "../../playback/timeline.ts";
import { PROOF_TONES } from "../../playback/turn-view.ts";
import { clip } from "../../wording/phrases.ts";
import { clockTime, nameOf, type Row } from "../rows.ts";
import { html, type Markup } from "./markup.ts";

interface Shape {
  from: number;
  /** Left out for a moment, which is drawn as `symbol`. */
  to?: number;
  symbol?: string;
  style: string;
  title: string;
  /** The index of the row that it opens. */
  row?: number;
}

/** Each step doubles the width. */
export const MAX_ZOOM_STEPS = 7;
const MAX_TASK_LANES = 4;
const PINNED_EVENTS = new Set(["stall", "pause", "retry", "nudge", "resume", "agent-error", "end"]);

/** A timeline on a time axis, or on an axis of turns where the format has no times. The rows below it say the same in words. */
export function chartOf(
  timeline: TimelineEvent[],
  rows: Row[],
  idOf: (row: number) => string,
  standingOf: (turn: number) => ProofStanding | undefined,
): Markup {
  const hasTimes = timeline.some(({ at }) => at !== null);
  const timeOf = (event: TimelineEvent): number =>
    hasTimes ? Date.parse(event.at ?? "") : event.turn - Number(event.type === "turn");
  const endOf = (event: TimelineEvent): number => {
    if (event.type !== "turn") return timeOf(event);
    return timeOf(event) + (hasTimes ? event.durationMs : 1);
  };
  const start = timeline.reduce(
    (first, event) => Math.min(first, timeOf(event) || first),
    hasTimes ? Infinity : (timeline[0]?.turn ?? 0),
  );
  const end = timeline.reduce((last, event) => Math.max(last, endOf(event) || last), start + 1);

  const lanes = {
    turns: [] as Shape[],
    proof: [] as Shape[],
    verdicts: [] as Shape[],
    deferred: [] as Shape[],
    "check-ins": [] as Shape[],
    events: [] as Shape[],
  };
  for (const [row, { work, event, mark, tone, detail }] of rows.entries()) {
    const title = clip(`${work ? `turn ${work.turn} ` : ""}${mark} ${detail}`, 160);
    if (work) lanes.turns.push({ from: timeOf(work), to: endOf(work), style: "bar dim", title, row });
    const standing = work && standingOf(work.turn);
    if (work && standing) {
      const style = `bar ${PROOF_TONES[standing]}`;
      lanes.proof.push({
        from: timeOf(work),
        to: endOf(work),
        style,
        title: `turn ${work.turn}: proof ${standing}`,
        row,
      });
    }
    if (!event) continue;
    const pin = { from: timeOf(event), symbol: mark.slice(0, 1), style: `pin ${tone}`, title, row };
    if (event.type === "deferral")
      lanes.deferred.push({ ...pin, to: nextTurnAt(rows, row, timeOf) ?? end, symbol: "", style: "bar wait info" });
    else if (event.type === "check-in") lanes["check-ins"].push(pin);
    else if (event.type === "verdict" || event.type === "evaluator-error") lanes.verdicts.push(pin);
    else if (PINNED_EVENTS.has(event.type)) lanes.events.push(pin);
  }

  const share = (time: number): string => `${((time / (end - start)) * 100).toFixed(3)}%`;
  const draw = ({ from, to, symbol, style, title, row }: Shape): Markup => {
    const place = `left:${share(from - start)}${to === undefined ? "" : `;width:${share(Math.max(0, to - from))}`}`;
    const link = row !== undefined && html` href="#${idOf(row)}" tabindex="-1"`;
    return html`<a class="${style}" style="${place}" title="${title}"${link}>${symbol}</a>`;
  };
  const lane = (name: string, content: Markup[]): Markup | false =>
    content.length > 0 && html`<div class="lane"><b>${name}</b><div class="track">${content}</div></div>`;
  // Each step of zoom shows the ticks halfway between those before. A short timeline needs few.
  const finest = 2 ** Math.min(MAX_ZOOM_STEPS, Math.ceil(Math.log2(rows.length + 1)));
  const ticks = Array.from({ length: 3 * finest + 1 }, (_, index) => {
    const offset = ((end - start) * index) / (3 * finest);
    const fromZoom = index % finest === 0 ? 1 : finest / (index & -index);
    const time = end - start < 10_000 ? `${(offset / 1000).toFixed(1)}s` : clockTime(offset);
    const label = hasTimes ? time : Math.round(start + offset);
    return html`<span class="tick" style="left:${share(offset)};--from:${fromZoom}">${label}</span>`;
  });
  return html`<div class="chart scroll" role="img" tabindex="0" aria-label="The rows below, on an axis of ${hasTimes ? "time" : "turns"}"><div class="lanes">
    ${Object.entries(lanes).map(([name, shapes]) => lane(name, shapes.map(draw)))}
    ${taskLanes(timeline, timeOf, end).map((shapes, index) => lane(index === 0 ? "background" : "", shapes.map(draw)))}
    ${lane(hasTimes ? "time" : "turn", ticks)}</div></div>`;
}

function nextTurnAt(rows: Row[], after: number, timeOf: (event: TimelineEvent) => number): number | undefined {
  for (let index = after + 1; index < rows.length; index += 1) {
    const work = rows[index]?.work;
    if (work) return timeOf(work);
  }
  return undefined;
}

/** Tasks that overlap get lanes of their own, up to a few. */
function taskLanes(timeline: TimelineEvent[], timeOf: (event: TimelineEvent) => number, end: number): Shape[][] {
  const lanes: Shape[][] = [];
  const running = new Map<string, Shape>();
  for (const event of timeline) {
    if (event.type === "task-start") {
      const shape = { from: timeOf(event), to: end, style: "bar warn", title: nameOf(event.task) };
      running.set(event.task.id, shape);
      const free = lanes.find((shapes) => (shapes.at(-1)?.to ?? 0) <= shape.from) ?? lanes[MAX_TASK_LANES - 1];
      if (free) free.push(shape);
      else lanes.push([shape]);
    }
    const endedByResume = event.type === "resume" ? [...running.keys()] : [];
    for (const id of event.type === "task-end" ? [event.task.id] : endedByResume) {
      Object.assign(running.get(id) ?? {}, { to: timeOf(event) });
      running.delete(id);
    }
  }
  return lanes;
}
