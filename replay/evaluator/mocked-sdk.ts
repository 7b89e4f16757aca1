import Anthropic from "@anthropic-ai/sdk";
import type { RequestHandler } from "msw";
import type { Judge } from "../playback/play.ts";
import type { Answer } from "../transcripts/transcript.ts";
import { type MeteredAnswer, withoutMetering } from "./answer.ts";
import type { Fault } from "./faults.ts";
import { answerTo } from "./providers/anthropic.ts";
import { KEY_HEADER } from "./requests/request.ts";
import { DEFAULT_MODEL } from "./routes.ts";
import { faultHandlers, mockFetch, onMessages, responseFor } from "./wire.ts";

/**
 * Calls the real SDK with only msw behind it. Handlers know a request by its key, so the conversation is left out
 * of the body: sending it again at each turn would make a long replay quadratic.
 */
export function mockedCaller(handlers: RequestHandler[], timeout?: number): (key?: string) => Promise<MeteredAnswer> {
  const fetch = mockFetch(handlers);
  const client = new Anthropic({
    apiKey: "offline",
    baseURL: "https://offline.invalid",
    fetch,
    maxRetries: 0,
    timeout,
  });
  const body = { model: DEFAULT_MODEL, max_tokens: 1, messages: [{ role: "user" as const, content: "Is it met?" }] };
  return (key = "") => answerTo(client.messages.create(body, { headers: { [KEY_HEADER]: key } }));
}

/** Serves a recorded answer to the SDK, and classifies what the SDK makes of it. */
export async function throughSdk(recorded: Answer): Promise<Answer> {
  const heard = await mockedCaller([onMessages(() => responseFor(recorded))])();
  if (heard.type === "verdict") return { ...recorded, type: heard.type, verdict: heard.verdict, reason: heard.reason };
  return { ...recorded, type: heard.type, error: heard.error, message: heard.message };
}

/** Makes the Nth turn that is evaluated fail, retries included. Without a `judge`, recorded verdicts answer the rest. */
export function withFaults(faults: Map<number, Fault>, judge?: Judge): Judge & { unreached(): number[] } {
  const turns = new Set<number>();
  const faulty: Judge = async (question, recorded) => {
    const fault = faults.get(turns.add(question.turn).size);
    if (fault) return withoutMetering(await mockedCaller(faultHandlers(fault), fault === "timeout" ? 10 : undefined)());
    return judge ? judge(question, recorded) : recorded && throughSdk(recorded);
  };
  return Object.assign(faulty, { unreached: () => [...faults.keys()].filter((number) => number > turns.size) });
}
