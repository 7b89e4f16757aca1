// Makes the runs that the judge asks for. It owns git, the copies and the processes, and decides nothing.

import process from "node:process";
import { type Check, requireStarted } from "../project/check.ts";
import { withScratch } from "../project/copy/scratch.ts";
import { borrowsCode } from "../project/copy/variables.ts";
import type { FileChange } from "../project/snapshots.ts";
import type { Difference } from "../project/worktree/differences.ts";
import type { TestChange } from "./base.ts";
import type { JudgeEvidence, JudgePolicy, WorkVerdict } from "./judge/evidence.ts";
import { next } from "./judge/next.ts";
import type { RunMemory } from "./memory.ts";
import { Runs, type RunsOptions } from "./runs.ts";
import { stagingOf } from "./scenes.ts";
import { changesBetween, type TreeState, takeState } from "./tree-state.ts";
import { mayJudge } from "./watching.ts";
import type { Work } from "./work.ts";
import { studyWork } from "./work-facts.ts";

export interface JudgeOptions extends RunsOptions {
  policy: JudgePolicy;
  memory: RunMemory;
  /** In a goal's worktree: how it differs from what its branch gives the user. */
  differences?: Difference[];
  /** The runs at home that have just been made on these very files. */
  ran?: WorkVerdict["ran"];
}

export interface Judgement extends WorkVerdict {
  changedTests: TestChange[];
  /** The work tree after the runs at home, and how it changed while they ran. */
  checked: TreeState;
  writes: FileChange[];
}

export function judge(work: Work, checks: Check[], options: JudgeOptions): Promise<Judgement> {
  return withScratch(async (scratch) => {
    const { base, start } = work;
    const { snapshots } = base;
    const { policy, memory, worktree, differences = [], ran = [] } = options;
    const reach = base.reachOf(checks);
    const runs = new Runs(base, reach, [...snapshots.files(work.now.tree).keys()], scratch, options);
    const mayBorrow = checks.length > 0 && !worktree;
    const borrows = mayBorrow && (await borrowsCode(snapshots.root, runs.paths, { ...process.env, ...options.env }));
    let study = studyWork(work, work.now, reach, differences);
    let [checked, writes] = [work.now, [] as FileChange[]];
    const changedTests = study.testChanges;
    const recalled = checks.map((check) => ({
      check,
      recalled: { base: memory.recall(start, check), work: memory.recall(work.now, check), areOwn: !memory.isShared },
    }));
    const made: JudgeEvidence["runs"] = ran.map(({ check, now }) => ({
      check,
      scene: "home",
      isRetry: false,
      run: now,
      lacks: [],
    }));

    for (;;) {
      // Somebody else may have edited code while a check ran, and then its result holds for neither tree.
      const isSteady = !writes.some(({ path }) => mayJudge(path));
      const step = next({ checks: recalled, work: { ...study.facts, borrows, isSteady }, runs: made }, policy);
      if ("verdict" in step) {
        for (const { of, check, run } of options.signal?.aborted ? [] : step.verdict.remember) {
          for (const state of of === "base" ? [start] : [work.now, checked]) memory.keep(state, check, run);
        }
        return { ...step.verdict, changedTests, checked, writes };
      }
      const { check, scene } = step.run;
      const outcome =
        scene === "home" ? await runs.inRealTree(check) : await runs.inCopy(step.run, stagingOf(scene, study));
      made.push({ ...step.run, ...outcome });
      const isOfWork = scene === (borrows ? "work" : "home");
      if (isOfWork && "run" in outcome && outcome.lacks.length === 0) requireStarted(check, outcome.run);
      if (scene !== "home") continue;

      // The copy is of the files as the checks have left them.
      checked = takeState(snapshots, work.watching, base.tree);
      writes = changesBetween(snapshots, work.now, checked);
      if (writes.length > 0) runs.paths = [...snapshots.files(checked.tree).keys()];
      // Beside the gate, others may be writing too, and that is no part of the session's work.
      if (writes.length > 0 && policy.finds !== "fewest runs") study = studyWork(work, checked, reach, differences);
    }
  });
}
