// Reads what a client sends to a hook.

import type { Task } from "../../../goal.ts";
import { asObjects, asString, type JsonObject } from "../../files/json.ts";
import { LOOP_SIGNATURE } from "../../transcripts/transcript.ts";

export const PROMPT_EVENT = "UserPromptSubmit";

/** A client also submits a background task's notification as a prompt, and Copilot CLI submits our own feedback. */
export function isFromPerson(input: JsonObject): boolean {
  const prompt = asString(input.prompt).trimStart();
  const isAutomatic = prompt.startsWith("<task-notification>") || prompt.includes(LOOP_SIGNATURE);
  return input.hook_event_name === PROMPT_EVENT && !isAutomatic;
}

/** Those that are still running. */
export function backgroundTasksOf(input: JsonObject): Task[] {
  return asObjects(input.background_tasks)
    .filter(({ status }) => status === undefined || status === "running" || status === "pending")
    .map((task) => ({
      id: asString(task.id),
      kind: asString(task.type),
      description: asString(task.command ?? task.description),
    }));
}
