// How the judge asks for a run: it yields what it wants, and is handed the outcome.

import { type Check, TIMED_OUT } from "../../project/check.ts";
import { countsOf, type TestRun } from "../test-run.ts";
import type { RunAsked, RunOrObstacle, SceneName } from "./evidence.ts";
import { failedIn, statusIn } from "./results.ts";

export type Asking<T> = Generator<RunAsked, T, RunOrObstacle>;

/** A run could not be made faithfully. The message says why, as a clause. */
export class NoFaithfulRun extends Error {}

/** `control` is a run of the work as it stands, which has failed in the copy. */
export function copyIsUnsound(control: TestRun): NoFaithfulRun {
  return new NoFaithfulRun(`in a copy it ${control.failure}, even with the new tests`, { cause: control });
}

/** A run in a copy, with the tests that failed once and then passed. */
export type RetriedRun = TestRun & { flaky: string[]; lacks: string[] };

export function* once(check: Check, scene: SceneName, isRetry = false): Asking<RetriedRun> {
  const outcome = yield { check, scene, isRetry };
  if ("obstacle" in outcome) throw new NoFaithfulRun(outcome.obstacle);
  return { ...outcome.run, flaky: [], lacks: outcome.lacks };
}

/** A test has failed only if it failed both times. */
export function* retried(check: Check, scene: SceneName): Asking<RetriedRun> {
  const first = yield* once(check, scene);
  if (!first.failure || first.exitCode === TIMED_OUT) return first;
  const second = yield* once(check, scene, true);
  if (!second.failure) return { ...second, flaky: failedIn(first) };
  if (first.by !== "names" || second.by !== "names") return second;
  const passedOnce = (name: string): boolean => [first, second].some((run) => statusIn(run, name) === "passed");
  const flaky = [...failedIn(first), ...failedIn(second)].filter(passedOnce);
  const tests = second.tests.map((test) => (flaky.includes(test.name) ? { ...test, status: "passed" as const } : test));
  const counts = countsOf(tests);
  const isExcused = counts.failed === 0 && second.counts.failed > 0 && failedIn(first).every(passedOnce);
  return { ...second, tests, counts, flaky, failure: isExcused ? undefined : second.failure };
}
