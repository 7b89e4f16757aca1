// When a session's tools were at work, and on which files, read from its transcript and those of its subagents.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parsePosix } from "../ledger/shell/posix.ts";
import { editsByCommand } from "../ledger/shell-edits.ts";
import { realPathOf, statsOf } from "../project/disk.ts";
import { subagentFilesOf } from "../transcripts/clients/claude-code.ts";
import { asShellCall } from "../transcripts/content.ts";
import { editsByTool, editsInPatch } from "../transcripts/edits.ts";
import { readTranscript } from "../transcripts/read.ts";
import { startsSubagent } from "../transcripts/subagents.ts";
import type { Call, Edit, Entry, Result, Transcript } from "../transcripts/transcript.ts";

/** One tool call, from its start to its end. */
export interface Activity {
  from: number;
  to: number;
  /** The command, if it ran one. */
  line?: string;
  /** The files and folders that it names, by their full paths. `text` is there only for an exact replacement. */
  named: { path: string; text?: Edit["text"] }[];
  /**
   * What else it may write. A script that we cannot read may write `anything`.
   * A test run, a move to other commits or a command in the background `perhaps` writes something.
   */
  others: "nothing" | "perhaps" | "anything";
}

/** The calls that were at work at `since` or later. */
export async function activitiesOf(transcript: Transcript, since: number): Promise<Activity[]> {
  const subagents = subagentFilesOf(transcript.path);
  const recent = subagents.filter((path) => (statsOf(path)?.mtimeMs ?? 0) >= since);
  const theirs = await Promise.all(recent.map(readIfAny));
  const isFollowed = subagents.length > 0 && !theirs.includes(undefined);
  return [transcript, ...theirs].flatMap((each) => (each ? activitiesIn(each, since, isFollowed) : []));
}

/** Undefined if the file is not there, or is not a transcript. */
export function readIfAny(path: string | undefined): Promise<Transcript | undefined> {
  return path && existsSync(path) ? readTranscript(path, "ledger").catch(() => undefined) : Promise.resolve(undefined);
}

/** With `areSubagentsFollowed`, their calls are read from their own files. */
export function activitiesIn(
  { entries, cwd = "/", format }: Pick<Transcript, "entries" | "cwd" | "format">,
  since: number,
  areSubagentsFollowed: boolean,
): Activity[] {
  const spans: { call: Call; result?: Result; from: number; to: number }[] = [];
  const open = new Map<string, (typeof spans)[number]>();
  const close = (key: string, at: number): void => {
    const span = open.get(key);
    if (span) span.to = at;
    open.delete(key);
  };
  for (const entry of entries) {
    if (entry.type === "call") {
      const span = { call: asShellCall(entry), from: entry.at, to: Infinity };
      spans.push(span);
      open.set(entry.id, span);
    } else if (entry.type === "result") {
      const span = open.get(entry.id);
      if (span) span.result = entry;
      close(entry.id, entry.task ? Infinity : entry.at);
      if (span && entry.task) open.set(entry.task, span);
    } else if (entry.type === "task-end") close(entry.id, entry.at);
    else if (entry.type === "session-start") for (const key of open.keys()) close(key, entry.at);
    // In Claude Code's file, work that is no call is a subagent's or the person's own.
    else if (format !== "claude-code") spans.push(...asCall(entry, spans.at(-1)?.from ?? entry.at));
  }
  return spans
    .filter(({ call, to }) => to >= since && !(areSubagentsFollowed && startsSubagent(call)))
    .map(({ call, result, from, to }) => ({
      from,
      to,
      line: call.command,
      ...reachOfCall(call, result, resolve(cwd, call.cwd?.replace(/^file:\/\//, "") ?? ".")),
    }));
}

/** What a script of Codex's ran or patched, as a call that lasted from the script's start. */
function asCall(entry: Entry, from: number): { call: Call; from: number; to: number }[] {
  const call = { type: "call", id: "", name: entry.type, input: "" } as const;
  if (entry.type === "ran") return [{ call: { ...call, command: entry.command, cwd: entry.cwd }, from, to: entry.at }];
  if (entry.type === "patched")
    return [{ call: { ...call, edits: entry.edits ?? editsInPatch(entry.patch) }, from, to: entry.at }];
  return entry.type === "unread" ? [{ call, from, to: entry.at }] : [];
}

function reachOfCall(call: Call, result: Result | undefined, cwd: string): Pick<Activity, "named" | "others"> {
  const isShell = call.command !== undefined;
  // A command that the person interrupted is written down as denied, though it may have run.
  if (result?.status === "denied") return { named: [], others: isShell ? "perhaps" : "nothing" };
  const edits = isShell ? editsByLine(call, result?.output ?? "") : editsByOtherTool(call, result);
  const isExact = call.name === "Edit";
  const named = edits.flatMap(({ path, text }) =>
    path && !UNEXPANDED.test(path) ? [{ path: realPathOf(resolve(cwd, path)), text: isExact ? text : undefined }] : [],
  );
  const unnamed = edits.filter(({ path }) => !path || UNEXPANDED.test(path));
  const isOpaque = unnamed.some(({ action }) => action !== "checkout" && action !== "restore");
  if (isOpaque && !result?.task) return { named, others: "anything" };
  return { named, others: isShell || isOpaque ? "perhaps" : "nothing" };
}

/** A variable or a glob, whose files only the shell knew. */
const UNEXPANDED = /[$*?{`]|^~/;

function editsByLine({ command = "", shell }: Call, output: string): Edit[] {
  const commands = shell ? undefined : parsePosix(command);
  if (!commands) return [{ action: "maybe" }];
  const inFolder = (folders: string[], path: string): string =>
    [...folders, path].reduce((outer, inner) => (inner.startsWith("/") ? inner : join(outer, inner)));
  return commands.flatMap((each) =>
    editsByCommand(each, output).map((edit) => ({ ...edit, path: edit.path && inFolder(each.folders, edit.path) })),
  );
}

function editsByOtherTool(call: Call, result: Result | undefined): Edit[] {
  if (startsSubagent(call)) return [{ action: "maybe" }];
  return result?.status === "error" ? [] : editsByTool(call, result);
}
