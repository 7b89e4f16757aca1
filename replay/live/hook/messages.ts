// What the hook answers the client.

import type { Decision } from "../../../goal.ts";
import { evidenceProblem } from "../../playback/findings.ts";
import type { PlayedStep } from "../../playback/timeline.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { clearedByError, clip, count, stallCause } from "../../wording/phrases.ts";
import { promptFor } from "../prompts.ts";

/** What a client reads from a Stop hook. */
export interface HookOutput {
  decision?: "block";
  reason?: string;
  systemMessage?: string;
}

const TO_END_IT = 'To end it, run "goal.ts clear".';

export function outputOf(step: PlayedStep): HookOutput {
  const { goal } = step.state;
  const reason = step.decisions.map((decision) => goal && promptFor(decision, goal)).find(Boolean);
  // The way out is for the user to read. An agent would take it.
  if (reason) return { decision: "block", reason, systemMessage: `The goal is not met yet. ${TO_END_IT}` };
  const message = step.decisions.map((decision) => messageFor(decision, step)).find(Boolean);
  return message ? { systemMessage: message } : {};
}

function messageFor(decision: Decision, { event, state }: PlayedStep): string | undefined {
  const reason = clip(new Secrets().mask(state.goal?.reason ?? ""), 300);
  if (decision.type === "defer") {
    const awaited = decision.tasks.length > 0 ? count(decision.tasks.length, "background task") : "a wake-up";
    return `Goal: waiting for ${awaited}. ${TO_END_IT}`;
  }
  if (decision.type === "end") {
    if (decision.cause) return clearedByError(decision.cause, "goal.ts hook set");
    const isMet = event.type === "verdict" && event.verdict === "met";
    const doubts = isMet ? [evidenceProblem(event) ?? [], event.warnings ?? []].flat() : [];
    return `Goal ${decision.outcome}: ${reason}${doubts.map((doubt) => `\nWarning: ${doubt}.`).join("")}`;
  }
  if (decision.type !== "pause" || event.type === "agent-error") return undefined;
  if (event.type === "halt") {
    const why = event.message ?? `${event.why} was reached. "goal.ts hook set" starts the count again`;
    return `Goal paused, and still set: ${why}. ${TO_END_IT}`;
  }
  const why =
    event.type === "evaluator-error"
      ? `the evaluator gave no verdict (${event.error}: ${event.message})`
      : `${stallCause(decision.unchangedTurns)}. Last reason: ${reason}`;
  return `Goal paused, and still set: ${why}. Send a message to continue. ${TO_END_IT}`;
}
