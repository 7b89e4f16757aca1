import pLimit from "p-limit";
import { Secrets } from "../secrets/secrets.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import { option, UserError } from "../wording/user-error.ts";
import { isCutOff, isOverflow, type MeteredAnswer, withoutMetering } from "./answer.ts";
import { Budget } from "./budget.ts";
import { Cassette } from "./cassette.ts";
import type { FactsUse, Mode, Route } from "./choices.ts";
import { connect } from "./connection.ts";
import { costOf, type Price, priceOf } from "./cost.ts";
import { type DryRun, pretending } from "./dry-run.ts";
import type { HookRecord } from "./hooks/hook-record.ts";
import { Meter } from "./meter.ts";
import type { Caller } from "./mocked-sdk.ts";
import { completed, DEFAULT_CONCURRENCY, type EvaluatorOptions, FREE, judgingOf, requirePrice } from "./options.ts";
import { warmingFirst } from "./prefix-cache.ts";
import type { Evaluator } from "./question.ts";
import { fitted } from "./requests/fit.ts";
import { escapeText } from "./requests/render.ts";
import {
  type Judging,
  MAX_ANSWER_TOKENS,
  type Question,
  type Request,
  type RequestBuilder,
  type Responder,
} from "./requests/request.ts";
import { LATEST_REQUEST, REQUEST_VERSIONS, type RequestNumber } from "./requests/versions.ts";
import { CassetteMiss, recording, replaying } from "./through-cassette.ts";

/** What the commands add to a caller's options. */
export interface Opening extends EvaluatorOptions {
  dryRun?: DryRun;
  /** The version that a stored goal began with. A cassette knows its own. */
  request?: RequestNumber;
  /** Where the project's file is looked for. */
  cwd?: string;
  /** In place of the version's own. */
  build?: RequestBuilder;
}

/** The built-in evaluator, with the parts that a command reports on. */
export interface ModelEvaluator {
  evaluate: Evaluator;
  judging: Judging;
  facts: FactsUse | "alone";
  meter: Pick<Meter, "total" | "paid" | "price">;
  budget: Budget;
  cassette: Cassette | undefined;
  /** For a hook: whether any part of it is a prompt, and how the replay has gone so far. */
  asksModel?: boolean;
  record?(): HookRecord;
  /** Finds credentials, or says how to get them. The first live call does this if nothing has. */
  connect(): Promise<unknown>;
}

/** A request passes: asked once, the cassette, warming, the limit on calls at once, the budget, and the model. */
export function openEvaluator(given: Opening, budget = new Budget(given.maxCost)): ModelEvaluator {
  if (given.via === "checks") return withoutModel(given, budget);
  const cassette = given.cassette === undefined ? undefined : new Cassette(given.cassette);
  const options = completed(given, cassette?.source);
  const { mode, dryRun, via, context, price, facts = "off" } = options;
  if (mode && !cassette) throw new UserError(`The mode "${mode}" needs a cassette. Add ${option("cassette")}.`);
  const version = cassette?.request ?? options.request ?? LATEST_REQUEST;
  if (version === 1 && facts !== "off") {
    throw new UserError(
      `${cassette?.path}: this cassette was begun before facts could be sent. Give ${option("cassette")} a new file.`,
    );
  }
  const judging = judgingOf(options, version);
  const meter = new Meter(price ?? priceOf(judging.model));
  if (options.maxCost !== undefined) requirePrice(judging.model, meter.price);
  if (cassette && via === "openai") cassette.source ??= { via, model: judging.model, context, price };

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
  if (dryRun) respond = pretending(dryRun, meter, (request) => bodyOf(request, via));
  if (cassette)
    respond = replaying({ cassette, mode: modeOf(options), meter, serve: serverOf(cassette, via) }, respond);

  const model = evaluatorOf(askedOnce(respond), builderOf(options, judging, version), meter.price);
  const evaluate =
    facts === "off" ? model : fromGrounds(({ grounded }) => grounded(model, facts === "enforce", options.cwd));
  return { evaluate, judging, facts, meter, budget, cassette, connect: connectOnce };
}

function withoutModel(options: Opening, budget: Budget): ModelEvaluator {
  return {
    evaluate: fromGrounds(({ byChecksAlone }) => byChecksAlone(options.cwd)),
    judging: judgingOf(options, LATEST_REQUEST),
    facts: "alone",
    meter: new Meter(FREE),
    budget,
    cassette: undefined,
    connect: async () => {},
  };
}

/** The ledger is loaded only by an evaluator that uses it. */
function fromGrounds(make: (grounds: typeof import("./grounds.ts")) => Evaluator): Evaluator {
  const loading = import("./grounds.ts").then(make);
  return async (question, signal) => (await loading)(question, signal);
}

async function bodyOf(request: Request, via: Route | undefined): Promise<object> {
  const provider = via === "openai" ? import("./providers/openai.ts") : import("./providers/anthropic.ts");
  return (await provider).bodyOf(request);
}

/** A dry run prices what a replay would miss. */
function modeOf({ mode = "auto", dryRun }: Opening): Mode {
  return dryRun && mode === "replay" ? "auto" : mode;
}

function serverOf(cassette: Cassette, via: Route | undefined): Caller {
  const load = async (): Promise<Caller> => {
    const [{ mockedCaller }, { cassetteHandlers }] = await Promise.all([
      import("./mocked-sdk.ts"),
      import("./wire.ts"),
    ]);
    return mockedCaller(cassetteHandlers(cassette), via);
  };
  let caller: Promise<Caller> | undefined;
  return async (key) => {
    caller ??= load();
    return (await caller)(key);
  };
}

function builderOf(options: Opening, judging: Judging, version: RequestNumber): (question: Question) => Request {
  const first = options.cassette === undefined && !options.build && version > 1 ? judgingOf(options, 1) : undefined;
  return (given) => {
    const { question, maxTokens } = fitted(given, options.context);
    const firstVersionKey = first && REQUEST_VERSIONS[1].build(first, question).key;
    const built = (options.build ?? REQUEST_VERSIONS[version].build)(judging, question);
    const secrets = given.session ? secretsOf(given.session.source) : new Secrets();
    const masked = {
      closing: maskBetweenTags(built.closing, secrets),
      question: { ...question, condition: secrets.mask(question.condition) },
    };
    const request = { ...built, ...masked, maxTokens, firstVersionKey };
    given.onRequest?.(request);
    return request;
  };
}

function maskBetweenTags(closing: string, secrets: Secrets): string {
  return closing.replace(/(?<=>)[^<]+/g, (text) => escapeText(secrets.mask(text.replaceAll("&lt;", "<"))));
}

function evaluatorOf(respond: Responder, build: (question: Question) => Request, price?: Price): Evaluator {
  return async (question, signal) => {
    const request = build(question);
    const askWithLess = (): ReturnType<Responder> =>
      respond(build({ ...question, conversation: request.conversation.smaller(), session: undefined }), signal);
    let answer = await respond(request, signal);
    // An overflow is reported only after a smaller window has failed too.
    if (isOverflow(answer)) answer = await askWithLess().then(withContextAdvice);
    // The turns may have left the answer too little room. A cassette may have only the first try.
    if (isCutOff(answer) && (request.maxTokens ?? Infinity) < MAX_ANSWER_TOKENS / 2) {
      answer = await askWithLess().catch((error: unknown) => {
        if (error instanceof CassetteMiss) return answer;
        throw error;
      });
    }
    if (!answer) return undefined;
    const cost = price && answer.usage && { costUsd: costOf(answer.usage, price) };
    return { ...withoutMetering(answer), ...cost };
  };
}

function withContextAdvice(answer: MeteredAnswer | undefined): MeteredAnswer | undefined {
  if (!isOverflow(answer)) return answer;
  return { ...answer, message: `${answer.message} (give the model's context size as --context)` };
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
