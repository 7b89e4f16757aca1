import process from "node:process";
import pLimit from "p-limit";
import { readPrompt } from "../files/read-text.ts";
import { shippedPath } from "../files/shipped.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type MeteredAnswer, withoutMetering } from "./answer.ts";
import { Budget } from "./budget.ts";
import { Cassette } from "./cassette.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import { costOf, type Price, priceOf } from "./cost.ts";
import { type DryRun, pretending } from "./dry-run.ts";
import { Meter } from "./meter.ts";
import { warmingFirst } from "./prefix-cache.ts";
import type { Evaluator } from "./question.ts";
import type { Judging, Responder } from "./requests/request.ts";
import { LATEST_REQUEST, REQUEST_VERSIONS, type RequestNumber } from "./requests/versions.ts";
import { DEFAULT_MODEL, type Mode } from "./routes.ts";
import { recording, replaying } from "./through-cassette.ts";

export const DEFAULT_CONCURRENCY = 4;

export interface EvaluatorOptions extends ConnectionOptions {
  model?: string;
  /** The prompt's text, or the file that holds it. */
  prompt?: string;
  promptFile?: string;
  /** The path of a cassette. */
  cassette?: string;
  /** `replay` never calls a model, `auto` (the default) calls it on a miss, and `record` always does. */
  mode?: Mode;
  /** Keep outages, such as a rate limit, in the cassette. */
  keepErrors?: boolean;
  /** Dollars. Once a call could pass this, the evaluator declines. */
  maxCost?: number;
  price?: Price;
  concurrency?: number;
}

/** The built-in evaluator, with the parts that a command reports on. */
export interface ModelEvaluator {
  evaluate: Evaluator;
  judging: Judging;
  meter: Meter;
  budget: Budget;
  cassette: Cassette | undefined;
  /** Finds credentials, or says how to get them. The first live call does this if nothing has. */
  connect(): Promise<Responder>;
}

/** A request passes: asked once, the cassette, warming, the limit on calls at once, the budget, and the model. */
export function openEvaluator(
  options: EvaluatorOptions & { dryRun?: DryRun },
  budget = new Budget(options.maxCost),
): ModelEvaluator {
  const { mode, dryRun } = options;
  const cassette = options.cassette === undefined ? undefined : new Cassette(options.cassette);
  if (mode && !cassette) throw new UserError(`The mode "${mode}" needs a cassette. Add ${option("cassette")}.`);
  const version = cassette?.request ?? LATEST_REQUEST;
  const judging = judgingOf(options, version);
  const meter = new Meter(options.price ?? priceOf(judging.model));
  if (options.maxCost !== undefined) requirePrice(judging.model, meter.price);

  let connection: Promise<Responder> | undefined;
  const connectOnce = (): Promise<Responder> => {
    connection ??= connect(options);
    return connection;
  };
  let paid = budget.guard(meter, async (request, signal) => (await connectOnce())(request, signal));
  if (cassette) paid = recording(cassette, options.keepErrors === true, paid);
  const queued = warmingFirst(limited(options.concurrency ?? DEFAULT_CONCURRENCY, paid));
  let respond: Responder = async (request, signal) => {
    await connectOnce();
    return queued(request, signal);
  };
  if (dryRun)
    respond = pretending(dryRun, meter, async (request) => (await import("./providers/anthropic.ts")).bodyOf(request));
  if (cassette) respond = replaying({ cassette, mode: modeOf(options), meter, serve: serverOf(cassette) }, respond);
  const evaluate = evaluatorOf(askedOnce(respond), version, judging, meter.price);
  return { evaluate, judging, meter, budget, cassette, connect: connectOnce };
}

export function judgingOf({ model, prompt, promptFile }: EvaluatorOptions, version: RequestNumber): Judging {
  const text = prompt ?? readPrompt(promptFile ?? shippedPath(REQUEST_VERSIONS[version].builtInPrompt));
  return {
    model: model || process.env.ANTHROPIC_DEFAULT_HAIKU_MODEL || DEFAULT_MODEL,
    prompt: text.replaceAll("\r\n", "\n").trim(),
  };
}

export function requirePrice(model: string, price: Price | undefined): void {
  if (price) return;
  throw new UserError(
    `The price of ${model} is not known, so ${option("maxCost")} cannot hold. Add ${option("price")}.`,
  );
}

/** A dry run prices what a replay would miss. */
function modeOf({ mode = "auto", dryRun }: EvaluatorOptions & { dryRun?: DryRun }): Mode {
  return dryRun && mode === "replay" ? "auto" : mode;
}

function serverOf(cassette: Cassette): (key: string) => Promise<MeteredAnswer> {
  const load = async () => {
    const [{ mockedCaller }, { cassetteHandlers }] = await Promise.all([
      import("./mocked-sdk.ts"),
      import("./wire.ts"),
    ]);
    return mockedCaller(cassetteHandlers(cassette));
  };
  let caller: ReturnType<typeof load> | undefined;
  return async (key) => {
    caller ??= load();
    return (await caller)(key);
  };
}

function evaluatorOf(respond: Responder, version: RequestNumber, judging: Judging, price?: Price): Evaluator {
  const { build } = REQUEST_VERSIONS[version];
  return async (question, signal) => {
    const request = build(judging, question);
    let answer = await respond(request, signal);
    // An overflow is reported only after a smaller window has failed too.
    if (answer?.type === "evaluator-error" && answer.error === "context") {
      const smaller = { ...question, conversation: request.conversation.smaller(), session: undefined };
      answer = await respond(build(judging, smaller), signal);
    }
    if (!answer) return undefined;
    return price && answer.usage
      ? { ...withoutMetering(answer), costUsd: costOf(answer.usage, price) }
      : withoutMetering(answer);
  };
}

function limited(concurrency: number, next: Responder): Responder {
  const limit = pLimit(concurrency);
  return (request, signal) => limit(next, request, signal);
}

/** One question gets one verdict, so that a run and the replay of its cassette cannot differ. An error may be asked again. */
function askedOnce(next: Responder): Responder {
  const asked = new Map<string, ReturnType<Responder>>();
  return async (request, signal) => {
    const pending = asked.get(request.key) ?? next(request, signal);
    asked.set(request.key, pending);
    let answer: MeteredAnswer | undefined;
    try {
      answer = await pending;
      return answer;
    } finally {
      if (answer?.type !== "verdict") asked.delete(request.key);
    }
  };
}
