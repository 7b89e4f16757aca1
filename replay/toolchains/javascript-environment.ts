// Keeps JavaScript's package managers working inside a copy, and inside it alone.
// pnpm, Bun and Deno install hard links to a store. The checkout's packages are links to the same files, so a write to
// a package that was installed in a copy would change the checkout's too.

import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { textIfAny } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import type { NewCopy, Site } from "./environment.ts";

export async function isolate({ root, folders }: Site, { own, copy }: NewCopy): Promise<Record<string, string>> {
  const has = (path: string): boolean => folders.some((folder) => existsSync(join(root, folder, path)));
  const variables: Record<string, string> = { pnpm_config_package_import_method: "clone-or-copy" };
  // Up to version 10, pnpm reads this name. npm warns of it, so it is set only where pnpm made the packages.
  if (has("node_modules/.modules.yaml")) variables.npm_config_package_import_method = "clone-or-copy";
  // No variable makes Bun or Deno copy, so each gets a store of its own.
  if (has("node_modules")) variables.BUN_INSTALL_CACHE_DIR = join(own, "bun");
  if (has("node_modules/.deno")) variables.DENO_DIR = join(own, "deno");
  for (const folder of folders) keepYarnCacheInReach(join(root, folder), join(copy, folder));
  return variables;
}

/** Yarn's Plug'n'Play names each package by a path from the project, which leads elsewhere from a copy. */
function keepYarnCacheInReach(original: string, copy: string): void {
  // In the path of a virtual package, a number says how many folders to go up from .yarn.
  const outside = /(?<="packageLocation": ")(?:(\.\/\.yarn\/__virtual__\/[^/]+\/)(\d+)\/|(?=\.\.\/))([^"]*)\/(?=")/g;
  const moved = (location: string, virtual = "", ups = "1", rest = ""): string => {
    const target = resolve(original, ".yarn", "../".repeat(Number(ups)), rest);
    if (`${target}/`.startsWith(`${original}/`)) return location;
    if (!virtual) return `${relative(copy, target)}/`;
    const parts = relative(join(copy, ".yarn"), target).split("/");
    const down = parts.filter((part) => part !== "..");
    return `${virtual}${parts.length - down.length}/${down.join("/")}/`;
  };
  for (const name of [".pnp.cjs", ".pnp.data.json"]) {
    const text = textIfAny(join(copy, name));
    if (text) writeText(join(copy, name), text.replace(outside, moved));
  }
}
