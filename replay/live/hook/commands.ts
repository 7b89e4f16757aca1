// `hook install`, `hook remove` and `hook set`.

import { randomUUID } from "node:crypto";
import { existsSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { initialState, step } from "../../../goal.ts";
import { asObject } from "../../files/json.ts";
import { keepOutOfGit, mainCheckoutOf } from "../../project/git.ts";
import { PROJECT_FILE, projectRoot } from "../../project/identity.ts";
import { hookGoalId, Store } from "../../project/store.ts";
import { readSettings } from "../../settings/client-settings.ts";
import { homeFolder } from "../../transcripts/find.ts";
import { usualChecks } from "../../verify/declared-checks.ts";
import { duration } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { UNSEEN_COST, uncountable } from "../agents/agent.ts";
import { takeGoalBase } from "../goal-base.ts";
import { turnLimitOf } from "../limits.ts";
import { type GoalOptions, type ProjectOptions, readyEvaluator, settingsOf } from "../settings.ts";
import { saveGoal } from "../stored-goal.ts";
import { PROMPT_EVENT } from "./input.ts";
import {
  addHookTo,
  hookCommand,
  isHookInstalled,
  LONGEST_CHECK_MS,
  portableCommand,
  removeHookFrom,
  STOP_EVENTS,
} from "./install.ts";
import {
  HOOK_CLIENTS,
  type HookClient,
  managedSettingsPaths,
  SCOPES,
  type Scope,
  settingsPath,
  settingsPaths,
} from "./settings-files.ts";

export interface HookOptions extends ProjectOptions {
  /** Which settings file. */
  scope?: Scope;
  /** Whose settings. By default Claude Code's, and for `removeHook` both clients'. */
  agent?: HookClient;
  /** A standing gate: hold each turn's changes to the project's checks. */
  always?: boolean;
}

export interface HookGoalOptions extends GoalOptions {
  /** By default, the session that this runs in, else the next to end a turn in the project. */
  session?: string;
  /** The session is `claude -p`, which needs no trusted folder. */
  headless?: boolean;
  /** Whose session. By default Codex's if this runs in one, or if only Codex has the hook. */
  agent?: HookClient;
}

export interface HookGoal {
  version: 1;
  id: string;
  condition: string;
  session: string | null;
  /** Null where its bound is a time. */
  maxTurns: number | null;
}

/** Adds the hook to the agent's settings, and returns the file's path. */
export function installHook(options: HookOptions = {}): { version: 1; path: string } {
  const cwd = resolve(options.cwd ?? ".");
  const { agent = "claude", scope = agent === "codex" ? "user" : "local" } = options;
  const path = settingsPath(scope, cwd, agent);
  if (agent === "claude") requireHooksEnabled(cwd);
  const isNew = !existsSync(path);
  if (options.always && scope !== "user") requireChecks(cwd);
  const command =
    options.always && scope === "project" ? portableCommand(projectRoot(cwd)) : hookCommand(options.always);
  addHookTo(path, command, options.always ? [PROMPT_EVENT, ...STOP_EVENTS[agent]] : STOP_EVENTS[agent]);
  if (isNew && scope === "local") keepOutOfGit(path);
  const untrusted =
    agent === "claude"
      ? trustProblem(cwd)
      : "Codex runs a hook only once you trust it: start codex, and review it there";
  if (untrusted) options.onWarning?.(`${untrusted}.`);
  return { version: 1, path };
}

function requireChecks(cwd: string): void {
  if (usualChecks(cwd).length > 0) return;
  throw new UserError(
    `This project names no check to hold sessions to. List them in ${PROJECT_FILE}, or run "goal.ts audit --init".`,
  );
}

/** Takes the hook out of one settings file, or of all, and returns those that had it. */
export function removeHook({ scope, agent, cwd = "." }: HookOptions = {}): { version: 1; paths: string[] } {
  const paths = (agent ? [agent] : HOOK_CLIENTS).flatMap((client) =>
    (scope ? [scope] : SCOPES).map((each) => settingsPath(each, resolve(cwd), client)),
  );
  return { version: 1, paths: paths.filter(removeHookFrom) };
}

/** Sets a goal that the hook will hold a session to. */
export async function setHookGoal(text: string | undefined, options: HookGoalOptions = {}): Promise<HookGoal> {
  const cwd = resolve(options.cwd ?? ".");
  const { checkTimeoutMs = LONGEST_CHECK_MS } = options;
  if (checkTimeoutMs > LONGEST_CHECK_MS) {
    const longest = duration(LONGEST_CHECK_MS);
    throw new UserError(
      `A hook's check has ${longest} at most. Lower ${option("checkTimeoutMs")}, or use "goal.ts run".`,
    );
  }
  const { condition, settings } = await settingsOf(text, { ...options, checkTimeoutMs });
  requireAvailable(cwd, options);
  await readyEvaluator(settings, cwd, options);

  const session = sessionOf(options);
  const id = hookGoalId(session);
  const store = new Store(cwd);
  const guard = takeGoalBase(store, `hook.${randomUUID().slice(0, 8)}`, realpathSync(cwd), settings, options);
  const { state } = step(initialState("headless"), { type: "set", at: Date.now(), condition }, settings.policy.rules);
  saveGoal(store, { version: 1, id, driver: "hook", cwd, session, guard, updatedAt: Date.now(), settings, state });
  rmSync(store.path(id, "clear"), { force: true });
  return { version: 1, id, condition, session: session ?? null, maxTurns: turnLimitOf(settings) ?? null };
}

export function sessionOf({ session }: HookGoalOptions): string | undefined {
  return session ?? (process.env.CLAUDE_CODE_SESSION_ID || process.env.CODEX_THREAD_ID || undefined);
}

function requireAvailable(cwd: string, { agent, headless, maxCost, onWarning }: HookGoalOptions): void {
  const folders = [...new Set([cwd, projectRoot(cwd)])];
  const hasHook = (client: HookClient): boolean =>
    folders.some((folder) => settingsPaths(folder, client).some((path) => isHookInstalled(path)));
  const looksLikeCodex = process.env.CODEX_THREAD_ID || (!hasHook("claude") && hasHook("codex"));
  const client = agent ?? (looksLikeCodex ? "codex" : "claude");
  const isInstalled = hasHook(client);
  if (client === "claude") {
    // Unless the hook was installed for this very folder, the session is taken to have started at the root.
    const isOwn = (["local", "project"] as const).some((scope) => isHookInstalled(settingsPath(scope, cwd)));
    for (const folder of isOwn ? [cwd] : folders) requireHooksEnabled(folder);
    const untrusted = headless ? undefined : trustProblem(cwd);
    if (untrusted) throw new UserError(`${untrusted}, or add ${option("headless")} for claude -p.`);
  }
  if (!isInstalled) {
    onWarning?.(
      'The hook is in none of the settings files here, so nothing may check this goal. Run "goal.ts hook install".',
    );
  }
  if (maxCost !== undefined && client === "codex") throw new UserError(`${uncountable(UNSEEN_COST)}.`);
}

/** A1: refuses where Claude Code's settings would keep a hook from running. */
function requireHooksEnabled(cwd: string): void {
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
function trustProblem(cwd: string): string | undefined {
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
