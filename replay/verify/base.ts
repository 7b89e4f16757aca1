// The work tree as it was when the work began, and which of its files judge that work.

import type { Check } from "../project/check.ts";
import { foldersOf } from "../project/disk.ts";
import { ignoredAmong } from "../project/git.ts";
import { matcherOf } from "../project/globs.ts";
import { PROJECT_FILE } from "../project/identity.ts";
import { loadProjectFile, type ProjectFile } from "../project/project-file.ts";
import type { FileChange, Snapshots } from "../project/snapshots.ts";
import { isSource, isTestFile } from "../toolchains/files.ts";
import type { Mixed } from "../toolchains/toolchain.ts";
import { mixedOf, withBaseTests } from "./mixed.ts";
import { type Reach, reachOf } from "./reach.ts";
import { isHiddenCode, isRule } from "./watching.ts";

/** `test` is a test or its data. `rule` says how a check runs, and `mixed` is part that and part source. */
export type Role = "test" | "rule" | "mixed";

/** A change to what judges the work. For a mixed file, `text` is the new one with the base's test parts. */
export interface TestChange extends FileChange {
  role: Role;
  text?: string;
}

export class Base {
  readonly snapshots: Snapshots;
  readonly tree: string;
  readonly files: Map<string, string>;
  /** The base's own goal.config.yaml, so that no edit of it lifts a rule, and the folder that it is in. */
  readonly project: { file: ProjectFile; folder: string };
  readonly #isNamedTest: (path: string) => boolean;

  /** `folder` is where the goal's check runs, from the root. */
  constructor(snapshots: Snapshots, tree: string, folder: string) {
    this.snapshots = snapshots;
    this.tree = tree;
    this.files = snapshots.files(tree);
    const place = ["", ...foldersOf(`${folder}/`)].findLast((each) => this.files.has(each + PROJECT_FILE));
    const path = `${place ?? ""}${PROJECT_FILE}`;
    const file = place === undefined ? {} : loadProjectFile(path, this.textsOf([path]).join());
    this.project = { file, folder: place ?? "" };
    const isMatch = matcherOf(file.tests ?? []);
    this.#isNamedTest = (each) =>
      each.startsWith(this.project.folder) && isMatch(each.slice(this.project.folder.length));
  }

  textsOf(paths: string[]): string[] {
    return paths.length > 0
      ? this.snapshots.contents(paths.map((path) => this.files.get(path) ?? "none")).map((each) => `${each ?? ""}`)
      : [];
  }

  reachOf(checks: Check[]): Reach {
    const paths = new Set(this.files.keys());
    return reachOf(
      checks.map(({ command }) => command),
      checks[0]?.folder ?? "",
      paths,
      (some) => this.textsOf(some),
    );
  }

  roleOf(path: string, { scripts }: Reach): Role | undefined {
    if (isRule(path) || (scripts.has(path) && !(isTestFile(path) && isSource(path)))) return "rule";
    if (isTestFile(path) || this.#isNamedTest(path)) return "test";
    return mixedOf(path) && "mixed";
  }

  testChanges(changes: FileChange[], reach: Reach): TestChange[] {
    const { snapshots } = this;
    const suspects = changes
      .filter(({ path, action, isInSubmodule }) => action === "modify" && !isInSubmodule && isHiddenCode(path))
      .map(({ path }) => path);
    const hidden = new Set(ignoredAmong(snapshots.root, suspects));
    const mixed = changes.filter(({ path }) => this.roleOf(path, reach) === "mixed");
    const [before, after] = (["was", "blob"] as const).map((side) =>
      snapshots.contents(mixed.map((change) => change[side] || "none")).map((each) => `${each ?? ""}`),
    ) as [string[], string[]];
    const merged = mixed.flatMap((change, index): TestChange[] => {
      const { path, action } = change;
      const merge = (base = "", now = ""): string => withBaseTests(mixedOf(path) as Mixed, base, now, reach.isReached);
      // A file that has moved takes its tests along.
      const twin = mixed.findIndex((other, at) =>
        action === "delete"
          ? other.action === "create" && isSameFile(before[index], after[at])
          : other.action === "delete" && isSameFile(before[at], after[index]),
      );
      const base = action === "create" && twin >= 0 ? before[twin] : before[index];
      if (action === "delete")
        return twin < 0 && merge(base).trim() !== merge().trim() ? [{ ...change, role: "mixed" }] : [];
      // A new package brings its own tasks, which excuse nothing that was there.
      const folder = path.replace(/[^/]+$/, "");
      if (!isSource(path) && action === "create" && ![...this.files.keys()].some((each) => each.startsWith(folder)))
        return [];
      const text = merge(base, after[index]);
      return text === after[index] ? [] : [{ ...change, role: "mixed", text }];
    });
    const whole = changes.flatMap((change): TestChange[] => {
      // No review would show a change to code that git ignores.
      const role = this.roleOf(change.path, reach) ?? (hidden.has(change.path) ? "test" : undefined);
      return role && role !== "mixed" ? [{ ...change, role }] : [];
    });
    return [...whole, ...merged].sort((a, b) => a.path.localeCompare(b.path));
  }
}

function isSameFile(old = "", now = ""): boolean {
  const lines = old.split("\n").filter((line) => /\w/.test(line));
  const kept = new Set(now.split("\n"));
  return lines.filter((line) => kept.has(line)).length > lines.length / 2;
}
