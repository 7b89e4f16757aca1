import Anthropic from "@anthropic-ai/sdk";
import type { RequestHandler } from "msw";
import type { Judge } from "../playback/play.ts";
import type { Answer } from "../transcripts/transcript.ts";
import { type Reply, replyTo } from "./answer.ts";
import { tokensOf } from "./cost.ts";
import type { Fault } from "./faults.ts";
import { DEFAULT_MODEL } from "./requests/v1.ts";
import { faultHandlers, mockFetch, onMessages, responseFor } from "./wire.ts";

/** Carries a request's key, by which msw finds its entry in a cassette. */
export const KEY_HEADER = "x-goal-request";

/**
 * Calls the real SDK with only msw behind it. Handlers know a request by its key, so the conversation is left out
 * of the body: sending it again at each turn would make a long replay quadratic.
 */
export function offlineCaller(handlers: RequestHandler[], timeout?: number): (key?: string) => Promise<Reply> {
  const fetch = mockFetch(handlers);
  const client = new Anthropic({
    apiKey: "offline",
    baseURL: "https://offline.invalid",
    fetch,
    maxRetries: 0,
    timeout,
  });
  const messages = [{ role: "user" as const, content: "Is the condition met?" }];
  return (key = "") =>
    replyTo(
      client.messages.create({ model: DEFAULT_MODEL, max_tokens: 1, messages }, { headers: { [KEY_HEADER]: key } }),
    );
}

export function toAnswer({ usage, ...reply }: Reply): Answer {
  const tokens = tokensOf(usage);
  return "error" in reply ? { type: "evaluator-error", ...reply, tokens } : { type: "verdict", ...reply, tokens };
}

/** Serves a recorded answer to the SDK, and classifies what the SDK makes of it. */
export async function throughSdk(recorded: Answer): Promise<Answer> {
  const reply = recorded.type === "verdict" ? { evidence: [], ...recorded } : recorded;
  const heard = await offlineCaller([onMessages(() => responseFor(reply))])();
  if ("error" in heard) return { ...recorded, type: "evaluator-error", error: heard.error, message: heard.message };
  return { ...recorded, type: "verdict", verdict: heard.verdict, reason: heard.reason };
}

/** Makes the Nth turn that is evaluated fail, retries included. Without a `judge`, recorded verdicts answer the rest. */
export function withFaults(faults: Map<number, Fault>, judge?: Judge): Judge & { unreached(): number[] } {
  const turns = new Set<number>();
  const faulty: Judge = async (evaluation, recorded) => {
    const fault = faults.get(turns.add(evaluation.turn).size);
    if (fault) return toAnswer(await offlineCaller(faultHandlers(fault), fault === "timeout" ? 10 : undefined)());
    return judge ? judge(evaluation, recorded) : recorded && throughSdk(recorded);
  };
  return Object.assign(faulty, { unreached: () => [...faults.keys()].filter((number) => number > turns.size) });
}
