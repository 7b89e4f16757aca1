// The script that `goal.ts`, the bundle and an installed hook all start.

import module from "node:module";
import { join } from "node:path";
import process from "node:process";

const { HOME, XDG_CACHE_HOME } = process.env;

// Much of a short command is compiling. Deno keeps a cache of its own, and Node is given one file, already loaded.
// The default folder is the shared temporary one, where another user could plant code.
if (process.versions.bun && HOME) module.enableCompileCache(join(XDG_CACHE_HOME || join(HOME, ".cache"), "goal.ts"));

// Only what is loaded from here on is cached.
void import("./dispatch.ts");
