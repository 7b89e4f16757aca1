// Commands that may have been a check, though the transcript does not show one. After these, none is called absent.

import type { Edit } from "../transcripts/transcript.ts";
import { invocationOf } from "./checks.ts";
import type { Run } from "./ledger.ts";
import { startsGitHooks } from "./run-finder.ts";
import type { ShellCommand } from "./shell/command.ts";
import { showsChecks } from "./summaries.ts";
import { isNoCheck } from "./tasks.ts";

const LOOKS_AT_CI = /^(?:gh (?:pr checks|run (?:view|watch|list))|glab ci)\b/;

/** `runs` are those of the command's line, and `edits` the command's own: one that may have made any is not known. */
export function mayHideCheck(
  command: ShellCommand,
  runs: Map<ShellCommand, Run>,
  edits: Edit[],
  output: string,
): boolean {
  const spelled = command.words.join(" ").slice(0, 200);
  const { runner, task, targets = [] } = invocationOf(command) ?? {};
  if (LOOKS_AT_CI.test(spelled)) return true;
  if (startsGitHooks(command)) return runs.size === 0 && showsChecks(output);
  // Of an unfamiliar program it is not known whether its arguments leave tests out.
  if (runs.has(command)) return !runner && !task && targets.length > 0 && !isScript(spelled);
  return (
    edits.some(({ action }) => action === "maybe") && !(task && isNoCheck(task)) && !/ --?(?:fix|write)\b/.test(spelled)
  );
}

function isScript(spelled: string): boolean {
  return /^(?:\S*\/|(?:(?:ba|z)?sh|node|python[\d.]*|ruby|perl|tsx|bun|deno) )/.test(spelled);
}
