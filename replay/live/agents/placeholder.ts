// `{prompt}` in an agent's command. A prompt holds the output of checks, so it must never become code.

import { programOf } from "../../ledger/shell/command.ts";
import { UserError } from "../../wording/user-error.ts";

const PLACEHOLDER = "{prompt}";
export const PROMPT_VARIABLE = "GOAL_TS_PROMPT";
const SHELL = /^(?:ba|da|z|k|a)?sh$/;
const INTERPRETER = /^(?:node|bun|deno|python[\d.]*|ruby|perl|php|pwsh|fish|su)$/;
const CODE_FLAG = /^(?:-[a-zA-Z]*[ceEpr]|--eval|--print|-Command|eval)$/;

export function takesPrompt(argv: string[]): boolean {
  return argv.some((word) => word.includes(PLACEHOLDER));
}

/** In a shell's script it becomes a reference to the variable that holds the prompt. */
export function withPrompt(argv: string[], prompt: string): string[] {
  return argv.map((word, index) => {
    if (!isCodeFor(SHELL, argv, index)) return word.replaceAll(PLACEHOLDER, () => prompt);
    return word.replaceAll(PLACEHOLDER, (_, at: number) => referenceWithin(openQuoteOf(word.slice(0, at))));
  });
}

export function requireSafePlaceholders(argv: string[]): void {
  const isRemote = programOf(argv[0]) === "ssh";
  const isUnsafe = (word: string, index: number): boolean =>
    word !== PLACEHOLDER && word.includes(PLACEHOLDER) && (isRemote || isCodeFor(INTERPRETER, argv, index));
  if (!argv.some(isUnsafe)) return;
  throw new UserError(
    `${PLACEHOLDER} stands inside code, where a prompt could run as code. Read the variable ${PROMPT_VARIABLE} there, or standard input.`,
  );
}

/** Whether only flags lie between such a program and this word, and the last of them announces code. */
function isCodeFor(program: RegExp, argv: string[], index: number): boolean {
  const before = argv.slice(0, index);
  const start = before.findLastIndex((word) => program.test(programOf(word)));
  const flags = before.slice(start + 1).filter((word) => word !== "--");
  const areFlags = flags.every((word, at) => /^[-+]|^eval$/.test(word) || /^[-+]\w*o$/.test(flags[at - 1] ?? ""));
  return (
    start >= 0 && areFlags && flags.some((word) => CODE_FLAG.test(word) && (program !== SHELL || word.includes("c")))
  );
}

function openQuoteOf(script: string): string {
  return script.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*|[^\\'"]+/gs, "$1");
}

function referenceWithin(quote: string): string {
  const variable = `\${${PROMPT_VARIABLE}}`;
  return quote === '"' ? variable : `${quote}"${variable}"${quote}`;
}
