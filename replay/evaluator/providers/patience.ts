// How long a model is waited for, and what the user is told meanwhile.

import { duration } from "../../wording/phrases.ts";
import { failure } from "../answer.ts";
import type { Responder } from "../requests/request.ts";
import type { Fetch, Transport } from "./provider.ts";

/** For one answer, the SDK's retries included. */
export const DEFAULT_TIMEOUT_MS = 90_000;
const LONGEST_RETRY_AFTER_MS = 30_000;
const SILENT_RETRY_MS = 2000;
const SILENT_WAIT_MS = 15_000;

/** NaN where the response names no wait. */
export function retryAfterMs(headers: Headers | undefined): number {
  const after = headers?.get("retry-after") ?? "";
  const isUsedUp = headers?.get("anthropic-ratelimit-unified-status") === "rejected";
  const untilReset = isUsedUp
    ? Number(headers?.get("anthropic-ratelimit-unified-reset") ?? NaN) * 1000 - Date.now()
    : NaN;
  return untilReset || Number(headers?.get("retry-after-ms")) || Number(after) * 1000 || Date.parse(after) - Date.now();
}

export function isTooLongToWait(waitMs: number): boolean {
  return waitMs > LONGEST_RETRY_AFTER_MS;
}

/** An SDK sleeps for as long as `retry-after` says. This announces a short sleep, and forbids a long one. */
export function impatientFetch(send: Fetch, onWait: (message: string) => void): Fetch {
  return async (input, init) => {
    const response = await send(input, init);
    const waitMs = response.ok ? NaN : retryAfterMs(response.headers);
    if (isTooLongToWait(waitMs)) {
      const headers = new Headers(response.headers);
      headers.set("x-should-retry", "false");
      return new Response(response.body, { status: response.status, headers });
    }
    if (waitMs >= SILENT_RETRY_MS)
      onWait(`The API answered ${response.status}. Waiting ${duration(waitMs)}, as it asks.`);
    return response;
  };
}

export function withDeadline(transport: Transport, timeoutMs: number, onWait: (message: string) => void): Responder {
  return async (request, signal) => {
    const deadline = new AbortController();
    const waiting = `Waiting for ${request.model} to answer, for up to ${duration(timeoutMs)}.`;
    const timers = [setTimeout(() => deadline.abort(), timeoutMs), setTimeout(onWait, SILENT_WAIT_MS, waiting)];
    try {
      return await transport(request, signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
    } catch (error) {
      if (!deadline.signal.aborted) throw error;
      const message = `no answer within the timeout of ${duration(timeoutMs)}`;
      return { ...failure("timeout", message), isLasting: true };
    } finally {
      for (const timer of timers) clearTimeout(timer);
    }
  };
}
