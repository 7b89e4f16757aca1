// Finds the Stop hooks in a file that the user has named: an executable, Claude Code's settings, or a plugin's hooks.

import { constants, existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { asNumber, asObject, asObjects, asString, type JsonObject } from "../../files/json.ts";
import { isInside, mayAccess, realPathOf } from "../../project/disk.ts";
import { projectRoot } from "../../project/identity.ts";
import { readSettings } from "../../settings/client-settings.ts";
import { claudeConfigFolder } from "../../transcripts/clients/claude-code.ts";
import { homeFolder } from "../../transcripts/find.ts";
import { clip, count, shellWord } from "../../wording/phrases.ts";
import { UserError } from "../../wording/user-error.ts";

/** The client's own, for a command. */
const DEFAULT_TIMEOUT_SECONDS = 600;

export interface CommandHook {
  type: "command";
  /** A program with its arguments, or a shell line. */
  command: string;
  args?: string[];
  timeoutMs: number;
  /** What the client shows and records in place of the command. */
  statusMessage?: string;
}

export interface PromptHook {
  type: "prompt";
  prompt: string;
  model: string | undefined;
}

export type StopHook = CommandHook | PromptHook;

export interface HookFile {
  hooks: StopHook[];
  /** Each hook of the file that is not replayed, in words. */
  leftOut: string[];
  /** The folder that the client would be started in, and that of the hook's plugin. */
  project: string;
  pluginRoot?: string;
  /** What the settings file sets. */
  env: Record<string, string>;
  /** For an executable: its name, by which a session's record of it is known. */
  script?: string;
}

export function readHookFile(given: string): HookFile {
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(given, "hooks/hooks.json") : given;
  if (!existsSync(path)) {
    throw new UserError(`${path}: no such file. Name an executable, a settings.json or a plugin's hooks.json.`);
  }
  const folder = realpathSync(dirname(path));
  const isOfPlugin = basename(folder) === "hooks" || basename(path) === "hooks.json";
  const places = { project: projectOf(folder), pluginRoot: isOfPlugin ? folder.replace(/\/hooks$/, "") : undefined };
  if (!/\.json$/i.test(path)) {
    if (!mayAccess(path, constants.X_OK)) {
      throw new UserError(`${path}: this hook is not executable. Run: chmod +x ${shellWord(path)}`);
    }
    const command = shellWord(join(folder, basename(path)));
    const hooks: StopHook[] = [{ type: "command", command, timeoutMs: DEFAULT_TIMEOUT_SECONDS * 1000 }];
    return { hooks, leftOut: [], env: {}, script: basename(path), ...places };
  }

  const { settings } = readSettings(path);
  const env = Object.fromEntries(Object.entries(asObject(settings.env)).map(([name, value]) => [name, `${value}`]));
  const listedFor = (groups: unknown): JsonObject[] => asObjects(groups).flatMap((group) => asObjects(group.hooks));
  const { Stop, ...otherEvents } = asObject(settings.hooks);
  const read = listedFor(Stop).map(hookOf);
  // The client runs a hook that is listed twice only once.
  const hooks = [
    ...new Map(read.filter((each) => typeof each !== "string").map((each) => [JSON.stringify(each), each])).values(),
  ];
  const leftOut = read.filter((each) => typeof each === "string");
  if (hooks.length === 0) {
    const why =
      leftOut.length > 0 ? `It has only ${leftOut.join(", and ")}` : 'One is listed under "hooks", "Stop", "hooks"';
    throw new UserError(`${path}: it has no Stop hook that can block and be replayed. ${why}.`);
  }
  for (const [event, groups] of Object.entries(otherEvents).filter(([, each]) => listedFor(each).length > 0)) {
    leftOut.push(`${count(listedFor(groups).length, `${event} hook`)}, whose files the Stop hook will not find`);
  }
  return { hooks, leftOut, env, ...places };
}

/** For one that is not replayed, words that say why. */
function hookOf(hook: JsonObject): StopHook | string {
  const [command, prompt] = [asString(hook.command), asString(hook.prompt)];
  const name = `\`${clip(command || prompt, 60)}\``;
  if (hook.if !== undefined) return `${name}, which the client never runs at a stop because it has an "if"`;
  if (hook.async === true || hook.asyncRewake === true) return `${name}, which the client does not wait for`;
  if (hook.type === "prompt" && prompt) return { type: "prompt", prompt, model: asString(hook.model) || undefined };
  if (hook.type !== "command" || !command)
    return `a Stop hook of type "${asString(hook.type)}", which cannot be replayed`;
  const args = Array.isArray(hook.args) ? hook.args.map(asString) : undefined;
  if ([command, args].join().includes("\0")) return "a command with a NUL character, which no shell can run";
  const timeoutMs = (asNumber(hook.timeout) ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  return { type: "command", command, args, timeoutMs, statusMessage: asString(hook.statusMessage) || undefined };
}

/** The folder whose `.claude` holds the hook. A hook of the user's own or of a plugin runs in the current project. */
function projectOf(folder: string): string {
  const [owner] = /^.*(?=\/\.claude(?:\/|$))/.exec(folder) ?? [];
  const isTheUsers = [claudeConfigFolder(), join(homeFolder(), ".claude")].some((each) =>
    isInside(folder, realPathOf(each)),
  );
  return owner && !isTheUsers ? owner : projectRoot(process.cwd());
}

export function wordsOfHook({ command, args = [] }: CommandHook): string[] {
  return [command, ...args];
}
