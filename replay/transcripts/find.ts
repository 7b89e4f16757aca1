import type { Buffer } from "node:buffer";
import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import process from "node:process";
import { asObject, asString, type JsonObject, parseJson } from "../files/json.ts";
import { forEachLine } from "../files/lines.ts";
import { UserError, withPath } from "../wording/user-error.ts";

export function homeFolder(): string {
  // Under Deno, reading the variable needs one permission fewer than asking the system.
  return process.env.HOME || homedir();
}

export function filesIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = withPath(folder, () => readdirSync(folder));
  return names.sort().map((name) => join(folder, name));
}

/** What lies in a folder and its subfolders. Links to folders are followed, so `depth` keeps it from going in a circle. */
export function filesBelow(folder: string, depth = 4): string[] {
  const paths = filesIn(folder);
  return depth === 0 ? paths : paths.flatMap((path) => [path, ...filesBelow(path, depth - 1)]);
}

export function isInProject(folder: string, project: string): boolean {
  return `${folder}${sep}`.startsWith(project + sep);
}

type CwdOf = (record: JsonObject) => unknown;

/** Those of `paths` that were started in `project` or below it. */
export async function startedIn(project: string | undefined, paths: string[], cwdOf: CwdOf): Promise<string[]> {
  if (project === undefined) return paths;
  const found: string[] = [];
  for (const path of paths) if (isInProject(await firstCwdIn(path, cwdOf), project)) found.push(path);
  return found;
}

/** Empty if no record says. A file that cannot be read belongs to no project. */
async function firstCwdIn(path: string, cwdOf: CwdOf): Promise<string> {
  let cwd = "";
  const onLine = (line: Buffer): void => {
    cwd ||= asString(cwdOf(asObject(parseJson(line.toString().trim()))));
  };
  try {
    await forEachLine(path, onLine, () => cwd !== "");
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  return cwd;
}
