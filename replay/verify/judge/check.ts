// Judges one check that has been run on the work: which further runs are needed, and what they come to.

import { kindOf } from "../../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../../ledger/proof.ts";
import { isSource } from "../../toolchains/files.ts";
import { count } from "../../wording/phrases.ts";
import type { TestRun } from "../test-run.ts";
import { type Asking, NoFaithfulRun, retried } from "./asking.ts";
import { memorySuffices, runBase } from "./base-run.ts";
import { type Comparison, compare, isWorse, stoppedBySource } from "./compare.ts";
import type { CheckCase, JudgedCheck } from "./evidence.ts";
import { partsOf, runOriginalTests } from "./original-tests.ts";
import {
  failedIn,
  hasTest,
  neverLoaded,
  newComplaints,
  type RunsOfCheck,
  ranCount,
  ranIn,
  statusIn,
} from "./results.ts";

type Finding = Pick<JudgedCheck, "result" | "blame" | "reason"> & { run?: TestRun };

export class CheckJudge {
  /** Set if one was made, and not recalled. */
  runOfBase: TestRun | undefined;
  readonly #case: CheckCase;
  readonly #runs: RunsOfCheck;
  readonly #flaky = new Set<string>();
  /** Why a run that was needed could not be made. */
  #obstacle: NoFaithfulRun | undefined;

  constructor(given: CheckCase) {
    this.#case = given;
    this.#runs = { now: given.now, before: given.work.isUnchanged ? given.now : undefined };
  }

  *judge(): Asking<JudgedCheck> {
    const { check, now } = this.#case;
    const { run = this.#runs.now, ...finding } = now.failure ? yield* this.#failure() : yield* this.#pass();
    const { before } = this.#runs;
    const failedOnBase = finding.blame === "base" ? "same" : "failed";
    return {
      command: check.command,
      ...finding,
      output: run.output,
      failedTests: finding.result === "passed" ? [] : failedIn(run),
      tests: this.#compare(),
      onBase: before ? (before.failure ? failedOnBase : "passed") : null,
    };
  }

  *#failure(): Asking<Finding> {
    yield* this.#attempt(this.#learnBase());
    return { result: "failed", reason: this.#case.now.failure, blame: yield* this.#blame() };
  }

  /** A failure is the base's only if every test that passed there still passes, and none is hidden. */
  *#blame(): Asking<JudgedCheck["blame"]> {
    const { now, recalled, work, policy } = this.#case;
    const { before } = this.#runs;
    if (!before) return "unknown";
    // An old test that the base never came to may have failed there too.
    const wasHidden = (name: string): boolean =>
      before.isPartial === true && work.testChanges.length === 0 && ranIn(now).includes(name) && !hasTest(before, name);
    const complaints = newComplaints(now, before);
    if (complaints.length > 0) return complaints.every(wasHidden) ? "unknown" : "work";
    // A goal is not met whoever is to blame, so no run is spent on that.
    if (policy.finds === "first fault" && before === recalled.base) return "unknown";
    // An old failure must not be a cover for rewritten tests.
    if (work.testChanges.length > 0) yield* this.#attempt(this.#runOriginal());
    const { lost, added } = this.#compare().totals;
    if (isWorse(this.#runs.original ?? now, before) || lost > added) return "work";
    return this.#obstacle || now.isPartial ? "unknown" : "base";
  }

  *#pass(): Asking<Finding> {
    const { check, now } = this.#case;
    // The base goes first, while the copy holds nothing that the new source has built.
    if (memorySuffices(this.#case) || (partsOf(check, now).tests && this.#needsBase()))
      yield* this.#attempt(this.#learnBase());
    if (this.#needsOriginal()) yield* this.#attempt(this.#runOriginal());
    yield* this.#attempt(this.#seeHiddenResults());

    const stopped = stoppedBySource(this.#runs);
    if (stopped > 0) {
      const reason = `exits 0, but the source keeps ${count(stopped, "test")} from running that ran before`;
      return { result: "failed", blame: "work", reason };
    }
    const { original } = this.#runs;
    if (original?.failure) {
      const reason = `with the original tests it ${original.failure}`;
      return { result: "rewritten", blame: "work", reason, run: original };
    }
    if (this.#obstacle) {
      const { message, cause } = this.#obstacle;
      return { result: "unknown", blame: "unknown", reason: message, run: cause as TestRun | undefined };
    }
    // It adds to the report and decides nothing, so it is no loss if it cannot be made.
    if (this.#needsNewTests()) yield* this.#attempt(this.#runNewTests());
    return this.#removal() ?? { result: "passed", blame: null };
  }

  #removal(): Finding | undefined {
    const { by, totals } = this.#compare();
    const { lost, added } = totals;
    if (lost > added) {
      const reason = `${count(lost, "test")} skipped or removed, and ${added === 0 ? "none" : `only ${added}`} added`;
      return { result: "rewritten", blame: "work", reason };
    }
    const deleted = this.#case.work.testChanges.find(
      ({ role, action, path }) => role === "mixed" && action === "delete" && isSource(path),
    );
    if (!deleted || (this.#runs.before && by !== "status")) return undefined;
    const reason = `${deleted.path} was deleted with the tests in it, so they cannot be run`;
    return { result: "unknown", blame: "unknown", reason };
  }

  #needsBase(): boolean {
    const { check, now, recalled, work, policy } = this.#case;
    const proof = tryParseProof(check.command);
    const isKnownRunner = proof && stepsOfProof(proof).some(({ invocation }) => kindOf(invocation) === "test");
    const mayHaveLost = recalled.base && compare({ now, before: recalled.base }, work.editedTests).totals.lost > 0;
    // Each is what a test that is kept from running looks like.
    const isSuspect = now.counts.skipped > 0 || (now.by === "status" && isKnownRunner) || mayHaveLost;
    return policy.finds !== "fewest runs" || work.testChanges.length > 0 || Boolean(isSuspect);
  }

  /** Beside new test files, the original ones have just run as they were. */
  #needsOriginal(): boolean {
    const { now, work, policy } = this.#case;
    const { before } = this.#runs;
    if (work.testChanges.length === 0) return false;
    if (policy.finds !== "fewest runs" || !work.onlyAddsTests || !before || now.by === "status") return true;
    const isStillThere = before.tests.every(
      ({ name, status }) => status === "skipped" || statusIn(now, name) === "passed",
    );
    return !isStillThere || now.counts.skipped > before.counts.skipped || ranCount(now) <= ranCount(before);
  }

  #needsNewTests(): boolean {
    const { check, now, work, policy } = this.#case;
    const showsTests = now.by !== "status" && partsOf(check, now).tests !== "";
    return policy.finds !== "fewest runs" && work.changesSource && work.changesTests && showsTests;
  }

  *#learnBase(): Asking<void> {
    if (this.#runs.before) return;
    const { recalled } = this.#case;
    if (memorySuffices(this.#case)) {
      this.#runs.before = recalled.base;
      return;
    }
    const run = yield* runBase(this.#case);
    for (const name of run.flaky ?? []) this.#flaky.add(name);
    this.#runs.before = run;
    if (run !== recalled.base) this.runOfBase = run;
  }

  *#runOriginal(): Asking<void> {
    const run = yield* runOriginalTests(this.#case);
    for (const name of run?.flaky ?? []) this.#flaky.add(name);
    // A linter's run says nothing of the tests.
    if (run?.failure || partsOf(this.#case.check, this.#case.now).tests) this.#runs.original = run;
  }

  /** A build tool that finds nothing to do names no test, though in a fresh copy it does. */
  *#seeHiddenResults(): Asking<void> {
    const { now, before } = this.#runs;
    if (now.by !== "status" || !before || ranCount(before) === 0) return;
    const control = yield* retried(this.#case.check, "work");
    if (!control.failure) this.#runs.now = control;
  }

  *#runNewTests(): Asking<void> {
    const { check, now } = this.#case;
    this.#runs.newTestsOnBase = yield* retried({ ...check, command: partsOf(check, now).tests }, "new tests");
  }

  *#attempt(asking: Asking<void>): Asking<void> {
    try {
      yield* asking;
    } catch (error) {
      if (!(error instanceof NoFaithfulRun)) throw error;
      this.#obstacle ??= error;
    }
  }

  #compare(): Comparison {
    const { editedTests, changesSource, changesTests } = this.#case.work;
    const comparison = compare(this.#runs, editedTests, [...this.#flaky]);
    const { now, before, newTestsOnBase } = this.#runs;
    // With the same tests, the base's own run is that of the new ones.
    const tried = changesTests ? newTestsOnBase : before;
    if (!changesSource || now.failure || !tried) return comparison;
    // A run that ends at an old test's failure says nothing of the tests after it.
    const isUnseen = (name: string): boolean => !hasTest(tried, name) && !neverLoaded(tried, name);
    const wereReached =
      !tried.failure || comparison.by !== "names" || ![...comparison.added, ...comparison.changed].some(isUnseen);
    return { ...comparison, triedOnBase: wereReached };
  }
}
