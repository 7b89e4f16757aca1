import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Listener } from "../wording/listener.ts";
import { count } from "../wording/phrases.ts";
import { UserError, withPath } from "../wording/user-error.ts";
import { CLIENTS } from "./clients/table.ts";
import { readTranscript } from "./read.ts";
import { NotATranscript } from "./records.ts";
import type { Detail, Transcript } from "./transcript.ts";

const TRANSCRIPT_NAME = /\.(?:jsonl?|ndjson|jsonl\.zst)$/i;
const SKIPPED_FOLDERS = new Set(["subagents", "tool-results", "node_modules", ".git"]);

/** A path that gave no session. `foreign` and `broken` were found in a folder; `named` was asked for. */
export interface Skipped {
  path: string;
  kind: "named" | "broken" | "foreign";
  message: string;
}

/** The sessions under some files and folders. They are read one at a time, so memory follows the largest. */
export class History {
  readonly skipped: Skipped[] = [];
  readonly #paths: string[];
  readonly #listener: Listener;
  /** Each file, and whether it was asked for by name. */
  readonly #files = new Map<string, boolean>();
  /** By their real paths, so that a link neither counts a folder twice nor leads in a circle. */
  readonly #folders = new Set<string>();

  /** `areFound`: the files were found by a search, not named by the user. */
  constructor(paths: string[], listener: Listener = {}, areFound = false) {
    this.#paths = paths;
    this.#listener = listener;
    for (const path of paths) {
      if (isFolder(path)) this.#addFolder(path);
      else this.#files.set(path, !areFound);
    }
  }

  get size(): number {
    return this.#files.size;
  }

  get files(): string[] {
    return [...this.#files.keys()];
  }

  read(detail: Detail): AsyncGenerator<Transcript> {
    return this.each((path) => tryToRead(path, () => readTranscript(path, detail)));
  }

  /** A bad file goes into `skipped` and stops nothing. Finding no session at all is an error. */
  async *each<T extends Pick<Transcript, "isSubagent" | "warnings">>(
    open: (path: string, index: number) => Promise<Opened<T>> | Opened<T>,
  ): AsyncGenerator<T> {
    let found = 0;
    for (const [index, [path, isNamed]] of [...this.#files].entries()) {
      this.#listener.onProgress?.(index, this.#files.size);
      const { value, skipped } = await open(path, index);
      if (skipped) this.skipped.push(isNamed ? { ...skipped, kind: "named" } : skipped);
      if (!value || (value.isSubagent && !isNamed)) continue;
      for (const warning of value.warnings) this.#listener.onWarning?.(`${path}: ${warning}`);
      found += 1;
      yield value;
    }
    const problems = problemsIn(this.skipped);
    if (found === 0) {
      const nothing = `${this.#paths.join(", ")}: no transcript found. Pass a folder of .jsonl or .json sessions.`;
      throw new UserError(problems[0] ?? nothing);
    }
    for (const problem of problems) this.#listener.onWarning?.(problem);
    const foreign = this.skipped.length - problems.length;
    if (foreign > 0) this.#listener.onNotice?.(`Passed over ${count(foreign, "file")} with no transcript in it.`);
  }

  #addFolder(folder: string): void {
    try {
      const real = withPath(folder, () => realpathSync(folder));
      if (this.#folders.has(real)) return;
      this.#folders.add(real);
      const children = withPath(folder, () => readdirSync(folder, { withFileTypes: true }));
      const names = children.map(({ name }) => name);
      const whole = CLIENTS.map((client) => client.fileIn?.(folder, names)).find(Boolean);
      if (whole) this.#files.set(whole, false);
      for (const child of whole ? [] : children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
        const path = join(folder, child.name);
        const isTranscript = (child.isFile() || child.isSymbolicLink()) && TRANSCRIPT_NAME.test(child.name);
        const isChildFolder = child.isDirectory() || (child.isSymbolicLink() && isFolder(path));
        if (isChildFolder && !SKIPPED_FOLDERS.has(child.name)) this.#addFolder(path);
        else if (isTranscript && !this.#files.has(path)) this.#files.set(path, false);
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.skipped.push({ path: folder, kind: "broken", message: error.message });
    }
  }
}

/** For a job that reads its sessions more than once, or names them by their paths. */
export function requireFiles(paths: string[]): void {
  if (paths.includes("-")) throw new UserError("This needs sessions in files. Save standard input to a file first.");
}

export interface Opened<T> {
  value?: T;
  skipped?: Skipped;
}

export async function tryToRead<T>(path: string, read: () => Promise<T>): Promise<Opened<T>> {
  try {
    return { value: await read() };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { skipped: { path, kind: error instanceof NotATranscript ? "foreign" : "broken", message: error.message } };
  }
}

/** What is worth telling the user: a folder may well hold files that are no transcript. */
export function problemsIn(skipped: Skipped[]): string[] {
  return skipped.filter(({ kind }) => kind !== "foreign").map(({ message }) => message);
}

export function isFolder(path: string): boolean {
  try {
    return path !== "-" && statSync(path).isDirectory();
  } catch {
    return false;
  }
}
