import type { RequestHandler } from "msw";
import { HttpResponse, http } from "msw/http";
import { getResponse } from "msw/utils/get-response";
import type { ErrorClass } from "../../goal.ts";
import type { JsonObject } from "../files/json.ts";
import { UserError } from "../wording/user-error.ts";
import type { MeteredAnswer } from "./answer.ts";
import type { Cassette } from "./cassette.ts";
import type { Fault } from "./choices.ts";
import { NO_USAGE, type Usage } from "./cost.ts";
import { FIRST_KEY_HEADER, KEY_HEADER } from "./requests/request.ts";

// The API's side of a call, as msw handlers: Anthropic's Messages, and OpenAI's Chat Completions.

type ApiFailure = [status: number, type: string, message: string];

const API_FAILURES: Record<Exclude<Fault, "network" | "unreadable" | "refusal" | "truncated">, ApiFailure> = {
  auth: [401, "authentication_error", "invalid x-api-key"],
  forbidden: [403, "permission_error", "This key may not use that resource."],
  credit: [400, "invalid_request_error", "Your credit balance is too low to use the API."],
  payment: [402, "billing_error", "The account's payment details need attention."],
  context: [400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"],
  "too-large": [413, "request_too_large", "The request is larger than the API accepts."],
  model: [404, "not_found_error", "model: not found"],
  "rate-limit": [429, "rate_limit_error", "The rate limit has been reached."],
  overloaded: [529, "overloaded_error", "Overloaded"],
  server: [500, "api_error", "Internal server error"],
  "bad-request": [400, "invalid_request_error", "messages: a field is missing"],
  timeout: [408, "timeout_error", "Request timed out."],
};

/** A recorded message could be anything, so it goes out under a status that alone decides its class. */
const SURE_FAULTS: Partial<Record<ErrorClass, Fault>> = { credit: "payment", context: "too-large" };

type Ending = "whole" | "refusal" | "truncated";

/** How one API words a model's reply. Both word their errors so that the other's SDK can read them. */
export interface Dialect {
  endpoint: RegExp;
  reply(text: string, ending: Ending, usage: Usage): JsonObject;
}

const MESSAGES: Dialect = {
  endpoint: /\/v1\/messages$/,
  reply: (text, ending, usage) => ({
    id: "msg_replayed",
    type: "message",
    role: "assistant",
    model: "replayed",
    content: text ? [{ type: "text", text }] : [],
    stop_reason: { whole: "end_turn", refusal: "refusal", truncated: "max_tokens" }[ending],
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      output_tokens: usage.output,
    },
  }),
};

const CHAT_COMPLETIONS: Dialect = {
  endpoint: /\/chat\/completions$/,
  reply: (content, ending, usage) => ({
    id: "chatcmpl-replayed",
    object: "chat.completion",
    model: "replayed",
    choices: [
      {
        index: 0,
        message: { role: "assistant", content, refusal: ending === "refusal" ? "I cannot help with that." : null },
        finish_reason: ending === "truncated" ? "length" : "stop",
      },
    ],
    usage: {
      prompt_tokens: usage.input + usage.cacheRead,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
      completion_tokens: usage.output,
    },
  }),
};

type Respond = (dialect: Dialect, request: Request) => Response | undefined | Promise<Response>;

/** A handler for each API's endpoint, at any base URL. */
export function onCalls(respond: Respond): RequestHandler[] {
  return [MESSAGES, CHAT_COMPLETIONS].map((each) => http.post(each.endpoint, ({ request }) => respond(each, request)));
}

/** msw handlers that answer an evaluator's requests from a cassette. A miss is a 400 that says what changed. */
export function cassetteHandlers(cassette: Cassette): RequestHandler[] {
  return onCalls((dialect, { headers }) => {
    const key = (cassette.request === 1 && headers.get(FIRST_KEY_HEADER)) || headers.get(KEY_HEADER);
    if (key === null) return undefined;
    const answer = cassette.get(key);
    if (answer) return responseFor(dialect, answer);
    const message = `${cassette.path} has no answer: ${cassette.explainMiss(key)}`;
    return faultResponse(dialect, "bad-request", { message });
  });
}

/** The response that the API gave, or would give, for an answer. */
export function responseFor(dialect: Dialect, answer: MeteredAnswer): Response {
  if (answer.type === "evaluator-error")
    return faultResponse(dialect, SURE_FAULTS[answer.error] ?? answer.error, answer);
  const { evidence = [], reason, verdict, usage = NO_USAGE } = answer;
  return HttpResponse.json(dialect.reply(JSON.stringify({ evidence, reason, verdict }), "whole", usage));
}

function faultResponse(dialect: Dialect, fault: Fault, recorded: { message?: string; usage?: Usage } = {}): Response {
  const reply = (text: string, ending: Ending): Response =>
    HttpResponse.json(dialect.reply(text, ending, recorded.usage ?? NO_USAGE));
  switch (fault) {
    case "network":
      return HttpResponse.error();
    case "unreadable":
      return reply("It looks fine to me.", "whole");
    case "refusal":
      return reply("", "refusal");
    case "truncated":
      return reply('{"evidence":["12 pas', "truncated");
    default: {
      const [status, type, usual] = API_FAILURES[fault];
      const body = { type: "error", error: { type, message: recorded.message ?? usual }, request_id: null };
      // The SDKs obey this header, so their retries run without their waits.
      return HttpResponse.json(body, { status, headers: { "retry-after-ms": "1" } });
    }
  }
}

/** msw handlers under which every evaluation fails in the given way. A `timeout` never answers. */
export function faultHandlers(fault: Fault): RequestHandler[] {
  return onCalls((dialect) => (fault === "timeout" ? new Promise<Response>(() => {}) : faultResponse(dialect, fault)));
}

/**
 * A `fetch` that only these handlers answer: anything else fails, and nothing reaches the network.
 * msw's `setupServer` would do the same on Node, but lets requests through on Bun and Deno.
 */
export function mockFetch(
  handlers: RequestHandler[],
): (input: string | URL | Request, init?: RequestInit) => Promise<Response> {
  // msw would throw inside `fetch`, which the SDK reports as a network failure.
  if (!("withResolvers" in Promise))
    throw new UserError("Cassettes and faults need Node 22.12 or later. Upgrade Node, or use Bun or Deno.");
  return async (input, init) => {
    const request = new Request(input, init);
    const response = await new Promise<Response | undefined>((resolve, reject) => {
      init?.signal?.addEventListener("abort", () => reject(init.signal?.reason), { once: true });
      getResponse(handlers, request).then(resolve, reject);
    });
    if (!response) throw new Error(`No handler for ${request.method} ${request.url}`);
    if (response.type === "error") throw new TypeError("fetch failed");
    return response;
  };
}
