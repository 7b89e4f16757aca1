import { type NamedPolicy, preset } from "../settings/policy.ts";
import { type Fact, isFact, type Transcript } from "../transcripts/transcript.ts";

/** A Stop hook is played as a goal with this condition, set anew at each prompt. */
export const HOOK_CONDITION = "the hook lets the turn end";

export interface TurnRange {
  fromTurn: number;
  toTurn: number;
}

/** What is tried on a transcript. An empty scenario plays what was recorded. */
export interface Scenario {
  /** Played in place of the recorded goals, and cleared by nobody. */
  condition?: string;
  /** The condition is set again at each of the user's prompts. */
  isRenewed?: boolean;
  policy?: NamedPolicy;
  /** Where that condition is set, and the last turn played. By default: where the first goal was set, to the end. */
  range?: TurnRange;
}

/** All that the loop is given. Whatever plays a transcript gets it here, so no two commands can differ on it. */
export function stage(transcript: Transcript, scenario: Scenario): { policy: NamedPolicy; facts: Fact[] } {
  const { name, rules } = scenario.policy ?? usualPolicy(transcript, scenario);
  const hostManagedAuth = rules.hostManagedAuth || transcript.hostManagedAuth === true; // F2
  return { policy: { name, rules: { ...rules, hostManagedAuth } }, facts: factsOf(transcript, scenario) };
}

export function hasGoal({ entries }: Transcript): boolean {
  return entries.some(({ type }) => type === "set");
}

function usualPolicy(transcript: Transcript, { condition }: Scenario): NamedPolicy {
  if (condition !== undefined || !hasGoal(transcript)) return preset("default");
  return typeof transcript.policy === "object" ? transcript.policy : preset(transcript.policy ?? "default");
}

function factsOf({ entries, turns }: Transcript, { condition, range, isRenewed }: Scenario): Fact[] {
  const played = range ? entries.slice(0, turns[range.toTurn - 1]?.end) : entries;
  const facts = played.filter(isFact);
  // Time passed up to the last record, even if that is no fact.
  const last = played.at(-1);
  if (last && !isFact(last)) facts.push({ type: "tick", at: last.at });
  if (condition === undefined) return facts;
  if (isRenewed && facts.some(({ type }) => type === "prompt")) {
    return facts.flatMap((fact): Fact[] =>
      fact.type === "prompt" ? [{ type: "set", at: fact.at, condition }, fact] : [fact],
    );
  }

  const start = range ? startOfTurn(facts, range.fromTurn) : startOfFirstGoal(facts);
  const at = (facts[start] ?? facts[0])?.at ?? 0;
  const withoutGoals = (part: Fact[]): Fact[] => part.filter(({ type }) => type !== "set" && type !== "clear");
  return [...withoutGoals(facts.slice(0, start)), { type: "set", at, condition }, ...withoutGoals(facts.slice(start))];
}

function startOfFirstGoal(facts: Fact[]): number {
  const recorded = facts.findIndex(({ type }) => type === "set");
  if (recorded >= 0) return recorded;
  return facts[0]?.type === "session-start" ? 1 : 0;
}

function startOfTurn(facts: Fact[], turn: number): number {
  const starts = facts.flatMap(({ type }, index) => (type === "turn-start" ? [index] : []));
  return starts[turn - 1] ?? facts.length;
}
