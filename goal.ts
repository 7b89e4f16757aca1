#!/bin/sh
//usr/bin/env true; command -v bun >/dev/null && exec bun --no-env-file "$0" "$@"; exec sh "$(dirname "$(realpath "$0")")/dist/plugin/replay/cli/start.mjs" "$@"
// A shell runs the line above, which starts Bun on this file, or else Deno or Node on its build.

/**
 * The goal loop: keep an agent working until a condition holds.
 *
 * `step` is a pure function from an event to decisions. It has no clock: time is the `at` of each event, and
 * `dueAt` names the next moment at which a `tick` would matter. `drive` feeds it events, ticks and verdicts.
 * Neither knows whether the events come from a recording, a live agent or a test.
 *
 * The ids in comments (S1, B3, …) name the rules in docs/rules.md.
 */

export const MAX_CONDITION_LENGTH = 4000;
export const CLEAR_WORDS = ["clear", "stop", "off", "reset", "none", "cancel"] as const;
export const VERDICTS = ["met", "not-met", "impossible"] as const;
/** F1: the errors that waiting does not cure. */
export const CAUSES = ["auth", "credit", "context", "model"] as const;
export const ERROR_CLASSES = [
  ...CAUSES,
  "rate-limit",
  "overloaded",
  "server",
  "bad-request",
  "network",
  "timeout",
  "unreadable",
] as const;

export type Verdict = (typeof VERDICTS)[number];
export type Cause = (typeof CAUSES)[number];
export type ErrorClass = (typeof ERROR_CLASSES)[number];
export type Ending = "achieved" | "impossible" | "cleared" | "replaced" | "error";
export type PauseReason = "stall" | "interrupt" | "error" | "check-ins" | "halt";

/** Who can start a turn: a person and the loop, only a person, or only the loop. */
export type Host = "interactive" | "headless" | "unattended";

export interface Policy {
  /** B2, B4: the first wait for a check-in. 0 turns check-ins off. */
  checkInMinutes: number;
  /** B3: waits double up to this multiple of the first. */
  checkInCap: number;
  /** B5: turns started for a check-in between two prompts. */
  maxIdleCheckIns: number;
  /** E4: the count of "not met" that stalls the loop. 0 turns the valve off. */
  stallAfter: number;
  /** E4: a turn that used a tool restarts the count at one, not at zero. */
  stallCountsWorkingTurn: boolean;
  /** E5: a turn whose calls were all denied used no tool. Off if left out. */
  deniedIsIdle?: boolean;
  /** E6: the count of "not met" in a row with one footprint that stalls the loop. Off if 0 or left out. */
  noProgressAfter?: number;
  /** A pending wake-up defers evaluation, as background work does. */
  deferForWakeUp: boolean;
  /** How long the agent may stay idle, with nothing left to wait for, before the loop starts a turn. null: for ever. */
  nudgeSeconds: number | null;
  /** The evaluator's errors clear a goal as the agent's do (F1). */
  evaluatorErrorsClear: boolean;
  /** After an evaluator's error, ask it again rather than pay for another turn. */
  retryEvaluation: boolean;
  /** F2: a host renews the credentials, so failed authentication is not fatal. */
  hostManagedAuth: boolean;
  /** F4: the waits before each retry of a turn in an interactive session. */
  retrySeconds: readonly number[];
  /** The waits before each retry of an evaluation, and of a turn in an unattended session. */
  backOffSeconds: readonly number[];
  /** F6: where an error says when a usage limit resets, wait until then. Off if left out. */
  waitForLimit?: boolean;
}

const DEFAULT_POLICY: Policy = {
  checkInMinutes: 30,
  checkInCap: 4,
  maxIdleCheckIns: 3,
  stallAfter: 3,
  stallCountsWorkingTurn: false,
  deniedIsIdle: true,
  noProgressAfter: 4,
  deferForWakeUp: true,
  nudgeSeconds: 5,
  evaluatorErrorsClear: true,
  retryEvaluation: true,
  hostManagedAuth: false,
  retrySeconds: [60, 300, 900],
  backOffSeconds: [2, 10, 60, 300, 900],
  waitForLimit: true,
};

/** F6: so many resets in a row that let nothing through are no reason to wait for another. */
const MAX_LIMIT_WAITS = 10;

export const POLICIES: Readonly<Record<"default" | "claude-code", Policy>> = {
  default: DEFAULT_POLICY,
  "claude-code": {
    ...DEFAULT_POLICY,
    stallAfter: 9,
    stallCountsWorkingTurn: true,
    deniedIsIdle: false,
    noProgressAfter: 0,
    deferForWakeUp: false,
    nudgeSeconds: null,
    evaluatorErrorsClear: false,
    retryEvaluation: false,
    waitForLimit: false,
  },
};

export interface Task {
  id: string;
  kind: string;
  description: string;
}

/** `resetsAt`: it is a usage limit, which ends at that time, and so never clears a goal (F6). */
export interface Failure {
  error: ErrorClass;
  resetsAt?: number;
}

/**
 * What an evaluator says about one turn. A recorded one may bring its own time.
 * A `footprint` stands for all that could show progress, such as the files, the check's result and the reason.
 */
export type Answer = { at?: number; tokens?: number } & (
  | { type: "verdict"; verdict: Verdict; reason: string; footprint?: string }
  | ({ type: "evaluator-error" } & Failure)
);

/** `at` is in milliseconds. `tokens` on any event count toward the goal. */
export type GoalEvent = { at: number; tokens?: number } & (
  | { type: "session-start"; host: Host }
  | { type: "set"; condition: string }
  | { type: "clear" }
  | { type: "prompt" }
  | { type: "turn-start" }
  | { type: "turn-end"; usedTools: boolean; allDenied?: boolean }
  | { type: "interrupt" }
  | ({ type: "agent-error"; mayBeDone?: boolean } & Failure)
  | { type: "task-start"; task: Task }
  | { type: "task-end"; id: string }
  | { type: "wake-up"; until: number | null }
  | { type: "halt" }
  | { type: "tick" }
  | (Answer & { goal: number; turn: number })
);

/** `turn` counts the session's turns. `goalTurn` and `elapsedMs` are what a bound in the condition is held to (E3). */
export interface Evaluation {
  goal: number;
  turn: number;
  condition: string;
  goalTurn: number;
  elapsedMs: number;
}

export type Decision =
  // These four ask the host to start a turn.
  | { type: "start"; condition: string }
  | { type: "continue"; reason: string }
  | { type: "check-in"; tasks: Task[]; deferredMs: number; nextMs: number; idle: boolean; last: boolean }
  | { type: "nudge"; why: "retry" | "work-ended" }
  | ({ type: "evaluate" } & Evaluation)
  | { type: "defer"; tasks: Task[]; wakeUpAt: number | null }
  | { type: "retry"; what: "turn" | "evaluation"; attempt: number; of: number; waitMs: number; resetsAt?: number }
  | { type: "pause"; why: PauseReason; unchangedTurns?: number }
  | { type: "end"; outcome: Ending; cause: Cause | null };

export type Phase =
  | { is: "working" }
  | { is: "evaluating"; after?: Failure }
  | { is: "deferred"; quietSince: number }
  | { is: "retrying"; what: "turn" | "evaluation"; at: number; isLimit?: boolean }
  | { is: "paused"; why: PauseReason }
  | { is: "ended"; outcome: Ending; cause: Cause | null; at: number };

export interface Goal {
  id: number;
  condition: string;
  phase: Phase;
  /** S3: the clock, the counts and the latest reason. */
  since: number;
  evaluations: number;
  tokens: number;
  reason: string | null;
  usedTools: boolean;
  stallCount: number;
  /** E6: the latest footprint, and how many verdicts in a row have had it. */
  repeats?: { footprint: string; count: number } | null;
  failures: number;
  limitWaits?: number;
  idleCheckIns: number;
  ladder: { since: number; lastAt: number; rung: number } | null;
}

/** Plain JSON: save it at any point, and `step` goes on from the copy. */
export interface State {
  version: 1;
  host: Host;
  turn: number;
  tasks: Task[];
  wakeUpAt: number | null;
  goal: Goal | null;
}

export function initialState(host: Host = "headless"): State {
  return { version: 1, host, turn: 0, tasks: [], wakeUpAt: null, goal: null };
}

/** S4: whether an argument clears the goal rather than sets one. */
export function isClearWord(argument: string): boolean {
  return CLEAR_WORDS.some((word) => word === argument.trim().toLowerCase());
}

/** Applies one event. `before` is left as it was. */
export function step(before: State, event: GoalEvent, policy: Policy): { state: State; decisions: Decision[] } {
  const state = { ...before, goal: before.goal && { ...before.goal } };
  followSession(state, event);
  const goal = state.goal?.phase.is === "ended" ? null : state.goal;
  if (event.type === "set") {
    const replaced = goal ? end(goal, "replaced", event.at) : [];
    state.goal = newGoal((before.goal?.id ?? 0) + 1, event.condition, event.at); // S1
    return { state, decisions: [...replaced, { type: "start", condition: event.condition }] };
  }
  if (!goal) return { state, decisions: [] };
  goal.tokens += event.tokens ?? 0;
  return { state, decisions: decide({ state, goal, policy, now: event.at }, event) };
}

/** When the loop next acts by itself, or Infinity. Send it a `tick` then. */
export function dueAt({ host, goal, tasks, wakeUpAt }: State, policy: Policy): number {
  if (!goal || host === "headless") return Infinity;
  if (goal.phase.is === "retrying") return goal.phase.at;
  if (goal.phase.is !== "deferred") return Infinity;
  if (tasks.length === 0) {
    const wakeUp = (policy.deferForWakeUp && wakeUpAt) || 0;
    return Math.max(goal.phase.quietSince, wakeUp) + (policy.nudgeSeconds ?? Infinity) * 1000;
  }
  const waitsForPrompt = host === "interactive" && goal.idleCheckIns >= policy.maxIdleCheckIns; // B5
  return waitsForPrompt ? Infinity : checkInDueAt(goal, policy);
}

/** What a rule works on. `state` and `goal` are `step`'s own copies, so rules assign to them. */
interface Moment {
  state: State;
  goal: Goal;
  policy: Policy;
  now: number;
}

/** Turns and background work belong to the session: they count with or without a goal. */
function followSession(state: State, event: GoalEvent): void {
  if (event.type === "session-start") Object.assign(state, { host: event.host, tasks: [], wakeUpAt: null });
  if (event.type === "turn-start") state.turn += 1;
  if (event.type === "task-start") state.tasks = [...state.tasks.filter(({ id }) => id !== event.task.id), event.task];
  if (event.type === "task-end") state.tasks = state.tasks.filter(({ id }) => id !== event.id);
  if (event.type === "wake-up") state.wakeUpAt = event.until;
}

function decide(moment: Moment, event: Exclude<GoalEvent, { type: "set" }>): Decision[] {
  const { state, goal, policy, now } = moment;
  switch (event.type) {
    case "session-start":
      return resume(moment);
    case "clear":
      return end(goal, "cleared", now); // S4
    case "prompt":
      Object.assign(goal, { stallCount: 0, repeats: null, idleCheckIns: 0, failures: 0, limitWaits: 0 }); // E4, E6, B5
      return work(goal);
    case "turn-start":
      return work(goal);
    case "turn-end":
      return endTurn(moment, event.usedTools && !(event.allDenied && policy.deniedIsIdle)); // E5
    case "interrupt":
      return pause(goal, "interrupt"); // S7
    case "halt":
      return pause(goal, "halt");
    case "agent-error": {
      const { error, resetsAt, mayBeDone } = event;
      if (isFatal(error, policy) && resetsAt === undefined) return end(goal, "error", now, error);
      const isWorthJudging = mayBeDone && state.tasks.length === 0; // F7
      return isWorthJudging ? evaluate(moment, { error, resetsAt }) : retry(moment, "turn", event);
    }
    case "task-start":
    case "task-end":
    case "wake-up":
      if (goal.phase.is === "deferred") goal.phase = { is: "deferred", quietSince: now };
      return [];
    case "tick":
      return now >= dueAt(state, policy) ? fireTimer(moment) : [];
    case "verdict":
    case "evaluator-error": {
      const isStale = goal.phase.is !== "evaluating" || event.goal !== goal.id || event.turn !== state.turn;
      return isStale ? [] : hear(moment, event);
    }
  }
}

function newGoal(id: number, condition: string, since: number): Goal {
  const counts = {
    evaluations: 0,
    tokens: 0,
    stallCount: 0,
    repeats: null,
    failures: 0,
    limitWaits: 0,
    idleCheckIns: 0,
  };
  return { id, condition, phase: { is: "working" }, since, reason: null, usedTools: false, ladder: null, ...counts };
}

/** S5: the goal stays and its counts start again. Where a person can prompt, the next turn is theirs to start. */
function resume({ state, goal, now }: Moment): Decision[] {
  const { id, condition, phase } = goal;
  Object.assign(goal, newGoal(id, condition, now));
  if (state.host === "unattended") return [{ type: "start", condition }];
  if (phase.is === "paused") goal.phase = phase;
  return [];
}

function endTurn(moment: Moment, usedTools: boolean): Decision[] {
  const { state, goal, policy, now } = moment;
  goal.usedTools = usedTools;
  if (usedTools) goal.stallCount = 0;
  const wakeUpAt = policy.deferForWakeUp && state.wakeUpAt !== null && state.wakeUpAt > now ? state.wakeUpAt : null;
  if (state.tasks.length === 0 && wakeUpAt === null) return evaluate(moment);

  goal.phase = { is: "deferred", quietSince: now }; // B1
  goal.failures = 0;
  goal.ladder ??= { since: now, lastAt: now, rung: 0 };
  const isCheckInDue = state.tasks.length > 0 && now >= checkInDueAt(goal, policy);
  return [{ type: "defer", tasks: state.tasks, wakeUpAt }, ...(isCheckInDue ? checkIn(moment, false) : [])];
}

function evaluate({ state, goal, now }: Moment, after?: Failure): Decision[] {
  goal.phase = { is: "evaluating", ...(after && { after }) }; // E1
  goal.ladder = null; // B3
  const bounds = { goalTurn: goal.evaluations + 1, elapsedMs: now - goal.since };
  return [{ type: "evaluate", goal: goal.id, turn: state.turn, condition: goal.condition, ...bounds }];
}

function hear(moment: Moment, answer: Answer): Decision[] {
  const { goal, policy, now } = moment;
  if (answer.type === "evaluator-error") {
    const mayClear = policy.evaluatorErrorsClear && answer.resetsAt === undefined;
    if (mayClear && isFatal(answer.error, policy)) return end(goal, "error", now, answer.error);
    // F4 is about the agent's own rate limit, so here the class does not count.
    return retry(moment, policy.retryEvaluation ? "evaluation" : "turn", { resetsAt: answer.resetsAt });
  }
  goal.evaluations += 1;
  goal.reason = answer.reason;
  if (answer.verdict !== "not-met") return end(goal, answer.verdict === "met" ? "achieved" : "impossible", now); // E2
  if (goal.phase.is === "evaluating" && goal.phase.after) return retry(moment, "turn", goal.phase.after); // F7
  Object.assign(goal, { failures: 0, limitWaits: 0 });

  if (!goal.usedTools || policy.stallCountsWorkingTurn) goal.stallCount += 1;
  const isStalled = !goal.usedTools && policy.stallAfter > 0 && goal.stallCount >= policy.stallAfter; // E4
  const unchangedTurns = countRepeats(goal, answer.footprint);
  const isStuck = unchangedTurns >= (policy.noProgressAfter || Infinity); // E6
  if (!isStalled && !isStuck) return work(goal, { type: "continue", reason: answer.reason });
  Object.assign(goal, { stallCount: 0, repeats: null });
  return pause(goal, "stall", isStalled ? {} : { unchangedTurns });
}

function countRepeats(goal: Goal, footprint: string | undefined): number {
  const before = goal.repeats?.footprint === footprint ? (goal.repeats?.count ?? 0) : 0;
  goal.repeats = footprint === undefined ? null : { footprint, count: before + 1 };
  return goal.repeats?.count ?? 0;
}

function fireTimer(moment: Moment): Decision[] {
  const { state, goal, policy } = moment;
  if (goal.phase.is === "retrying") {
    const canEvaluate = goal.phase.what === "evaluation" && state.tasks.length === 0;
    return canEvaluate ? evaluate(moment) : work(goal, { type: "nudge", why: "retry" });
  }
  if (state.tasks.length === 0) return work(goal, { type: "nudge", why: "work-ended" });
  // Only an unattended session gets past its last idle check-in: no prompt will come, so waiting would be a hang.
  return goal.idleCheckIns < policy.maxIdleCheckIns ? checkIn(moment, true) : pause(goal, "check-ins");
}

function checkIn({ state, goal, policy, now }: Moment, idle: boolean): Decision[] {
  const { since = now, rung = 0 } = goal.ladder ?? {};
  goal.ladder = { since, lastAt: now, rung: rung + 1 };
  if (idle) goal.idleCheckIns += 1;
  const last = idle && goal.idleCheckIns === policy.maxIdleCheckIns;
  const nextMs = checkInWaitMs(rung + 1, policy);
  return work(goal, { type: "check-in", tasks: state.tasks, deferredMs: now - since, nextMs, idle, last });
}

function checkInDueAt({ ladder }: Goal, policy: Policy): number {
  return ladder && policy.checkInMinutes > 0 ? ladder.lastAt + checkInWaitMs(ladder.rung, policy) : Infinity; // B4
}

function checkInWaitMs(rung: number, policy: Policy): number {
  return Math.round(policy.checkInMinutes * 60_000 * Math.min(2 ** rung, policy.checkInCap)); // B2, B3
}

function isFatal(error: ErrorClass, policy: Policy): error is Cause {
  return CAUSES.some((cause) => cause === error) && !(error === "auth" && policy.hostManagedAuth); // F1, F2
}

/** F3, F4: the goal stays. The loop tries again where it can start work, until the waits run out. */
function retry(moment: Moment, what: "turn" | "evaluation", { error, resetsAt = 0 }: Partial<Failure>): Decision[] {
  const { state, goal, policy, now } = moment;
  if (policy.waitForLimit && resetsAt > now && state.host !== "headless") return awaitReset(moment, what, resetsAt);
  const isWatched = state.host === "interactive" && what === "turn";
  const waits = isWatched ? policy.retrySeconds : policy.backOffSeconds;
  const seconds = waits[goal.failures];
  const waitsForPrompt = state.host === "headless" || (isWatched && error === "rate-limit");
  if (waitsForPrompt || seconds === undefined) return pause(goal, "error");
  const waitMs = Math.round(seconds * 1000);
  goal.failures += 1;
  goal.phase = { is: "retrying", what, at: now + waitMs };
  return [{ type: "retry", what, attempt: goal.failures, of: waits.length, waitMs }];
}

/** F6: it uses up none of the retries. */
function awaitReset({ goal, now }: Moment, what: "turn" | "evaluation", resetsAt: number): Decision[] {
  const attempt = (goal.limitWaits ?? 0) + 1;
  if (attempt > MAX_LIMIT_WAITS) return pause(goal, "error");
  goal.limitWaits = attempt;
  goal.phase = { is: "retrying", what, at: resetsAt, isLimit: true };
  return [{ type: "retry", what, attempt, of: MAX_LIMIT_WAITS, waitMs: resetsAt - now, resetsAt }];
}

function work(goal: Goal, ...decisions: Decision[]): Decision[] {
  goal.phase = { is: "working" };
  return decisions;
}

function pause(goal: Goal, why: PauseReason, details: { unchangedTurns?: number } = {}): Decision[] {
  goal.phase = { is: "paused", why };
  return [{ type: "pause", why, ...details }];
}

function end(goal: Goal, outcome: Ending, at: number, cause: Cause | null = null): Decision[] {
  goal.phase = { is: "ended", outcome, cause, at };
  return [{ type: "end", outcome, cause }];
}

export interface Clock {
  now(): number;
  /** Resolves at that time. After `signal` aborts it need never settle, and must not reject. */
  until(at: number, signal: AbortSignal): Promise<void>;
}

export interface DriveOptions<A extends Answer> {
  /** Judges a turn. `undefined` means that no answer is to be had. `signal` aborts when one would be stale. */
  evaluate(evaluation: Evaluation, signal: AbortSignal): Promise<A | undefined> | A | undefined;
  policy?: Policy;
  state?: State;
  /** With a clock, timers fire and events arrive during an evaluation. Without one, time is the events' own. */
  clock?: Clock;
}

export interface Step<E = GoalEvent, A = Answer> {
  event: E | { type: "tick"; at: number } | (A & { at: number; goal: number; turn: number });
  decisions: Decision[];
  state: State;
}

/** The next thing to happen, and who it came from. Without an event, its sender has nothing more to give. */
interface Arrival<Event> {
  from: "source" | "evaluator" | "timer";
  event: Event | undefined;
}

/**
 * Runs the loop over `events`, adding ticks and answers, and yields each step. It ends when the events do.
 *
 * Three things can happen next: an event, the evaluator's answer, or a timer. Live, they race, so that a prompt or a
 * `clear` is heard during a slow evaluation, and a loser of the race is kept for the next round. A recording has no
 * clock, and its next event is always ready, so there the answer is awaited first and timers go by the events' times.
 */
export async function* drive<E extends GoalEvent, A extends Answer>(
  events: Iterable<E> | AsyncIterable<E>,
  { evaluate, policy = POLICIES.default, state = initialState(), clock }: DriveOptions<A>,
): AsyncGenerator<Step<E, A>, State> {
  type Next = Arrival<Step<E, A>["event"]>;
  const source = Symbol.asyncIterator in events ? events[Symbol.asyncIterator]() : events[Symbol.iterator]();
  let incoming: Promise<Next> | undefined;
  let asking: { answer: Promise<Next>; cancel: AbortController } | undefined;

  async function pull(): Promise<Next> {
    return { from: "source", event: (await source.next()).value };
  }

  async function ask(evaluation: Evaluation, askedAt: number, signal: AbortSignal): Promise<Next> {
    const answer = await evaluate(evaluation, signal);
    if (!answer) return { from: "evaluator", event: undefined };
    const at = answer.at ?? clock?.now() ?? askedAt;
    return { from: "evaluator", event: { ...answer, at, goal: evaluation.goal, turn: evaluation.turn } };
  }

  async function race(): Promise<Next> {
    const due = dueAt(state, policy);
    const tick: Next = { from: "timer", event: { type: "tick", at: due } };
    if (clock || !asking) incoming ??= pull();
    const rivals = [incoming, asking?.answer].filter((rival) => rival !== undefined);
    let timer: AbortController | undefined;
    if (clock && due < Infinity) {
      timer = new AbortController();
      rivals.push(clock.until(due, timer.signal).then(() => tick));
    }
    const first = await Promise.race(rivals);
    timer?.abort();
    // A timer that was due goes first, unless the process that held it has ended.
    const isAfterTimer = first.event && first.event.at >= due && first.event.type !== "session-start";
    return isAfterTimer ? tick : first;
  }

  try {
    for (;;) {
      const { from, event } = await race();
      if (from === "source") incoming = undefined;
      if (from === "evaluator") asking = undefined;
      if (!event && from === "source") return state;
      if (!event) continue;

      const stepped = step(state, event, policy);
      state = stepped.state;
      const evaluation = stepped.decisions.find((decision) => decision.type === "evaluate");
      const isAnswerStale = evaluation !== undefined || state.goal?.phase.is !== "evaluating";
      if (isAnswerStale) {
        asking?.cancel.abort();
        asking = undefined;
      }
      // The host acts on the step before the evaluator is asked, so that the evaluator sees what the host recorded.
      yield { event, ...stepped };
      if (evaluation) {
        const cancel = new AbortController();
        asking = { answer: ask(evaluation, event.at, cancel.signal), cancel };
      }
    }
  } finally {
    asking?.cancel.abort();
  }
}

if ((import.meta as { main?: boolean }).main) {
  // A variable, so that tools do not look for the command line when this file is copied alone.
  const commandLine = "./replay/cli/main.ts";
  import(/* @vite-ignore */ commandLine).catch((error: { code?: string; message: string }) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND" || !error.message.includes("main.ts")) throw error;
    console.error("This file is only the loop. The whole program in one file is the package's dist/goal.bundle.mjs.");
    (globalThis as { process?: { exit(code: number): void } }).process?.exit(2);
  });
}
