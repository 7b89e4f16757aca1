import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { UserError, withPath } from "../wording/user-error.ts";
import { readTranscript } from "./read.ts";
import { NotATranscript } from "./records.ts";
import type { Detail, Transcript } from "./transcript.ts";

const TRANSCRIPT_NAME = /\.(?:jsonl?|ndjson)$/i;
const SKIPPED_FOLDERS = new Set(["subagents", "tool-results", "node_modules", ".git"]);

/** A path that gave no session. `foreign` and `broken` were found in a folder; `named` was asked for. */
export interface Skipped {
  path: string;
  kind: "named" | "broken" | "foreign";
  message: string;
}

/**
 * Reads the sessions under `paths` one at a time, so that a history of any size takes the memory of one session.
 * A bad file goes into `skipped` and stops nothing; finding no session at all is an error.
 */
export async function* readSessions(paths: string[], detail: Detail, skipped: Skipped[]): AsyncGenerator<Transcript> {
  const seen = new Set<string>();
  let found = 0;
  for (const named of paths) {
    const isFolder = named !== "-" && existsSync(named) && statSync(named).isDirectory();
    for (const path of isFolder ? filesUnder(named, skipped) : [named]) {
      if (seen.has(path)) continue;
      seen.add(path);
      try {
        const transcript = await readTranscript(path, detail);
        if (isFolder && transcript.isSubagent) continue;
        found += 1;
        yield transcript;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const kind = !isFolder ? "named" : error instanceof NotATranscript ? "foreign" : "broken";
        skipped.push({ path, kind, message: error.message });
      }
    }
  }
  if (found > 0) return;
  const problem = skipped.find(({ kind }) => kind !== "foreign")?.message;
  throw new UserError(
    problem ?? `${paths.join(", ")}: no transcript found. Pass a folder of .jsonl or .json sessions.`,
  );
}

function* filesUnder(folder: string, skipped: Skipped[]): Generator<string> {
  try {
    const children = withPath(folder, () => readdirSync(folder, { withFileTypes: true }));
    for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, child.name);
      if (child.isDirectory() && !SKIPPED_FOLDERS.has(child.name)) yield* filesUnder(path, skipped);
      else if ((child.isFile() || child.isSymbolicLink()) && TRANSCRIPT_NAME.test(child.name)) yield path;
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    skipped.push({ path: folder, kind: "broken", message: error.message });
  }
}

export function homeFolder(): string {
  // Under Deno, reading the variable needs one permission fewer than asking the system.
  return process.env.HOME || homedir();
}

export function claudeConfigFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
}

/** The session that Claude Code wrote to last, of those started in `cwd`. */
export function newestSession(cwd: string): string | undefined {
  const folder = join(claudeConfigFolder(), "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"));
  if (!existsSync(folder)) return undefined;
  return withPath(folder, () => readdirSync(folder))
    .filter((name) => name.endsWith(".jsonl") && !name.startsWith("agent-"))
    .map((name) => ({ path: join(folder, name), stats: statSync(join(folder, name), { throwIfNoEntry: false }) }))
    .filter(({ stats }) => stats?.size)
    .sort((a, b) => Number(b.stats?.mtimeMs) - Number(a.stats?.mtimeMs))[0]?.path;
}
