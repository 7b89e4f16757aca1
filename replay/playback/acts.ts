import type { Decision } from "../../goal.ts";
import type { Act, Entry, ExplainedAnswer, Transcript } from "../transcripts/transcript.ts";

/** For each turn, what was done between its end and the start of the next. */
export type ActsByTurn = Map<number, Act[]>;

export interface Parting {
  turn: number;
  message: string;
}

export interface RecordedGoal {
  condition: string;
  acts: ActsByTurn;
  /** The turn at which a verdict or a clearing ended it. */
  endedAtTurn?: number;
  /** The evaluator's answers, by turn. */
  answers: Map<number, (ExplainedAnswer & { at: number })[]>;
}

export function actOf(decision: Decision): Act | undefined {
  switch (decision.type) {
    case "evaluate":
    case "check-in":
    case "retry":
      return decision.type;
    case "nudge":
      // A retry is compared when it is scheduled: the client adds a random delay before it starts the turn.
      return decision.why === "retry" ? undefined : "nudge";
    case "pause":
      return decision.why === "stall" ? "stall" : undefined;
    case "end":
      return decision.outcome === "cleared" || decision.outcome === "error" ? "cleared" : undefined;
    default:
      return undefined;
  }
}

export function recordedActOf(event: Entry): Act | undefined {
  if (event.type === "verdict") return event.verdict;
  if (event.type === "act") return event.act;
  return event.type === "evaluator-error" ? event.type : undefined;
}

export function addTo<T>(lists: Map<number, T[]>, turn: number, item: T | undefined): void {
  if (item === undefined) return;
  const list = lists.get(turn);
  if (list) list.push(item);
  else lists.set(turn, [item]);
}

/** What the recorded client did about each goal, read apart from the facts that the loop is given. */
export function recordedGoals({ entries }: Transcript): RecordedGoal[] {
  const goals: RecordedGoal[] = [];
  let goal: RecordedGoal | undefined;
  let turn = 0;
  for (const entry of entries) {
    if (entry.type === "turn-start") turn += 1;
    if (entry.type === "set") {
      goal = { condition: entry.condition, acts: new Map(), answers: new Map() };
      goals.push(goal);
    }
    const act = recordedActOf(entry);
    if (!goal || !act) continue;
    addTo(goal.acts, turn, act);
    if (entry.type === "verdict" || entry.type === "evaluator-error") addTo(goal.answers, turn, entry);
    if (act === "met" || act === "impossible" || act === "cleared") goal.endedAtTurn ??= turn;
    // The mark of a last evaluation may follow its verdict, and still belongs to the goal.
    const hasEnded = goal.acts.get(turn)?.some((each) => each === "met" || each === "impossible");
    if (act === "cleared" || (hasEnded && goal.acts.get(turn)?.includes("evaluate"))) goal = undefined;
  }
  return goals;
}

/** The first turn at which the loop and the recording did different things. */
export function firstParting(
  ours: ActsByTurn,
  theirs: ActsByTurn,
  mayHideVerdict: (turn: number) => boolean,
): Parting | null {
  for (const turn of [...new Set([...ours.keys(), ...theirs.keys()])].sort((a, b) => a - b)) {
    const recorded = (theirs.get(turn) ?? []).filter((act) => act !== "still-set");
    const isUnanswered = !recorded.includes("evaluate") && mayHideVerdict(turn);
    const decided = (ours.get(turn) ?? []).filter((act) => !(act === "evaluate" && isUnanswered));
    if (decided.toSorted().join() === recorded.toSorted().join()) continue;
    const hint = recorded.includes("check-in") === decided.includes("check-in") ? "" : CHECK_IN_HINT;
    return { turn, message: `the loop ${phrase(decided)}; the recording ${phrase(recorded)}${hint}` };
  }
  return null;
}

const CHECK_IN_HINT = " (if it ran with CLAUDE_CODE_GOAL_CHECKIN_MINUTES, set that here too)";

const PHRASES: Record<Act, string> = {
  evaluate: "evaluated",
  met: "ended the goal as achieved",
  impossible: "ended the goal as impossible",
  "not-met": 'heard "not met"',
  "evaluator-error": "got no verdict",
  "check-in": "checked in",
  retry: "scheduled a retry",
  nudge: "started a turn",
  stall: "stalled",
  cleared: "cleared the goal",
  "still-set": "kept the goal",
};

function phrase(acts: Act[]): string {
  const distinct = [...new Set(acts)];
  const telling = distinct.length > 1 ? distinct.filter((act) => act !== "evaluate") : distinct;
  if (telling.length === 0) return "did not evaluate";
  const words = telling.map((act) => PHRASES[act]).join(" and ");
  return telling.join() === "not-met" ? `${words} and went on` : words;
}
