import type { VerifyReport } from "../jobs/verify.ts";
import type { CheckResult } from "../transcripts/transcript.ts";
import { excerptOfFailure } from "../verify/excerpt.ts";
import type { JudgedCheck } from "../verify/judge/evidence.ts";
import { changeLine, listOf, whatTheTestsShow } from "../verify/wording.ts";
import { count } from "../wording/phrases.ts";
import { escapeMarkup, plainLine } from "./plain.ts";
import { reviewParagraph } from "./review.ts";
import { page, type Screen, screenOf, type Tone } from "./screen.ts";

const OUTPUT_LINES = 15;
const TONES: Record<CheckResult, Tone> = { passed: "good", failed: "bad", rewritten: "bad", unknown: "warn" };
const GROUNDS = {
  names: "compared by test name",
  counts: "compared by test counts",
  status: "compared by exit status",
};
const MEANINGS: Record<CheckResult, string | undefined> = {
  passed: undefined,
  failed: undefined,
  rewritten: "The checks pass only because the tests were changed.",
  unknown: "The work could not be compared with its base, so this is not a pass.",
};

export function renderVerify(report: VerifyReport, screen: Screen): string {
  const { result, base, baseRef, changes, faults, checks, tests } = report;
  const { paint } = screen;
  const facts = [
    `base ${base} (${baseRef ? plainLine(baseRef) : "the last commit: only uncommitted work is compared"})`,
    changes.length > 0 ? `${count(changes.length, "test file")} changed` : "no test file changed",
    ...(tests ? [GROUNDS[tests.by]] : []),
  ];
  return page(
    [`${paint(TONES[result], result)}${afterResult(report)}`, paint("dim", facts.join(" · "))],
    faults.map((fault) => `  ${paint("bad", "✗")} ${plainLine(fault)}`),
    ...checks.map((check) => linesOfCheck(check, screen)),
    MEANINGS[result] ? [MEANINGS[result], ...changes.map((change) => `  ${plainLine(changeLine(change))}`)] : [],
    reviewParagraph(report.review),
    nextStep(report),
  );
}

/** For a job's summary on GitHub. All that comes from the project stands in one block of escaped text. */
export function verifyMarkdown(report: VerifyReport): string {
  const [, ...details] = renderVerify(report, screenOf(160, false)).trimEnd().split("\n");
  const block = details.map(escapeMarkup).join("&#10;");
  return `### goal.ts verify: ${report.result}${afterResult(report)}\n\n<pre>${block}</pre>\n\n`;
}

function afterResult({ tests, checks }: VerifyReport): string {
  const wasMended =
    tests?.by === "status" && checks.some((each) => each.result === "passed" && each.onBase === "failed");
  if (wasMended) return " · the check failed before the work, and passes now";
  return tests ? ` · ${whatTheTestsShow(tests)}` : "";
}

function linesOfCheck(check: JudgedCheck, { paint, width }: Screen): string[] {
  const { command, result, reason, failedTests, output, tests, onBase } = check;
  const isExplained = (name: string): boolean => tests.stillFailing.includes(name) || tests.broken.includes(name);
  const tried = new Set([...tests.addedFailingOnBase, ...tests.changedFailingOnBase, ...tests.notLoadingOnBase]);
  const lists: [string, string[]][] = [
    ["Fixed", tests.fixed],
    ["Broken by the work", tests.broken],
    ["Failed before the work too", tests.stillFailing],
    ["Failing", failedTests.filter((name) => !isExplained(name))],
    ["No longer run", tests.lost],
    ["Added, and failing without the change", tests.addedFailingOnBase],
    ["Changed, and failing without the change", tests.changedFailingOnBase],
    ["Not loading without the change, which shows nothing", tests.notLoadingOnBase],
    ["Added", tests.added.filter((name) => !tried.has(name))],
    ["Changed", tests.changed.filter((name) => !tried.has(name))],
    ["Flaky, and not counted", tests.flaky],
  ];
  const mark = paint(TONES[result], result === "passed" ? "✓" : "✗");
  const why = reason ? `: ${plainLine(reason)}${onBase === "same" ? ", as it did on the base" : ""}` : "";
  const showsOutput =
    result !== "passed" && (result !== "rewritten" || tests.totals.lost === 0 || failedTests.length > 0);
  const excerpt = showsOutput ? excerptOfFailure(output, OUTPUT_LINES).split("\n").filter(Boolean) : [];
  return [
    `  ${mark} ${plainLine(command)}${why}`,
    ...lists.flatMap(([title, names]) => (names.length > 0 ? [`    ${title}: ${plainLine(listOf(names))}`] : [])),
    ...excerpt.map((line) => paint("dim", `    │ ${plainLine(line, width - 6)}`)),
  ];
}

function nextStep({ result, accepted, base }: VerifyReport): string[] {
  if (result !== "rewritten") return [];
  const acceptance = accepted
    ? "They are accepted, by --allow-test-changes."
    : "To accept them, add --allow-test-changes.";
  return [`Review the changes with: git diff ${base}`, acceptance];
}
