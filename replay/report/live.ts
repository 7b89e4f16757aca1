import type { State } from "../../goal.ts";
import type { ClearReport, GoalStatus } from "../live/goals.ts";
import type { HookGoal } from "../live/hook/commands.ts";
import type { RunResult } from "../live/run/result.ts";
import { evidenceProblem } from "../playback/findings.ts";
import type { TimelineEvent } from "../playback/timeline.ts";
import { excerptOfFailure } from "../verify/excerpt.ts";
import { listOf, whatTheTestsShow } from "../verify/wording.ts";
import { sum } from "../wording/lists.ts";
import { count, dollars, duration, shellWord, tokens } from "../wording/phrases.ts";
import { plain, plainLine } from "./plain.ts";
import { reviewParagraph } from "./review.ts";
import { clockTime, headline, nameOf, OUTCOME_TONES, remarkOn, toolList } from "./rows.ts";
import { page, type Screen, table } from "./screen.ts";

const REASON_WIDTH = 400;
const REASON_LINES = 16;
const ITEMS_IN_TABLE = 4;
const DETAIL_COLUMN = 23;

/** The lines for one event of a run, as it happens. */
export function renderEvent(event: TimelineEvent, elapsedMs: number, { paint }: Screen): string {
  const line = (mark: string, detail: string): string =>
    `${paint("dim", clockTime(elapsedMs).padStart(7))}  ${mark}  ${indented(detail, DETAIL_COLUMN)}\n`;
  if (event.type === "turn")
    return line(
      `turn ${event.turn}`.padEnd(12),
      Object.keys(event.tools).length > 0 ? toolList(event.tools) : "no tools seen",
    );
  const remark = remarkOn(event);
  const doubt = event.type === "verdict" && event.verdict === "met" && evidenceProblem(event);
  return (
    (remark ? line(paint(remark.tone, remark.mark.padEnd(12)), remark.detail) : "") +
    (doubt ? line(paint("warn", "! evidence".padEnd(12)), doubt) : "")
  );
}

/** The status line: what the run is doing at this moment. */
export function activityOf({ goal, turn, tasks }: State, tool: string | undefined, detail?: string): string {
  if (goal?.phase.is === "evaluating") return `evaluating turn ${turn}`;
  if (goal?.phase.is === "deferred") return `waiting on ${tasks.map(nameOf).join("; ") || "the agent to wake"}`;
  if (goal?.phase.is === "retrying" && goal.phase.isLimit) return limitWait(goal.phase.at);
  if (goal?.phase.is === "retrying") return `waiting to retry the ${goal.phase.what}`;
  return `turn ${Math.max(1, turn)}: ${[tool, detail].filter(Boolean).join(" ") || "working"}`;
}

function limitWait(until: number): string {
  const time = new Date(until).toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" });
  return `waiting for the usage limit to reset at ${time}, in ${duration(until - Date.now())}`;
}

export function renderResult(result: RunResult, { paint }: Screen): string {
  const { outcome, costUsd, reason, recording, id, warnings, branch, lastError, lastWords, tests } = result;
  const remarks = [
    ...(costUsd > 0 ? [`about ${dollars(costUsd)}`] : []),
    ...(warnings.length > 0 ? [count(warnings.length, "warning")] : []),
  ];
  const isStillSet = outcome === "active" || outcome === "stalled";
  return page([
    "",
    paint(warnings.length > 0 ? "warn" : OUTCOME_TONES[outcome], [headline(result), ...remarks].join(" · ")),
    ...(tests && tests.by !== "status" ? [`Tests: ${whatTheTestsShow(tests)}`] : []),
    ...reviewParagraph(result.review),
    ...warnings.map((warning) => paint("warn", `! ${plainLine(warning, REASON_WIDTH)}`)),
    ...(isStillSet && reason ? [`Last reason: ${indented(reason, 2)}`] : []),
    ...(lastWords ? [`The agent's last words: ${indented(lastWords, 2)}`] : []),
    ...(isStillSet && lastError ? [`Last error: ${plainLine(lastError, REASON_WIDTH)}`] : []),
    ...(branch ? [`The ${outcome === "achieved" ? "finished" : "unfinished"} work is on the branch ${branch}`] : []),
    ...(isStillSet ? [`Go on with: goal.ts resume --id ${id}`] : []),
    ...(outcome === "error" ? ['Fix the cause, then start "goal.ts run" again.'] : []),
    paint("dim", `Replay it with: goal.ts replay ${shellWord(plainLine(recording))}`),
  ]);
}

export function renderStatus(goals: GoalStatus[], { paint, width }: Screen): string {
  if (goals.length === 0) return 'No goal is set here. Start one with: goal.ts run "npm test exits 0"\n';
  return page(
    ...goals.map((goal) => [
      paint("bold", `◎ ${plainLine(goal.condition, width * 4)}`),
      ...table([
        ["state", paint(OUTCOME_TONES[goal.outcome], stateOf(goal))],
        [
          "so far",
          `${duration(goal.elapsedMs)} · ${count(goal.evaluations, "turn")} evaluated · ${tokens(goal.tokens)}`,
        ],
        ...(goal.task ? [["task", plainLine(goal.task, REASON_WIDTH)]] : []),
        ...(goal.branch ? [["branch", [goal.branch, ...mergeWords(goal)].join(", which ")]] : []),
        ["reason", plainLine(goal.reason ?? "not yet evaluated", REASON_WIDTH)],
        ...(goal.tests && goal.tests.by !== "status" ? [["tests", whatTheTestsShow(goal.tests)]] : []),
        ...(goal.lastWords ? [["last words", plainLine(goal.lastWords)]] : []),
        ...goal.tasks.map((task) => ["waiting on", plainLine(nameOf(task), width)]),
        ...goal.warnings.map((warning) => ["warning", paint("warn", plainLine(warning, REASON_WIDTH))]),
        ["id", goal.id],
      ]),
      ...reviewParagraph(goal.review, "  "),
    ]),
  );
}

/** Every goal on one line, with the command that takes it further below. */
export function renderGoalTable(goals: GoalStatus[], screen: Screen): string {
  if (goals.length === 0) return renderStatus(goals, screen);
  const { paint, width } = screen;
  const [heading = "", ...lines] = table(
    [
      ["id", "started", "outcome", "why", "time", "cost", "files", "lines", "branch"].map((name) => paint("dim", name)),
      ...goals.map((goal) => [
        goal.id,
        localTime(goal.startedAt),
        paint(OUTCOME_TONES[goal.outcome], goal.running ? "running" : outcomeWord(goal)),
        goal.running && goal.waitingUntil
          ? limitWait(Date.parse(goal.waitingUntil))
          : (goal.cause ?? goal.stoppedBy ?? "-"),
        duration(goal.elapsedMs),
        goal.costUsd > 0 ? dollars(goal.costUsd) : "-",
        `${goal.changedFiles.length}`,
        goal.lines ? `+${goal.lines.added} -${goal.lines.removed}` : "-",
        goal.branch ?? "-",
      ]),
    ],
    [4, 5, 6, 7],
  );
  const total = `${count(goals.length, "goal")} · ${dollars(sum(goals, ({ costUsd }) => costUsd))}`;
  const rows = goals.flatMap((goal, index) => {
    const { task, condition, changedFiles, tests, review, warnings, conflicts, lastWords, next } = goal;
    return [
      lines[index] ?? "",
      `    ${plainLine(task ?? condition, width - 4)}`,
      ...(changedFiles.length > 0 ? [paint("dim", `    ${plainLine(changedFiles.join(", "), width - 4)}`)] : []),
      ...(tests ? [`    Tests: ${whatTheTestsShow(tests)}`] : []),
      ...reviewParagraph(review, "    ", ITEMS_IN_TABLE),
      ...warnings.map((warning) => paint("warn", `    ! ${plainLine(warning, REASON_WIDTH)}`)),
      ...(lastWords ? [`    The agent's last words: ${plainLine(lastWords)}`] : []),
      ...mergeWords(goal).map((words) => paint(conflicts?.length ? "warn" : "dim", `    The branch ${words}.`)),
      ...(next ? [paint("info", `    ${next}`)] : []),
    ];
  });
  return page([paint("bold", total)], [heading, ...rows]);
}

/** For a goal that no run is driving. A hook's goal is active for as long as it is set. */
function outcomeWord({ outcome, driver }: Pick<GoalStatus, "outcome" | "driver">): string {
  return outcome === "active" && driver === "run" ? "stopped" : outcome;
}

function mergeWords({ conflicts }: GoalStatus): string[] {
  if (!conflicts) return [];
  return [conflicts.length > 0 ? `conflicts with HEAD in ${plainLine(listOf(conflicts))}` : "merges cleanly"];
}

/** As "2026-12-31 07:05". */
function localTime(iso: string): string {
  return new Date(iso).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
}

export function renderCleared({ cleared, failed }: ClearReport): string {
  if (cleared.length + failed.length === 0) return "No goal is set here.\n";
  return page(
    cleared.flatMap(({ condition, branch, kept }) => [
      `Goal cleared: ${plainLine(condition, 200)}`,
      ...(branch ? [`  Its work is not merged, and stays on the branch ${branch}`] : []),
      ...(kept ? [`  What the branch does not hold is kept in ${plainLine(kept)}`] : []),
    ]),
    failed.map(({ id, error }) => `Goal ${id} could not be cleared: ${plainLine(error)}`),
  );
}

export function renderHookGoal({ session, condition, maxTurns }: HookGoal): string {
  const where = session ? `session ${session}` : "the next session to end a turn here";
  return page([
    plainLine(`Goal set for ${where}: ${condition}`, 400),
    ...(maxTurns ? [`It stops after ${count(maxTurns, "turn")} (--max-turns).`] : []),
    "A hook cannot start a turn: send the agent a prompt. End the goal with: goal.ts clear",
  ]);
}

function stateOf({ outcome, cause, running, phase, driver, session, id, waitingUntil }: GoalStatus): string {
  if (phase === "ended") return cause ? `cleared by an error (${cause})` : outcome;
  if (running) return `active, ${waitingUntil ? limitWait(Date.parse(waitingUntil)) : `running (${phase})`}`;
  if (driver === "run")
    return `${outcomeWord({ outcome, driver })}, not running; go on with: goal.ts resume --id ${id}`;
  return `${outcome}, in ${session ? `session ${plainLine(session)}` : "the next session to end a turn here"}`;
}

/** A check's output keeps its lines, below the sentence that sums it up. */
function indented(text: string, column: number): string {
  const [first = "", ...rest] = plain(text).trimEnd().split("\n");
  const excerpt = excerptOfFailure(rest.join("\n"), REASON_LINES).split("\n").filter(Boolean);
  return [plainLine(first, REASON_WIDTH * 2), ...excerpt].join(`\n${" ".repeat(column)}`);
}
