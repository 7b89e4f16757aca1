import process from "node:process";
import { requireDecidable } from "../evaluator/grounds.ts";
import { type ModelEvaluator, openEvaluator } from "../evaluator/model-evaluator.ts";
import { type EvaluatorOptions, judgingOf, requirePrice } from "../evaluator/options.ts";
import { LATEST_REQUEST } from "../evaluator/requests/versions.ts";
import { demandsOf } from "../ledger/condition.ts";
import { requireOwnStatus } from "../project/check.ts";
import { PROJECT_FILE } from "../project/identity.ts";
import { checkCondition, conditionOfTask } from "../settings/condition.ts";
import { type PolicyOption, preset, resolvePolicy } from "../settings/policy.ts";
import { checksOnDisk, usualChecks } from "../verify/declared-checks.ts";
import type { Listener } from "../wording/listener.ts";
import { exitZero } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type Limits, withLimits } from "./limits.ts";
import type { Settings } from "./stored-goal.ts";

export interface ProjectOptions extends Listener {
  /** A folder of the project. By default, the current one. */
  cwd?: string;
}

/** What `run` and the hook both take. */
export interface GoalOptions
  extends ProjectOptions,
    Limits,
    Pick<EvaluatorOptions, "model" | "prompt" | "promptFile" | "via" | "timeoutMs" | "context" | "facts"> {
  /** Run at each turn's end. While it fails, the goal is not met. By default, the project's checks. */
  check?: string;
  checkTimeoutMs?: number;
  /** For a task that is meant to change behaviour: a pass is not held to the original tests. */
  allowTestChanges?: boolean;
  /** Globs. While such a file differs from when the goal was set, the goal is not met. */
  protect?: string[];
  policy?: PolicyOption;
}

/**
 * Without a condition, a `judgedTask` is the condition. Without that too, the goal is that the checks pass, and
 * nothing else judges it.
 */
export async function settingsOf(
  text: string | undefined,
  options: GoalOptions,
  judgedTask?: string,
): Promise<{ condition: string; settings: Settings }> {
  if (process.platform === "win32") throw new UserError("Live goals need a POSIX system. On Windows, use WSL.");
  const { check, checkTimeoutMs, allowTestChanges, timeoutMs, context, facts = "enforce" } = options;
  // A condition may have nothing to do with the tests, so only checks that the project asks for are added to it.
  const checksOfProject = text === undefined ? usualChecks : checksOnDisk;
  const checks = check?.trim() ? undefined : checksOfProject(options.cwd ?? ".");
  const commands = checks?.map(({ command }) => command) ?? [`${check}`];
  for (const command of commands) requireOwnStatus(command);
  const isCheckEnough = text === undefined && judgedTask === undefined;
  if (isCheckEnough && commands.length === 0) {
    throw new UserError(
      `The condition is missing. Give one, such as "npm test exits 0", or ${option("check")}, or list the checks in ${PROJECT_FILE}.`,
    );
  }
  const condition = checkCondition(text ?? (judgedTask ? conditionOfTask(judgedTask) : exitZero(commands)));
  const route = isCheckEnough ? "checks" : (options.via ?? "auto");
  if (options.via === "checks" && !isCheckEnough) requireDecidable(condition);
  const policy = (await resolvePolicy(options.policy)) ?? preset("default");
  const judging = { ...judgingOf({ ...options, via: route }, LATEST_REQUEST), route, timeoutMs, context, facts };
  const settings = {
    ...judging,
    request: LATEST_REQUEST,
    policy,
    check,
    checks,
    checkTimeoutMs,
    allowTestChanges,
    isCheckEnough,
  };
  return { condition, settings: withLimits({ ...settings, ...limitsIn(text ?? "") }, options) };
}

/** "Within 20 turns" in a condition is a limit, as `maxTurns` is. */
function limitsIn(condition: string): Pick<Settings, "maxTurns" | "maxTimeMs"> {
  const { deadlines } = demandsOf(condition);
  const turns = deadlines.find((each) => each.turns)?.turns;
  return { maxTurns: turns && Math.ceil(turns), maxTimeMs: deadlines.find(({ ms }) => ms)?.ms };
}

/** Fails, with the fix, if the evaluator could not work or could not be held to the budget. */
export async function readyEvaluator(settings: Settings, cwd: string, listener: Listener): Promise<ModelEvaluator> {
  const evaluator = evaluatorOf(settings, cwd, listener);
  if (settings.maxCost !== undefined) requirePrice(settings.model, evaluator.meter.price);
  await evaluator.connect();
  return evaluator;
}

export function evaluatorOf(
  { model, prompt, route, price, timeoutMs, agent, context, facts, request = 1 }: Settings,
  cwd: string,
  { onWarning }: Listener = {},
): ModelEvaluator {
  const claude = agent?.kind === "claude" ? agent.argv[0] : undefined;
  return openEvaluator({
    model,
    prompt,
    via: route,
    price,
    timeoutMs,
    context,
    facts,
    request,
    cwd,
    claude,
    onWarning,
  });
}
