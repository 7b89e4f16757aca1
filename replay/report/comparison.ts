// `tune`'s table, and the stops behind its counts, for the terminal and the page alike.

import { mistakeAt, WORK_WORDS } from "../audit/standard.ts";
import { LET_THROUGH } from "../evaluator/hooks/command-hook.ts";
import type { ComparisonRow, HookReplay } from "../jobs/tune/comparison.ts";
import type { ComparedStop } from "../jobs/tune/stops.ts";
import type { TuneReport } from "../jobs/tune/tune.ts";
import type { Candidate } from "../jobs/tune/tuning.ts";
import { count, dollars, duration, tokens } from "../wording/phrases.ts";

type Column = [
  above: string,
  heading: string,
  cell: (row: ComparisonRow, candidate?: Candidate) => string | number | undefined,
];

const FACT_COLUMNS: Column[] = [
  ["", "stops", ({ stops }) => stops],
  ["red or unchecked,", "sent back", ({ byWork }) => byWork.red.sentBack + byWork.unchecked.sentBack],
  ["red or unchecked,", "let through", ({ byWork }) => byWork.red.letThrough + byWork.unchecked.letThrough],
  ["tests passed,", "sent back", ({ byWork }) => byWork.checked.sentBack],
  ["no change,", "sent back", ({ byWork }) => byWork["no-change"].sentBack],
  ["waiting", "added", ({ addedMs }) => (addedMs === null ? "unknown" : addedMs === 0 ? "none" : duration(addedMs))],
];
const TIMING_HEADINGS = {
  "on-time": "on time",
  early: "early",
  late: "late",
  "ended-first": "never",
  unknown: "unknown",
};

/** A, B, … Z, then numbers. */
export function letterOf(index: number): string {
  return index < 26 ? String.fromCharCode(65 + index) : `#${index + 1}`;
}

/** The short name of each row. */
export function rowLabels({ comparison }: TuneReport): string[] {
  return comparison.map((row) => {
    const alike = comparison.filter(({ kind }) => kind === row.kind);
    if (row.kind === "condition") return letterOf(alike.indexOf(row));
    if (row.kind === "hook") return alike.length > 1 ? `hook ${alike.indexOf(row) + 1}` : "hook";
    return row.kind === "none" ? row.name : row.kind;
  });
}

/** Two rows of headings, and then one for each candidate. */
export function comparisonTable(report: TuneReport): string[][] {
  const { comparison, candidates } = report;
  const errors: Column[] = comparison.some((row) => row.errors > 0) ? [["hook", "failed", (row) => row.errors]] : [];
  const columns = [...FACT_COLUMNS, ...errors, ...(candidates.length > 0 ? modelColumns(report) : [])];
  const labels = rowLabels(report);
  const rows = comparison.map((row, index) => {
    const candidate = candidates.find(({ condition }) => row.isJudgedByModel && condition === row.name);
    return [labels[index] ?? "", ...columns.map(([, , cell]) => `${cell(row, candidate) ?? "-"}`)];
  });
  return [["", ...columns.map(([above]) => above)], ["", ...columns.map(([, heading]) => heading)], ...rows];
}

/** These count tasks, and not stops. */
function modelColumns({ believing, samples, scripted, spending }: TuneReport): Column[] {
  const timings = (Object.keys(TIMING_HEADINGS) as (keyof typeof TIMING_HEADINGS)[]).map(
    (timing): Column => [
      "ends",
      TIMING_HEADINGS[timing],
      ({ kind }, candidate) => (kind === "none" ? believing : candidate?.timings)?.[timing],
    ],
  );
  const cost = ({ evaluatorTokens, costUsd }: Candidate): string =>
    tokens(evaluatorTokens) + (spending.costUsd === null ? "" : `, ${dollars(costUsd)}`);
  const agent: Column = ["agent", "spent", (_, candidate) => candidate && tokens(candidate.agentTokens)];
  const evaluator: Column = ["evaluator", "spent", (_, candidate) => candidate && cost(candidate)];
  const agreement: Column = [
    "samples",
    "agree",
    (_, candidate) => candidate && `${candidate.agreement.count} of ${candidate.agreement.of}`,
  ];
  return [...timings, agent, ...(scripted ? [] : [evaluator]), ...(samples > 1 ? [agreement] : [])];
}

/** Each row's label, with the line to paste or the hook's path. */
export function legendOfRows(report: TuneReport): [label: string, text: string][] {
  const labels = rowLabels(report);
  return report.comparison.flatMap(({ kind, name, isJudgedByModel }, index): [string, string][] => {
    const { droppedAfter } = report.candidates.find(({ condition }) => isJudgedByModel && condition === name) ?? {};
    const dropped = droppedAfter === undefined ? "" : ` (dropped after ${count(droppedAfter, "episode")})`;
    return kind === "none" ? [] : [[labels[index] ?? "", kind === "hook" ? name : `/goal ${name}${dropped}`]];
  });
}

/** How to read the table. */
export function comparisonNotes({ comparison, checkTimes }: TuneReport): string[] {
  const [none] = comparison;
  const unscored = none ? none.byWork["partly-checked"].letThrough + none.byWork.unknown.letThrough : 0;
  const times = checkTimes.map(({ check, runs, medianMs, longestMs }) =>
    medianMs === null
      ? `${check} was never timed`
      : `${check}, ${duration(medianMs)} (at most ${duration(longestMs ?? 0)} in ${count(runs, "run")})`,
  );
  return [
    ...(unscored > 0 ? [`Partly checked or unknown, and so in no column: ${count(unscored, "stop")}.`] : []),
    ...(times.length > 0
      ? [`Waiting counts one run of each check that is due, at its median time: ${times.join("; ")}.`]
      : []),
    ...(comparison.some(({ isJudgedByModel }) => isJudgedByModel)
      ? [
          'A model is asked only until its first "met" in a task, so its rows may have fewer stops. The "ends" columns count tasks.',
        ]
      : []),
  ];
}

export function hookHeadline({ scored, wrong, errors, turns }: HookReplay): string {
  const missed = turns.filter((stop) => stop.right === "sent-back" && mistakeAt(stop, stop.answer)).length;
  const how =
    wrong > 0 ? `: it let ${missed} through that needed more work, and sent ${wrong - missed} back for nothing` : "";
  const failed = errors > 0 ? ` It failed at ${count(errors, "stop")}, where the client lets the turn end.` : "";
  return `was wrong at ${wrong} of the ${count(scored, "stop")} that ${scored === 1 ? "has" : "have"} a right answer${how}.${failed}`;
}

export interface StopGroup {
  title: string;
  stops: ComparedStop[];
}

/** The stops at which the row `index` failed or was wrong, by the kind of mistake. Red ones come first. */
export function mistakesOfRow({ stops }: TuneReport, index: number): StopGroup[] {
  const titleOf = (stop: ComparedStop): string | undefined => {
    const { answer } = stop.answers[index] ?? {};
    return answer === "error" ? "the hook failed" : answer && mistakeAt(stop, answer);
  };
  const order = Object.keys(WORK_WORDS);
  const worstFirst = stops.toSorted((a, b) => order.indexOf(a.work) - order.indexOf(b.work));
  return [...Map.groupBy(worstFirst, titleOf)].flatMap(([title, some]) => (title ? [{ title, stops: some }] : []));
}

/** For each later hook, the stops at which it answers otherwise than the first. */
export function hookDifferences({ comparison, stops }: TuneReport): StopGroup[] {
  const [first = 0, ...others] = comparison.flatMap(({ kind }, index) => (kind === "hook" ? [index] : []));
  return others.map((index) => ({
    title: `Where ${comparison[index]?.name} differs from ${comparison[first]?.name}`,
    stops: stops.filter(({ answers }) => answers[index]?.answer !== answers[first]?.answer),
  }));
}

export function stopLine({ path, turn, work }: ComparedStop): string {
  return `${path}, turn ${turn} (${work.replace("-", " ")})`;
}

/** What each of these rows said at a stop. */
export function answerLines(
  report: TuneReport,
  { answers }: ComparedStop,
  isWanted: (index: number) => boolean,
): string[] {
  const labels = rowLabels(report);
  return answers.flatMap((each, index) => {
    if (!each || index === 0 || !isWanted(index)) return [];
    return [
      `${labels[index]}: ${each.answer.replace("-", " ")}${each.reason && each.reason !== LET_THROUGH ? `. ${each.reason}` : ""}`,
    ];
  });
}
