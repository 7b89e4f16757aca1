import {
  APIConnectionError,
  APIConnectionTimeoutError,
  APIError,
  APIUserAbortError,
  CredentialsError,
} from "@anthropic-ai/sdk";
import { asObject, asString } from "../../files/json.ts";
import { classifyStatus } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { duration } from "../../wording/phrases.ts";
import { failure, type MeteredAnswer } from "../answer.ts";
import { isTooLongToWait, retryAfterMs } from "./patience.ts";

const OURS = { APIConnectionError, APIConnectionTimeoutError, APIError, APIUserAbortError, CredentialsError };

/** A shorter wait only paces the retries of an SDK, and says nothing of when a limit ends. */
const SHORTEST_LIMIT_MS = 1000;
/** A proxy's page, or a body cut short, which the SDK has taken for a success. */
export const NOT_THE_API = failure("server", "the response is not the API's. Check the base URL and any proxy");

/** What an SDK threw, as an answer. A failure is never read as "not met". */
export function answerForError(error: unknown): MeteredAnswer {
  if (!(error instanceof Error) || isA("APIUserAbortError", error)) throw error;
  if (isA("APIConnectionTimeoutError", error)) return failure("timeout", "the request timed out");
  if (isA("APIConnectionError", error)) return failure("network", "the API could not be reached");
  if (isA("CredentialsError", error)) return failure("auth", error.message);
  if (error instanceof SyntaxError) return NOT_THE_API;
  if (error instanceof TypeError && /terminated|socket|connection|body/i.test(error.message)) {
    return failure("network", "the connection dropped during the response");
  }
  if (!isA("APIError", error)) throw error;

  const {
    status = 500,
    error: body,
    headers,
  } = error as Error & { status?: number; error?: unknown; headers?: Headers };
  return answerForStatus(status, body, error.message, headers);
}

/** Servers put an error's words in `error.message`, in `error` itself, in `message` or in `detail`. */
export function answerForStatus(status: number, body: unknown, otherwise: string, headers?: Headers): MeteredAnswer {
  const { error, message: own, detail } = asObject(body);
  const message = asString(asObject(error).message ?? error ?? own ?? detail) || otherwise;
  const words = `${message} ${JSON.stringify(body)}`;
  const askedMs = retryAfterMs(headers);
  const waitMs = askedMs >= SHORTEST_LIMIT_MS ? askedMs : (resetIn(words, Date.now()) ?? NaN) - Date.now();
  const named = classifyStatus(status, words);
  const errorClass = named === "credit" && waitMs > 0 ? "rate-limit" : named;
  if (errorClass === "context" || !isTooLongToWait(waitMs)) return failure(errorClass, message);
  const resetsAt = Date.now() + waitMs;
  return { ...failure(errorClass, `asked to wait ${duration(waitMs)}: ${message}`), resetsAt, isLasting: true };
}

/** A user's own client may come from another SDK, or another copy of ours, so its classes are known by name. */
function isA(name: keyof typeof OURS, error: Error): boolean {
  const isNamed = (value: object | null): boolean =>
    value !== null && (value.constructor?.name === name || isNamed(Object.getPrototypeOf(value)));
  return error instanceof OURS[name] || isNamed(error);
}
