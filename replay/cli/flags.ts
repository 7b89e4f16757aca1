import type { ArgsDef, ParsedArgs } from "citty";
import type { BatchOptions } from "../evaluator/batch.ts";
import { FACTS, MODES, ROUTES } from "../evaluator/choices.ts";
import type { Price } from "../evaluator/cost.ts";
import { asTime } from "../files/json.ts";
import type { Limits } from "../live/limits.ts";
import type { GoalOptions } from "../live/settings.ts";
import type { ProofOptions } from "../project/project.ts";
import { UserError } from "../wording/user-error.ts";
import { listener } from "./terminal.ts";

export const JSON_FLAG = { json: { type: "boolean", description: "Print JSON" } } satisfies ArgsDef;
export const HTML_FLAG = {
  html: { type: "string", valueHint: "file", description: "Also write the report as one web page" },
} satisfies ArgsDef;
export const ID_FLAG = {
  id: { type: "string", description: "The id of the goal, if this project has several" },
} satisfies ArgsDef;
export const POLICY_FLAG = {
  policy: {
    type: "string",
    valueHint: "default|claude-code|file",
    description: "The rules for stalls, waits and retries: a preset, or a policy file",
  },
} satisfies ArgsDef;
export const SAMPLES_FLAG = {
  samples: { type: "string", valueHint: "n", description: "Ask the model this many times, and take the majority" },
} satisfies ArgsDef;
export const SEED_FLAG = {
  seed: { type: "string", valueHint: "n", description: "The seed for random sampling (default: 1)" },
} satisfies ArgsDef;
export const MASK_FLAG = {
  mask: { type: "string", valueHint: "text", description: "Also mask this text, or this /pattern/; may be repeated" },
} satisfies ArgsDef;
export const CHECK_TIMEOUT_FLAG = {
  "check-timeout": { type: "string", valueHint: "30m", description: "How long the check may take" },
} satisfies ArgsDef;
export const TEST_CHANGES_FLAG = {
  "allow-test-changes": { type: "boolean", description: "Accept work that passes only because it changed the tests" },
} satisfies ArgsDef;
const CHECK_FLAGS = {
  check: {
    type: "string",
    valueHint: "command",
    description: "A command that must pass, run after each turn (default: the project's checks)",
  },
  ...CHECK_TIMEOUT_FLAG,
  ...TEST_CHANGES_FLAG,
  protect: {
    type: "string",
    valueHint: "glob",
    description: "Files that the agent may not change; may be repeated",
  },
} satisfies ArgsDef;

export const PROOF_FLAGS = {
  proof: {
    type: "string",
    valueHint: "command",
    description: "The command that shows that the work is done, looked up in the transcript",
  },
  "proof-pass": {
    type: "string",
    valueHint: "regex",
    description: "Output that means that the proof passed, for an unfamiliar test runner",
  },
  "proof-fail": { type: "string", valueHint: "regex", description: "Output that means that the proof failed" },
} satisfies ArgsDef;

/** Who judges. */
const MODEL_FLAGS = {
  prompt: {
    type: "string",
    valueHint: "file",
    description: "A file with the prompt for the evaluator, the model that judges each turn",
  },
  model: { type: "string", description: "The evaluator's model (default: Haiku)" },
  via: {
    type: "enum",
    options: [...ROUTES],
    description:
      "Who judges: Anthropic's API (default with a key), claude -p, an OpenAI-compatible server, or checks with no model",
  },
  context: {
    type: "string",
    valueHint: "tokens",
    description: "The model's context size; requests are shortened to fit",
  },
  facts: {
    type: "enum",
    options: [...FACTS],
    description:
      'Tell the model which checks ran; enforce also overrides a wrong "met" (default: enforce when live, else off)',
  },
  timeout: { type: "string", valueHint: "90s", description: "How long one answer may take" },
} satisfies ArgsDef;

const COST_FLAGS = {
  "max-cost": { type: "string", valueHint: "dollars", description: "Stop when this much has been spent" },
  price: {
    type: "string",
    valueHint: "in,out",
    description: "The evaluator's price, in dollars per million input and output tokens",
  },
} satisfies ArgsDef;

/** For commands that judge recorded turns. */
export const EVALUATOR_FLAGS = {
  hook: {
    type: "string",
    valueHint: "path",
    description: "Judge with your own Stop hook: an executable, a settings.json or a plugin's hooks.json",
  },
  ...MODEL_FLAGS,
  cassette: {
    type: "string",
    valueHint: "file",
    description: "Save the evaluator's answers in this file, and reuse them",
  },
  mode: {
    type: "enum",
    options: [...MODES],
    description: "replay: use only the cassette; auto (default): ask for what it lacks; record: always ask",
  },
  "keep-errors": { type: "boolean", description: "Also save temporary errors, such as a rate limit, in the cassette" },
  ...COST_FLAGS,
  concurrency: { type: "string", valueHint: "n", description: "How many calls to make at once (default: 4)" },
  "dry-run": { type: "boolean", description: "Estimate tokens and cost without calling the model" },
  verbose: { type: "boolean", description: "Show every item in full; with --dry-run, print each request" },
} satisfies ArgsDef;

export const SINCE_FLAG = {
  since: {
    type: "string",
    valueHint: "2026-03-01|14d",
    description: "Only turns after this date, or in this many recent days",
  },
} satisfies ArgsDef;

export const LABELS_FLAG = {
  labels: {
    type: "string",
    valueHint: "suite",
    description: "Take the right answer at a turn from this suite's expectations",
  },
} satisfies ArgsDef;

/** What `run` and the hook both take. */
export const GOAL_FLAGS = { ...CHECK_FLAGS, ...POLICY_FLAG, ...MODEL_FLAGS } satisfies ArgsDef;

export const SILENCE_FLAG = {
  "max-silence": { type: "string", valueHint: "30m", description: "End a turn in which the agent is silent this long" },
} satisfies ArgsDef;

export const LIMIT_FLAGS = {
  "max-turns": {
    type: "string",
    valueHint: "n",
    description: "Stop after this many turns (default: 50, unless --max-time is given)",
  },
  "max-time": { type: "string", valueHint: "30m", description: "Stop after this long" },
  ...COST_FLAGS,
} satisfies ArgsDef;

export function proofOptions(args: ParsedArgs<typeof PROOF_FLAGS>): ProofOptions {
  return { proof: args.proof, proofPass: args["proof-pass"], proofFail: args["proof-fail"] };
}

function modelOptions(args: ParsedArgs<typeof MODEL_FLAGS>): GoalOptions {
  const { prompt: promptFile, model, via, facts } = args;
  const context = wholeNumber("context", args.context);
  return { ...listener, promptFile, model, via, facts, context, timeoutMs: durationMs("timeout", args.timeout) };
}

export function batchOptions(args: ParsedArgs<typeof EVALUATOR_FLAGS>): BatchOptions {
  const { hook, cassette, mode, "keep-errors": keepErrors } = args;
  const concurrency = wholeNumber("concurrency", args.concurrency, 64);
  return { ...modelOptions(args), ...costsOf(args), hook, cassette, mode, keepErrors, concurrency };
}

export function goalOptions(args: ParsedArgs<typeof GOAL_FLAGS>, protect: string[]): GoalOptions {
  const checkTimeoutMs = durationMs("check-timeout", args["check-timeout"]);
  return {
    ...modelOptions(args),
    check: args.check,
    checkTimeoutMs,
    allowTestChanges: args["allow-test-changes"],
    protect,
    policy: args.policy,
  };
}

export function limitsOf(args: ParsedArgs<typeof LIMIT_FLAGS> & { "max-silence"?: string }): Limits {
  const maxTurns = wholeNumber("max-turns", args["max-turns"]);
  const maxSilenceMs = durationMs("max-silence", args["max-silence"]);
  return { maxTurns, maxSilenceMs, maxTimeMs: durationMs("max-time", args["max-time"]), ...costsOf(args) };
}

export function wholeNumber(
  flag: string,
  text: string | undefined,
  most = Number.MAX_SAFE_INTEGER,
): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  const range = most === Number.MAX_SAFE_INTEGER ? "1 or more" : `from 1 to ${most}`;
  throw new UserError(`--${flag} must be a whole number, ${range} (got "${text}").`);
}

export function samplesOf(args: ParsedArgs<typeof SAMPLES_FLAG>): number {
  return wholeNumber("samples", args.samples, 100) ?? 1;
}

const AMOUNT = /^\$?(\d+\.?\d*|\.\d+)$/;

function costsOf(args: ParsedArgs<typeof COST_FLAGS>): { maxCost?: number; price?: Price } {
  const amount = (text: string): number => Number(AMOUNT.exec(text.trim())?.[1]);
  const maxCost = args["max-cost"] === undefined ? undefined : amount(args["max-cost"]);
  if (Number.isNaN(maxCost))
    throw new UserError(`--max-cost must be dollars, such as 0.50 (got "${args["max-cost"]}").`);
  if (args.price === undefined) return { maxCost };
  const [input = NaN, output = NaN, extra] = args.price.split(",").map(amount);
  if (input >= 0 && output >= 0 && extra === undefined) return { maxCost, price: { input, output } };
  throw new UserError(
    `--price must be dollars for a million input and output tokens, such as 1,5 (got "${args.price}").`,
  );
}

const UNITS_MS = { s: 1000, m: 60_000, h: 3_600_000 };

export function durationMs(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const compact = text.toLowerCase().replaceAll(" ", "");
  const parts = /^(?:\d+(?:\.\d+)?[smh])+$/.test(compact) ? [...compact.matchAll(/([\d.]+)([smh])/g)] : [];
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * UNITS_MS[unit as keyof typeof UNITS_MS],
    0,
  );
  if (total > 0) return total;
  throw new UserError(`--${flag} must be a time with its unit, such as 90s, 30m or 1h30m (got "${text}").`);
}

const SPAN_MS: Record<string, number> = { h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** A date, which is taken as UTC unless it names a zone, or so long ago. */
export function momentOf(flag: string, text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = ""] = /^(\d{1,5}) ?([hdw])(?:ours?|ays?|eeks?)?$/.exec(text.trim().toLowerCase()) ?? [];
  const time = amount ? Date.now() - Number(amount) * (SPAN_MS[unit] ?? 0) : asTime(text.trim());
  if (!Number.isNaN(time)) return new Date(time);
  throw new UserError(`--${flag} must be a date or a span, such as 2026-03-01, 12h, 14d or 2w (got "${text}").`);
}
