import { stripVTControlCharacters } from "node:util";

/** The user's own patterns, for a runner that is not known here. */
export interface Patterns {
  pass?: RegExp;
  fail?: RegExp;
}

/** How much of a command's output got through its pipeline. */
export type View = "whole" | "tail" | "part";

const FAILED = [
  /^(?:FAIL\b|--- FAIL: |panic: )/, // go, jest, vitest
  /^(?:Tests?|Test Suites|Test Files|Errors):?\s+(?:.*\b)?[1-9]\d* (?:failed|errors?)\b/, // jest, vitest
  /^=* ?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+s/, // pytest
  /^FAILED \((?:failures|errors)=/, // unittest
  /^test result: FAILED|^error: test failed/, // cargo
  /^[1-9]\d* (?:failing|fail|failed)$/, // mocha, bun, playwright
  /^[#ℹ] (?:fail|cancelled) [1-9]/, // node:test, TAP
  /^FAILED \| \d+ passed/, // deno
  /^\d+ examples?, (?:[1-9]\d* failures?|.*errors? occurred)/, // rspec
  /^[1-9]\d* issues?:$/, // golangci-lint
  /^✖ \d+ problems? \([1-9]/, // eslint
  /coverage threshold .* not met|Coverage for .* does not meet/i,
];

/** Something failed, but these do not say which command of a line it was. */
const BROKE = [
  /^(?:\[\w+\] )?BUILD FAIL(?:ED|URE)|^error: could not compile|\berror TS\d+:/,
  /^npm (?:ERR!|error) |ELIFECYCLE|^error Command failed|^error: script .* exited|^make(?:\[\d+\])?: \*\*\*|^ERROR task failed/,
];

const PASSED = [
  /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/, // go
  /^Tests:?\s+(?:\d+ (?:skipped|todo), )*[1-9]\d* passed\b/, // jest, vitest
  /^=* ?[1-9]\d* passed\b.* in [\d.]+s/, // pytest
  /^OK(?: \(skipped=\d+\))?$/, // unittest
  /^test result: ok\./, // cargo
  /^[1-9]\d* pass(?:ing|ed) \([\d.]+\w+\)$/, // mocha, playwright
  /^0 fail$|^[#ℹ] fail 0$/, // bun, node:test, TAP
  /^ok \| \d+ passed.* \| 0 failed/, // deno
  /^[1-9]\d* examples?, 0 failures/, // rspec
  /^(?:\[INFO\] )?BUILD SUCCESS/, // gradle, maven
  /^0 issues\.$/, // golangci-lint
];

/** Jest and vitest count failed files on the line above their count of tests, so that count alone proves nothing. */
const NEEDS_LINE_ABOVE = /^Tests:?\s.*(?:total$|\(\d+\)$)/;

/** What a runner's own summary says. A failure counts wherever it shows; a pass only where no failure could be hidden. */
export function readSummary(
  output: string,
  view: View,
  patterns: Patterns = {},
): "passed" | "failed" | "broke" | undefined {
  const text = stripVTControlCharacters(output);
  if (patterns.fail?.test(text)) return "failed";
  // Task runners put "[name] " in front of each line.
  const lines = text.split(/\r?\n/).map((line) =>
    line
      .slice(0, 500)
      .replace(/^\[[a-z][\w:-]*\] /, "")
      .trim(),
  );
  if (lines.some((line) => FAILED.some((pattern) => pattern.test(line)))) return "failed";
  if (lines.some((line) => BROKE.some((pattern) => pattern.test(line)))) return "broke";
  if (patterns.pass) return patterns.pass.test(text) ? "passed" : undefined;
  if (view === "part" || (view === "tail" && NEEDS_LINE_ABOVE.test(lines[0] ?? ""))) return undefined;
  return lines.some((line) => PASSED.some((pattern) => pattern.test(line))) ? "passed" : undefined;
}
