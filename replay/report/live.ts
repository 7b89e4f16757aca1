import type { State } from "../../goal.ts";
import type { RunResult } from "../live/driver.ts";
import type { ClearReport, GoalStatus } from "../live/goals.ts";
import type { HookGoal } from "../live/hook/commands.ts";
import { evidenceProblem } from "../playback/findings.ts";
import type { TimelineEvent } from "../playback/timeline.ts";
import { count, dollars, duration, shellWord, tokens } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { clockTime, headline, nameOf, OUTCOME_TONES, remarkOn, toolList } from "./rows.ts";
import { page, type Screen, table } from "./screen.ts";

const REASON_WIDTH = 400;

/** The lines for one event of a run, as it happens. */
export function renderEvent(event: TimelineEvent, elapsedMs: number, { paint }: Screen): string {
  const line = (mark: string, detail: string): string =>
    `${paint("dim", clockTime(elapsedMs).padStart(7))}  ${mark}  ${plainLine(detail, REASON_WIDTH)}\n`;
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
export function activityOf({ goal, turn, tasks }: State, tool: string | undefined): string {
  if (goal?.phase.is === "evaluating") return `evaluating turn ${turn}`;
  if (goal?.phase.is === "deferred") return `waiting on ${tasks.map(nameOf).join("; ") || "the agent to wake"}`;
  if (goal?.phase.is === "retrying") return `waiting to retry the ${goal.phase.what}`;
  return `turn ${Math.max(1, turn)}: ${tool ?? "working"}`;
}

export function renderResult(result: RunResult, { paint }: Screen): string {
  const { outcome, costUsd, reason, recording, id } = result;
  const isStillSet = outcome === "active" || outcome === "stalled";
  return page([
    "",
    paint(OUTCOME_TONES[outcome], headline(result) + (costUsd > 0 ? ` · about ${dollars(costUsd)}` : "")),
    ...(isStillSet && reason ? [`Last reason: ${plainLine(reason, REASON_WIDTH)}`] : []),
    ...(isStillSet ? [`Go on with: goal.ts resume --id ${id}`] : []),
    ...(outcome === "error" ? ['Here that means: mend the cause, then start "goal.ts run" again.'] : []),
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
        ["reason", plainLine(goal.reason ?? "not yet evaluated", REASON_WIDTH)],
        ...goal.tasks.map((task) => ["waiting on", plainLine(nameOf(task), width)]),
        ["id", goal.id],
      ]),
    ]),
  );
}

export function renderCleared({ cleared }: ClearReport): string {
  if (cleared.length === 0) return "No goal is set here.\n";
  return page(cleared.map(({ condition }) => `Goal cleared: ${plainLine(condition, 200)}`));
}

export function renderHookGoal({ session, condition }: HookGoal): string {
  const where = session ? `session ${session}` : "the next session to end a turn here";
  return page([
    plainLine(`Goal set for ${where}: ${condition}`, 400),
    "A hook cannot start a turn: send the agent a prompt.",
  ]);
}

function stateOf({ outcome, cause, running, phase, driver, session }: GoalStatus): string {
  if (phase === "ended") return cause ? `cleared by an error (${cause})` : outcome;
  if (running) return `active, running (${phase})`;
  if (driver === "run") return `${outcome}, not running; go on with: goal.ts resume`;
  return `${outcome}, in ${session ? `Claude Code session ${plainLine(session)}` : "the next Claude Code session to end a turn here"}`;
}
