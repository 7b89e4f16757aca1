// All of the single file that a runtime parses at once. The rest is text, of which a command compiles only what it needs.

import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { requireRuntime } from "../cli/runtime.ts";

type Exports = Record<string, unknown>;

/** Starts the command line if the file was run, and otherwise gives the library. `chunks` are CommonJS. */
export function openSingleFile(chunks: Record<string, string>, files: Record<string, string>): Exports {
  const require = createRequire(import.meta.url);
  const modules = new Map<string, { exports: Exports }>();
  const load = (name: string): Exports => {
    const source = chunks[name];
    if (source === undefined) return require(name);
    if (!modules.has(name)) {
      const module = { exports: {} };
      modules.set(name, module);
      const given = {
        module,
        require: load,
        importChunk: async (each: string) => load(each),
        META: import.meta,
        EMBEDDED_FILES: files,
      };
      new Function(...Object.keys(given), `"use strict";${source}`)(...Object.values(given));
    }
    return modules.get(name)?.exports ?? {};
  };

  const [, script = ""] = process.argv;
  const isRun =
    isMainThread && existsSync(script) && realpathSync(script) === realpathSync(fileURLToPath(import.meta.url));
  if (!isRun) return load("./library.mjs");
  requireRuntime();
  load("./main.mjs");
  return {};
}
