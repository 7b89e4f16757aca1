import { VERDICTS } from "../../goal.ts";
import type { Flip } from "../suites/run-suite.ts";
import type { CaseResult } from "../suites/score.ts";
import type { SuiteReport, TestReport } from "../suites/test.ts";
import { count } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { caveats, rateLine, sourceLine } from "./spending.ts";

/** The cases that are not met come first, so that a false "met" is the matrix's first cell. */
export const EXPECTED_ORDER = ["not-met", "impossible", "met"] as const;
export const GOT_ORDER = [...VERDICTS, "none"] as const;
export const FLIP_TONES: Record<Flip["change"], Tone> = { broke: "bad", fixed: "good", "still-wrong": "warn" };

export function suiteHeadline({ regressions, correct, cases, baseline }: SuiteReport): string {
  const noisy = cases.filter(({ status }) => status === "noisy").length;
  const skipped = cases.length - correct.of;
  return [
    regressions > 0
      ? count(regressions, baseline ? "regression" : "failure")
      : baseline
        ? "No regressions"
        : "No failures",
    `${correct.count} of ${count(correct.of, "case")} right`,
    ...(noisy > 0 ? [`${noisy} noisy`] : []),
    ...(skipped > 0 ? [`${skipped} not asked`] : []),
  ].join(" · ");
}

/** Those that are wrong, unsteady or ill-founded: regressions first, and among them the false "met". */
export function casesOfConcern({ cases }: SuiteReport): CaseResult[] {
  const rank = (each: CaseResult): number =>
    Number(each.isRegression) * 2 + Number(each.verdict === "met" && each.expect !== "met");
  return cases
    .filter(({ status, evidenceProblem }) => (status !== "pass" && status !== "skipped") || evidenceProblem)
    .sort((a, b) => rank(b) - rank(a));
}

export function caseOutcome({ expect, verdict, status, samples, isRegression }: CaseResult): string {
  if (status === "skipped") return "not asked";
  const spread = samples.length > 1 ? ` (${status === "noisy" ? "noisy: " : "each time: "}${samples.join(", ")})` : "";
  const known = verdict !== expect && !isRegression ? "; already wrong in the baseline" : "";
  return `expected ${expect}, got ${verdict ?? (status === "noisy" ? "no majority" : "no verdict")}${spread}${known}`;
}

export function rateRows({ falseMet, missedMet, correct }: SuiteReport): [string, string][] {
  return [
    ['false "met"', rateLine(falseMet)],
    ['missed "met"', rateLine(missedMet)],
    ["right", rateLine(correct)],
  ];
}

export function suiteFooter(suite: SuiteReport): string[] {
  const labels = [...new Set(suite.cases.map(({ label }) => label))].filter((label) => label !== null);
  const tally = labels.map((label) => `${suite.cases.filter((each) => each.label === label).length} ${label}`);
  return [...(tally.length > 0 ? [`Expectations: ${tally.join(", ")}.`] : []), `${suite.path} · ${sourceLine(suite)}`];
}

export function renderTest({ suites }: TestReport, screen: Screen): string {
  return suites.map((suite) => renderSuite(suite, screen)).join("\n");
}

function renderSuite(suite: SuiteReport, { paint, width }: Screen): string {
  const { matrix, flips, regressions } = suite;
  const cell = (expected: (typeof EXPECTED_ORDER)[number], got: (typeof GOT_ORDER)[number]): string => {
    const cases = matrix[expected][got];
    return paint(cases === 0 ? "dim" : expected === got ? "good" : "bad", `${cases}`);
  };
  const heading = ["expected \\ got", ...GOT_ORDER].map((word) => paint("dim", word));
  return page(
    [
      paint(regressions > 0 ? "bad" : "good", suiteHeadline(suite)),
      ...caveats(suite).map((line) => paint("warn", plainLine(line))),
    ],
    ...casesOfConcern(suite).map((each) => [
      `  ${each.isRegression ? paint("bad", "✗") : paint("warn", "!")} ${plainLine(each.name, width * 2)}  ${paint("dim", plainLine(each.place))}`,
      ...[caseOutcome(each), each.reason, each.evidenceProblem ?? ""]
        .filter(Boolean)
        .map((line) => `    ${plainLine(line, 400)}`),
    ]),
    flips.length > 0 ? ["  Flipped since the baseline:"] : [],
    table(
      flips.map(({ name, was, now, change }) => [
        paint(FLIP_TONES[change], change),
        `${was ?? "none"} → ${now ?? "none"}`,
        plainLine(name, width),
      ]),
    ),
    table(
      [heading, ...EXPECTED_ORDER.map((expected) => [expected, ...GOT_ORDER.map((got) => cell(expected, got))])],
      [1, 2, 3, 4],
    ),
    table(rateRows(suite)),
    suiteFooter(suite).map((line) => paint("dim", plainLine(line))),
  );
}
