import { existsSync } from "node:fs";
import { relative } from "node:path";
import process from "node:process";
import { applyEdits, findNodeAtLocation, type JSONPath, modify, type Node, parseTree } from "jsonc-parser";
import { asObject, asObjects, asString, isObject, type JsonObject } from "../../files/json.ts";
import { readBytes } from "../../files/outputs.ts";
import { commandLinePath } from "../../files/shipped.ts";
import { writeText } from "../../files/write-text.ts";
import { readSettings } from "../../settings/client-settings.ts";
import { shellWord } from "../../wording/phrases.ts";
import { UserError } from "../../wording/user-error.ts";
import { PROMPT_EVENT } from "./input.ts";
import type { HookClient } from "./settings-files.ts";

export const STOP_EVENTS: Record<HookClient, string[]> = { claude: ["Stop", "StopFailure"], codex: ["Stop"] };
export const PLUGIN_NAME = "goal-ts";
/** A shell comment, by which our hook is told from the user's own. */
const TAG = " # goal.ts";
/** Room for a `--check` and the evaluator's retries. */
const TIMEOUT_SECONDS = 600;
/** The client ends a hook that takes too long, and lets the agent stop. This leaves a minute for the verdict. */
export const LONGEST_CHECK_MS = (TIMEOUT_SECONDS - 60) * 1000;
export const DENO_FLAGS = [
  "run",
  "--allow-read",
  "--allow-write",
  "--allow-env",
  "--allow-net",
  "--allow-run",
  "--allow-sys",
];
/** A key in the project's .env is the project's, not the evaluator's. */
const BUN_FLAGS = ["--no-env-file"];

/** The command that starts this very copy of goal.ts, under this runtime, as a hook. */
export function hookCommand(always = false): string {
  const flags = [];
  if (process.versions.deno) flags.push(...DENO_FLAGS);
  else if (process.versions.bun) flags.push(...BUN_FLAGS);
  return (
    [process.execPath, ...flags, commandLinePath(), "hook", ...(always ? ["--always"] : [])].map(shellWord).join(" ") +
    TAG
  );
}

/**
 * The gate as any clone can run it: from the project's own packages, from the PATH, or not at all.
 * It then says so, unless the plugin is there to do the work.
 */
export function portableCommand(root: string): string {
  const own = relative(root, commandLinePath());
  const isVendored = /^(?!\.\.)(?!.*node_modules\/)(?!.*replay\/cli\/main\.)/.test(own);
  const bundle = isVendored ? shellWord(own) : "node_modules/goal.ts/dist/goal.bundle.mjs";
  const folders = `"\${CLAUDE_PROJECT_DIR:-.}" "$(git rev-parse --show-toplevel 2>/dev/null || pwd)" "$(git rev-parse --git-common-dir 2>/dev/null || echo .git)/.."`;
  const message =
    "goal.ts is not installed here, so this turn was not checked. Install the dependencies of this project, or set GOAL_TS_GATE=off.";
  return [
    `for d in ${folders}; do g="$d/node_modules/.bin/goal.ts"`,
    '[ -x "$g" ] && command -v bun >/dev/null && exec "$g" hook --always',
    `[ -f "$d"/${bundle} ] && exec sh "$d"/${bundle} hook --always; done`,
    "command -v goal.ts >/dev/null && exec goal.ts hook --always",
    `grep -qs '"${PLUGIN_NAME}@' "\${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins/installed_plugins.json" && exit`,
    // Where goal.ts is not installed, only the shell can read the switch.
    `echo "$GOAL_TS_GATE" | grep -qix ' *off *' || grep -q ${PROMPT_EVENT} || echo '${JSON.stringify({ systemMessage: message })}'${TAG}`,
  ].join("; ");
}

export function isHookInstalled(path: string): boolean {
  const { settings } = readSettings(path);
  const isOurPlugin = ([name, isOn]: [string, unknown]): boolean => isOn === true && name.startsWith(`${PLUGIN_NAME}@`);
  return (
    placesOfHook(settings, "Stop").length > 0 || Object.entries(asObject(settings.enabledPlugins)).some(isOurPlugin)
  );
}

/** The client shows `statusMessage` while it waits. */
export function hookGroupOf(command: string, event: string): JsonObject {
  const waitsFor = command.includes("--always") ? "the project's checks" : "the goal's checks and its evaluator";
  const status = event === "Stop" && { statusMessage: `goal.ts is waiting for ${waitsFor}` };
  return { hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS, ...status }] };
}

/** Adds the hook, in place of any earlier copy. Every other byte of the file stays. */
export function addHookTo(path: string, command: string, events: string[]): void {
  const { text, settings } = readSettings(path);
  const lists = events.map((event) => asObject(settings.hooks)[event] ?? []);
  if (!isObject(settings.hooks ?? {}) || !lists.every(Array.isArray)) {
    throw new UserError(`${path}: "hooks" must hold a list for each event. Fix it; nothing was changed.`);
  }
  const start = withoutHook(text.trim() ? text : "{}\n");
  writeSettings(
    path,
    events.reduce((edited, event) => inserted(edited, ["hooks", event, -1], hookGroupOf(command, event)), start),
  );
}

/** Whether there was a hook to remove. */
export function removeHookFrom(path: string): boolean {
  const { text } = readSettings(path);
  const edited = text.trim() ? withoutHook(text) : text;
  if (edited !== text) writeSettings(path, edited);
  return edited !== text;
}

function withoutHook(text: string): string {
  const settings = asObject(JSON.parse(text));
  const [place] = [PROMPT_EVENT, ...STOP_EVENTS.claude].flatMap((event) => placesOfHook(settings, event));
  return place ? withoutHook(without(text, place)) : text;
}

/** Of a list's last item, the library would take the line break after it too. */
function without(text: string, place: JSONPath): string {
  const node = findNodeAtLocation(parseTree(text) as Node, place);
  const before = node?.parent?.type === "array" ? node.parent.children?.[Number(place.at(-1)) - 1] : undefined;
  if (node && before) return text.slice(0, before.offset + before.length) + text.slice(node.offset + node.length);
  return applyEdits(text, modify(text, place, undefined, {}));
}

/** For each copy of our hook, the largest part of the settings that holds nothing else. */
function placesOfHook(settings: JsonObject, event: string): JSONPath[] {
  const hooks = asObject(settings.hooks);
  const groups: unknown[] = Array.isArray(hooks[event]) ? hooks[event] : [];
  return groups.flatMap((group, groupIndex) => {
    const commands = asObjects(asObject(group).hooks);
    const index = commands.findIndex(({ command }) => asString(command).endsWith(TAG));
    if (index < 0) return [];
    if (commands.length > 1) return [["hooks", event, groupIndex, "hooks", index]];
    if (groups.length > 1) return [["hooks", event, groupIndex]];
    return [Object.keys(hooks).length > 1 ? ["hooks", event] : ["hooks"]];
  });
}

/** The library's own formatting would reach into the neighbouring lines, so only what is new is laid out. */
function inserted(text: string, place: JSONPath, value: unknown): string {
  const edits = modify(text, place, value, {}).map(({ offset, length, content }) => {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? (text.trim() === "{}" ? "  " : undefined);
    const [, comma = "", key = "", json = ""] = /^(,?)("\w+": )?(.*)$/s.exec(content) ?? [];
    if (indent === undefined || length > 0) return { offset, length, content };
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const lineStart = (level: number): string => newline + indent.repeat(level);
    const level = depthAt(text, offset);
    const laidOut = key + JSON.stringify(JSON.parse(json), null, indent).replaceAll("\n", lineStart(level));
    return {
      offset,
      length,
      content:
        comma + lineStart(level) + laidOut + (/[\]}]/.test(text.charAt(offset)) && !comma ? lineStart(level - 1) : ""),
    };
  });
  return applyEdits(text, edits);
}

function depthAt(text: string, offset: number): number {
  const code = text.slice(0, offset).replace(/"(?:\\.|[^"\\])*"/g, "");
  return code.replace(/[^[{]/g, "").length - code.replace(/[^\]}]/g, "").length;
}

function writeSettings(path: string, text: string): void {
  writeText(path, (existsSync(path) && readBytes(path, 0, 3) === "\ufeff" ? "\ufeff" : "") + text);
}
