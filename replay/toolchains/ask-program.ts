import { spawnSync } from "node:child_process";
import type { Site } from "./environment.ts";

/** What a program prints in the project's root. Empty if it is not installed. */
export function askProgram([program = "", ...args]: string[], { root, env }: Pick<Site, "root" | "env">): string {
  return spawnSync(program, args, { cwd: root, env, encoding: "utf8" }).stdout?.trim() ?? "";
}
