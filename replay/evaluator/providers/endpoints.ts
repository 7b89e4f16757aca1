import process from "node:process";
import { UserError } from "../../wording/user-error.ts";

export function baseUrlIn(variable: string): URL | undefined {
  const text = process.env[variable]?.trim();
  if (!text) return undefined;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new UserError(`${variable} is not a URL. Begin it with https:// or http://, or unset it.`);
}

/** Whether the OpenAI route leads to this machine. */
export function isLocalServer(): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(baseUrlIn("OPENAI_BASE_URL")?.hostname ?? "");
}
