// A session as Claude Code's own file held it at each stop, for a Stop hook to read.

import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { asObject, asString, asTime, type JsonObject, parseJson } from "../../../files/json.ts";
import { forEachLine } from "../../../files/lines.ts";
import { type Entry, entriesOfTurn, type Session } from "../../transcript.ts";
import { subagentFilesOf, subagentsFolderOf } from "../claude-code.ts";
import { convertedRecordsOf } from "./convert.ts";

/** A session's lines, and how many of them the file had at the end of each turn. */
export interface SessionLines {
  id: string;
  lines: string[];
  ends: number[];
}

/** Undefined for another agent's session, and for one that is no file with a record on each line. */
export async function ownLinesOf(session: Session): Promise<SessionLines | undefined> {
  const { path = "-", turns } = session;
  if (!session.lines || !statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const lines = await linesOf(path);
  const ends: number[] = [];
  for (const { number } of turns)
    ends.push(session.lines.get(lastWorkOf(session, number) as Entry) ?? ends.at(-1) ?? 0);
  const last = asObject(parseJson(lines[(ends.at(-1) ?? 0) - 1] ?? ""));
  const id = /^[\w-]+$/.exec(asString(last.sessionId))?.[0];
  return id && last.type ? { id, lines, ends } : undefined;
}

export function lastWorkOf(session: Session, turn: number): Entry | undefined {
  return entriesOfTurn(session, turn).findLast(({ type }) => type === "say" || type === "call" || type === "result");
}

export class SessionFile {
  readonly id: string;
  readonly #session: Session;
  readonly #own: SessionLines;
  readonly #move: { from: RegExp | undefined; to: string };
  /** Each subagent's file, with its lines that are still to come. */
  readonly #subagents: Map<string, string[]>;
  #written = 0;
  readonly #fields: JsonObject = {};

  private constructor(
    session: Session,
    own: SessionLines,
    [from, to]: [string, string],
    subagents: Map<string, string[]>,
  ) {
    this.id = own.id;
    this.#session = session;
    this.#own = own;
    const spellings = [from, JSON.stringify(from).slice(1, -1)].map((each) => each.replace(/\W/g, "\\$&"));
    // A whole path, which may follow an escaped line break.
    const pattern = String.raw`(?<=^|[^\w.-]|\\[nt])(?:${spellings.join("|")})(?![\w-]|\.\w)`;
    this.#move = { from: from.length > 1 ? new RegExp(pattern, "g") : undefined, to };
    this.#subagents = subagents;
  }

  /** Wherever the session names the first folder of `move`, the file names the second. Nothing else is changed. */
  static async open(session: Session, move: [from: string, to: string]): Promise<SessionFile> {
    const own = await ownLinesOf(session);
    const subagents = new Map<string, string[]>();
    const folder = subagentsFolderOf(session.path ?? "");
    for (const file of own ? subagentFilesOf(session.path ?? "") : [])
      subagents.set(relative(folder, file), await linesOf(file));
    return new SessionFile(session, own ?? convertedRecordsOf(session, move[0]), move, subagents);
  }

  moved(text: string): string {
    const { from, to } = this.#move;
    return from ? text.replace(from, () => to) : text;
  }

  textUpTo(turn: number): string {
    return this.#textOf(this.#own.lines.slice(0, this.#own.ends[turn - 1]));
  }

  /** Adds what has come since the last call. Returns the fields of a Stop hook's input that only the records hold. */
  writeUpTo(turn: number, path: string): JsonObject {
    const added = this.#own.lines.slice(this.#written, this.#own.ends[turn - 1]);
    this.#written += added.length;
    this.#append(path, added);
    const until = this.#session.turns[turn - 1]?.endedAt ?? 0;
    for (const [name, lines] of this.#subagents) {
      const later = lines.findIndex((line) => asTime(asObject(parseJson(line)).timestamp) > until);
      const due = lines.splice(0, later < 0 ? lines.length : later);
      if (due.length > 0) this.#append(join(subagentsFolderOf(path), name), due);
    }
    const latest = (field: string): JsonObject =>
      asObject(parseJson(added.findLast((line) => line.includes(`"${field}":`)) ?? ""));
    const fields = {
      permission_mode: latest("permissionMode").permissionMode,
      prompt_id: latest("promptId").promptId,
      model: asObject(latest("model").message).model,
    };
    return Object.assign(this.#fields, Object.fromEntries(Object.entries(fields).filter(([, value]) => value)));
  }

  #append(path: string, lines: string[]): void {
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, "");
    for (let start = 0; start < lines.length; start += 1000)
      appendFileSync(path, this.#textOf(lines.slice(start, start + 1000)));
  }

  #textOf(lines: string[]): string {
    return lines.map((line) => line && `${this.moved(line)}\n`).join("");
  }
}

/** Trimming also drops a byte order mark and a carriage return. */
async function linesOf(path: string): Promise<string[]> {
  const lines: string[] = [];
  await forEachLine(path, (bytes) => lines.push(bytes.toString().trim()));
  return lines;
}
