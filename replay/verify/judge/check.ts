// Judges one check that has been run on the work: which further runs are needed, and what they come to.

import { kindOf } from "../../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../../ledger/proof.ts";
import { type Check, TIMED_OUT } from "../../project/check.ts";
import type { FileChange } from "../../project/snapshots.ts";
import { isSource } from "../../toolchains/files.ts";
import type { CheckResult } from "../../transcripts/transcript.ts";
import { count } from "../../wording/phrases.ts";
import type { Base, TestChange } from "../base.ts";
import type { RunMemory } from "../memory.ts";
import type { Reach } from "../reach.ts";
import { copyIsUnsound, NoFaithfulRun, type Runs } from "../runs.ts";
import { AS_IT_STANDS, baseScene, newTestsScene } from "../scenes.ts";
import { countsOf, type TestRun } from "../test-run.ts";
import type { TreeState } from "../tree-state.ts";
import {
  type Comparison,
  compare,
  failedIn,
  newComplaints,
  newErrorLines,
  ranCount,
  statusIn,
  stoppedBySource,
} from "./compare.ts";
import { partsOf, runOriginalTests } from "./original-tests.ts";

export interface JudgedCheck {
  command: string;
  result: CheckResult;
  /** Why it is not `passed`. */
  reason?: string;
  /** Of the run that decides. */
  output: string;
  failedTests: string[];
  tests: Comparison;
  /** How the check ended on the base, or null if that is not known. `same` is a failure that the work made no worse. */
  onBase: "passed" | "failed" | "same" | null;
}

export interface CheckContext {
  base: Base;
  start: TreeState;
  reach: Reach;
  runs: Runs;
  memory: RunMemory;
  /** All that differs from the base, and the part of it that judges the work. */
  changes: FileChange[];
  testChanges: TestChange[];
  /** Make no run that could only add to the report, or that is unlikely to change the result. */
  isQuick: boolean;
}

type Finding = Pick<JudgedCheck, "result" | "reason"> & { run?: TestRun };

export async function judgeCheck(check: Check, now: TestRun, given: CheckContext): Promise<JudgedCheck> {
  const { start, memory, changes } = given;
  const remembered = changes.length === 0 ? now : memory.recall(start, check);
  const judged = await new CheckJudge(check, now, given, remembered).judge();
  // A test may be skipped today because of what is installed or set, so the base gets the same chance.
  const isInDoubt = memory.isShared && remembered && remembered !== now && judged.tests.totals.lost > 0;
  return isInDoubt ? new CheckJudge(check, now, given, undefined).judge() : judged;
}

class CheckJudge {
  readonly #check: Check;
  readonly #case: CheckContext;
  #now: TestRun;
  #before: TestRun | undefined;
  #original: TestRun | undefined;
  #onBase: TestRun | undefined;
  readonly #flaky = new Set<string>();
  /** Why a run that was needed could not be made. */
  #obstacle: NoFaithfulRun | undefined;

  constructor(check: Check, now: TestRun, given: CheckContext, remembered: TestRun | undefined) {
    this.#check = check;
    this.#now = now;
    this.#case = given;
    this.#before = remembered;
  }

  async judge(): Promise<JudgedCheck> {
    const { result, reason, run = this.#now } = this.#now.failure ? await this.#failure() : await this.#pass();
    const failedTests = result === "passed" ? [] : failedIn(run);
    const tests = this.#compare();
    return {
      command: this.#check.command,
      result,
      reason,
      output: run.output,
      failedTests,
      tests,
      onBase: this.#onBaseWord(),
    };
  }

  async #failure(): Promise<Finding> {
    await this.#attempt(() => this.#runBefore());
    return { result: "failed", reason: this.#now.failure };
  }

  async #pass(): Promise<Finding> {
    const { testChanges } = this.#case;
    const runsTests = partsOf(this.#check, this.#now).tests !== "";
    // The base goes first, while the copy holds nothing that the new source has built.
    if (runsTests && this.#needsBefore()) await this.#attempt(() => this.#runBefore());
    if (testChanges.length > 0) await this.#attempt(() => this.#runOriginal());
    await this.#attempt(() => this.#seeHiddenResults());

    const stopped = stoppedBySource({ now: this.#now, before: this.#before, original: this.#original });
    if (stopped > 0) {
      const reason = `exits 0, but the source keeps ${count(stopped, "test")} from running that ran before`;
      return { result: "failed", reason };
    }
    const original = this.#original;
    if (original?.failure) {
      return { result: "rewritten", reason: `with the original tests it ${original.failure}`, run: original };
    }
    if (this.#obstacle) {
      return { result: "unknown", reason: this.#obstacle.message, run: this.#obstacle.cause as TestRun | undefined };
    }
    if (this.#needsNewTestsRun()) await this.#attempt(() => this.#runNewTests());
    return this.#removal() ?? { result: "passed" };
  }

  #removal(): Finding | undefined {
    const { lost, added } = this.#compare().totals;
    if (lost > added) {
      const instead = added === 0 ? "none" : `only ${added}`;
      return { result: "rewritten", reason: `${count(lost, "test")} skipped or removed, and ${instead} added` };
    }
    const deleted = this.#case.testChanges.find(
      ({ role, action, path }) => role === "mixed" && action === "delete" && isSource(path),
    );
    if (!deleted || (this.#before && this.#compare().by !== "status")) return undefined;
    return { result: "unknown", reason: `${deleted.path} was deleted with the tests in it, so they cannot be run` };
  }

  #needsBefore(): boolean {
    const { isQuick, testChanges } = this.#case;
    const now = this.#now;
    const proof = tryParseProof(this.#check.command);
    const isKnownRunner = proof && stepsOfProof(proof).some(({ invocation }) => kindOf(invocation) === "test");
    // Both are what a test that is kept from running looks like.
    const isSuspect = now.counts.skipped > 0 || (now.by === "status" && isKnownRunner === true);
    return !isQuick || testChanges.length > 0 || isSuspect;
  }

  #needsNewTestsRun(): boolean {
    const { isQuick, changes, testChanges } = this.#case;
    const isTest = (change: FileChange): boolean =>
      testChanges.some(({ path, role }) => path === change.path && role !== "mixed");
    return !isQuick && this.#compare().totals.added > 0 && testChanges.length > 0 && !changes.every(isTest);
  }

  async #runBefore(): Promise<void> {
    const { base, start, changes, runs, memory } = this.#case;
    if (this.#before) return;
    const run = await runs.inCopy(this.#check, baseScene(base, changes));
    for (const name of run.flaky) this.#flaky.add(name);
    this.#before = run.failure ? await this.#withoutFaultsOfTheCopy(run) : run;
    memory.keep(start, this.#check, this.#before);
  }

  /** The base may fail only because a copy lacks something. Then the new source fails there in a way that it does not at home. */
  async #withoutFaultsOfTheCopy(before: TestRun): Promise<TestRun> {
    const now = this.#now;
    const { runs } = this.#case;
    if (!now.failure && before.counts.passed > 0 && runs.leftOut.length === 0) return before;
    if (now.exitCode === TIMED_OUT && before.exitCode !== TIMED_OUT) return before;
    const control = await runs.inCopy(this.#check, AS_IT_STANDS);
    const strange = failedIn(control).filter((name) => statusIn(now, name) !== "failed");
    const isAlike = now.failure ? strange.length + newErrorLines(control, now).length === 0 : !control.failure;
    if (isAlike) return before;
    if (now.failure || control.by === "status" || ranCount(control) < ranCount(now)) {
      throw copyIsUnsound(control);
    }
    // Every test ran, so it is still known which there were.
    const tests = before.tests.map((test) =>
      strange.includes(test.name) ? { ...test, status: "passed" as const } : test,
    );
    const failed = Math.max(0, before.counts.failed - control.counts.failed);
    const counts =
      before.by === "names" ? countsOf(tests) : { ...before.counts, failed, passed: ranCount(before) - failed };
    return { ...before, tests, counts, failure: counts.failed > 0 ? before.failure : undefined };
  }

  async #runOriginal(): Promise<void> {
    const run = await runOriginalTests(this.#check, this.#now, this.#case);
    for (const name of run?.flaky ?? []) this.#flaky.add(name);
    // A linter's run says nothing of the tests.
    if (run?.failure || partsOf(this.#check, this.#now).tests) this.#original = run;
  }

  /** A build tool that finds nothing to do names no test, though in a fresh copy it does. */
  async #seeHiddenResults(): Promise<void> {
    if (this.#now.by !== "status" || !this.#before || ranCount(this.#before) === 0) return;
    const control = await this.#case.runs.inCopy(this.#check, AS_IT_STANDS);
    if (!control.failure) this.#now = control;
  }

  /** It adds to the report and decides nothing, so it is no loss if it cannot be made. */
  async #runNewTests(): Promise<void> {
    const { base, changes, testChanges, reach, runs } = this.#case;
    const check = { ...this.#check, command: partsOf(this.#check, this.#now).tests };
    this.#onBase = await runs.inCopy(check, newTestsScene(base, changes, testChanges, reach));
  }

  async #attempt(run: () => Promise<void>): Promise<void> {
    try {
      await run();
    } catch (error) {
      if (!(error instanceof NoFaithfulRun)) throw error;
      this.#obstacle ??= error;
    }
  }

  #compare(): Comparison {
    const runs = { now: this.#now, before: this.#before, original: this.#original, onBase: this.#onBase };
    return compare(runs, [...this.#flaky]);
  }

  #onBaseWord(): JudgedCheck["onBase"] {
    if (!this.#before) return null;
    if (!this.#before.failure) return "passed";
    return this.#now.failure && newComplaints(this.#now, this.#before).length === 0 ? "same" : "failed";
  }
}
