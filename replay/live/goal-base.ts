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
import { type FileChange, Snapshots } from "../project/snapshots.ts";
import type { Store } from "../project/store.ts";
import { differencesIn } from "../project/worktree/differences.ts";
import { contentsOf, variablesIn } from "../project/worktree/worktree.ts";
import { Base } from "../verify/base.ts";
import type { JudgeOptions } from "../verify/execute.ts";
import type { WorkVerdict } from "../verify/judge/evidence.ts";
import { JUDGE_POLICIES } from "../verify/judge/evidence.ts";
import { RunMemory } from "../verify/memory.ts";
import { reviewWork } from "../verify/review/turns.ts";
import { editsInSubmodules } from "../verify/submodules.ts";
import { watchingOf } from "../verify/watching.ts";
import { inspectWork, type Work } from "../verify/work.ts";
import { UserError } from "../wording/user-error.ts";
import type { GoalOptions } from "./settings.ts";
import { checksOfGoal, type Settings, type StoredGoal } from "./stored-goal.ts";

type GoalBase = NonNullable<StoredGoal["guard"]>;

export interface GoalWork extends Work {
  /** Where the goal was set, from the root. */
  folder: string;
  /** The changes that the agent has made, without what its checks wrote. */
  own: FileChange[];
  /** Call it with what the checks have written since this look. */
  noteChecksWrites(writes: FileChange[]): void;
}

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

/** In its own worktree, which is what gets committed, or else wherever its agent works now. */
export function inspectGoal(store: Store, stored: StoredGoal): GoalWork {
  const home = stored.worktree?.path ?? projectRoot(stored.cwd);
  const folder = relative(home, realpathSync(stored.cwd));
  // A goal that was stored without a base starts from here.
  stored.guard ??= takeGoalBase(store, stored.id, stored.cwd, stored.settings, {});
  const base = stored.guard;
  const root = stored.worktree?.path ?? workRootOf(home, stored.workedIn);
  const snapshots = new Snapshots(root, store.path(base.name, "base"));
  base.tree ??= migrateBase(store, base.name, snapshots);
  const work = inspectWork(snapshots, { ...base, tree: base.tree }, folder);
  const own = withoutChecksWrites(work.changes, base);
  return { ...work, folder, own, noteChecksWrites: (writes) => noteChecksWrites(writes, own, base) };
}

/** The work, with each file that is still as a check left it put back as the agent had it. */
function withoutChecksWrites(work: FileChange[], { written = [] }: GoalBase): FileChange[] {
  const writes = new Map(written.map(([path, since, before]) => [path, { since, before }]));
  return work.flatMap((change) => {
    const { since, before } = writes.get(change.path) ?? {};
    if (since !== change.blob) return [change];
    return before ? [{ ...change, blob: before }] : [];
  });
}

function noteChecksWrites(writes: FileChange[], own: FileChange[], base: GoalBase): void {
  const agentsBlobs = new Map(own.map(({ path, blob }) => [path, blob]));
  const written = new Map(base.written?.map((each) => [each[0], each]));
  for (const { path, blob } of writes) written.set(path, [path, blob, agentsBlobs.get(path) ?? ""]);
  base.written = [...written.values()];
}

/** Keeps what the user will want to know of the work. Without a verdict, the run has stopped on work that was not judged. */
export function noteWork(stored: StoredGoal, work: GoalWork, verdict?: WorkVerdict): void {
  const { base, start, now, own } = work;
  const { review, turn } = reviewWork({ ...work, changes: own }, verdict?.ran ?? [], stored.earlierTurn);
  stored.changedFiles = own.map(({ path }) => path);
  stored.lines = base.snapshots.linesChanged(start.tree, now.tree, own);
  stored.review = review;
  if (verdict) stored.earlierTurn = turn;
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
