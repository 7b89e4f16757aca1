import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { asObject } from "../../files/json.ts";
import { mainCheckoutOf } from "../../project/git.ts";
import { readSettings } from "../../settings/client-settings.ts";
import { homeFolder } from "../../transcripts/find.ts";
import { UserError } from "../../wording/user-error.ts";
import { managedSettingsPaths, settingsPaths } from "./settings-files.ts";

/** A1: refuses where Claude Code's settings would keep a hook from running. */
export function requireHooksEnabled(cwd: string): void {
  const managed = managedSettingsPaths();
  const restrictions = [
    { name: "allowManagedHooksOnly", paths: managed },
    { name: "disableAllHooks", paths: [...managed, ...settingsPaths(cwd)] },
  ];
  for (const { name, paths } of restrictions) {
    const deciding = paths.find((path) => typeof readSettings(path).settings[name] === "boolean");
    if (!deciding || readSettings(deciding).settings[name] !== true) continue;
    const fix = managed.includes(deciding) ? "Ask your administrator" : "Set it to false";
    throw new UserError(
      `${deciding}: "${name}" is true, so Claude Code would not run the hook. ${fix}, or use "goal.ts run", which needs none.`,
    );
  }
}

/** A1: why an interactive session would not run hooks here, if the folder is not trusted. */
export function trustProblem(cwd: string): string | undefined {
  const path = join(process.env.CLAUDE_CONFIG_DIR || homeFolder(), ".claude.json");
  const projects = asObject(readSettings(path).settings.projects);
  const isTrusted = (folder: string): boolean => asObject(projects[folder]).hasTrustDialogAccepted === true;
  if (isTrusted(mainCheckoutOf(cwd))) return undefined;
  for (let folder = cwd; ; folder = dirname(folder)) {
    if (isTrusted(folder)) return undefined;
    // Trust does not reach into a repository from above it.
    if (folder === dirname(folder) || existsSync(join(folder, ".git"))) break;
  }
  return `${path}: "hasTrustDialogAccepted" is not true for this folder, so Claude Code would not run the hook. Start claude here and trust the folder`;
}
