import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { withPath } from "../wording/user-error.ts";

export function homeFolder(): string {
  // Under Deno, reading the variable needs one permission fewer than asking the system.
  return process.env.HOME || homedir();
}

export function claudeConfigFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
}

/** The session that Claude Code wrote to last, of those started in `cwd`. */
export function newestSession(cwd: string): string | undefined {
  const folder = join(claudeConfigFolder(), "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"));
  if (!existsSync(folder)) return undefined;
  return withPath(folder, () => readdirSync(folder))
    .filter((name) => name.endsWith(".jsonl") && !name.startsWith("agent-"))
    .map((name) => ({ path: join(folder, name), stats: statSync(join(folder, name), { throwIfNoEntry: false }) }))
    .filter(({ stats }) => stats?.size)
    .sort((a, b) => Number(b.stats?.mtimeMs) - Number(a.stats?.mtimeMs))[0]?.path;
}
