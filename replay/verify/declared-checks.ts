// The checks that a project names: in goal.config.yaml, or else in its manifests.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { textIfAny } from "../files/read-text.ts";
import { kindOf } from "../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../ledger/proof.ts";
import type { Check } from "../project/check.ts";
import { findProjectFile, projectRoot } from "../project/identity.ts";
import { isInstalled } from "../project/process-group.ts";
import { loadProjectFile, type ProjectCheck } from "../project/project-file.ts";
import { TOOLCHAINS } from "../toolchains/table.ts";
import { KINDS, type Kind, type ProjectView } from "../toolchains/toolchain.ts";
import type { Base } from "./base.ts";
import { tasksIn } from "./mixed.ts";

const TASK_NAMES: Record<Kind, string[]> = {
  test: ["test"],
  lint: ["lint"],
  types: ["typecheck", "type-check"],
  build: [],
};
/** The first whose file is there runs a package.json's scripts. */
const PACKAGE_MANAGERS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const TASK_FILES = { "mise.toml": "mise run", Makefile: "make", justfile: "just", "Taskfile.yml": "task" };

/** Each task of the project's root, with the command that runs it. */
export function tasksOfProject(textOf: ProjectView["textOf"]): { name: string; command: string }[] {
  const [, manager = "npm"] = Object.entries(PACKAGE_MANAGERS).find(([name]) => textOf(name) !== undefined) ?? [];
  return Object.entries({ "package.json": `${manager} run`, ...TASK_FILES }).flatMap(([name, runner]) =>
    tasksIn(name, textOf(name) ?? "")
      .filter(({ text }) => !text.includes("no test specified"))
      .map((task) => ({
        name: task.name,
        command: `${runner} ${task.name}`.replace(/^(npm|pnpm|yarn) run test$/, "$1 test"),
      })),
  );
}

export function checksInManifests(
  root: string,
  textOf = (name: string) => textIfAny(join(root, name)),
): ProjectCheck[] {
  const tasks = tasksOfProject(textOf);
  const project: ProjectView = {
    textOf,
    isOnDisk: (path) => existsSync(join(root, path)),
    isInstalled: (program) => isInstalled(program, root),
  };
  const usual = TOOLCHAINS.map(({ usualTest }) => usualTest?.(project)).find(Boolean);
  return KINDS.flatMap((kind) => {
    const command =
      tasks.find(({ name }) => TASK_NAMES[kind].includes(name))?.command ?? (kind === "test" ? usual : undefined);
    return command ? [{ kind, command }] : [];
  });
}

/**
 * The checks of a project for which the user has named none. With a `base` they are its own, so that no edit lifts one.
 * Of a manifest's checks, only the tests are taken: nobody has said that the others pass.
 */
export function usualChecks(cwd: string, base?: Base): Check[] {
  const { file, folder = "" } = base?.project ?? {};
  if (file?.checks?.length) return file.checks.map(({ command, kind }) => ({ command, kind, folder }));
  const onDisk = checksOnDisk(cwd);
  if (onDisk.length > 0) return onDisk;
  const textOf = base && ((name: string) => (base.files.has(name) ? base.textsOf([name]).join() : undefined));
  const named = checksInManifests(projectRoot(cwd), textOf);
  return named.filter(({ kind }) => kind === "test").map((check) => ({ ...check, folder: "" }));
}

/** Those of the goal.config.yaml that is on the disk. */
export function checksOnDisk(cwd: string): Check[] {
  const [root, path] = [projectRoot(cwd), findProjectFile(realpathSync(cwd))];
  const { checks = [] } = path ? loadProjectFile(path) : {};
  return checks.map(({ command, kind }) => ({ command, kind, folder: relative(root, dirname(path ?? root)) }));
}

export interface CheckStep {
  command: string;
  kind: Kind | undefined;
}

/** The commands that a check runs one after another, through shell scripts and those of its package.json. */
export function stepsOfCheck({ command, folder }: Check, root: string): CheckStep[] {
  const scripts = tasksIn("package.json", textIfAny(join(root, folder, "package.json")) ?? "");
  const stepsOf = (line: string, open: string[]): CheckStep[] =>
    line.split("&&").flatMap((part) => {
      const [, called] = /^\s*(?:(?:npm|pnpm|yarn)(?: run)?|bun run) ([\w:-]+)/.exec(part) ?? [];
      const own = scripts.filter(({ name }) => [called, `post${called}`].includes(name) && !open.includes(name));
      if (own.length > 0) return own.flatMap(({ name, text }) => stepsOf(text, [...open, name]));
      const [, path = ""] = /^\s*(?:(?:ba)?sh +)?([\w./-]+\.sh)\b/.exec(part) ?? [];
      const script = path && !open.includes(path) && textIfAny(join(root, folder, path));
      if (script) return stepsOf(script.replace(/^\s*(?:#.*)?\n|\s+$/gm, "").replaceAll("\n", " && "), [...open, path]);
      const proof = tryParseProof(part.trim());
      const [step] = proof ? stepsOfProof(proof) : [];
      return [{ command: part.trim(), kind: step && kindOf(step.invocation) }];
    });
  return stepsOf(command, []);
}
