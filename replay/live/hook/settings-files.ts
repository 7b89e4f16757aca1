import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { mainCheckoutOf } from "../../project/git.ts";
import { projectRoot } from "../../project/identity.ts";
import { claudeConfigFolder } from "../../transcripts/clients/claude-code.ts";
import { codexHome } from "../../transcripts/clients/codex.ts";

/** Claude Code's settings files that a user may write, strongest first. */
export const SCOPES = ["local", "project", "user"] as const;
export type Scope = (typeof SCOPES)[number];

/** The clients whose Stop hook can hold a goal. */
export const HOOK_CLIENTS = ["claude", "codex"] as const;
export type HookClient = (typeof HOOK_CLIENTS)[number];

export function settingsPath(scope: Scope, cwd: string, client: HookClient = "claude"): string {
  if (client === "codex") return join(scope === "user" ? codexHome() : join(cwd, ".codex"), "hooks.json");
  if (scope === "user") return join(claudeConfigFolder(), "settings.json");
  return join(cwd, ".claude", scope === "local" ? "settings.local.json" : "settings.json");
}

/** Those that a session which starts in `cwd` obeys, strongest first. The main checkout's local file holds throughout. */
export function settingsPaths(cwd: string, client: HookClient = "claude"): string[] {
  const shared = settingsPath("local", client === "claude" ? mainCheckoutOf(cwd) : projectRoot(cwd), client);
  return [...new Set([shared, ...SCOPES.map((scope) => settingsPath(scope, cwd, client))])];
}

/** An administrator's settings, strongest first. */
export function managedSettingsPaths(): string[] {
  const usual = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
  const folder = process.env.GOAL_TS_MANAGED_SETTINGS_DIR || usual;
  const dropIns = join(folder, "managed-settings.d");
  const names = existsSync(dropIns) ? readdirSync(dropIns).filter((name) => name.endsWith(".json")) : [];
  return [
    ...names
      .sort()
      .reverse()
      .map((name) => join(dropIns, name)),
    join(folder, "managed-settings.json"),
  ];
}
