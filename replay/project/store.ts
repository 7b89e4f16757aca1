import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { digestOf } from "../files/digest.ts";
import { homeFolder } from "../transcripts/find.ts";
import { withPath } from "../wording/user-error.ts";
import { projectRoot } from "./identity.ts";

type StoredKind = "goal" | "jsonl" | "clear" | "base" | "gate" | "tree" | "index" | "work" | "kept" | `lock${number}`;

/** Where one project's goals are kept: outside the project, so that no agent commits or cleans them. */
export class Store {
  readonly root: string;
  readonly folder: string;

  constructor(cwd: string) {
    const root = projectRoot(cwd);
    this.root = root;
    const home =
      process.env.GOAL_TS_STATE_DIR ||
      join(process.env.XDG_STATE_HOME || join(homeFolder(), ".local", "state"), "goal.ts");
    this.folder = join(home, `${basename(root).slice(0, 40)}-${digestOf(root)}`);
  }

  /** Recordings hold the agent's work, so only their owner may enter. */
  create(): void {
    withPath(this.folder, () => mkdirSync(this.folder, { recursive: true, mode: 0o700 }));
  }

  names(): string[] {
    return existsSync(this.folder) ? withPath(this.folder, () => readdirSync(this.folder)).sort() : [];
  }

  ids(): string[] {
    return this.names().flatMap((name) => /^(.+)\.goal$/.exec(name)?.[1] ?? []);
  }

  /**
   * `goal` is the state, `jsonl` the recording, and `clear` an empty file that says that the goal was cleared.
   * `base` is a folder with the work tree as it was when the goal was set; an earlier release kept `tree` and `index`.
   * `work` holds a goal's worktree, and `kept` the agent's files that its branch could not take.
   * `gate` is what the standing gate remembers of a session.
   */
  path(id: string, kind: StoredKind): string {
    return join(this.folder, `${id}.${kind}`);
  }

  /** Where the results of checks are remembered, by the tree that they ran on. */
  get runsFolder(): string {
    return join(this.folder, "runs");
  }

  /** Where hooks note which of them has taken an event. */
  get claimsFolder(): string {
    return join(this.folder, "claims");
  }

  /** Of no use once its goal has ended, and as large as the repository's index. */
  discardBase(name: string): void {
    for (const kind of ["base", "tree", "index"] as const)
      rmSync(this.path(name, kind), { force: true, recursive: true });
  }
}

export function hookGoalId(session: string | undefined): string {
  return session === undefined ? "hook-next" : `hook-${session.replace(/[^\w-]/g, "_").slice(0, 100)}`;
}
