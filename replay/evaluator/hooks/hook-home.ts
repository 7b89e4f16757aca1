// A private home for a replayed hook, with what it needs to start and nothing through which it could write to the user's.

import { constants, existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { cloneEntry, cloneIgnoredFile } from "../../project/copy/clone.ts";
import { inventoryOf } from "../../project/copy/ignored.ts";
import { Mirror } from "../../project/copy/mirror.ts";
import { type Move, Moves } from "../../project/copy/moves.ts";
import { removeFolder } from "../../project/copy/scratch.ts";
import { isInside, mayAccess, realPathOf, statsOf } from "../../project/disk.ts";
import { markOf } from "../../project/process-group.ts";
import type { Variables } from "../../toolchains/environment.ts";
import { claudeConfigFolder } from "../../transcripts/clients/claude-code.ts";
import { filesIn, homeFolder } from "../../transcripts/find.ts";
import { orUndefined } from "../../wording/user-error.ts";
import type { HookFile } from "./stop-hooks.ts";
import { wordsOfHook } from "./stop-hooks.ts";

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
/** These would lead a hook's state out of its private home, or to the session from which we were started. */
const LEADS_OUT =
  /^(?:XDG_(?:CONFIG|STATE|CACHE|DATA)_HOME|GOAL_TS_STATE_DIR|CLAUDE_ENV_FILE|CLAUDE_CODE_MESSAGING_\w+)$/;
const MAX_SCRIPT_BYTES = 200_000;

export interface HookPlace {
  /** The real project's root, and its copy. */
  root: Move;
  /** Leads from the real project, home and plugin to their copies. */
  moves: Moves;
  /** The private folder of Claude Code's settings and sessions. */
  config: string;
  env: Variables;
}

export interface CopiedProject {
  root: Move;
  moves: Move[];
  env: Variables;
  mirror: Mirror;
}

export interface HookHome {
  /** The hooks that it was made for. */
  file: HookFile;
  place: HookPlace;
  mirror: Mirror;
}

interface HomePlaces {
  home: string;
  /** Claude Code's settings. */
  config: string;
  moves: Moves;
  /** The folders that are being copied anyway. */
  isCopied(path: string): boolean;
}

/** Makes it in `scratch`, beside the project's copy, in place of any earlier one. */
export function makeHome(file: HookFile, project: CopiedProject, scratch: string): HookHome {
  const user = join(scratch, "user");
  const [root] = project.root;
  const [home, config] = [homeFolder(), claudeConfigFolder()];
  const isCopied = (path: string): boolean => isInside(path, scratch) || (root !== home && isInside(path, root));
  const plugin = file.pluginRoot && !isCopied(file.pluginRoot) ? [file.pluginRoot] : [];
  const ownConfig = join(user, "home/.claude");
  const outside: Move[] = [
    [config, ownConfig],
    [home, join(user, "home")],
    [realPathOf(home), join(user, "home")],
    ...plugin
      .filter((each) => !isInside(each, realPathOf(home)))
      .map((each): Move => [each, join(user, "plugin", basename(each))]),
  ];
  const moves = new Moves([...outside, ...project.moves, [scratch, scratch]]);
  removeFolder(user);
  for (const name of ["home", "tmp", "data"]) mkdirSync(join(user, name), { recursive: true });
  fillHome({ home, config, moves, isCopied }, textsOf(file), plugin);

  const inherited = Object.entries(project.env).map(([name, value]) => [
    name,
    LEADS_OUT.test(name) ? undefined : value,
  ]);
  const settings = Object.entries(file.env).map(([name, value]) => [name, moves.inText(value)]);
  const env: Variables = {
    ...Object.fromEntries([...inherited, ...settings]),
    ...markOf(scratch),
    HOME: join(user, "home"),
    TMPDIR: join(user, "tmp"),
    CLAUDECODE: "1",
    CLAUDE_CONFIG_DIR: ownConfig,
    CLAUDE_PLUGIN_ROOT: file.pluginRoot && moves.ofPath(file.pluginRoot),
    CLAUDE_PLUGIN_DATA: join(user, "data"),
  };

  const back = new Moves(outside.map(([from, to]) => [to, from]));
  const restore = (path: string): void => cloneEntry(realPathOf(back.ofPath(path) ?? path), path, moves);
  const mirror = new Mirror([user], join(scratch, "user-clock"), restore);
  return { file, mirror, place: { root: project.root, moves, config: ownConfig, env } };
}

/** The hooks' commands, and the text of each small file that a word of one names. */
function textsOf({ hooks, project, pluginRoot = project }: HookFile): string[] {
  const commands = hooks.flatMap((hook) => (hook.type === "command" ? wordsOfHook(hook) : []));
  const words = commands.flatMap((command) => command.match(/[\w./-]+/g) ?? []);
  const scripts = words.flatMap((word) => {
    const path = [word, join(project, word), join(pluginRoot, word)].find((each) => statsOf(each)?.isFile());
    return path && (statsOf(path)?.size ?? 0) < MAX_SCRIPT_BYTES ? (textIfAny(path) ?? []) : [];
  });
  return [...commands, ...scripts];
}

/** Fills the home that `moves` leads to, with what `texts` name and with the `folders` that are certainly needed. */
function fillHome(places: HomePlaces, texts: string[], folders: string[]): void {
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
