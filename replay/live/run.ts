import { randomUUID } from "node:crypto";
import { basename, resolve } from "node:path";
import { initialState, type State } from "../../goal.ts";
import type { ModelEvaluator } from "../evaluator/model-evaluator.ts";
import { requirePrice } from "../evaluator/options.ts";
import type { TimelineEvent } from "../playback/timeline.ts";
import { checkCondition } from "../settings/condition.ts";
import type { Listener } from "../wording/listener.ts";
import { clip } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type DriverOptions, driveAgent, type RunResult } from "./driver.ts";
import { chooseGoal, type ProjectOptions } from "./goals.ts";
import { Inbox } from "./inbox.ts";
import { isRunning, lockGoal } from "./lock.ts";
import { isInstalled } from "./process-group.ts";
import { evaluatorOf, type GoalOptions, type Limits, settingsOf, withLimits } from "./settings.ts";
import { Store } from "./store.ts";
import { isActive, loadGoal, loadGoals, requestClear, type Settings, type StoredGoal } from "./stored-goal.ts";

/** The bound for an agent whose idleness cannot be seen, unless the user gives one. */
const BLIND_MAX_TURNS = 20;

/** One line of `run --json`. The result comes last. */
export type RunEvent = TimelineEvent | RunResult;

export interface Watching {
  /** Interrupts the run, leaving its goal set. So does leaving the stream early. */
  signal?: AbortSignal;
  /** For a status line: the loop's state, and the tool that the agent has just called. */
  onActivity?(state: State, tool: string | undefined): void;
}

export interface RunOptions extends GoalOptions, Watching {
  /** The agent's command, or only flags for `claude`. */
  argv?: string[];
  /** How to drive it. By default its name decides. */
  agent?: NonNullable<Settings["agent"]>["kind"];
}

export interface ResumeOptions extends ProjectOptions, Limits, Watching {
  id?: string;
}

/** Keeps an agent working until a condition holds. It starts when the stream is first read. */
export async function* run(text: string, options: RunOptions = {}): AsyncGenerator<RunEvent> {
  const condition = checkCondition(text);
  const cwd = resolve(options.cwd ?? ".");
  const settings = { ...(await settingsOf(condition, options)), agent: agentOf(options) };
  const evaluator = await prepare(settings, cwd, options);
  if (settings.agent.kind === "command") boundBlindAgent(settings, options);

  const store = new Store(cwd);
  // S1: a new goal takes the place of one that was left set. Runs that are going on are other sessions.
  for (const old of loadGoals(store, options)) {
    if (old.driver !== "run" || !isActive(old) || isRunning(store, old.id)) continue;
    requestClear(store, old.id);
    options.onNotice?.(`This replaces the goal that was still set: ${clip(old.state.goal?.condition ?? "", 80)}`);
  }
  const id = randomUUID().slice(0, 8);
  const stored: StoredGoal = {
    version: 1,
    id,
    driver: "run",
    cwd,
    updatedAt: Date.now(),
    settings,
    state: initialState("unattended"),
  };
  const lock = lockGoal(store, id);
  try {
    yield* eventsOf({ store, stored, condition, evaluator }, options);
  } finally {
    lock.release();
  }
}

/** Goes on with a run that stopped with its goal still set. */
export async function* resume(options: ResumeOptions = {}): AsyncGenerator<RunEvent> {
  const store = new Store(resolve(options.cwd ?? "."));
  const nothing = new UserError('No run here has its goal still set. Start one with: goal.ts run "npm test exits 0"');
  const resumable = loadGoals(store, options).filter((goal) => goal.driver === "run" && isActive(goal));
  const chosen = chooseGoal(resumable, options.id);
  if (!chosen) throw nothing;
  const settings = withLimits(chosen.settings, options);
  const evaluator = await prepare(settings, chosen.cwd, options);
  const lock = lockGoal(store, chosen.id);
  try {
    // Until the lock was ours, another process could still change it.
    const stored = { ...loadGoal(store, chosen.id), settings };
    if (!isActive(stored)) throw nothing;
    yield* eventsOf({ store, stored, evaluator }, options);
  } finally {
    lock.release();
  }
}

/** The run goes at the agent's pace and not the reader's, so its events wait in a queue. */
async function* eventsOf(
  goal: Pick<DriverOptions, "store" | "stored" | "condition" | "evaluator">,
  { signal, onActivity, onWarning }: Watching & Listener,
): AsyncGenerator<RunEvent> {
  const events = new Inbox<TimelineEvent | "over">();
  const leaving = new AbortController();
  const interrupt = signal ? AbortSignal.any([signal, leaving.signal]) : leaving.signal;
  const result = driveAgent({ ...goal, interrupt, onActivity, onWarning, onEvent: (event) => events.push(event) });
  const over = Promise.allSettled([result]).then(() => events.push("over"));
  try {
    for await (const event of events) {
      if (event === "over") break;
      yield event;
    }
    yield await result;
  } finally {
    leaving.abort();
    await over;
  }
}

/** Fails, with the fix, if the agent or the evaluator could not work. */
async function prepare(settings: Settings, cwd: string, listener: Listener): Promise<ModelEvaluator> {
  const [program = "claude"] = settings.agent?.argv ?? [];
  if (!isInstalled(program, cwd)) {
    const fix =
      settings.agent?.kind === "claude"
        ? "Install it (npm install -g @anthropic-ai/claude-code), or name another agent"
        : "Check its name, and that it may be executed";
    throw new UserError(`The agent "${program}" was not found. ${fix}.`);
  }
  const evaluator = evaluatorOf(settings, cwd, listener);
  if (settings.maxCost !== undefined) requirePrice(settings.model, evaluator.meter.price);
  await evaluator.connect();
  return evaluator;
}

function agentOf({ argv: given = [], agent }: RunOptions): NonNullable<Settings["agent"]> {
  const argv = given[0] === undefined || given[0].startsWith("-") ? ["claude", ...given] : given;
  const kind = agent ?? (/^claude(?:\.exe)?$/.test(basename(argv[0] ?? "")) ? "claude" : "command");
  const taken = kind === "claude" ? argv.find((word) => /^--(?:input|output)-format\b/.test(word)) : undefined;
  if (taken) throw new UserError(`run talks to claude in stream-json, so it cannot take ${taken}. Leave it out.`);
  return { kind, argv };
}

function boundBlindAgent(settings: Settings, { onNotice, onWarning }: Listener): void {
  if (settings.maxTimeMs === undefined) settings.maxTurns ??= BLIND_MAX_TURNS;
  const bound = settings.maxTurns === undefined ? option("maxTimeMs") : `${option("maxTurns")} ${settings.maxTurns}`;
  onNotice?.(`This agent's tool use cannot be seen, so the stall valve is off and the run is bounded by ${bound}.`);
  if (settings.maxCost !== undefined)
    onWarning?.(`Nor can its cost be seen: ${option("maxCost")} counts only the evaluator.`);
}
