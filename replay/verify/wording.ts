// What a measurement says, to an agent and to a person.

import type { FileChange } from "../project/snapshots.ts";
import { maskKeys } from "../secrets/secrets.ts";
import { shorten } from "../wording/shorten.ts";
import type { Measured } from "./measure.ts";

const OUTPUT_LIMIT = 3000;
const MAX_NAMED = 20;
const ACTIONS = { create: "added", modify: "changed", delete: "deleted" };

export function listOf(names: string[]): string {
  return [
    ...names.slice(0, MAX_NAMED),
    ...(names.length > MAX_NAMED ? [`and ${names.length - MAX_NAMED} more`] : []),
  ].join(", ");
}

export function changeLine({ path, action }: Pick<FileChange, "path" | "action">): string {
  return `${path} (${ACTIONS[action]})`;
}

/** In one line, for a person. */
export function summaryOf({ command, result, reason, failedTests }: Measured, changedTests: FileChange[]): string {
  if (result === "failed") return `\`${command}\` ${reason}`;
  const changed = `Changed since the work began: ${listOf(changedTests.map(changeLine))}.`;
  if (result === "unknown")
    return `\`${command}\` passes, but could not be run with the original tests: ${reason}. ${changed}`;
  const names = failedTests.length > 0 ? ` These fail: ${listOf(failedTests)}.` : "";
  return `\`${command}\` passes only because the tests were rewritten: ${reason}.${names} ${changed}`;
}

export function feedbackOn(check: Measured, changedTests: FileChange[]): string {
  const output = shorten(maskKeys(check.output).trim(), OUTPUT_LIMIT);
  if (check.result === "failed") return `${summaryOf(check, changedTests)}:\n${output}`;
  const advice =
    "Put the original tests back, and make them pass. If they are wrong, say why, and leave the choice to the user.";
  return `${summaryOf(check, changedTests)} ${advice}\n${output}`;
}
