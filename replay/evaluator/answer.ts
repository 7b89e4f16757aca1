import { type ErrorClass, VERDICTS } from "../../goal.ts";
import { asObject, asString, type JsonObject, parseJson } from "../files/json.ts";
import { maskKeys } from "../secrets/secrets.ts";
import type { ExplainedAnswer } from "../transcripts/transcript.ts";
import { clip } from "../wording/phrases.ts";
import { tokensOf, type Usage } from "./cost.ts";

/** An answer with what the provider counted for it. */
export type MeteredAnswer = ExplainedAnswer & {
  usage?: Usage;
  /** The provider has said, or shown, that asking again soon is of no use. */
  isLasting?: boolean;
};

export function failure(error: ErrorClass, message: string): Extract<ExplainedAnswer, { type: "evaluator-error" }> {
  return { type: "evaluator-error", error, message: clip(maskKeys(message), 300) };
}

export const REFUSED = failure("unreadable", "the model refused to answer");
export const CUT_OFF = failure("unreadable", "the verdict was cut off at the token limit");

export function isOverflow(answer?: MeteredAnswer): answer is ReturnType<typeof failure> & { error: "context" } {
  return answer?.type === "evaluator-error" && answer.error === "context";
}

/** A cassette keeps only an error's class and message, so the message is what tells this one from its class. */
export function isCutOff(answer?: MeteredAnswer): boolean {
  return answer?.type === "evaluator-error" && answer.message === CUT_OFF.message;
}

export function withoutMetering({ usage, isLasting: _, ...answer }: MeteredAnswer): ExplainedAnswer {
  return { ...answer, tokens: tokensOf(usage) };
}

/** Reads a model's text. One that was asked in words may think aloud, fence its JSON, or say something around it. */
export function readVerdict(text: string): ExplainedAnswer {
  const objects = objectsIn(text.replace(/^\s*<think>[\s\S]*?<\/think>/, ""));
  const verdicts = objects.filter((each) => "verdict" in each);
  const found = verdicts.length > 0 ? verdicts : objects.filter(({ ok }) => typeof ok === "boolean").map(asVerdict);
  const { verdict: word, reason, evidence = [] } = found.at(-1) ?? {};
  const verdict = VERDICTS.find((each) => each === asString(word).toLowerCase());
  // One of two that differ may have been quoted from the transcript.
  const isDisputed = found.some((each) => each.verdict !== word);
  if (!verdict || isDisputed || typeof reason !== "string" || !Array.isArray(evidence)) {
    return failure("unreadable", `the answer is not a verdict: "${clip(maskKeys(text), 120)}"`);
  }
  const quotes = evidence.map((quote) => maskKeys(asString(quote)));
  return { type: "verdict", verdict, reason: maskKeys(reason), evidence: quotes };
}

/** A Stop hook's prompt is answered with `ok`, and perhaps `reason` and `impossible`. */
function asVerdict({ ok, impossible, reason = "" }: JsonObject): JsonObject {
  return { verdict: ok ? "met" : impossible === true ? "impossible" : "not-met", reason: reason ?? "" };
}

/** The JSON objects among other words. A verdict holds none inside it, but its strings may hold any brace. */
function objectsIn(text: string): JsonObject[] {
  const candidates = text.match(/\{\s*"(?:\\.|[^"\\])*"(?:"(?:\\.|[^"\\])*"|[^{}"])*\}/g) ?? [];
  return [text, ...candidates].map((each) => asObject(parseJson(each)));
}

/** These say nothing about the question, and will pass. */
export const OUTAGES = new Set<ErrorClass>(["rate-limit", "overloaded", "server", "network", "timeout"]);
/** These are about the account, so every other question would meet them too. */
export const ACCOUNT_ERRORS = new Set<ErrorClass>(["auth", "credit", "model"]);
