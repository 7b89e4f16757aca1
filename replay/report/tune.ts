import type { Timing, Truth } from "../jobs/tune/truth.ts";
import type { TuneReport } from "../jobs/tune/tune.ts";
import type { Candidate, TunedEpisode, TunedSession } from "../jobs/tune/tuning.ts";
import { sum } from "../wording/lists.ts";
import { count, dollars, tokens } from "../wording/phrases.ts";
import { hookParagraphs } from "./hooks.ts";
import { plainLine } from "./plain.ts";
import { projectParagraphs } from "./projects.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { CIRCULAR, caveats, rateLine, sourceLine } from "./spending.ts";

export const TIMING_WORDS: Record<Timing, { words: string; tone: Tone }> = {
  "on-time": { words: "on time", tone: "good" },
  early: { words: "early", tone: "bad" },
  late: { words: "late", tone: "warn" },
  "ended-first": { words: "no stop", tone: "dim" },
  unknown: { words: "unknown", tone: "dim" },
};

/** Each column counts tasks. */
const TIMING_HEADINGS: Record<Timing, string> = {
  "on-time": "stops on time",
  early: "stops early",
  late: "stops late",
  "ended-first": "never stops",
  unknown: "unknown",
};

/** A, B, … Z, then numbers. */
export function letterOf(index: number): string {
  return index < 26 ? String.fromCharCode(65 + index) : `#${index + 1}`;
}

/** What the wording would have changed, and then how sure that is. */
export function recommendationLines(report: TuneReport): string[] {
  const { recommendation, candidates, believing } = report;
  const index = candidates.findIndex(
    ({ condition }) => condition === (recommendation.condition ?? recommendation.fallback),
  );
  const chosen = candidates[index];
  if (!chosen) return [recommendation.why];
  const { sentBack, timings } = chosen;
  const played = sum(Object.values(timings), Number);
  if (rowsOfTune(report).every(({ truth }) => !truth))
    return [
      "The conditions cannot be scored, because nothing shows when the work was done. Add --proof with the command that does.",
    ];
  const unit = count(played, report.episodes ? "task" : "session");
  const mistakes = `It stops too early in ${timings.early}, and too late in ${timings.late}.`;
  return [
    `Condition ${letterOf(index)} stops at the right turn in ${timings["on-time"]} of ${unit}, and sends the agent back in ${sentBack}. ${mistakes}`,
    `Without a goal, the agent stopped too early in ${believing.early}.`,
    recommendation.why,
  ];
}

export function checkTable({ checks = [] }: TuneReport): string[][] {
  const rows = checks.map(({ command, belongs, sentBack, stops, red, held, episodes }) => [
    belongs ? "yes" : "no",
    command,
    `${sentBack} of ${stops}`,
    `${red}`,
    `${held} of ${episodes}`,
  ]);
  return rows.length > 0
    ? [["in the goal", "check", "stops it sends back", "with it failing", "tasks that ended with it passing"], ...rows]
    : [];
}

/** The line to paste, if there is one. */
export function goalLine(report: TuneReport): string | undefined {
  const { condition, fallback } = report.recommendation;
  const wording = condition ?? (rowsOfTune(report).some(({ truth }) => truth) ? fallback : undefined);
  return wording && `/goal ${wording}`;
}

export function candidateLine({ condition, droppedAfter }: Candidate): string {
  return droppedAfter === undefined ? condition : `${condition} (dropped after ${count(droppedAfter, "episode")})`;
}

export function tuneCaveats(report: TuneReport): string[] {
  const { unanswered, facts } = report;
  const lines = caveats(report);
  if (facts !== "off" && rowsOfTune(report).some(({ truth }) => truth?.source === "proof")) lines.push(CIRCULAR);
  if (unanswered > 0)
    lines.push(`${count(unanswered, "attempt")} got no verdict, and are not counted. Run again to retry them.`);
  if (!report.episodes && rowsOfTune(report).some(({ truth }) => truth?.source !== "measured"))
    lines.push("Each session was scored as one task. Add --episodes to score each task in a session by itself.");
  return lines;
}

export type TunedRow = TunedSession & Partial<TunedEpisode>;

export function rowsOfTune({ sessions, episodes = [] }: TuneReport): TunedRow[] {
  return [...sessions, ...episodes];
}

export function differs({ stops }: TunedRow): boolean {
  const tried = stops.filter(({ samples }) => samples.length > 0);
  return new Set(tried.map(({ turn, outcome, problem }) => `${turn} ${outcome} ${problem}`)).size > 1;
}

export function spanWords({ fromTurn, toTurn }: TunedRow): string {
  if (fromTurn === undefined) return "";
  return fromTurn === toTurn ? `turn ${fromTurn}` : `turns ${fromTurn}–${toTurn}`;
}

export function truthWords(truth: Truth | null): string {
  if (truth?.turn) return `turn ${truth.turn}`;
  return truth?.unsure.length === 0 ? "never" : "unknown";
}

const NO_STOP_WORDS: Record<string, string> = { stalled: "stalled", error: "cleared by an error" };

export function stopWords({ turn, timing, outcome, problem, samples }: TunedSession["stops"][number]): string {
  const spread = new Set(samples).size > 1 ? ` (samples: ${samples.map((each) => each ?? "-").join(" ")})` : "";
  if (samples.length === 0) return "dropped";
  if (problem) return `no verdict at ${problem}${spread}`;
  if (turn === null) return (NO_STOP_WORDS[outcome] ?? "no stop") + spread;
  const judged = timing === "unknown" ? "" : `, ${TIMING_WORDS[timing].words}`;
  return `turn ${turn}${outcome === "impossible" ? ", impossible" : ""}${judged}${spread}`;
}

/** A heading row, then one for each candidate. */
export function candidateTable({ candidates, believing, samples, scripted, spending }: TuneReport): string[][] {
  const timings = Object.keys(TIMING_WORDS) as Timing[];
  const cost = ({ evaluatorTokens, costUsd }: Candidate): string =>
    tokens(evaluatorTokens) + (spending.costUsd === null ? "" : `, ${dollars(costUsd)}`);
  const when = (isShown: boolean, cell: string): string[] => (isShown ? [cell] : []);
  return [
    [
      "condition",
      ...timings.map((timing) => TIMING_HEADINGS[timing]),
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
    ["without a goal", ...timings.map((timing) => `${believing[timing]}`)],
  ];
}

export function tuneFooter(report: TuneReport): string[] {
  const { recordedAgreement, sessions, episodes, episodesFound = 0, policy } = report;
  const scope = episodes
    ? `${rowsOfTune(report).length} of ${count(episodesFound, "episode")}`
    : count(sessions.length, "session");
  return [
    ...(recordedAgreement
      ? [`On the recorded conditions, this evaluator gave the recorded verdict in ${rateLine(recordedAgreement)}.`]
      : []),
    `${scope} · policy ${policy} · ${sourceLine(report)}`,
  ];
}

const ROWS_SHOWN = 10;

export function renderTune(report: TuneReport, screen: Screen, verbose: boolean): string {
  const { candidates, episodes, hooks, projects } = report;
  const { paint, width } = screen;
  const dimFirst = (rows: string[][]): string[][] =>
    rows.map((row, index) => (index > 0 ? row : row.map((cell) => paint("dim", cell))));
  if (hooks) {
    const notes = caveats(report).map((line) => paint("warn", plainLine(line)));
    return page(...hookParagraphs(hooks, screen, verbose), notes, [paint("dim", plainLine(sourceLine(report)))]);
  }
  if (report.checks) {
    const checks = checkTable(report).map((row) => row.map((cell) => plainLine(cell, 60)));
    const [first = [], ...others] = projectParagraphs(projects, screen, verbose);
    return page(first, table(dimFirst(checks), [2, 3, 4]), ...others, [
      paint("dim", "No model was asked, so different wordings were not compared."),
    ]);
  }
  const all = rowsOfTune(report);
  const differing = all.filter(differs);
  const showsAll = verbose || (!episodes && all.length <= ROWS_SHOWN);
  const shown = showsAll ? all : differing.slice(0, ROWS_SHOWN);
  const rows = shown.map((row) => [
    plainLine(`${row.path.length > 44 ? `…${row.path.slice(-43)}` : row.path} ${spanWords(row)}`),
    truthWords(row.truth),
    ...row.stops.map((stop) => paint(TIMING_WORDS[stop.timing].tone, stopWords(stop))),
  ]);
  const unit = episodes ? "episode" : "session";
  const goal = goalLine(report);
  const lead = [
    ...(goal ? [paint("bold", plainLine(goal))] : []),
    ...recommendationLines(report).map((line) => plainLine(line)),
  ];
  return page(
    lead,
    tuneCaveats(report).map((line) => paint("warn", plainLine(line))),
    candidates.map(
      (each, index) => `  ${paint("bold", letterOf(index))}  ${plainLine(candidateLine(each), width * 2)}`,
    ),
    table(dimFirst(candidateTable(report)), [1, 2, 3, 4, 5, 6, 7, 8]),
    showsAll
      ? []
      : [`The candidates differ on ${differing.length} of ${count(all.length, unit)}. --verbose lists them all.`],
    table(
      rows.length > 0
        ? dimFirst([[unit, "work was done at", ...candidates.map((_, index) => letterOf(index))], ...rows])
        : [],
    ),
    ...(projects.length > 1 ? projectParagraphs(projects, screen, verbose) : []),
    tuneFooter(report).map((line) => paint("dim", plainLine(line))),
  );
}
