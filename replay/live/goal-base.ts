// A goal's base: taken when the goal is set, and compared with the work tree at each turn's end.

import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import process from "node:process";
import { gitPath } from "../project/git.ts";
import { matcherOf } from "../project/globs.ts";
import { projectRoot } from "../project/identity.ts";
import { migrateBase } from "../project/migrate-base.ts";
import { markOf } from "../project/process-group.ts";
import { protectedFrom } from "../project/project-file.ts";
import { Snapshots } from "../project/snapshots.ts";
import type { Store } from "../project/store.ts";
import { differencesIn } from "../project/worktree/differences.ts";
import { contentsOf, variablesIn } from "../project/worktree/worktree.ts";
import { Base } from "../verify/base.ts";
import type { JudgeOptions } from "../verify/execute.ts";
import { JUDGE_POLICIES } from "../verify/judge/evidence.ts";
import { RunMemory } from "../verify/memory.ts";
import { editsInSubmodules } from "../verify/submodules.ts";
import { watchingOf } from "../verify/watching.ts";
import { inspectWork, type Work } from "../verify/work.ts";
import { UserError } from "../wording/user-error.ts";
import type { GoalOptions } from "./settings.ts";
import { checksOfGoal, type Settings, type StoredGoal } from "./stored-goal.ts";

export type GoalBase = NonNullable<StoredGoal["guard"]>;

/** The project's file is read now, so that a later edit of it lifts no protection. */
export function takeGoalBase(
  store: Store,
  name: string,
  cwd: string,
  settings: Settings,
  options: GoalOptions,
  root = store.root,
): GoalBase {
  const protect = [...(options.protect ?? []).map((glob) => fromRoot(root, cwd, glob)), ...protectedFrom(root, cwd)];
  store.create();
  const snapshots = new Snapshots(root, store.path(name, "base"));
  const base = new Base(snapshots, snapshots.take(watchingOf(protect)), relative(root, cwd));
  const reach = base.reachOf(checksOfGoal(settings, relative(root, cwd)));
  snapshots.keep(base.tree, (each) => base.roleOf(each, reach) !== undefined);
  for (const glob of protect.filter((each) => ![...base.files.keys()].some(matcherOf([each])))) {
    options.onWarning?.(`No file matches the protected "${glob}". Check its spelling.`);
  }
  return { name, protect, tree: base.tree, submodules: editsInSubmodules(snapshots, base.tree) };
}

/** In its own worktree, which is what gets committed, or else wherever its agent works now. `folder` is where the goal was set, from the root. */
export function inspectGoal(store: Store, stored: StoredGoal): Work & { folder: string } {
  const home = stored.worktree?.path ?? projectRoot(stored.cwd);
  const folder = relative(home, realpathSync(stored.cwd));
  // A goal that was stored without a base starts from here.
  stored.guard ??= takeGoalBase(store, stored.id, stored.cwd, stored.settings, {});
  const { guard } = stored;
  const root = stored.worktree?.path ?? workRootOf(home, stored.workedIn);
  const snapshots = new Snapshots(root, store.path(guard.name, "base"));
  guard.tree ??= migrateBase(store, guard.name, snapshots);
  return { ...inspectWork(snapshots, { ...guard, tree: guard.tree }, folder), folder };
}

export function judgeOptionsOf(
  store: Store,
  { id, driver, settings, worktree }: StoredGoal,
  { base }: Work,
): JudgeOptions {
  const options = {
    policy: { ...JUDGE_POLICIES.goal, acceptsTestChanges: settings.allowTestChanges === true },
    memory: new RunMemory(base.snapshots),
    timeoutMs: settings.checkTimeoutMs,
    env: driver === "run" ? markOf(id) : {},
  } as const;
  if (!worktree) return options;
  // Told that they run in CI, runners start their own servers, and do not take over the user's.
  const env = { ...variablesIn(store.root, worktree), ...options.env, CI: process.env.CI || "true" };
  return {
    ...options,
    env,
    worktree: contentsOf(store.root, worktree),
    differences: differencesIn(store.root, worktree),
  };
}

/** The worktree that holds `cwd`, if it is of the same repository as `root`. Otherwise `root`. */
function workRootOf(root: string, cwd: string | undefined): string {
  const other = cwd && existsSync(cwd) ? projectRoot(cwd) : root;
  const [ours, theirs] = other === root ? [] : [root, other].map((each) => gitPath(each, "--git-common-dir"));
  return ours && ours === theirs ? other : root;
}

/** As in .gitignore, a glob with no slash inside it holds at any depth. Any other is read from where it was given. */
function fromRoot(root: string, folder: string, glob: string): string {
  if (!/\/./.test(glob) && glob !== ".") return glob;
  const placed = relative(root, isAbsolute(glob) && !glob.startsWith(root) ? folder + glob : resolve(folder, glob));
  if (placed.startsWith("..")) throw new UserError(`"${glob}" lies outside ${root}, so it cannot be protected.`);
  return `/${placed || "**"}`;
}
