import {
  type Command,
  type CommandNode,
  type ParsedScript,
  type PipelineNode,
  parse,
  type Redirection,
  type Statement,
  type Word,
} from "unbash";
import { ASSIGNMENT, newCommand, programOf, type ShellCommand, unwrap } from "./command.ts";
import { parsePowerShell } from "./powershell.ts";

/** What a command takes from the constructs around it. */
type Place = Pick<
  ShellCommand,
  | "decidesStatus"
  | "isObscured"
  | "writes"
  | "appends"
  | "hidesOutput"
  | "hidesErrors"
  | "mergesErrors"
  | "needs"
  | "rescues"
  | "isFilter"
  | "hasTimeLimit"
>;

/** What a line changes as it goes, and a subshell gives back. */
interface State {
  pipefail: boolean;
  errexit: boolean;
  folders: string[];
  exported: string[];
  values: Map<string, string>;
}

const MAX_LINE_LENGTH = 1_000_000;
const MAX_NESTED_SHELLS = 3;
const WRITING = new Set([">", ">>", ">|", "&>", "&>>"]);
const CONTAINS_A_SHELL = /^(?:docker|podman|docker-compose|wsl|nix|devcontainer|dotenvx?|doppler|direnv|op)$/;
const VALUED_XARGS_FLAG = /^-[InPLsdEa]$/;

/** The simple commands of a line in the order in which they run, or undefined if it is not valid shell. */
export function parsePosix(line: string): ShellCommand[] | undefined {
  const known = parsed.get(line);
  if (known) return known;
  const walker = new Walker();
  if (!walker.script(line, newCommand({ words: [], decidesStatus: true }))) return undefined;
  if (parsed.size >= KEPT.lines) parsed.clear();
  if (line.length <= KEPT.length) parsed.set(line, walker.commands);
  return walker.commands;
}

/** An agent types the same few lines again and again. Nothing changes a command once it has been parsed. */
const parsed = new Map<string, ShellCommand[]>();
const KEPT = { lines: 2000, length: 120 };

/** For a command that another one starts. */
function indirect(place: Place): Place {
  return { ...place, decidesStatus: false, isObscured: true, writes: [], isFilter: false };
}

class Walker {
  readonly commands: ShellCommand[] = [];
  #state: State = { pipefail: false, errexit: false, folders: [], exported: [], values: new Map() };
  #lastPipeline: ShellCommand["follows"] = { stages: [], heard: [] };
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
      const endsLine = index === statements.length - 1 || (this.#state.errexit && chain.length === 1);
      let succeeded: ShellCommand[] = [];
      for (const [link, node] of chain.entries()) {
        const isRescue = operators[link - 1] === "||";
        const isNeeded = !operators.slice(Math.max(0, link - 1)).includes("||");
        this.#pipeline(node, {
          ...place,
          decidesStatus: place.decidesStatus && endsLine && isNeeded && !background,
          isObscured: place.isObscured || background === true,
          needs: isRescue ? place.needs : [...place.needs, ...succeeded],
          rescues: isRescue ? succeeded : place.rescues,
        });
        // After `a || b`, success no longer says which of the two succeeded.
        succeeded = isRescue ? [] : [...succeeded, ...this.#lastPipeline.heard];
      }
      if (background || chain.length > 1) {
        this.#lastPipeline = {
          stages: background ? [] : this.#lastPipeline.stages,
          heard: background ? [] : succeeded,
        };
      }
    }
  }

  #pipeline(node: PipelineNode, place: Place): void {
    const nodes = node.type === "Pipeline" ? node.commands : [node];
    const isNegated = node.type === "Pipeline" && node.prefixes.some(({ type }) => type === "Negation");
    const earlier: ShellCommand[] = [];
    const pipeline: ShellCommand["follows"] = { stages: [], heard: [] };
    for (const [index, stage] of nodes.entries()) {
      const isHeard = !isNegated && (index === nodes.length - 1 || this.#state.pipefail);
      const first = this.commands.length;
      this.#lastPipeline = index === 0 ? this.#lastPipeline : { stages: [], heard: [] };
      const heard = this.#node(stage, {
        ...place,
        decidesStatus: place.decidesStatus && isHeard,
        isFilter: place.isFilter || index > 0,
        mergesErrors: place.mergesErrors && nodes.length === 1,
      });
      const added = this.commands.slice(first);
      for (const command of earlier) command.filters = [...command.filters, ...added];
      earlier.push(...added);
      pipeline.stages.push(...added.slice(-1));
      if (isHeard) pipeline.heard.push(...heard);
    }
    this.#lastPipeline = pipeline;
  }

  /** Returns the commands that succeeded if the node did. */
  #node(node: CommandNode, place: Place): ShellCommand[] {
    const obscured = { ...place, decidesStatus: false, isObscured: true };
    switch (node.type) {
      case "Command":
        return this.#command(node, place);
      case "Redirected":
        return this.#node(node.command, this.#redirected(place, node.redirects));
      case "Subshell":
        this.#inSubshell(() => this.#list(node.body.commands, place));
        return this.#lastPipeline.heard;
      case "BraceGroup":
        this.#list(node.body.commands, place);
        return this.#lastPipeline.heard;
      case "If":
        for (const { clause, then } of [node, ...node.elif])
          this.#list([...clause.commands, ...then.commands], obscured);
        this.#list(node.else?.commands ?? [], obscured);
        return [];
      case "While":
        this.#list([...node.clause.commands, ...node.body.commands], obscured);
        return [];
      case "For":
      case "Select":
      case "ArithmeticFor":
        this.#substitute({ ...node, body: undefined }, place);
        this.#list(node.body.commands, obscured);
        return [];
      case "Case":
        this.#substitute(node.word, place);
        for (const item of node.items) this.#list(item.body.commands, obscured);
        return [];
      case "TestCommand":
      case "ArithmeticCommand":
        this.#substitute(node.expression, place);
        return [this.#add(place, ["test"])];
      case "Coproc":
        this.#add(obscured, ["coproc"]);
        return [];
      case "Function":
        return [];
    }
  }

  #command(node: Command, place: Place): ShellCommand[] {
    const follows = this.#lastPipeline;
    const assignments = node.prefix.filter((part) => part.type === "Assignment");
    const assigned = assignments.map(
      ({ name, value }) => `${name}=${value.type === "Word" ? this.#expand(value, place) : ""}`,
    );
    const args = node.args.map((arg) =>
      arg.type === "Word" ? this.#expand(arg, place) : arg.text.replace(/["']/g, ""),
    );
    for (const arg of node.args) if (arg.type !== "Word") this.#substitute(arg.value, place);
    const { words, variables, hasTimeLimit } = unwrap(node.name ? [this.#expand(node.name, place), ...args] : []);
    const here = { ...this.#redirected(place, node.redirects), hasTimeLimit: place.hasTimeLimit || hasTimeLimit };
    this.#followState(words, assigned);
    const nested = this.#nested(words, here);
    if (nested) return nested;

    const command = this.#add(here, words);
    command.variables.push(...assigned, ...variables);
    command.follows = follows;
    command.input = node.redirects.find((each) => each.type === "HereDoc")?.body?.text;
    this.#addIndirect(words, here);
    return [command];
  }

  #add(place: Place, words: string[]): ShellCommand {
    const { folders, exported } = this.#state;
    const command = newCommand({ ...place, words, folders, variables: [...exported], filters: [] });
    this.commands.push(command);
    return command;
  }

  /** A word's text, with the variables that this line has set filled in. Commands inside it run first. */
  #expand(word: Word, place: Place): string {
    if (!/[$`]|^[<>]\(/.test(word.text)) return word.value;
    this.#substitute(word, place);
    if (word.text.startsWith("'")) return word.value;
    return word.value.replace(
      /\$(?:(\w+)|\{(\w+)\})/g,
      (whole, bare, braced) => this.#state.values.get(bare ?? braced) ?? whole,
    );
  }

  /** Walks each `$(…)` and `<(…)` in a piece of syntax, however deep. */
  #substitute(syntax: unknown, place: Place): void {
    if (typeof syntax !== "object" || syntax === null) return;
    const { script, parts } = syntax as { script?: ParsedScript; parts?: unknown[] };
    if (script) this.#inSubshell(() => this.#list(script.commands, indirect(place)));
    else for (const inner of parts ?? Object.values(syntax)) this.#substitute(inner, place);
  }

  #followState([name, ...args]: string[], assigned: string[]): void {
    const state = this.#state;
    const settings = name === "export" ? args.filter((arg) => ASSIGNMENT.test(arg)) : [];
    state.exported = [...state.exported, ...settings];
    for (const setting of name === undefined ? assigned : settings) {
      const [variable = "", ...value] = setting.split("=");
      state.values.set(variable, value.join("="));
    }
    if (name === "cd" || name === "pushd")
      state.folders = [...state.folders, args.findLast((arg) => !/^-\w/.test(arg)) ?? "~"];
    if (name === "popd" || state.folders.at(-1) === "-")
      state.folders = state.folders.slice(0, name === "popd" ? -1 : -2);
    if (name !== "set") return;
    const isOn = args[0]?.startsWith("-") ?? false;
    if (args.includes("pipefail")) state.pipefail = isOn;
    if (args.some((arg) => /^[-+][a-z]*e|^errexit$/.test(arg))) state.errexit = isOn;
  }

  /** `bash -c SCRIPT` and `pwsh -Command SCRIPT` are the commands of their scripts. */
  #nested(words: string[], place: Place): ShellCommand[] | undefined {
    const inside = CONTAINS_A_SHELL.test(words[0] ?? "")
      ? words.findIndex((word) => /^(?:\/bin\/)?(?:ba)?sh$/.test(word))
      : 0;
    const [name, ...args] = words.slice(Math.max(0, inside));
    const program = programOf(name);
    const isPosix = /^(?:ba|z|da)?sh$/.test(program);
    if (this.#depth >= MAX_NESTED_SHELLS || !(isPosix || /^(?:pwsh|powershell)$/i.test(program))) return undefined;
    const flag = args.findIndex((arg) => /^-(?:[a-z]*c|command)$/i.test(arg));
    const script = flag < 0 ? undefined : args[flag + 1];
    if (script === undefined) return undefined;
    if (!isPosix) {
      for (const each of parsePowerShell(script)) {
        each.folders = [...this.#state.folders, ...each.folders];
        each.decidesStatus &&= place.decidesStatus;
        this.commands.push(each);
      }
      return [];
    }
    let isValid = false;
    this.#depth += 1;
    this.#inSubshell(() => {
      Object.assign(this.#state, { pipefail: args.includes("pipefail"), errexit: /^-\w*e/.test(args[0] ?? "") });
      isValid = this.script(script, place);
    });
    this.#depth -= 1;
    return isValid ? this.#lastPipeline.heard : undefined;
  }

  /** `xargs` and `find -exec` run a command on files that the line does not name. */
  #addIndirect([name, ...args]: string[], place: Place): void {
    let inner: string[] = [];
    if (name === "xargs") {
      let start = 0;
      while (args[start]?.startsWith("-")) start += VALUED_XARGS_FLAG.test(args[start] ?? "") ? 2 : 1;
      inner = [...args.slice(start), "{}"];
    }
    if (name === "find") {
      const start = args.findIndex((arg) => /^-(?:exec|execdir|delete)$/.test(arg));
      const pattern = args[args.findIndex((arg) => /^-i?name$/.test(arg)) + 1];
      const found = `${args[0]}/${pattern === args[0] ? "*" : pattern}`;
      if (start >= 0) inner = args[start] === "-delete" ? ["rm", "{}"] : args.slice(start + 1);
      inner = inner.filter((word) => word !== ";" && word !== "+").map((word) => word.replace("{}", () => found));
    }
    const { words } = unwrap(inner);
    if (words.length > 0 && !this.#nested(words, indirect(place))) this.#add(indirect(place), words);
  }

  #inSubshell(walk: () => void): void {
    const outer = this.#state;
    this.#state = { ...outer, values: new Map(outer.values) };
    walk();
    this.#state = outer;
  }

  #redirected(place: Place, redirects: readonly Redirection[]): Place {
    const next = { ...place };
    for (const each of redirects) {
      if (each.type !== "Redirect" || !WRITING.has(each.operator)) this.#substitute(each, place);
      if (each.type !== "Redirect") continue;
      const stream = each.descriptor?.type === "FileDescriptor" ? each.descriptor.value : 1;
      if (each.operator === ">&" && stream === 2)
        Object.assign(next, { hidesErrors: next.hidesOutput, mergesErrors: true });
      if (!WRITING.has(each.operator) || !each.target) continue;
      next.writes = [...next.writes, this.#expand(each.target, place)];
      next.appends ||= each.operator.endsWith(">>");
      if (stream === 1) next.hidesOutput = true;
      if (stream === 2 || each.operator.startsWith("&")) next.hidesErrors = true;
    }
    return next;
  }
}
