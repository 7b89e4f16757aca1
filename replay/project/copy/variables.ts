// The environment of a copy: no variable leads back to the checkout, or to a folder that the checkout's tools share.

import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import process from "node:process";
import type { LoadEnvironment, Site, Variables } from "../../toolchains/environment.ts";
import { isTestFile } from "../../toolchains/files.ts";
import { TOOLCHAINS } from "../../toolchains/table.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { isInside, statsOf } from "../disk.ts";
import { worktreesOf } from "../git.ts";
import { cloneFolders } from "./clone.ts";
import { type Move, Moves } from "./moves.ts";

/** Such as CARGO_TARGET_DIR and MIX_BUILD_ROOT. */
const BUILD_VARIABLE = /_(?:TARGET|BUILD|OUT|OUTPUT)_?(?:DIR|ROOT|PATH)$/;

/** All that is needed to work out a copy's variables again. It holds none of the user's own, which may be keys. */
export interface Isolation {
  moves: Move[];
  added: Record<string, string>;
}

interface Places {
  root: string;
  copy: string;
  /** A folder beside the copy, for its private environments. */
  own: string;
  /** The project's files, from its root. */
  paths: string[];
  env: Variables;
  signal?: AbortSignal;
}

/** Makes a private one of each environment and build folder that the checkout keeps outside itself. */
export async function isolateCopy(
  { root, copy, own, paths, env, signal }: Places,
  checkouts: Move[],
): Promise<Isolation> {
  const moves = [...checkouts];
  const added: Isolation["added"] = {};
  const adopt = async (folder: string): Promise<string> => {
    const to = join(own, `environment-${moves.length}`);
    const real = realpathSync(folder);
    moves.push([folder, to], [real, to]);
    await cloneFolders([[real, to]], new Moves(moves), signal);
    return to;
  };
  for (const name of sharedBuildVariables(root, env)) added[name] = join(own, name.toLowerCase());
  for (const { load, site } of sitesOf(root, paths, env)) {
    const moved = (text: string): string => new Moves(moves).inText(text);
    Object.assign(added, await (await load()).isolate(site, { copy, own, adopt, moved }));
  }
  return { moves, added };
}

export function variablesOf({ moves, added }: Isolation, env: Variables = process.env): Variables {
  const moved = new Moves(moves);
  const variables: Variables = {};
  for (const [name, value] of Object.entries(env)) {
    variables[name] = value && moved.inText(value);
  }
  for (const [name, value] of Object.entries(added)) {
    const isSearchPath = /^[A-Z]*PATH$/.test(name);
    const parts = name === "PATH" ? [value, variables[name]] : [variables[name], value];
    variables[name] = isSearchPath ? parts.filter(Boolean).join(":") : value;
  }
  return variables;
}

/**
 * Whether a check in this worktree could load the code of another, as it does through an editable install, a shared
 * build folder, or installed packages that are the other's.
 */
export async function borrowsCode(root: string, paths: string[], env: Variables): Promise<boolean> {
  const worktrees = worktreesOf(root);
  if (worktrees.length === 1) return false;
  const ownerOf = (path: string): string | undefined =>
    worktrees.filter((each) => isInside(path, each)).sort((a, b) => b.length - a.length)[0];
  const isOthers = (path: string): boolean => (ownerOf(orUndefined(() => realpathSync(path)) ?? path) ?? root) !== root;

  const packages = ["node_modules", "vendor"].map((name) => join(root, name));
  if (packages.some((folder) => statsOf(folder)?.isSymbolicLink() && isOthers(folder))) return true;
  if (packagesAbove(root, worktrees)) return true;
  if (sharedBuildVariables(root, env).length > 0) return true;
  for (const { load, site } of sitesOf(root, paths, env)) if ((await load()).borrows?.(site, isOthers)) return true;
  return false;
}

/** Node finds the packages of a checkout from a worktree inside it that has none of its own. */
export function packagesAbove(root: string, worktrees: string[]): string | undefined {
  if (existsSync(join(root, "node_modules"))) return undefined;
  return worktrees.find((each) => each !== root && isInside(root, each) && existsSync(join(each, "node_modules")));
}

function sharedBuildVariables(root: string, env: Variables): string[] {
  const isShared = (value = ""): boolean => (isAbsolute(value) || value.startsWith("..")) && !isInside(value, root);
  return Object.keys(env).filter((name) => BUILD_VARIABLE.test(name) && isShared(env[name]));
}

/** The languages that the project has a manifest of, and that keep an environment. */
function sitesOf(root: string, paths: string[], env: Variables): { load: LoadEnvironment; site: Site }[] {
  return TOOLCHAINS.flatMap(({ manifests, environment }) => {
    if (!environment) return [];
    const files = paths.filter((path) => (environment.signs ?? manifests)?.test(path) && !isTestFile(path));
    const folders = [...new Set(files.map(dirname))];
    return folders.length > 0 ? [{ load: environment.load, site: { root, folders, env } }] : [];
  });
}
