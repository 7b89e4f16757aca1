// `hook install`, `hook remove` and `hook set`.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import { initialState, step } from "../../../goal.ts";
import { checkCondition } from "../../settings/condition.ts";
import { projectRoot } from "../../settings/project-folder.ts";
import { option, UserError } from "../../wording/user-error.ts";
import type { ProjectOptions } from "../goals.ts";
import { evaluatorOf, type GoalOptions, settingsOf } from "../settings.ts";
import { hookGoalId, Store } from "../store.ts";
import { saveGoal } from "../stored-goal.ts";
import { requireHooksEnabled, trustProblem } from "./availability.ts";
import { addHookTo, hookCommand, isHookInstalled, removeHookFrom } from "./install.ts";
import { SCOPES, type Scope, settingsPath } from "./settings-files.ts";

export interface HookOptions extends ProjectOptions {
  /** Which settings file. */
  scope?: Scope;
}

export interface HookGoalOptions extends GoalOptions {
  /** By default, the session that this runs in, else the next to end a turn in the project. */
  session?: string;
  /** The session is `claude -p`, which needs no trusted folder. */
  headless?: boolean;
}

export interface HookGoal {
  version: 1;
  id: string;
  condition: string;
  session: string | null;
}

/** Adds the hook to the agent's settings, and returns the file's path. */
export function installHook(options: HookOptions = {}): { version: 1; path: string } {
  const cwd = resolve(options.cwd ?? ".");
  const path = settingsPath(options.scope ?? "local", cwd);
  requireHooksEnabled(cwd);
  addHookTo(path, hookCommand());
  const untrusted = trustProblem(cwd);
  if (untrusted) options.onWarning?.(`${untrusted}.`);
  return { version: 1, path };
}

/** Takes the hook out of one settings file, or of all, and returns those that had it. */
export function removeHook({ scope, cwd = "." }: HookOptions = {}): { version: 1; paths: string[] } {
  const paths = (scope ? [scope] : SCOPES).map((each) => settingsPath(each, resolve(cwd)));
  return { version: 1, paths: paths.filter(removeHookFrom) };
}

/** Sets a goal that the hook will hold a session to. */
export async function setHookGoal(text: string, options: HookGoalOptions = {}): Promise<HookGoal> {
  const cwd = resolve(options.cwd ?? ".");
  const condition = checkCondition(text);
  const settings = await settingsOf(condition, options);
  requireAvailable(cwd, options);
  await evaluatorOf(settings, cwd).connect();

  const session = sessionOf(options);
  const id = hookGoalId(session);
  const store = new Store(cwd);
  const { state } = step(initialState("headless"), { type: "set", at: Date.now(), condition }, settings.policy.rules);
  saveGoal(store, { version: 1, id, driver: "hook", cwd, session, updatedAt: Date.now(), settings, state });
  rmSync(store.path(id, "clear"), { force: true });
  return { version: 1, id, condition, session: session ?? null };
}

export function sessionOf({ session }: HookGoalOptions): string | undefined {
  return session ?? (process.env.CLAUDE_CODE_SESSION_ID || undefined);
}

function requireAvailable(cwd: string, { headless, onWarning }: HookGoalOptions): void {
  const hasHook = (folder: string): boolean => SCOPES.some((scope) => isHookInstalled(settingsPath(scope, folder)));
  const folder = [cwd, projectRoot(cwd)].find(hasHook);
  requireHooksEnabled(folder ?? cwd);
  const untrusted = headless ? undefined : trustProblem(cwd);
  if (untrusted) throw new UserError(`${untrusted}, or add ${option("headless")} for claude -p.`);
  if (!folder) {
    onWarning?.(
      'The hook is in none of the settings files here, so nothing may check this goal. Run "goal.ts hook install".',
    );
  }
}
