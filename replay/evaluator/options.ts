// What a caller may say of the built-in evaluator, and what follows from it.

import process from "node:process";
import { readPrompt } from "../files/read-text.ts";
import { shippedPath } from "../files/shipped.ts";
import { option, UserError } from "../wording/user-error.ts";
import type { CassetteSource } from "./cassette.ts";
import { DEFAULT_MODEL, type FactsUse, type Mode, SMALLEST_CONTEXT } from "./choices.ts";
import type { ConnectionOptions } from "./connection.ts";
import type { Price } from "./cost.ts";
import { isLocalModel } from "./providers/endpoints.ts";
import type { Judging } from "./requests/request.ts";
import { REQUEST_VERSIONS, type RequestNumber } from "./requests/versions.ts";

export interface EvaluatorOptions extends ConnectionOptions {
  /** Your own Stop hook, in place of the prompt: an executable, a settings.json or a plugin's hooks.json. */
  hook?: string;
  model?: string;
  /** The prompt's text, or the file that holds it. */
  prompt?: string;
  promptFile?: string;
  /** The model's context, in tokens, where it is small. */
  context?: number;
  /** What is done with the ledger's facts. `run` and the hook enforce them; elsewhere they are off. */
  facts?: FactsUse;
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

export const DEFAULT_CONCURRENCY = 4;
export const FREE: Price = { input: 0, output: 0 };
/** A model on this machine answers one call at a time, and may take minutes over it. */
const LOCAL = { price: FREE, concurrency: 1, timeoutMs: 540_000 };

/** Fills in what the cassette says of its model, unless another is named, and what suits a local one. */
export function completed<Options extends EvaluatorOptions>(given: Options, source?: CassetteSource): Options {
  const stated = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const isSameModel = (given.via ?? "openai") === "openai" && (given.model ?? source?.model) === source?.model;
  const options = { ...given, ...(isSameModel && source), ...stated };
  if (options.context !== undefined && !(options.context >= SMALLEST_CONTEXT)) {
    throw new UserError(
      `The prompt alone needs most of that context. Set ${option("context")} to ${SMALLEST_CONTEXT} or more.`,
    );
  }
  if (options.via !== "openai" || !isLocalModel(options.model)) return options;
  const { price = LOCAL.price, concurrency = LOCAL.concurrency, timeoutMs = LOCAL.timeoutMs } = options;
  return { ...options, price, concurrency, timeoutMs };
}

export function judgingOf({ model, prompt, promptFile, via }: EvaluatorOptions, version: RequestNumber): Judging {
  if (via === "checks") return { model: "checks alone", prompt: "" };
  if (via === "openai" && !model) throw new UserError(`This route has no default model. Add ${option("model")}.`);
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
