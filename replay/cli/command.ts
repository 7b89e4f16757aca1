import { parseArgs } from "node:util";
import type { ArgDef, ArgsDef, CommandDef, ParsedArgs } from "citty";
import { either, withoutEscapes } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { hasColour, print } from "./terminal.ts";

/** What does not fit one value for each flag. */
export interface Given {
  /** Every value of a flag that may be repeated. */
  all(flag: string): string[];
  positionals: string[];
  /** What follows `--`. */
  rest: string[];
}

interface Specification<Args extends ArgsDef> {
  name: string;
  description: string;
  args: Args;
  examples: string[];
  /** The flags that most people need, in the order in which the help shows them. The others are listed apart. */
  common?: (keyof Args & string)[];
  repeatable?: string[];
  /** Otherwise, what follows `--` is more positionals. */
  takesRest?: boolean;
  /** Returns the exit code. */
  run(args: ParsedArgs<Args>, given: Given): Promise<number> | number;
}

export interface Command {
  definition: CommandDef;
  execute(argv: string[]): Promise<number>;
}

/** citty holds the definition and writes the help. Its parser would drop a repeated flag and accept a mistyped one. */
export function command<const Args extends ArgsDef>(specification: Specification<Args>): Command {
  const { name, description, args, takesRest } = specification;
  const definition: CommandDef = { meta: { name, description }, args };
  const execute = async (argv: string[]): Promise<number> => {
    const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
    const own = argv.slice(0, split);
    const rest = argv.slice(split + 1);
    if (own.includes("--help") || own.includes("-h")) {
      print(await helpOf(specification));
      return 0;
    }
    const { values, positionals } = parse(specification, own);
    const given: Given = {
      all: (flag) => values.get(flag)?.map(String) ?? [],
      positionals: takesRest ? positionals : [...positionals, ...rest],
      rest,
    };
    checkPositionals(specification, given.positionals);
    const parsed = Object.entries(args).map(([flag, each]) => [flag, values.get(flag)?.at(-1) ?? each.default]);
    return specification.run(Object.fromEntries(parsed), given);
  };
  return { definition, execute };
}

export function forTerminal(text: string): string {
  return (hasColour ? text : withoutEscapes(text)).replace(/ +$/gm, "");
}

type Syntax = Omit<Specification<ArgsDef>, "run">;

async function helpOf({ name, description, args, examples, common = Object.keys(args) }: Syntax): Promise<string> {
  const { renderUsage } = await import("citty");
  const usageOf = (names: string[]): Promise<string> => {
    const some = Object.fromEntries(names.map((flag) => [flag, args[flag] as ArgDef]));
    return renderUsage({ meta: { name, description }, args: some }, { meta: { name: "goal.ts" } });
  };
  const first = [...new Set([...Object.keys(args).filter((flag) => args[flag]?.type === "positional"), ...common])];
  const rare = Object.keys(args).filter((flag) => !first.includes(flag));
  const sections = [
    await usageOf(first),
    `EXAMPLES\n\n${examples.map((example) => `  goal.ts ${example}\n`).join("")}`,
  ];
  if (rare.length > 0) sections.push((await usageOf(rare)).replace(/^.*OPTIONS.*?\n/s, "LESS COMMON OPTIONS\n"));
  return forTerminal(sections.join("\n"));
}

function misuse({ name }: Syntax, problem: string): UserError {
  return new UserError(`${problem}. See "goal.ts ${name} --help".`);
}

function parse(syntax: Syntax, args: string[]): { values: Map<string, (string | true)[]>; positionals: string[] } {
  const flags = new Map(Object.entries(syntax.args).filter(([, { type }]) => type !== "positional"));
  const types = [...flags].map(([name, { type }]) => [name, { type: type === "boolean" ? type : "string" }]);
  // Not strict, since its own messages name no next step.
  const { tokens, positionals } = parseArgs({ args, options: Object.fromEntries(types), strict: false, tokens: true });
  const values = new Map<string, (string | true)[]>();
  for (const { name, rawName, value, inlineValue, index } of tokens.filter((token) => token.kind === "option")) {
    const flag = flags.get(name);
    if (!flag)
      throw misuse(
        syntax,
        `Unknown flag ${args[index]?.split("=")[0]}${syntax.takesRest ? " (the agent's flags go after --)" : ""}`,
      );
    if (flag.type === "boolean" && inlineValue) throw misuse(syntax, `${rawName} takes no value`);
    const own = !inlineValue && value?.startsWith("--") ? undefined : value;
    const read = flag.type === "boolean" || readValue(syntax, rawName, flag, own);
    if (values.has(name) && read !== true && !syntax.repeatable?.includes(name))
      throw misuse(syntax, `${rawName} is given twice`);
    values.set(name, [...(values.get(name) ?? []), read]);
  }
  return { values, positionals };
}

function readValue(syntax: Syntax, typed: string, flag: ArgDef, value: string | undefined): string {
  if (!value) throw misuse(syntax, `${typed} needs a value`);
  const choices = "options" in flag ? flag.options : undefined;
  if (!choices) return value;
  if (choices.includes(value.toLowerCase())) return value.toLowerCase();
  throw misuse(syntax, `${typed} must be ${either(choices)} (got "${value}")`);
}

function checkPositionals(syntax: Syntax, positionals: string[]): void {
  const [name, wanted] = Object.entries(syntax.args).find(([, { type }]) => type === "positional") ?? [];
  if (!wanted && positionals.length > 0) throw misuse(syntax, `Unexpected argument "${positionals[0]}"`);
  if (wanted && wanted.required !== false && positionals.length === 0) {
    throw new UserError(`${name?.toUpperCase()} is missing. For example: goal.ts ${syntax.examples[0]}`);
  }
}
