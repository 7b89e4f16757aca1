// Checks the options of a library call, as the command line checks its flags. A name means the same in every call.

import { inspect } from "node:util";
import * as z from "zod/mini";
import { FACTS, FAULTS, MODES, ROUTES } from "../evaluator/choices.ts";
import { AGENTS } from "../live/agents/agent.ts";
import { HOOK_CLIENTS, SCOPES } from "../live/hook/settings-files.ts";
import { either } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";

type Rule = [names: string, schema: z.ZodMiniType, wanted: string];

const text = z.string().check(z.minLength(1));
const dollars = z.number().check(z.gte(0));
const callable = z.custom((value) => typeof value === "function");
const object = z.custom((value) => typeof value === "object" && value !== null && !Array.isArray(value));
const whole = (most = Infinity): z.ZodMiniType => z.int().check(z.gte(1), z.lte(most));
const oneOf = (name: string, words: readonly string[]): Rule => [name, z.enum(words), either(words)];

const RULES: Rule[] = [
  [
    "cwd model prompt promptFile cassette baseline labels out proof proofPass proofFail claude session id",
    text,
    "text",
  ],
  ["condition check task message", z.string(), "text"],
  ["hook vsPrompt vsModel", z.union([text, z.array(text)]), "text, or a list of texts"],
  ["conditions cases masks protect allow argv", z.array(z.string()), "a list of texts"],
  ["outputs", z.array(z.optional(text)), "a list of paths"],
  [
    "all init brief glimpses episodes skipAgreement update prune show timed failed hard dropCode keepErrors keepRequests " +
      "allowTestChanges fresh worktree always headless",
    z.boolean(),
    "true or false",
  ],
  ["cores context maxCalls maxCases maxTurns seed turn", whole(), "a whole number, 1 or more"],
  ["samples", whole(100), "a whole number from 1 to 100"],
  ["concurrency", whole(64), "a whole number from 1 to 64"],
  ["timeoutMs checkTimeoutMs maxTimeMs maxSilenceMs", z.number().check(z.gt(0)), "milliseconds, more than 0"],
  ["maxCost", dollars, "dollars, such as 0.5"],
  [
    "price",
    z.strictObject({ input: dollars, output: dollars }),
    "dollars for a million tokens, such as { input: 1, output: 5 }",
  ],
  [
    "faults",
    z.record(z.string().check(z.regex(/^[1-9]\d*$/)), z.enum(FAULTS)),
    'a fault for each evaluation\'s number, such as { 2: "credit" }',
  ],
  ["since", z.union([z.date(), text]), "a Date, or for verify a commit"],
  ["policy", z.union([text, object]), "a policy, its name or its file"],
  [
    "agent",
    z.union([z.enum([...AGENTS, ...HOOK_CLIENTS]), callable]),
    `${[...new Set([...AGENTS, ...HOOK_CLIENTS])].join(", ")} or a function`,
  ],
  ["evaluator onWarning onNotice onProgress onActivity", callable, "a function"],
  ["client clock signal dryRun", object, "an object"],
  oneOf("via", ROUTES),
  oneOf("mode", MODES),
  oneOf("facts", FACTS),
  oneOf("scope", SCOPES),
];
const BY_NAME = new Map(RULES.flatMap(([names, ...rule]) => names.split(" ").map((name) => [name, rule] as const)));

export function checkOptions(options: unknown = {}): void {
  if (!object.safeParse(options).success) throw new UserError(`The options must be an object (got ${shown(options)}).`);
  for (const [name, value] of Object.entries(options as object).filter(([, each]) => each !== undefined)) {
    const [schema, wanted] = BY_NAME.get(name) ?? [];
    if (!schema) {
      const alike = [...BY_NAME.keys()].find((each) =>
        each.toLowerCase().startsWith(name.toLowerCase().replace(/[-_]/g, "")),
      );
      throw new UserError(`There is no option \`${name}\`. ${alike ? `Use ${option(alike)}` : "See docs/library.md"}.`);
    }
    if (!schema.safeParse(value).success)
      throw new UserError(`The value of ${option(name)} must be ${wanted} (got ${shown(value)}).`);
  }
}

/** Only its kind, if it could be long or hold a key. */
function shown(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" && value !== null
    ? "an object that does not fit"
    : inspect(value, { maxStringLength: 40 });
}

/** The same function, which first checks the options that are its argument number `at`. */
export function checked<Args extends unknown[], Result>(
  call: (...args: Args) => Result,
  at: number,
): (...args: Args) => Result {
  return (...args) => {
    checkOptions(args[at]);
    return call(...args);
  };
}

/** For a function that returns a promise, which a mistake then rejects. */
export function checkedAsync<Args extends unknown[], Result>(
  call: (...args: Args) => Promise<Result>,
  at: number,
): (...args: Args) => Promise<Result> {
  return async (...args) => checked(call, at)(...args);
}
