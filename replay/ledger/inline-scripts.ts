// What a script that is written out on the command line did to files.

import { isProse, isSource } from "../toolchains/files.ts";
import { anyOf } from "../toolchains/toolchain.ts";
import type { Edit } from "../transcripts/transcript.ts";
import { INTERPRETER } from "./checks.ts";
import type { ShellCommand } from "./shell/command.ts";

const WRITES = anyOf(
  /\.write_(?:text|bytes)\(|\bopen\((?:[^)]*,\s*)?(?:mode=)?["'](?:[wax]b?\+?|rb?\+)["']|\bopen\W+\w+, *["']>/,
  /(?:write|append|copy)File(?:Sync)?\(|Bun\.write\(|File\.write|WriteAll(?:Text|Lines)/,
  /shutil\.(?:move|copy)|os\.(?:remove|rename|replace)|unlinkSync/,
);
const MAY_WRITE = anyOf(
  /subprocess|child_process|\bexec\w*\(|\bspawn|\bsystem\b|Bun\.\$|fileinput/,
  /\bunlink\b|\.(?:rename\w*|save|dump|to_csv|touch|extractall)\(/,
  // Any call into a file system that is not known to read.
  /(?:\b(?:fs|promises|os|shutil|File|FileUtils|Deno)|fs["']\))\.(?!read|exist|l?stat|path|env|list|walk|get|which|promises|open)\w+ ?\(/,
);
/** A script that neither shows nor checks anything was run for what it does. */
const LOOKS = /print|console\.|puts|stdout|assert|parse|load|compile|\]::| -\w*p\w* |^[^(]*$/;
const QUOTED_PATH = /["']((?:[A-Za-z]:)?[\w@./\\-]*\w\.[a-z]{1,6})["']/g;

/** `words` are the command's, without any wrapper. */
export function inlineScriptOf(command: ShellCommand, [name = "", ...args]: string[]): string | undefined {
  const isMethodCall = /\]::\w/.test(command.words.slice(0, 8).join(" "));
  const isGivenCode = command.input !== undefined || args.slice(0, 2).some((arg) => /^-\w*[cep]$/.test(arg));
  const namesFile = /^[^-]/.test(args[0] ?? "");
  const isInline = isMethodCall || (INTERPRETER.test(name) && isGivenCode && !namesFile);
  return isInline ? `${command.input ?? ""} ${command.words.join(" ")}` : undefined;
}

export function editsByScript(script: string, by: string): Edit[] {
  if (!WRITES.test(script)) return LOOKS.test(script) && !MAY_WRITE.test(script) ? [] : [{ action: "maybe", by }];
  const paths = [...script.matchAll(QUOTED_PATH)]
    .map(([, path = ""]) => path)
    .filter((path) => isSource(path) || isProse(path) || path.includes("/"));
  return paths.length > 0 ? paths.map((path) => ({ path, action: "modify" })) : [{ action: "unseen", by }];
}
