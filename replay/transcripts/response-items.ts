import { asObject, asString, type JsonObject } from "../files/json.ts";
import { textOf, toCall, toResult } from "./content.ts";
import { type Entry, LOOP_SIGNATURE } from "./transcript.ts";

/** What Codex writes in the user's role without the user having said it. */
const INJECTED =
  /^(?:<(?:environment_context|user_instructions|turn_aborted|user_shell_command|skill|subagent_notification|codex_internal_context|goal_context)\b|# AGENTS\.md)/;

/** One item of OpenAI's Responses API: what a Codex rollout stores, and what some message arrays hold. */
export function readResponseItem(item: JsonObject, at: number): Entry[] {
  const type = asString(item.type);
  if (type === "message") return readMessage(item, at);
  if (type.endsWith("_call")) {
    const name = item.name ?? asObject(item.function).name ?? type.slice(0, -"_call".length);
    return [toCall(at, item.call_id ?? item.id, name, item.arguments ?? item.input ?? item.action)];
  }
  const isResult = type.endsWith("_output") || type === "tool_result";
  return isResult ? [toResult(at, item.call_id, item.output ?? item.result)] : [];
}

function readMessage(item: JsonObject, at: number): Entry[] {
  const text = textOf(item.content);
  if (item.role === "assistant") return [{ type: "say", at, text, final: item.phase !== "commentary" }];
  return item.role === "user" ? [inUsersRole(text, at)] : [];
}

/** A prompt, or a note where it was the client or a hook that wrote it. */
export function inUsersRole(text: string, at: number): Entry {
  if (text.startsWith("<hook_prompt "))
    return { type: "note", at, kind: text.includes(LOOP_SIGNATURE) ? "feedback" : "hook", text };
  return INJECTED.test(text) ? { type: "note", at, kind: "context", text } : { type: "prompt", at, text };
}
