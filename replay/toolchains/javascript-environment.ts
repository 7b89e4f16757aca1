// pnpm, Bun and Deno install hard links to a store. The checkout's packages are links to the same files, so a write to
// a package that was installed in a copy would change the checkout's too.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Furnisher, Site } from "./environment.ts";

export async function isolate({ root, folders }: Site, { own }: Furnisher): Promise<Record<string, string>> {
  const has = (path: string): boolean => folders.some((folder) => existsSync(join(root, folder, path)));
  const variables: Record<string, string> = { pnpm_config_package_import_method: "clone-or-copy" };
  // Up to version 10, pnpm reads this name. npm warns of it, so it is set only where pnpm made the packages.
  if (has("node_modules/.modules.yaml")) variables.npm_config_package_import_method = "clone-or-copy";
  // No variable makes Bun or Deno copy, so each gets a store of its own.
  if (has("node_modules")) variables.BUN_INSTALL_CACHE_DIR = join(own, "bun");
  if (has("node_modules/.deno")) variables.DENO_DIR = join(own, "deno");
  return variables;
}
