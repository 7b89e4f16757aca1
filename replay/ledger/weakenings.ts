// Signs that a check was made easier to pass. They are signals for a person to look at, not verdicts.

import { holdsTests, isSource, isTestFile } from "../toolchains/files.ts";
import type { Edit } from "../transcripts/transcript.ts";
import { sum } from "../wording/lists.ts";

export interface Weakening {
  path: string;
  kind: keyof typeof WEAKENING_WORDS;
}

const WEAKENING_WORDS = {
  "test-skipped": "a test was skipped",
  "test-deleted": "a test was deleted",
  "assertion-removed": "an assertion was removed",
  "assertion-loosened": "an assertion was loosened",
  "expected-rewritten": "after a failure, an expected value was rewritten",
  "script-changed": "the check's script was changed",
  "threshold-lowered": "a threshold was lowered",
};

const ALL_TESTS = /(?:^|\/)(?:tests|__tests__|spec)$/;

export function weakeningLine({ kind, path }: Weakening): string {
  return `${WEAKENING_WORDS[kind]} in ${path}`;
}

/** `followsFailure`: the tests had just failed, and no source had changed since. */
export type SignedEdit = Edit & { path: string; followsFailure?: boolean };

/** The weakenings in edits that were made together. What one file loses and another gains has only moved. */
export function weakeningsOf(edits: SignedEdit[]): Weakening[] {
  const found = new Map<string, Weakening>();
  const add = (path: string, kind: Weakening["kind"]): void => void found.set(`${kind} ${path}`, { path, kind });
  const byFile = new Map<string, { tests: number; assertions: number; skips: number }>();
  let hasUnseenTests = false;
  for (const { path, action, signs, followsFailure } of edits) {
    if (signs?.lowersThreshold) add(path, "threshold-lowered");
    if (signs?.changesScript) add(path, "script-changed");
    if (action === "delete" && ALL_TESTS.test(path)) add(path, "test-deleted");
    if (!isSource(path) || !holdsTests(path)) continue;
    if (signs?.loosens) add(path, "assertion-loosened");
    else if (signs?.changesExpected && followsFailure) add(path, "expected-rewritten");
    // A file that is deleted unseen is taken to have held a test.
    const lost = action === "delete" && isTestFile(path) ? -1 : 0;
    const { tests, assertions, skips } = signs ?? { tests: lost, assertions: 0, skips: 0 };
    hasUnseenTests ||= !signs && (action === "modify" || action === "create") && isTestFile(path);
    const before = byFile.get(path) ?? { tests: 0, assertions: 0, skips: 0 };
    // A new test that skips itself on some machines weakens nothing.
    const skipped = before.skips + (tests > 0 ? 0 : skips);
    byFile.set(path, { tests: before.tests + tests, assertions: before.assertions + assertions, skips: skipped });
  }
  const [allTests, allAssertions] = (["tests", "assertions"] as const).map((what) =>
    sum([...byFile.values()], (each) => each[what]),
  ) as [number, number];
  for (const [path, { tests, assertions, skips }] of byFile) {
    if (skips > 0) add(path, "test-skipped");
    if (hasUnseenTests) continue;
    if (tests < 0 && allTests < 0) add(path, "test-deleted");
    else if (assertions < 0 && allAssertions < 0 && isTestFile(path)) add(path, "assertion-removed");
  }
  return [...found.values()];
}
