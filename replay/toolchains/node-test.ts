// Reads the two reporters that `node --test` uses by default: spec, and on older releases TAP.

import type { TestResult, TestStatus } from "./test-results.ts";

const SUMMARY = /^[#ℹ] tests \d+$/;
const SPEC = /^(?<indent> *)(?<mark>[✔✖﹣⚠▶]) (?<name>.+?) \([\d.]+ms\)(?<note> # .*)?$/;
const TAP = /^(?<indent> *)(?<mark>ok|not ok) \d+ - (?<name>.*?)(?<note> # (?:SKIP|TODO).*)?$/;

export function nodeTestResults(lines: string[], isFile: (path: string) => boolean): TestResult[] {
  if (!lines.some((line) => SUMMARY.test(line))) return [];
  const results: (TestResult & { depth: number })[] = [];
  for (const [index, line] of lines.entries()) {
    const { indent = "", mark, name: printed, note } = (SPEC.exec(line) ?? TAP.exec(line))?.groups ?? {};
    const name = SPEC.test(line) ? printed : printed?.replace(/\\([#\\])/g, "$1");
    // After the summary, each failure is told again.
    if (name === undefined || lines[index - 1]?.startsWith("test at ")) continue;
    const hasFailed = mark === "✖" || mark === "not ok";
    let status: TestStatus = note ? "skipped" : hasFailed ? "failed" : "passed";
    // A file that reports no test, because it has none, crashed or exited early, is shown as one test.
    const isWholeFile = indent === "" && isFile(name);
    if (isWholeFile && !hasFailed) status = "skipped";

    // A suite's line follows those of its tests.
    const depth = indent.length;
    const inside = results.slice(results.findLastIndex((each) => each.depth <= depth) + 1);
    for (const test of inside) test.name = `${name} > ${test.name}`;
    results.push({ name, status, depth, isGroup: inside.length > 0 || (isWholeFile && hasFailed) });
  }
  return results.map(({ depth: _, ...result }) => result);
}
