// A repository for a copy, in which git answers as it does at home, and nothing that it writes reaches home.

import { appendFileSync, cpSync, existsSync, linkSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { filesUnder } from "../disk.ts";
import { git, tryGit } from "../git.ts";
import { cloneEntry, cloneFile } from "./clone.ts";
import type { Moves } from "./moves.ts";

/** Nobody is there to mend what a hook refuses, or to type a passphrase. */
export const UNATTENDED = ["-c", "core.hooksPath=/dev/null", "-c", "commit.gpgsign=false"];

/** These say where a repository is and how it is stored, or name settings that are listed themselves. */
const SETTING_OF_THE_PLACE =
  /^(?:core\.(?:repositoryformatversion|bare|worktree|fsmonitor|ignorecase|ignorestat)$|extensions\.|include(?:if)?\.)/;
const KEPT_FILES = ["shallow", "info/exclude", "info/attributes", "info/sparse-checkout"];

/**
 * Its branches, tags, settings and hooks begin as the original's, and its stash is empty.
 * A `brief` one borrows the original's objects, and gets a copy of its index. A `lasting` one has hard links to the
 * objects, as a local clone does, so that no `git gc` at home takes any away. It has no index yet.
 */
export function giveRepository(root: string, copy: string, moves: Moves, life: "brief" | "lasting"): void {
  const head = existsSync(join(root, ".git")) ? tryGit(root, "rev-parse", "--verify", "HEAD") : undefined;
  if (!head) return;
  const names = ["objects", "index", ...KEPT_FILES];
  const listed = git(root, ["rev-parse", ...names.flatMap((name) => ["--git-path", name])]).split("\n");
  const theirs = (name: string): string => resolve(root, listed[names.indexOf(name)] ?? "");
  const own = (name: string): string => join(copy, ".git", name);
  const env = { GIT_DEFAULT_REF_FORMAT: "files" };
  mkdirSync(copy, { recursive: true });
  git(copy, ["init", "--quiet", "--template=", `--object-format=${head.length > 40 ? "sha256" : "sha1"}`], { env });

  const objects = theirs("objects");
  const common = dirname(objects);
  copyRefs(root, own(""), head);
  for (const name of KEPT_FILES.filter((each) => existsSync(theirs(each)))) {
    cpSync(theirs(name), own(name), { dereference: true });
  }
  copyHooks(join(common, "hooks"), own("hooks"), moves);
  appendFileSync(own("config"), settingsFor(root, copy, moves));

  const borrowed = life === "brief" ? [objects] : alternatesOf(objects);
  mkdirSync(own("objects/info"), { recursive: true });
  if (borrowed.length > 0) writeFileSync(own("objects/info/alternates"), `${borrowed.join("\n")}\n`);
  if (life === "brief") copyIndex(theirs("index"), own(""));
  else for (const store of ["objects", "lfs/objects"]) linkObjects(join(common, store), own(store));
}

function copyRefs(root: string, folder: string, head: string): void {
  const refs = git(root, ["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]).split("\n").filter(Boolean);
  const packed: string[] = [];
  for (const [object, name = "", target] of refs.map((line) => line.split(" "))) {
    if (target) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), `ref: ${target}\n`);
    } else if (name !== "refs/stash") packed.push(`${object} ${name}\n`);
  }
  writeFileSync(join(folder, "packed-refs"), packed.join(""));
  const branch = tryGit(root, "symbolic-ref", "HEAD");
  writeFileSync(join(folder, "HEAD"), branch ? `ref: ${branch}\n` : `${head}\n`);
}

/** Most of a split index is in another file beside it. */
function copyIndex(index: string, folder: string): void {
  const parts = readdirSync(dirname(index)).filter((name) => name === "index" || name.startsWith("sharedindex."));
  for (const name of parts) cpSync(join(dirname(index), name), join(folder, name), { dereference: true });
}

function copyHooks(from: string, to: string, moves: Moves): void {
  for (const name of filesUnder(from, "", Infinity, (path) => path.endsWith(".sample")) ?? []) {
    mkdirSync(dirname(join(to, name)), { recursive: true });
    cloneEntry(join(from, name), join(to, name), moves);
  }
}

/** Every setting that git has at home and would lack in the copy, such as one that an `includeIf` gives by folder. */
function settingsFor(root: string, copy: string, moves: Moves): string {
  const settingsIn = (cwd: string): { scope: string; setting: string }[] =>
    [...git(cwd, ["config", "--list", "--show-scope", "-z"]).matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(
      ([, scope = "", setting = ""]) => ({ scope, setting }),
    );
  const present = settingsIn(copy).map(({ scope, setting }) => scope + setting);
  const lacking = settingsIn(root).filter(({ scope, setting }) => !present.includes(scope + setting));
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return lacking
    .map(({ setting }) => {
      const [, key = "", value = "true"] = /^(.*)(?:\n([\s\S]*))?$/.exec(setting) ?? [];
      if (SETTING_OF_THE_PLACE.test(key)) return "";
      const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/.exec(key) ?? [];
      const isRelativeRemote = section === "remote" && name?.endsWith("url") && value.startsWith("../");
      const moved = isRelativeRemote ? resolve(root, value) : moves.inText(value);
      const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
      return `[${heading}]\n\t${name} = ${quoted(moved)}\n`;
    })
    .join("");
}

function alternatesOf(objects: string): string[] {
  const lines = textIfAny(join(objects, "info/alternates"))?.split("\n") ?? [];
  return lines.filter(Boolean).map((line) => resolve(objects, line));
}

/** Gives one store the objects of another. Git and LFS never change an object's file, so the two may share it. */
export function linkObjects(from: string, to: string): void {
  const isNoObject = (path: string): boolean => /^info\/|(?:^|\/)\.?tmp|multi-pack-index/.test(path);
  for (const path of filesUnder(from, "", Infinity, isNoObject) ?? []) {
    const [source, target] = [join(from, path), join(to, path)];
    if (existsSync(target)) continue;
    mkdirSync(dirname(target), { recursive: true });
    orUndefined(() => linkSync(source, target));
    // A link cannot cross file systems.
    if (!existsSync(target)) cloneFile(source, target);
  }
}

/** The submodules that the index of `root` names, each with its commit. */
export function submodulesOf(root: string): { path: string; commit: string }[] {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const entries = (tryGit(root, "ls-files", "--stage", "-z") ?? "").matchAll(/(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g);
  return [...entries].map(([, commit = "", path = ""]) => ({ path, commit }));
}

/** The submodules that are checked out, the innermost first, and then the project itself as "". */
export function repositoriesIn(root: string): string[] {
  const inner = submodulesOf(root)
    .filter(({ path }) => existsSync(join(root, path, ".git")))
    .flatMap(({ path }) => repositoriesIn(join(root, path)).map((prefix) => `${path}/${prefix}`));
  return [...inner, ""];
}

/** Fills a new worktree's submodules from those of the checkout, so that no network is needed. */
export function checkOutSubmodules(root: string, copy: string, moves: Moves): void {
  for (const { path, commit } of submodulesOf(copy)) {
    const [from, to] = [join(root, path), join(copy, path)];
    if (!existsSync(join(from, ".git")) || existsSync(join(to, ".git"))) continue;
    giveRepository(from, to, moves, "lasting");
    git(to, [...UNATTENDED, "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit]);
    checkOutSubmodules(from, to, moves);
  }
}
