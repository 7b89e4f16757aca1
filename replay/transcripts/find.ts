import type { Buffer } from "node:buffer";
import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import process from "node:process";
import { asObject, asString, parseJson } from "../files/json.ts";
import { forEachLine } from "../files/lines.ts";
import { UserError, withPath } from "../wording/user-error.ts";

export function homeFolder(): string {
  // Under Deno, reading the variable needs one permission fewer than asking the system.
  return process.env.HOME || homedir();
}

export function claudeConfigFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
}

/** Where Claude Code and Codex keep every project's sessions. */
export function sessionFolders(): string[] {
  return [claudeProjectsFolder(), ...codexFolders()].filter(existsSync);
}

/** The sessions that were started in `project`, or in a folder below it. */
export async function sessionsOfProject(project: string): Promise<string[]> {
  const prefix = claudeFolderOf(project);
  const ofClaude = filesIn(claudeProjectsFolder())
    .filter((folder) => folder === prefix || folder.startsWith(`${prefix}-`))
    .flatMap(claudeSessionsIn);
  const ofCodex = codexFolders().flatMap((folder) =>
    filesIn(folder, true).filter((path) => /\.jsonl(?:\.zst)?$/.test(path)),
  );
  const found: string[] = [];
  for (const path of [...ofClaude, ...ofCodex]) {
    // A folder's name cannot tell app/docs from app-docs.
    const cwd = dirname(path) === prefix ? project : await startingFolderOf(path);
    if (cwd === project || cwd?.startsWith(project + sep)) found.push(path);
  }
  return found;
}

/** The session that Claude Code wrote to last, of those started in `cwd`. */
export function newestSession(cwd: string): string | undefined {
  return claudeSessionsIn(claudeFolderOf(cwd)).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
}

function claudeProjectsFolder(): string {
  return join(claudeConfigFolder(), "projects");
}

function claudeFolderOf(cwd: string): string {
  return join(claudeProjectsFolder(), cwd.replace(/[^a-zA-Z0-9]/g, "-"));
}

function claudeSessionsIn(folder: string): string[] {
  const isSession = (path: string): boolean => path.endsWith(".jsonl") && !basename(path).startsWith("agent-");
  return filesIn(folder).filter((path) => isSession(path) && statSync(path, { throwIfNoEntry: false })?.size);
}

export function codexHome(): string {
  return process.env.CODEX_HOME || join(homeFolder(), ".codex");
}

function codexFolders(): string[] {
  return ["sessions", "archived_sessions"].map((name) => join(codexHome(), name));
}

function filesIn(folder: string, recursive = false): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = withPath(folder, () => readdirSync(folder, { recursive, encoding: "utf8" }));
  return names.sort().map((name) => join(folder, name));
}

/** Reads no further than the first record that names it. */
async function startingFolderOf(path: string): Promise<string | undefined> {
  let cwd = "";
  const stopAtCwd = (line: Buffer): void => {
    const record = asObject(parseJson(line.toString().trim()));
    cwd = asString(record.cwd ?? asObject(record.payload).cwd);
    if (cwd) throw new UserError("found");
  };
  await forEachLine(path, stopAtCwd).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  return cwd || undefined;
}
