import { VERDICTS } from "../../../goal.ts";
import { digestOf } from "../../files/digest.ts";
import type { SHIPPED } from "../../files/shipped.ts";
import type { PlayedQuestion, Progress } from "../../playback/questions.ts";
import type { MeteredAnswer } from "../answer.ts";
import type { Excerpt } from "./conversation.ts";
import { progressOf } from "./render.ts";

/** What an evaluator is given. One that a caller builds by hand needs only the text, not the entries behind it. */
export interface Question
  extends Omit<PlayedQuestion, "turn" | "session">,
    Partial<Pick<PlayedQuestion, "turn" | "session">> {
  /** The turns so far, as text. */
  conversation: Excerpt;
  /** Counts from 1 where one question is asked several times. */
  sample: number;
  /** What the ledger says, where the evaluator is to be told. */
  facts?: string[];
  /** Hears what the built-in evaluator makes of it, whether a model or a cassette then answers. */
  onRequest?(request: Request): void;
  /** Hears what a command hook is given. */
  onGiven?(text: string): void;
}

/** A question, rendered and keyed. It belongs to no provider: each turns it into its own body. */
export interface Request {
  /** Its place in a cassette, and the place where an earlier release may have put it. */
  key: string;
  formerKey?: string;
  /** Its key in request version 1, for msw handlers whose cassette the evaluator has not seen. */
  firstVersionKey?: string;
  model: string;
  /** The most tokens that an answer may take. */
  maxTokens?: number;
  /** The prompt, then the turns, then the closing question: so all turns and conditions share one cached prefix. */
  prompt: string;
  conversation: Excerpt;
  closing: string;
  /** Of the answer, if that is not a verdict with evidence. */
  schema?: JsonSchema;
  question: Question;
}

/** Who is asked, and under which instructions. */
export interface Judging {
  model: string;
  prompt: string;
}

/** A way to build requests. Once released it never changes, since cassettes are keyed by what it builds. */
export interface RequestVersion {
  builtInPrompt: keyof typeof SHIPPED;
  build: RequestBuilder;
}

export type RequestBuilder = (judging: Judging, question: Question) => Request;

/** Answers a request, or declines to. The evaluator is a chain of these, each with one job. */
export type Responder = (request: Request, signal?: AbortSignal) => Promise<MeteredAnswer | undefined>;

/** Room for a model that thinks before it answers. */
export const MAX_ANSWER_TOKENS = 4096;

export type JsonSchema = Record<string, unknown>;

/** Evidence comes first, so that the verdict is written after its grounds. */
export const VERDICT_SCHEMA = {
  type: "object",
  properties: {
    evidence: { type: "array", items: { type: "string" } },
    reason: { type: "string" },
    verdict: { type: "string", enum: VERDICTS },
  },
  required: ["evidence", "reason", "verdict"],
  additionalProperties: false,
};

/** Carries a request's key, by which msw finds its entry in a cassette. */
export const KEY_HEADER = "x-goal-request";
export const FIRST_KEY_HEADER = "x-goal-request-1";

export function headersOf({ key, firstVersionKey }: Pick<Request, "key" | "firstVersionKey">): Record<string, string> {
  return { [KEY_HEADER]: key, ...(firstVersionKey && { [FIRST_KEY_HEADER]: firstVersionKey }) };
}

/** A key has a part for each thing that shapes a request, so that a miss can name the one that changed. */
export const KEY_PARTS = ["model", "prompt", "conversation", "condition", "progress", "sample", "facts"] as const;
export type KeyPart = (typeof KEY_PARTS)[number];

/** Part of every request version. A request without facts has no part for them. */
export function keyOf({ model, prompt }: Judging, question: Question, progress: Progress, facts?: string): string {
  const parts: Record<KeyPart, string | undefined> = {
    model: encodeURIComponent(model),
    prompt: digestOf(prompt),
    conversation: question.conversation.digest.slice(0, 16),
    condition: digestOf(question.condition),
    progress: digestOf(progressOf(progress)).slice(0, 8),
    sample: String(question.sample),
    facts: facts && digestOf(facts).slice(0, 8),
  };
  return KEY_PARTS.flatMap((part) => parts[part] ?? []).join("/");
}
