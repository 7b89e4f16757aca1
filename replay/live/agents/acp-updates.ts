import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { asNumber, asObject, asString } from "../../files/json.ts";
import { shellLine } from "../../transcripts/content.ts";
import type { Edit, Entry } from "../../transcripts/transcript.ts";
import { clip } from "../../wording/phrases.ts";
import type { Untimed } from "./agent.ts";

/** Turns the updates of an ACP session, which come in fragments, into entries. */
export class AcpUpdates {
  readonly #emit: (entry: Untimed<Entry>) => void;
  readonly #calls = new Map<string, ToolCallUpdate>();
  readonly #denied = new Set<string>();
  readonly #ended = new Set<string>();
  /** What a call's terminal has printed, and how it ended, for an agent that tells these apart from the call. */
  readonly #terminals = new Map<string, { output: string; exitCode?: number }>();
  #words = "";

  constructor(emit: (entry: Untimed<Entry>) => void) {
    this.#emit = emit;
  }

  read(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      this.#words += update.content.text;
    }
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    const meta = asObject(update._meta);
    const { output = "", exitCode } = this.#terminals.get(update.toolCallId) ?? {};
    this.#terminals.set(update.toolCallId, {
      output: output + asString(asObject(meta.terminal_output_delta ?? meta.terminal_output).data),
      exitCode: asNumber(asObject(meta.terminal_exit).exit_code) ?? exitCode,
    });
    const call = this.merge(update);
    if (call.status === "completed" || call.status === "failed") this.#end(call);
  }

  /** Returns all that is known of the call. An update holds only what has changed. */
  merge(update: ToolCallUpdate): ToolCallUpdate {
    const stated = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const before = this.#calls.get(update.toolCallId);
    // New content replaces the old, but an edit that was shown has still been made.
    const isShownAgain = (path: string): boolean | undefined =>
      update.content?.some((part) => part.type === "diff" && part.path === path);
    const diffs = before?.content?.filter((part) => part.type === "diff" && !isShownAgain(part.path)) ?? [];
    const call = {
      ...before,
      ...Object.fromEntries(stated),
      ...(update.content && { content: [...diffs, ...update.content] }),
      toolCallId: update.toolCallId,
    };
    this.#calls.set(call.toolCallId, call);
    return call;
  }

  deny({ toolCallId }: ToolCallUpdate): void {
    this.#denied.add(toolCallId);
  }

  endTurn(): void {
    for (const call of [...this.#calls.values()]) this.#end(call);
    this.#flushWords();
    for (const kept of [this.#calls, this.#denied, this.#ended, this.#terminals]) kept.clear();
  }

  /** A call is told of once it is over, since its input may come in any update until then. */
  #end(call: ToolCallUpdate): void {
    const { toolCallId: id, content, rawOutput } = call;
    this.#calls.delete(id);
    if (this.#ended.has(id)) return;
    this.#ended.add(id);
    this.#flushWords();
    this.#emit(callOf(call));
    const raw = asObject(rawOutput);
    const texts = content?.flatMap((part) =>
      part.type === "content" && part.content.type === "text" ? part.content.text : [],
    );
    const terminal = this.#terminals.get(id);
    const stated = asString(raw.aggregated_output ?? raw.formatted_output ?? raw.output ?? rawOutput);
    const output = terminal?.output || stated || (texts?.join("\n") ?? "");
    // "completed" says only that the tool ran: Gemini CLI says it of a command that failed.
    const exitCode = terminal?.exitCode ?? asNumber(raw.exit_code ?? raw.exitCode ?? asObject(raw.metadata).exit);
    const status = call.status === "completed" ? "ok" : "error";
    this.#emit({ type: "result", id, output, exitCode, status: this.#denied.has(id) ? "denied" : status });
  }

  #flushWords(): void {
    if (this.#words.trim()) this.#emit({ type: "say", text: this.#words.trim(), final: false });
    this.#words = "";
  }
}

export function describeCall({ kind, title }: ToolCallUpdate): string {
  return `${kind ?? "other"} (${clip(title ?? "", 80)})`;
}

/** Named by its kind. */
function callOf({ toolCallId: id, kind, title, content, locations, rawInput }: ToolCallUpdate): Untimed<Entry> {
  const diffs = content?.filter((part) => part.type === "diff") ?? [];
  const edits = diffs.map(
    ({ path, oldText, newText }): Edit => ({ path, action: "modify", text: { before: oldText ?? "", after: newText } }),
  );
  const input = edits.length > 0 ? edits : (rawInput ?? title);
  const { command, cwd } = asObject(rawInput);
  return {
    type: "call",
    id,
    name: kind ?? "other",
    input: typeof input === "string" ? input : JSON.stringify(input ?? {}),
    command: kind === "execute" ? shellLine(command ?? title) : undefined,
    path: edits[0]?.path ?? locations?.[0]?.path,
    edits: edits.length > 0 ? edits : undefined,
    cwd: asString(cwd) || undefined,
  };
}
