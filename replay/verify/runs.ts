// Makes the runs of one judgement: in the real tree, and in a copy, which is made when it is first needed.
// A base that had other dependencies gets a second copy.

import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { CHECK_TIMEOUT_MS, type Check, type Running, runCheck, TIMED_OUT } from "../project/check.ts";
import { stepsOfCommand } from "../project/check-steps.ts";
import { foldersOf } from "../project/disk.ts";
import { markOf } from "../project/process-group.ts";
import { lastWordsOf } from "../project/run-to-end.ts";
import { maskKeys } from "../secrets/secrets.ts";
import { isDependencies, isManifest, isSource, isTestFile } from "../toolchains/files.ts";
import type { Listener } from "../wording/listener.ts";
import { clip } from "../wording/phrases.ts";
import { errorCode, UserError } from "../wording/user-error.ts";
import type { Base } from "./base.ts";
import type { Install } from "./dependencies.ts";
import { NoFaithfulRun } from "./judge/asking.ts";
import type { RunAsked, RunOrObstacle } from "./judge/evidence.ts";
import type { Reach } from "./reach.ts";
import { type Scene, Stage } from "./stage.ts";
import { readTrace, SHARED_SERVER, type TestRun } from "./test-run.ts";
import { traceCheck } from "./trace.ts";
import { mayJudge } from "./watching.ts";

/** Under a deadline, a check that hangs must leave time to see whether it did so on the base. */
const SHARE_OF_DEADLINE = 2 / 3;

export interface RunsOptions extends Running, Pick<Listener, "onWarning"> {
  /** No run goes on past this time. */
  deadline?: number;
  /** In a goal's worktree: the `setup` that ran there, and what it made, which it makes again in a copy. */
  worktree?: { setup?: { command: string; folder: string }; made: string[] };
}

/** The files that a run in a copy sees, and the commands that install its own packages, if it needs other ones. */
export interface Staging {
  scene: Scene;
  installs?: Install[];
}

export class Runs {
  readonly #base: Base;
  readonly #reach: Reach;
  readonly #options: RunsOptions;
  readonly #scratch: string;
  /** The files of the work tree. Set it again if a run in the real tree has changed them. */
  paths: string[];
  readonly #stages = new Map<string, Promise<Stage>>();
  readonly #made = new Map<string, RunOrObstacle>();

  constructor(base: Base, reach: Reach, paths: string[], scratch: string, options: RunsOptions) {
    this.#base = base;
    this.#reach = reach;
    this.paths = paths;
    this.#scratch = scratch;
    this.#options = options;
  }

  async inRealTree(check: Check): Promise<RunOrObstacle> {
    const share = this.#options.deadline ? SHARE_OF_DEADLINE : 1;
    return { run: await this.#runAt(this.#base.snapshots.root, check, this.#running(share)), lacks: [] };
  }

  /** Two scenes may hold the same files, and then one run serves both. */
  async inCopy({ check, isRetry }: RunAsked, staging: Staging): Promise<RunOrObstacle> {
    const key = JSON.stringify([check.command, check.folder, isRetry, [...staging.scene], staging.installs ?? []]);
    try {
      this.#made.set(key, this.#made.get(key) ?? (await this.#runInCopy(check, staging)));
    } catch (error) {
      if (!(error instanceof NoFaithfulRun)) throw error;
      this.#made.set(key, { obstacle: error.message });
    }
    return this.#made.get(key) as RunOrObstacle;
  }

  async #runInCopy(check: Check, staging: Staging): Promise<RunOrObstacle> {
    const { root } = this.#base.snapshots;
    const culprit = this.#namesRealTree(check.command);
    if (culprit) {
      throw new NoFaithfulRun(
        `${culprit} names the real tree by its full path, so it would not run in a copy. Use a relative path`,
      );
    }
    this.#requireTime();
    const stage = await this.#set(staging);
    const running = this.#running(1);
    const run = await this.#runAt(stage.root, check, { ...running, env: stage.env });
    if (run.exitCode === TIMED_OUT) this.#requireTime();
    if (run.failure === SHARED_SERVER) throw new NoFaithfulRun(`in the copy, it ${SHARED_SERVER}`);
    if ([...staging.scene.keys()].some((path) => run.output.includes(join(root, path)))) {
      throw new NoFaithfulRun("in the copy, it read files from the real tree");
    }
    return { run: { ...run, output: run.output.replaceAll(`${stage.root}/`, "") }, lacks: stage.supplies.leftOut };
  }

  async #set({ scene, installs = [] }: Staging): Promise<Stage> {
    const name = installs.length > 0 ? "base" : "copy";
    try {
      const opening = this.#stages.get(name) ?? this.#open(name).then((stage) => this.#install(stage, scene, installs));
      this.#stages.set(name, opening);
      const stage = await opening;
      stage.set(scene);
      return stage;
    } catch (error) {
      if (!(error instanceof UserError) && !errorCode(error)) throw error;
      throw new NoFaithfulRun(`the copy could not be made (${(error as Error).message})`);
    }
  }

  async #install(stage: Stage, scene: Scene, installs: Install[]): Promise<Stage> {
    for (const { command, folder } of installs) {
      const problem = "the work changed the dependencies, and the base's own could not be installed";
      if (!command) throw new NoFaithfulRun(`${problem}, as it has no lock file`);
      stage.set(scene);
      const env = { ...stage.env, CI: "true" };
      const { exitCode, output } = await runCheck({ command, folder }, stage.root, { ...this.#running(1), env });
      if (exitCode !== 0) {
        throw new NoFaithfulRun(
          `${problem}: \`${command}\` exited ${exitCode} (${clip(maskKeys(lastWordsOf(output)), 200)})`,
        );
      }
    }
    return stage;
  }

  async #open(name: string): Promise<Stage> {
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
    const stage = await Stage.open(this.#base, original, join(this.#scratch, name), setup);
    for (const notice of this.#stages.size > 1 ? [] : stage.supplies.notices) onWarning?.(notice);
    return stage;
  }

  async #runAt(root: string, check: Check, running: Running): Promise<TestRun> {
    const { file, folder } = this.#base.project;
    const site = {
      root,
      isCopy: root !== this.#base.snapshots.root || this.#options.worktree !== undefined,
      paths: this.paths,
      report: file.report && join(folder, file.report),
      scratch: this.#scratch,
    };
    const trace = await traceCheck(check, site, running);
    return readTrace(trace, check, site, stepsOfCommand(check.command, join(root, check.folder)));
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
