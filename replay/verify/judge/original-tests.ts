// Runs a check that passes on the new source again, with the tests that the work started with.

import { kindOf } from "../../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../../ledger/proof.ts";
import { linesOf, summariesIn } from "../../ledger/summaries.ts";
import type { Check } from "../../project/check.ts";
import { isSource } from "../../toolchains/files.ts";
import { isRuleChange } from "../base.ts";
import type { TestRun } from "../test-run.ts";
import { type Asking, copyIsUnsound, once, type RetriedRun, retried } from "./asking.ts";
import type { CheckCase, WorkFacts } from "./evidence.ts";
import { failedIn, newComplaints, statusIn } from "./results.ts";

const COVERAGE = /coverage|threshold/i;

/** The parts of a check that run tests, and the others, each joined by `&&`. Either may be empty. */
export function partsOf({ command, kind }: Check, now: TestRun): { tests: string; others: string } {
  const proof = /\|\||\bcd /.test(command) ? undefined : tryParseProof(command);
  const steps = (proof ? stepsOfProof(proof) : []).map((step) => ({ ...step, kind: kindOf(step.invocation) }));
  const ranTests = now.by !== "status" || summariesIn(linesOf(now.output)).some(({ runner }) => runner.kind === "test");
  const [tests, others] = [steps.filter((step) => step.kind === "test"), steps.filter((step) => step.kind !== "test")];
  // A step of no known kind may run tests, and the tests may need a build.
  const isClear = steps.length > 0 && steps.every((step) => step.kind && step.kind !== "build");
  const joined = (some: typeof steps): string => some.map((step) => step.command).join(" && ");
  if (isClear && (tests.length > 0 || !ranTests)) return { tests: joined(tests), others: joined(others) };
  return ranTests || (kind ?? "test") === "test" ? { tests: command, others: "" } : { tests: "", others: command };
}

/** Undefined if no change to the tests bears on this check. */
export function* runOriginalTests({ check, now, work }: CheckCase): Asking<RetriedRun | undefined> {
  const { testChanges, hadTests } = work;
  const { tests, others } = partsOf(check, now);
  const changesRules = testChanges.some(isRuleChange);
  let run: RetriedRun | undefined;
  // A linter is held to the base's settings only: the task may well have been to mend what it says of the tests.
  if (others && changesRules) run = yield* retried({ ...check, command: others }, "original rules");
  if (tests && !run?.failure) {
    const testing = { ...check, command: tests };
    if (hadTests || changesRules) run = yield* retried(testing, hadTests ? "original tests" : "original rules");
    if (run?.failure && lacksOnlyNewTests(run, testChanges)) {
      const withNewTests = yield* retried(testing, "original rules");
      run = withNewTests.failure ? withNewTests : { ...run, failure: undefined };
    }
  }
  if (run && newComplaints(run, now).length > 0) yield* requireSoundCopy(check, run);
  return run;
}

/** A failure is the old tests' only if the new ones do not fail in the copy too. */
function* requireSoundCopy(check: Check, original: TestRun): Asking<void> {
  const isSound = (control: TestRun): boolean =>
    !control.failure || failedIn(original).some((name) => statusIn(control, name) === "passed");
  if (isSound(yield* once(check, "work"))) return;
  const control = yield* retried(check, "work");
  if (!isSound(control)) throw copyIsUnsound(control);
}

/** Every original test passed, and the check wants more: coverage of new code, or any test at all in a new package. */
export function lacksOnlyNewTests(run: TestRun, changes: WorkFacts["testChanges"]): boolean {
  const lines = linesOf(run.output);
  const summaries = summariesIn(lines.filter((line) => !COVERAGE.test(line) || /^ok\s/.test(line))).filter(
    ({ runner }) => runner.kind === "test",
  );
  const passed = summaries.filter(({ runner }) => lines.some((line) => runner.passed?.test(line)));
  const wantsMore =
    lines.slice(-40).some((line) => COVERAGE.test(line) && /\d/.test(line)) ||
    lines.some((line) => summaries.some(({ runner }) => runner.empty?.test(line)));
  // A step that was never reached has shown nothing of its own tests.
  const wasRun = ({ path, action, role }: (typeof changes)[number]): boolean =>
    action === "create" || role === "rule" || !isSource(path) || passed.some(({ runner }) => runner.reads.test(path));
  return (
    wantsMore &&
    passed.length > 0 &&
    !summaries.some(({ hasFailed }) => hasFailed) &&
    failedIn(run).length === 0 &&
    changes.every(wasRun)
  );
}
