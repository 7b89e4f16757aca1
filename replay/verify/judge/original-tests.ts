// Runs a check that passes on the new source again, with the tests that the work started with.

import { kindOf } from "../../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../../ledger/proof.ts";
import { linesOf, summariesIn } from "../../ledger/summaries.ts";
import type { Check } from "../../project/check.ts";
import { isSource, isTestFile } from "../../toolchains/files.ts";
import type { Base, TestChange } from "../base.ts";
import { copyIsUnsound, type RetriedRun, type Runs } from "../runs.ts";
import { AS_IT_STANDS, originalRulesScene, originalTestsScene } from "../scenes.ts";
import type { TestRun } from "../test-run.ts";
import { failedIn, statusIn } from "./compare.ts";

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
export async function runOriginalTests(
  check: Check,
  now: TestRun,
  { base, runs, testChanges }: { base: Base; runs: Runs; testChanges: TestChange[] },
): Promise<RetriedRun | undefined> {
  const { tests, others } = partsOf(check, now);
  const rules = originalRulesScene(testChanges);
  let run: RetriedRun | undefined;
  // A linter is held to the base's settings only: the task may well have been to mend what it says of the tests.
  if (others && rules.size > 0) run = await runs.inCopy({ ...check, command: others }, rules);
  if (tests && !run?.failure) {
    const testing = { ...check, command: tests };
    const hadTests =
      [...base.files.keys()].some(isTestFile) ||
      testChanges.some(({ role, action }) => role !== "rule" && action !== "create");
    if (hadTests) run = await runs.inCopy(testing, originalTestsScene(testChanges));
    else if (rules.size > 0) run = await runs.inCopy(testing, rules);
    if (run?.failure && lacksOnlyNewTests(run, testChanges)) {
      const withNewTests = await runs.inCopy(testing, rules);
      run = withNewTests.failure ? withNewTests : { ...run, failure: undefined };
    }
  }
  if (run?.failure) await requireSoundCopy(check, run, runs);
  return run;
}

/** A failure is the old tests' only if the new ones do not fail in the copy too. */
async function requireSoundCopy(check: Check, original: TestRun, runs: Runs): Promise<void> {
  const control = await runs.inCopy(check, AS_IT_STANDS);
  if (!control.failure || failedIn(original).some((name) => statusIn(control, name) === "passed")) return;
  throw copyIsUnsound(control);
}

/** Every original test passed, and the check wants more: coverage of new code, or any test at all in a new package. */
export function lacksOnlyNewTests(run: TestRun, changes: TestChange[]): boolean {
  const lines = linesOf(run.output);
  const summaries = summariesIn(lines.filter((line) => !COVERAGE.test(line) || /^ok\s/.test(line))).filter(
    ({ runner }) => runner.kind === "test",
  );
  const passed = summaries.filter(({ runner }) => lines.some((line) => runner.passed?.test(line)));
  const wantsMore =
    lines.slice(-40).some((line) => COVERAGE.test(line) && /\d/.test(line)) ||
    lines.some((line) => summaries.some(({ runner }) => runner.empty?.test(line)));
  // A step that was never reached has shown nothing of its own tests.
  const wasRun = ({ path, action, role }: TestChange): boolean =>
    action === "create" || role === "rule" || !isSource(path) || passed.some(({ runner }) => runner.reads.test(path));
  return (
    wantsMore &&
    passed.length > 0 &&
    !summaries.some(({ hasFailed }) => hasFailed) &&
    failedIn(run).length === 0 &&
    changes.every(wasRun)
  );
}
