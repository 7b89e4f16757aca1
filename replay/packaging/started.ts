// The first module of the single file.

import { existsSync, realpathSync } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { requireRuntime } from "../cli/runtime.ts";

const [, script = ""] = process.argv;
/** The file was started as a program, and not imported. */
export const isRun =
  isMainThread && existsSync(script) && realpathSync(script) === realpathSync(fileURLToPath(import.meta.url));

if (isRun) requireRuntime();
