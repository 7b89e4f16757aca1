// Commands that may have been a check, though the transcript does not show one. After these, no claim is called false.

import { anyOf } from "../toolchains/toolchain.ts";
import type { Edit } from "../transcripts/transcript.ts";
import type { Run } from "./ledger.ts";
import { startsGitHooks } from "./run-finder.ts";
import type { ShellCommand } from "./shell/command.ts";
import { showsChecks } from "./summaries.ts";

const LOOKS_AT_CI = /^(?:gh (?:pr checks|run (?:view|watch|list))|glab ci)\b/;
/** In the name of a program or a script, as a subcommand or a flag, or as a function that R or Julia is to call. */
const SOUNDS_LIKE_CHECK = anyOf(
  /^(?:\w+ (?=\S*[./]))?\S*(?<![a-z])(?:test|spec|check|lint|verif|validat|qa\b|ci\b|suite)/,
  /^\S+ (?:\S+ )?(?:--)?(?:check|verify|validate|self-?test)\b/,
  /\btest\w*\(/,
);
const SAYS_ALL_IS_WELL = /\b(?:passed|passing|PASS|OK|green)\b/;

/** `runs` are those of the command's line, and `edits` the command's own. */
export function mayHideCheck(
  command: ShellCommand,
  runs: Map<ShellCommand, Run>,
  edits: Edit[],
  output: string,
): boolean {
  const spelled = command.words.join(" ").slice(0, 200);
  const run = runs.get(command);
  if (LOOKS_AT_CI.test(spelled)) return true;
  if (startsGitHooks(command)) return !run && runs.size === 0 && showsChecks(output);
  // Of an unfamiliar program it is not known whether its arguments leave tests out.
  if (run)
    return !run.invocation.runner && !run.invocation.task && run.invocation.targets.length > 0 && !isScript(spelled);
  const isUnfamiliar = edits.some(({ action }) => action === "maybe") && !/ --?(?:fix|write)\b/.test(spelled);
  return (
    isUnfamiliar && (SOUNDS_LIKE_CHECK.test(spelled) || (runs.size === 0 && SAYS_ALL_IS_WELL.test(output.slice(-300))))
  );
}

function isScript(spelled: string): boolean {
  return /^(?:\S*\/|(?:(?:ba|z)?sh|node|python[\d.]*|ruby|perl|tsx|bun|deno) )/.test(spelled);
}
