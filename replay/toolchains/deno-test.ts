// Reads what `deno test` prints, which names every test and step.

import type { TestResult, TestStatus } from "./test-results.ts";

const STATUSES: Record<string, TestStatus> = { ok: "passed", FAILED: "failed", ignored: "skipped" };
const HEADING = /^running \d+ tests? from (?:\.\/)?(.+)$/;
/** A test that prints, or has steps, gives its name again with its result. */
const RESULT = /^( *)(?:\.\/(\S+) => )?(\S.*) \.\.\. (ok|FAILED|ignored)(?: \(due to .*?\))? \(\d\S*s\)$/;

export function denoTestResults(lines: string[]): TestResult[] {
  if (!lines.some((line) => /^(?:ok|FAILED) \| \d+ passed/.test(line))) return [];
  const results: TestResult[] = [];
  const parents: string[] = [];
  let file = "";
  for (const line of lines) {
    file = HEADING.exec(line)?.[1] ?? file;
    const [, opening, parent] = /^( *)(\S.*) \.\.\.$/.exec(line) ?? [];
    if (parent) parents.splice((opening?.length ?? 0) / 2, Infinity, parent);
    const [, unloaded] = /^\.\/(\S+) \(uncaught error\)$/.exec(line) ?? [];
    if (unloaded) results.push({ name: `${unloaded}::`, status: "failed", isGroup: true });
    const [, indent = "", place = file, title, word = ""] = RESULT.exec(line) ?? [];
    const titles = [...parents.slice(0, indent.length / 2), title];
    if (title) results.push({ name: `${place}::${titles.join(" > ")}`, status: STATUSES[word] ?? "failed" });
  }
  return results;
}
