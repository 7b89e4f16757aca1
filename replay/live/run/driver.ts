import { type Clock, type Decision, drive, type Evaluation, type Goal, type State } from "../../../goal.ts";
import type { ModelEvaluator } from "../../evaluator/model-evaluator.ts";
import { outcomeOf } from "../../playback/outcome.ts";
import { type Shown, shownWhole } from "../../playback/shown.ts";
import { describeStep, type PlayedStep, type TimelineEvent } from "../../playback/timeline.ts";
import { CheckCannotStart } from "../../project/check.ts";
import { markOf } from "../../project/process-group.ts";
import type { Store } from "../../project/store.ts";
import { markInUse } from "../../project/worktree/make.ts";
import { variablesIn } from "../../project/worktree/worktree.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Entry, ExplainedAnswer, Fact } from "../../transcripts/transcript.ts";
import { duration, tailOf } from "../../wording/phrases.ts";
import { UserError } from "../../wording/user-error.ts";
import type { AgentEvent, AgentFunction, AgentSetup, Untimed } from "../agents/agent.ts";
import { ADAPTERS, type Adapter } from "../agents/table.ts";
import { inspectGoal, noteWork } from "../goal-base.ts";
import { isRewriteKept, judgeLive, keptMessage } from "../judge-live.ts";
import { DEFAULT_SILENCE_MS, limitReached, type RunStage } from "../limits.ts";
import { promptFor } from "../prompts.ts";
import { Recorder } from "../recorder.ts";
import { checksOfGoal, isActive, isClearRequested, recordingOf, type StoredRunGoal, saveGoal } from "../stored-goal.ts";
import { watchCheckout } from "./checkout-changes.ts";
import { Inbox } from "./inbox.ts";
import { commitToBranch, putAwayWorktree } from "./put-away.ts";
import { commitMessageOf, type RunResult, resultOf } from "./result.ts";
import { Worker } from "./worker.ts";

const STAYS_IDLE =
  'The agent has changed no file in two turns. If it has asked a question, answer with: goal.ts resume "ANSWER"';
const LAST_WORDS_LENGTH = 600;
const POLL_MS = 100;
/** A gap this long between two polls means that the machine slept. */
const SLEPT_MS = 60_000;

export type DriverEvent =
  | TimelineEvent
  | { type: "notice"; message: string }
  | { type: "activity"; state: State; tool?: string; detail?: string };

export interface DriverOptions {
  store: Store;
  stored: StoredRunGoal;
  /** For a new goal. Without it, the stored one is resumed. */
  condition?: string;
  /** The work is judged as it stands, before the agent gets a turn. */
  judgesFirst?: boolean;
  evaluator: ModelEvaluator;
  take?: AgentFunction;
  clock: Clock;
  /** Aborts on Ctrl+C. */
  interrupt: AbortSignal;
  emit(event: DriverEvent): void;
}

/** Drives an agent with the loop until the goal ends, or the loop hands back control. */
export async function driveAgent(options: DriverOptions): Promise<RunResult> {
  const { store, stored } = options;
  const { load, lacks } = ADAPTERS[stored.settings.agent?.kind ?? "claude"];
  const header = { policy: stored.settings.policy, lacks, cwd: stored.cwd };
  return new Run(options, await load(), await Recorder.open(recordingOf(store, stored), header)).toEnd();
}

/** Every rule is the loop's. This carries events to it and its decisions to the agent, and enforces the limits. */
class Run {
  readonly #options: DriverOptions;
  readonly #stored: StoredRunGoal;
  readonly #recorder: Recorder;
  readonly #shown: Shown;
  readonly #agent: Worker;
  readonly #env: AgentSetup["env"];
  readonly #checkoutChanges: ReturnType<typeof watchCheckout> | undefined;
  readonly #inbox = new Inbox<Fact>();
  readonly #startedAt: number;
  /** Those that are not this run's, and those that the API refused. */
  #uncountedTurns: number;
  #heardAt = 0;
  #polledAt: number;
  #lastError: string | null = null;
  /** Why the cost cannot be counted, once that is known. */
  #unpriced: string | undefined;
  readonly #warnings = new Set<string>();
  #commitWarnings: string[] = [];
  readonly #notices = new Set<string>();
  /** The agent has been told that it has changed nothing. */
  #wasIdle = false;
  #judgesFirst: boolean;
  /** Once the run is ending, nothing more is heard from the agent. */
  #isEnding = false;
  #failure: unknown;

  constructor(options: DriverOptions, Adapter: Adapter, recorder: Recorder) {
    this.#options = options;
    this.#stored = { ...options.stored };
    this.#judgesFirst = options.judgesFirst === true;
    this.#recorder = recorder;
    this.#shown = shownWhole(recorder.session);
    this.#startedAt = options.clock.now();
    this.#polledAt = this.#startedAt;
    this.#uncountedTurns = recorder.session.turns.length;
    const { cwd, settings, worktree } = options.stored;
    this.#env = { ...(worktree && variablesIn(options.store.root, worktree)), ...markOf(options.stored.id) };
    this.#checkoutChanges = worktree && watchCheckout(options.store.root);
    const { argv = ["claude"], allow } = settings.agent ?? {};
    const { maxCost, isFresh } = settings;
    const budget = maxCost === undefined ? undefined : () => maxCost - this.#costUsd;
    const setup = (): AgentSetup => {
      const { session, sessionUsd }: Partial<StoredRunGoal> = isFresh ? {} : this.#stored;
      return {
        argv,
        cwd,
        env: this.#env,
        take: options.take,
        now: () => options.clock.now(),
        session,
        sessionUsd,
        allow,
        budget,
      };
    };
    this.#agent = new Worker(Adapter, setup, (event) => this.#failOnError(() => this.#take(event)));
  }

  async toEnd(): Promise<RunResult> {
    const { condition, interrupt, clock } = this.#options;
    const { settings, state } = this.#stored;
    const steps = drive(this.#inbox, {
      policy: settings.policy.rules,
      state,
      clock,
      evaluate: (evaluation, signal) => this.#judge(evaluation, signal),
    });
    const poll = setInterval(() => this.#failOnError(() => this.#poll()), POLL_MS);
    interrupt.addEventListener("abort", () => this.#end({ type: "interrupt" }));
    this.#hear({ type: "session-start", host: "unattended" });
    if (condition !== undefined) this.#hear({ type: "set", condition });
    if (interrupt.aborted) this.#end({ type: "interrupt" });
    try {
      for await (const step of steps) if (this.#follow(step)) break;
    } finally {
      this.#isEnding = true;
      clearInterval(poll);
      await this.#agent.stop();
      this.#putAway();
    }
    if (this.#failure) throw this.#failure;
    return resultOf(this.#stored, {
      turns: this.#turns,
      costUsd: this.#costUsd,
      durationMs: this.#elapsedMs,
      recording: this.#recorder.path,
      lastError: this.#lastError,
      warnings: this.#stored.warnings ?? [],
    });
  }

  async #judge(evaluation: Evaluation, signal: AbortSignal): Promise<ExplainedAnswer | undefined> {
    const { store, evaluator } = this.#options;
    const judging = {
      store,
      stored: this.#stored,
      evaluator: evaluator.evaluate,
      onWarning: (message: string) => this.#notifyOnce(message),
      record: (entry: Entry) => void this.#recorder.add(entry),
      latest: () => ({ session: this.#shown, turn: this.#recorder.session.turns.length }),
    };
    try {
      const answer = await judgeLive(judging, evaluation, signal);
      const isMet = answer?.type === "verdict" && answer.verdict === "met" && !signal.aborted;
      return !isMet || this.#commitFinished(answer.reason) ? answer : undefined;
    } catch (error) {
      if (!(error instanceof CheckCannotStart)) throw error;
      this.#halt("--check", error.message);
      return undefined;
    }
  }

  /** In a worktree, a goal is met only once its branch holds the work. Returns false if that has failed. */
  #commitFinished(reason: string): boolean {
    const stored = this.#stored;
    if (!stored.worktree) return true;
    try {
      this.#commitWarnings = commitToBranch(
        this.#options.store,
        stored,
        stored.worktree,
        commitMessageOf(stored, reason),
      );
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#halt("commit", `The work is done, but could not be committed: ${error.message}`);
      return false;
    }
  }

  #halt(why: string, message: string): void {
    this.#warnings.add(message);
    this.#end({ type: "halt", why, message });
  }

  get #turns(): number {
    return this.#recorder.session.turns.length - this.#uncountedTurns;
  }

  get #elapsedMs(): number {
    return this.#options.clock.now() - this.#startedAt;
  }

  get #costUsd(): number {
    return this.#agent.costUsd + (this.#options.evaluator.meter.paid.costUsd ?? 0);
  }

  /** Records, saves and reports a step, and acts on it. True when the run is over. */
  #follow(step: PlayedStep): boolean {
    const { event, decisions, state } = step;
    this.#recorder.follow(step);
    const rows = describeStep(step, this.#recorder.session.turns[state.turn - 1], this.#stored.state.tasks);
    this.#stored.state = state;
    const isKept = event.type === "verdict" && isRewriteKept(this.#stored.measured, event.measured);
    if (event.type === "verdict") Object.assign(this.#stored, { warnings: event.warnings, measured: event.measured });
    const { settings, changedFiles } = this.#stored;
    const isIdle = event.type === "verdict" && settings.task !== undefined && changedFiles?.length === 0;
    const staysIdle = isIdle && this.#wasIdle;
    if (event.type === "verdict") this.#wasIdle = isIdle;
    if (event.type === "halt") this.#stored.stoppedBy = event.why;
    this.#save();
    for (const row of secretsOf(this.#recorder.session).masked(rows)) {
      if (row.type === "agent-error" || row.type === "evaluator-error")
        this.#lastError = `${row.error}: ${row.message}`;
      this.#options.emit(row);
    }
    if (decisions.some((each) => each.type === "continue" || (each.type === "end" && !each.cause)))
      this.#lastError = null;
    this.#options.emit({ type: "activity", state });
    if (isKept)
      this.#end({ type: "halt", why: `${this.#stored.measured}`, message: keptMessage(this.#stored.measured) });
    if (staysIdle) this.#end({ type: "halt", why: "no-change", message: STAYS_IDLE });
    for (const decision of decisions) this.#startTurn(decision, state);
    return decisions.some(({ type }) => type === "end" || type === "pause");
  }

  #startTurn(decision: Decision, { goal, tasks }: State): void {
    const { settings } = this.#stored;
    const text = promptFor(decision, goal as Goal, settings);
    if (decision.type === "retry" && decision.what === "turn") this.#enforceLimits("before a turn");
    if (
      decision.type === "retry" &&
      decision.resetsAt &&
      this.#elapsedMs + decision.waitMs >= (settings.maxTimeMs ?? Infinity)
    ) {
      const message = `the usage limit resets in ${duration(decision.waitMs)}, after --max-time; the goal stays`;
      this.#end({ type: "halt", why: "--max-time", message });
    }
    // The agent may have begun a turn of its own in the meantime, which will do as well.
    if (text === undefined || this.#recorder.session.isInTurn) return;
    if (this.#judgesFirst) {
      this.#judgesFirst = false;
      this.#uncountedTurns += 1;
      this.#hear({ type: "turn-start" });
      this.#hear({ type: "turn-end", usedTools: false });
      return;
    }
    this.#enforceLimits("before a turn");
    if (this.#isEnding) return;
    // Background work lives in its session, so that is kept until the work has ended.
    if (settings.isFresh && tasks.length === 0) void this.#agent.stop();
    this.#hear({ type: "note", kind: decision.type === "continue" ? "feedback" : "goal", text });
    this.#hear({ type: "turn-start" });
    this.#heardAt = this.#options.clock.now();
    this.#agent.prompt(text).catch((error) => this.#fail(error));
  }

  #take(event: AgentEvent): void {
    this.#heardAt = this.#options.clock.now();
    switch (event.type) {
      case "alive":
        if (event.line) this.#showActivity(undefined, event.line);
        break;
      case "session":
        Object.assign(this.#stored, { session: event.id, sessionUsd: 0 });
        this.#save();
        break;
      case "agent-error":
        this.#lose(event);
        break;
      case "moved":
        this.#stored.workedIn = event.cwd;
        break;
      case "spent":
        this.#stored.sessionUsd = event.sessionUsd ?? this.#stored.sessionUsd;
        this.#save();
        // A quick agent can pay for several responses between two polls.
        this.#enforceLimits("in a turn");
        break;
      case "unpriced":
        if (this.#stored.settings.maxCost !== undefined) this.#unpriced = event.message;
        break;
      case "notice":
        this.#options.emit({ ...event, type: "notice" });
        break;
      case "broken":
        this.#fail(new UserError(`${event.message}${event.hasAdvice ? "" : ". Check the agent's flags"}.`));
        break;
      default:
        this.#hear(event);
    }
  }

  /** A turn that was lost may have finished the work first, and one that the API refused at once is no turn. */
  #lose(error: Untimed<Extract<Entry, { type: "agent-error" }>>): void {
    const { settings } = this.#stored;
    const { isInTurn, turns } = this.#recorder.session;
    const isRefused =
      (error.error === "rate-limit" || error.error === "overloaded") && !(isInTurn && turns.at(-1)?.tools.size);
    const hasChecks = checksOfGoal(settings, "").length > 0;
    // Where there is a task, a check that passed before any work says nothing of it.
    const needsWork = isRefused || settings.task !== undefined;
    const hasWork = (): boolean => inspectGoal(this.#options.store, this.#stored).own.length > 0;
    const mayBeDone = hasChecks && !this.#isEnding && (!needsWork || hasWork());
    if (isRefused && !this.#isEnding) this.#uncountedTurns += 1;
    this.#hear({ ...error, ...(mayBeDone && { mayBeDone }) });
  }

  #hear(entry: Untimed<Entry>): void {
    const { isInTurn } = this.#recorder.session;
    if (entry.type === "turn-start" && !isInTurn) this.#enforceLimits("before a turn");
    if (this.#isEnding || (entry.type === "turn-start" && isInTurn)) return;
    for (const fact of this.#recorder.add({ ...entry, at: this.#options.clock.now() })) this.#inbox.push(fact);
    if (entry.type === "call") this.#showActivity(entry.name, entry.command ?? entry.path);
    if (entry.type === "usage") this.#save();
    if (entry.type === "say" && entry.text.trim()) {
      this.#stored.lastWords = tailOf(secretsOf(this.#recorder.session).mask(entry.text.trim()), LAST_WORDS_LENGTH);
    }
  }

  #showActivity(tool: string | undefined, given: string | undefined): void {
    const detail = given && secretsOf(this.#recorder.session).mask(given);
    this.#options.emit({ type: "activity", state: this.#stored.state, tool, detail });
  }

  #notifyOnce(message: string): void {
    if (!this.#notices.has(message)) this.#options.emit({ type: "notice", message });
    this.#notices.add(message);
  }

  #poll(): void {
    const { store, clock } = this.#options;
    if (isClearRequested(store, this.#stored.id)) this.#end({ type: "clear" });
    this.#enforceLimits(this.#stored.state.goal?.phase.is === "evaluating" ? "in an evaluation" : "in a turn");
    const now = clock.now();
    const gapMs = now - this.#polledAt;
    // Time in which the machine slept is not the agent's silence.
    if (gapMs > SLEPT_MS) this.#heardAt = Math.min(now, this.#heardAt + gapMs);
    this.#polledAt = now;
    const { maxSilenceMs = DEFAULT_SILENCE_MS } = this.#stored.settings;
    if (this.#isEnding || !this.#recorder.session.isInTurn || now - this.#heardAt < maxSilenceMs) return;
    void this.#agent.stop();
    for (const { id } of this.#stored.state.tasks) this.#hear({ type: "task-end", id });
    const message = `the agent was silent for ${duration(maxSilenceMs)} (--max-silence)`;
    this.#lose({ type: "agent-error", error: "timeout", message });
  }

  #enforceLimits(stage: RunStage): void {
    const used = { turns: this.#turns, timeMs: this.#elapsedMs, costUsd: this.#costUsd };
    const why = limitReached(this.#stored.settings, used, stage);
    if (why) this.#end({ type: "halt", why });
    // A turn that has ended still gets its verdict.
    const isPaying = stage === "before a turn" || (stage === "in a turn" && this.#recorder.session.isInTurn);
    if (this.#unpriced && isPaying)
      this.#end({ type: "halt", why: "--max-cost", message: `${this.#unpriced}, so --max-cost cannot hold` });
  }

  #end(last: Untimed<Entry>): void {
    this.#hear(last);
    this.#isEnding = true;
  }

  /** An error in a callback would otherwise end the process with the agent still running. */
  #failOnError(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    this.#isEnding = true;
    this.#inbox.push({ type: "halt", at: this.#options.clock.now(), why: "an error" });
  }

  /** Whatever the ending, the work is listed, and in a worktree committed. */
  #putAway(): void {
    const { store } = this.#options;
    const stored = this.#stored;
    if (!stored.state.goal) return;
    try {
      if (isActive(stored)) noteWork(stored, inspectGoal(store, stored));
      const isAchieved = outcomeOf(stored.state.goal.phase).outcome === "achieved";
      const last = stored.worktree ? putAwayWorktree(store, stored, stored.worktree, isAchieved) : [];
      for (const warning of [...(isAchieved ? this.#commitWarnings : []), ...last]) this.#warnings.add(warning);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (stored.worktree) this.#warnings.add(`The work stays in ${stored.worktree.path}: ${error.message}`);
    }
    const inCheckout = this.#checkoutChanges?.(this.#recorder.session) ?? [];
    // They are stored, so that `status` shows them in the morning.
    stored.warnings = [...new Set([...(stored.warnings ?? []), ...this.#warnings, ...inCheckout])];
    this.#save();
    if (stored.guard && !isActive(stored)) store.discardBase(stored.guard.name);
  }

  #save(): void {
    const { costUsd = 0, timeMs = 0 } = this.#options.stored;
    const { isInTurn, turns } = this.#recorder.session;
    const turnTokens = isInTurn ? turns.at(-1)?.tokens : 0;
    Object.assign(this.#stored, { costUsd: costUsd + this.#costUsd, timeMs: timeMs + this.#elapsedMs, turnTokens });
    if (!this.#stored.state.goal) return;
    saveGoal(this.#options.store, this.#stored);
    if (this.#stored.worktree) markInUse(this.#options.store.root, this.#stored.worktree);
  }
}
