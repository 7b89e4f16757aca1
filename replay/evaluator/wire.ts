import type { RequestHandler } from "msw";
import { HttpResponse, http } from "msw/http";
import { getResponse } from "msw/utils/get-response";
import type { ErrorClass } from "../../goal.ts";
import { UserError } from "../wording/user-error.ts";
import type { MeteredAnswer } from "./answer.ts";
import type { Cassette } from "./cassette.ts";
import { NO_USAGE, type Usage } from "./cost.ts";
import type { Fault } from "./faults.ts";
import { KEY_HEADER } from "./requests/request.ts";

// The Messages API's side of a call, as msw handlers.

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

/** A handler for the Messages endpoint at any base URL. */
export function onMessages(respond: (request: Request) => Response | undefined | Promise<Response>): RequestHandler {
  return http.post(/\/v1\/messages$/, ({ request }) => respond(request));
}

/** msw handlers that answer an evaluator's requests from a cassette. A miss is a 400 that says what changed. */
export function cassetteHandlers(cassette: Cassette): RequestHandler[] {
  const respond = (request: Request): Response | undefined => {
    const key = request.headers.get(KEY_HEADER);
    if (key === null) return undefined;
    const answer = cassette.get(key);
    if (answer) return responseFor(answer);
    return faultResponse("bad-request", { message: `${cassette.path} has no answer: ${cassette.explainMiss(key)}` });
  };
  return [onMessages(respond)];
}

/** The response that the API gave, or would give, for an answer. */
export function responseFor(answer: MeteredAnswer): Response {
  if (answer.type === "evaluator-error") return faultResponse(SURE_FAULTS[answer.error] ?? answer.error, answer);
  const { evidence = [], reason, verdict } = answer;
  return message(JSON.stringify({ evidence, reason, verdict }), "end_turn", answer);
}

function faultResponse(fault: Fault, recorded: { message?: string; usage?: Usage } = {}): Response {
  switch (fault) {
    case "network":
      return HttpResponse.error();
    case "unreadable":
      return message("It looks fine to me.", "end_turn", recorded);
    case "refusal":
      return message("", "refusal", recorded);
    case "truncated":
      return message('{"evidence":["12 pas', "max_tokens", recorded);
    default: {
      const [status, type, usual] = API_FAILURES[fault];
      const body = { type: "error", error: { type, message: recorded.message ?? usual }, request_id: null };
      // The SDK obeys this header, so its retries run without their waits.
      return HttpResponse.json(body, { status, headers: { "retry-after-ms": "1" } });
    }
  }
}

function message(text: string, stopReason: string, { usage = NO_USAGE }: { usage?: Usage }): Response {
  return HttpResponse.json({
    id: "msg_replayed",
    type: "message",
    role: "assistant",
    model: "replayed",
    content: text ? [{ type: "text", text }] : [],
    stop_reason: stopReason,
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      output_tokens: usage.output,
    },
  });
}

/** msw handlers under which every evaluation fails in the given way. A `timeout` never answers. */
export function faultHandlers(fault: Fault): RequestHandler[] {
  return [onMessages(() => (fault === "timeout" ? new Promise<Response>(() => {}) : faultResponse(fault)))];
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
