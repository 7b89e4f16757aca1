// The checks that a project names: in goal.config.yaml, in its manifests, or in its workflows.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parse } from "yaml";
import { asObject, asObjects, asString, type JsonObject } from "../files/json.ts";
import { textIfAny } from "../files/read-text.ts";
import { isWhole, kindOf } from "../ledger/checks.ts";
import { stepsOfProof, tryParseProof } from "../ledger/proof.ts";
import { isPartByName } from "../ledger/tasks.ts";
import type { Check } from "../project/check.ts";
import { namesIn } from "../project/disk.ts";
import { findProjectFile, projectRoot } from "../project/identity.ts";
import { isInstalled } from "../project/process-group.ts";
import { loadProjectFile, type ProjectCheck } from "../project/project-file.ts";
import { commandOf } from "../project/usual-checks.ts";
import { TOOLCHAINS } from "../toolchains/table.ts";
import { KINDS, type Kind, type ProjectView } from "../toolchains/toolchain.ts";
import { orUndefined } from "../wording/user-error.ts";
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

/** The checks that the project's workflows run on a push or a pull request, at its root. */
export function checksInWorkflows(root: string): ProjectCheck[] {
  const folder = join(root, ".github/workflows");
  const names = namesIn(folder).filter((name) => /\.ya?ml$/.test(name));
  const workflows = names.map((name) => asObject(orUndefined(() => parse(textIfAny(join(folder, name)) ?? ""))));
  const isOnChange = ({ on }: JsonObject): boolean =>
    /"pull_request|"push"(?!:\{"tags")/.test(JSON.stringify(on) ?? "");
  const isAtRoot = (part: JsonObject): boolean =>
    !part["working-directory"] && !asObject(asObject(part.defaults).run)["working-directory"];
  return workflows
    .filter((each) => isOnChange(each) && isAtRoot(each))
    .flatMap(({ jobs }) => Object.values(asObject(jobs)).map(asObject).filter(isAtRoot))
    .flatMap(({ steps }) => asObjects(steps).filter(isAtRoot))
    .flatMap(({ run }) => (/\bcd /.test(asString(run)) ? [] : asString(run).split(/\n|&&/)))
    .flatMap((line) => {
      const proof = /[$\\]/.test(line) ? undefined : tryParseProof(line.trim());
      const { invocation } = (proof && stepsOfProof(proof)[0]) ?? {};
      const kind =
        invocation && isWhole(invocation) && !(invocation.task && isPartByName(invocation.task)) && kindOf(invocation);
      return kind ? [{ kind, command: commandOf(invocation) }] : [];
    });
}
