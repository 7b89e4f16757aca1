// A private Python environment for a copy, so that an install there never points the user's own at it.

import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { parseJson, stringsIn } from "../files/json.ts";
import { readBytes } from "../files/outputs.ts";
import { textIfAny } from "../files/read-text.ts";
import { askProgram } from "./ask-program.ts";
import type { NewCopy, Site } from "./environment.ts";

/** By its lock file, each tool that keeps the project's environment somewhere of its own, and how to ask it where. */
const MANAGERS = { "poetry.lock": ["poetry", "env", "info", "--path"], "Pipfile.lock": ["pipenv", "--venv"] };
/** The files by which an editable install leads to its source. */
const POINTER = /\.(?:pth|egg-link)$|^_+editable.*\.py$/;
const DESCRIBE = `
import json, site, sys, sysconfig
print(json.dumps({
  "prefix": sys.prefix,
  "library": sysconfig.get_path("stdlib"),
  "packages": site.getsitepackages() + [site.getusersitepackages()],
  "scripts": [sysconfig.get_path("scripts"), site.getuserbase() + "/bin"],
}))`;

interface Interpreter {
  prefix: string;
  /** The folder of the standard library. */
  library: string;
  packages: string[];
  scripts: string[];
}

/** An environment inside the project is copied with the other dependencies. This sees to those outside it. */
export async function isolate(site: Site, target: NewCopy): Promise<Record<string, string>> {
  const { root, folders, env } = site;
  const packaged = folders.filter((folder) => isPackage(join(root, folder)));
  // By default uv installs hard links to its cache, which the checkout's environment shares.
  const variables: Record<string, string> = { UV_LINK_MODE: "copy" };
  // An install that is not editable holds the code as it once was, so the copy's own comes first.
  const interpreter = interpreterOf(site);
  const sources = packaged
    .map((each) => sourceIn(each, site))
    .filter((each) => !hidesLibrary(join(root, each), interpreter));
  if (sources.length > 0) variables.PYTHONPATH = sources.map((each) => join(target.copy, each)).join(":");

  const managed = managedEnvironment(site);
  for (const folder of environmentsOf(site, interpreter, managed).filter((each) => !each.startsWith(`${root}/`))) {
    const adopted = await target.adopt(folder);
    if (folder === managed) Object.assign(variables, { VIRTUAL_ENV: adopted, PATH: join(adopted, "bin") });
  }
  if (isAbsolute(env.UV_PROJECT_ENVIRONMENT ?? "") && !existsSync(env.UV_PROJECT_ENVIRONMENT ?? "")) {
    variables.UV_PROJECT_ENVIRONMENT = join(target.own, "uv");
  }
  const overlay = interpreter && !managed && !isVirtual(interpreter.prefix) && overlayOn(interpreter, site, target);
  if (overlay) Object.assign(variables, { PATH: join(overlay, "bin") }, env.CONDA_PREFIX && { VIRTUAL_ENV: overlay });
  return variables;
}

export function borrows(site: Site, isOthers: (path: string) => boolean): boolean {
  const interpreter = interpreterOf(site);
  const local = site.folders.flatMap((folder) => [".venv", "venv"].map((name) => join(site.root, folder, name)));
  const environments = [...environmentsOf(site, interpreter, managedEnvironment(site)), ...local];
  const pointers = [...environments.flatMap(packageFoldersOf), ...(interpreter?.packages ?? [])].flatMap(pointersIn);
  const named = pointers.flatMap((path) => textIfAny(path)?.match(/\/[^\n"']+/g) ?? []);
  const leadsToSource = (path: string): boolean => !/\/site-packages\b/.test(path) && isOthers(path);
  return [...named, ...(site.env.PYTHONPATH?.split(":") ?? []).filter(isAbsolute)].some(leadsToSource);
}

/**
 * The system's Python, or conda's, is too large to copy. A new environment on top of it sees its packages and takes
 * every install. It gets the commands too, since each names its interpreter, and the editable installs, led to the copy.
 */
function overlayOn({ packages, scripts }: Interpreter, site: Site, { own, moved }: NewCopy): string | undefined {
  const overlay = join(own, "python");
  askProgram(["python3", "-m", "venv", "--system-site-packages", "--without-pip", overlay], site);
  const [ownPackages] = packageFoldersOf(overlay);
  if (!ownPackages) return undefined;
  for (const path of scripts.flatMap(filesIn)) {
    const target = join(overlay, "bin", basename(path));
    if (existsSync(target) || !/^#!.*\/python[\d.]*\n/.test(readBytes(path, 0, 500))) continue;
    writeFileSync(target, `${textIfAny(path)}`.replace(/.*/, `#!${overlay}/bin/python`), { mode: 0o755 });
  }
  for (const path of packages.flatMap(pointersIn)) {
    const text = `${textIfAny(path)}`;
    // The finder of an editable install is started by a .pth file that names no path.
    const isFinder = basename(path).startsWith("__editable__") && text.startsWith("import");
    if (moved(text) !== text || isFinder) writeFileSync(join(ownPackages, basename(path)), moved(text));
  }
  return overlay;
}

function environmentsOf({ env }: Site, interpreter: Interpreter | undefined, managed: string | undefined): string[] {
  const named = [env.VIRTUAL_ENV, env.UV_PROJECT_ENVIRONMENT, interpreter?.prefix, managed];
  return [...new Set(named.filter((each) => each !== undefined && isAbsolute(each) && isVirtual(each)))] as string[];
}

function managedEnvironment(site: Site): string | undefined {
  const [, command] = Object.entries(MANAGERS).find(([lock]) => existsSync(join(site.root, lock))) ?? [];
  const folder = command && askProgram(command, site);
  return folder && !folder.startsWith(`${site.root}/`) && isVirtual(folder) ? folder : undefined;
}

function interpreterOf(site: Site): Interpreter | undefined {
  // With -I, no module of the project stands in for one of Python's.
  const described = parseJson(askProgram(["python3", "-I", "-B", "-c", DESCRIBE], site));
  return stringsIn(described).length > 0 ? (described as Interpreter) : undefined;
}

function isVirtual(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

function isPackage(folder: string): boolean {
  return ["pyproject.toml", "setup.py", "setup.cfg"].some((name) => existsSync(join(folder, name)));
}

/** The folder that a project's modules are imported from. `src` is not, where it is itself the package. */
function sourceIn(folder: string, site: Site): string {
  const source = join(folder, "src");
  if (!existsSync(join(site.root, source)) || existsSync(join(site.root, source, "__init__.py"))) return folder;
  const importsSrc = ["git", "grep", "-lE", "^ *(from|import) src([. ]|$)", "--", join(folder, "*.py")];
  return askProgram(importsSrc, site) ? folder : source;
}

/** PYTHONPATH comes before the standard library, so a `types.py` on it stops Python from starting. */
function hidesLibrary(folder: string, interpreter: Interpreter | undefined): boolean {
  const modules = readdirSync(folder).filter(
    (name) => name.endsWith(".py") || existsSync(join(folder, name, "__init__.py")),
  );
  // Nothing imports the library's own tests.
  const names = modules.map((name) => name.replace(/\.py$/, "")).filter((name) => name !== "test");
  const library = interpreter?.library;
  return names.some((name) => library && [name, `${name}.py`].some((each) => existsSync(join(library, each))));
}

function packageFoldersOf(environment: string): string[] {
  const lib = join(environment, "lib");
  return existsSync(lib) ? readdirSync(lib).map((version) => join(lib, version, "site-packages")) : [];
}

function pointersIn(folder: string): string[] {
  return filesIn(folder).filter((path) => POINTER.test(basename(path)));
}

function filesIn(folder: string): string[] {
  const paths = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}
