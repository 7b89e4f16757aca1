// Turns another agent's session into Claude Code's records, for a Stop hook to read.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { asObject, type JsonObject, parseJson } from "../../../files/json.ts";
import { asShellCall } from "../../content.ts";
import { editsByTool, editsInPatch } from "../../edits.ts";
import type { Call, Edit, Result, Session } from "../../transcript.ts";

function idOf(text: string): string {
  const hex = createHash("sha256").update(text).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

/** Another agent's shell and editor become Claude Code's, since those are the names that a hook looks for. */
export function convertedRecordsOf(
  { entries, turns, path }: Session,
  cwd: string,
): { id: string; lines: string[]; ends: number[] } {
  const sessionId = idOf(JSON.stringify(entries.find(({ type }) => type === "prompt") ?? path ?? ""));
  const records: JsonObject[] = [];
  const add = (at: number, type: "user" | "assistant", content: unknown, more: JsonObject = {}): void => {
    const stop_reason = asObject([content].flat()[0]).type === "tool_use" ? "tool_use" : "end_turn";
    const reply = type === "assistant" && { id: `msg_${records.length}`, type: "message", stop_reason };
    records.push({
      parentUuid: records.at(-1)?.uuid ?? null,
      isSidechain: false,
      type,
      message: { role: type, content, ...reply },
      uuid: idOf(`${sessionId} ${records.length}`),
      timestamp: new Date(at).toISOString(),
      cwd,
      sessionId,
      ...more,
    });
  };
  const addUse = (at: number, use: ToolUse, { output, status, exitCode }: Omit<Result, "type" | "id">): void => {
    const id = `toolu_${records.length}`;
    const is_error = status !== "ok";
    const content = exitCode && !output.startsWith("Exit code ") ? `Exit code ${exitCode}\n${output}` : output;
    const ran = use.name === "Bash" ? { stdout: output, stderr: "", interrupted: false } : {};
    add(at, "assistant", [{ type: "tool_use", id, ...use }]);
    add(at, "user", [{ type: "tool_result", tool_use_id: id, content, is_error }], {
      toolUseResult: is_error ? `Error: ${content}` : ran,
    });
  };

  const calls = new Map<string, Call>();
  const ends: number[] = [];
  for (const [index, entry] of entries.entries()) {
    const { at } = entry;
    if (entry.type === "prompt") add(at, "user", entry.text);
    else if (entry.type === "note" && entry.text) add(at, "user", entry.text, { isMeta: true });
    else if (entry.type === "interrupt") add(at, "user", [{ type: "text", text: "[Request interrupted by user]" }]);
    else if (entry.type === "say") add(at, "assistant", [{ type: "text", text: entry.text }]);
    else if (entry.type === "call") calls.set(entry.id, asShellCall(entry));
    else if (entry.type === "result") {
      const answered = (entry.calls ?? [entry.id]).flatMap((id) => calls.get(id) ?? []);
      for (const use of answered.flatMap((call) => usesOf(call, entry, cwd))) addUse(at, use, entry);
    } else if (entry.type === "ran" && entry.command) {
      addUse(
        at,
        { name: "Bash", input: { command: entry.command } },
        { ...entry, status: entry.exitCode ? "error" : "ok" },
      );
    } else if (entry.type === "patched") {
      const uses = editUsesOf(entry.edits ?? editsInPatch(entry.patch), cwd);
      for (const use of uses) addUse(at, use, { output: "The file has been updated.", status: "ok" });
    }
    if (turns[ends.length]?.end === index + 1) ends.push(records.length);
  }
  return { id: sessionId, lines: records.map((record) => JSON.stringify(record)), ends };
}

interface ToolUse {
  name: string;
  input: JsonObject;
}

function usesOf(call: Call, result: Result, cwd: string): ToolUse[] {
  if (call.command !== undefined) return [{ name: "Bash", input: { command: call.command } }];
  const input = { ...(call.path && { file_path: call.path }), ...asObject(parseJson(call.input)) };
  const isTheClients = /^(?:Edit|MultiEdit|Write|NotebookEdit)$/.test(call.name);
  const edits = isTheClients ? [] : editUsesOf(editsByTool(call, result), cwd);
  return edits.length > 0 ? edits : [{ name: call.name, input }];
}

function editUsesOf(edits: Edit[], cwd: string): ToolUse[] {
  return edits.flatMap(({ path, action, text }): ToolUse[] => {
    if (!path) return [];
    const file_path = /^(?:\/|[a-z]:)/i.test(path) ? path : join(cwd, path);
    if (action === "create") return [{ name: "Write", input: { file_path, content: text?.after ?? "" } }];
    // Where the session does not show the text, the edit must still look like a change.
    const { before = "", after = "…" } = text ?? {};
    return [{ name: "Edit", input: { file_path, old_string: before, new_string: after } }];
  });
}
