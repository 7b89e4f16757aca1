// The work tree as it was when the work began, and which of its files judge that work.

import { basename, dirname, parse } from "node:path/posix";
import type { Check } from "../project/check.ts";
import { foldersOf } from "../project/disk.ts";
import { ignoredAmong } from "../project/git.ts";
import { matcherOf } from "../project/globs.ts";
import { PROJECT_FILE } from "../project/identity.ts";
import { loadProjectFile, type ProjectFile } from "../project/project-file.ts";
import type { ChangedText, FileChange, Snapshots } from "../project/snapshots.ts";
import { isFixture, isSource, isTestFile } from "../toolchains/files.ts";
import type { Mixed } from "../toolchains/toolchain.ts";
import { mixedOf, withBaseTests } from "./mixed.ts";
import { movedAmong } from "./moves.ts";
import { type Reach, reachOf } from "./reach.ts";
import { isHiddenCode, isRule } from "./watching.ts";

const STANDS_FOR_FOLDER = /\/(?:index|__init__|mod)\.\w+$|\.go$/;

/** `test` is a test or its data. `rule` says how a check runs, and `mixed` is part that and part source. */
export type Role = "test" | "rule" | "mixed";

/** A change to what judges the work. For a mixed file, `text` is the new one with the base's test parts. */
export interface TestChange extends FileChange {
  role: Role;
  text?: string;
}

/** It changes how a check is run, and not what the tests are. */
export function isRuleChange({ role, path }: Pick<TestChange, "role" | "path">): boolean {
  return role === "rule" || (role === "mixed" && !isSource(path));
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

  withTexts<Change extends FileChange>(changes: Change[]): (Change & ChangedText)[] {
    const blobs = changes.flatMap(({ was, blob }) => [was || "none", blob || "none"]);
    const contents = blobs.length > 0 ? this.snapshots.contents(blobs) : [];
    const texts = contents.map((content) => (!content || content.includes(0) ? "" : `${content}`));
    return changes.map((change, index) => ({
      ...change,
      before: texts[2 * index] ?? "",
      after: texts[2 * index + 1] ?? "",
    }));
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
    const mixed = this.withTexts(changes.filter(({ path }) => this.roleOf(path, reach) === "mixed"));
    const moves = movedAmong(mixed);
    const merged = mixed.flatMap(({ before, after, ...change }): TestChange[] => {
      const { path, action } = change;
      const merge = (base = "", now = ""): string => withBaseTests(mixedOf(path) as Mixed, base, now, reach.isReached);
      // A file that has moved takes its tests along.
      const move = moves.find(({ from, to }) => from.path === path || to.path === path);
      const base = move?.from.before ?? before;
      if (action === "delete")
        return !move && merge(base).trim() !== merge().trim() ? [{ ...change, role: "mixed" }] : [];
      // A new package brings its own tasks, which excuse nothing that was there.
      const folder = path.replace(/[^/]+$/, "");
      if (!isSource(path) && action === "create" && ![...this.files.keys()].some((each) => each.startsWith(folder)))
        return [];
      const text = merge(base, after);
      return text === after ? [] : [{ ...change, role: "mixed", text }];
    });
    const ofProduct = this.#usedBySource(changes, reach);
    const whole = changes.flatMap((change): TestChange[] => {
      if (ofProduct.has(change.path)) return [];
      // No review would show a change to code that git ignores.
      const role = this.roleOf(change.path, reach) ?? (hidden.has(change.path) ? "test" : undefined);
      return role && role !== "mixed" ? [{ ...change, role }] : [];
    });
    return [...whole, ...merged].sort((a, b) => a.path.localeCompare(b.path));
  }

  /** New files that only their folder makes look like tests, and that the source names, itself or through another. */
  #usedBySource(changes: FileChange[], reach: Reach): Set<string> {
    const isCandidate = ({ path, action }: FileChange): boolean =>
      action === "create" && this.roleOf(path, reach) === "test" && isFixture(path) && !isTestFile(basename(path));
    const candidates = this.withTexts(changes.filter(isCandidate));
    const isOfSource = ({ path }: FileChange): boolean => isSource(path) && this.roleOf(path, reach) !== "test";
    const users = candidates.length > 0 ? this.withTexts(changes.filter(isOfSource)) : [];
    const used = new Set<string>();
    for (const user of users) {
      const words = new Set(user.after.match(/[\w-]+/g));
      const isNamed = ({ path }: FileChange): boolean => {
        const [folder = "", stem = ""] = [basename(dirname(path)), parse(path).name];
        const isBeside = dirname(path) === dirname(user.path);
        return (isBeside || words.has(folder)) && (words.has(stem) || STANDS_FOR_FOLDER.test(path));
      };
      for (const candidate of candidates.filter((each) => !used.has(each.path) && isNamed(each))) {
        used.add(candidate.path);
        users.push(candidate);
      }
    }
    return used;
  }
}
