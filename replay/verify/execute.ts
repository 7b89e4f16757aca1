// The one judge of a work tree. `verify`, `run`, the goal hook and the gate all ask it.
//
// A check is run up to four ways, and the runs are compared test by test:
//   now             new source, new tests    whether it passes
//   before          base source, base tests  which tests ran, and which failed
//   original tests  new source, base tests   whether the work broke one
//   new tests       base source, new tests   whether an added test needs the change
// Only the first is made in the real tree. The others share one scratch copy.

import { join, relative } from "node:path";
import process from "node:process";
import { textIfAny } from "../files/read-text.ts";
import { type Check, requireStarted, TIMED_OUT } from "../project/check.ts";
import { withScratch } from "../project/copy/scratch.ts";
import { borrowsCode } from "../project/copy/variables.ts";
import type { FileChange } from "../project/snapshots.ts";
import { type Difference, differenceLine } from "../project/worktree/differences.ts";
import { isTestFile } from "../toolchains/files.ts";
import { type CheckResult, RESULTS } from "../transcripts/transcript.ts";
import { shellWord } from "../wording/phrases.ts";
import type { Base, TestChange } from "./base.ts";
import { tasksOfProject } from "./declared-checks.ts";
import { type JudgedCheck, judgeCheck } from "./judge/check.ts";
import { type Comparison, combined, compare, failedIn } from "./judge/compare.ts";
import type { RunMemory } from "./memory.ts";
import { copyIsUnsound, NoFaithfulRun, Runs, type RunsOptions } from "./runs.ts";
import { AS_IT_STANDS } from "./scenes.ts";
import type { Scene } from "./stage.ts";
import type { TestRun } from "./test-run.ts";
import { changesBetween, type TreeState, takeState } from "./tree-state.ts";
import { mayJudge } from "./watching.ts";
import { changeLine, type FileFault, listOf } from "./wording.ts";
import type { Work } from "./work.ts";

export interface JudgeOptions extends RunsOptions {
  memory: RunMemory;
  /**
   * A `report` judges every check. A `verdict` stops at the first fault.
   * A `gate` judges every check, but with the fewest runs, and never twice on one tree.
   */
  purpose: "report" | "verdict" | "gate";
  /** In a goal's worktree: how it differs from what its branch gives the user. */
  differences?: Difference[];
}

export interface Judgement {
  result: CheckResult;
  /** What is wrong with the files, whatever the checks say. */
  faults: FileFault[];
  checks: JudgedCheck[];
  /** Of all the checks together. Null if none was run. */
  tests: Comparison | null;
  changedTests: TestChange[];
  /** Each check's run on the work as it stands. */
  ran: { check: Check; now: TestRun }[];
  /** The work tree after those, and how it changed while they ran. */
  checked: TreeState;
  writes: FileChange[];
}

/** Under a deadline, a check that hangs must leave time to see whether it did so on the base. */
const SHARE_OF_DEADLINE = 2 / 3;

export function judge(work: Work, checks: Check[], options: JudgeOptions): Promise<Judgement> {
  return withScratch(async (scratch) => {
    const { base } = work;
    const { snapshots } = base;
    const { purpose, memory } = options;
    const faults = faultsOf(work);
    const reach = base.reachOf(checks);
    const changedTests = base.testChanges(changesBetween(snapshots, work.start, work.now), reach);
    const runs = new Runs(base, reach, [...snapshots.files(work.now.tree).keys()], scratch, options);
    const due = faults.length > 0 && purpose === "verdict" ? [] : checks;
    const { ran, unmade } = await runOnWork(work, due, runs, options);

    // The copy is of the files as the checks have left them.
    const after = ran.length > 0 ? takeState(snapshots, work.watching, base.tree) : work.now;
    const writes = changesBetween(snapshots, work.now, after);
    if (writes.length > 0) runs.paths = [...snapshots.files(after.tree).keys()];
    // Somebody else may have edited code while the check ran, and then its result holds for neither tree.
    const isSteady = !writes.some(({ path }) => mayJudge(path));
    for (const { check, now } of purpose === "gate" && isSteady ? ran : []) {
      if (now.exitCode !== TIMED_OUT) for (const state of [work.now, after]) memory.keep(state, check, now);
    }
    const judgedState = purpose === "gate" ? work.now : after;
    const changes = work.changes.length === 0 ? [] : changesBetween(snapshots, work.start, judgedState);
    const testChanges = writes.length === 0 ? changedTests : base.testChanges(changes, reach);
    const given = { base, start: work.start, reach, runs, memory, changes, testChanges, isQuick: purpose === "gate" };

    const failing = ran.filter(({ now }) => now.failure);
    const judged = [...unmade];
    for (const { check, now } of purpose === "verdict" && failing.length > 0 ? failing : ran) {
      const own = await judgeCheck(check, now, given);
      judged.push(own.result === "failed" ? own : await onTheCommit(check, own, base, runs, options));
    }
    const results = [...faults.map(() => "failed"), ...judged.map(({ result }) => result)];
    const result = RESULTS.find((each) => results.includes(each)) ?? "passed";
    return {
      result,
      faults,
      checks: judged,
      tests: combined(judged.map(({ tests }) => tests)),
      changedTests,
      ran,
      checked: after,
      writes,
    };
  });
}

/** Runs the checks before any work, as the run that later ones are compared with. */
export function runOnBase(work: Work, checks: Check[], options: JudgeOptions): Promise<Judgement["ran"]> {
  return withScratch(async (scratch) => {
    const { base } = work;
    const runs = new Runs(base, base.reachOf(checks), [...base.files.keys()], scratch, options);
    return (await runOnWork(work, checks, runs, { ...options, purpose: "report" })).ran;
  });
}

/** In the real tree, unless that would load another worktree's code. `unmade` are those that could not run in a copy then. */
async function runOnWork(
  { base, now: state }: Work,
  checks: Check[],
  runs: Runs,
  { purpose, memory, env, worktree, deadline, signal }: JudgeOptions,
): Promise<{ ran: Judgement["ran"]; unmade: JudgedCheck[] }> {
  const ran: Judgement["ran"] = [];
  const unmade: JudgedCheck[] = [];
  const mayBorrow = checks.length > 0 && !worktree;
  const borrows = mayBorrow && (await borrowsCode(base.snapshots.root, runs.paths, { ...process.env, ...env }));
  const run = (check: Check): Promise<TestRun> =>
    borrows ? runs.inCopy(check, AS_IT_STANDS) : runs.inRealTree(check, deadline ? SHARE_OF_DEADLINE : 1);
  for (const check of checks) {
    try {
      const now = (purpose === "gate" && memory.recall(state, check)) || (await run(check));
      if (borrows && now.failure && runs.leftOut.length > 0) {
        throw new NoFaithfulRun(`in a copy without ${listOf(runs.leftOut)} it ${now.failure}`);
      }
      requireStarted(check, now);
      ran.push({ check, now });
      if (signal?.aborted || (now.failure && purpose === "verdict")) break;
    } catch (error) {
      if (!(error instanceof NoFaithfulRun)) throw error;
      unmade.push(notRun(check, `here it would load another worktree's code, and ${error.message}`));
    }
  }
  return { ran, unmade };
}

function notRun({ command }: Check, reason: string): JudgedCheck {
  const now: TestRun = {
    exitCode: 0,
    output: "",
    by: "status",
    counts: { passed: 0, failed: 0, skipped: 0 },
    tests: [],
  };
  return { command, result: "unknown", reason, output: "", failedTests: [], tests: compare({ now }), onBase: null };
}

/** The branch is what the user gets, so the check must pass on the commit itself. */
async function onTheCommit(
  check: Check,
  judged: JudgedCheck,
  { snapshots }: Base,
  runs: Runs,
  { differences = [] }: JudgeOptions,
): Promise<JudgedCheck> {
  if (differences.length === 0) return judged;
  const scene: Scene = new Map(
    differences.flatMap(({ path, instead }) => (instead ? [[path.replace(/\/$/, ""), instead]] : [])),
  );
  const work = differences.filter(({ why }) => why);
  try {
    let run = await runs.inCopy(check, scene);
    // What a build writes is in no commit, and the user would build it too.
    const build = tasksOfProject((name) => textIfAny(join(snapshots.root, name))).find(({ name }) => name === "build");
    if (run.failure && build) {
      const command = `(cd ${shellWord(relative(check.folder, "") || ".")} && ${build.command}) >/dev/null && {\n${check.command}\n}`;
      const built = await runs.inCopy({ ...check, command }, scene);
      if (!built.failure) run = built;
    }
    if (!run.failure) return judged;
    // Setup makes its files anew in every copy, so no run there can show that they are all that it lacks.
    const control = differences.every(({ instead }) => instead) ? await runs.inCopy(check, AS_IT_STANDS) : undefined;
    if (control?.failure) throw copyIsUnsound(control);
    const named = listOf([...work, ...differences.filter(({ why }) => !why)].map(differenceLine));
    const reason = `${run.failure} on the commit itself, which cannot have these as the worktree does: ${named}`;
    return { ...judged, result: "failed", reason, output: run.output, failedTests: failedIn(run) };
  } catch (error) {
    if (!(error instanceof NoFaithfulRun)) throw error;
    return work.length > 0 ? { ...judged, result: "unknown", reason: error.message } : judged;
  }
}

function faultsOf({ base, changes, violations }: Work): FileFault[] {
  const conflicted = conflictedAmong(base, changes);
  const faults: FileFault[] = [];
  if (violations.length > 0) {
    faults.push({
      summary: `Protected files were changed: ${listOf(violations.map(changeLine))}.`,
      advice: "Put them back as they were, and do the work without changing them.",
    });
  }
  if (conflicted.length > 0) {
    faults.push({ summary: `Conflict markers are left in ${listOf(conflicted)}.`, advice: "Resolve them." });
  }
  return faults;
}

/** A test may hold markers as its data, and a page that explains them had them before. */
function conflictedAmong({ snapshots }: Base, changes: FileChange[]): string[] {
  const files = changes.filter(({ path, action }) => action !== "delete" && !isTestFile(path));
  const conflictsIn = (blobs: string[]): number[] =>
    snapshots.contents(blobs.map((blob) => blob || "none")).map((content) => {
      const text = content?.includes("<<<<<<< ") ? content.toString() : "";
      return /^>{7} /m.test(text) && /^={7}\r?$/m.test(text) ? (text.match(/^<{7} /gm)?.length ?? 0) : 0;
    });
  const now = files.length > 0 ? conflictsIn(files.map(({ blob }) => blob)) : [];
  return files
    .filter(({ was }, index) => (now[index] ?? 0) > 0 && (now[index] ?? 0) > (conflictsIn([was])[0] ?? 0))
    .map(({ path }) => path);
}
