// Reads a settings file of Claude Code's or Codex's.

import { existsSync } from "node:fs";
import { isObject, type JsonObject, parseJson } from "../files/json.ts";
import { faultsIn } from "../files/json-fault.ts";
import { readText } from "../files/read-text.ts";
import { UserError } from "../wording/user-error.ts";

/** A missing or blank file holds no settings. */
export function readSettings(path: string): { text: string; settings: JsonObject } {
  const text = existsSync(path) ? readText(path) : "";
  const settings = text.trim() ? parseJson(text) : {};
  if (isObject(settings)) return { text, settings };
  const [{ line, what } = { line: 1, what: "not an object" }] = faultsIn(text);
  throw new UserError(`${path}:${line}: not valid settings (${what}). Fix the JSON there; nothing was changed.`);
}
