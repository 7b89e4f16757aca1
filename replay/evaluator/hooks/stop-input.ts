// What Claude Code would send to a Stop hook at the end of a recorded turn.

import type { Task } from "../../../goal.ts";
import type { JsonObject } from "../../files/json.ts";
import { closingWordsOf, type Session } from "../../transcripts/transcript.ts";

export interface Places {
  session_id: string;
  transcript_path: string;
  cwd: string;
}

export function stopInputOf(session: Session, turn: number, places: Places): JsonObject {
  const entries = session.entries.slice(0, session.turns[turn - 1]?.end);
  const tasks = new Map<string, Task>();
  let [prompts, wasSentBack] = [0, false];
  for (const entry of entries) {
    if (entry.type === "task-start") tasks.set(entry.task.id, entry.task);
    if (entry.type === "task-end") tasks.delete(entry.id);
    if (entry.type === "session-start") tasks.clear();
    if (entry.type === "prompt") prompts += 1;
    if (entry.type === "prompt" || (entry.type === "note" && entry.kind === "event")) wasSentBack = false;
    if (entry.type === "note" && (entry.kind === "hook" || entry.kind === "feedback")) wasSentBack = true;
  }
  return {
    ...places,
    prompt_id: `00000000-0000-4000-8000-${`${prompts}`.padStart(12, "0")}`,
    permission_mode: "default",
    hook_event_name: "Stop",
    stop_hook_active: wasSentBack,
    last_assistant_message: closingWordsOf(session, turn),
    background_tasks: [...tasks.values()].map(({ id, kind, description }) => ({
      id,
      type: kind,
      status: "running",
      description,
      ...(kind === "shell" && { command: description }),
    })),
    session_crons: [],
  };
}
