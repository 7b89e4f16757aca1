import type { Cause, Decision, Ending, ErrorClass, PauseReason, Step, Task } from "../../goal.ts";
import { ownWordsOf } from "../transcripts/content.ts";
import type { ExplainedAnswer, ExplainedVerdict, Fact, Session, Turn } from "../transcripts/transcript.ts";
import { isKnownTime } from "../transcripts/turns.ts";
import { clip } from "../wording/phrases.ts";
import type { TurnView } from "./turn-view.ts";

export type PlayedStep = Step<Fact, ExplainedAnswer>;

type Happening =
  | { type: "set" | "resume" }
  | { type: "prompt"; text: string; whole?: string }
  | {
      type: "turn";
      durationMs: number;
      ending: Turn["ending"];
      tools: Record<string, number>;
      tokens: number;
      view?: TurnView;
    }
  | Pick<ExplainedVerdict, "type" | "verdict" | "reason" | "evidence" | "unverified" | "overruled" | "warnings">
  | { type: "agent-error" | "evaluator-error"; error: ErrorClass; message: string }
  | { type: "task-start" | "task-end"; task: Task }
  | { type: "deferral"; tasks: Task[]; wakeUpAt: string | null }
  | Extract<Decision, { type: "check-in" | "retry" | "nudge" }>
  | { type: "stall"; unchangedTurns?: number }
  | { type: "pause"; why: Exclude<PauseReason, "stall">; limit?: string; message?: string }
  | { type: "end"; outcome: Ending; cause: Cause | null };

/** One row of a report, and one line of `run --json`. `at` is null where the format has no times. */
export type TimelineEvent = { at: string | null; turn: number } & Happening;

const PROMPT_LENGTH = 200;

export function isoTime(at: number): string | null {
  return isKnownTime(at) ? new Date(at).toISOString() : null;
}

/** What a person knows a session by. */
export function openingOf({ turns, entries }: Session): { startedAt: string | null; firstPrompt: string } {
  const prompts = entries.filter((entry) => entry.type === "prompt");
  const words = prompts.map(({ text }) => ownWordsOf(text)).find(Boolean);
  return { startedAt: isoTime(turns[0]?.startedAt ?? 0), firstPrompt: clip(words ?? "", 120) };
}

/** The rows for one step. `turn` is the session's latest, and `tasks` those that ran before the step. */
export function describeStep(
  { event, decisions, state }: PlayedStep,
  turn: Turn | undefined,
  tasks: Task[],
): TimelineEvent[] {
  const rows: TimelineEvent[] = [];
  const endsTurn = event.type === "turn-end" || event.type === "interrupt" || event.type === "agent-error";
  if (endsTurn && turn?.endedAt === event.at) rows.push(describeTurn(turn));
  const happenings = [describeEvent(event, tasks), ...decisions.map((decision) => describeDecision(decision, event))];
  for (const happening of happenings) {
    if (happening) rows.push({ at: isoTime(event.at), turn: state.turn, ...happening });
  }
  return rows;
}

export function describeTurn({ number, startedAt, endedAt, ending, tools, tokens }: Turn): TimelineEvent {
  const durationMs = Math.max(0, endedAt - startedAt);
  return {
    at: isoTime(startedAt),
    turn: number,
    type: "turn",
    durationMs,
    ending,
    tools: Object.fromEntries(tools),
    tokens,
  };
}

function describeEvent(event: PlayedStep["event"], tasks: Task[]): Happening | undefined {
  switch (event.type) {
    case "set":
      return { type: "set" };
    case "prompt":
      return { type: "prompt", text: clip(ownWordsOf(event.text) || "(instructions from the app)", PROMPT_LENGTH) };
    case "verdict": {
      const { type, verdict, reason, evidence, unverified, overruled, warnings } = event;
      return {
        type,
        verdict,
        reason,
        ...(evidence && { evidence }),
        ...(unverified && { unverified }),
        ...(overruled !== undefined && { overruled }),
        ...(warnings && { warnings }),
      };
    }
    case "agent-error":
    case "evaluator-error":
      return { type: event.type, error: event.error, message: event.message };
    case "task-start":
      return tasks.some(({ id }) => id === event.task.id) ? undefined : { type: "task-start", task: event.task };
    case "task-end": {
      const task = tasks.find(({ id }) => id === event.id);
      return task && { type: "task-end", task };
    }
    default:
      return undefined;
  }
}

function describeDecision(decision: Decision, event: PlayedStep["event"]): Happening | undefined {
  switch (decision.type) {
    case "start":
    case "continue":
    case "evaluate":
      return undefined;
    case "defer":
      return { type: "deferral", tasks: decision.tasks, wakeUpAt: isoTime(decision.wakeUpAt ?? 0) };
    case "pause": {
      const { why, unchangedTurns } = decision;
      if (why === "stall") return { type: "stall", ...(unchangedTurns && { unchangedTurns }) };
      if (event.type !== "halt") return { type: "pause", why };
      return { type: "pause", why, limit: event.why, ...(event.message && { message: event.message }) };
    }
    case "check-in":
    case "retry":
    case "nudge":
    case "end":
      return decision;
  }
}
