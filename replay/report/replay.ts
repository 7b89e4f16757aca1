import type { ReplayedSession } from "../jobs/replay/replay-report.ts";
import { concernOf, outcomeCounts, type ReplayReport, worstFirst } from "../jobs/replay/replay-report.ts";
import { afterTurn } from "../ledger/proof.ts";
import type { Outcome } from "../playback/outcome.ts";
import type { GoalReport } from "../playback/played-goal.ts";
import type { TimelineEvent } from "../playback/timeline.ts";
import { count, shellWord, tokens } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { clockTime, gapsSentence, notesOn, OUTCOME_TONES, type Row, rowsOf, toolList, verdictOn } from "./rows.ts";
import { page, type Screen, table, widthOf } from "./screen.ts";
import { turnLines } from "./turn.ts";

export interface ReplayView {
  screen: Screen;
  /** Show every turn, and long text in full. */
  verbose: boolean;
  paths: string[];
  /** The flags to repeat in a command that opens one session. */
  flags: string[];
}

const LONGEST_UNFOLDED = 24;
const KEPT_AROUND_FOLD = 6;
const WORST_SHOWN = 20;
const TOOLS_WIDTH = 28;

export function renderReplay(report: ReplayReport, view: ReplayView): string {
  const [only, another] = report.sessions;
  return only && !another ? renderSession(only, view) : renderHistory(report, view);
}

function renderSession(session: ReplayedSession, view: ReplayView): string {
  const { paint } = view.screen;
  const about = [
    plainLine(session.path),
    session.format,
    count(session.turns, "turn"),
    count(session.toolCalls, "tool call"),
  ];
  const footer = (more: string[]): string[] =>
    [[...about, ...more].join(" · "), ...gapsSentence(session.lacks)].map((line) => paint("dim", line));
  if (session.goals.length > 0) {
    const unplayed = session.timeline.filter(({ type }) => type === "turn").length;
    const more = [
      ...(unplayed > 0 ? [`${count(unplayed, "turn")} not played under a goal`] : []),
      `policy ${plainLine(session.policy)}`,
    ];
    return page(
      ...session.goals.flatMap((goal) => renderGoal(goal, session, view)),
      spinLines(session, view.screen),
      footer(more),
    );
  }
  const totals = [count(session.turns, "turn"), ...(session.tokens > 0 ? [tokens(session.tokens)] : [])].join(" · ");
  const path = shellWord(plainLine(session.path));
  const condition = shellWord(plainLine(session.suggestion ?? "the task is done"));
  const { condition: recommended, why = "", effect } = session.recommendation ?? {};
  return page(
    [`${paint("bold", "No goal was set in this session")} · ${totals}`],
    renderTimeline(session.timeline, session, new Set(), view),
    proofSummary(session),
    spinLines(session, view.screen),
    [
      `To see whether its work was checked:    ${paint("info", `goal.ts audit ${path}`)}`,
      `To see where a goal would have stopped: ${paint("info", `goal.ts replay ${path} --condition ${condition}`)}`,
    ],
    recommended && effect?.stops ? [paint("info", `/goal ${plainLine(recommended)}`), plainLine(why)] : [],
    footer([]),
  );
}

function renderGoal(goal: GoalReport, session: ReplayedSession, view: ReplayView): string[][] {
  const { paint, width } = view.screen;
  const condition = paint("bold", `◎ ${plainLine(goal.condition, view.verbose ? Infinity : width * 2)}`);
  const outcome = paint(verdictOn(goal).tone, verdictOn(goal).words);
  const gap = Math.min(width, 100) - widthOf(condition) - widthOf(outcome);
  const notable = new Set([...goal.findings.map(({ turn }) => turn), goal.parting?.turn, goal.overrun?.heldAtTurn]);
  return [
    gap >= 2 ? [condition + " ".repeat(gap) + outcome] : [condition, `  ${outcome}`],
    renderTimeline(goal.timeline, { proof: goal.proof ?? session.proof }, notable, view),
    notesOn(goal, session).map(({ mark, tone, detail }) => `  ${paint(tone, mark)} ${plainLine(detail)}`),
  ];
}

function renderTimeline(
  timeline: TimelineEvent[],
  { proof }: Pick<ReplayedSession, "proof">,
  notable: Set<unknown>,
  { screen, verbose }: ReplayView,
): string[] {
  const { paint, width } = screen;
  const start = Date.parse(timeline[0]?.at ?? "");
  const rows = verbose ? rowsOf(timeline) : fold(rowsOf(timeline), notable);
  const lines = table(
    rows.map(({ at, work, mark, tone }) => [
      paint("dim", at ? clockTime(Date.parse(at) - start) : ""),
      work ? `turn ${work.turn}` : "",
      work ? plainLine(toolList(work.tools), verbose ? Infinity : TOOLS_WIDTH) : "",
      work && proof ? paint("dim", `proof ${afterTurn(proof, work.turn)?.standing}`) : "",
      paint(tone, mark),
      "|",
    ]),
    [0],
  );
  return lines.flatMap((line, index) => {
    const { detail = "", event, work } = rows[index] ?? {};
    // An error's words are the only clue to it, so they are not cut to the screen.
    const isError = event?.type === "end" || event?.type.endsWith("error");
    const room = isError ? 240 : Math.max(40, width - widthOf(line));
    const row = (line.slice(0, -1) + plainLine(detail, verbose ? Infinity : room)).trimEnd();
    return verbose && work?.view ? [row, ...turnLines(work.view, screen)] : [row];
  });
}

/** Folds the middle of each long stretch in which nothing stands out. */
function fold(rows: Row[], notable: Set<unknown>): Row[] {
  const isRoutine = ({ event, work }: Row): boolean =>
    !(work && notable.has(work.turn)) &&
    (!event ||
      ["prompt", "deferral", "task-end"].includes(event.type) ||
      (event.type === "verdict" && event.verdict === "not-met"));
  const stretches: Row[][] = [[]];
  for (const row of rows) {
    if (isRoutine(row)) stretches.at(-1)?.push(row);
    else stretches.push([row], []);
  }
  return stretches.flatMap((stretch): Row[] => {
    if (stretch.length <= LONGEST_UNFOLDED) return stretch;
    const hidden = stretch.slice(KEPT_AROUND_FOLD, -KEPT_AROUND_FOLD).filter(({ work }) => work).length;
    const gap: Row = {
      at: null,
      turn: 0,
      mark: "⋮",
      tone: "dim",
      detail: `${count(hidden, "more turn")}; --verbose shows them`,
    };
    return [...stretch.slice(0, KEPT_AROUND_FOLD), gap, ...stretch.slice(-KEPT_AROUND_FOLD)];
  });
}

function spinLines({ findings }: ReplayedSession, { paint }: Screen): string[] {
  return findings.map(
    ({ turn, message, kind }) => `  ${paint("warn", "!")} turn ${turn}: ${plainLine(message)} [${kind}]`,
  );
}

function proofSummary({ proof }: ReplayedSession): string[] {
  if (!proof) return [];
  const results = (["passed", "failed", "unknown"] as const).map(
    (result) => `${proof.runs.filter((run) => run.result === result).length} ${result}`,
  );
  return [`  ${plainLine(proof.command)}: ${count(proof.runs.length, "run")} (${results.join(", ")})`];
}

function renderHistory({ summary, sessions }: ReplayReport, { screen, verbose, paths, flags }: ReplayView): string {
  const { paint, width } = screen;
  const open = (path: string): string =>
    paint("dim", `    goal.ts replay ${[path, ...flags].map((word) => shellWord(plainLine(word))).join(" ")}`);
  const goals = worstFirst(sessions);
  const shown = verbose ? goals : goals.slice(0, WORST_SHOWN);
  const outcomes = outcomeCounts(summary);
  const spent = `${count(summary.goalTurns, "turn")} · ${tokens(summary.goalTokens)}`;
  const troubled = goals.filter(({ goal }) => concernOf(goal) > 0).length;
  const largest = sessions.toSorted((a, b) => b.turns - a.turns).slice(0, verbose ? undefined : WORST_SHOWN);
  return page(
    [
      paint(
        "bold",
        `${count(summary.sessions, "session")} · ${count(summary.turns, "turn")} · ${tokens(summary.tokens)}`,
      ),
      goals.length > 0
        ? `${count(goals.length, "goal")} · ${spent} · ${troubled} worth a look, worst first`
        : "No goal was set in any of them. The longest:",
    ],
    table(
      outcomes.map(([outcome, goals]) => [`${goals}`, paint(OUTCOME_TONES[outcome as Outcome], outcome)]),
      [0],
    ),
    ...shown.map(({ session, goal }) => [
      `  ◎ ${plainLine(goal.condition, width - 4)}`,
      `    ${paint(verdictOn(goal).tone, verdictOn(goal).words)}`,
      ...notesOn(goal, session)
        .filter(({ tone }) => tone === "warn")
        .map(({ mark, tone, detail }) => `    ${paint(tone, mark)} ${plainLine(detail)}`),
      open(session.path),
    ]),
    goals.length > shown.length ? [`  ⋮ ${count(goals.length - shown.length, "more goal")}; --verbose shows them`] : [],
    goals.length > 0
      ? []
      : largest.flatMap((session) => [
          `  ${count(session.turns, "turn")} · ${count(session.toolCalls, "tool call")} · ${session.format}`,
          open(session.path),
        ]),
    sessions
      .filter(({ findings }) => findings.length > 0)
      .flatMap((session) => [...spinLines(session, screen), open(session.path)]),
    goals.length > 0
      ? []
      : [
          `To see whether their work was checked: ${paint("info", ["goal.ts audit", ...paths.map((path) => shellWord(plainLine(path)))].join(" "))}`,
        ],
  );
}
