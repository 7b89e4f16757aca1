// Writes a session as Claude Code's own file would be at the end of one turn, for a Stop hook to read.

import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { asObject, asString, asTime, type JsonObject, parseJson } from "../../../files/json.ts";
import { forEachLine } from "../../../files/lines.ts";
import { asShellCall } from "../../content.ts";
import { editsByTool, editsInPatch } from "../../edits.ts";
import type { Call, Edit, Entry, Result, Session } from "../../transcript.ts";
import { subagentFilesOf, subagentsFolderOf } from "../claude-code.ts";

/** Returns the session's id. Wherever the session names its own folder, the file names `cwd`. */
export async function writeSessionFile(session: Session, turn: number, target: string, cwd: string): Promise<string> {
  const entries = session.entries.slice(0, session.turns[turn - 1]?.end);
  const last = entries.findLast(({ type }) => type === "say" || type === "call" || type === "result");
  const lastLine = last && session.lines?.get(last);
  const { path = "-", cwd: recorded } = session;
  const moved = (line: string): string => (recorded && recorded.length > 1 ? withFolder(line, recorded, cwd) : line);

  if (lastLine && statSync(path, { throwIfNoEntry: false })?.isFile()) {
    const lines = await linesOf(path, (_, number) => number <= lastLine);
    const id = asString(lines.map((line) => /"sessionId": ?"([\w-]+)"/.exec(line)?.[1]).findLast(Boolean));
    // A whole session written on one line, or as one indented document, cannot be cut by its lines.
    if (id && asObject(parseJson(lines.at(-1) ?? "")).type) {
      writeLines(target, lines.map(moved));
      await copySubagents(path, target, last.at, moved);
      return id;
    }
  }
  const id = idOf(JSON.stringify(entries.find(({ type }) => type === "prompt") ?? path));
  writeLines(
    target,
    recordsOf(entries, id, recorded ?? cwd).map((record) => moved(JSON.stringify(record))),
  );
  return id;
}

function withFolder(line: string, from: string, to: string): string {
  const [old = "", now = ""] = [from, to].map((folder) => JSON.stringify(folder).slice(1, -1));
  return line.includes(old)
    ? line.replace(new RegExp(`${old.replace(/\W/g, "\\$&")}(?![\\w.-])`, "g"), () => now)
    : line;
}

async function linesOf(path: string, isKept: (line: string, number: number) => boolean): Promise<string[]> {
  const lines: string[] = [];
  let number = 0;
  await forEachLine(path, (bytes) => {
    const line = bytes.toString().trim();
    number += 1;
    if (line && isKept(line, number)) lines.push(line);
  });
  return lines;
}

function writeLines(path: string, lines: string[]): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, "");
  for (let start = 0; start < lines.length; start += 1000) {
    appendFileSync(path, `${lines.slice(start, start + 1000).join("\n")}\n`);
  }
}

async function copySubagents(
  path: string,
  target: string,
  until: number,
  moved: (line: string) => string,
): Promise<void> {
  const folder = subagentsFolderOf(path);
  for (const file of subagentFilesOf(path)) {
    const lines = await linesOf(file, (line) => !(asTime(asObject(parseJson(line)).timestamp) > until));
    if (lines.length > 0) writeLines(join(subagentsFolderOf(target), relative(folder, file)), lines.map(moved));
  }
}

function idOf(text: string): string {
  const hex = createHash("sha256").update(text).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

/** Another agent's shell and editor become Claude Code's, since those are the names that a hook looks for. */
function recordsOf(entries: Entry[], sessionId: string, cwd: string): JsonObject[] {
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
  for (const entry of entries) {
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
  }
  return records;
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
