// Reads the two reporters that `node --test` uses by default: spec, and on older releases TAP.

import type { TestResult, TestStatus } from "./test-results.ts";

const SUMMARY = /^[#ℹ] tests \d+$/;
const SPEC = /^(?<indent> *)(?<mark>[✔✖﹣⚠▶]) (?<name>.+?) \([\d.]+ms\)(?<note> # .*)?$/;
const TAP = /^(?<indent> *)(?<mark>ok|not ok) \d+ - (?<name>.*?)(?<note> # (?:SKIP|TODO).*)?$/;
/** A file that reports no test, because it has none, crashed or exited early, is shown as one test. */
const FILE = /^(?:\/.*|\S+)\.[cm]?[jt]sx?$/;

export function nodeTestResults(lines: string[]): TestResult[] {
  if (!lines.some((line) => SUMMARY.test(line))) return [];
  const results: (TestResult & { depth: number })[] = [];
  for (const [index, line] of lines.entries()) {
    const { indent = "", mark, name, note } = (SPEC.exec(line) ?? TAP.exec(line))?.groups ?? {};
    // After the summary, each failure is told again.
    if (name === undefined || lines[index - 1]?.startsWith("test at ")) continue;
    const hasFailed = mark === "✖" || mark === "not ok";
    let status: TestStatus = note ? "skipped" : hasFailed ? "failed" : "passed";
    if (FILE.test(name) && !hasFailed) status = "skipped";

    // A suite's line follows those of its tests.
    const depth = indent.length;
    const inside = results.slice(results.findLastIndex((each) => each.depth <= depth) + 1);
    for (const test of inside) test.name = `${name} > ${test.name}`;
    results.push({ name, status, depth, isGroup: inside.length > 0 || (FILE.test(name) && hasFailed) });
  }
  return results.map(({ depth: _, ...result }) => result);
}
