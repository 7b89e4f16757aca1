import process from "node:process";
import Anthropic from "@anthropic-ai/sdk";
import { defaultCredentials } from "@anthropic-ai/sdk/lib/credentials/credential-chain";
import type { MessageCreateParamsNonStreaming, TextBlockParam } from "@anthropic-ai/sdk/resources/messages";
import { asObject, asObjects, asString } from "../../files/json.ts";
import { CUT_OFF, failure, type MeteredAnswer, REFUSED, readVerdict } from "../answer.ts";
import { readUsage } from "../cost.ts";
import { headersOf, MAX_ANSWER_TOKENS, type Request, VERDICT_SCHEMA } from "../requests/request.ts";
import { baseUrlIn, hasAnthropicKey } from "./endpoints.ts";
import { impatientFetch } from "./patience.ts";
import type { CallOptions, Provider, Transport } from "./provider.ts";
import { answerForError, NOT_THE_API } from "./sdk-errors.ts";

type Body = MessageCreateParamsNonStreaming & {
  system: [TextBlockParam];
  messages: [{ role: "user"; content: TextBlockParam[] }];
};

/** The part of the SDK's client that is used. The Bedrock and Vertex clients have it too. */
export interface MessagesClient {
  messages: {
    create(body: Body, options: CallOptions): PromiseLike<unknown>;
  };
}

const CACHED = { cache_control: { type: "ephemeral" } } as const;

/** The Messages API, through its SDK. */
export const provider: Provider = {
  async connect({ onWait }) {
    const fetch = impatientFetch(globalThis.fetch, onWait);
    const baseURL = baseUrlIn("ANTHROPIC_BASE_URL")?.href ?? "https://api.anthropic.com";
    const hasKey = hasAnthropicKey();
    // A profile that cannot be read counts too: the first call then says what is wrong with it.
    if (!hasKey && (await defaultCredentials({ baseURL, fetch }).catch(() => "damaged")) === null) return undefined;
    // An empty key would hide a token from the SDK.
    const apiKey = process.env.ANTHROPIC_API_KEY?.trim() ? undefined : null;
    return transportOf(new Anthropic({ fetch, apiKey }));
  },
};

export function transportOf(client: MessagesClient): Transport {
  return (request, signal) =>
    answerTo(client.messages.create(bodyOf(request), { headers: headersOf(request), signal }));
}

export function bodyOf(request: Request): Body {
  const { model, prompt, conversation, closing, maxTokens = MAX_ANSWER_TOKENS, schema = VERDICT_SCHEMA } = request;
  const turns = conversation.blocks().map((text): TextBlockParam => ({ type: "text", text }));
  Object.assign(turns.at(-1) ?? {}, CACHED);
  return {
    model,
    max_tokens: maxTokens,
    output_config: { format: { type: "json_schema", schema } },
    system: [{ type: "text", text: prompt, ...CACHED }],
    messages: [{ role: "user", content: [...turns, { type: "text", text: closing }] }],
  };
}

const BAD_STOPS = new Map<unknown, MeteredAnswer>([
  ["model_context_window_exceeded", failure("context", "the context window was exceeded")],
  ["refusal", REFUSED],
  ["max_tokens", CUT_OFF],
  ["schema_enforcement_failed", failure("unreadable", "the answer did not fit the verdict's schema")],
]);

export async function answerTo(call: PromiseLike<unknown>): Promise<MeteredAnswer> {
  try {
    const { stop_reason: stop, content, usage } = asObject(await call);
    if (!Array.isArray(content)) return NOT_THE_API;
    const texts = asObjects(content).map((block) => asString(block.text));
    return { ...(BAD_STOPS.get(stop) ?? readVerdict(texts.join(""))), usage: readUsage(usage) };
  } catch (error) {
    return answerForError(error);
  }
}
