import { basename } from "node:path/posix";
import type { Call } from "../transcripts/transcript.ts";
import type { ShellCommand } from "./shell.ts";

const EDIT_TOOL = /edit|^write$|write_?(?:to_)?file|patch|(?:create|delete|move)_file|replace/i;
const SUBAGENT_TOOL = /^(?:task|agent|workflow|spawn_agent|delegate)$/i;
const READ_ONLY_SUBAGENT = /"subagent_type":"(?:Explore|Plan)"/;

const FILE_COMMANDS = new Set(["rm", "mv", "touch", "truncate", "tee"]);
const COPY_COMMANDS = new Set(["cp", "ln", "rsync", "install"]);
/** Matched against a command's words, joined by spaces. */
const EDITING_COMMANDS = [
  /^(?:patch|apply_patch)\b/,
  /^(?:sed|perl)(?: .*)? (?:-[a-zA-Z]*i|--in-place)/,
  /^git (?:-C \S+ )?(?:apply|am|restore|merge|rebase|pull|cherry-pick|revert|clean|rm|mv|reset .*--hard)(?: |$)/,
  /^git (?:-C \S+ )?(?:stash(?! (?:list|show))|(?:checkout|switch)(?! -[bcBC] \S+$))/,
  /^(?:npm|pnpm|yarn|bun|cargo|uv|poetry) (?:add|remove|uninstall|update|upgrade|(?:i|install) [^-])|^go (?:get|generate|mod tidy)/,
  / --(?:write|fix)(?: |$)|^go(?:fmt|imports|fumpt) .*-w\b/,
  /^(?:black|isort|rustfmt|(?:npm|pnpm|yarn|bun|mise|make|just|task|go|cargo|deno|ruff)(?: run| task)? (?:fmt|format|\w+:fix))(?!.*--(?:check|diff))(?: |$)/,
];

/** What a tool call changed, in words for a report. `maybe` is a subagent, whose edits this transcript does not show. */
export function editByTool(call: Call, cwd: string | undefined): { what: string; maybe: boolean } | undefined {
  if (SUBAGENT_TOOL.test(call.name))
    return READ_ONLY_SUBAGENT.test(call.input) ? undefined : { what: "a subagent", maybe: true };
  if (!EDIT_TOOL.test(call.name) || /"command": ?"view"/.test(call.input)) return undefined;
  if (!call.path) return { what: `a file (by ${call.name})`, maybe: false };
  const what = cwd && call.path.startsWith(`${cwd}/`) ? call.path.slice(cwd.length + 1) : call.path;
  return isProjectFile(call.path, cwd) ? { what, maybe: false } : undefined;
}

/** What a shell command changed, in words for a report. */
export function editByCommand({ words, writes }: ShellCommand, cwd: string | undefined): string | undefined {
  const [path = "", ...args] = words;
  const name = basename(path);
  const files = args.filter((arg) => !arg.startsWith("-"));
  const targets = FILE_COMMANDS.has(name) ? files : COPY_COMMANDS.has(name) ? files.slice(-1) : [];
  const file = [...writes, ...targets].find((target) => isProjectFile(target, cwd));
  if (file !== undefined) return file;
  const line = [name, ...args].join(" ").slice(0, 1000);
  return EDITING_COMMANDS.some((pattern) => pattern.test(line))
    ? `a file (by \`${words.slice(0, 3).join(" ")}\`)`
    : undefined;
}

function isProjectFile(path: string, cwd: string | undefined): boolean {
  if (/\.(?:log|out)$/.test(path)) return false;
  if (cwd && path.startsWith(`${cwd}/`)) return true;
  return !/^\/(?:dev|(?:private\/|var\/)?tmp)\/|\/\.claude\/(?:plans|projects)\//.test(path);
}
