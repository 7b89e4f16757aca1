// Finds the Stop hooks in a file that the user has named: an executable, Claude Code's settings, or a plugin's hooks.

import { constants, existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../files/json.ts";
import { isInside, mayAccess } from "../../project/disk.ts";
import { projectRoot } from "../../project/identity.ts";
import { readSettings } from "../../settings/client-settings.ts";
import { homeFolder } from "../../transcripts/find.ts";
import { shellWord } from "../../wording/phrases.ts";
import { UserError } from "../../wording/user-error.ts";

/** The client's own, for a command. */
const DEFAULT_TIMEOUT_SECONDS = 600;

export interface CommandHook {
  type: "command";
  /** A program with its arguments, or a shell line. */
  command: string;
  args?: string[];
  timeoutMs: number;
  /** The project that the hook belongs to, if any, and the folder of its plugin. */
  projectFolder: string | undefined;
  pluginRoot: string;
  /** What the settings file sets. */
  env: Record<string, string>;
}

export interface PromptHook {
  type: "prompt";
  prompt: string;
  model: string | undefined;
}

export type StopHook = CommandHook | PromptHook;

export function stopHooksIn(given: string): StopHook[] {
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(given, "hooks/hooks.json") : given;
  if (!existsSync(path)) {
    throw new UserError(`${path}: no such file. Name an executable, a settings.json or a plugin's hooks.json.`);
  }
  const folder = dirname(resolve(path));
  const places = { projectFolder: projectOf(folder), pluginRoot: folder.replace(/\/hooks$/, "") };
  if (!/\.json$/i.test(path)) {
    if (!mayAccess(path, constants.X_OK)) {
      throw new UserError(`${path}: this hook is not executable. Run: chmod +x ${shellWord(path)}`);
    }
    const command = shellWord(resolve(path));
    return [{ type: "command", command, timeoutMs: DEFAULT_TIMEOUT_SECONDS * 1000, env: {}, ...places }];
  }

  const { settings } = readSettings(path);
  const env = Object.fromEntries(Object.entries(asObject(settings.env)).map(([name, value]) => [name, `${value}`]));
  const hooks = asObjects(asObject(settings.hooks).Stop)
    .flatMap((group) => asObjects(group.hooks))
    // The client does not wait for these, so they decide nothing.
    .filter((hook) => hook.async !== true)
    .map((hook) => hookOf(hook, path, { ...places, env }));
  if (hooks.length > 0) return hooks;
  throw new UserError(`${path}: it has no Stop hook that can block. One is listed under "hooks", "Stop", "hooks".`);
}

function hookOf(
  hook: JsonObject,
  path: string,
  more: Pick<CommandHook, "projectFolder" | "pluginRoot" | "env">,
): StopHook {
  const [command, prompt] = [asString(hook.command), asString(hook.prompt)];
  if (hook.type === "prompt" && prompt) return { type: "prompt", prompt, model: asString(hook.model) || undefined };
  if (hook.type === "command" && command) {
    const args = Array.isArray(hook.args) ? hook.args.map(asString) : undefined;
    return {
      type: "command",
      command,
      args,
      timeoutMs: (asNumber(hook.timeout) ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
      ...more,
    };
  }
  throw new UserError(
    `${path}: a Stop hook of type "${asString(hook.type)}" cannot be replayed. ` +
      'Name a file whose Stop hooks are each a "command" with its command, or a "prompt" with its prompt.',
  );
}

/** The folder whose `.claude` holds the hook, or else the current project if the hook is in it. */
function projectOf(folder: string): string | undefined {
  const [owner] = /^.*?(?=\/\.claude(?:\/|$))/.exec(folder) ?? [];
  if (owner && owner !== homeFolder()) return owner;
  const here = projectRoot(process.cwd());
  return isInside(folder, here) ? here : undefined;
}
