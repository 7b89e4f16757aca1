// What `run` and `resume` share.

import type { Following, RunEvent } from "../live/run/run.ts";
import { activityOf, renderEvent, renderResult } from "../report/live.ts";
import { plainLine, toJson } from "../report/plain.ts";
import { clockTime } from "../report/rows.ts";
import { interruptible } from "./interrupt.ts";
import { print, screen, showActivity } from "./terminal.ts";

type Start = (watching: Following) => AsyncIterable<RunEvent>;

/** Shows a run in this terminal, and returns its exit code. */
export function watch(start: Start, json: boolean | undefined): Promise<number> {
  return interruptible("Interrupted before the first turn.", (signal) => follow(start, json, signal));
}

async function follow(start: Start, json: boolean | undefined, signal: AbortSignal): Promise<number> {
  const startedAt = Date.now();
  let activity = "getting ready, and running the checks";
  let isHeaded = json;
  const onActivity: Following["onActivity"] = (state, tool, detail) => {
    activity = activityOf(state, tool, detail);
    if (isHeaded || !state.goal) return;
    isHeaded = true;
    print(`${screen.paint("bold", `◎ ${plainLine(state.goal.condition, 400)}`)}\n`);
  };
  const status = setInterval(() => showActivity(clockTime(Date.now() - startedAt), activity), 250);
  try {
    let exitCode = 0;
    for await (const event of start({ signal, onActivity })) {
      if (event.type === "result") exitCode = event.exitCode;
      if (json) print(toJson(event));
      else
        print(
          event.type === "result" ? renderResult(event, screen) : renderEvent(event, Date.now() - startedAt, screen),
        );
    }
    return exitCode;
  } finally {
    clearInterval(status);
  }
}
