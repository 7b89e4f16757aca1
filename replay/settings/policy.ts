import { existsSync } from "node:fs";
import process from "node:process";
import { POLICIES, type Policy } from "../../goal.ts";
import { UserError } from "../wording/user-error.ts";

export interface NamedPolicy {
  name: string;
  rules: Policy;
}

/** A preset, under the variables that Claude Code itself obeys. */
export function preset(name: keyof typeof POLICIES): NamedPolicy {
  const rules = { ...POLICIES[name] };
  rules.checkInMinutes = numberFromEnvironment("CLAUDE_CODE_GOAL_CHECKIN_MINUTES") ?? rules.checkInMinutes;
  const cap = name === "claude-code" ? numberFromEnvironment("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP") : undefined;
  // The client allows that many blocks and stops at the next.
  if (cap !== undefined) rules.stallAfter = cap === 0 ? 0 : Math.floor(cap) + 1;
  return { name, rules };
}

/** A preset's name, the path of a policy file, or the rules themselves. */
export type PolicyOption = string | Policy;

export async function resolvePolicy(policy: PolicyOption | undefined): Promise<NamedPolicy | undefined> {
  if (typeof policy === "string") return loadPolicy(policy);
  return policy && { name: "custom", rules: policy };
}

/** A preset by its name, or a policy file. */
export async function loadPolicy(source: string): Promise<NamedPolicy> {
  const name = source.toLowerCase();
  if (name === "default" || name === "claude-code") return preset(name);
  if (!existsSync(source)) {
    throw new UserError(`${source}: no such policy. Use default, claude-code, or the path of a policy file.`);
  }
  const [{ loadDocument }, { policyFileSchema }] = await Promise.all([
    import("./document.ts"),
    import("./policy-schema.ts"),
  ]);
  const { version: _, extends: base = "default", ...changes } = loadDocument(source, "policy", policyFileSchema).value;
  // Whoever turned stalling off meant both valves, unless they speak of the second.
  if (changes.stallAfter === 0) changes.noProgressAfter ??= 0;
  return { name: source, rules: { ...preset(base).rules, ...changes } };
}

function numberFromEnvironment(name: string): number | undefined {
  const text = process.env[name]?.trim();
  if (!text) return undefined;
  const value = Number(text);
  if (value >= 0 && value <= 1e6) return value;
  throw new UserError(`${name} must be a number, 0 or more (got "${text}"). Correct it or unset it.`);
}
