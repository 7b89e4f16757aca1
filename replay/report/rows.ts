import type { Task, Verdict } from "../../goal.ts";
import { isDoubtfulGoal } from "../jobs/replay/replay-report.ts";
import type { Outcome } from "../playback/outcome.ts";
import type { SessionReport } from "../playback/play.ts";
import type { GoalReport } from "../playback/played-goal.ts";
import { HOOK_CONDITION } from "../playback/scenario.ts";
import type { TimelineEvent } from "../playback/timeline.ts";
import type { Gap } from "../transcripts/transcript.ts";
import { clearedByError, count, duration, stallCause, tokens } from "../wording/phrases.ts";
import type { Tone } from "./screen.ts";

// The words for a timeline, shared by the terminal, the page and a live run.

export interface Remark {
  mark: string;
  tone: Tone;
  detail: string;
}

/** One line: a turn with the first thing that came of it, or something that happened between turns. */
export interface Row extends Remark {
  at: string | null;
  turn: number;
  work?: Extract<TimelineEvent, { type: "turn" }>;
  event?: TimelineEvent;
}

export const VERDICT_MARKS: Record<Verdict, Pick<Remark, "mark" | "tone">> = {
  met: { mark: "✓ met", tone: "good" },
  "not-met": { mark: "✗ not met", tone: "bad" },
  impossible: { mark: "⊘ impossible", tone: "bad" },
};

export const OUTCOME_TONES: Record<Outcome, Tone> = {
  achieved: "good",
  impossible: "bad",
  error: "bad",
  stalled: "warn",
  active: "warn",
  unknown: "warn",
  cleared: "info",
  replaced: "info",
};

const PAUSES = {
  interrupt: "interrupted; the goal stays",
  error: "it will not retry by itself; the goal stays",
  "check-ins": "the work is still running after the last check-in; the goal stays",
  halt: "the goal stays",
};

const GAPS: Record<Gap, string> = {
  times: "times",
  tokens: "token counts",
  "exit status": "exit statuses",
  prompts: "the user's prompts",
  "final verdict": 'a verdict of "met" or "impossible"',
  "tool calls": "the agent's tool calls",
};

export function remarkOn(event: TimelineEvent): Remark | undefined {
  switch (event.type) {
    case "verdict":
      if (event.overruled !== undefined) return { mark: "✗ overruled", tone: "bad", detail: event.reason };
      return { ...VERDICT_MARKS[event.verdict], detail: event.reason };
    case "deferral": {
      const awaited = [
        ...event.tasks.map(nameOf),
        ...(event.wakeUpAt ? [`a wake-up at ${event.wakeUpAt.slice(11, 16)} UTC`] : []),
      ];
      return { mark: "… deferred", tone: "info", detail: `waiting on: ${awaited.join("; ")}` };
    }
    case "check-in": {
      const next = event.last ? "the last while idle" : `next in ${duration(event.nextMs)}`;
      return { mark: "↻ check-in", tone: "info", detail: `deferred for ${duration(event.deferredMs)}; ${next}` };
    }
    case "agent-error":
      return { mark: "! error", tone: "bad", detail: `${event.error}: ${event.message}` };
    case "evaluator-error":
      return { mark: "! no verdict", tone: "bad", detail: `${event.error}: ${event.message}` };
    case "retry":
      if (event.resetsAt)
        return {
          mark: "… waiting",
          tone: "info",
          detail: `for the usage limit to reset, in ${duration(event.waitMs)}`,
        };
      return {
        mark: "↻ retry",
        tone: "warn",
        detail: `the ${event.what}, in ${duration(event.waitMs)} (${event.attempt} of ${event.of})`,
      };
    case "nudge":
      return event.why === "retry"
        ? undefined
        : { mark: "↻ nudge", tone: "info", detail: "nothing is left to wait for" };
    case "stall":
      return { mark: "■ stalled", tone: "warn", detail: `${stallCause(event.unchangedTurns)}; the goal stays` };
    case "pause":
      return {
        mark: "■ paused",
        tone: "warn",
        detail: event.message ?? `${event.limit ? `${event.limit} reached; ` : ""}${PAUSES[event.why]}`,
      };
    case "end":
      if (event.cause) return { mark: "■ cleared", tone: "bad", detail: clearedByError(event.cause) };
      return event.outcome === "cleared" || event.outcome === "replaced"
        ? { mark: `■ ${event.outcome}`, tone: "info", detail: "by the user" }
        : undefined;
    case "prompt":
      return { mark: "> prompt", tone: "dim", detail: event.whole ?? event.text };
    case "resume":
      return { mark: "> resumed", tone: "dim", detail: "in a new process" };
    case "task-end":
      return { mark: "· finished", tone: "dim", detail: nameOf(event.task) };
    case "set":
    case "turn":
    case "task-start":
      return undefined;
  }
}

const RESULTS_OF_A_TURN = new Set<TimelineEvent["type"]>(["verdict", "deferral", "agent-error", "evaluator-error"]);
const ENDINGS = { stop: "", error: "", interrupt: "· interrupted", unfinished: "· unfinished" };

export function rowsOf(timeline: TimelineEvent[]): Row[] {
  const rows: Row[] = [];
  let open: Row | undefined;
  for (const [index, event] of timeline.entries()) {
    const { at, turn } = event;
    const remark = remarkOn(event);
    // A task that ends during a turn kept nothing waiting.
    const next = timeline[index + 1];
    if (event.type === "task-end" && next?.type === "turn" && next.turn === turn) continue;
    if (event.type === "turn") {
      open = { at, turn, work: event, mark: ENDINGS[event.ending], tone: "warn", detail: "" };
      // A turn is told as it ends, but stands where it began: before what was typed during it.
      rows.splice(rows.findLastIndex((row) => row.work || (row.at ?? "") <= (at ?? "")) + 1, 0, open);
    } else if (remark && open?.turn === turn && !open.event && RESULTS_OF_A_TURN.has(event.type))
      Object.assign(open, remark, { event });
    else if (remark) rows.push({ at, turn, event, ...remark });
  }
  return rows;
}

export function nameOf({ kind, id, description }: Task): string {
  return description || `${kind} ${id}`;
}

export function toolList(tools: Record<string, number>): string {
  const names = Object.entries(tools).map(([name, times]) => (times > 1 ? `${name} ×${times}` : name));
  return names.join(", ") || "no tools";
}

/** "6:41", or "1:06:41". */
export function clockTime(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (value: number): string => `${value}`.padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

/** "achieved in 47m 12s · 3 turns · 184k tokens" */
export function headline(goal: Pick<GoalReport, "outcome" | "cause" | "durationMs" | "turns" | "tokens">): string {
  const outcome =
    { active: "still set", unknown: "outcome not shown", error: `cleared by an error (${goal.cause})` }[
      goal.outcome as string
    ] ?? goal.outcome;
  const time =
    goal.durationMs > 0 ? ` ${goal.outcome === "achieved" ? "in" : "after"} ${duration(goal.durationMs)}` : "";
  return [outcome + time, count(goal.turns, "turn"), ...(goal.tokens > 0 ? [tokens(goal.tokens)] : [])].join(" · ");
}

/** An "achieved" that the transcript does not bear out must not look like one that it does. */
export function verdictOn(goal: GoalReport): { words: string; tone: Tone } {
  const mistake = goal.findings.findLast(({ kind }) => kind === "hook-mistake");
  if (mistake && goal.outcome === "unknown") return { words: mistake.message, tone: "bad" };
  if (mistake || !isDoubtfulGoal(goal)) return { words: headline(goal), tone: OUTCOME_TONES[goal.outcome] };
  return { words: `doubtful: ${headline(goal)}`, tone: "warn" };
}

/** From each deferral to the next evaluation, or to the last that was recorded. */
function waitedMs(timeline: TimelineEvent[]): number {
  let [total, since, now] = [0, NaN, NaN];
  for (const event of timeline) {
    now = Date.parse(event.at ?? "");
    if (event.type === "deferral" && Number.isNaN(since)) since = now;
    if (event.type !== "verdict" && event.type !== "evaluator-error") continue;
    total += now - since || 0;
    since = NaN;
  }
  return total + (now - since || 0);
}

/** What a reader should take from a goal, below its timeline. */
export function notesOn(goal: GoalReport, session: SessionReport): Remark[] {
  const { findings, overrun, parting, agrees, timeline, suggestion } = goal;
  const notes = findings.map(
    ({ turn, message, kind }): Remark => ({ mark: "!", tone: "warn", detail: `turn ${turn}: ${message} [${kind}]` }),
  );
  if (overrun && overrun.turnsAfter > 0) {
    const spent = `${count(overrun.turnsAfter, "turn")} (${tokens(overrun.tokensAfter)})`;
    notes.push({
      mark: "!",
      tone: "warn",
      detail: `turn ${overrun.heldAtTurn}: the proof already held, and ${spent} came after`,
    });
  } else if (overrun && !findings.some(({ kind }) => kind.startsWith("proof-"))) {
    notes.push({ mark: "✓", tone: "good", detail: `the proof first held at turn ${overrun.heldAtTurn}` });
  }
  const waited = waitedMs(timeline);
  if (waited >= 60_000)
    notes.push({ mark: "…", tone: "info", detail: `evaluation was deferred for ${duration(waited)} in all` });
  if (parting)
    notes.push({
      mark: "≠",
      tone: "warn",
      detail: `the loop differs from the recording at turn ${parting.turn}: ${parting.message}`,
    });
  if (agrees) notes.push({ mark: "=", tone: "dim", detail: "the loop's decisions match the recording" });
  if (goal.outcome === "achieved" && goal.condition !== HOOK_CONDITION && !goal.proof && !session.proof) {
    notes.push({
      mark: "?",
      tone: "info",
      detail: "nothing could be checked: name a command in the condition, or give --proof",
    });
  }
  if (suggestion)
    notes.push({
      mark: "→",
      tone: "info",
      detail: `goal.ts would have caught it with this condition: ${suggestion}`,
    });
  return notes;
}

export function gapsSentence(lacks: Gap[]): string[] {
  return lacks.length > 0 ? [`This file does not show ${lacks.map((gap) => GAPS[gap]).join(", or ")}.`] : [];
}
