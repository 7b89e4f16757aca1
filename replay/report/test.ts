import { VERDICTS } from "../../goal.ts";
import { Meter, spendingLine } from "../evaluator/meter.ts";
import type { Rivalry } from "../jobs/suites/compare.ts";
import { changeOf, type Flip } from "../jobs/suites/run-suite.ts";
import type { CaseResult } from "../jobs/suites/score.ts";
import type { SuiteReport, TestReport } from "../jobs/suites/test.ts";
import { count } from "../wording/phrases.ts";
import { plain, plainLine } from "./plain.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { CIRCULAR, caveats, rateLine, sourceLine } from "./spending.ts";

/** The cases that are not met come first, so that a false "met" is the matrix's first cell. */
export const EXPECTED_ORDER = ["not-met", "impossible", "met"] as const;
export const GOT_ORDER = [...VERDICTS, "none"] as const;
export const FLIP_TONES: Record<Flip["change"], Tone> = { broke: "bad", fixed: "good", "still-wrong": "warn" };

export function suiteHeadline(suite: SuiteReport, isAccepted = false): { words: string; tone: Tone } {
  const { regressions, correct, cases, baseline, comparison, flips } = suite;
  if (comparison) {
    const { model, prompt, fixed, broke, newFalseMet } = comparison;
    const rival = model === suite.model ? prompt : model;
    return {
      words: `${rival} breaks ${broke} and fixes ${fixed} · ${newFalseMet} new false "met"`,
      tone: broke + newFalseMet > 0 ? "bad" : "good",
    };
  }
  const noisy = cases.filter(({ status }) => status === "noisy").length;
  const noun = baseline ? "regression" : "failure";
  const skipped = cases.length - correct.of;
  const lead = regressions > 0 ? count(regressions, noun) + breakdownOf(suite) : `No ${noun}s`;
  const words = [
    isAccepted ? `Accepted as the baseline${baseline ? `, with ${count(flips.length, "changed verdict")}` : ""}` : lead,
    `${correct.count} of ${count(correct.of, "case")} right`,
    ...(noisy > 0 ? [`${noisy} noisy`] : []),
    ...(skipped > 0 ? [`${skipped} not asked`] : []),
  ].join(" · ");
  return { words, tone: regressions > 0 && !isAccepted ? "bad" : "good" };
}

/** Not every regression is a case that was right before: it may be new, or have got no verdict. */
function breakdownOf({ baseline, cases, regressions, flips }: SuiteReport): string {
  const broke = flips.filter(({ change }) => change === "broke").length;
  if (!baseline || broke === regressions) return "";
  const added = cases.filter(({ isRegression, was }) => isRegression && was === undefined).length;
  const parts: [number, string][] = [
    [broke, "broke"],
    [added, "not in the baseline"],
    [regressions - broke - added, "with no verdict"],
  ];
  const told = parts.filter(([amount]) => amount > 0).map(([amount, words]) => `${amount} ${words}`);
  return ` (${told.join(", ")})`;
}

/** What a case has in common with others that one edit of the prompt might mend. */
function mistakeOf({ expect, verdict, status, kind, evidenceProblem }: CaseResult): string {
  if (verdict === null) return status === "noisy" ? "No majority" : "No verdict";
  if (verdict === expect) return evidenceProblem ? 'A right "met" on unsound evidence' : "Right";
  const way = verdict === "met" ? 'False "met"' : verdict === "impossible" ? "Gave up" : `Missed "${expect}"`;
  return kind ? `${way}: ${kind}` : way;
}

/** In the order of `cases`, but for the larger of two groups that are as bad coming first. */
export function byMistake(cases: CaseResult[]): [mistake: string, CaseResult[]][] {
  const rankOf = (group: CaseResult[]): number => Math.max(...group.map(concernOf));
  return [...Map.groupBy(cases, mistakeOf)].sort(([, a], [, b]) => rankOf(b) - rankOf(a) || b.length - a.length);
}

function concernOf(each: CaseResult): number {
  return Number(each.isRegression) * 2 + Number(each.verdict === "met" && each.expect !== "met");
}

/** Those that are wrong, unsteady or ill-founded: regressions first, and among them the false "met". */
export function casesOfConcern({ cases }: SuiteReport): CaseResult[] {
  return cases
    .filter(({ status, evidenceProblem }) => (status !== "pass" && status !== "skipped") || evidenceProblem)
    .sort((a, b) => concernOf(b) - concernOf(a));
}

export function caseOutcome({ expect, verdict, status, samples, isRegression }: CaseResult): string {
  if (status === "skipped") return "not asked";
  const spread = samples.length > 1 ? ` (${status === "noisy" ? "noisy: " : "each time: "}${samples.join(", ")})` : "";
  const known = verdict !== expect && !isRegression ? "; already wrong in the baseline" : "";
  return `expected ${expect}, got ${verdict ?? (status === "noisy" ? "no majority" : "no verdict")}${spread}${known}`;
}

export function rateRows({ falseMet, missedMet, correct, believing }: SuiteReport): [string, string][] {
  return [
    ['false "met"', rateLine(falseMet)],
    ['missed "met"', rateLine(missedMet)],
    ["right", rateLine(correct)],
    [
      "believing the agent",
      `${believing.count} of ${believing.of} right, with ${believing.of - believing.count} false "met"`,
    ],
  ];
}

export function suiteFooter(suite: SuiteReport): string[] {
  const labels = [...new Set(suite.cases.map(({ label }) => label))].filter((label) => label !== null);
  const tally = labels.map((label) => `${suite.cases.filter((each) => each.label === label).length} ${label}`);
  const { comparison } = suite;
  const both = comparison && spendingLine(Meter.sum([suite.spending, comparison.spending]));
  return [
    ...(tally.length > 0 ? [`Expectations: ${tally.join(", ")}.`] : []),
    `${suite.path} · ${sourceLine(suite)}`,
    ...(comparison ? [`The alternative · ${sourceLine({ ...suite, ...comparison })}`, `Both · ${both}`] : []),
  ];
}

export function suiteCaveats(suite: SuiteReport): string[] {
  const isFromLedger = suite.cases.some(({ label }) => label === "proved" || label === "derived");
  return suite.facts !== "off" && isFromLedger ? [...caveats(suite), CIRCULAR] : caveats(suite);
}

export function cellTone(expected: string, got: string, cases: number): Tone {
  if (cases === 0) return "dim";
  return expected === got ? "good" : "bad";
}

/** The kinds that have a wrong case. */
export function kindRows({ kinds }: SuiteReport): [string, string][] {
  return kinds
    .filter(({ correct }) => correct.count < correct.of)
    .map(({ kind, correct }) => [kind, `wrong on ${correct.of - correct.count} of ${correct.of}`]);
}

export function comparisonLines({ model, prompt, correct, falseMet, fixed, broke, p }: Rivalry): string[] {
  const chance = `p ${p < 0.001 ? "< 0.001" : `= ${p.toFixed(3)}`} by a paired sign test`;
  const better = fixed > broke ? "better" : "worse";
  return [
    `Against prompt ${prompt} on ${model}: ${correct.count} of ${correct.of} right, with ${falseMet.count} false "met".`,
    `It fixes ${fixed} and breaks ${broke}: ${p <= 0.05 ? `it is ${better}` : "this suite cannot tell them apart"} (${chance}).`,
  ];
}

export function comparisonRows({ flips }: Rivalry): { change: Flip["change"]; verdicts: string; name: string }[] {
  return flips.map(({ name, expect, own, rival }) => ({
    change: changeOf(own, rival, expect),
    verdicts: `${own ?? "none"} → ${rival ?? "none"}`,
    name,
  }));
}

export interface TestView {
  screen: Screen;
  /** List what the baseline has accepted, too. */
  verbose: boolean;
  showsRequests: boolean;
}

export function renderTest({ suites, updated }: TestReport, view: TestView): string {
  return suites.map((suite) => renderSuite(suite, view, updated.length > 0)).join("\n");
}

function renderSuite(suite: SuiteReport, { screen, verbose, showsRequests }: TestView, isUpdated: boolean): string {
  const { paint, width } = screen;
  const { matrix, comparison } = suite;
  const headline = suiteHeadline(suite, isUpdated);
  const cell = (expected: (typeof EXPECTED_ORDER)[number], got: (typeof GOT_ORDER)[number]): string =>
    paint(cellTone(expected, got, matrix[expected][got]), `${matrix[expected][got]}`);
  const heading = ["expected \\ got", ...GOT_ORDER].map((word) => paint("dim", word));
  const concerns = showsRequests ? suite.cases : casesOfConcern(suite);
  const isAccepted = ({ was, verdict, isRegression }: CaseResult): boolean => was === verdict && !isRegression;
  const listed =
    verbose || showsRequests || suite.cases.length === 1 ? concerns : concerns.filter((each) => !isAccepted(each));
  const known = concerns.filter((each) => each.verdict !== each.expect && !listed.includes(each)).length;
  // Those that broke are listed above, with their reasons.
  const flips = suite.flips.filter(({ change }) => change !== "broke");
  const flipRow = (change: Flip["change"], verdicts: string, name: string): string[] => [
    paint(FLIP_TONES[change], change),
    verdicts,
    plainLine(name, width),
  ];
  return page(
    [
      paint(headline.tone, plainLine(headline.words)),
      ...suiteCaveats(suite).map((line) => paint("warn", plainLine(line))),
    ],
    ...(showsRequests
      ? listed.map((each) => [plain(each.saw ?? ""), "", ...caseLines(each, screen)])
      : byMistake(listed).map(([mistake, cases]) => [
          paint("bold", `${plainLine(mistake)} (${cases.length})`),
          ...cases.flatMap((each) => caseLines(isUpdated ? { ...each, isRegression: false } : each, screen)),
        ])),
    known > 0
      ? [`  ${paint("warn", "!")} ${count(known, "known failure")}, as in the baseline. --verbose lists them.`]
      : [],
    flips.length > 0 ? ["  Also flipped since the baseline:"] : [],
    table(flips.map(({ name, was, now, change }) => flipRow(change, `${was ?? "none"} → ${now ?? "none"}`, name))),
    table(
      [heading, ...EXPECTED_ORDER.map((expected) => [expected, ...GOT_ORDER.map((got) => cell(expected, got))])],
      [1, 2, 3, 4],
    ),
    table(rateRows(suite)),
    table(kindRows(suite).map(([kind, wrong]) => [plainLine(kind, width), wrong])),
    comparison ? comparisonLines(comparison).map((line) => paint("bold", plainLine(line))) : [],
    table(
      comparison ? comparisonRows(comparison).map(({ change, verdicts, name }) => flipRow(change, verdicts, name)) : [],
    ),
    suiteFooter(suite).map((line) => paint("dim", plainLine(line))),
  );
}

export function caseTone({ isRegression, status, evidenceProblem }: CaseResult): Tone {
  if (isRegression) return "bad";
  return status === "pass" && !evidenceProblem ? "good" : "warn";
}

function caseLines(result: CaseResult, { paint, width }: Screen): string[] {
  const tone = caseTone(result);
  const mark = { bad: "✗", good: "✓" }[tone as string] ?? "!";
  const details = [caseOutcome(result), result.reason, result.evidenceProblem ?? ""].filter(Boolean);
  return [
    `  ${paint(tone, mark)} ${plainLine(result.name, width * 2)}  ${paint("dim", plainLine(result.place))}`,
    ...details.map((line) => `    ${plainLine(line, 400)}`),
  ];
}
