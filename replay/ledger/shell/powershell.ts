// PowerShell, read as the POSIX commands that do the same. It needs only words, pipes and where statements end.

import { newCommand, type ShellCommand } from "./command.ts";

const TOKEN =
  /@'\r?\n[\s\S]*?\n'@|@"\r?\n[\s\S]*?\n"@|#[^\n]*|[\d*]?>>?(?:&\d)?|&&|\|\||[;|\n(){}]|(?:'[^']*'|"(?:`.|[^"`])*"|`\s*\S|[^\s;|(){}>'"`])+/g;
const ENDS_STATEMENT = new Set([";", "\n", "&&", "||", "(", ")", "{", "}"]);
const PATH_PARAMETER = /^-(?:path|literalpath|filepath)$/i;
const VALUED_PARAMETER = /^-(?:value|encoding|itemtype|erroraction|filter|include|exclude|inputobject|pattern)$/i;

/** Unlike a POSIX filter, these leave the status of the program before them. `-First` ends that program instead. */
const KEEPS_STATUS = /^(?:select(?:-object)? -last \d+$|(?:select-string|sls|tee-object|out-\w+)(?: |$))/i;

/** A keyword or a value, which starts no program. What is in its brackets is read as commands of their own. */
const INERT =
  /^(?:if|else|elseif|for|while|do|try|catch|finally|\$\w+(?:\.(?:count|length))?(?: -\w+ \S+)?|["'].*["'], [^>]*)$/i;

const CMDLETS: [RegExp, (args: string[]) => string[]][] = [
  [/^(?:set-location|push-location|cd|sl|chdir|pushd)$/, (args) => ["cd", ...operands(args)]],
  [/^(?:pop-location|popd)$/, () => ["popd"]],
  [/^(?:set-content|add-content|clear-content|out-file|tee-object|tee)$/, (args) => ["tee", operands(args)[0] ?? "{}"]],
  [
    /^(?:remove-item|ri|del|erase|rm)$/,
    (args) => ["rm", ...orUnnamed(operands(args).flatMap((each) => each.split(",")))],
  ],
  [/^(?:move-item|rename-item|mi|ren)$/, (args) => ["mv", ...orUnnamed(operands(args))]],
  [/^(?:copy-item|copy|cpi)$/, (args) => ["cp", ...operands(args)]],
  [/^(?:new-item|ni)$/, (args) => [/directory/i.test(args.join()) ? "mkdir" : "touch", ...operands(args)]],
  [/^(?:get-content|gc|type)$/, (args) => ["cat", ...operands(args).slice(0, 1)]],
  [/^(?:select-object|select)$/, selectAsPosix],
  [/^(?:select-string|sls|findstr|where-object)$/, () => ["select-string"]],
  [/^(?:out-string|out-host)$/, () => ["cat"]],
  [
    /^(?:write-output|write-host|echo)$/,
    (args) => ["echo", ...args.map((arg) => arg.replace(/\$LASTEXITCODE/gi, "$?"))],
  ],
];

export function parsePowerShell(line: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  const variables: string[] = [];
  const values = new Map<string, string>();
  let folders: string[] = [];
  let pipeline: ShellCommand[] = [];
  let previous: ShellCommand[] = [];
  let deciding: ShellCommand[] = [];
  let tokens: string[] = [];
  let depth = 0;
  let isChained = false;
  let hidesStatus = false;
  // After `a || b`, success no longer says which of the two succeeded.
  const hasRescue = line.includes("||");

  const endCommand = (): void => {
    tokens.splice(0, 1, ...(/^(\$[\w:]+)(=)(.+)$/.exec(tokens[0] ?? "")?.slice(1) ?? tokens.slice(0, 1)));
    const [target = "", operator, value = ""] = tokens;
    const isAssignment = target.startsWith("$") && operator === "=";
    if (isAssignment) values.set(target.toLowerCase(), unquote(value));
    if (isAssignment && /^\$env:/i.test(target)) variables.push(`${target.slice("$env:".length)}=${unquote(value)}`);
    const expanded = tokens
      .slice(isAssignment ? 2 : 0)
      .map((token) => token.replace(/\$\w+(?!:)\b/g, (name) => values.get(name.toLowerCase()) ?? name));
    const isPlainValue = isAssignment && tokens.length === 3 && /^["'\d$]/.test(value);
    tokens = [];
    if (expanded.length === 0 || isPlainValue) return;
    hidesStatus ||= pipeline.length > 0 && !KEEPS_STATUS.test(expanded.join(" "));
    if (INERT.test(expanded.join(" "))) expanded.length = 0;
    const follows = { stages: previous, heard: previous.slice(0, 1) };
    const command = toCommand(expanded, {
      folders,
      variables: [...variables],
      follows,
      needs: isChained && !hasRescue ? deciding : [],
      isObscured: depth > 0 || isAssignment,
      isFilter: pipeline.length > 0,
    });
    if (command.words[0] === "cd") folders = [...folders, command.words[1] ?? "~"];
    if (command.words[0] === "popd") folders = folders.slice(0, -1);
    for (const earlier of pipeline) earlier.filters.push(command);
    pipeline.push(command);
    commands.push(command);
  };

  for (const token of [...(line.match(TOKEN) ?? []), ";"]) {
    if (token === "|" || ENDS_STATEMENT.has(token)) endCommand();
    else if (!token.startsWith("#")) tokens.push(token);
    if (!ENDS_STATEMENT.has(token)) continue;
    if (token === "{") depth += 1;
    if (token === "}") depth -= 1;
    if (pipeline.length === 0) continue;
    deciding = [...(isChained ? deciding : []), ...(hidesStatus ? [] : pipeline.slice(0, 1))];
    hidesStatus = false;
    isChained = token === "&&";
    previous = pipeline;
    pipeline = [];
  }
  for (const command of hasRescue ? [] : deciding) command.decidesStatus = !command.isObscured;
  return commands;
}

function toCommand(tokens: string[], place: Partial<ShellCommand>): ShellCommand {
  const command = newCommand({ ...place, words: [] });
  const words: string[] = [];
  for (const [index, token] of tokens.entries()) {
    const redirection = /^([\d*]?)>>?$/.exec(tokens[index - 1] ?? "");
    command.mergesErrors ||= /^[2*]>&1$/.test(token);
    if (redirection) {
      command.writes.push(token === "$null" ? "/dev/null" : unquote(token));
      command.hidesOutput ||= redirection[1] !== "2";
      command.hidesErrors ||= redirection[1] === "2" || redirection[1] === "*";
    } else if (!/^[\d*]?>/.test(token) && token !== "&") words.push(unquote(token));
  }
  const [name = "", ...args] = words;
  // A string on its own is printed.
  const isPrinted = /^["']/.test(tokens[0] ?? "") && args.length === 0;
  const lowered = isPrinted ? "echo" : name.toLowerCase();
  const translate = CMDLETS.find(([pattern]) => pattern.test(lowered))?.[1];
  // "Env:" is a drive of variables.
  if (translate && lowered !== "echo" && args.some((arg) => /^env:/i.test(arg))) return command;
  command.words = translate ? translate(isPrinted ? words : args) : words;
  return command;
}

function unquote(token: string): string {
  return token.replace(/^(["'])([\s\S]*)\1$/, "$2").replaceAll("\\", "/");
}

/** The paths that a cmdlet is given, by name or by position. */
function operands(args: string[]): string[] {
  const named = args.filter((_, index) => PATH_PARAMETER.test(args[index - 1] ?? ""));
  const others = args.filter(
    (arg, index) => !arg.startsWith("-") && !named.includes(arg) && !VALUED_PARAMETER.test(args[index - 1] ?? ""),
  );
  return [...named, ...others];
}

function orUnnamed(paths: string[]): string[] {
  return paths.length > 0 ? paths : ["{}"];
}

function selectAsPosix([parameter = "", amount = "", more]: string[]): string[] {
  if (more === undefined && /^-last$/i.test(parameter)) return ["tail", `-${amount}`];
  if (more === undefined && /^-first$/i.test(parameter)) return ["head", `-${amount}`];
  return ["select-object"];
}
