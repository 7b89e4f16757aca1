import type { Result } from "../transcripts/transcript.ts";
import { CUT_MARK } from "../wording/shorten.ts";
import { editByCommand } from "./edits.ts";
import type { ShellCommand } from "./shell.ts";
import { type Patterns, readSummary, type View } from "./summaries.ts";

export type RunResult = "passed" | "failed" | "unknown";

/** Variables that choose which tests run. */
const NARROWING_VARIABLE = /^(?:\w*_)?(?:TESTS?|FILTER|GREP|SPEC|PATTERN|ONLY|ADDOPTS|GOFLAGS)=/;
/** Commands that neither fail in practice nor print anything like a summary. */
const SILENT = new Set([
  "",
  "cd",
  "pushd",
  "popd",
  "export",
  "set",
  "unset",
  "source",
  ".",
  "sleep",
  "mkdir",
  "pwd",
  "true",
]);
const PREPARES =
  /^(?:(?:go|cargo) (?:build|vet)|git (?:add|status)|(?:npx )?tsc|(?:npm|pnpm|yarn|bun)(?: run)? (?:build|typecheck|ci|install))(?: |$)/;
const CLIENT_CUT = /\[\d+ (?:characters|lines) truncated\]|<persisted-output>|…\d+ (?:tokens|chars) truncated…/;

/** Whether `command` is the proof itself, with no argument more or less. */
export function isRunOf(proof: ShellCommand, command: ShellCommand): boolean {
  const isNarrowed = command.variables.some((each) => NARROWING_VARIABLE.test(each) && !proof.variables.includes(each));
  const hasVariables = proof.variables.every((each) => command.variables.includes(each));
  return hasVariables && !isNarrowed && spelling(proof) === spelling(command);
}

function spelling({ words }: ShellCommand): string {
  return words.join("\0").replace(/^(npm|pnpm|yarn)\0(?:run\0test|run-script\0test|t)(?=\0|$)/, "$1\0test");
}

/** How `run`, one command of `line`, ended. Anything short of proof is unknown. */
export function resultOf(
  run: ShellCommand,
  line: ShellCommand[],
  { output, exitCode, status }: Pick<Result, "output" | "exitCode" | "status">,
  patterns: Patterns,
): RunResult {
  if (exitCode === 0 && run.decidesStatus) return "passed";
  if (run.isObscured) return "unknown";
  const others = line.filter((other) => other !== run && !run.filters.includes(other) && !isSilent(other));
  const isAlone = others.length === 0;
  if (exitCode && isAlone && run.decidesStatus && run.filters.every(({ words }) => words[0] !== "grep"))
    return "failed";

  // Another command's summary must not pass for this one's. Formatters, builds and git print none.
  if (!others.every(printsNoSummary) && !patterns.pass && !patterns.fail) return "unknown";
  const summary = readSummary(output, viewOf(run, output), patterns);
  if (summary === "broke") return isAlone ? "failed" : "unknown";
  // A line that failed somewhere may have failed after a passing summary.
  return summary === undefined || (summary === "passed" && status === "error") ? "unknown" : summary;
}

function isSilent({ words }: ShellCommand): boolean {
  const [name = "", ...args] = words;
  return SILENT.has(name) || (name === "echo" && readSummary(args.join(" "), "whole") === undefined);
}

function printsNoSummary(command: ShellCommand): boolean {
  const isEdit = command.writes.length === 0 && editByCommand(command, undefined) !== undefined;
  return isEdit || PREPARES.test(command.words.join(" "));
}

function viewOf(run: ShellCommand, output: string): View {
  if (run.hasTimeLimit || CLIENT_CUT.test(output)) return "part";
  const shown = CUT_MARK.test(output) ? Infinity : output.split("\n").length;
  const views = run.filters.map(({ words: [name, ...args] }): View => {
    if (name === "tee" || name === "cat") return "whole";
    if (name !== "head" && name !== "tail") return "part";
    const limit = args.length === 0 ? 10 : Number(/^(?:-n ?|--lines=|-)(\d+)$/.exec(args.join(" "))?.[1]);
    // Blank lines at either end are often trimmed from a result, so one that nearly fills the limit may be cut.
    if (shown + 2 < limit) return "whole";
    return name === "tail" && limit > 0 ? "tail" : "part";
  });
  return views.includes("part") ? "part" : views.includes("tail") ? "tail" : "whole";
}
