// Learns how a check ended on the base. Memory may spare a run, but only where a run could give no other answer.

import { TIMED_OUT } from "../../project/check.ts";
import { countsOf, type TestRun } from "../test-run.ts";
import { type Asking, copyIsUnsound, NoFaithfulRun, once, type RetriedRun, retried } from "./asking.ts";
import { compare, isWorse } from "./compare.ts";
import type { CheckCase } from "./evidence.ts";
import { failedIn, newErrorLines, ranCount, statusIn } from "./results.ts";

/**
 * A remembered failure may have been an outage, so it never excuses anything.
 * A test may be skipped, or fail, because of what is set today, so a report gives the base the same chance.
 */
export function memorySuffices({ now, recalled: { base }, work, policy }: CheckCase): boolean {
  if (!base) return false;
  if (now.failure && policy.finds === "first fault") return true;
  const isWhole = !base.failure || (!base.isPartial && base.by !== "status");
  if (now.failure) return policy.finds === "fewest runs" && isWhole && isWorse(now, base);
  const maySkip = now.counts.skipped > 0 && policy.finds !== "fewest runs";
  return !base.failure && !maySkip && compare({ now, before: base }, work.editedTests).totals.lost === 0;
}

export function* runBase(given: CheckCase): Asking<TestRun & { flaky?: string[] }> {
  const { check, now, recalled } = given;
  const { base } = recalled;
  try {
    const first = yield* once(check, "base");
    // Two runs that agree need no retry, and show that the copy is sound.
    if (base?.failure && first.failure && !isWorse(first, base) && !isWorse(base, first)) return first;
    const run = yield* retried(check, "base");
    return run.failure ? yield* withoutFaultsOfTheCopy(run, given) : run;
  } catch (error) {
    // A goal has seen its base for itself, before the first turn.
    const saysEnough = base && (base.by !== "status" || now.by === "status");
    if (error instanceof NoFaithfulRun && recalled.areOwn && saysEnough) return base;
    throw error;
  }
}

/** The base may fail only because a copy lacks something. Then the new source fails there in a way that it does not at home. */
function* withoutFaultsOfTheCopy(before: RetriedRun, { check, now }: CheckCase): Asking<RetriedRun> {
  if (!now.failure && before.counts.passed > 0 && before.lacks.length === 0) return before;
  if (now.exitCode === TIMED_OUT && before.exitCode !== TIMED_OUT) return before;
  const isLikeHome = (run: TestRun): boolean =>
    now.failure ? strangeIn(run, now).length + newErrorLines(run, now).length === 0 : !run.failure;
  if (isLikeHome(yield* once(check, "work"))) return before;
  const control = yield* retried(check, "work");
  if (isLikeHome(control)) return before;
  if (now.failure || control.by === "status" || ranCount(control) < ranCount(now)) throw copyIsUnsound(control);
  // Every test ran, so it is still known which there were.
  const strange = strangeIn(control, now);
  const tests = before.tests.map((test) =>
    strange.includes(test.name) ? { ...test, status: "passed" as const } : test,
  );
  const failed = Math.max(0, before.counts.failed - control.counts.failed);
  const counts =
    before.by === "names" ? countsOf(tests) : { ...before.counts, failed, passed: ranCount(before) - failed };
  return { ...before, tests, counts, failure: counts.failed > 0 ? before.failure : undefined };
}

function strangeIn(control: TestRun, now: TestRun): string[] {
  return failedIn(control).filter((name) => statusIn(now, name) !== "failed");
}
