// What `run` and `resume` share.

import process from "node:process";
import { INTERRUPTED } from "../live/run/result.ts";
import type { Following, RunEvent } from "../live/run/run.ts";
import { activityOf, renderEvent, renderResult } from "../report/live.ts";
import { plainLine, toJson } from "../report/plain.ts";
import { clockTime } from "../report/rows.ts";
import { UserError } from "../wording/user-error.ts";
import { log, print, screen, showActivity } from "./terminal.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Shows a run in this terminal, and returns its exit code. */
export async function watch(
  start: (watching: Following) => AsyncIterable<RunEvent>,
  json: boolean | undefined,
): Promise<number> {
  const startedAt = Date.now();
  const interrupt = new AbortController();
  const onSignal = (): void => interrupt.abort();
  let activity = "getting ready, and running the checks";
  let isHeaded = json;
  const onActivity: Following["onActivity"] = (state, tool, detail) => {
    activity = activityOf(state, tool, detail);
    if (isHeaded || !state.goal) return;
    isHeaded = true;
    print(`${screen.paint("bold", `◎ ${plainLine(state.goal.condition, 400)}`)}\n`);
  };
  const status = setInterval(() => showActivity(clockTime(Date.now() - startedAt), activity), 250);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    let exitCode = 0;
    for await (const event of start({ signal: interrupt.signal, onActivity })) {
      if (event.type === "result") exitCode = event.exitCode;
      if (json) print(toJson(event));
      else
        print(
          event.type === "result" ? renderResult(event, screen) : renderEvent(event, Date.now() - startedAt, screen),
        );
    }
    return exitCode;
  } catch (error) {
    if (!interrupt.signal.aborted || !(error instanceof UserError)) throw error;
    log.warn("Interrupted before the first turn.");
    return INTERRUPTED;
  } finally {
    clearInterval(status);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
