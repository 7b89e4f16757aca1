import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import process from "node:process";
import type { Clock, State } from "../../../goal.ts";
import { priceOf } from "../../evaluator/cost.ts";
import type { ModelEvaluator } from "../../evaluator/model-evaluator.ts";
import { hasAnthropicKey } from "../../evaluator/providers/endpoints.ts";
import type { TimelineEvent } from "../../playback/timeline.ts";
import { realClock } from "../../project/clock.ts";
import { lockGoal } from "../../project/lock.ts";
import { isInstalled, markOf, startReaper } from "../../project/process-group.ts";
import { Store } from "../../project/store.ts";
import { restoreWorktree } from "../../project/worktree/make.ts";
import { sweepWorktrees } from "../../project/worktree/remove.ts";
import type { Listener } from "../../wording/listener.ts";
import { either } from "../../wording/phrases.ts";
import { option, UserError, withPath } from "../../wording/user-error.ts";
import { type AgentFunction, type AgentKind, PERMISSIONS, UNSEEN_COST, uncountable } from "../agents/agent.ts";
import { requireSafePlaceholders } from "../agents/placeholder.ts";
import { chooseGoal, foremost, storeOf } from "../goals.ts";
import { type Limits, turnLimitOf, withLimits } from "../limits.ts";
import { type GoalOptions, type ProjectOptions, readyEvaluator, settingsOf } from "../settings.ts";
import { isActive, loadGoal, loadGoals, type Settings } from "../stored-goal.ts";
import { type DriverEvent, type DriverOptions, driveAgent } from "./driver.ts";
import { Inbox } from "./inbox.ts";
import type { RunResult } from "./result.ts";
import { startGoal } from "./start.ts";

/** A prompt has to fit in one argument of a command. */
const MAX_TASK_BYTES = 100_000;

/** One line of `run --json`. The result comes last. */
export type RunEvent = TimelineEvent | RunResult;

export interface Following {
  /** Interrupts the run, leaving its goal set. So does leaving the stream early. */
  signal?: AbortSignal;
  /** For a status line: the loop's state, the tool that the agent has just called, and on what. */
  onActivity?(state: State, tool: string | undefined, detail?: string): void;
  /** For a test: time that passes as the test wishes. */
  clock?: Clock;
}

export interface RunOptions extends GoalOptions, Following {
  /** The agent's command, or only flags for `claude`. */
  argv?: string[];
  /** How to drive it, which by default its name decides; or a function that is the agent. */
  agent?: Exclude<AgentKind, "function"> | AgentFunction;
  /** What the agent is asked to do. The condition and the check say when it is done. */
  task?: string;
  /** Start each turn in a new context, with the task and the last feedback. */
  fresh?: boolean;
  /** Work in a copy of the project, and commit the work to a new branch. */
  worktree?: boolean;
  /** The kinds of permission that an ACP agent is granted when it asks, or "all". By default, none. */
  allow?: string[];
}

export interface ResumeOptions extends ProjectOptions, Limits, Following, Pick<GoalOptions, "allowTestChanges"> {
  id?: string;
  /** The user's answer to what the agent last said. */
  message?: string;
  /** For a goal whose agent is a function. */
  agent?: AgentFunction;
}

/** Keeps an agent working until a condition holds or, without one, until the check passes. It starts when first read. */
export async function* run(text: string | undefined, options: RunOptions = {}): AsyncGenerator<RunEvent> {
  const home = withPath(options.cwd ?? ".", () => realpathSync(options.cwd ?? "."));
  const [agent, task] = [agentOf(options, home), taskOf(options)];
  const { condition, settings } = await settingsOf(text, options, hasJudge(agent.kind, options) ? task : undefined);
  Object.assign(settings, { agent, task, isFresh: options.fresh });
  const evaluator = await prepare(settings, home, options);

  const store = new Store(home);
  const id = randomUUID().slice(0, 8);
  const lock = lockGoal(store, id);
  const endProcesses = startReaper(id);
  try {
    const stored = await startGoal(store, id, { home, condition, settings }, options);
    yield* eventsOf({ store, stored, condition, evaluator }, options);
  } finally {
    await endProcesses();
    lock.release();
  }
}

/** Whether there is a model to judge a task, without the user having asked for one. */
function hasJudge(agent: AgentKind, { via = "auto" }: RunOptions): boolean {
  if (via !== "auto") return via !== "checks";
  return agent === "claude" || hasAnthropicKey();
}

/** Goes on with a run that stopped with its goal still set. */
export async function* resume(options: ResumeOptions = {}): AsyncGenerator<RunEvent> {
  const store = storeOf(resolve(options.cwd ?? "."), options.id);
  sweepWorktrees(store);
  const nothing = new UserError('No run here has its goal still set. Start one with: goal.ts run "npm test exits 0"');
  const runs = loadGoals(store, options).filter((goal) => goal.driver === "run");
  const chosen = chooseGoal(options.id === undefined ? foremost(store, runs) : runs.filter(isActive), options.id);
  if (!chosen) throw nothing;
  if (chosen.settings.agent?.kind === "function" && !options.agent)
    throw new UserError("This goal's agent is a function. Pass it to the library's resume, as `agent`.");
  const allowTestChanges = options.allowTestChanges || chosen.settings.allowTestChanges;
  const answers = [...(chosen.settings.answers ?? []), ...(options.message?.trim() ? [options.message.trim()] : [])];
  const settings = { ...withLimits(chosen.settings, options), allowTestChanges, answers };
  const lock = lockGoal(store, chosen.id);
  const endProcesses = startReaper(chosen.id);
  try {
    if (chosen.worktree) {
      const home = join(store.root, relative(chosen.worktree.path, chosen.cwd));
      await restoreWorktree(store, chosen.worktree, { ...options, home, env: markOf(chosen.id) });
      mkdirSync(chosen.cwd, { recursive: true });
    }
    const evaluator = await prepare(settings, chosen.cwd, options);
    // Until the lock was ours, another process could still change it.
    const stored = { ...loadGoal(store, chosen.id), settings, measured: undefined, warnings: undefined };
    if (stored.driver !== "run" || !isActive(stored)) throw nothing;
    const judgesFirst = allowTestChanges && chosen.measured === "rewritten" && !options.message?.trim();
    yield* eventsOf({ store, stored, evaluator, judgesFirst }, options);
  } finally {
    await endProcesses();
    lock.release();
  }
}

/** The run goes at the agent's pace and not the reader's, so its events wait in a queue. */
async function* eventsOf(
  goal: Pick<DriverOptions, "store" | "stored" | "condition" | "evaluator" | "judgesFirst">,
  {
    signal,
    onActivity,
    onWarning,
    agent,
    clock = realClock,
  }: Pick<RunOptions, keyof Following | keyof Listener | "agent">,
): AsyncGenerator<RunEvent> {
  const events = new Inbox<DriverEvent | "over">();
  const leaving = new AbortController();
  const interrupt = signal ? AbortSignal.any([signal, leaving.signal]) : leaving.signal;
  const take = typeof agent === "function" ? agent : undefined;
  const result = driveAgent({ ...goal, take, clock, interrupt, emit: (event) => events.push(event) });
  const over = Promise.allSettled([result]).then(() => events.push("over"));
  try {
    for await (const event of events) {
      if (event === "over") break;
      if (event.type === "activity") onActivity?.(event.state, event.tool, event.detail);
      else if (event.type === "notice") onWarning?.(event.message);
      else yield event;
    }
    yield await result;
  } finally {
    leaving.abort();
    await over;
  }
}

/** Fails, with the fix, if the agent or the evaluator could not work. */
async function prepare(settings: Settings, cwd: string, options: Listener & Limits): Promise<ModelEvaluator> {
  const [program] = settings.agent?.argv ?? [];
  if (program && !isInstalled(program, cwd)) {
    const fix =
      settings.agent?.kind === "claude"
        ? "Install it (npm install -g @anthropic-ai/claude-code), or name another agent"
        : "Check its name, and that it may be executed";
    throw new UserError(`The agent "${program}" was not found. ${fix}.`);
  }
  const why = settings.maxCost === undefined ? undefined : whyUncountable(settings);
  if (why && options.maxCost !== undefined) throw new UserError(`${uncountable(why)}.`);
  // A stored budget cannot be taken back, so to refuse it would strand the goal.
  if (why) options.onWarning?.(`${why}, so the goal's ${option("maxCost")} cannot hold.`);
  const evaluator = await readyEvaluator(settings, cwd, options);
  if (settings.maxTurns === undefined && settings.maxTimeMs === undefined)
    options.onNotice?.(`No limit was given, so the run is bounded by ${option("maxTurns")} ${turnLimitOf(settings)}.`);
  return evaluator;
}

function whyUncountable({ agent }: Settings): string | undefined {
  if (agent?.kind === "command") return UNSEEN_COST;
  if (agent?.kind !== "claude") return undefined;
  const model = / --model[ =](\S+)/.exec(agent.argv.join(" "))?.[1] ?? process.env.ANTHROPIC_MODEL;
  const isKnown =
    !model || /^(?:default|best|haiku|sonnet|opus(?:plan)?|fable)(?:\[1m\])?$/.test(model) || priceOf(model);
  return isKnown ? undefined : `The price of ${model} is not known`;
}

function taskOf({ task }: RunOptions): string | undefined {
  if (task?.trim() === "")
    throw new UserError(`The task is empty. Say what the agent is to do, or leave out ${option("task")}.`);
  if (Buffer.byteLength(task ?? "") > MAX_TASK_BYTES)
    throw new UserError(
      `The task is over the limit of ${MAX_TASK_BYTES / 1000} kB. Name a file in it for the agent to read.`,
    );
  return task?.replaceAll("\r\n", "\n").trim();
}

function agentOf(
  { argv: given = [], agent, allow: asked = [], worktree }: RunOptions,
  cwd: string,
): NonNullable<Settings["agent"]> {
  if (typeof agent === "function") return { kind: "function", argv: [] };
  const isNamed = given[0] !== undefined && !given[0].startsWith("-");
  if (agent === "acp" && !isNamed) throw new UserError('Name the agent after "--", such as: -- gemini --acp');
  const argv = isNamed ? [...given] : ["claude", ...given];
  // A script that is not committed would not be found from the worktree.
  if (worktree && argv[0]?.includes("/")) argv[0] = resolve(cwd, argv[0]);
  const kind = agent ?? (/^claude(?:\.exe)?$/.test(basename(argv[0] ?? "")) ? "claude" : "command");
  if (kind === "command") requireSafePlaceholders(argv);
  const allow = asked.flatMap((list) => list.toLowerCase().split(/[\s,]+/));
  if (allow.length > 0 && kind !== "acp") {
    throw new UserError(`Only an ACP agent takes ${option("allow")}. Give this one its own flags, after "--".`);
  }
  const unknown = allow.find((word) => !PERMISSIONS.includes(word));
  if (unknown !== undefined)
    throw new UserError(`Set ${option("allow")} to ${either(PERMISSIONS)} (got "${unknown}").`);
  const taken = kind === "claude" ? argv.find((word) => /^--(?:input|output)-format\b/.test(word)) : undefined;
  if (taken) throw new UserError(`run talks to claude in stream-json, so it cannot take ${taken}. Leave it out.`);
  return { kind, argv, allow };
}
