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

/** Those of `paths` that were started in `project` or below it. Each is read no further than the record that says where. */
export async function startedIn(
  project: string | undefined,
  paths: string[],
  cwdOf: (record: JsonObject) => unknown,
): Promise<string[]> {
  if (project === undefined) return paths;
  const found: string[] = [];
  for (const path of paths) {
    await forEachLine(path, (line) => {
      const cwd = asString(cwdOf(asObject(parseJson(line.toString().trim()))));
      if (isInProject(cwd, project)) found.push(path);
      if (cwd) throw new UserError("found");
    }).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
    });
  }
  return found;
}
