import type { Decision, Goal } from "../../goal.ts";
import { conditionOfTask } from "../settings/condition.ts";
import { LOOP_SIGNATURE } from "../transcripts/transcript.ts";
import { duration, exitZero } from "../wording/phrases.ts";
import type { Settings } from "./stored-goal.ts";

const NUDGES = {
  retry: "The last turn ended early, on an error. Carry on from where it stopped.",
  "work-ended": "There is nothing left to wait for. Look at the results, and carry on.",
};

/**
 * What the agent is told, for the decisions that start a turn. Each names the task and the condition, since an agent may have
 * no memory, and none begins with it, since a leading "/" would make it a command.
 */
export function promptFor(
  decision: Decision,
  { condition, reason }: Goal,
  { task, isFresh, answers = [], check, checks = [] }: Partial<Settings> = {},
): string | undefined {
  const lead = leadOf(decision);
  if (!lead) return undefined;
  const isLater = isFresh && (decision.type === "continue" || decision.type === "nudge");
  const commands = check ? [check] : checks.map(({ command }) => command);
  const isTheTask = task !== undefined && condition === conditionOfTask(task);
  const goal = isTheTask
    ? ["the task is done", ...(commands.length > 0 ? [exitZero(commands)] : [])].join(", and ")
    : condition;
  return [
    `${LOOP_SIGNATURE} ${lead}`,
    isLater && "Earlier turns, which you cannot see, have left their work in the files.",
    isLater && decision.type === "nudge" && reason && `The last feedback: ${reason}`,
    task && `The task: ${task}`,
    ...answers.map((answer) => `The user has added: ${answer}`),
    goal && `The goal: ${goal}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function leadOf(decision: Decision): string | undefined {
  switch (decision.type) {
    case "start":
      return "Work until the goal below holds. After each turn an evaluator reads this conversation, and it believes only what your tools print, so run whatever proves it.";
    case "continue":
      return `The goal is not met yet. ${decision.reason}`;
    case "nudge":
      return NUDGES[decision.why];
    case "check-in":
      return [
        `The goal has waited ${duration(decision.deferredMs)} for this background work:`,
        ...decision.tasks.map(({ id, kind, description }) => `- ${kind} ${id}: ${description}`),
        "Read its output. Keep waiting if it is making progress; fix or stop whatever is stuck or no longer needed.",
      ].join("\n");
    default:
      return undefined;
  }
}
