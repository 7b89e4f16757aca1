import process from "node:process";
import { UserError } from "../../wording/user-error.ts";

export function baseUrlIn(variable: string): URL | undefined {
  const text = process.env[variable]?.trim();
  if (!text) return undefined;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new UserError(`${variable} is not a URL. Begin it with https:// or http://, or unset it.`);
}

/** Names that only a provider serves. A gateway on this machine may lead to one. */
const HOSTED =
  /(?:^|[/.])(?:claude|gpt-(?!oss|[2j]\b|neo)|chatgpt|o[1-9]\b|codex|gemini|grok)|haiku|sonnet|opus|[:-]cloud$/i;

/** Whether the OpenAI route leads to a model on this machine. */
export function isLocalModel(model = ""): boolean {
  const url = baseUrlIn("OPENAI_BASE_URL");
  return url !== undefined && isOnThisMachine(url) && !HOSTED.test(model);
}

export function isOnThisMachine({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(hostname);
}

export function hasAnthropicKey(): boolean {
  return ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"].some((name) => process.env[name]?.trim());
}
