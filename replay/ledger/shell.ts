import { basename } from "node:path/posix";
import { type Command, type CommandNode, type PipelineNode, parse, type Redirection, type Statement } from "unbash";

/** One simple command of a shell line, with what the line's exit status can say about it. */
export interface ShellCommand {
  /** Without variables set in front of it, and without wrappers such as `timeout 60`. */
  words: string[];
  variables: string[];
  /** It ran under `timeout`, so its output may stop anywhere. */
  hasTimeLimit: boolean;
  /** The files that its output is redirected to. */
  writes: string[];
  /** The commands that its output is piped through. */
  filters: ShellCommand[];
  /** The line can exit 0 only if this command ran and exited 0. */
  decidesStatus: boolean;
  /** In a loop, a branch or the background: nothing in the output is surely its own. */
  isObscured: boolean;
}

type Place = Pick<ShellCommand, "decidesStatus" | "isObscured" | "filters" | "writes">;

const MAX_LINE_LENGTH = 100_000;
const MAX_NESTED_SHELLS = 3;
const WRITING = new Set([">", ">>", ">|", "&>", "&>>"]);
const ASSIGNMENT = /^\w+=/;

/** The simple commands of a line in the order written, or undefined if it is not valid shell. */
export function parseShell(line: string): ShellCommand[] | undefined {
  const walker = new Walker();
  const isValid = walker.script(line, { decidesStatus: true, isObscured: false, filters: [], writes: [] });
  return isValid ? walker.commands : undefined;
}

class Walker {
  readonly commands: ShellCommand[] = [];
  #options = { pipefail: false, errexit: false };
  #depth = 0;

  script(source: string, place: Place): boolean {
    if (source.length > MAX_LINE_LENGTH) return false;
    const script = parse(source);
    if (script.errors?.length) return false;
    this.#list(script.commands, place);
    return true;
  }

  #list(statements: readonly Statement[], place: Place): void {
    for (const [index, { command, background }] of statements.entries()) {
      const chain = command.type === "AndOr" ? command.commands : [command];
      const operators = command.type === "AndOr" ? command.operators : [];
      const isLast = index === statements.length - 1;
      for (const [link, node] of chain.entries()) {
        const isNeeded = !operators.slice(Math.max(0, link - 1)).includes("||");
        const endsLine = isLast || (this.#options.errexit && chain.length === 1);
        const decidesStatus = place.decidesStatus && endsLine && isNeeded && !background;
        this.#pipeline(node, { ...place, decidesStatus, isObscured: place.isObscured || background === true });
      }
    }
  }

  #pipeline(node: PipelineNode, place: Place): void {
    const stages = node.type === "Pipeline" ? node.commands : [node];
    const isNegated = node.type === "Pipeline" && node.prefixes.some(({ type }) => type === "Negation");
    const earlier: ShellCommand[] = [];
    for (const [index, stage] of stages.entries()) {
      const isHeard = !isNegated && (index === stages.length - 1 || this.#options.pipefail);
      const first = this.commands.length;
      this.#node(stage, { ...place, decidesStatus: place.decidesStatus && isHeard });
      const added = this.commands.slice(first);
      for (const command of earlier) command.filters = [...command.filters, ...added];
      earlier.push(...added);
    }
  }

  #node(node: CommandNode, place: Place): void {
    const obscured = { ...place, decidesStatus: false, isObscured: true };
    switch (node.type) {
      case "Command":
        this.#command(node, place);
        break;
      case "Redirected":
        this.#node(node.command, { ...place, writes: [...place.writes, ...writesOf(node.redirects)] });
        break;
      case "Subshell":
      case "BraceGroup":
        this.#list(node.body.commands, place);
        break;
      case "If":
        for (const { clause, then } of [node, ...node.elif])
          this.#list([...clause.commands, ...then.commands], obscured);
        this.#list(node.else?.commands ?? [], obscured);
        break;
      case "While":
        this.#list([...node.clause.commands, ...node.body.commands], obscured);
        break;
      case "For":
      case "ArithmeticFor":
        this.#list(node.body.commands, obscured);
        break;
      case "Case":
        for (const item of node.items) this.#list(item.body.commands, obscured);
        break;
      case "TestCommand":
        this.commands.push({ ...place, words: ["test"], variables: [], hasTimeLimit: false });
    }
  }

  #command(node: Command, place: Place): void {
    const assigned = node.prefix.flatMap((part) => (part.type === "Assignment" ? [part.text] : []));
    const args = node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text));
    const all = node.name ? [node.name.value, ...args] : [];
    const wrappers = all.slice(0, countWrappers(all));
    const words = all.slice(wrappers.length);
    const here = { ...place, writes: [...place.writes, ...writesOf(node.redirects)] };
    const [name = "", flag = "", script = ""] = words;
    if (name === "set") this.#set(words.slice(1));
    const isShell = /^(?:ba|z|da)?sh$/.test(basename(name)) && /^-\w*c$/.test(flag);
    if (isShell && this.#nested(script, here)) return;
    const variables = [...assigned, ...wrappers.filter((word) => ASSIGNMENT.test(word))];
    this.commands.push({ ...here, words, variables, hasTimeLimit: wrappers.includes("timeout") });
  }

  #set(args: string[]): void {
    const isOn = args[0]?.startsWith("-") ?? false;
    if (args.includes("pipefail")) this.#options.pipefail = isOn;
    if (args.some((arg) => /^[-+]\w*e|^errexit$/.test(arg))) this.#options.errexit = isOn;
  }

  #nested(source: string, place: Place): boolean {
    if (this.#depth >= MAX_NESTED_SHELLS) return false;
    const outer = this.#options;
    this.#options = { pipefail: false, errexit: false };
    this.#depth += 1;
    const isValid = this.script(source, place);
    this.#depth -= 1;
    this.#options = outer;
    return isValid;
  }
}

function writesOf(redirects: readonly Redirection[]): string[] {
  return redirects.flatMap((each) =>
    each.type === "Redirect" && WRITING.has(each.operator) ? [each.target?.value ?? ""] : [],
  );
}

/** How many leading words belong to wrappers, which run a command unchanged and pass on its status. */
function countWrappers(all: string[]): number {
  let start = 0;
  for (;;) {
    const word = all[start] ?? "";
    if (word === "timeout" && /^\d/.test(all[start + 1] ?? "")) start += 2;
    else if (["env", "time", "nice", "nohup", "exec", "command"].includes(word) || ASSIGNMENT.test(word)) start += 1;
    else return start;
  }
}
