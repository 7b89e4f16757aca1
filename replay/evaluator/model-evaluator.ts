import { Buffer } from "node:buffer";
import process from "node:process";
import pLimit from "p-limit";
import type { ErrorClass } from "../../goal.ts";
import { readText } from "../files/read-text.ts";
import { shippedPath } from "../files/shipped.ts";
import { clip } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import type { Reply } from "./answer.ts";
import { Cassette } from "./cassette.ts";
import { costOf, estimateUsage, type Price, priceOf, type Usage } from "./cost.ts";
import { Meter } from "./meter.ts";
import { offlineCaller, toAnswer } from "./mocked-sdk.ts";
import {
  connect,
  type MessagesClient,
  NoCredentials,
  type Route,
  sdkTransport,
  type Transport,
} from "./providers/anthropic.ts";
import type { Evaluator, Question } from "./question.ts";
import {
  buildRequest,
  DEFAULT_MODEL,
  digestOf,
  type Judging,
  questionText,
  type Request,
  requestKey,
} from "./requests/v1.ts";

export type Mode = "replay" | "auto" | "record";

export interface EvaluatorOptions {
  model?: string;
  /** The prompt's text. */
  prompt?: string;
  /** Your own SDK client, for Bedrock, Vertex or other settings. */
  client?: MessagesClient;
  /** The path of a cassette. */
  cassette?: string;
  /** `replay` never calls a model, `auto` (the default) calls it on a miss, and `record` always does. */
  mode?: Mode;
  /** Keep passing errors, such as a rate limit, in the cassette. */
  keepErrors?: boolean;
  /** Dollars. Once a call could pass this, the evaluator declines. */
  maxCost?: number;
  price?: Price;
  concurrency?: number;
}

/** What only the commands ask for. */
export interface CommandOptions extends EvaluatorOptions {
  route?: Route;
  claude?: string;
  /** Called in place of the model, with each request that would be sent. Its verdict is taken to be "not met". */
  dryRun?: (request: Request) => void;
}

const PASSING_ERRORS = new Set<ErrorClass>(["rate-limit", "overloaded", "server", "network", "timeout"]);
/** These are about the account, not the question: `auto` asks again, since the user may have mended them. */
export const ACCOUNT_ERRORS = new Set<ErrorClass>(["auth", "credit", "model"]);

/** Asks a model, or a cassette of what one said. */
export class ModelEvaluator {
  readonly meter: Meter;
  readonly cassette: Cassette | undefined;
  readonly judging: Judging;
  readonly #options: CommandOptions;
  readonly #mode: Mode;
  readonly #promptDigest: string;
  readonly #limit: ReturnType<typeof pLimit>;
  readonly #fromCassette: ((key: string) => Promise<Reply>) | undefined;
  #transport: Promise<Transport> | undefined;
  /** By key. One question is asked once, so that a run and the replay of its cassette cannot differ. */
  readonly #asked = new Map<string, Promise<Reply | undefined>>();
  /** By conversation. A prefix is cached only once a response to it has begun, so the others wait for the first. */
  readonly #warming = new Map<string, Promise<unknown>>();
  /** By first turn: how many bytes of that conversation have been sent. */
  readonly #sentBytes = new Map<string, number>();

  constructor(options: CommandOptions = {}) {
    const model = options.model || process.env.ANTHROPIC_DEFAULT_HAIKU_MODEL || DEFAULT_MODEL;
    const prompt = (options.prompt ?? readText(shippedPath("prompt"))).replaceAll("\r\n", "\n").trim();
    this.#options = options;
    this.judging = { model, prompt };
    this.#promptDigest = digestOf(prompt);
    this.meter = new Meter(options.price ?? priceOf(model), options.maxCost);
    this.cassette = options.cassette === undefined ? undefined : new Cassette(options.cassette);
    this.#mode = options.mode ?? (this.cassette?.isScripted ? "replay" : "auto");
    this.#limit = pLimit(options.concurrency ?? 4);
    this.#fromCassette = this.cassette && offlineCaller(this.cassette.handlers());
    if (options.mode && !this.cassette)
      throw new UserError(`--mode ${options.mode} needs a cassette. Add --cassette FILE.`);
    if (this.cassette?.isScripted && this.#mode === "record")
      throw new UserError(`${this.cassette.path}: ${SCRIPTED_HINT}`);
    if (options.maxCost !== undefined) this.requirePrice();
  }

  requirePrice(): void {
    if (this.meter.price) return;
    throw new UserError(
      `The price of ${this.judging.model} is not known, so --max-cost cannot hold. Add --price INPUT,OUTPUT.`,
    );
  }

  /** An overflow is reported only after a smaller window has failed too. */
  readonly evaluate: Evaluator = async (question, signal) => {
    let reply = await this.#once(question, signal);
    if (reply && "error" in reply && reply.error === "context") {
      reply = await this.#once({ ...question, conversation: question.conversation.smaller() }, signal);
    }
    const { price } = this.meter;
    return reply && { ...toAnswer(reply), ...(price && reply.usage && { costUsd: costOf(reply.usage, price) }) };
  };

  /** Finds credentials, or says how to get them. The first live call does this if nothing has. */
  connect(): Promise<Transport> {
    const { client, route = "auto", claude = "claude" } = this.#options;
    this.#transport ??= client ? Promise.resolve(sdkTransport(client)) : connect(route, claude);
    return this.#transport;
  }

  #once(question: Question, signal?: AbortSignal): Promise<Reply | undefined> {
    const key = requestKey(this.judging.model, this.#promptDigest, question);
    const known = this.#asked.get(key);
    if (known) return known;
    const reply = this.#answer(key, question, signal);
    this.#asked.set(key, reply);
    // Only a verdict is final: the loop may ask again after an error.
    const forget = (): boolean => this.#asked.delete(key);
    reply.then((settled) => (settled && "verdict" in settled ? undefined : forget()), forget);
    return reply;
  }

  async #answer(key: string, question: Question, signal?: AbortSignal): Promise<Reply | undefined> {
    const kept = this.#mode === "record" ? undefined : this.cassette?.get(key);
    const isWorthAskingAgain = kept && "error" in kept && ACCOUNT_ERRORS.has(kept.error) && this.#mode === "auto";
    if (kept && this.#fromCassette && !isWorthAskingAgain) {
      const heard = await this.#fromCassette(key);
      this.meter.count(kept.usage, false);
      return "error" in heard && "error" in kept ? { ...kept, error: heard.error } : heard;
    }
    if (this.#options.dryRun) return this.#pretend(question);
    const transport = await this.#transportFor(key, question);
    const { digest } = question.conversation;
    const first = this.#warming.get(digest);
    const call = Promise.resolve(first).then(() => this.#limit(() => this.#call(transport, key, question, signal)));
    // The caller hears of a failure; those waiting need only know that it is over.
    if (!first)
      this.#warming.set(
        digest,
        call.catch(() => {}),
      );
    return call;
  }

  async #transportFor(key: string, { condition, goalTurn }: Question): Promise<Transport> {
    const miss = (): string =>
      this.cassette && this.#mode !== "record"
        ? `${this.cassette.path} has no answer for turn ${goalTurn} of "${clip(condition, 60)}": ${this.cassette.explainMiss(key)}. `
        : "";
    if (this.cassette?.isScripted) throw new UserError(miss() + SCRIPTED_HINT);
    if (this.#mode === "replay") throw new UserError(`${miss()}Record it with --mode auto and a key.`);
    try {
      return await this.connect();
    } catch (error) {
      throw error instanceof NoCredentials ? new NoCredentials(miss()) : error;
    }
  }

  async #call(transport: Transport, key: string, question: Question, signal?: AbortSignal): Promise<Reply | undefined> {
    const request = buildRequest(this.judging, question);
    const release = this.meter.reserve(this.#estimate(request, question));
    if (!release) return undefined;
    try {
      this.cassette?.prepare();
      const reply = await transport(request, key, signal);
      this.meter.count(reply.usage, true);
      const isPassing = "error" in reply && PASSING_ERRORS.has(reply.error);
      // A failed attempt to record again must not cost the verdict that was already paid for.
      const wouldLoseVerdict = "error" in reply && "verdict" in (this.cassette?.get(key) ?? {});
      if (this.#options.keepErrors || !(isPassing || wouldLoseVerdict)) this.cassette?.add(key, question, reply);
      return reply;
    } finally {
      release();
    }
  }

  #pretend(question: Question): Reply {
    const request = buildRequest(this.judging, question);
    const usage = this.#estimate(request, question);
    this.#options.dryRun?.(request);
    this.meter.count(usage, true);
    return { verdict: "not-met", reason: "not asked (dry run)", evidence: [], usage };
  }

  #estimate(request: Request, question: Question): Usage {
    const prefix = Buffer.byteLength(this.judging.prompt) + question.conversation.bytes;
    const opening = digestOf(request.messages[0].content[0]?.text ?? "");
    const sent = Math.min(prefix, this.#sentBytes.get(opening) ?? 0);
    this.#sentBytes.set(opening, Math.max(prefix, sent));
    return estimateUsage({ prefix, sent, question: Buffer.byteLength(questionText(question)) });
  }
}

const SCRIPTED_HINT =
  "This cassette is scripted and is never recorded into. Pass --cassette with a new file, and a key.";
