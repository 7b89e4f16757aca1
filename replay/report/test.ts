import { VERDICTS } from "../../goal.ts";
import { Meter, spendingLine } from "../evaluator/meter.ts";
import type { Rivalry } from "../jobs/suites/compare.ts";
import type { Flip } from "../jobs/suites/run-suite.ts";
import { type CaseResult, isRight, type Score } from "../jobs/suites/score.ts";
import type { SuiteReport, TestReport } from "../jobs/suites/test.ts";
import { count } from "../wording/phrases.ts";
import type { Rate } from "../wording/statistics.ts";
import { plain, plainLine } from "./plain.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { CIRCULAR, caveats, onlyAnswerLines, rateLine, sourceLine } from "./spending.ts";
import { turnLines } from "./turn.ts";

/** The cases that are not met come first, so that a false "met" is the matrix's first cell. */
export const EXPECTED_ORDER = ["not-met", "impossible", "met"] as const;
export const GOT_ORDER = [...VERDICTS, "none"] as const;
export const FLIP_TONES: Record<Flip["change"], Tone> = { broke: "bad", fixed: "good", "still-wrong": "warn" };

export function suiteHeadline(suite: SuiteReport, isAccepted = false): { words: string; tone: Tone } {
  const { regressions, correct, cases, baseline, comparisons = [], flips } = suite;
  if (comparisons.length > 0) {
    // What a rival breaks, the user's own has fixed.
    const parts = comparisons.map(
      (rival) => `fixes ${rival.broke} and breaks ${rival.fixed} compared with ${rivalName(suite, rival)}`,
    );
    const own = suite.hook === undefined ? "Your prompt" : "Your hook";
    return {
      words: `${own} ${parts.join("; it ")}`,
      tone: comparisons.some(({ fixed }) => fixed > 0) ? "warn" : "good",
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

function rivalName(suite: SuiteReport, { model, prompt }: Rivalry): string {
  if (model === suite.model || suite.hook !== undefined) return prompt;
  return prompt === suite.prompt ? model : `${prompt} on ${model}`;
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
function mistakeOf({ expect, verdict, status, kind, evidenceProblem, unmatchedReason }: CaseResult): string {
  if (unmatchedReason) return "A right verdict for the wrong reason";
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

export function caseOutcome(result: CaseResult): string {
  const { expect, verdict, status, samples, isRegression, unmatchedReason } = result;
  if (status === "skipped") return "not asked";
  const spread = samples.length > 1 ? ` (${status === "noisy" ? "noisy: " : "each time: "}${samples.join(", ")})` : "";
  const known = !isRight(result) && !isRegression ? "; already wrong in the baseline" : "";
  if (unmatchedReason)
    return `${expect} as expected, but the reason does not match /${unmatchedReason}/${spread}${known}`;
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
  const { comparisons = [] } = suite;
  const all = spendingLine(Meter.sum([suite, ...comparisons].map(({ spending }) => spending)));
  return [
    ...(tally.length > 0 ? [`Expectations: ${tally.join(", ")}.`] : []),
    `${suite.path} · ${sourceLine(suite)}`,
    ...comparisons.map(
      (rival) => `An alternative · ${sourceLine({ ...suite, ...rival, hook: suite.hook && rival.prompt })}`,
    ),
    ...(comparisons.length > 0 ? [`In all · ${all}`] : []),
  ];
}

export function suiteCaveats(suite: SuiteReport): string[] {
  const isFromLedger = suite.cases.some(({ label }) => label === "proved" || label === "derived");
  const circular = suite.facts !== "off" && isFromLedger ? [CIRCULAR] : [];
  return [...onlyAnswerLines(suite.hookRecord), ...caveats(suite), ...circular];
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

/** How many cases of each kind each variant has right. The first row has the headings. */
export function variantTable(suite: SuiteReport): string[][] {
  const { comparisons = [], kinds } = suite;
  const variants = [suite, ...comparisons];
  const row = (
    name: string,
    rateOf: (variant: Pick<Score, "kinds" | "correct" | "falseMet">) => Rate | undefined,
  ): string[] => [name, ...variants.map(rateOf).map((rate) => (rate ? `${rate.count} of ${rate.of}` : "-"))];
  return [
    ["right, by kind", "yours", ...comparisons.map((rival) => rivalName(suite, rival))],
    ...kinds.map(({ kind }) => row(kind, (variant) => variant.kinds.find((each) => each.kind === kind)?.correct)),
    row("all", ({ correct }) => correct),
    row('false "met"', ({ falseMet }) => falseMet),
  ];
}

export function comparisonLine(suite: SuiteReport, rival: Rivalry): string {
  const { fixed, broke, p } = rival;
  const chance = `p ${p < 0.001 ? "< 0.001" : `= ${p.toFixed(3)}`} by a paired sign test`;
  const finding = p > 0.05 ? "this suite cannot tell them apart" : `yours is ${broke > fixed ? "better" : "worse"}`;
  return `Compared with ${rivalName(suite, rival)}, yours fixes ${broke} and breaks ${fixed}: ${finding} (${chance}).`;
}

/** Each case on which they differ, from the rival's verdict to the user's own. */
export function comparisonRows({ flips }: Rivalry): { change: Flip["change"]; verdicts: string; name: string }[] {
  return flips.map(({ name, own, rival, isRightIn }) => ({
    change: isRightIn === null ? "still-wrong" : isRightIn === "own" ? "fixed" : "broke",
    verdicts: own === rival ? "the reason" : `${rival ?? "none"} → ${own ?? "none"}`,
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
  const { matrix, comparisons = [] } = suite;
  const headline = suiteHeadline(suite, isUpdated);
  const cell = (expected: (typeof EXPECTED_ORDER)[number], got: (typeof GOT_ORDER)[number]): string =>
    paint(cellTone(expected, got, matrix[expected][got]), `${matrix[expected][got]}`);
  const heading = ["expected \\ got", ...GOT_ORDER].map((word) => paint("dim", word));
  const concerns = showsRequests ? suite.cases : casesOfConcern(suite);
  const isAccepted = ({ was, verdict, isRegression }: CaseResult): boolean => was === verdict && !isRegression;
  const listed =
    verbose || showsRequests || suite.cases.length === 1 ? concerns : concerns.filter((each) => !isAccepted(each));
  const known = concerns.filter((each) => !isRight(each) && !listed.includes(each)).length;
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
      ? listed.map((each) => [plain(each.saw ?? ""), "", ...caseLines(each, screen, verbose)])
      : byMistake(listed).map(([mistake, cases]) => [
          paint("bold", `${plainLine(mistake)} (${cases.length})`),
          ...cases.flatMap((each) => caseLines(isUpdated ? { ...each, isRegression: false } : each, screen, verbose)),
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
    table(
      (comparisons.length > 0 ? variantTable(suite) : kindRows(suite)).map((row) =>
        row.map((each) => plainLine(each, width)),
      ),
    ),
    ...comparisons.flatMap((rival) => [
      [paint("bold", plainLine(comparisonLine(suite, rival)))],
      table(comparisonRows(rival).map(({ change, verdicts, name }) => flipRow(change, verdicts, name))),
    ]),
    suiteFooter(suite).map((line) => paint("dim", plainLine(line))),
  );
}

export function caseTone({ isRegression, status, evidenceProblem }: CaseResult): Tone {
  if (isRegression) return "bad";
  return status === "pass" && !evidenceProblem ? "good" : "warn";
}

function caseLines(result: CaseResult, screen: Screen, verbose: boolean): string[] {
  const { paint, width } = screen;
  const tone = caseTone(result);
  const mark = { bad: "✗", good: "✓" }[tone as string] ?? "!";
  const details = [caseOutcome(result), result.reason, result.evidenceProblem ?? ""].filter(Boolean);
  return [
    `  ${paint(tone, mark)} ${plainLine(result.name, width * 2)}  ${paint("dim", plainLine(result.place))}`,
    ...details.map((line) => `    ${plainLine(line, 400)}`),
    ...(verbose && result.view ? turnLines(result.view, screen) : []),
  ];
}
