import {
  APIConnectionError,
  APIConnectionTimeoutError,
  APIError,
  APIUserAbortError,
  CredentialsError,
} from "@anthropic-ai/sdk/core/error";
import { type ErrorClass, VERDICTS, type Verdict } from "../../goal.ts";
import { asObject, asObjects, asString, parseJson, sumOf } from "../files/json.ts";
import { classifyStatus } from "../transcripts/error-class.ts";
import { clip } from "../wording/phrases.ts";
import { maskKeys } from "../wording/secrets.ts";
import type { Usage } from "./cost.ts";

/** What came of one call: all that a cassette keeps. */
export type Reply = { usage?: Usage } & (
  | { verdict: Verdict; reason: string; evidence: string[] }
  | { error: ErrorClass; message: string }
);

const BAD_STOPS = new Map<unknown, string>([
  ["refusal", "the model refused to answer"],
  ["max_tokens", "the verdict was cut off at the token limit"],
  ["schema_enforcement_failed", "the answer did not fit the verdict's schema"],
]);

/** Turns a call's outcome into a reply. A failure is never read as "not met". */
export async function replyTo(call: PromiseLike<unknown>): Promise<Reply> {
  try {
    return readMessage(await call);
  } catch (error) {
    return classify(error);
  }
}

function readMessage(message: unknown): Reply {
  const { stop_reason: stop, content, usage: counts } = asObject(message);
  const usage = readUsage(counts);
  if (stop === "model_context_window_exceeded")
    return { error: "context", message: "the context window was exceeded", usage };
  const badStop = BAD_STOPS.get(stop);
  if (badStop) return { error: "unreadable", message: badStop, usage };
  const text = asObjects(content)
    .map((block) => asString(block.text))
    .join("");
  return { ...readVerdict(parseJson(text), text), usage };
}

export function readVerdict(answer: unknown, raw: string): Reply {
  const { verdict: word, reason, evidence = [] } = asObject(answer);
  const verdict = VERDICTS.find((each) => each === asString(word).toLowerCase());
  if (!verdict || typeof reason !== "string" || !Array.isArray(evidence)) {
    return { error: "unreadable", message: `the answer is not a verdict: "${clip(maskKeys(raw), 120)}"` };
  }
  return { verdict, reason: maskKeys(reason), evidence: evidence.map((quote) => maskKeys(asString(quote))) };
}

export function readUsage(usage: unknown): Usage {
  const counts = asObject(usage);
  return {
    input: sumOf(counts.input_tokens),
    cacheWrite: sumOf(counts.cache_creation_input_tokens),
    cacheRead: sumOf(counts.cache_read_input_tokens),
    output: sumOf(counts.output_tokens),
  };
}

function classify(error: unknown): Reply {
  if (!(error instanceof Error) || isA(APIUserAbortError, error)) throw error;
  if (isA(APIConnectionTimeoutError, error)) return { error: "timeout", message: "the request timed out" };
  if (isA(APIConnectionError, error)) return { error: "network", message: "the API could not be reached" };
  if (isA(CredentialsError, error)) return { error: "auth", message: maskKeys(error.message) };
  // A body that is cut off or is not JSON fails after the SDK has taken the response for a success.
  if (error instanceof SyntaxError) return { error: "unreadable", message: "the API's response is not JSON" };
  if (error instanceof TypeError && /terminated|socket|connection|body/i.test(error.message)) {
    return { error: "network", message: "the connection dropped during the response" };
  }
  if (!isA(APIError, error)) throw error;
  const { status = 500, error: body } = error as APIError;
  const message = clip(maskKeys(asString(asObject(asObject(body).error).message) || error.message), 300);
  return { error: classifyStatus(status, message), message };
}

/** `instanceof` by class name, since a user's own client may come from another copy of the SDK. */
function isA(type: { name: string }, value: object | null): boolean {
  return value !== null && (value.constructor?.name === type.name || isA(type, Object.getPrototypeOf(value)));
}
