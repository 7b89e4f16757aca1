import type { Listener } from "../wording/listener.ts";
import { option, UserError } from "../wording/user-error.ts";
import { ACCOUNT_ERRORS } from "./answer.ts";
import { Budget } from "./budget.ts";
import type { DryRun } from "./dry-run.ts";
import { keepingCopies } from "./hooks/hook-copy.ts";
import { openHook } from "./hooks/hook-evaluator.ts";
import type { HookRecord } from "./hooks/hook-record.ts";
import { Meter, type Spending, spendingLine } from "./meter.ts";
import { type ModelEvaluator, openEvaluator } from "./model-evaluator.ts";
import { DEFAULT_CONCURRENCY, type EvaluatorOptions } from "./options.ts";
import { type Evaluator, Undecidable } from "./question.ts";
import { CassetteMiss } from "./through-cassette.ts";

/** For the commands that judge recorded turns. */
export interface BatchOptions extends EvaluatorOptions, Listener {
  /** Your own, in place of the built-in one that the other options describe. */
  evaluator?: Evaluator;
  /** Set by `estimate`. */
  dryRun?: DryRun;
}

/** For the commands that can compare hooks. */
export type SeveralHooks<Options> = Omit<Options, "hook"> & {
  /** Your own Stop hook, in place of the prompt, or several to compare. */
  hook?: string | string[];
};

/** Who gave the verdicts, and what they cost. */
export interface Provenance {
  model: string;
  /** The prompt's file, or a word for where it came from. */
  prompt: string;
  /** The hook that judged, if one did. */
  hook?: string;
  hookRecord?: HookRecord;
  /** What the ledger had to do with them: `alone` is the checks route. */
  facts: ModelEvaluator["facts"];
  /** The verdicts came from a script, so a score says nothing about any model. */
  scripted: boolean;
  spending: Spending;
  /** The budget or an outage ended the work before every question was asked. */
  stoppedEarly: boolean;
  outage: string | null;
}

/** What a suite says of its evaluator. An option stands above it. */
type Defaults = Pick<EvaluatorOptions, "model" | "promptFile" | "cassette">;

const MAX_NETWORK_FAILURES_IN_A_ROW = 8;
const created = new WeakMap<Evaluator, Opened>();

interface Opened {
  parts: ModelEvaluator;
  options: EvaluatorOptions;
}

/** The built-in evaluator: a model through its SDK, or a cassette of its answers. */
export function createEvaluator(options: EvaluatorOptions = {}): Evaluator {
  const parts = open(options, new Budget(options.maxCost));
  created.set(parts.evaluate, { parts, options });
  return parts.evaluate;
}

/** The evaluators of one command, which share its options and its budget. */
export class Batch {
  /** How many sessions are worked on at once. Few enough that each one's cache stays warm. */
  readonly concurrency: number;
  readonly #options: BatchOptions;
  readonly #budget: Budget;

  constructor(options: BatchOptions, budget = new Budget(options.maxCost, true)) {
    this.#options = options;
    this.#budget = budget;
    this.concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
  }

  /** Other options, on the same budget. */
  changed(changes: EvaluatorOptions): Batch {
    return new Batch({ ...this.#options, ...changes }, this.#budget);
  }

  /** Throws now what `with` would throw later for a mistake in the options, or in a hook's file. */
  async check(): Promise<void> {
    await this.with(async () => {});
  }

  async with<T>(
    work: (evaluator: Evaluator, parts?: ModelEvaluator) => Promise<T>,
    defaults: Defaults = {},
  ): Promise<T & Provenance> {
    const own = this.#options.evaluator;
    if (own && this.#options.dryRun)
      throw new UserError(`An estimate is of the built-in evaluator. Leave out ${option("evaluator")}.`);
    if (own && !created.has(own)) return withUsersEvaluator(own, work);
    const opened = (own && created.get(own)) ?? this.#open(defaults);
    const { cassette, evaluate } = opened.parts;
    for (const warning of cassette?.warnings ?? []) this.#options.onWarning?.(warning);
    try {
      const result = await keepingCopies(() => work(evaluate, opened.parts));
      cassette?.tidy();
      return { ...result, ...provenanceOf(opened) };
    } finally {
      this.#reportPayment(opened.parts);
    }
  }

  #open(suite: Defaults): Opened {
    // A hook brings its own prompt and model.
    const defaults: Defaults = this.#options.hook === undefined ? suite : { cassette: suite.cassette };
    const { model = defaults.model, promptFile = defaults.promptFile, cassette = defaults.cassette } = this.#options;
    const options = { ...this.#options, model, promptFile, cassette };
    return { parts: open(options, this.#budget), options };
  }

  #reportPayment({ meter, judging, cassette }: ModelEvaluator): void {
    if (meter.paid.calls === 0 || this.#options.dryRun) return;
    const kept = cassette ? `Kept in ${cassette.path}.` : `Add ${option("cassette")} to pay only once.`;
    this.#options.onNotice?.(`Asked ${judging.model}: ${spendingLine(meter.paid)}. ${kept}`);
  }
}

function open(options: EvaluatorOptions, budget: Budget): ModelEvaluator {
  return options.hook === undefined ? openEvaluator(options, budget) : openHook(options.hook, options, budget);
}

function provenanceOf({ parts: { judging, cassette, meter, budget, facts, record }, options }: Opened): Provenance {
  const source = options.prompt === undefined ? (options.promptFile ?? "built-in") : "given as text";
  return {
    model: judging.model,
    prompt: facts === "alone" ? "none" : (options.hook ?? source),
    ...(options.hook !== undefined && { hook: options.hook, hookRecord: record?.() }),
    facts,
    scripted: cassette?.isScripted ?? false,
    spending: meter.total,
    stoppedEarly: budget.stoppedBy !== undefined,
    outage: typeof budget.stoppedBy === "object" ? budget.stoppedBy.outage : null,
  };
}

async function withUsersEvaluator<T>(
  own: Evaluator,
  work: (evaluator: Evaluator) => Promise<T>,
): Promise<T & Provenance> {
  const meter = new Meter(undefined);
  let stoppedEarly = false;
  const counted: Evaluator = async (question, signal) => {
    const answer = await own(question, signal);
    if (answer) meter.count(undefined, true);
    else stoppedEarly = true;
    return answer;
  };
  const result = await work(counted);
  return {
    ...result,
    model: "your evaluator",
    prompt: "its own",
    facts: "off",
    scripted: false,
    spending: meter.total,
    stoppedEarly,
    outage: null,
  };
}

/** Stops at an error that every later question would meet too. A replay does not, since it shows what the loop does with errors. */
export function failingFast(evaluator: Evaluator): Evaluator {
  let fatal: unknown;
  let networkFailures = 0;
  return async (question, signal) => {
    if (fatal) throw fatal;
    const answer = await evaluator(question, signal).catch((error: unknown) => {
      if (!(error instanceof Undecidable || error instanceof CassetteMiss)) fatal ??= error;
      throw error;
    });
    const failure = answer?.type === "evaluator-error" ? answer : undefined;
    networkFailures = failure?.error === "network" ? networkFailures + 1 : 0;
    if (failure && (ACCOUNT_ERRORS.has(failure.error) || networkFailures >= MAX_NETWORK_FAILURES_IN_A_ROW)) {
      const advice = "Check the key, the credit, the model and the base URL, then run again";
      fatal = new UserError(`The evaluator failed (${failure.error}: ${failure.message}). ${advice}.`);
      throw fatal;
    }
    return answer;
  };
}
