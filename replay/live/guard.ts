// A goal's base: taken when the goal is set, and compared with the work tree at each turn's end.

import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { gitPath } from "../project/git.ts";
import { findProjectFile, projectRoot } from "../project/identity.ts";
import { migrateBase } from "../project/migrate-base.ts";
import { loadProjectFile, matcherOf } from "../project/project-file.ts";
import { type FileChange, Snapshots, type Watching } from "../project/snapshots.ts";
import type { Store } from "../project/store.ts";
import { isLeftover, isSource, isTestFile } from "../toolchains/files.ts";
import { Base, mayJudge } from "../verify/base.ts";
import { editsInSubmodules } from "../verify/submodules.ts";
import { UserError } from "../wording/user-error.ts";
import type { GoalOptions } from "./settings.ts";
import { checksOfGoal, type Settings, type StoredGoal } from "./stored-goal.ts";

export type Guard = NonNullable<StoredGoal["guard"]>;

export interface Inspection {
  base: Base;
  /** The work tree as it is now, and how to take it again. */
  tree: string;
  watching: Watching;
  /** What has changed, less what running things leaves behind. */
  work: FileChange[];
  /** The protected files among all that has. */
  violations: FileChange[];
  /** Tests that have changed inside a submodule. */
  unseen: string[];
}

/** The project's file is read now, so that a later edit of it lifts no protection. */
export function startGuard(
  store: Store,
  name: string,
  cwd: string,
  settings: Settings,
  options: GoalOptions,
  root = store.root,
): Guard {
  const path = findProjectFile(cwd);
  const protect = [
    ...(options.protect ?? []).map((glob) => fromRoot(root, cwd, glob)),
    ...((path && loadProjectFile(path).protect) || []).map((glob) => fromRoot(root, dirname(path ?? cwd), glob)),
  ];
  store.create();
  const snapshots = new Snapshots(root, store.path(name, "base"));
  const base = new Base(snapshots, snapshots.take(watchingOf(protect)), relative(root, cwd));
  const reach = base.reachOf(checksOfGoal(settings, relative(root, cwd)));
  snapshots.keep(base.tree, (each) => base.roleOf(each, reach) !== undefined);
  for (const glob of protect.filter((each) => ![...base.files.keys()].some(matcherOf([each])))) {
    options.onWarning?.(`No file matches the protected "${glob}". Check its spelling.`);
  }
  return { name, protect, tree: base.tree, submodules: [...editsInSubmodules(base)] };
}

/** `root` is where the work is, which may be another worktree than the goal was set in. */
function inspect(store: Store, guard: Guard, root: string, folder: string): Inspection {
  const snapshots = new Snapshots(root, store.path(guard.name, "base"));
  guard.tree ??= migrateBase(store, guard.name, snapshots);
  const base = new Base(snapshots, guard.tree, folder);
  const watching = watchingOf(guard.protect);
  const tree = snapshots.take(watching);
  const before = new Map(guard.submodules);
  const inSubmodules = [...editsInSubmodules(base)]
    .filter(([path, blob]) => before.get(path) !== blob)
    .map(([path, blob]): FileChange => ({ path, action: "modify", was: "", blob }));
  const changes = [...snapshots.changes(base.tree, tree), ...inSubmodules];
  const ignored = new Set(snapshots.ignored(changes.map(({ path }) => path)));
  const isOutput = ({ path }: FileChange): boolean =>
    (ignored.has(path) || isLeftover(path)) && !isSource(path) && !path.endsWith("sh");
  const isProtected = matcherOf(guard.protect);
  return {
    base,
    tree,
    watching,
    work: changes.filter((change) => !isOutput(change)),
    violations: changes.filter(
      (change) => isProtected(change.path) && !(change.action === "create" && isOutput(change)),
    ),
    unseen: inSubmodules.map(({ path }) => path).filter(isTestFile),
  };
}

/** Wherever its agent works now. `folder` is where the goal was set, from the root. */
export function inspectGoal(store: Store, stored: StoredGoal): Inspection & { folder: string } {
  const home = projectRoot(stored.cwd);
  const folder = relative(home, realpathSync(stored.cwd));
  // A goal that was stored without a base starts from here.
  stored.guard ??= startGuard(store, stored.id, stored.cwd, stored.settings, {});
  return { ...inspect(store, stored.guard, workRootOf(home, stored.workedIn), folder), folder };
}

export function watchingOf(protect: string[]): Watching {
  const isProtected = matcherOf(protect);
  return { takesIgnored: (path) => mayJudge(path) || isProtected(path), globs: protect };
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
