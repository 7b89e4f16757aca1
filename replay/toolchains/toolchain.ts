import type { LoadEnvironment } from "./environment.ts";
import type { TestReporting } from "./test-results.ts";

export const KINDS = ["test", "lint", "types", "build"] as const;
export type Kind = (typeof KINDS)[number];
export const KIND_NAMES: Record<Kind, string> = { test: "test", lint: "linter", types: "type check", build: "build" };

/** All that is known of one language. Patterns for files are matched against a path from the project's root. */
export interface Toolchain {
  source: RegExp;
  /** The files that its runners look at, if that is more than `source`. */
  reads?: RegExp;
  /** Its own ways to name a test file, besides the usual folders and suffixes. */
  testFiles?: RegExp;
  /** The name of a project that holds only tests, which a runner may be given. */
  suite?: RegExp;
  /** Source files that may hold their own tests. */
  holdsTests?: RegExp;
  /** Files that only say how a check runs. */
  settings?: RegExp;
  /** Files that say that, and also what the project is made of. */
  manifests?: RegExp;
  /** Which parts of its manifests, and of source that `holdsTests`, belong to the tests. */
  mixed?: Mixed[];
  /** What its tools leave behind. */
  leftovers?: RegExp;
  /** What its builds write beside the source. */
  generated?: RegExp;
  /** Folders of installed packages, and the files in them in which an installer has written the project's path. */
  dependencies?: RegExp;
  installersFiles?: RegExp;
  /** Where a manifest names its dependencies: `at` a dotted path, or on each `line`, as a name and a version. */
  declares?: { file: RegExp; at?: RegExp; line?: RegExp }[];
  /** For packages that are installed ahead of a run: each lock file with the command that installs from it. */
  packages?: { manifests: RegExp; locks: Record<string, string>; unlocked?: string; ownVersion?: RegExp };
  /** Folders of build state, which its tools make again. */
  caches?: RegExp;
  /** Variables for every run of a check in a project that has its source. */
  checkVariables?: Record<string, string>;
  /** A runner that takes over a server which is already running: its settings, and how to make it say so. */
  sharedServer?: { settings: RegExp; variables: Record<string, string>; chatter: RegExp; notice: RegExp };
  /** Keeps its tools inside a copy of the project. `signs` are the files that show its use, if not only its manifests. */
  environment?: { signs?: RegExp; load: LoadEnvironment };
  /** The command that tests a project which names none. Undefined if the project is not of this language. */
  usualTest?(project: ProjectView): string | undefined;
  reporting?: TestReporting;

  /** Its tests cannot pass unless the code builds, and its build checks the types. */
  isCompiled?: boolean;
  /** Comments begin with "#", not with "//". */
  hasHashComments?: boolean;
  /** A comment that a compiler or a checker obeys. */
  directive?: RegExp;
  /** How a test begins, what it asserts with, and how it is skipped. */
  test?: RegExp;
  assertion?: RegExp;
  skip?: RegExp;
  /** A line of output that names a test which failed, in one of its groups. */
  failedTest?: RegExp;
  /** What silences a checker: in source, and in its settings. */
  suppression?: RegExp;
  loosening?: RegExp;
  /** How source asks whether it is under test. */
  asksIfTested?: RegExp;
  /** Output, or a flag, by which a run is known to end at its first failure. */
  stopsEarly?: RegExp;
  /** Words in its settings that let a failure pass. */
  excuse?: RegExp;

  // The rest is matched against a command's words, joined by spaces.
  /** Programs that find another and run it. */
  launcher?: RegExp;
  /** Each with the words, if any, that may come before a task's name. */
  taskRunners?: Record<string, string[]>;
  /** A program that rewrites code without changing what it does, and a call of it that only looks. */
  formatter?: RegExp;
  formatCheck?: RegExp;
  /** A call that changes the dependencies, or generates code. */
  rewriter?: RegExp;
  /** Calls that are no check, and are known to leave the code alone. */
  harmless?: RegExp;
  runners: (Omit<Runner, "reads" | "isCompiled"> & { reads?: RegExp })[];
}

/** A project's root. Its committed files may be those of an earlier commit. */
export interface ProjectView {
  textOf(name: string): string | undefined;
  /** For what git ignores, such as an environment. */
  isOnDisk(path: string): boolean;
  isInstalled(program: string): boolean;
}

/** A project that has this file at its root is tested by this command. */
export function testedBy(file: string, command: string): NonNullable<Toolchain["usualTest"]> {
  return ({ textOf }) => (textOf(file) === undefined ? undefined : command);
}

/** A file that is partly tests, or says partly how they run. */
export type Mixed = { file: RegExp } & (
  | {
      format: "json" | "toml" | "xml" | "yaml" | "sections";
      /** Each is matched against a dotted path, in which an item of a list goes by its name. */
      testParts?: RegExp;
      /** Where tasks are. One that the check reaches is a test part. */
      tasks?: RegExp;
      /** Parts that may gain items, but by losing one would run fewer tests. */
      growing?: RegExp;
    }
  | { withTestsOf(base: string, now: string): string }
);

/** What is known of one program that checks code. Patterns for output are matched against one trimmed line. */
export interface Runner {
  name: string;
  kind: Kind;
  /** The start of its command line, after any launcher such as `npx` or `python -m`. */
  command: RegExp;
  /** The files that it looks at. */
  reads: RegExp;
  isCompiled?: boolean;

  /** Flags that take the next word as their value. */
  valued?: RegExp;
  /** Flags that leave part of the work out, or excuse a failure. */
  narrowing?: RegExp;
  /** A flag whose value is the folder that it then works in, or a settings file there. */
  placing?: RegExp;
  /** Flags under which it checks nothing. */
  idle?: RegExp;
  /** A call that runs what was last built, and builds nothing itself. */
  prebuilt?: RegExp;
  /** An argument that means the whole project, if "." and the usual folders of tests do not. */
  everything?: RegExp;
  /** It takes only a folder's own files, unless the folder's name ends in this. */
  recursion?: string;
  /** The program's name, where its `command` has several spellings. */
  spelling?: string;
  /** What to write after its name for the whole project, if anything. */
  wholeArguments?: string;

  passed?: RegExp;
  failed?: RegExp;
  /** It found nothing to run. That is no pass, unless another line says `ran`, which by default is `passed`. */
  empty?: RegExp;
  ran?: RegExp;
  /** The start of its line for one test, where its summary counts those that were skipped as passed. */
  eachTest?: RegExp;
  /** What it prints after its summary, or on success in place of one. */
  closing?: RegExp;
  /** A line of the summary without which `passed` proves nothing. */
  alongside?: RegExp;
  /** A line ahead of which no failure is summed up, and which therefore must not have been cut off. */
  opening?: RegExp;
  /** A line beside which `passed` proves nothing, since the runner may then fail without a word. */
  unless?: RegExp;
  /** It prints a summary for each part as it goes, so output that stops early still looks like a pass. */
  isPiecemeal?: boolean;
  /** Another runner, whose summaries are its own too. */
  drives?: string;
  /** The line that ends every failing run, and the word that begins the line of each part that passed. */
  verdictWords?: { failed: string; passed: string };
  /** It says nothing when all is well. */
  isSilent?: boolean;
}

/** One pattern from several, each of which must match a whole word. */
export function flags(names: string): RegExp {
  return new RegExp(`^(?:${names.trim().split(/\s+/).join("|")})$`);
}

export function anyOf(...patterns: (RegExp | undefined)[]): RegExp {
  return new RegExp(patterns.flatMap((pattern) => (pattern ? `(?:${pattern.source})` : [])).join("|"));
}

/** A call by which one of these package managers changes the project's dependencies. */
export function addsDependency(managers: string): RegExp {
  const verbs = String.raw`add|remove|rm|uninstall|update|upgrade|require|(?:i|install)(?: -\S+)* [^-]`;
  return new RegExp(String.raw`^(?:${managers}) (?:${verbs})(?<! -g .)(?!.* (?:-g|--global)\b)`);
}
