import process from "node:process";
import type { Price } from "../evaluator/cost.ts";
import { requireDecidable } from "../evaluator/grounds.ts";
import { type ModelEvaluator, openEvaluator } from "../evaluator/model-evaluator.ts";
import { type EvaluatorOptions, judgingOf } from "../evaluator/options.ts";
import { LATEST_REQUEST } from "../evaluator/requests/versions.ts";
import { type PolicyOption, preset, resolvePolicy } from "../settings/policy.ts";
import type { Listener } from "../wording/listener.ts";
import { UserError } from "../wording/user-error.ts";
import type { ProjectOptions } from "./goals.ts";
import type { Settings } from "./stored-goal.ts";

export interface Limits {
  maxTurns?: number;
  maxTimeMs?: number;
  /** Dollars, for the agent and the evaluator together. */
  maxCost?: number;
  /** Of the evaluator's model. */
  price?: Price;
}

/** What `run` and the hook both take. */
export interface GoalOptions
  extends ProjectOptions,
    Limits,
    Pick<EvaluatorOptions, "model" | "prompt" | "promptFile" | "via" | "timeoutMs" | "context" | "facts"> {
  /** Run at each turn's end. While it fails, the goal is not met. */
  check?: string;
  policy?: PolicyOption;
}

export async function settingsOf(condition: string, options: GoalOptions): Promise<Settings> {
  if (process.platform === "win32") throw new UserError("Live goals need a POSIX system. On Windows, use WSL.");
  const { via: route = "auto", check, timeoutMs, context, facts = "enforce" } = options;
  if (route === "checks") requireDecidable(condition);
  const policy = (await resolvePolicy(options.policy)) ?? preset("default");
  return withLimits(
    { ...judgingOf(options, LATEST_REQUEST), request: LATEST_REQUEST, policy, route, check, timeoutMs, context, facts },
    options,
  );
}

/** A limit that is given stands above the stored one. */
export function withLimits(settings: Settings, limits: Limits): Settings {
  const {
    maxTurns = settings.maxTurns,
    maxTimeMs = settings.maxTimeMs,
    maxCost = settings.maxCost,
    price = settings.price,
  } = limits;
  return { ...settings, maxTurns, maxTimeMs, maxCost, price };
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
