import { parseArgs, stripVTControlCharacters } from "node:util";
import { type ArgsDef, type CommandDef, defineCommand, type ParsedArgs, renderUsage, runCommand } from "citty";
import { either } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { hasColour, print } from "./terminal.ts";

/** What citty's parser loses. */
export interface Given {
  /** Every value of a flag that may be repeated. */
  all(flag: string): string[];
  positionals: string[];
  /** What follows `--`. */
  rest: string[];
}

interface Syntax {
  examples: string[];
  repeatable?: string[];
  /** Otherwise, what follows `--` is more positionals. */
  takesRest?: boolean;
}

export interface Command extends Syntax {
  definition: CommandDef;
}

interface Specification<Args extends ArgsDef> extends Syntax {
  name: string;
  description: string;
  args: Args;
  /** Returns the exit code. */
  run(args: ParsedArgs<Args>, given: Given): Promise<number> | number;
}

export function command<const Args extends ArgsDef>({
  name,
  description,
  args,
  run,
  ...syntax
}: Specification<Args>): Command {
  const definition = defineCommand({
    meta: { name, description },
    args,
    run: (context) => run(context.args, context.data as Given),
  });
  return { ...syntax, definition: definition as unknown as CommandDef };
}

/** Checks the arguments strictly, which citty does not, and then lets citty run the command. */
export async function execute(command: Command, argv: string[]): Promise<number> {
  const { definition, examples, takesRest } = command;
  const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const [own, rest] = [argv.slice(0, split), argv.slice(split + 1)];
  if (own.includes("--help") || own.includes("-h")) {
    const usage = await renderUsage(definition, { meta: { name: "goal.ts" } });
    print(forTerminal(`${usage}\nEXAMPLES\n\n${examples.map((example) => `  goal.ts ${example}\n`).join("")}`));
    return 0;
  }
  const { flags, positionals } = parse(command, own);
  const given: Given = {
    all: (flag) => flags.flatMap(({ name, value }) => (name === flag && value !== undefined ? [value] : [])),
    positionals: takesRest ? positionals : [...positionals, ...rest],
    rest,
  };
  checkPositionals(command, given.positionals);
  const rawArgs = [
    ...flags.map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`)),
    "--",
    ...given.positionals,
  ];
  return (await runCommand(definition, { rawArgs, data: given })).result as number;
}

export function forTerminal(text: string): string {
  return (hasColour ? text : stripVTControlCharacters(text)).replace(/ +$/gm, "");
}

function helpHint({ definition }: Command): string {
  return `See "goal.ts ${(definition.meta as { name: string }).name} --help".`;
}

function parse(command: Command, argv: string[]): { flags: { name: string; value?: string }[]; positionals: string[] } {
  const known = new Map(
    Object.entries(command.definition.args as ArgsDef).filter(([, { type }]) => type !== "positional"),
  );
  const options = Object.fromEntries(
    [...known].map(([name, { type }]) => [name, { type: type === "boolean" ? type : "string" } as const]),
  );
  const { tokens, positionals } = parseArgs({
    args: argv,
    options,
    strict: false,
    allowPositionals: true,
    tokens: true,
  });
  const seen = new Set<string>();
  const flags = tokens.flatMap((token) => {
    if (token.kind !== "option") return [];
    const { name, rawName, value, inlineValue } = token;
    const flag = known.get(name);
    const wrong = (problem: string): UserError => new UserError(`${problem}. ${helpHint(command)}`);
    if (!flag) throw wrong(`Unknown flag ${rawName}${command.takesRest ? " (the agent's flags go after --)" : ""}`);
    if (flag.type === "boolean" && value !== undefined) throw wrong(`${rawName} takes no value`);
    if (flag.type !== "boolean" && (!value || (!inlineValue && value.startsWith("--"))))
      throw wrong(`${rawName} needs a value`);
    if (seen.has(name) && value !== undefined && !command.repeatable?.includes(name))
      throw wrong(`${rawName} is given twice`);
    seen.add(name);
    if (flag.type !== "enum" || !("options" in flag)) return [{ name, value }];
    if (!flag.options?.includes(value?.toLowerCase() ?? ""))
      throw wrong(`${rawName} must be ${either(flag.options ?? [])} (got "${value}")`);
    return [{ name, value: value?.toLowerCase() }];
  });
  return { flags, positionals };
}

function checkPositionals(command: Command, positionals: string[]): void {
  const [name, wanted] =
    Object.entries(command.definition.args as ArgsDef).find(([, { type }]) => type === "positional") ?? [];
  if (!wanted && positionals.length > 0)
    throw new UserError(`Unexpected argument "${positionals[0]}". ${helpHint(command)}`);
  if (wanted && wanted.required !== false && positionals.length === 0) {
    throw new UserError(`${name?.toUpperCase()} is missing. For example: goal.ts ${command.examples[0]}`);
  }
}
