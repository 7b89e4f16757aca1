// All that comes before a run's first turn: its worktree, a first run of its checks, and its base.

import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { initialState } from "../../../goal.ts";
import { CHECK_TIMEOUT_MS } from "../../project/check.ts";
import { tryGit } from "../../project/git.ts";
import { markOf } from "../../project/process-group.ts";
import type { Store } from "../../project/store.ts";
import { noteIgnoredWrites } from "../../project/worktree/differences.ts";
import { addWorktree, noteAsOurs } from "../../project/worktree/make.ts";
import { discardWorktree } from "../../project/worktree/remove.ts";
import { secretsOfProject } from "../../secrets/project-secrets.ts";
import { judge } from "../../verify/execute.ts";
import { JUDGE_POLICIES } from "../../verify/judge/evidence.ts";
import { UserError } from "../../wording/user-error.ts";
import { inspectGoal, judgeOptionsOf, takeGoalBase } from "../goal-base.ts";
import type { GoalOptions } from "../settings.ts";
import { checksOfGoal, type Settings, type StoredRunGoal } from "../stored-goal.ts";

interface NewGoal {
  /** The folder of the checkout in which it is set. */
  home: string;
  condition: string;
  settings: Settings;
}

type StartOptions = GoalOptions & { worktree?: boolean; signal?: AbortSignal };

/** If any part fails or is interrupted, nothing is left of the goal. */
export async function startGoal(
  store: Store,
  id: string,
  goal: NewGoal,
  options: StartOptions,
): Promise<StoredRunGoal> {
  const { home, condition, settings } = goal;
  // The branch is named for the task, which may quote one of them.
  secretsOfProject(store.root);
  const title = settings.task ?? condition;
  const worktree = options.worktree
    ? await addWorktree(store, id, title, { ...options, home, env: markOf(id) })
    : undefined;
  try {
    const cwd = worktree ? join(worktree.path, relative(store.root, home)) : home;
    mkdirSync(cwd, { recursive: true });
    if (worktree && tryGit(store.root, "--no-optional-locks", "status", "--porcelain")) {
      options.onWarning?.(`${worktree.branch} starts from the last commit, without what is uncommitted here.`);
    }
    const guard = takeGoalBase(store, id, cwd, settings, options, worktree?.path);
    const [state, now] = [initialState("unattended"), Date.now()];
    const stored: StoredRunGoal = {
      version: 1,
      id,
      driver: "run",
      cwd,
      worktree,
      settings,
      guard,
      state,
      startedAt: now,
      updatedAt: now,
    };
    await runChecksFirst(store, stored, options);
    return stored;
  } catch (error) {
    if (worktree) discardWorktree(store, worktree.path);
    store.discardBase(id);
    throw error;
  }
}

/** So a check that cannot start costs no turn, and each test's result before the work is known. */
async function runChecksFirst(store: Store, stored: StoredRunGoal, options: StartOptions): Promise<void> {
  const { id, cwd, settings, worktree } = stored;
  if (checksOfGoal(settings, "").length === 0) return;
  const work = inspectGoal(store, stored);
  const { snapshots } = work.base;
  const judging = judgeOptionsOf(store, stored, work);
  const timeoutMs = Math.min(settings.checkTimeoutMs ?? CHECK_TIMEOUT_MS, settings.maxTimeMs ?? Infinity);
  const first = { ...judging, policy: JUDGE_POLICIES.verify, differences: [], timeoutMs, signal: options.signal };
  const run = () => judge(work, checksOfGoal(settings, work.folder), first);
  const { ran } = await (worktree
    ? noteAsOurs(store.root, worktree, () => noteIgnoredWrites(store.root, worktree, [], run))
    : run());
  if (options.signal?.aborted) throw new UserError("Interrupted before the first turn. No goal was set.");
  // What the checks wrote is no part of the agent's work.
  if (snapshots.take(work.watching) !== work.now.tree) {
    stored.guard = takeGoalBase(store, id, cwd, settings, { protect: options.protect }, worktree?.path);
  }
  const { tree = work.start.tree, submodules } = stored.guard ?? {};
  for (const { check, now } of ran) judging.memory.keep({ tree, submodules }, check, now);
}
