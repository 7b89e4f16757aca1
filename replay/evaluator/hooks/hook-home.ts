// A private home for a replayed hook, with what it needs to start and nothing through which it could write to the user's.

import { constants, existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { cloneIgnoredFile } from "../../project/copy/clone.ts";
import { inventoryOf } from "../../project/copy/ignored.ts";
import type { Moves } from "../../project/copy/moves.ts";
import { isInside, mayAccess, orUndefined, realPathOf, statsOf } from "../../project/disk.ts";
import { filesIn } from "../../transcripts/find.ts";

/** Installed programs and their downloads. These are linked, since they are large and hold no hook's state. */
const TOOLS = [
  ...[
    ".nvm",
    ".npm",
    ".bun",
    ".deno",
    ".volta",
    ".fnm",
    ".pyenv",
    ".rbenv",
    ".cargo",
    ".rustup",
    ".asdf",
    ".sdkman",
    "go",
  ],
  ...[".local/bin", ".local/lib", ".local/pipx", ".cache/uv", ".cache/go-build", ".cache/node"],
  ...["uv", "mise", "fnm", "pnpm", "pipx"].map((name) => `.local/share/${name}`),
];
/** The settings of shells, git and package managers. These are copied. */
const SETTINGS = [
  ...[".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".gitconfig", ".npmrc", ".tool-versions"],
  ...["git", "uv", "mise"].map((name) => `.config/${name}`),
];
/** The client's own records and credentials, which no hook is started from. */
const OF_THE_CLIENT =
  /^(?:projects|\.credentials\.json|history\.jsonl|file-history|debug|todos|shell-snapshots|backups)$/;
const MAX_SCRIPT_BYTES = 200_000;

export interface HomePlaces {
  home: string;
  /** Claude Code's settings. */
  config: string;
  moves: Moves;
  /** The folders that are being copied anyway. */
  isCopied(path: string): boolean;
}

/** Fills the home that `moves` leads to. `texts` are the hook's commands, and `folders` those that it certainly needs. */
export function fillHome(places: HomePlaces, texts: string[], folders: string[]): void {
  const { home, config, moves } = places;
  const placed = (path: string): string => moves.ofPath(path) ?? path;
  mkdirSync(placed(config), { recursive: true });
  for (const path of TOOLS.map((name) => join(home, name)).filter(existsSync)) {
    mkdirSync(dirname(placed(path)), { recursive: true });
    symlinkSync(path, placed(path));
  }
  const ofClient = filesIn(config).filter((path) => !OF_THE_CLIENT.test(basename(path)));
  for (const path of [...SETTINGS.map((name) => join(home, name)), ...ofClient, ...folders]) copyIfSmall(path, places);

  // A script's neighbours are its modules and its data.
  for (const path of pathsNamedIn(texts, home)) {
    const isAlone = dirname(path) === home || statSync(path).isDirectory();
    if ((!isAlone && copyIfSmall(dirname(path), places)) || statsOf(placed(path))) continue;
    if (basename(dirname(path)) !== "bin" || !mayAccess(path, constants.X_OK)) copyIfSmall(path, places);
    else {
      // A program of a large installation, such as conda's, finds the rest of it by its own real path.
      mkdirSync(dirname(placed(path)), { recursive: true });
      symlinkSync(path, placed(path));
    }
  }
}

/** The files of the home that these texts name, and those that the small ones among them name in turn. */
function pathsNamedIn(texts: string[], home: string): string[] {
  const pending = [...texts];
  const found = new Set<string>();
  for (const text of pending) {
    const spelt = text.replaceAll(`${home}/`, "~/").replace(/\$(?:HOME|\{HOME\})"?\//g, "~/");
    for (const path of (spelt.match(/(?<=~\/)[\w.@+/-]+/g) ?? []).map((each) => join(home, each).replace(/\/$/, ""))) {
      const stats = isInside(path, home) && path !== home && !found.has(path) && orUndefined(() => statSync(path));
      if (stats) found.add(path);
      if (stats && stats.size < MAX_SCRIPT_BYTES && mayAccess(path, constants.R_OK))
        pending.push(textIfAny(path) ?? "");
    }
  }
  return [...found];
}

/** Returns whether the private home now has it. A link is followed, so that a write cannot be. */
function copyIfSmall(path: string, places: HomePlaces): boolean {
  const { moves, isCopied } = places;
  const target = moves.ofPath(path);
  if (!target || isCopied(path)) return true;
  const real = realPathOf(path);
  const { folders, files, links, dependencies, leftOut } = inventoryOf(dirname(real), [basename(real)], () => false);
  const below = (each: string): string => each.slice(basename(real).length).replace(/\/$/, "");
  const targetOf = (each: string): string => target + below(each);
  const isFree = (each: string): boolean =>
    !isCopied(path + below(each)) && !statsOf(targetOf(each)) && realPathOf(targetOf(each)) === targetOf(each);
  for (const folder of folders.filter(isFree)) mkdirSync(targetOf(folder), { recursive: true });
  for (const each of [...files, ...links, ...dependencies].filter(isFree)) {
    const source = path + below(each);
    if (!mayAccess(source, constants.R_OK)) continue;
    mkdirSync(dirname(targetOf(each)), { recursive: true });
    if (dependencies.includes(each)) symlinkSync(source, targetOf(each));
    else if (statSync(source).isFile()) cloneIgnoredFile(source, targetOf(each), moves);
    else if (!isInside(dirname(source), realPathOf(source))) copyIfSmall(source, places);
  }
  return leftOut.length === 0;
}
