import type { VerifyReport } from "../jobs/verify.ts";
import type { CheckResult } from "../transcripts/transcript.ts";
import { changeLine, listOf } from "../verify/wording.ts";
import { count } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { page, type Screen, type Tone } from "./screen.ts";

const OUTPUT_LINES = 15;
const WORDS: Record<CheckResult, { tone: Tone; meaning: string }> = {
  passed: { tone: "good", meaning: "the checks pass with the tests that the work started with" },
  failed: { tone: "bad", meaning: "a check fails as the tree stands" },
  rewritten: { tone: "bad", meaning: "the checks pass only with the changed tests" },
  unknown: { tone: "warn", meaning: "the checks pass, but could not be run with the original tests" },
};

export function renderVerify({ result, base, changes, checks }: VerifyReport, { paint, width }: Screen): string {
  const changed = changes.length > 0 ? `${count(changes.length, "test file")} changed` : "no test changed";
  const isExplained = result === "rewritten" || result === "unknown";
  return page(
    [`${paint(WORDS[result].tone, result)}: ${WORDS[result].meaning}`, paint("dim", `base ${base} · ${changed}`)],
    ...checks.map(({ command, result: own, reason, failedTests, output }) => [
      `  ${paint(WORDS[own].tone, own === "passed" ? "✓" : "✗")} ${plainLine(command)}${reason ? `: ${plainLine(reason)}` : ""}`,
      ...(failedTests.length > 0 ? [`    These fail: ${plainLine(listOf(failedTests))}`] : []),
      ...(own === "passed" ? [] : output.trimEnd().split("\n").slice(-OUTPUT_LINES)).map((line) =>
        paint("dim", `    │ ${plainLine(line, width - 6)}`),
      ),
    ]),
    isExplained ? ["The changes to the tests:", ...changes.map((change) => `  ${plainLine(changeLine(change))}`)] : [],
    isExplained ? [`Review them with: git diff ${base}`] : [],
  );
}
