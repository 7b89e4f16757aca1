// Makes the runs of one judgement: in the real tree, and in the one copy, which is made when it is first needed.

import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { CHECK_TIMEOUT_MS, type Check, type Running, TIMED_OUT } from "../project/check.ts";
import { foldersOf } from "../project/disk.ts";
import { markOf } from "../project/process-group.ts";
import { isDependencies, isManifest, isSource, isTestFile } from "../toolchains/files.ts";
import type { Listener } from "../wording/listener.ts";
import { errorCode, UserError } from "../wording/user-error.ts";
import type { Base } from "./base.ts";
import { failedIn, statusIn } from "./judge/compare.ts";
import type { Reach } from "./reach.ts";
import { type Scene, Stage } from "./stage.ts";
import { countsOf, runTests, SHARED_SERVER, type TestRun, type TestSite } from "./test-run.ts";
import { mayJudge } from "./watching.ts";

export interface RunsOptions extends Running, Pick<Listener, "onWarning"> {
  /** No run goes on past this time. */
  deadline?: number;
  /** In a goal's worktree: the `setup` that ran there, and what it made, which it makes again in a copy. */
  worktree?: { setup?: { command: string; folder: string }; made: string[] };
}

/** A run could not be made faithfully. The message says why, as a clause. */
export class NoFaithfulRun extends Error {}

/** `control` is a run of the work as it stands, which has failed in the copy. */
export function copyIsUnsound(control: TestRun): NoFaithfulRun {
  return new NoFaithfulRun(`in a copy it ${control.failure}, even with the new tests`, { cause: control });
}

/** A run in a copy, with the tests that failed once and then passed. */
export type RetriedRun = TestRun & { flaky: string[] };

export class Runs {
  readonly #base: Base;
  readonly #reach: Reach;
  readonly #options: RunsOptions;
  readonly #scratch: string;
  /** The files of the work tree. Set it again if a run in the real tree has changed them. */
  paths: string[];
  #stage: Promise<Stage> | undefined;
  readonly #made = new Map<string, Promise<RetriedRun>>();
  /** The ignored folders that the copy lacks, once there is one. */
  leftOut: string[] = [];

  constructor(base: Base, reach: Reach, paths: string[], scratch: string, options: RunsOptions) {
    this.#base = base;
    this.#reach = reach;
    this.paths = paths;
    this.#scratch = scratch;
    this.#options = options;
  }

  /** `share` is how much of the time that is left it may take. */
  inRealTree(check: Check, share = 1): Promise<TestRun> {
    return runTests(check, this.#placeAt(this.#base.snapshots.root), this.#running(share));
  }

  /** A failure is tried again before it counts. The same check is never run twice on the same scene. */
  inCopy(check: Check, scene: Scene): Promise<RetriedRun> {
    const key = JSON.stringify([check.command, check.folder, [...scene]]);
    const run = this.#made.get(key) ?? this.#tryTwice(check, scene);
    this.#made.set(key, run);
    return run;
  }

  async #tryTwice(check: Check, scene: Scene): Promise<RetriedRun> {
    const first = await this.#runInCopy(check, scene);
    if (!first.failure || first.exitCode === TIMED_OUT) return { ...first, flaky: [] };
    return withoutFlaky(first, await this.#runInCopy(check, scene));
  }

  async #runInCopy(check: Check, scene: Scene): Promise<TestRun> {
    const { root } = this.#base.snapshots;
    const culprit = this.#namesRealTree(check.command);
    if (culprit) {
      throw new NoFaithfulRun(
        `${culprit} names the real tree by its full path, so it would not run in a copy. Use a relative path`,
      );
    }
    this.#requireTime();
    const stage = await this.#set(scene);
    const running = this.#running(1);
    const run = await runTests(check, this.#placeAt(stage.root), { ...running, env: stage.env });
    if (run.exitCode === TIMED_OUT) this.#requireTime();
    if (run.failure === SHARED_SERVER) throw new NoFaithfulRun(`in the copy, it ${SHARED_SERVER}`);
    if ([...scene.keys()].some((path) => run.output.includes(join(root, path)))) {
      throw new NoFaithfulRun("in the copy, it read files from the real tree");
    }
    return { ...run, output: run.output.replaceAll(`${stage.root}/`, "") };
  }

  async #set(scene: Scene): Promise<Stage> {
    try {
      this.#stage ??= this.#open();
      const stage = await this.#stage;
      stage.set(scene);
      return stage;
    } catch (error) {
      if (!(error instanceof UserError) && !errorCode(error)) throw error;
      throw new NoFaithfulRun(`the copy could not be made (${(error as Error).message})`);
    }
  }

  async #open(): Promise<Stage> {
    const { snapshots, project } = this.#base;
    const { worktree, signal, env, onWarning } = this.#options;
    const made = new Set(worktree?.made);
    const original = {
      root: snapshots.root,
      paths: this.paths.filter((path) => !made.has(path)),
      ignored: snapshots.outside.filter((path) => !made.has(path) || isDependencies(path)),
      // Tests that were compiled earlier are the new ones.
      isUnwanted: (path: string) => made.has(path) || (isTestFile(path) && isSource(path) && !mayJudge(path)),
      env: { ...process.env, ...env, ...markOf(this.#scratch) },
      signal,
    };
    const setup = project.file.setup ? { command: project.file.setup, folder: project.folder } : worktree?.setup;
    const stage = await Stage.open(this.#base, original, this.#scratch, setup);
    this.leftOut = stage.supplies.leftOut;
    for (const notice of stage.supplies.notices) onWarning?.(notice);
    return stage;
  }

  #placeAt(root: string): TestSite {
    const { file, folder } = this.#base.project;
    const isCopy = root !== this.#base.snapshots.root || this.#options.worktree !== undefined;
    return {
      root,
      isCopy,
      paths: this.paths,
      report: file.report && join(folder, file.report),
      scratch: this.#scratch,
    };
  }

  #running(share: number): Running {
    const { timeoutMs = CHECK_TIMEOUT_MS, deadline = Infinity, signal, env } = this.#options;
    return { timeoutMs: Math.min(timeoutMs, (deadline - Date.now()) * share), signal, env };
  }

  #requireTime(): void {
    const { deadline = Infinity, signal } = this.#options;
    if (signal?.aborted || Date.now() >= deadline - 100) throw new NoFaithfulRun("there was no time left for it");
  }

  /** "it" for the command, or the file that leads a run back to the real tree. */
  #namesRealTree(command: string): string | undefined {
    const base = this.#base;
    const { root } = base.snapshots;
    const homes = root.startsWith(`${homedir()}/`) ? ["~", "$HOME", `\${HOME}`] : [];
    const spellings = [root, ...homes.map((home) => home + root.slice(homedir().length))];
    // Installed packages hold none of the project's code.
    const isSourcePath = (rest: string): boolean =>
      !/^[\w.-]/.test(rest) && !foldersOf(rest.split(/[\s"']/)[0] ?? "").some(isDependencies);
    const leadsBack = (text: string): boolean =>
      spellings.some((spelling) =>
        text
          .split(spelling)
          .some((rest, at, parts) => at > 0 && !/[\w.]$/.test(`${parts[at - 1]}`) && isSourcePath(rest)),
      );
    if (leadsBack(command)) return "it";
    const rules = [...base.files.keys()].filter(
      (path) => base.roleOf(path, this.#reach) === "rule" || isManifest(path),
    );
    return rules[base.textsOf(rules).findIndex(leadsBack)];
  }
}

/** A test has failed only if it failed both times. */
function withoutFlaky(first: TestRun, second: TestRun): RetriedRun {
  if (!second.failure) return { ...second, flaky: failedIn(first) };
  if (first.by !== "names" || second.by !== "names") return { ...second, flaky: [] };
  const passedOnce = (name: string): boolean => [first, second].some((run) => statusIn(run, name) === "passed");
  const flaky = [...failedIn(first), ...failedIn(second)].filter(passedOnce);
  const tests = second.tests.map((test) => (flaky.includes(test.name) ? { ...test, status: "passed" as const } : test));
  const counts = countsOf(tests);
  const isExcused = counts.failed === 0 && second.counts.failed > 0 && failedIn(first).every(passedOnce);
  return { ...second, tests, counts, flaky, failure: isExcused ? undefined : second.failure };
}
