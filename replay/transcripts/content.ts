import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type JsonObject,
  parseJson,
  stringsIn,
} from "../files/json.ts";
import { shellWord } from "../wording/phrases.ts";
import { classifyProse, classifyStatus } from "./error-class.ts";
import { type Call, DamagedRecord, type Entry, type Result } from "./transcript.ts";

const MAX_INPUT_DEPTH = 200;
const SHELL_TOOL = /bash|shell|exec|terminal|command|^run$/i;

/** The text of a message or a tool result: a string, a block, or a list of blocks. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return (Array.isArray(content) ? content : [content]).map(textOfBlock).filter(Boolean).join("\n");
}

function textOfBlock(block: unknown): string {
  if (typeof block === "string") return block;
  const { type, text, refusal } = asObject(block);
  if (asString(type).includes("image")) return "[image]";
  return type === "document" ? "[document]" : asString(text ?? refusal);
}

/** `input` is the tool's arguments, as an object or as a JSON string. */
export function toCall(at: number, id: unknown, name: unknown, input: unknown, cwd?: string): Call & { at: number } {
  const call: Call & { at: number } = { type: "call", at, id: asString(id), name: asString(name) || "tool", input: "" };
  const fields = asObject(typeof input === "string" ? parseJson(input) : input);
  const script = Array.isArray(fields.commands) ? textOf(fields.commands) : undefined;
  const command = SHELL_TOOL.test(call.name) && shellLine(fields.command ?? fields.cmd ?? fields.keystrokes ?? script);
  const folder = asString(fields.workdir ?? fields.working_directory ?? fields.cwd ?? fields.dir_path) || cwd;
  if (command) return { ...call, command, ...(folder && { cwd: folder }), ...shellOf(call.name) };
  const path = asString(fields.file_path ?? fields.notebook_path ?? fields.path);
  return { ...call, input: typeof input === "string" ? input : stringify(input), ...(path && { path }) };
}

export function errorOf(at: number, message: string, status?: number): Entry {
  return { type: "agent-error", at, error: status ? classifyStatus(status, message) : classifyProse(message), message };
}

export function shellOf(tool: string): Pick<Call, "shell"> {
  return /powershell/i.test(tool) ? { shell: "powershell" } : {};
}

export function shellLine(command: unknown): string {
  return Array.isArray(command) ? command.map((word) => shellWord(asString(word))).join(" ") : asString(command);
}

/** One command that only shows files. Most of an agent's are such, so the readers and the ledger pass over them. */
export function isPlainLook(line: string): boolean {
  return (
    /^(?:cat|ls|head|tail|sed -n|grep|rg|git (?:diff|log|show|status)) [^;&|>`$\n]*$/.test(line) &&
    !/--output|<\(|[ '"/]w |^sed .* -(?:-in|\w*i)/.test(line)
  );
}

function stringify(input: unknown): string {
  if (isDeeperThan(MAX_INPUT_DEPTH, input)) throw new DamagedRecord(`nested more than ${MAX_INPUT_DEPTH} deep`);
  return JSON.stringify(input) ?? "";
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}

const EXIT_HEADER = /^(?:(?:Chunk ID|Wall time): .*\n){0,2}(?:Exit code:?|Process exited with code) (-?\d{1,9})\b/;

/** A tool's result, with its exit status where the output states one in a known way. */
export function toResult(at: number, id: unknown, content: unknown, failed = false): Result & { at: number } {
  const commands = asObjects(content).filter((part) => isObject(part.outcome));
  if (commands.length > 0) return shellCallResult(at, id, commands);
  const text = textOf(content);
  const fields = asObject(isObject(content) ? content : text.startsWith("{") && parseJson(text));
  const stated = asObject(fields.metadata).exit_code ?? fields.exit_code ?? fields.exitCode;
  const isWrapped = Number.isSafeInteger(stated);
  const exitCode = Number(isWrapped ? stated : EXIT_HEADER.exec(text)?.[1]);
  const unwrapped = isWrapped && textOf([fields.output, fields.stdout, fields.stderr]);
  return {
    type: "result",
    at,
    id: asString(id),
    output: unwrapped === false ? text : unwrapped,
    status: failed || exitCode ? "error" : "ok",
    ...(!Number.isNaN(exitCode) && { exitCode }),
  };
}

/** OpenAI's `shell_call` runs several commands. They are read as one script, whose status is that of its last. */
function shellCallResult(at: number, id: unknown, commands: JsonObject[]): Result & { at: number } {
  const codes = commands.map(({ outcome }) => asNumber(asObject(outcome).exit_code));
  const output = textOf(commands.flatMap(({ stdout, stderr }) => [stdout, stderr]));
  const status = codes.every((code) => code === 0) ? "ok" : "error";
  return { type: "result", at, id: asString(id), output, status, exitCode: codes.at(-1) };
}

/** The text between a tag and its closing tag. */
export function between(text: string, tag: string, closing: "first" | "last" = "first"): string {
  const start = text.indexOf(`<${tag}>`);
  const end = closing === "last" ? text.lastIndexOf(`</${tag}>`) : text.indexOf(`</${tag}>`, start);
  return start < 0 || end < start ? "" : text.slice(start + tag.length + 2, end);
}

const RUNS_SOMETHING = /process|terminal|(?:^|_)run(?:_|$|tests?)|spawn(?!_agent)/i;

/** The call with its `command`, where a tool of another name, such as an MCP server's, runs a shell line. */
export function asShellCall(call: Call): Call {
  if (call.command !== undefined || !RUNS_SOMETHING.test(call.name)) return call;
  const fields = asObject(parseJson(call.input));
  const line = shellLine(fields.command ?? fields.cmd ?? fields.commandLine ?? fields.command_line);
  // A tool such as `run_tests` is read as an unfamiliar program, and known by what it prints.
  const asProgram = /(?:run|exec\w*?)_?(?:tests?|config|task)/i.test(call.name) && [call.name, ...stringsIn(fields)];
  return { ...call, command: line || shellLine(asProgram) || undefined, cwd: asString(fields.cwd) || undefined };
}

const EXIT_FOOTER =
  /\n[ <[(]*(?:(?:process|command) (?:\w+ ){0,3})?exit(?:ed)?(?: with)?(?: exit)?[ _](?:code|status):? (\d{1,3})[>\]).\s]*$/i;

/** The result with its `exitCode`, where a tool answers in JSON of its own, or only the output's last line tells it. */
export function withStatedExit(result: Result): Result {
  const isJson = result.exitCode === undefined && result.output.startsWith("{");
  const fields = Object.entries(asObject(isJson && parseJson(result.output)));
  const streams = fields.filter(([name]) => /output|stdout|stderr/i.test(name));
  if (streams.length > 0) {
    const code = asNumber(fields.find(([name]) => /(?:exit|return)_?(?:code|status)/i.test(name))?.[1]);
    const output = textOf(streams.map(([, text]) => text));
    return { ...result, output, exitCode: code, status: code ? "error" : result.status };
  }
  const stated = result.exitCode === undefined && EXIT_FOOTER.exec(result.output.slice(-100));
  if (!stated) return result;
  const exitCode = Number(stated[1]);
  return { ...result, output: result.output.slice(0, -stated[0].length), exitCode, status: exitCode ? "error" : "ok" };
}

/** A prompt without the tagged blocks that an app puts ahead of the person's words. Empty if it holds only the app's. */
export function ownWordsOf(prompt: string): string {
  const words = prompt.replace(/^(?:\s*<([\w-]+)(?![\w-])[^>\n]*>[\s\S]*?<\/\1>)+\s*/, "") || prompt;
  return /^\s*<system[_-]\w+>/.test(words) ? "" : words;
}
