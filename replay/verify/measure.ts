// Is a pass true? The check runs as the tree stands and, if the tests have changed, once more with the base's.

import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeText } from "../files/write-text.ts";
import { kindOf } from "../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../ledger/proof.ts";
import { failedTestsIn, linesOf, type Summary, summariesIn } from "../ledger/summaries.ts";
import { type Check, type CheckRun, type Running, requireStarted, runCheck } from "../project/check.ts";
import { copyWorkTree, sweepScratch, variablesFor, withScratch } from "../project/copy/copy.ts";
import { statsOf } from "../project/disk.ts";
import { type FileChange, foldersOf, type Watching } from "../project/snapshots.ts";
import { isDependencies, isManifest, isSource, isTestFile } from "../toolchains/files.ts";
import { type CheckResult, RESULTS } from "../transcripts/transcript.ts";
import { errorCode, UserError } from "../wording/user-error.ts";
import type { Base, TestChange } from "./base.ts";
import type { Reach } from "./reach.ts";

export interface Measured {
  command: string;
  result: CheckResult;
  /** Of the run that decides. */
  output: string;
  /** Why it is not `passed`. */
  reason?: string;
  failedTests: string[];
  /** The run in the real tree. */
  real: CheckRun;
}

export interface Measurement {
  result: CheckResult;
  checks: Measured[];
  changedTests: TestChange[];
  /** The work tree once the checks had run. */
  tree: string;
}

export interface Measuring extends Running {
  watching?: Watching;
  /** Only the real run counts. */
  allowsTestChanges?: boolean;
  /** Go on to the other checks after one has failed. */
  runsAll?: boolean;
  /** Test files that have changed where no snapshot sees. */
  unseen?: string[];
}

/** What a copy is given of the base: all that judges the work, only the rules, or nothing. */
type Taken = "tests" | "rules" | "nothing";

const COVERAGE = /coverage|threshold/i;

/** `tree` is the work tree as it is now. */
export async function measure(base: Base, tree: string, checks: Check[], measuring: Measuring): Promise<Measurement> {
  sweepScratch();
  const { snapshots } = base;
  const runs: { check: Check; real: CheckRun }[] = [];
  for (const check of checks) {
    const real = await runCheck(check, snapshots.root, measuring);
    requireStarted(check, real);
    runs.push({ check, real });
    if (real.failure && !measuring.runsAll) break;
  }
  const reach = base.reachOf(checks);
  const testChangesAt = (at: string): TestChange[] => base.testChanges(snapshots.changes(base.tree, at), reach);
  const changedTests = testChangesAt(tree);
  // The copy is of the files as the checks have left them.
  const after = snapshots.take(measuring.watching);
  const copying = {
    base,
    reach,
    tree: after,
    changes: after === tree ? changedTests : testChangesAt(after),
    measuring,
  };
  const hasFailed = runs.some(({ real }) => real.failure);
  const isEnough = measuring.allowsTestChanges || changedTests.length + (measuring.unseen?.length ?? 0) === 0;

  const measured: Measured[] = [];
  for (const { check, real } of runs) {
    let found: Found = { result: real.failure ? "failed" : "passed", reason: real.failure, output: real.output };
    if (!real.failure && !isEnough && (!hasFailed || measuring.runsAll))
      found = await withBaseTestsOrUnknown(check, real, copying);
    const failedTests = found.result === "passed" ? [] : failedTestsIn(found.output);
    measured.push({ command: check.command, ...found, failedTests, real });
  }
  const result = RESULTS.find((each) => measured.some((check) => check.result === each)) ?? "passed";
  return { result, checks: measured, changedTests, tree: after };
}

type Found = Pick<Measured, "result" | "reason" | "output">;

interface Copying {
  base: Base;
  reach: Reach;
  tree: string;
  changes: TestChange[];
  measuring: Measuring;
}

async function withBaseTestsOrUnknown(check: Check, real: CheckRun, copying: Copying): Promise<Found> {
  const unknown = (reason: string): Found => ({ result: "unknown", reason, output: real.output });
  const obstacle = obstacleTo(check, copying);
  if (obstacle) return unknown(obstacle);
  try {
    return await holdToBase(check, real, copying);
  } catch (error) {
    if (!(error instanceof UserError) && !errorCode(error)) throw error;
    return unknown(`the copy could not be made (${(error as Error).message})`);
  }
}

async function holdToBase(check: Check, real: CheckRun, copying: Copying): Promise<Found> {
  const { base, changes } = copying;
  const hadTests =
    [...base.files.keys()].some(isTestFile) ||
    changes.some(({ role, action }) => role !== "rule" && action !== "create");
  const parts = stepsOfCheck(check, summariesIn(linesOf(real.output)));
  const [steps, others] = [true, false].map((isTest) =>
    parts
      .filter((step) => step.isTest === isTest)
      .map(({ command }) => command)
      .join(" && "),
  );
  let run = real;
  // A linter is held to the base's settings only: the task may well have been to mend what it says of the tests.
  if (others && changes.some(({ role }) => role !== "test"))
    run = await runInCopy({ ...check, command: others }, "rules", copying);
  if (steps && !run.failure) {
    run = await runInCopy({ ...check, command: steps }, hadTests ? "tests" : "rules", copying);
    if (run.failure && lacksOnlyNewTests(run, changes))
      run = await runInCopy({ ...check, command: steps }, "rules", copying);
  }
  if (!run.failure) {
    const isRealTree = run !== real && changes.some(({ path }) => run.output.includes(join(base.snapshots.root, path)));
    if (isRealTree)
      return { result: "unknown", reason: "in the copy, it read tests from the real tree", output: run.output };
    return { result: "passed", output: real.output };
  }
  const control = await runInCopy(check, "nothing", copying);
  if (control.failure)
    return {
      result: "unknown",
      reason: `in a copy it ${control.failure}, even with the new tests`,
      output: control.output,
    };
  return { result: "rewritten", reason: `with the original tests it ${run.failure}`, output: run.output };
}

/** The parts of `a && b`, where each is a check of a known kind. Anything else may run tests. */
function stepsOfCheck({ command, kind }: Check, heard: Summary[]): { command: string; isTest: boolean }[] {
  const proof = /\|\||\bcd /.test(command) ? undefined : tryParseProof(command);
  const steps = (proof ? stepsOfProof(proof) : []).map((step) => ({ ...step, kind: kindOf(step.invocation) }));
  const ranTests = heard.some(({ runner }) => runner.kind === "test");
  const hasTestStep = steps.some((step) => step.kind === "test");
  if (steps.length > 0 && steps.every((step) => step.kind && step.kind !== "build") && (hasTestStep || !ranTests)) {
    return steps.map((step) => ({ command: step.command, isTest: step.kind === "test" }));
  }
  return [{ command, isTest: ranTests || (kind ?? "test") === "test" }];
}

/** Every original test passed, and the check wants more: coverage of new code, or any test at all in a new package. */
function lacksOnlyNewTests({ output }: CheckRun, changes: TestChange[]): boolean {
  const lines = linesOf(output);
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
    failedTestsIn(output).length === 0 &&
    changes.every(wasRun)
  );
}

function obstacleTo({ command }: Check, { base, reach, changes, measuring }: Copying): string | undefined {
  const { root } = base.snapshots;
  const [unseen] = measuring.unseen ?? [];
  if (unseen) return `${unseen} has changed inside a submodule, whose base is not kept`;
  const lost = changes.find(({ role, action, path }) => role === "mixed" && action === "delete" && isSource(path));
  if (lost) return `${lost.path} was deleted with the tests in it, so they cannot be run`;
  const rules = [...base.files.keys()].filter((path) => base.roleOf(path, reach) === "rule" || isManifest(path));
  const spellings = [
    root,
    ...(root.startsWith(`${homedir()}/`) ? ["~", "$HOME", `\${HOME}`] : []).map(
      (home) => home + root.slice(homedir().length),
    ),
  ];
  const leadsBack = (text: string): boolean =>
    spellings.some((spelling) =>
      text
        .split(spelling)
        .slice(1)
        .some((rest) => !/^[\w.-]/.test(rest) && !foldersOf(rest.split(/[\s"']/)[0] ?? "").some(isDependencies)),
    );
  const culprit = leadsBack(command) ? "it" : rules[base.textsOf(rules).findIndex(leadsBack)];
  return (
    culprit && `${culprit} names the real tree by its full path, so it would not run in a copy. Use a relative path`
  );
}

function runInCopy(check: Check, taken: Taken, { base, tree, changes, measuring }: Copying): Promise<CheckRun> {
  const isTaken = ({ role, path }: TestChange): boolean =>
    taken === "tests" || (taken === "rules" && (role === "rule" || (role === "mixed" && !isSource(path))));
  return runWith(check, base, tree, changes.filter(isTaken), measuring);
}

/** Runs a check in a copy of the work tree, which is `tree`, with `undone` put back as the base has them. */
export function runWith(
  check: Check,
  base: Base,
  tree: string,
  undone: (FileChange & { text?: string })[],
  running: Running,
): Promise<CheckRun> {
  const { snapshots } = base;
  return withScratch(async (scratch) => {
    const paths = [...snapshots.files(tree).keys()];
    const copy = copyWorkTree(snapshots, paths, scratch);
    for (const { path, text } of undone) {
      // A link could lead a write out of the copy.
      const linked = foldersOf(path).find((each) => statsOf(join(copy, each.replace(/\/$/, "")))?.isSymbolicLink());
      rmSync(join(copy, (linked ?? path).replace(/\/$/, "")), { force: true, recursive: true });
      if (text !== undefined) writeText(join(copy, path), text);
    }
    const restored = undone.filter(({ action, text }) => action !== "create" && text === undefined);
    snapshots.checkOut(
      base.tree,
      restored.map(({ path }) => path),
      copy,
    );
    const run = await runCheck(check, copy, { ...running, env: variablesFor(snapshots.root, copy, paths) });
    return { ...run, output: run.output.replaceAll(`${copy}/`, "") };
  });
}
