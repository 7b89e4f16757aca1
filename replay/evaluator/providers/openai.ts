import process from "node:process";
import Anthropic, { type ClientOptions } from "@anthropic-ai/sdk";
import { asObject, asObjects, asString, type JsonObject, sumOf } from "../../files/json.ts";
import { UserError } from "../../wording/user-error.ts";
import { CUT_OFF, failure, type MeteredAnswer, REFUSED, readVerdict } from "../answer.ts";
import { tokensOf } from "../cost.ts";
import {
  headersOf,
  type JsonSchema,
  KEY_HEADER,
  MAX_ANSWER_TOKENS,
  type Request,
  VERDICT_SCHEMA,
} from "../requests/request.ts";
import { baseUrlIn, isLocalModel } from "./endpoints.ts";
import { impatientFetch } from "./patience.ts";
import type { CallOptions, Fetch, Provider, Transport } from "./provider.ts";
import { answerForError, answerForStatus, NOT_THE_API } from "./sdk-errors.ts";
import { serverFetch } from "./server-fetch.ts";

const SMALLEST_SERVERS_CONTEXT = 2000;

interface Body {
  model: string;
  messages: { role: "system" | "user"; content: string }[];
  response_format?:
    | { type: "json_schema"; json_schema: { name: string; strict: true; schema: JsonSchema } }
    | { type: "json_object" };
}

/** The part of OpenAI's client that is used. */
export interface ChatClient {
  chat: { completions: { create(body: Body, options: CallOptions): PromiseLike<unknown> } };
}

/** Chat Completions, as OpenAI, DeepSeek, llama.cpp, LM Studio, Ollama and vLLM serve it. */
export const provider: Provider = {
  async connect({ onWait }) {
    const [key, given] = [process.env.OPENAI_API_KEY?.trim(), baseUrlIn("OPENAI_BASE_URL")];
    if (!key && !given) {
      throw new UserError(
        "Set OPENAI_API_KEY, or OPENAI_BASE_URL for your own server, such as http://127.0.0.1:8080/v1.",
      );
    }
    // A query, such as Azure's api-version, belongs after the endpoint's path.
    const { origin, pathname, searchParams } = given ?? new URL("https://api.openai.com/v1");
    const address = { baseURL: origin + pathname, defaultQuery: Object.fromEntries(searchParams) };
    return transportOf(chatClient({ ...address, fetch: impatientFetch(serverFetch(onWait), onWait) }, key));
  },
};

/** One endpoint needs no SDK of its own. Anthropic's lends its retries and errors, but none of its headers or keys. */
export function chatClient({ fetch, ...options }: ClientOptions & { fetch: Fetch }, key = "none"): ChatClient {
  const withOwnHeaders: Fetch = (url, init) => {
    const ours = [...new Headers(init?.headers)].filter(([name]) => name.startsWith(KEY_HEADER));
    const headers = { ...Object.fromEntries(ours), "content-type": "application/json", authorization: `Bearer ${key}` };
    return fetch(url, { ...init, headers });
  };
  const sdk = new Anthropic({ ...options, apiKey: "unused", fetch: withOwnHeaders });
  return { chat: { completions: { create: (body, call) => sdk.post("/chat/completions", { body, ...call }) } } };
}

/** What is asked for, in turn, of a server that refuses a schema. The request also asks for JSON in words. */
const PLAINER_FORMATS = [{ response_format: { type: "json_object" } }, { response_format: undefined }] as const;
const REFUSES_FORMAT = /response.?format|json.?(?:schema|object|mode)|structured output/i;

export function transportOf(client: ChatClient): Transport {
  const formats = [{}, ...PLAINER_FORMATS];
  // The first that the server has not refused.
  let accepted = 0;
  const ask = async (request: Request, signal: AbortSignal, format = accepted): Promise<MeteredAnswer> => {
    const body = { ...bodyOf(request), ...formats[format] };
    const answer = await answerTo(client.chat.completions.create(body, { headers: headersOf(request), signal }));
    const isRefused =
      answer.type === "evaluator-error" && answer.error === "bad-request" && REFUSES_FORMAT.test(answer.message);
    if (!isRefused || format === formats.length - 1) return answer;
    accepted = Math.max(accepted, format + 1);
    return ask(request, signal, format + 1);
  };
  return async (request, signal) => {
    const answer = await ask(request, signal);
    const heard = tokensOf(answer.usage) - (answer.usage?.output ?? 0);
    if (!wasCut(bodyOf(request), heard)) return answer;
    const fix = "Raise the server's context (for Ollama, OLLAMA_CONTEXT_LENGTH), or give its size as --context";
    return {
      ...failure("model", `the server read only ${heard} tokens of a longer request. ${fix}`),
      usage: answer.usage,
    };
  };
}

/** Ollama drops what does not fit its context, the instructions first, and tells only by its count of tokens. */
function wasCut({ messages }: Body, heard: number): boolean {
  if (heard < SMALLEST_SERVERS_CONTEXT) return false;
  const text = messages.map(({ content }) => content).join("\n");
  // A word is a token at least, and so is most punctuation.
  const words = text.match(/[\p{L}\d]+/gu)?.length ?? 0;
  const fillsContext = Math.abs(heard - 2 ** Math.round(Math.log2(heard))) <= 8;
  return heard < words * 0.9 || (fillsContext && heard < text.length / 3.5);
}

export function bodyOf({
  model,
  prompt,
  conversation,
  closing,
  question,
  maxTokens = MAX_ANSWER_TOKENS,
  schema = VERDICT_SCHEMA,
}: Request): Body {
  // OpenAI's reasoning models refuse the old name of the limit, and Ollama ignores the new one.
  const limit = isLocalModel(model) ? { max_tokens: maxTokens } : { max_completion_tokens: maxTokens };
  return {
    model,
    ...limit,
    // A small model's likeliest answer is its best. Further samples are there to show the spread.
    ...(isLocalModel(model) && question.sample === 1 && { temperature: 0 }),
    response_format: { type: "json_schema", json_schema: { name: "verdict", strict: true, schema } },
    messages: [
      { role: "system", content: prompt },
      { role: "user", content: [...conversation.blocks(), closing].join("\n") },
    ],
  };
}

export async function answerTo(call: PromiseLike<unknown>): Promise<MeteredAnswer> {
  try {
    const body = asObject(await call);
    const { choices, usage } = body;
    const [choice] = asObjects(choices);
    // A gateway may have sent its status before the model failed.
    const failed = [body, choice].find((each) => each?.error || each?.object === "error");
    if (failed) return answerForStatus(statusIn(failed), failed, "the server reported an error");
    if (!choice) return NOT_THE_API;
    const counts = asObject(usage);
    const cacheRead = sumOf(asObject(counts.prompt_tokens_details).cached_tokens);
    const input = sumOf(counts.prompt_tokens) - cacheRead;
    const { content, refusal, reasoning_content, reasoning } = asObject(choice.message);
    // LM Studio gives the whole answer of a thinking model that is held to a schema as its reasoning.
    const said = Array.isArray(content) ? content.map(wordsOfPart).join("") : asString(content);
    let answer = readVerdict(said.trim() || asString(reasoning_content ?? reasoning));
    if (choice.finish_reason === "length") answer = CUT_OFF;
    if (refusal || choice.finish_reason === "content_filter") answer = REFUSED;
    return { ...answer, usage: { input, cacheWrite: 0, cacheRead, output: sumOf(counts.completion_tokens) } };
  } catch (error) {
    return answerForError(error);
  }
}

/** Only a part of text, and no part of the model's thinking. */
function wordsOfPart(part: unknown): string {
  const { type = "text", text = part } = asObject(part);
  return asString(type).endsWith("text") && !asString(type).includes("reasoning") ? asString(text) : "";
}

function statusIn(failed: JsonObject): number {
  const { code = failed.code, status } = asObject(failed.error);
  return [code, status].map(Number).find((each) => each >= 400 && each < 600) ?? 500;
}
