// Task runners: `npm test`, `mise run lint`, `make check`. A task's name hints at what it is; what it prints tells.

import { TOOLCHAINS } from "../toolchains/table.ts";
import type { Kind } from "../toolchains/toolchain.ts";
import { CLIENTS } from "../transcripts/clients/table.ts";
import { programOf } from "./shell/command.ts";

export interface ProjectTask {
  /** "npm test", however that was spelt. */
  spelling: string;
  name: string;
  args: string[];
  /** From a flag such as `--prefix` or `-C`. */
  folder?: string;
  /** More tasks that the same call runs. */
  others?: string[];
  /** It was run in some of a workspace's packages. */
  packages: string[];
}

export const TASK_RUNNERS = new Map(TOOLCHAINS.flatMap(({ taskRunners = {} }) => Object.entries(taskRunners)));
const FOLDER_FLAG = /^(?:--prefix|-C|--cwd|--dir|--directory)$/;
const PACKAGE_FLAG = /^(?:--filter|-F|--workspace|-w|workspace)$/;
/** With one of these, a task is only shown or marked as done. */
const IDLE_FLAG =
  /^(?:make (?:-[nqt]|--just-print|--question|--touch)|(?:just|task|ninja|rake) (?:-n|--show|--summary)|\w+ --(?:dry|dry-run|help))$/;
const NX_MANY = /^(run-many|affected) (?:-t|--targets?)[ =]([\w:-]+)(?: (.+))?$/;
const TAKES_MANY = new Set(["turbo", "make", "just"]);
const NPM_SHORTHANDS = new Set(["test", "t", "tst"]);

export function taskOf([program = "", ...words]: string[]): ProjectTask | undefined {
  const verbs = TASK_RUNNERS.get(program);
  if (!verbs) return undefined;
  const [, many, name, rest] = (program === "nx" && NX_MANY.exec(words.join(" "))) || [];
  if (name) {
    const args = [...(rest?.split(" ") ?? []), ...(many === "affected" ? ["--affected"] : [])];
    return { spelling: `nx ${many} -t ${name}`, name, args, packages: [] };
  }
  const task: Omit<ProjectTask, "spelling"> = { name: "", args: [], packages: [] };
  let hasVerb = false;
  for (let index = 0; index < words.length; index += 1) {
    const word = words[index] ?? "";
    if (word === "--") {
      task.args.push(...words.slice(index + 1));
      break;
    }
    const [flag = "", inline] = word.split("=");
    const isOwnFlag = !task.name || program === "npm" || program === "make" || program === "turbo";
    if (IDLE_FLAG.test(`${program} ${flag}`)) task.args.push("--dry-run");
    else if (flag === "--if-present" || (TAKES_MANY.has(program) && /^\w+=/.test(word))) task.args.push(word);
    // Ninja's folder holds what was built, not a part of the project.
    else if (program === "ninja" && flag === "-C") index += 1;
    else if (isOwnFlag && FOLDER_FLAG.test(flag)) task.folder = inline ?? words[++index];
    else if (isOwnFlag && PACKAGE_FLAG.test(flag)) task.packages.push(inline ?? words[++index] ?? "");
    else if (task.name && isAnotherTask(program, word) && !words[index - 1]?.startsWith("-"))
      task.others = [...(task.others ?? []), word];
    else if (task.name) task.args.push(word);
    else if (!hasVerb && verbs.includes(word)) hasVerb = true;
    else if (!word.startsWith("-")) task.name = word;
  }
  if (program === "rake" && words.length === 0) task.name = "default";
  if (program === "npm" && NPM_SHORTHANDS.has(task.name)) task.name = "test";
  else if (
    !hasVerb &&
    (program === "npm" ||
      program === "deno" ||
      (program === "bun" && task.name === "test" && task.packages.length === 0))
  )
    return undefined;
  // A path is a script, and these are the package manager's own commands.
  if (!task.name || /\/|\.\w+$/.test(task.name)) return undefined;
  const verb = task.name === "test" && /^(?:npm|pnpm|yarn)$/.test(program) ? [] : verbs.slice(0, 1);
  return { ...task, spelling: [program, ...verb, task.name, ...(task.others ?? [])].join(" ") };
}

/** To `just`, a second word may as well be the first recipe's argument. */
function isAnotherTask(program: string, name: string): boolean {
  const isFamiliar = kindByName({ name }) !== undefined || isUmbrella({ name }) || isFormatter({ name });
  return TAKES_MANY.has(program) && /^[a-z][\w:-]*$/.test(name) && (program !== "just" || isFamiliar);
}

/** Programs that only run tests, and of which nothing else is known. */
const TESTER =
  /^(?:ava|tap|uvu|jasmine|karma start|cypress run|busted|bats|prove|behave|cucumber(?:-js)?|rebar3 eunit|crystal spec)(?= |$)/;

/** To these, "test" or "build" is a folder, a database or an environment. */
const TAKES_A_NAME = /db$|sql|mongo|vim?$|^(?:code|rimraf|trash|del|eza|exa|cloc|tokei|zip|workon|kube(?:ctx|ns))$/;

/** `bazel test //...` and `./run-tests.sh` say what they are, though nothing is known of them. */
export function unfamiliarTask(words: string[]): ProjectTask | undefined {
  const start = /^(?:ba|z)?sh$/.test(words[0] ?? "") ? 1 : 0;
  const [program = "", ...args] = words.slice(start);
  const script = /^(?:run[_-]?)?(?:all[_-])?(tests?|lint|build|typecheck|check|ci)(?:\.(?:sh|bash|ps1))?$/.exec(
    programOf(program),
  );
  const spelled = program.replace(/^\.\//, "");
  const tester = TESTER.exec(`${programOf(program)} ${args[0] ?? ""}`)?.[0];
  if (tester) return { spelling: tester, name: "test", args: args.slice(tester.split(" ").length - 1), packages: [] };
  if (script && /[./]/.test(program)) return { spelling: spelled, name: script[1] ?? "", args, packages: [] };
  const at = args.slice(0, 2).findLastIndex((word) => /^[:+]?(?:(?:run-?)?tests?|lint|build|typecheck)$/.test(word));
  const isFolder = args[at] === "tests" && args[0] !== "run";
  const isVerb =
    (at === 0 || (at === 1 && /^(?:run|build|-\S+)$/.test(args[0] ?? ""))) && !isFolder && !TAKES_A_NAME.test(program);
  return isVerb
    ? {
        spelling: [spelled, ...args.slice(0, at + 1)].join(" "),
        name: args[at]?.replace(/^(?:run-?|\W)/, "") ?? "",
        args: args.slice(at + 1),
        packages: [],
      }
    : undefined;
}

const KINDS_BY_NAME: [RegExp, Kind][] = [
  [/^(?:type-?check|check[:_-]?types|types|tsc|mypy|pyright)\b/, "types"],
  [/^(?:lint|eslint|clippy|vet)\b/, "lint"],
  [/^(?:build|compile)\b/, "build"],
  [/^(?:tests?|specs?|unit|e2e|coverage|pytest)\b|[:_-]tests?$/, "test"],
];
/** Such a task never ends, or only serves a check. If it prints a runner's summary, that tells. */
const NO_CHECK =
  /watch|\b(?:dev|ui|update|clean|generate|setup|prepare|install|seed|migrate|reset|deploy|up|down|list|open|report)\b/;
/** What may follow "test:" in the name of a task that still runs them all. */
const WHOLE_VARIANT = /^[a-z-]+(?:[:_-](?:all|ci|unit|run|once|full|cov|coverage|race|verbose|check|types|fix|env))*$/;

export function kindByName({ name }: Pick<ProjectTask, "name">): Kind | undefined {
  const words = name.replaceAll("_", "-");
  return NO_CHECK.test(words) ? undefined : KINDS_BY_NAME.find(([pattern]) => pattern.test(words))?.[1];
}

export function isNoCheck({ name }: Pick<ProjectTask, "name">): boolean {
  return NO_CHECK.test(name) && !/test|check/.test(name);
}

/** Such a task is a check, but only its output says of which kinds. */
export function isUmbrella({ name }: Pick<ProjectTask, "name">): boolean {
  return /^(?:check|checks|ci|verify|validate|pre-?commit|pre-?push|qa|default)(?:[:_-](?:all|ci))?$/.test(name);
}

export function isPartByName({ name }: ProjectTask): boolean {
  const spelled = name.replace(/^(tests?)[_-]/, "$1:");
  return spelled.includes(":") ? !WHOLE_VARIANT.test(spelled) : /e2e|integration|smoke/.test(name);
}

/** These run a task from the folder of the file that defines it, which may lie above the shell's. */
export function searchesUpward({ spelling }: ProjectTask): boolean {
  return /^(?:mise|just|task|npm|pnpm|yarn|bun) /.test(spelling);
}

export function isFormatter({ name }: Pick<ProjectTask, "name">): boolean {
  return /^(?:fmt|format|prettier)\b/.test(name);
}

/** `[test] $ go test` (mise), `$ tsc` (yarn, bun), `> jest` (npm, pnpm), `task: [test] go test` (Task). */
const ECHO = /^(?:\$|>|task: \[[\w:-]+\]) (.+)$/;
/** Task runners put the name of the task or package in front of each line. */
const PREFIX =
  /^(?:\[[a-z][\w:.-]*\] ?|(?:@[\w.-]+\/[\w.-]+|[\w.-]+\/[\w./-]+) [\w:-]+: ?|[\w@/.-]+:(?:test|lint|build|typecheck): ?)+/;

export function withoutPrefix(line: string): string {
  return line.replace(PREFIX, "").trim();
}

/** The command that a line of output shows a task running. `make` and `just` print it bare. */
export function echoedCommand(line: string, task: ProjectTask | undefined): string | undefined {
  return ECHO.exec(line)?.[1] ?? (/^(?:make|just) /.test(task?.spelling ?? "") ? line : undefined);
}

/** What task runners, and the clients around them, print whatever happens. */
export const CHATTER = new RegExp(
  [
    ECHO.source,
    String.raw`^(?:Finished|Done|✨ +Done) in [\d.]+ ?[a-zµ]+\.?$`,
    "^Exited with code 0$",
    String.raw`^make(?:\[\d+\])?: (?:Entering|Leaving) directory`,
    "^npm (?:notice|warn)",
    String.raw`^(?:Tasks|Cached|Time): +\d|^WARNING +no output files`,
    String.raw`^(?:real|user|sys)\s+\d`,
    String.raw`^(?:\S+@\S+)?[$#]$`,
    ...CLIENTS.flatMap(({ chatter }) => chatter?.source ?? []),
    // A table of coverage, and the rules around it.
    String.raw`^[-=|]{5,}$|^[^|]*(?:\|[^|]*){4,}$`,
  ].join("|"),
);

/** A task failed. It does not say which, if the line had several. */
export const TASK_FAILED =
  /^npm (?:ERR!|error) |ELIFECYCLE|^error Command failed|^error: (?:script|[Rr]ecipe) .* (?:exited|failed)|^make(?:\[\d+\])?: (?:\*\*\*|\[.*test\] Error \d+ \(ignored\))|^Failed: +\S+#|^ERROR +run failed|^ERROR task failed|^task: Failed to run|^Exited with code [1-9]|^ERROR: Coverage for .* does not meet/;

/** The tasks that a task runner says have failed. */
export function failedTasksIn(lines: string[]): string[] {
  const named =
    /^error: script "([^"]+)"|^npm error Lifecycle script `([^`]+)`|^make: \*\*\* \[(?:.*: )?([\w-]+)\]|^error: Recipe `([^`]+)`|Failed to run task "([^"]+)"/;
  return lines.flatMap((line) =>
    line.startsWith("Failed: ")
      ? (line.match(/(?<=#)[\w:-]+/g) ?? [])
      : (named.exec(line)?.slice(1).find(Boolean) ?? []),
  );
}

/** A runner of many tasks says that there were some, and that all passed. */
export function saysAllPassed(line: string): boolean {
  return /^Tasks: +([1-9]\d*) successful, \1 total$|^NX +Successfully ran targets? /.test(line);
}

const NO_TASK =
  /^make: (?:Nothing to be done for '(?:tests?|check)'|'(?:tests?|check)' is up to date)|^Tasks: +0 successful, 0 total|^None of the selected packages has|^No projects matched|^NX +No tasks were run/;

/** A task runner ends by saying that it had no task, or shows nothing but an `echo` or the like, and what that printed. */
export function didNothing(lines: string[]): boolean {
  const last = lines.findLast((line) => NO_TASK.test(line) || !CHATTER.test(line)) ?? "";
  // npm first prints the package and the script's name.
  const steps = lines
    .flatMap((line) => ECHO.exec(line)?.[1] ?? [])
    .filter((step) => !/^\S+@\S* [\w:-]+|^[\w:-]*test[\w:-]*$/.test(step));
  const isIdle = (step: string): boolean => /^(?:echo [^&;|]*(?:(?:&&|;) exit 0)?|exit 0|true)$/.test(step);
  return NO_TASK.test(last) || (steps.length > 0 && steps.every(isIdle) && lines.length <= steps.length * 3);
}
