import process from "node:process";
import type { ArgsDef, ParsedArgs } from "citty";
import { ModelEvaluator } from "../evaluator/model-evaluator.ts";
import type { Route } from "../evaluator/providers/anthropic.ts";
import { readPrompt } from "../files/read-text.ts";
import type { Settings } from "../live/stored-goal.ts";
import { loadPolicy } from "../settings/policy.ts";
import { UserError } from "../wording/user-error.ts";
import { CHECK_FLAG, COST_FLAGS, costsOf, durationMs, MODEL_FLAGS, POLICY_FLAG, wholeNumber } from "./flags.ts";

/** What `run` and the hook both take. */
export const LOOP_FLAGS = { ...CHECK_FLAG, ...POLICY_FLAG, ...MODEL_FLAGS } satisfies ArgsDef;

export const LIMIT_FLAGS = {
  "max-turns": { type: "string", valueHint: "n", description: "Stop after this many turns" },
  "max-time": { type: "string", valueHint: "30m", description: "Stop after this long" },
  ...COST_FLAGS,
} satisfies ArgsDef;

export async function loopSettings(args: ParsedArgs<typeof LOOP_FLAGS>): Promise<Settings> {
  if (process.platform === "win32") throw new UserError("Live goals need a POSIX system. On Windows, use WSL.");
  const prompt = args.prompt === undefined ? undefined : readPrompt(args.prompt);
  const { judging } = new ModelEvaluator({ prompt, model: args.model });
  return {
    ...judging,
    policy: await loadPolicy(args.policy ?? "default"),
    route: (args.via ?? "auto") as Route,
    check: args.check,
  };
}

/** Only the limits that were given, so that the result can be laid over stored ones. */
export function limitsOf(args: ParsedArgs<typeof LIMIT_FLAGS>): Partial<Settings> {
  const limits = {
    maxTurns: wholeNumber("max-turns", args["max-turns"]),
    maxTimeMs: durationMs("max-time", args["max-time"]),
    ...costsOf(args),
  };
  return Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined));
}
