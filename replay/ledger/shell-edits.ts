// What a shell command did to files.

import { isProse, isSource } from "../toolchains/files.ts";
import { inAnyLanguage } from "../toolchains/table.ts";
import { anyOf } from "../toolchains/toolchain.ts";
import { editsInPatch } from "../transcripts/edits.ts";
import type { Edit } from "../transcripts/transcript.ts";
import { INTERPRETER, invocationOf, isHarmless, kindOf, unwrapped } from "./checks.ts";
import { type ShellCommand, withoutGitOptions } from "./shell/command.ts";
import { isFormatter, isUmbrella, taskOf } from "./tasks.ts";

/** Each is matched against a command's words, joined by spaces. */
const FORMATTER = inAnyLanguage("formatter");
const REWRITER = inAnyLanguage("rewriter");
const ONLY_LOOKS = inAnyLanguage("formatCheck");
const PATCHES = /^(?:patch|git (?:apply|am))\b(?!.*--(?:check|stat|cached|dry-run))/;
const FIXES = / --?(?:write|fix)(?: |$)|^\w+(?: run)? (?:\w+[:-])?fix$/;
const RESTORES =
  /^git (?:(?:revert|clean(?!.* -\w*n)|reset .*--(?:hard|merge|keep))(?: |$)|stash(?! (?:list|show|drop|clear|create)))/;
const CHECKS_OUT =
  /^git (?:(?:merge|rebase|pull|cherry-pick|submodule update)(?: |$)|(?:checkout|switch)(?!(?: -q)? -[bcBC] \S+$| --orphan))|^(?:gh|glab) (?:[pm]r checkout|repo sync)/;
const NOTHING_MOVED = /^(?:Already up to date|Current branch \S+ is up to date|Already on '|No local changes to save)/m;
/** Programs that mostly show files, told to write one. */
const WRITES_AFTER_ALL =
  /^(?:g?awk .*\bprintf?\b[^;}]*> ?["(]|g?awk .*\bsystem\(|g?sed .*[ ;/]w \S+\.\w|git (?:diff|log|show) .*--output[= ]|fd .* (?:-[xX]|--exec\S*) (?!wc|cat|grep|rg|head|ls)|yq .*--inplace|find .* -f(?:print|ls)|gofmt .*-r .* -w|(?:uniq|xxd)(?: -\S+(?: \d+)?)* [^-\d]\S* [^-]|(?:source|\.) (?!\S*(?:activate|env|rc$|profile|nvm|sdkman|conda)))/;
/** Not the flags by which Perl and Ruby load a library, such as -Ilib. */
const IN_PLACE = /^(?:-(?![IM]|r\w\w)[a-zA-Z0]*i|--in-place)/;

export function editsByCommand(command: ShellCommand, output: string): Edit[] {
  const [program, ...args] = command.words;
  const printed = { cat: command.input, echo: args.join(" "), printf: args.join(" ") };
  const after = Object.entries(printed).find(([name]) => name === program)?.[1];
  const text = after === undefined ? undefined : { before: "…", after };
  const written = command.writes.map((path): Edit => ({ path, action: "modify", text, isWhole: !command.appends }));
  const missing = output.includes("No such file")
    ? output.split("\n").filter((line) => line.includes("No such file"))
    : [];
  // `sed -i` on a file that is not there changes nothing.
  const wasFound = ({ path }: Edit): boolean =>
    !missing.some((line) => line.startsWith(`${command.words[0]}: `) && line.includes(` ${path}: `));
  return [...written, ...editsByProgram(command, output).filter(wasFound)];
}

/** What a program is not known to leave alone, it may have changed. */
function editsByProgram(command: ShellCommand, output: string): Edit[] {
  const words = withoutGitOptions(unwrapped(command.words));
  const [name = "", ...args] = words;
  const operands = args.filter((arg) => !arg.startsWith("-"));
  const by = `\`${words.slice(0, 3).join(" ")}\``;
  const on = (paths: string[], action: Edit["action"]): Edit[] =>
    paths.map((path) => (path.includes("{}") ? { action: "modify", by } : { path, action }));
  switch (name === "git" ? `git ${operands.shift()}` : name) {
    case "":
      return [];
    case "rm":
    case "unlink":
    case "git rm": {
      const isWhole = args.some((arg) => /^-\w*r/i.test(arg));
      return args.includes("--cached") ? [] : on(operands, "delete").map((edit) => ({ ...edit, isWhole }));
    }
    case "curl":
    case "sort":
    case "iconv":
    case "base64":
    case "psql":
      if (args.some((arg) => /^(?:-\w*O|--remote-name)$/.test(arg))) return [{ action: "maybe", by }];
      return on(valuesOf(args, "o", "output"), "modify");
    case "mv":
    case "git mv":
      return on(operands, "move");
    case "touch":
    case "truncate":
    case "tee":
      return on(operands, "modify");
    case "cp":
    case "ln":
    case "install": {
      const [folder = operands.length > 1 ? operands.at(-1) : "{}"] = valuesOf(args, "t", "target-directory");
      return on([folder ?? "{}"], "modify");
    }
    case "rsync":
      return on(operands.slice(-1), "modify");
    case "git restore":
      return args.some((arg) => /^(?:--staged|-S)$/.test(arg)) && !args.includes("--worktree")
        ? []
        : on(operands, "restore");
    case "apply_patch":
      return editsInPatch(command.input ?? args.join("\n"));
  }
  if (/^(?:g?sed|perl|ruby|g?awk)$/.test(name) && args.some((arg) => IN_PLACE.test(arg))) {
    const files = operands
      .filter(Boolean)
      .slice(1)
      .filter((each) => !/^[sy]\W.*\W[gi]*$|\s/.test(each) || isSource(each));
    return files.length > 0 && files.every((each) => !each.includes("$"))
      ? on(files, "modify").map((edit) => ({
          ...edit,
          text: textOfScripts(operands.filter((each) => !files.includes(each))),
        }))
      : [{ action: "modify", by }];
  }

  const line = words.join(" ").slice(0, 1000);
  const task = taskOf(words);
  if (WRITES_AFTER_ALL.test(line)) return [{ action: "maybe", by }];
  if ((FORMATTER.test(line) && !words.includes("--unsafe")) || (task && isFormatter(task)))
    return ONLY_LOOKS.test(line) ? [] : [{ action: "format", by }];
  if (/^git checkout .*-- /.test(line)) return on(args.slice(args.indexOf("--") + 1), "restore");
  if (/^git checkout /.test(line) && !/ -[bB] /.test(line) && operands.some((each) => each === "." || isSource(each)))
    return [{ action: "restore", by }];
  if (RESTORES.test(line)) return NOTHING_MOVED.test(output) ? [] : [{ action: "restore", by }];
  if (FIXES.test(line)) return [{ action: "maybe", by }];
  if (CHECKS_OUT.test(line))
    return NOTHING_MOVED.test(output) ? [] : [{ action: "checkout", by, branch: branchOf(words) }];
  if (PATCHES.test(line) || REWRITER.test(line)) return [{ action: "modify", by }];
  const script = inlineScriptOf(command, words);
  if (script !== undefined) return editsByScript(script, by);
  const invocation = isHarmless(words) ? undefined : invocationOf(command);
  const isCheck = !invocation || kindOf(invocation) || (invocation.task && isUmbrella(invocation.task));
  return isCheck ? [] : [{ action: "maybe", by }];
}

function branchOf([, verb, flag]: string[]): Edit["branch"] {
  if (verb !== "checkout" && verb !== "switch") return undefined;
  return flag === "-b" || flag === "-c" ? "new" : "other";
}

/** What `s/old/new/` and `/old/d` take out and put in. It is only a part of a line, so it never reads as a comment. */
function textOfScripts(scripts: string[]): Edit["text"] {
  const commands = scripts.flatMap((script) => [
    ...script.matchAll(/(?:^|[;\n ]|\d|\/)s([/|#,@])((?:\\.|[^\\])*?)\1((?:\\.|[^\\])*?)\1|\/((?:\\.|[^\\/])+)\/d\b/g),
  ]);
  const plain = (text = ""): string => text.replace(/\\(\W)|\.\*/g, "$1");
  if (commands.length === 0) return undefined;
  const before = commands.map(([, , old, , deleted]) => (deleted ? `${plain(deleted)}(` : plain(old)));
  const after = commands.map(([, , old, now]) => plain(now?.replace(/(?<!\\)&/g, () => old ?? "")));
  return { before: ["…", ...before].join("\n"), after: after.join("\n") };
}

/** The values of one flag, as `-o x`, `-so x`, `-ox`, `--output x` or `--output=x`. */
function valuesOf(args: string[], letter: string, name: string): string[] {
  const flag = new RegExp(String.raw`^(?:-\w*${letter}|--${name})$|^(?:-${letter}|--${name}=)(.+)`);
  return args.flatMap((arg, index) => {
    const [isGiven, value = args[index + 1] ?? "-"] = flag.exec(arg) ?? [];
    return isGiven && value !== "-" ? [value] : [];
  });
}

// What a script that is written out on the command line did to files.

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
function inlineScriptOf(command: ShellCommand, [name = "", ...args]: string[]): string | undefined {
  const isMethodCall = /\]::\w/.test(command.words.slice(0, 8).join(" "));
  const isGivenCode = command.input !== undefined || args.slice(0, 2).some((arg) => /^-\w*[cep]$/.test(arg));
  const namesFile = /^[^-]/.test(args[0] ?? "");
  const isInline = isMethodCall || (INTERPRETER.test(name) && isGivenCode && !namesFile);
  return isInline ? `${command.input ?? ""} ${command.words.join(" ")}` : undefined;
}

function editsByScript(script: string, by: string): Edit[] {
  if (!WRITES.test(script)) return LOOKS.test(script) && !MAY_WRITE.test(script) ? [] : [{ action: "maybe", by }];
  const paths = [...script.matchAll(QUOTED_PATH)]
    .map(([, path = ""]) => path)
    .filter((path) => isSource(path) || isProse(path) || path.includes("/"));
  return paths.length > 0 ? paths.map((path) => ({ path, action: "modify" })) : [{ action: "unseen", by }];
}
