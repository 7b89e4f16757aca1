// OpenCode's sessions: as `opencode export` writes one, and in its database.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import type { DatabaseSync } from "node:sqlite";
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  asTime,
  type JsonObject,
  parseJson,
  sumOf,
} from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import { UserError } from "../../wording/user-error.ts";
import { asidesOf, mergedByTime } from "../asides.ts";
import { errorOf, toCall } from "../content.ts";
import { filesIn, homeFolder, isInProject } from "../find.ts";
import type { Entry, Reader, Reading, Result } from "../transcript.ts";
import type { Client } from "./client.ts";

const IN_DATABASE = /^(.*opencode[\w-]*\.db)#(\w+)$/;

export const OPENCODE: Client = {
  name: "OpenCode",
  readerFor: ({ info, messages }, _, path) =>
    asObject(info).id && Array.isArray(messages) ? new OpenCodeReader(path) : undefined,
  sessionsOf,
  recordsAt(path) {
    const [, database, id] = IN_DATABASE.exec(path) ?? [];
    return database && id ? withDatabase(database, (opened) => [exported(opened, id)]) : undefined;
  },
  ownFiles: /(?:^|\/)\.opencode\//,
  chatter: /^\(no output\)$|^<\/?(?:bash|shell)_metadata>$/,
  previewMark: /\.\.\.(?:output|\d+ (?:lines|bytes)) truncated\.\.\./,
};

class OpenCodeReader implements Reader {
  readonly #entries: Entry[] = [];
  readonly #path: string;
  /** The sessions that led to this one, which no child may name again. */
  readonly #parents: string[];
  /** Each result of the `task` tool, with the id of the child session that did the work. */
  readonly #children = new Map<Result & { at: number }, string>();
  #info: JsonObject = {};

  constructor(path: string, parents: string[] = []) {
    this.#path = path;
    this.#parents = parents;
  }

  read({ info, messages }: JsonObject): void {
    this.#info = asObject(info);
    for (const message of asObjects(messages)) {
      const [about, parts] = [asObject(message.info), asObjects(message.parts)];
      const texts = parts.filter(({ type, synthetic, ignored }) => type === "text" && !synthetic && !ignored);
      const text = texts.map((part) => asString(part.text)).join("\n");
      const at = asTime(asObject(about.time).created);
      if (about.role === "user" && text) this.#entries.push({ type: "prompt", at, text });
      // A summary retells the session for the model, and claims nothing new.
      if (about.role === "assistant" && about.summary !== true) this.#assistant(about, text, parts, at);
    }
  }

  async finish(): Promise<Reading> {
    const { directory, parentID } = this.#info;
    return {
      format: "opencode",
      entries: mergedByTime(this.#entries, await this.#workOfChildren()),
      lacks: [],
      cwd: asString(directory) || undefined,
      isSubagent: Boolean(parentID),
    };
  }

  async #workOfChildren(): Promise<Entry[]> {
    const parents = [...this.#parents, asString(this.#info.id)];
    const work: Entry[][] = [];
    for (const [id, tasks] of Map.groupBy(this.#children, ([, child]) => child)) {
      const record = parents.includes(id) ? undefined : await childOf(this.#path, id);
      if (!record) continue;
      const reader = new OpenCodeReader(this.#path, parents);
      reader.read(record);
      work.push(asidesOf((await reader.finish()).entries));
      for (const [result] of tasks) result.isAccountedFor = true;
    }
    return work.flat();
  }

  #assistant({ time, tokens, error, path }: JsonObject, text: string, parts: JsonObject[], at: number): void {
    const tools = parts.filter(({ type }) => type === "tool");
    const ended = asTime(asObject(time).completed) || at;
    if (text || (!error && tools.length === 0))
      this.#entries.push({ type: "say", at: tools.length > 0 ? at : ended, text, final: tools.length === 0 });
    for (const tool of tools) this.#tool(tool, asString(asObject(path).cwd) || asString(this.#info.directory), at);
    const { input, output, reasoning, cache } = asObject(tokens);
    this.#entries.push({
      type: "usage",
      at: ended,
      tokens: sumOf(input, output, reasoning, ...Object.values(asObject(cache))),
    });
    const { name, data } = asObject(error);
    if (name === "MessageAbortedError") this.#entries.push({ type: "interrupt", at: ended });
    else if (name)
      this.#entries.push(errorOf(ended, asString(asObject(data).message ?? name), asNumber(asObject(data).statusCode)));
  }

  #tool({ tool, state }: JsonObject, cwd: string, at: number): void {
    const { status, input, output, error, metadata, time } = asObject(state);
    // A history that was made public may have one id for all its calls.
    const id = `${this.#entries.length}`;
    this.#entries.push(toCall(asTime(asObject(time).start) || at, id, tool, input, cwd || undefined));
    if (status !== "completed" && status !== "error") return;
    const exitCode = asNumber(asObject(metadata).exit);
    const isDenied = /rejected permission|rule which prevents you/.test(asString(error));
    const failed = isDenied ? "denied" : "error";
    const result: Result & { at: number } = {
      type: "result",
      at: asTime(asObject(time).end),
      id,
      output: asString(output ?? error),
      exitCode,
      status: status === "error" || exitCode ? failed : "ok",
    };
    this.#entries.push(result);
    const child = tool === "task" && asString(asObject(metadata).sessionId);
    if (child) this.#children.set(result, child);
  }
}

/** A child session, from its parent's database, or exported beside its parent under a name that holds its id. */
async function childOf(parentPath: string, id: string): Promise<JsonObject | undefined> {
  const database = IN_DATABASE.exec(parentPath)?.[1];
  const record = database
    ? await withDatabase(database, (opened) => exported(opened, id))
    : exportBeside(parentPath, id);
  return asObject(record.info).id === id ? record : undefined;
}

function exportBeside(parentPath: string, id: string): JsonObject {
  const path = filesIn(dirname(parentPath)).find((each) => basename(each).includes(id));
  return asObject(path && parseJson(textIfAny(path) ?? ""));
}

async function sessionsOf(project?: string): Promise<string[]> {
  const path = join(process.env.XDG_DATA_HOME || join(homeFolder(), ".local", "share"), "opencode", "opencode.db");
  if (!existsSync(path)) return [];
  const rows = await withDatabase(path, (database) =>
    database.prepare("SELECT id, directory FROM session WHERE parent_id IS NULL").all(),
  );
  return rows
    .filter(({ directory }) => !project || isInProject(asString(directory), project))
    .map(({ id }) => `${path}#${id}`);
}

function exported(database: DatabaseSync, id: string): JsonObject {
  const rowsOf = (table: string): JsonObject[] =>
    database.prepare(`SELECT * FROM ${table} WHERE session_id = ? ORDER BY time_created, id`).all(id);
  const dataOf = ({ data }: JsonObject): unknown => parseJson(asString(data));
  const parts = Map.groupBy(rowsOf("part"), ({ message_id }) => message_id);
  const messages = rowsOf("message").map((row) => ({ info: dataOf(row), parts: parts.get(row.id)?.map(dataOf) }));
  return { info: database.prepare("SELECT id, directory FROM session WHERE id = ?").get(id), messages };
}

async function withDatabase<T>(path: string, read: (database: DatabaseSync) => T): Promise<T> {
  let database: DatabaseSync | undefined;
  try {
    database = new (await import("node:sqlite")).DatabaseSync(path, { readOnly: true });
    return read(database);
  } catch (error) {
    throw new UserError(
      `${path}: could not be read (${(error as Error).message}). Pass a file from "opencode export".`,
    );
  } finally {
    database?.close();
  }
}
