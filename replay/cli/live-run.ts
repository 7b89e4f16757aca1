import process from "node:process";
import { ModelEvaluator } from "../evaluator/model-evaluator.ts";
import type { Lock } from "../live/lock.ts";
import { isInstalled } from "../live/process-group.ts";
import { type RunResult, runGoal } from "../live/run.ts";
import type { Store } from "../live/store.ts";
import type { StoredGoal } from "../live/stored-goal.ts";
import { activityOf, renderEvent, renderResult } from "../report/live.ts";
import { plainLine, toJson } from "../report/plain.ts";
import { clockTime } from "../report/rows.ts";
import { UserError } from "../wording/user-error.ts";
import { log, print, screen, showStatus } from "./terminal.ts";

// What `run` and `resume` share.

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const INTERRUPTED = 130;

/** Fails, with the fix, if the agent or the evaluator could not work. */
export async function prepare({ settings, cwd }: Pick<StoredGoal, "settings" | "cwd">): Promise<ModelEvaluator> {
  const { agent, model, prompt, route, price, maxCost } = settings;
  const [program = "claude"] = agent?.argv ?? [];
  const isClaude = agent?.kind !== "command";
  if (!isInstalled(program, cwd)) {
    const fix = isClaude
      ? "Install it (npm install -g @anthropic-ai/claude-code), or name another agent after --"
      : "Check its name, and that it may be executed";
    throw new UserError(`The agent "${program}" was not found. ${fix}.`);
  }
  const evaluator = new ModelEvaluator({ model, prompt, route, price, claude: isClaude ? program : undefined });
  if (maxCost !== undefined) evaluator.requirePrice();
  await evaluator.connect();
  return evaluator;
}

export interface LiveOptions {
  store: Store;
  lock: Lock;
  stored: StoredGoal;
  condition?: string;
  evaluator: ModelEvaluator;
  json: boolean;
}

/** Runs a goal in this terminal, and returns the exit code. */
export async function runHere({ json, ...options }: LiveOptions): Promise<number> {
  const startedAt = Date.now();
  const interrupt = new AbortController();
  const onSignal = (): void => interrupt.abort();
  let activity = "starting";
  const status = setInterval(() => showStatus(`${clockTime(Date.now() - startedAt)} · ${activity}`), 250);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  if (!json)
    print(
      `${screen.paint("bold", `◎ ${plainLine(options.condition ?? options.stored.state.goal?.condition ?? "", 400)}`)}\n`,
    );
  try {
    const result = await runGoal({
      ...options,
      interrupt: interrupt.signal,
      onEvent: (event) => print(json ? toJson(event) : renderEvent(event, Date.now() - startedAt, screen)),
      onNotice: log.warn,
      onActivity: (state, tool) => {
        activity = activityOf(state, tool);
      },
    });
    const exitCode = exitCodeOf(result);
    print(json ? toJson({ type: "result", version: 1, exitCode, ...result }) : renderResult(result, screen));
    return exitCode;
  } finally {
    clearInterval(status);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    options.lock.release();
  }
}

function exitCodeOf({ outcome, stoppedBy }: RunResult): number {
  switch (outcome) {
    case "achieved":
      return 0;
    case "impossible":
      return 1;
    case "active":
    case "stalled":
      return stoppedBy === "interrupt" ? INTERRUPTED : 3;
    case "error":
      return 4;
    case "cleared":
    case "replaced":
      return INTERRUPTED;
  }
}
