import { createHash } from "node:crypto";
import type { MessageCreateParamsNonStreaming, TextBlockParam } from "@anthropic-ai/sdk/resources/messages";
import { VERDICTS } from "../../../goal.ts";
import { maskKeyShapes } from "../../wording/secrets.ts";
import { progressOf, type Question } from "../question.ts";
import { escapeText } from "./render.ts";

/**
 * Names the built-in prompt and the way requests are built, and is written into each cassette.
 * A later version goes beside this one, which stays for the cassettes that name it.
 */
export const REQUEST_VERSION = 1;
export const DEFAULT_MODEL = "claude-haiku-5-5";
/** Room for a model that thinks before it answers. */
const MAX_TOKENS = 4096;
const CACHED = { cache_control: { type: "ephemeral" } } as const;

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

export interface Judging {
  model: string;
  prompt: string;
}

export type Request = MessageCreateParamsNonStreaming & {
  system: [TextBlockParam];
  messages: [{ role: "user"; content: TextBlockParam[] }];
};

/** The prompt, then the turns, then the question: so every turn and every condition shares one cached prefix. */
export function buildRequest({ model, prompt }: Judging, question: Question): Request {
  const blocks = question.conversation.blocks();
  const turns = blocks.map(
    (text, index): TextBlockParam => ({ type: "text", text, ...(index === blocks.length - 1 && CACHED) }),
  );
  return {
    model,
    max_tokens: MAX_TOKENS,
    output_config: { format: { type: "json_schema", schema: VERDICT_SCHEMA } },
    system: [{ type: "text", text: prompt, ...CACHED }],
    messages: [{ role: "user", content: [...turns, { type: "text", text: questionText(question) }] }],
  };
}

export function questionText(question: Question): string {
  const condition = `<condition>${escapeText(maskKeyShapes(question.condition))}</condition>`;
  return `<question>\n<progress>${progressOf(question)}</progress>\n${condition}\nIs the condition met?\n</question>`;
}

/** Everything that shapes a request, in parts, so that a miss can name the one that changed. */
export const KEY_PARTS = ["model", "prompt", "conversation", "condition", "progress", "sample"] as const;

export function requestKey(model: string, promptDigest: string, question: Question): string {
  const parts: Record<(typeof KEY_PARTS)[number], string> = {
    model: encodeURIComponent(model),
    prompt: promptDigest,
    conversation: question.conversation.digest.slice(0, 16),
    condition: digestOf(question.condition),
    progress: digestOf(progressOf(question)).slice(0, 8),
    sample: String(question.sample),
  };
  return KEY_PARTS.map((part) => parts[part]).join("/");
}

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}
