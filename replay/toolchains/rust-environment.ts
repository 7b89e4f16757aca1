// Cargo's build folder, which a variable or the user's own configuration may share between checkouts.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { asObject, asString, parseJson } from "../files/json.ts";
import type { NewCopy, Site } from "./environment.ts";

/** Each field of `cargo metadata`, and the variable that overrides it. */
const FOLDERS = { target_directory: "CARGO_TARGET_DIR", build_directory: "CARGO_BUILD_BUILD_DIR" };

export async function isolate(site: Site, { own }: NewCopy): Promise<Record<string, string>> {
  return Object.fromEntries(sharedFolders(site).map((variable) => [variable, join(own, "cargo")]));
}

export function borrows(site: Site): boolean {
  return sharedFolders(site).length > 0;
}

/** Cargo itself is asked, since the setting may come from any of several files. */
function sharedFolders({ root, folders, env }: Site): string[] {
  const [topmost = "."] = folders.toSorted((a, b) => a.length - b.length);
  const args = ["metadata", "--no-deps", "--offline", "--format-version=1"];
  const { stdout } = spawnSync("cargo", args, { cwd: join(root, topmost), env, encoding: "utf8", maxBuffer: 2 ** 28 });
  const metadata = asObject(parseJson(stdout ?? ""));
  const isShared = (folder: string): boolean => folder !== "" && !folder.startsWith(`${root}/`);
  return Object.entries(FOLDERS).flatMap(([field, variable]) =>
    isShared(asString(metadata[field])) ? [variable] : [],
  );
}
