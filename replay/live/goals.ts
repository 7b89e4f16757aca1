// `status` and `clear`: a project's stored goals, seen from outside the process that drives them.

import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import process from "node:process";
import type { Cause, Goal, Task } from "../../goal.ts";
import { type KnownOutcome, outcomeOf } from "../playback/outcome.ts";
import { worktreesOf } from "../project/git.ts";
import { isRunning } from "../project/lock.ts";
import { Store } from "../project/store.ts";
import { conflictsOf, isMerged } from "../project/worktree/branch.ts";
import { type Remains, removeWorktree, sweepWorktrees } from "../project/worktree/remove.ts";
import { holdsWork } from "../project/worktree/reopen.ts";
import { filesChangedIn } from "../project/worktree/status.ts";
import { clip } from "../wording/phrases.ts";
import { errorCode, option, orUndefined, UserError } from "../wording/user-error.ts";
import { needsChangedTests } from "./judge-live.ts";
import { commitMessageOf, type LatestWork, latestWorkOf, stoppedByOf } from "./run/result.ts";
import type { ProjectOptions } from "./settings.ts";
import {
  isActive,
  isClearRequested,
  loadGoals,
  recordingOf,
  requestClear,
  type StoredGoal,
  type StoredRunGoal,
} from "./stored-goal.ts";

/** S3 */
export interface GoalStatus extends LatestWork {
  id: string;
  driver: "run" | "hook";
  condition: string;
  outcome: KnownOutcome;
  cause: Cause | null;
  phase: Goal["phase"]["is"];
  /** A `run` is driving it at this moment. */
  running: boolean;
  task: string | null;
  /** Why it stopped with the goal still set: as in a run's result, or "killed". */
  stoppedBy: string | null;
  /** When the usage limit that it waits for resets. */
  waitingUntil: string | null;
  branch: string | null;
  /** The files in which a merge of it into HEAD would conflict. Null if there is nothing to merge, or git cannot tell. */
  conflicts: string[] | null;
  worktree: string | null;
  costUsd: number;
  changedFiles: string[];
  /** The command that takes it further. */
  next: string | null;
  elapsedMs: number;
  evaluations: number;
  tokens: number;
  reason: string | null;
  startedAt: string;
  tasks: Task[];
  session: string | null;
  recording: string | null;
  warnings: string[];
}

export interface StatusReport {
  version: 1;
  goals: GoalStatus[];
}

export interface ClearReport {
  version: 1;
  cleared: ({ id: string; condition: string } & Remains)[];
  /** The goals whose worktree could not be removed. They are left as they were. */
  failed: { id: string; error: string }[];
}

/** The goals that are set, after the latest if that has ended and none is current. `all` gives all that are not cleared. */
export function status(options: ProjectOptions & { all?: boolean } = {}): StatusReport {
  const store = new Store(options.cwd ?? process.cwd());
  const goalsIn = (each: Store): StoredGoal[] => loadGoals(each, options).filter(({ state }) => state.goal);
  if (options.all) {
    const all = storesOf(store).flatMap((each) =>
      goalsIn(each)
        .filter(({ id }) => !isClearRequested(each, id))
        .map((goal) => ({ each, goal })),
    );
    return {
      version: 1,
      goals: all.sort((a, b) => b.goal.updatedAt - a.goal.updatedAt).map(({ each, goal }) => statusOf(each, goal)),
    };
  }
  const own = storeOf(store.root);
  const stored = goalsIn(own);
  const leading = current(own, stored);
  const usual = new Set([...(leading.length > 0 ? leading : stored.slice(0, 1)), ...stored.filter(isActive)]);
  return { version: 1, goals: [...usual].map((goal) => statusOf(own, goal)) };
}

/** Clears the goal that is set, which ends its run, and removes its worktree. No work that is not merged is lost. */
export function clear(options: ProjectOptions & { id?: string; all?: boolean } = {}): ClearReport {
  const store = storeOf(options.cwd ?? process.cwd(), options.id);
  sweepWorktrees(store);
  const stored = loadGoals(store, options);
  const hasWorktree = ({ worktree }: StoredGoal): boolean =>
    worktree !== undefined && existsSync(dirname(worktree.path));
  // A goal that has ended is cleared only to take it out of the table, so it must be asked for.
  const isAskedFor = ({ id }: StoredGoal): boolean =>
    (options.all || options.id === id) && !isClearRequested(store, id);
  const clearable = stored.filter((goal) => isActive(goal) || hasWorktree(goal) || isAskedFor(goal));
  const leading = foremost(store, stored);
  const choices = options.id === undefined && leading.length > 0 ? leading : clearable;
  const goals = options.all ? clearable : [chooseGoal(choices, options.id)].filter((goal) => goal !== undefined);
  const report: ClearReport = { version: 1, cleared: [], failed: [] };
  for (const goal of goals) {
    try {
      report.cleared.push(clearGoal(store, goal));
    } catch (error) {
      if (!(error instanceof UserError) && !errorCode(error)) throw error;
      report.failed.push({ id: goal.id, error: (error as Error).message });
    }
  }
  return report;
}

function clearGoal(store: Store, goal: StoredGoal): ClearReport["cleared"][number] {
  const { id, guard, worktree, state } = goal;
  // A run that is going removes its own worktree, once its agent has stopped.
  const isGoing = isRunning(store, id);
  const remains =
    worktree &&
    (isGoing
      ? { branch: worktree.branch }
      : removeWorktree(store, id, worktree, commitMessageOf(goal), !isActive(goal)));
  requestClear(store, id);
  if (guard) store.discardBase(guard.name);
  return { id, condition: state.goal?.condition ?? "", ...remains };
}

function storesOf({ root }: Store): Store[] {
  return worktreesOf(root).map((each) => new Store(each));
}

/** That of the worktree in which the goal was set. From a goal's own worktree, that is the one which made it. */
export function storeOf(cwd: string, id?: string): Store {
  const here = new Store(cwd);
  const wanted = id ?? /^(\w+)\.work$/.exec(basename(dirname(here.root)))?.[1];
  if (wanted === undefined || here.ids().includes(wanted)) return here;
  return storesOf(here).find((each) => each.ids().includes(wanted)) ?? here;
}

/** The goals that are set, but for stopped runs that another run has followed. `goals` has the latest first. */
function current<Stored extends StoredGoal>(store: Store, goals: Stored[]): Stored[] {
  // One that was stored without a base cannot have been followed: a later run would have cleared it.
  const latestRun = goals.find(({ driver }) => driver === "run");
  const isCurrent = (goal: StoredGoal): boolean =>
    goal.driver === "hook" || goal === latestRun || !goal.guard || isRunning(store, goal.id);
  return goals.filter((goal) => isActive(goal) && isCurrent(goal));
}

/** Those among which a command that is given no id chooses. */
export function foremost<Stored extends StoredGoal>(store: Store, goals: Stored[]): Stored[] {
  const leading = current(store, goals);
  return leading.length > 0 ? leading : goals.filter(isActive);
}

/** The goal that `id` names, or the only one there is. */
export function chooseGoal<Stored extends StoredGoal>(goals: Stored[], id: string | undefined): Stored | undefined {
  const chosen = id === undefined ? goals : goals.filter((goal) => goal.id === id);
  if (chosen.length === 1 || (goals.length === 0 && id === undefined)) return chosen[0];
  const list = goals.map((goal) => `${goal.id} (${clip(goal.state.goal?.condition ?? "", 40)})`).join(", ");
  const problem = id === undefined ? "Several goals are set here" : `No goal that is still set has the id "${id}"`;
  throw new UserError(`${problem}. ${list ? `Choose with ${option("id")}: ${list}` : 'See "goal.ts status"'}.`);
}

function statusOf(store: Store, stored: StoredGoal): GoalStatus {
  const { id, driver, state, session, updatedAt, worktree, warnings = [] } = stored;
  const { condition, phase, since, evaluations, tokens, reason } = state.goal as Goal;
  const running = phase.is !== "ended" && isRunning(store, id);
  const lastLive = running || driver === "hook" ? Date.now() : updatedAt;
  const recording = recordingOf(store, stored);
  const hasWorktree = worktree !== undefined && existsSync(worktree.path);
  const wasKilled = driver === "run" && !running && phase.is !== "ended" && phase.is !== "paused";
  const stoppedBy = wasKilled ? "killed" : stoppedByOf(stored);
  const conflicts = worktree && !running ? conflictsOf(store.root, worktree.branch) : null;
  const { timeMs, turnTokens = 0, startedAt = since }: Partial<StoredRunGoal> = stored.driver === "run" ? stored : {};
  const sinceSaved = running ? Date.now() - updatedAt : 0;
  return {
    id,
    driver,
    condition,
    ...outcomeOf(phase),
    phase: phase.is,
    running,
    task: stored.settings.task ?? null,
    stoppedBy,
    waitingUntil: phase.is === "retrying" && phase.isLimit ? new Date(phase.at).toISOString() : null,
    branch: worktree?.branch ?? null,
    conflicts,
    worktree: hasWorktree ? worktree.path : null,
    costUsd: stored.costUsd ?? 0,
    changedFiles: (phase.is !== "ended" && filesInWorktree(store, stored)) || (stored.changedFiles ?? []),
    next: running ? null : nextCommandOf(store, stored, hasWorktree, conflicts),
    elapsedMs: timeMs === undefined ? (phase.is === "ended" ? phase.at : lastLive) - since : timeMs + sinceSaved,
    evaluations,
    tokens: tokens + (running ? turnTokens : 0),
    reason,
    ...latestWorkOf(stored),
    startedAt: new Date(startedAt).toISOString(),
    tasks: phase.is === "deferred" ? state.tasks : [],
    session: session ?? null,
    recording: existsSync(recording) ? recording : null,
    warnings,
  };
}

/** Undefined if there is none that can be read. */
function filesInWorktree({ root }: Store, { worktree }: StoredGoal): string[] | undefined {
  return orUndefined(() => (worktree && holdsWork(worktree) ? filesChangedIn(root, worktree) : undefined));
}

function nextCommandOf(
  store: Store,
  stored: StoredGoal,
  hasWorktree: boolean,
  conflicts: string[] | null,
): string | null {
  const { id, driver, worktree, state } = stored;
  const isRewritten = needsChangedTests(stored.measured);
  if (stoppedByOf(stored) === "no-change") return `goal.ts resume --id ${id} "ANSWER"`;
  if (isActive(stored) && driver === "run" && !(isRewritten && worktree)) return `goal.ts resume --id ${id}`;
  if (!worktree || isMerged(store.root, worktree.branch)) return hasWorktree ? `goal.ts clear --id ${id}` : null;
  const isAchieved = state.goal && outcomeOf(state.goal.phase).outcome === "achieved";
  return isAchieved && !conflicts?.length ? `git merge ${worktree.branch}` : `git diff HEAD...${worktree.branch}`;
}
