// A scratch copy for a judgement. Before each run it is set to the files that the run is to see.

import { cpSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeText } from "../files/write-text.ts";
import { cloneEntry, cloneFile } from "../project/copy/clone.ts";
import { copyWorkTree, type Original, type Supplies, setUp } from "../project/copy/copy.ts";
import { Moves } from "../project/copy/moves.ts";
import { variablesOf } from "../project/copy/variables.ts";
import { foldersOf, rawBytes, statsOf } from "../project/disk.ts";
import type { Variables } from "../toolchains/environment.ts";
import { UserError } from "../wording/user-error.ts";
import type { Base } from "./base.ts";

/**
 * What a run sees in a file's place: the base's file, no file, this text or blob, or the file at this full path.
 * A `given` file is one that git ignores in the checkout, copied as it is for any copy.
 */
export type Replacement =
  "base" | "nothing" | { text: string } | { blob: string } | { file: string } | { given: string };
export type Scene = Map<string, Replacement>;

/** A job's own results are not for a run in a copy to write. */
const JOB_FILES = { GITHUB_STEP_SUMMARY: "/dev/null", GITHUB_OUTPUT: "/dev/null" };

export class Stage {
  readonly root: string;
  readonly env: Variables;
  readonly supplies: Supplies;
  readonly #base: Base;
  #scene: Scene = new Map();
  /** When each of the project's files was last changed by us, by which one that a run has changed is known. */
  readonly #times = new Map<string, number | undefined>();
  #stamp = Date.now();

  private constructor(base: Base, root: string, env: Variables, supplies: Supplies) {
    this.#base = base;
    this.root = root;
    this.env = env;
    this.supplies = supplies;
  }

  static async open(
    base: Base,
    original: Original,
    parent: string,
    setup?: { command: string; folder: string },
  ): Promise<Stage> {
    const { root, ...supplies } = await copyWorkTree(original, parent);
    const env = { ...variablesOf(supplies.isolation, original.env), ...JOB_FILES };
    if (setup) await setUp(setup.command, join(root, setup.folder), original, env);
    const stage = new Stage(base, root, env, supplies);
    stage.#note(original.paths.filter((path) => !path.endsWith("/")));
    return stage;
  }

  /** Every file that `scene` does not name is as in the real tree, whatever an earlier run did to it. */
  set(scene: Scene): void {
    const spoiled = [...this.#times].flatMap(([path, time]) => (this.#timeOf(path) === time ? [] : [path]));
    const isSame = (path: string): boolean => JSON.stringify(scene.get(path)) === JSON.stringify(this.#scene.get(path));
    const differing = [...scene.keys(), ...this.#scene.keys()].filter((path) => !isSame(path));
    const paths = [...new Set([...spoiled, ...differing])];
    const { snapshots, tree } = this.#base;

    for (const path of paths) this.#clear(path);
    const parents = new Set([...paths, ...scene.keys()].flatMap(foldersOf));
    for (const path of paths) {
      this.#write(path, scene.get(path) ?? { file: join(snapshots.root, path) }, parents.has(`${path}/`));
    }
    const restored = paths.filter((path) => scene.get(path) === "base");
    if (restored.length > 0) snapshots.checkOut(tree, restored, this.root);

    // Python and make tell a changed file by its time, which some keep only to the second.
    this.#stamp = Math.max(Date.now(), this.#stamp + 1000);
    const keepsItsAge = (replacement?: Replacement): boolean =>
      typeof replacement === "object" && "given" in replacement;
    for (const path of paths.filter((each) => !keepsItsAge(scene.get(each))).map((each) => join(this.root, each))) {
      if (statsOf(path)?.isFile()) utimesSync(rawBytes(path), this.#stamp / 1000, this.#stamp / 1000);
    }
    this.#note(paths);
    this.#scene = scene;
  }

  /** A link or a file where a folder should be goes too, so that no write is led out of the copy. */
  #clear(path: string): void {
    const places = foldersOf(path).map((each) => join(this.root, each.replace(/\/$/, "")));
    const inTheWay = places.find((place) => statsOf(place)?.isDirectory() === false);
    rmSync(rawBytes(inTheWay ?? join(this.root, path)), { force: true, recursive: true });
  }

  /** `hasParts` says that files below `path` are written, or left out, by themselves. */
  #write(path: string, replacement: Replacement, hasParts: boolean): void {
    if (typeof replacement === "string") return;
    const target = join(this.root, path);
    if ("text" in replacement) {
      writeText(target, replacement.text);
      return;
    }
    if ("blob" in replacement) {
      const { snapshots } = this.#base;
      const [content] = snapshots.contents([replacement.blob]);
      if (!content) throw new UserError(`the earlier content of ${path} was not kept`);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content, { mode: statsOf(join(snapshots.root, path))?.mode });
      return;
    }
    const source = "file" in replacement ? replacement.file : replacement.given;
    const stats = statsOf(source);
    if (!stats) return;
    mkdirSync(rawBytes(dirname(target)), { recursive: true });
    const moves = new Moves(this.supplies.isolation.moves);
    if (stats.isDirectory() && !hasParts) cpSync(source, target, { recursive: true, verbatimSymlinks: true });
    else if (stats.isFile() && "file" in replacement) cloneFile(source, target);
    else cloneEntry(source, target, moves);
  }

  #note(paths: string[]): void {
    for (const path of paths) this.#times.set(path, this.#timeOf(path));
  }

  #timeOf(path: string): number | undefined {
    const stats = statsOf(`${this.root}/${path}`);
    return stats?.isDirectory() ? undefined : stats?.ctimeMs;
  }
}
