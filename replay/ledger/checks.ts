// Which check a command is, how much of the project it takes in, and whether one run covers another.

import { inAnyLanguage, RUNNERS } from "../toolchains/table.ts";
import { anyOf, type Kind, type Runner } from "../toolchains/toolchain.ts";
import { shellWord } from "../wording/phrases.ts";
import { isTemporary } from "./paths.ts";
import { programOf, type ShellCommand } from "./shell/command.ts";
import { parsePosix } from "./shell/posix.ts";
import {
  echoedCommand,
  isPartByName,
  isUmbrella,
  kindByName,
  type ProjectTask,
  TASK_RUNNERS,
  taskOf,
  unfamiliarTask,
} from "./tasks.ts";

/** One program or task, as it was called. */
export interface Invocation {
  /** "go test", "npm run lint". */
  program: string;
  /** What a runner was started through: "npx", "uv run". */
  launcher?: string;
  runner?: Runner;
  task?: ProjectTask;
  /** Its flags with their values, but for those that change only what is printed. */
  options: string[];
  /** The files, packages or names that it was given. None means the whole project. */
  targets: string[];
  /** A flag or a variable leaves part of the work out. */
  isFiltered: boolean;
  /** Where a flag such as `-C` or `--manifest-path` sends it. */
  folder?: string;
}

/** One kind of thing that a run showed. */
export interface KindShown {
  kind: Kind;
  isWhole: boolean;
  runner?: Runner;
}

const LAUNCHER = inAnyLanguage("launcher");
const HARMLESS = inAnyLanguage("harmless");
const ANY_RUNNER = anyOf(...RUNNERS.map(({ command }) => command));
const COSMETIC =
  /^(?:-v+|--verbose|-q+|--quiet|-s|--silent|-x|--(?:no-)?colou?r\b.*|--tb\b.*|--reporter\b.*|--no-header|-r[a-zA-Z]+|-count\b.*|-timeout\b.*|--nocapture|--run|--runInBand|--no-fail-fast|-B|--batch-mode|--no-(?:transfer-)?progress|-ntp|--no-daemon|--test|--force|--continue|--)$/;
/** Flags that ask for more than the usual run does. */
const STRICTER =
  /^(?:-race|-cover\w*\b.*|--cov(?:erage)?\b.*|-tags\b.*|--all(?:-features|-targets)?|--workspace|--ci|--bail|-failfast|-n .*|--forceExit|--locked|--offline)$/;
const IDLE = /^(?:--help|-h|--version|--watch|--dry-run|--list-?[tT]ests|--collect-only)$/;
/** What a flag that leaves tests out is called, whoever's it is. */
const SOUNDS_NARROWING =
  /^-(?!.*(?:cache|forbid|warn|libcheck|install|output)).*(?:filter|affected|since|changed|only|focus|skip|exclude|grep|shard|last|next-|\.run|scope|-spec$)/i;
/** Of a flag that is not known: its name, or the word after it, shows that the word is its value. */
const SOUNDS_VALUED =
  /(?:(?:coverage|target|results|cache)-?dir\w*|output-?file|-(?:level|mode|order|collect|basetemp))$/i;
const NO_TARGET = /^(?:[\d.]+[ms%]*|on|off|yes|no|true|false|never|always|auto|plain)$/;
const TIER_SETTINGS = /^(?:-c|--config) .*(?:e2e|integration|smoke)/;
const LAUNCHED_IN = / (?:-C|--chdir|--directory|--dir|--cwd)[ =](\S+)/;
/** The end of a path to a project's settings. A folder that only holds such files is no project. */
const SETTINGS_FILE = /(?:^|\/)(?:(?:\.?config|tests?)\/)?[^/]+\.(?:json|toml|xml|[cm]?[jt]s)$/;
const DETACHING = /^(?:setsid|systemd-run)\b|^(?:docker|podman)\b.* (?:-[it]*d[it]*|--detach)\b/;
const SEALED_CONTAINER = /^(?:docker|podman) run\b(?!.* (?:-v|--volume|--mount))/;
const EVERYTHING = /^(?:\.\/?|\/\/\.\.\.|::|all|t\/?|(?:\.\/)?(?:tests?|spec|src|__tests__)\/?)$/;
const ONE_TEST_FILE = /(?:^|\/)(?:test_(?!all|runner|suite)\w+\.\w+|(?!run|all)[\w-]+[._](?:test|spec)\.\w+)$|\/deps\//;
export const INTERPRETER = /^(?:python[\d.]*|py|node|bun|deno|ruby|perl)$/;
const NARROWING_VARIABLE =
  /^(?:\w*_)?(?:TESTS?|FILTER|GREP|SPEC|PATTERN|ONLY|ADDOPTS|GOFLAGS|PKG|ARGS)=(?![01]$|true$|false$|$)/;

/** The words of the program that really runs: `npx -y jest` is `jest`. */
export function launched(words: string[]): string[] {
  const named = [programOf(words[0]), ...words.slice(1)];
  const launcher = LAUNCHER.exec(named.slice(0, 12).join(" "))?.[0];
  return launcher ? launched(named.slice(launcher.split(" ").length - 1)) : named;
}

/** Of these, a later word is never a command that runs here. */
const NO_WRAPPER =
  /^(?:rm|mv|cp|ln|touch|tee|git|ssh|kubectl|watch|nodemon|tmux|screen|apt(?:-get)?|brew|pipx?[\d.]*|go|cargo|gem|uv|conda)(?: |$)/;
const NO_VERB = /^(?:install|add|remove|uninstall|use|show|info|which|help|--?[\w-]*(?:name|filter|grep))$/;

function isKnown(words: string[]): boolean {
  const task = taskOf(words);
  return task ? kindByName(task) !== undefined || isUmbrella(task) : runnerOf(words) !== undefined;
}

function runnerOf(words: string[]): { runner: Runner; start: string } | undefined {
  const line = words.slice(0, 40).join(" ");
  for (const runner of ANY_RUNNER.test(line) ? RUNNERS : []) {
    const start = runner.command.exec(line)?.[0];
    if (start !== undefined && /^(?: |$)/.test(line.slice(start.length))) return { runner, start };
  }
  return undefined;
}

export function isHarmless(words: string[]): boolean {
  return HARMLESS.test(words.slice(0, 12).join(" "));
}

/** The words of a check behind whatever a project puts in front of it, as in `dotenv -- npm test`. */
export function unwrapped(given: string[]): string[] {
  const words = launched(given);
  if (taskOf(words) || runnerOf(words) || isHarmless(words) || NO_WRAPPER.test(words[0] ?? "")) return words;
  for (let start = 1; start < Math.min(words.length, 24) && !NO_VERB.test(words[start - 1] ?? ""); start += 1) {
    const inner = launched(words.slice(start));
    if (isKnown(inner) || (words[start - 1] === "--" && /^[a-z]/.test(inner[0] ?? ""))) return unwrapped(inner);
  }
  return words;
}

type Called = Pick<ShellCommand, "words" | "variables">;

/** Each command of a line is asked about by all its neighbours. */
const invocations = new WeakMap<Called, Invocation | undefined>();

/** Undefined for a call that checks nothing, such as one with `--help`. */
export function invocationOf(command: Called): Invocation | undefined {
  if (!invocations.has(command)) invocations.set(command, readInvocation(command));
  return invocations.get(command);
}

function readInvocation({ words: given, variables }: Called): Invocation | undefined {
  const words = unwrapped(given);
  const known = taskOf(words);
  const { runner, start = "" } = (known ? undefined : runnerOf(words)) ?? {};
  const isOther =
    !known && !runner && !isHarmless(words) && !NO_WRAPPER.test(words[0] ?? "") && !TASK_RUNNERS.has(words[0] ?? "");
  const task = isOther ? unfamiliarTask(given.slice(-words.length)) : known;
  const narrowing = variables.filter((each) => NARROWING_VARIABLE.test(each));
  const launcher = given
    .slice(0, given.length - words.length)
    .map(shellWord)
    .join(" ");
  const folder = task?.folder ?? LAUNCHED_IN.exec(launcher)?.[1];
  if (task) {
    const called = parseArguments(task.args, undefined, [...narrowing, ...task.packages.map((name) => `in ${name}`)]);
    return called && { program: task.spelling, launcher, task, folder, ...called };
  }
  if (runner) {
    const called = parseArguments(words.slice(start.split(" ").length), runner, narrowing);
    // `mvn verify` is not `mvn test`, nor `mypy` `pyright`.
    const goals = runner.everything
      ? words.filter((word) => /^[a-z-]+$/.test(word) && runner.everything?.test(word) && word !== "clean")
      : [];
    return called && { program: [runner.spelling ?? start, ...goals].join(" "), launcher, runner, folder, ...called };
  }
  // Of an unknown program little can be told but that it was called the same way.
  return {
    program: given.join(" ").replace(/^(?:(?:ba)?sh )?\.\//, ""),
    options: narrowing,
    targets: targetsOfScript(words, given.at(-words.length)),
    isFiltered: narrowing.length > 0,
  };
}

/** A program runs only a part of the tests if it is one file of them, was made for the moment, or is given a name. */
function targetsOfScript([program = "", ...rest]: string[], spelled = ""): string[] {
  const isInterpreted = INTERPRETER.test(program) || /^(?:(?:ba|z)?sh|tsx)$/.test(program);
  if (program === "git") return [];
  const [script = "-", ...args] = isInterpreted ? rest : [spelled, ...rest];
  if (/^-[cep]?$/.test(script) || isTemporary(script) || ONE_TEST_FILE.test(script)) return [script];
  const isName = (arg: string, index: number): boolean =>
    ![script, args[index - 1], arg].some((each) => each?.startsWith("-")) && !EVERYTHING.test(arg);
  return args.filter(isName).filter((name) => !kindByName({ name }) && !isUmbrella({ name }));
}

/** A task passes its arguments to a runner that is not known, so any runner's narrowing flag counts. */
function parseArguments(
  args: string[],
  runner: Runner | undefined,
  narrowing: string[],
): Pick<Invocation, "options" | "targets" | "isFiltered" | "folder"> | undefined {
  const runners = runner ? [runner] : RUNNERS;
  const options = [...narrowing];
  let targets: string[] = [];
  let isFiltered = narrowing.length > 0;
  let takesEverything = false;
  let folder = "";
  for (let index = 0; index < args.length; index += 1) {
    const word = args[index] ?? "";
    if (/^(?:V|VERBOSE|DEBUG|CI|CC|CXX)=/.test(word)) continue;
    if (!word.startsWith("-")) {
      if ((runner?.everything ?? EVERYTHING).test(word)) takesEverything = true;
      else targets.push(word.replace(/^\.\/(?=.)/, "").replace(/(?<=.)\/$/, ""));
      continue;
    }
    const [flag = "", ...inline] = flagAndValueOf(word, runner);
    const isValued = inline.length === 0 && takesValue(flag, args[index + 1], runners);
    const spelled = [flag, isValued ? args[++index] : inline.join("=")].filter(Boolean).join(" ");
    if (IDLE.test(spelled) || runner?.idle?.test(flag)) return undefined;
    if (COSMETIC.test(spelled)) continue;
    if (runner?.placing?.test(flag)) folder = spelled.slice(flag.length + 1).replace(SETTINGS_FILE, "");
    options.push(spelled);
    isFiltered ||=
      spelled !== "-run ." && runners.some((each) => each.narrowing?.test(flag) || each.narrowing?.test(spelled));
    isFiltered ||= (runner?.kind ?? "test") === "test" && (SOUNDS_NARROWING.test(flag) || TIER_SETTINGS.test(spelled));
  }
  if (runner?.recursion && takesEverything) targets = [];
  else if (runner?.recursion && targets.length === 0) targets = ["."];
  return { options, targets, isFiltered, ...(folder && { folder }) };
}

function takesValue(flag: string, next: string | undefined, runners: Runner[]): boolean {
  if (next?.startsWith("-") || (COSMETIC.test(flag) && flag.length === 2)) return false;
  return runners.some(({ valued }) => valued?.test(flag)) || SOUNDS_VALUED.test(flag) || NO_TARGET.test(next ?? "");
}

/** `--filter=cart`, and `-kcart`. */
function flagAndValueOf(word: string, runner: Runner | undefined): string[] {
  const isNarrowing = (flag: string): boolean | undefined => runner?.valued?.test(flag) && runner.narrowing?.test(flag);
  const [flag = ""] = word.split("=");
  const isJoined = flag.length > 2 && isNarrowing(word.slice(0, 2)) && !runner?.valued?.test(flag);
  return isJoined ? [word.slice(0, 2), word.slice(2)] : word.split("=");
}

/** By its runner, else by its task's name. */
export function kindOf({ runner, task }: Pick<Invocation, "runner" | "task">): Kind | undefined {
  return runner?.kind ?? (task && kindByName(task));
}

function kindsOf(invocation: Invocation): Kind[] {
  const others = invocation.task?.others?.map((name) => kindByName({ name })) ?? [];
  return [kindOf(invocation), ...others].filter((kind) => kind !== undefined);
}

export function isWhole({ targets, isFiltered }: Invocation): boolean {
  return targets.length === 0 && !isFiltered;
}

const SUITE = inAnyLanguage("suite", "g");

export function suitesIn(text: string): string[] {
  return text.includes("Test") ? (text.slice(0, 2000).match(SUITE) ?? []) : [];
}

/** Whether it may have ended well without running a test: sent to the background, or given a flag that is not known. */
export function mayBeIdle({ runner, options, launcher = "" }: Invocation): boolean {
  const isUnfamiliar = (option: string): boolean =>
    /^--?[\w-]+$/.test(option) && !STRICTER.test(option) && !runner?.narrowing?.test(option);
  return DETACHING.test(launcher) || (runner?.passed !== undefined && options.some(isUnfamiliar));
}

/** Whether it runs a build or an image that was made earlier, and so does not see an edit. */
export function isPrebuilt({ runner, program, options, launcher = "" }: Invocation): boolean {
  return SEALED_CONTAINER.test(launcher) || (runner?.prebuilt?.test([program, ...options].join(" ")) ?? false);
}

/** Whether `run` does all that `wanted` does. */
export function covers(run: Invocation, wanted: Invocation): boolean {
  if (
    run.program !== wanted.program ||
    !wanted.options.every((each) => run.options.includes(each) || isFilterOnly(wanted, run))
  )
    return false;
  if (!run.options.every((each) => wanted.options.includes(each) || STRICTER.test(each))) return false;
  return (
    run.targets.length === 0 || (wanted.targets.length > 0 && wanted.targets.every((target) => reaches(run, target)))
  );
}

/** `wanted` differs from an unfiltered run only by its filter. */
function isFilterOnly(wanted: Invocation, run: Invocation): boolean {
  return (
    !run.isFiltered &&
    wanted.options.every(
      (each) => run.options.includes(each) || wanted.runner?.narrowing?.test(each.split(" ")[0] ?? ""),
    )
  );
}

/** Whether a run's targets take in a file, a folder or a package. */
export function reaches({ runner, targets }: Invocation, path: string): boolean {
  return targets.some((each) => {
    const isTree = !runner?.recursion || each.endsWith(runner.recursion);
    return path === each || (isTree && path.startsWith(`${each.replace(/\/\.\.\.$/, "")}/`));
  });
}

const MAX_ECHO_LENGTH = 400;

/** The commands that a task's or a script's output shows it running, in order. */
export function stepsOf(task: ProjectTask | undefined, lines: string[]): Invocation[] {
  return lines.flatMap((line) => {
    const echoed = line.length < MAX_ECHO_LENGTH ? echoedCommand(line, task) : undefined;
    if (echoed === undefined || (echoed === line && !invocationOf({ words: line.split(" "), variables: [] })?.runner))
      return [];
    // npm first prints the package and the script's name.
    if (echoed === task?.name || /^\S+@\S+ [\w:-]+(?: \/\S+)?$/.test(echoed)) return [];
    return (parsePosix(echoed) ?? []).flatMap((command) => invocationOf(command) ?? []);
  });
}

/** What a run checks: by its runner, else by the steps that it printed, else by its name. */
export function checksOf(invocation: Invocation, steps: Invocation[], heard: Runner[]): KindShown[] {
  const { runner, task } = invocation;
  if (runner) return [{ kind: runner.kind, isWhole: isWhole(invocation), runner }];
  const named = task && kindByName(task);
  if (task && kindsOf(invocation).length === 0 && !isUmbrella(task) && !heard.some(({ kind }) => kind === "test"))
    return [];
  const isWholeCall = isWhole(invocation) && !(task && isPartByName(task));
  const checks = steps.flatMap((step): KindShown[] => {
    const kinds = kindsOf(step);
    // A project's own task for a kind says what "all" is there, whatever folders it names.
    // To a runner that lists packages, those named beside its whole tree take nothing away.
    const isUnnarrowed = isWhole(invocation) || (!invocation.isFiltered && step.runner?.recursion !== undefined);
    const isAll = isWholeCall || (isUnnarrowed && isWhole(step) && step.runner?.kind === "test");
    return kinds.map((kind) => ({ kind, isWhole: isAll, runner: step.runner }));
  });
  for (const each of heard) {
    const isOwn = !named || named === each.kind;
    if (isOwn && !checks.some((check) => check.runner?.kind === each.kind))
      checks.push({ kind: each.kind, isWhole: isWholeCall, runner: each });
  }
  for (const kind of kindsOf(invocation)) {
    if (!checks.some((check) => check.kind === kind)) checks.push({ kind, isWhole: isWholeCall });
  }
  return checks;
}
