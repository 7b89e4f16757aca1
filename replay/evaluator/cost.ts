import { asObject, type JsonObject, sumOf } from "../files/json.ts";

export interface Usage {
  input: number;
  cacheWrite: number;
  cacheRead: number;
  output: number;
}

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** A tenth of `input` unless given. */
  cacheRead?: number;
  /** What fast mode multiplies it by. */
  fast?: number;
  /** The price of a whole request whose prompt has more than `above` tokens. */
  long?: { above: number; input: number; output: number };
}

/** List prices in December 2026. The first pattern that matches decides. */
const PRICES: [RegExp, Price][] = [
  [/haiku-5-5/, { input: 0.1, output: 0.5, long: { above: 100_000, input: 0.5, output: 2.5 } }],
  [/haiku-4-5/, { input: 1, output: 5 }],
  [/sonnet-5-[56]\b/, { input: 2, output: 10, cacheRead: 0.1 }],
  [/sonnet-5/, { input: 2, output: 10 }],
  [/sonnet-4/, { input: 3, output: 15 }],
  [/opus-5-[56]\b/, { input: 4, output: 20, cacheRead: 0.2, fast: 2 }],
  [/opus-(?:5|4-8)/, { input: 5, output: 25, fast: 2 }],
  [/opus-4-[67]/, { input: 5, output: 25, fast: 6 }],
  [/opus-4-5/, { input: 5, output: 25 }],
  [/opus-4(?:-[01]\b|-\d{8}|@|$)/, { input: 15, output: 75 }],
  [/(?:fable|mythos)-5-2\b/, { input: 8, output: 40, cacheRead: 0.2, fast: 2 }],
  [/(?:fable|mythos)-5-1\b/, { input: 10, output: 50, cacheRead: 0.25 }],
  [/(?:fable|mythos)-5/, { input: 10, output: 50 }],
];

const CACHE_WRITE_FACTOR = 1.25;
const HOUR_CACHE_WRITE_FACTOR = 2;
const US_ONLY_FACTOR = 1.1;
const WEB_SEARCH_DOLLARS = 0.01;
/** The largest minimum of any model, so that an estimate never counts on a cache that may not be kept. */
const MIN_CACHED_TOKENS = 4096;
/** Code and logs run near three bytes a token; prose is cheaper. */
const BYTES_PER_TOKEN = 3;
const TYPICAL_OUTPUT_TOKENS = 200;

export const NO_USAGE: Usage = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };

/** Gateways write a version with a dot, as in anthropic/claude-haiku-5.5. */
export function priceOf(model: string): Price | undefined {
  const id = model.toLowerCase().replaceAll(".", "-");
  return PRICES.find(([pattern]) => pattern.test(id))?.[1];
}

/** Of one request: a sum of requests would pass for a long one. */
export function costOf(usage: Usage, price: Price): number {
  const { input, output, cacheRead = input / 10 } = ratesOf(usage, price);
  const inputCost = (usage.input + usage.cacheWrite * CACHE_WRITE_FACTOR) * input + usage.cacheRead * cacheRead;
  return (inputCost + usage.output * output) / 1e6;
}

/** Of an agent's message, whose `usage` also tells how it was served. */
export function costOfMessage(usage: JsonObject, price: Price): number {
  const counts = readUsage(usage);
  const forAnHour = sumOf(asObject(usage.cache_creation).ephemeral_1h_input_tokens);
  const surcharge = (forAnHour * (HOUR_CACHE_WRITE_FACTOR - CACHE_WRITE_FACTOR) * ratesOf(counts, price).input) / 1e6;
  const factor = (usage.speed === "fast" ? (price.fast ?? 1) : 1) * (usage.inference_geo === "us" ? US_ONLY_FACTOR : 1);
  const searches = sumOf(asObject(usage.server_tool_use).web_search_requests);
  return (costOf(counts, price) + surcharge) * factor + searches * WEB_SEARCH_DOLLARS;
}

function ratesOf(usage: Usage, price: Price): Price {
  return price.long && tokensOf(usage) - usage.output > price.long.above ? price.long : price;
}

/** The `usage` of a message from the Messages API. */
export function readUsage(usage: unknown): Usage {
  const counts = asObject(usage);
  return {
    input: sumOf(counts.input_tokens),
    cacheWrite: sumOf(counts.cache_creation_input_tokens),
    cacheRead: sumOf(counts.cache_read_input_tokens),
    output: sumOf(counts.output_tokens),
  };
}

export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  return {
    input: a.input + b.input,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cacheRead: a.cacheRead + b.cacheRead,
    output: a.output + b.output,
  };
}

export function tokensOf({ input, cacheWrite, cacheRead, output }: Usage = NO_USAGE): number {
  return input + cacheWrite + cacheRead + output;
}

/** What a request should cost, given how much of its prefix an earlier one has sent. */
export function estimateUsage(bytes: { prefix: number; sent: number; question: number }): Usage {
  const [prefix = 0, sent = 0, question = 0] = [bytes.prefix, bytes.sent, bytes.question].map((size) =>
    Math.ceil(size / BYTES_PER_TOKEN),
  );
  if (prefix < MIN_CACHED_TOKENS) return { ...NO_USAGE, input: prefix + question, output: TYPICAL_OUTPUT_TOKENS };
  const cacheRead = sent < MIN_CACHED_TOKENS ? 0 : sent;
  return { input: question, cacheWrite: prefix - cacheRead, cacheRead, output: TYPICAL_OUTPUT_TOKENS };
}
