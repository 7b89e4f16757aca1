import type { ParsedArgs } from "citty";
import type { BatchOptions, SeveralHooks } from "../evaluator/batch.ts";
import { writeText } from "../files/write-text.ts";
import type { Skipped } from "../transcripts/history.ts";
import type { EVALUATOR_FLAGS, JSON_FLAG } from "./flags.ts";
import { log, print, printJson } from "./terminal.ts";

/** Before any work: each report that is asked for can be written, and would replace nothing but an older one. */
export async function claimReports(args: {
  html?: string;
  junit?: string;
  cassette?: string;
  "dry-run"?: boolean;
}): Promise<void> {
  const { html, junit, cassette } = args;
  if (args["dry-run"] || (!html && !junit)) return;
  const { claimOutput, requireDistinct } = await import("../files/outputs.ts");
  requireDistinct([html, junit, cassette]);
  if (html) claimOutput(html, "page");
  if (junit) claimOutput(junit, "JUnit report");
}

export function writeReport(path: string, text: string): void {
  writeText(path, text);
  log.info(`Wrote ${path}`);
}

/** A file that was asked for by name and could not be read is bad input, even though the rest went ahead. */
export function exitCodeOf(skipped: Skipped[], hasFailed = false): number {
  if (skipped.some(({ kind }) => kind === "named")) return 2;
  return hasFailed ? 1 : 0;
}

/** What `--dry-run` prints in place of the command's report. */
export async function printEstimate<Options extends SeveralHooks<BatchOptions>>(
  command: (paths: string[], options: Options) => Promise<unknown>,
  paths: string[],
  options: Options,
  { json, verbose }: ParsedArgs<typeof EVALUATOR_FLAGS & typeof JSON_FLAG>,
): Promise<number> {
  const [{ estimate }, { renderEstimate }] = await Promise.all([
    import("../evaluator/estimate.ts"),
    import("../report/spending.ts"),
  ]);
  const result = await estimate(command, paths, { ...options, keepRequests: verbose });
  if (json) printJson(result);
  else print(renderEstimate(result));
  return 0;
}
