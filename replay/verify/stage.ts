// The one scratch copy of a judgement. Before each run it is set to the files that the run is to see.

import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeText } from "../files/write-text.ts";
import { cloneFile, cloneLink } from "../project/copy/clone.ts";
import { copyWorkTree, type Original, setUp } from "../project/copy/copy.ts";
import { Moves } from "../project/copy/moves.ts";
import { variablesOf } from "../project/copy/variables.ts";
import { foldersOf, statsOf } from "../project/disk.ts";
import type { Variables } from "../toolchains/environment.ts";
import { UserError } from "../wording/user-error.ts";
import type { Base } from "./base.ts";

/** What a run sees in a file's place: the base's file, no file, this text or blob, or the file at this full path. */
export type Replacement = "base" | "nothing" | { text: string } | { blob: string } | { file: string };
export type Scene = Map<string, Replacement>;

/** A job's own results are not for a run in a copy to write. */
const JOB_FILES = { GITHUB_STEP_SUMMARY: "/dev/null", GITHUB_OUTPUT: "/dev/null" };

export class Stage {
  readonly root: string;
  readonly env: Variables;
  readonly leftOut: string[];
  readonly #base: Base;
  #scene: Scene = new Map();
  /** When each of the project's files was last changed by us, by which one that a run has changed is known. */
  readonly #times = new Map<string, number | undefined>();
  #stamp = Date.now();

  private constructor(base: Base, root: string, env: Variables, leftOut: string[]) {
    this.#base = base;
    this.root = root;
    this.env = env;
    this.leftOut = leftOut;
  }

  static async open(
    base: Base,
    original: Original,
    scratch: string,
    setup?: { command: string; folder: string },
  ): Promise<Stage> {
    const { root, isolation, leftOut } = await copyWorkTree(original, join(scratch, "copy"));
    const env = { ...variablesOf(isolation, original.env), ...JOB_FILES };
    if (setup) await setUp(setup.command, join(root, setup.folder), original, env);
    const stage = new Stage(base, root, env, leftOut);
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
    for (const path of paths) this.#write(path, scene.get(path) ?? { file: join(snapshots.root, path) });
    const restored = paths.filter((path) => scene.get(path) === "base");
    if (restored.length > 0) snapshots.checkOut(tree, restored, this.root);

    // Python and make tell a changed file by its time, which some keep only to the second.
    this.#stamp = Math.max(Date.now(), this.#stamp + 1000);
    for (const path of paths.map((each) => join(this.root, each))) {
      if (statsOf(path)?.isFile()) utimesSync(path, this.#stamp / 1000, this.#stamp / 1000);
    }
    this.#note(paths);
    this.#scene = scene;
  }

  /** A link or a file where a folder should be goes too, so that no write is led out of the copy. */
  #clear(path: string): void {
    const places = foldersOf(path).map((each) => join(this.root, each.replace(/\/$/, "")));
    const inTheWay = places.find((place) => statsOf(place)?.isDirectory() === false);
    rmSync(inTheWay ?? join(this.root, path), { force: true, recursive: true });
  }

  #write(path: string, replacement: Replacement): void {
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
    const stats = statsOf(replacement.file);
    if (!stats || stats.isDirectory()) return;
    mkdirSync(dirname(target), { recursive: true });
    if (stats.isSymbolicLink())
      cloneLink(replacement.file, target, new Moves([[this.#base.snapshots.root, this.root]]));
    else cloneFile(replacement.file, target);
  }

  #note(paths: string[]): void {
    for (const path of paths) this.#times.set(path, this.#timeOf(path));
  }

  #timeOf(path: string): number | undefined {
    const stats = statsOf(`${this.root}/${path}`);
    return stats?.isDirectory() ? undefined : stats?.ctimeMs;
  }
}
