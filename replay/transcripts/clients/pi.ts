// The sessions of pi, the coding agent.

import { join } from "node:path";
import process from "node:process";
import { asNumber, asObject, asObjects, asString, asTime, type JsonObject, sumOf } from "../../files/json.ts";
import { asidesOf } from "../asides.ts";
import { errorOf, textOf, toCall } from "../content.ts";
import { filesIn, homeFolder, startedIn } from "../find.ts";
import type { Call, Entry, Reader, Reading } from "../transcript.ts";
import type { Client } from "./client.ts";

export const PI: Client = {
  name: "pi",
  readerFor: ({ type, id, cwd }) => (type === "session" && id && typeof cwd === "string" ? new PiReader() : undefined),
  sessionsOf(project) {
    const folder = join(process.env.PI_CODING_AGENT_DIR || join(homeFolder(), ".pi", "agent"), "sessions");
    const paths = filesIn(folder).flatMap((each) => filesIn(each));
    return startedIn(
      project,
      paths.filter((path) => path.endsWith(".jsonl")),
      ({ cwd }) => cwd,
    );
  },
  ownFiles: /(?:^|\/)\.pi(?:-\w+)?\//,
  chatter: /^\(no output\)$/,
  cutMark: /\[Showing (?:lines|last) .* Full output: /,
};

const FAILED = /\s*Command exited with code (\d+)\s*$/;

/** A session is a tree, but going back in it restores no file, so every branch is read, in the order of the work. */
class PiReader implements Reader {
  readonly #entries: Entry[] = [];
  readonly #calls = new Map<string, Call>();
  #cwd: string | undefined;

  read(record: JsonObject): void {
    const at = asTime(record.timestamp);
    if (record.type === "session") this.#cwd = asString(record.cwd);
    if (record.type === "custom_message")
      this.#entries.push({ type: "note", at, kind: "context", text: textOf(record.content) });
    if (record.type === "message") this.#entries.push(...this.#entriesOf(asObject(record.message), at));
  }

  finish(): Reading {
    return { format: "pi", entries: this.#entries, lacks: [], cwd: this.#cwd };
  }

  #entriesOf(message: JsonObject, at: number): Entry[] {
    const text = textOf(message.content);
    switch (message.role) {
      case "user":
        return [{ type: "prompt", at, text }];
      case "assistant":
        return this.#assistant(message, text, at);
      case "toolResult": {
        const failed = Number(FAILED.exec(text.slice(-50))?.[1]) || undefined;
        const exitCode = message.toolName === "bash" ? (message.isError ? failed : 0) : undefined;
        const output = exitCode ? text.slice(0, text.lastIndexOf("Command exited")).trimEnd() : text;
        const nested = this.#nestedWork(asObject(message.nestedCalls), text, at);
        // The record of its calls says all that such a tool did.
        if (message.nestedCalls) Object.assign(this.#calls.get(asString(message.toolCallId)) ?? {}, { edits: [] });
        return [
          ...nested,
          {
            type: "result",
            at,
            id: asString(message.toolCallId),
            output,
            exitCode,
            status: message.isError ? "error" : "ok",
          },
        ];
      }
      case "bashExecution":
        return [
          {
            type: "ran",
            at,
            command: asString(message.command),
            output: asString(message.output),
            exitCode: asNumber(message.exitCode),
            cwd: this.#cwd,
          },
        ];
      default:
        return [];
    }
  }

  /** The calls that a tool made itself, as a script does. pi keeps their arguments and status, and no output. */
  #nestedWork({ calls, complete }: JsonObject, printed: string, at: number): Entry[] {
    const hasOneShell = asObjects(calls).filter(({ name }) => name === "bash").length === 1;
    const entries = asObjects(calls).flatMap(({ name, arguments: input, status, error }, index): Entry[] => {
      if (input === undefined || status === "unfinished") return [];
      const [id, isOk] = [`${index}`, status === "ok"];
      const exitCode = isOk ? 0 : Number(FAILED.exec(asString(error))?.[1] ?? 1);
      const output = hasOneShell && name === "bash" ? printed : asString(error);
      const result: Entry = { type: "result", at, id, output, exitCode, status: isOk ? "ok" : "error" };
      return [toCall(at, id, name, input, this.#cwd), result];
    });
    const lost: Entry[] = complete === false ? [{ type: "unread", at, what: "calls that pi did not record" }] : [];
    return [...asidesOf(entries), ...lost];
  }

  #assistant({ content, usage, stopReason, errorMessage }: JsonObject, text: string, at: number): Entry[] {
    if (stopReason === "aborted") return [{ type: "interrupt", at }];
    if (stopReason === "error") return [errorOf(at, asString(errorMessage))];
    // Each command starts in the session's folder.
    const calls = asObjects(content)
      .filter(({ type }) => type === "toolCall")
      .map((call) => toCall(at, call.id, call.name, call.arguments, this.#cwd));
    for (const call of calls) this.#calls.set(call.id, call);
    return [
      { type: "say", at, text, final: calls.length === 0 },
      ...calls,
      { type: "usage", at, tokens: sumOf(asObject(usage).totalTokens) },
    ];
  }
}
