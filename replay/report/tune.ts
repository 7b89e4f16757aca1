import type { ComparedStop } from "../jobs/tune/stops.ts";
import type { Timing, Truth } from "../jobs/tune/truth.ts";
import type { TuneReport } from "../jobs/tune/tune.ts";
import type { TunedEpisode, TunedSession } from "../jobs/tune/tuning.ts";
import { sum } from "../wording/lists.ts";
import { count } from "../wording/phrases.ts";
import {
  answerLines,
  comparisonNotes,
  comparisonTable,
  hookDifferences,
  hookHeadline,
  legendOfRows,
  letterOf,
  mistakesOfRow,
  rowLabels,
  type StopGroup,
  stopLine,
} from "./comparison.ts";
import { plainLine } from "./plain.ts";
import { projectParagraphs, projectTitle } from "./projects.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { agreementLines, CIRCULAR, caveats, onlyAnswerLines, rateLine, sourceLine } from "./spending.ts";
import { shortTurnLines, turnLines } from "./turn.ts";

export const TIMING_WORDS: Record<Timing, { words: string; tone: Tone }> = {
  "on-time": { words: "on time", tone: "good" },
  early: { words: "early", tone: "bad" },
  late: { words: "late", tone: "warn" },
  "ended-first": { words: "no stop", tone: "dim" },
  unknown: { words: "unknown", tone: "dim" },
};

/** Where a model has compared conditions: the one that won, or that none did. */
function recommendationLines(report: TuneReport): string[] {
  const { recommendation, candidates, believing } = report;
  const index = candidates.findIndex(
    ({ condition }) => condition === (recommendation.condition ?? recommendation.fallback),
  );
  const chosen = candidates[index];
  if (!chosen) return [recommendation.why];
  if (rowsOfTune(report).every(({ truth }) => !truth))
    return [
      "The conditions cannot be scored, because nothing shows when the work was done. Add --proof with the command that does.",
    ];
  if (recommendation.condition === null) return [recommendation.why];
  const tasks = count(sum(Object.values(chosen.timings), Number), report.episodes ? "task" : "session");
  return [
    `Use ${letterOf(index)}. It ends ${chosen.timings["on-time"]} of ${tasks} at the right turn. Without a goal, ${believing.early} ended too early.`,
    recommendation.why,
  ];
}

/** Each hook's name in a sentence. */
function hookNames({ hooks = [] }: TuneReport): string[] {
  return hooks.map((_, index) => (hooks.length > 1 ? `Hook ${index + 1}` : "The hook"));
}

/** What must be known before the table is read. */
export function tuneWarnings(report: TuneReport): string[] {
  return (report.hooks ?? []).flatMap((hook, index) => onlyAnswerLines(hook, hookNames(report)[index]));
}

/** What the table comes to. */
export function tuneConclusions(report: TuneReport): string[] {
  const { hooks = [], comparison, candidates, recommendation } = report;
  const ofHooks = hooks.flatMap((hook, index) => {
    const scope = hook.stops > (comparison[0]?.stops ?? 0) ? ", over all the projects, " : " ";
    return [`${hookNames(report)[index]}${scope}${hookHeadline(hook)}`, ...agreementLines(hook)];
  });
  if (candidates.length > 0) return [...recommendationLines(report), ...ofHooks];
  return recommendation.condition === null ? [...ofHooks, recommendation.why] : ofHooks;
}

export function tuneCaveats(report: TuneReport): string[] {
  const { unanswered, facts } = report;
  const lines = caveats(report);
  if (facts !== "off" && rowsOfTune(report).some(({ truth }) => truth?.source === "proof")) lines.push(CIRCULAR);
  if (report.candidates.length === 0) return lines;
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

export function tuneFooter(report: TuneReport): string[] {
  const { recordedAgreement, sessions, episodes, episodesFound = 0, policy } = report;
  if (report.candidates.length === 0) return [sourceLine(report)];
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
const STOPS_SHOWN = 2;

export function renderTune(report: TuneReport, screen: Screen, verbose: boolean): string {
  const { paint } = screen;
  const painted = (tone: Tone, lines: string[]): string[] => lines.map((line) => paint(tone, plainLine(line)));
  const [above = [], headings = [], ...rows] = comparisonTable(report);
  const dimmed = [above, headings].map((row) => row.map((cell) => paint("dim", cell)));
  const others = report.projects.filter(({ project }) => project !== report.project.project);
  return page(
    painted("warn", tuneWarnings(report)),
    painted("bold", [projectTitle(report.project)]),
    table([...dimmed, ...rows], [...headings.keys()].slice(1)),
    table(legendOfRows(report).map(([label, text]) => [paint("bold", label), paint("info", plainLine(text))])),
    painted("bold", tuneConclusions(report)),
    [...painted("dim", comparisonNotes(report)), ...painted("warn", tuneCaveats(report))],
    ...mistakeParagraphs(report, screen, verbose),
    ...(report.candidates.length > 0 ? taskParagraphs(report, screen, verbose) : []),
    ...(others.length > 0 && !report.hooks
      ? projectParagraphs(report.projects, screen, verbose).slice(
          report.project.project === report.projects[0]?.project ? 1 : 0,
        )
      : []),
    painted("dim", tuneFooter(report)),
  );
}

/** A hook's first mistakes, in short. With `verbose`, every stop at which any candidate was wrong, in full and once. */
function mistakeParagraphs(report: TuneReport, screen: Screen, verbose: boolean): string[][] {
  const { comparison, stops } = report;
  const linesOf = (stop: ComparedStop, isWanted: (index: number) => boolean): string[] => [
    `  ${plainLine(stopLine(stop))}`,
    ...answerLines(report, stop, isWanted).map(
      (line) => `    ${plainLine(line, verbose ? Infinity : screen.width - 4)}`,
    ),
    ...(stop.view ? (verbose ? turnLines : shortTurnLines)(stop.view, screen) : []),
  ];
  const listed = ({ title, stops: some }: StopGroup, isWanted: (index: number) => boolean): string[] => [
    `${plainLine(title)}: ${some.length}`,
    ...(verbose ? some : some.slice(0, STOPS_SHOWN)).flatMap((stop) => linesOf(stop, isWanted)),
    ...(some.length > STOPS_SHOWN && !verbose ? [`  ⋮ ${some.length - STOPS_SHOWN} more; --verbose shows them`] : []),
  ];
  const isHook = (index: number): boolean => comparison[index]?.kind === "hook";
  const differences = hookDifferences(report).map((group) => listed(group, isHook));
  if (verbose) {
    const wrong = new Set(
      comparison.flatMap((_, index) => mistakesOfRow(report, index)).flatMap((group) => group.stops),
    );
    const all = { title: "Stops at which a candidate was wrong", stops: stops.filter((stop) => wrong.has(stop)) };
    return [...differences, listed(all, () => true)];
  }
  const mistakes = [...comparison.keys()]
    .filter(isHook)
    .flatMap((index) =>
      mistakesOfRow(report, index).map((group) =>
        listed({ ...group, title: `${rowLabels(report)[index]}: ${group.title}` }, (each) => each === index),
      ),
    );
  return [...differences, ...mistakes];
}

/** Where each condition that a model judged would have ended each task. */
function taskParagraphs(report: TuneReport, { paint }: Screen, verbose: boolean): string[][] {
  const all = rowsOfTune(report);
  const differing = all.filter(differs);
  const showsAll = verbose || (!report.episodes && all.length <= ROWS_SHOWN);
  const rows = (showsAll ? all : differing.slice(0, ROWS_SHOWN)).map((row) => [
    plainLine(`${row.path.length > 44 ? `…${row.path.slice(-43)}` : row.path} ${spanWords(row)}`),
    truthWords(row.truth),
    ...row.stops.map((stop) => paint(TIMING_WORDS[stop.timing].tone, stopWords(stop))),
  ]);
  const unit = report.episodes ? "episode" : "session";
  const headings = [unit, "work was done at", ...report.candidates.map((_, index) => letterOf(index))];
  return [
    showsAll
      ? []
      : [`The conditions differ on ${differing.length} of ${count(all.length, unit)}. --verbose lists them all.`],
    table(rows.length > 0 ? [headings.map((cell) => paint("dim", cell)), ...rows] : []),
  ];
}
