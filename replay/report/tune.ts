import type { Timing, Truth } from "../tune/truth.ts";
import type { Candidate, TunedSession, TuneReport } from "../tune/tune.ts";
import { count, dollars, tokens } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { caveats, rateLine, sourceLine } from "./spending.ts";

export const TIMING_WORDS: Record<Timing, { words: string; tone: Tone }> = {
  "on-time": { words: "on time", tone: "good" },
  early: { words: "early", tone: "bad" },
  late: { words: "late", tone: "warn" },
  "ended-first": { words: "recording ended first", tone: "dim" },
  unknown: { words: "unknown", tone: "dim" },
};

/** A, B, … Z, then numbers. */
export function letterOf(index: number): string {
  return index < 26 ? String.fromCharCode(65 + index) : `#${index + 1}`;
}

export function recommendationLine({ recommendation: { condition, why }, candidates }: TuneReport): string {
  const index = candidates.findIndex((candidate) => candidate.condition === condition);
  return index < 0 ? why : `Use ${letterOf(index)}. ${why}`;
}

export function tuneCaveats(report: TuneReport): string[] {
  const unanswered = `${count(report.unanswered, "trial")} got no verdict, and count for nothing. Run again to ask for them.`;
  return report.unanswered > 0 ? [...caveats(report), unanswered] : caveats(report);
}

export function truthWords(truth: Truth | null): string {
  if (!truth) return "unknown";
  return truth.turn === null ? (truth.unsure.length > 0 ? "unknown" : "never") : `turn ${truth.turn}`;
}

export function stopWords({ turn, timing, outcome, problem, samples }: TunedSession["stops"][number]): string {
  const spread = new Set(samples).size > 1 ? ` (samples: ${samples.map((each) => each ?? "-").join(" ")})` : "";
  if (problem) return `no verdict at ${problem}${spread}`;
  if (turn === null)
    return (
      (outcome === "stalled" ? "stalled" : outcome === "error" ? "cleared by an error" : "the recording ended first") +
      spread
    );
  const judged = timing === "unknown" ? "" : `, ${TIMING_WORDS[timing].words}`;
  return `turn ${turn}${outcome === "impossible" ? ", impossible" : ""}${judged}${spread}`;
}

/** A heading row, then one for each candidate. */
export function candidateTable({ candidates, samples, scripted, spending }: TuneReport): string[][] {
  const timings = Object.keys(TIMING_WORDS) as Timing[];
  const cost = ({ evaluatorTokens, costUsd }: Candidate): string =>
    tokens(evaluatorTokens) + (spending.costUsd === null ? "" : `, ${dollars(costUsd)}`);
  const when = (isShown: boolean, cell: string): string[] => (isShown ? [cell] : []);
  return [
    [
      "",
      ...timings.map((timing) => TIMING_WORDS[timing].words.replace("recording ", "")),
      "agent spent",
      ...when(!scripted, "evaluator spent"),
      ...when(samples > 1, "samples agree"),
    ],
    ...candidates.map((candidate, index) => [
      letterOf(index),
      ...timings.map((timing) => `${candidate.timings[timing]}`),
      tokens(candidate.agentTokens),
      ...when(!scripted, cost(candidate)),
      ...when(samples > 1, `${candidate.agreement.count} of ${candidate.agreement.of}`),
    ]),
  ];
}

export function tuneFooter(report: TuneReport): string[] {
  const { recordedAgreement, sessions, policy } = report;
  return [
    ...(recordedAgreement
      ? [`On the recorded conditions, this evaluator gave the recorded verdict in ${rateLine(recordedAgreement)}.`]
      : []),
    `${count(sessions.length, "session")} · policy ${policy} · ${sourceLine(report)}`,
  ];
}

export function renderTune(report: TuneReport, { paint, width }: Screen): string {
  const { candidates, sessions, recommendation } = report;
  const dimFirst = (rows: string[][]): string[][] =>
    rows.map((row, index) => (index > 0 ? row : row.map((cell) => paint("dim", cell))));
  const bySession = sessions.map(({ path, truth, stops }) => [
    plainLine(path.length > 44 ? `…${path.slice(-43)}` : path),
    truthWords(truth),
    ...stops.map((stop) => paint(TIMING_WORDS[stop.timing].tone, stopWords(stop))),
  ]);
  return page(
    [
      paint(recommendation.condition === null ? "warn" : "good", recommendationLine(report)),
      ...tuneCaveats(report).map((line) => paint("warn", plainLine(line))),
    ],
    candidates.map(({ condition }, index) => `  ${paint("bold", letterOf(index))}  ${plainLine(condition, width * 2)}`),
    table(dimFirst(candidateTable(report)), [1, 2, 3, 4, 5, 6, 7, 8]),
    table(dimFirst([["session", "held at", ...candidates.map((_, index) => letterOf(index))], ...bySession])),
    tuneFooter(report).map((line) => paint("dim", plainLine(line))),
  );
}
