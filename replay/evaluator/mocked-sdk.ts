import type { RequestHandler } from "msw";
import type { Judge } from "../playback/play.ts";
import type { ExplainedAnswer } from "../transcripts/transcript.ts";
import { type MeteredAnswer, withoutMetering } from "./answer.ts";
import { DEFAULT_MODEL, type Fault, type Route } from "./choices.ts";
import { headersOf } from "./requests/request.ts";
import { faultHandlers, mockFetch, onCalls, responseFor } from "./wire.ts";

export type Caller = (key?: string) => Promise<MeteredAnswer>;

/**
 * Calls the real SDK with only msw behind it. Handlers know a request by its key, so the conversation is left out
 * of the body: sending it again at each turn would make a long replay quadratic.
 */
export async function mockedCaller(handlers: RequestHandler[], via?: Route, timeout?: number): Promise<Caller> {
  const options = {
    apiKey: "offline",
    baseURL: "https://offline.invalid",
    fetch: mockFetch(handlers),
    maxRetries: 0,
    timeout,
  };
  const body = { model: DEFAULT_MODEL, max_tokens: 1, messages: [{ role: "user" as const, content: "Is it met?" }] };
  if (via === "openai") {
    const { chatClient, answerTo } = await import("./providers/openai.ts");
    const { completions } = chatClient(options).chat;
    return (key = "") => answerTo(completions.create(body, { headers: headersOf({ key }) }));
  }
  const [{ Anthropic }, { answerTo }] = await Promise.all([
    import("@anthropic-ai/sdk"),
    import("./providers/anthropic.ts"),
  ]);
  const { messages } = new Anthropic(options);
  return (key = "") => answerTo(messages.create(body, { headers: headersOf({ key }) }));
}

/** Serves a recorded answer to the SDK, and classifies what the SDK makes of it. */
export async function throughSdk(recorded: ExplainedAnswer, via?: Route): Promise<ExplainedAnswer> {
  const call = await mockedCaller(
    onCalls((dialect) => responseFor(dialect, recorded)),
    via,
  );
  const heard = await call();
  if (heard.type === "verdict") return { ...recorded, type: heard.type, verdict: heard.verdict, reason: heard.reason };
  return { ...recorded, type: heard.type, error: heard.error, message: heard.message };
}

/** Makes the Nth turn that is evaluated fail, retries included. Without a `judge`, recorded verdicts answer the rest. */
export function withFaults(faults: Map<number, Fault>, judge?: Judge, via?: Route): Judge & { unreached(): number[] } {
  const turns = new Set<number>();
  const faulty: Judge = async (question, recorded) => {
    const fault = faults.get(turns.add(question.turn).size);
    if (!fault) return judge ? judge(question, recorded) : recorded && throughSdk(recorded, via);
    const call = await mockedCaller(faultHandlers(fault), via, fault === "timeout" ? 10 : undefined);
    return withoutMetering(await call());
  };
  return Object.assign(faulty, { unreached: () => [...faults.keys()].filter((number) => number > turns.size) });
}
