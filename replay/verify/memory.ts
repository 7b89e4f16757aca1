// Remembers how a check ended on a tree, so that it need not run there again.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { digestOf } from "../files/digest.ts";
import { parseJson } from "../files/json.ts";
import { textIfAny } from "../files/read-text.ts";
import { OWNER_ONLY, writeText } from "../files/write-text.ts";
import type { Check } from "../project/check.ts";
import { namesIn, statsOf } from "../project/disk.ts";
import type { Snapshots } from "../project/snapshots.ts";
import type { Store } from "../project/store.ts";
import { Secrets } from "../secrets/secrets.ts";
import { isDependencies } from "../toolchains/files.ts";
import { shorten } from "../wording/shorten.ts";
import { orUndefined } from "../wording/user-error.ts";
import { GROUNDS, type TestRun } from "./test-run.ts";
import type { TreeState } from "./tree-state.ts";

const KEPT_OUTPUT = 100_000;
const KEPT_RUNS = 50;
const KEPT_MS = 86_400_000;

const runSchema = z.object({
  version: z.literal(2),
  exitCode: z.number(),
  output: z.string(),
  failure: z.optional(z.string()),
  isPartial: z.optional(z.boolean()),
  by: z.enum(GROUNDS),
  counts: z.object({ passed: z.number(), failed: z.number(), skipped: z.number() }),
  tests: z.array(
    z.object({ name: z.string(), status: z.enum(["passed", "failed", "skipped"]), isGroup: z.optional(z.boolean()) }),
  ),
});

export class RunMemory {
  /** Its runs may be another command's, from another day. */
  readonly isShared: boolean;
  readonly #snapshots: Snapshots;
  readonly #store: Store | undefined;
  readonly #folder: string;

  /** With a `store`, runs are kept there for a day. Without one they lie beside the snapshots, as long as those do. */
  constructor(snapshots: Snapshots, store?: Store) {
    this.isShared = store !== undefined;
    this.#snapshots = snapshots;
    this.#store = store;
    this.#folder = store?.runsFolder ?? join(snapshots.folder, "runs");
  }

  recall(state: TreeState, check: Check): TestRun | undefined {
    const path = this.#pathOf(state, check);
    if (this.isShared && Date.now() - (statsOf(path)?.mtimeMs ?? 0) > KEPT_MS) return undefined;
    return runSchema.safeParse(parseJson(textIfAny(path) ?? "")).data;
  }

  /** A folder that cannot be written to costs only a later run. */
  keep(state: TreeState, check: Check, run: TestRun): void {
    const secrets = new Secrets(this.#snapshots.root);
    const output = run.failure ? shorten(run.output, KEPT_OUTPUT) : "";
    secrets.learn(output);
    orUndefined(() => {
      this.#store?.create();
      const text = JSON.stringify({ ...run, version: 2, output: secrets.mask(output) });
      writeText(this.#pathOf(state, check), text, OWNER_ONLY);
      this.#prune();
    });
  }

  #pathOf(state: TreeState, { command, folder }: Check): string {
    const installed = this.isShared ? this.#installedStamp() : "";
    const key = JSON.stringify([state.tree, state.submodules?.toSorted() ?? [], folder, command, installed]);
    return join(this.#folder, `${digestOf(key)}.json`);
  }

  /** It changes when a package is installed or removed. */
  #installedStamp(): string {
    const { root, outside } = this.#snapshots;
    const folders = outside.filter(isDependencies).flatMap((folder) => {
      const lib = join(root, folder, "lib");
      const versions = existsSync(join(root, folder, "pyvenv.cfg")) ? namesIn(lib) : [];
      return [join(root, folder), ...versions.map((version) => join(lib, version, "site-packages"))];
    });
    // A run leaves its caches there, under names like these.
    const isPackage = (name: string): boolean => !/^\.(?!package-lock|modules\.|yarn-)|^__pycache__/.test(name);
    const packages = folders.flatMap((folder) =>
      namesIn(folder)
        .filter(isPackage)
        .map((name) => join(folder, name)),
    );
    return packages.map((path) => `${path} ${statsOf(path)?.mtimeMs}`).join();
  }

  #prune(): void {
    const files = readdirSync(this.#folder).map((name) => join(this.#folder, name));
    const timeOf = (path: string): number => statsOf(path)?.mtimeMs ?? 0;
    for (const path of files.sort((a, b) => timeOf(b) - timeOf(a)).slice(KEPT_RUNS)) rmSync(path, { force: true });
  }
}
