// The place in which a command hook is replayed: a copy of the project, with a home and a temporary folder of its own.
// One copy serves every session, one after another, and is put back as it was in between.

import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import { textIfAny } from "../../files/read-text.ts";
import { cloneEntry, cloneFile } from "../../project/copy/clone.ts";
import { copyWorkTree, type Original, privateFolderOf } from "../../project/copy/copy.ts";
import { ignoredIn } from "../../project/copy/ignored.ts";
import { Mirror } from "../../project/copy/mirror.ts";
import { type Move, Moves } from "../../project/copy/moves.ts";
import { giveRepository, repositoriesIn } from "../../project/copy/repository.ts";
import { openScratch, removeFolder } from "../../project/copy/scratch.ts";
import { variablesOf } from "../../project/copy/variables.ts";
import { filesUnder, foldersOf, isInside, realPathOf, statsOf } from "../../project/disk.ts";
import { git, projectFilesIn } from "../../project/git.ts";
import { projectRoot } from "../../project/identity.ts";
import { markOf } from "../../project/process-group.ts";
import { isNoise, MAX_IGNORED_FILES } from "../../project/snapshots.ts";
import type { Variables } from "../../toolchains/environment.ts";
import { isDependencies } from "../../toolchains/files.ts";
import { claudeConfigFolder } from "../../transcripts/clients/claude-code.ts";
import { homeFolder } from "../../transcripts/find.ts";
import type { Listener } from "../../wording/listener.ts";
import { fillHome } from "./hook-home.ts";
import type { HookFile } from "./stop-hooks.ts";

/** These would lead a hook's state out of its private home, or to the session from which we were started. */
const LEADS_OUT =
  /^(?:XDG_(?:CONFIG|STATE|CACHE|DATA)_HOME|GOAL_TS_STATE_DIR|CLAUDE_ENV_FILE|CLAUDE_CODE_MESSAGING_\w+)$/;

export interface HookPlace {
  /** The real project's root, and its copy. */
  root: Move;
  /** Leads from the real project, home and plugin to their copies. */
  moves: Moves;
  /** The private folder of Claude Code's settings and sessions. */
  config: string;
  env: Variables;
}

const copies = new Map<string, ProjectCopy>();
let keepers = 0;

/** While `work` goes on, a project's copy is used again and not made anew. */
export async function keepingCopies<T>(work: () => Promise<T>): Promise<T> {
  keepers += 1;
  try {
    return await work();
  } finally {
    keepers -= 1;
    const unused = keepers === 0 ? [...copies.values()] : [];
    if (keepers === 0) copies.clear();
    for (const copy of unused) await copy.close();
  }
}

/** Lends a place that shows no trace of any earlier use. */
export function inHookPlace<T>(file: HookFile, listener: Listener, work: (place: HookPlace) => Promise<T>): Promise<T> {
  const root = projectRoot(file.project);
  return keepingCopies(() => {
    const copy = copies.get(root) ?? new ProjectCopy(root);
    copies.set(root, copy);
    return copy.lend(file, listener, work);
  });
}

class ProjectCopy {
  readonly #root: string;
  readonly #scratch = openScratch();
  readonly #copy: string;
  readonly #oneAtATime = pLimit(1);
  #project: { mirror: Mirror; moves: Move[]; env: Variables } | undefined;
  #home: { file: HookFile; mirror: Mirror; place: HookPlace } | undefined;

  constructor(root: string) {
    this.#root = root;
    this.#copy = this.#own(`copy/${basename(root) || "root"}`);
  }

  lend<T>(file: HookFile, listener: Listener, work: (place: HookPlace) => Promise<T>): Promise<T> {
    return this.#oneAtATime(async () => {
      this.#project?.mirror.reset();
      this.#project ??= await this.#copyProject(listener);
      if (this.#home?.file === file) this.#home.mirror.reset();
      else this.#home = this.#makeHome(file, this.#project);
      return work(this.#home.place);
    });
  }

  close(): Promise<void> {
    return this.#scratch.remove();
  }

  #own(name: string): string {
    return join(this.#scratch.folder, name);
  }

  async #copyProject({ onWarning }: Listener): Promise<{ mirror: Mirror; moves: Move[]; env: Variables }> {
    const [root, copy] = [this.#root, this.#copy];
    const original = originalAt(root, onWarning);
    const { isolation, notices } = await copyWorkTree(original, dirname(copy));
    for (const notice of notices) onWarning?.(notice);
    const moves = new Moves(isolation.moves);
    const restore = (path: string): void => {
      const repository = /^(.*?)\/\.git(?:\/|$)/.exec(path)?.[1];
      const source = join(dirname(root), path.slice(dirname(copy).length));
      if (repository !== undefined) {
        removeFolder(join(repository, ".git"));
        giveRepository(root + repository.slice(copy.length), repository, moves, "brief");
        keepPushesInside(repository);
      } else if (isTracked.has(path) && !isOfClient(path) && statsOf(source)?.isFile()) cloneFile(source, path);
      else cloneEntry(source, path, moves);
    };
    const isTracked = new Set(original.paths.map((path) => join(copy, path)));
    // A hook's script may name the project by its full path.
    const isOfClient = (path: string): boolean => /\/\.claude\/|\/hooks\//.test(path.slice(copy.length));
    for (const path of [...isTracked].filter((each) => isOfClient(each) && statsOf(each)?.isFile())) {
      rmSync(path);
      restore(path);
    }
    for (const prefix of existsSync(join(copy, ".git")) ? repositoriesIn(copy) : [])
      keepPushesInside(join(copy, prefix));
    const folders = readdirSync(dirname(copy)).map((name) => join(dirname(copy), name));
    const mirror = new Mirror(
      folders.filter((each) => each !== privateFolderOf(copy)),
      this.#own("clock"),
      restore,
    );
    return { mirror, moves: isolation.moves, env: variablesOf(isolation) };
  }

  #makeHome(
    file: HookFile,
    project: { moves: Move[]; env: Variables },
  ): { file: HookFile; mirror: Mirror; place: HookPlace } {
    const own = (name: string): string => this.#own(`user/${name}`);
    const [home, config] = [homeFolder(), claudeConfigFolder()];
    const isCopied = (path: string): boolean =>
      isInside(path, this.#scratch.folder) || (this.#root !== home && isInside(path, this.#root));
    const plugin = file.pluginRoot && !isCopied(file.pluginRoot) ? [file.pluginRoot] : [];
    const outside: Move[] = [
      [config, own("home/.claude")],
      [home, own("home")],
      [realPathOf(home), own("home")],
      ...plugin
        .filter((each) => !isInside(each, realPathOf(home)))
        .map((each): Move => [each, own(`plugin/${basename(each)}`)]),
    ];
    const moves = new Moves([...outside, ...project.moves, [this.#scratch.folder, this.#scratch.folder]]);
    removeFolder(own(""));
    for (const name of ["home", "tmp", "data"]) mkdirSync(own(name), { recursive: true });
    const commands = file.hooks.flatMap((hook) =>
      hook.type === "command" ? [hook.command, ...(hook.args ?? [])] : [],
    );
    const scripts = commands
      .flatMap((command) => command.match(/[\w./-]+/g) ?? [])
      .map((word) => scriptText(file, word));
    fillHome({ home, config, moves, isCopied }, [...commands, ...scripts], plugin);

    const back = new Moves(outside.map(([from, to]) => [to, from]));
    const restore = (path: string): void => cloneEntry(realPathOf(back.ofPath(path) ?? path), path, moves);
    const settings = Object.entries(file.env).map(([name, value]) => [name, moves.inText(value)]);
    const env: Variables = {
      ...Object.fromEntries(
        Object.entries(project.env).map(([name, value]) => [name, LEADS_OUT.test(name) ? undefined : value]),
      ),
      ...Object.fromEntries(settings),
      ...markOf(this.#scratch.folder),
      HOME: own("home"),
      TMPDIR: own("tmp"),
      CLAUDECODE: "1",
      CLAUDE_CONFIG_DIR: own("home/.claude"),
      CLAUDE_PLUGIN_ROOT: file.pluginRoot && moves.ofPath(file.pluginRoot),
      CLAUDE_PLUGIN_DATA: own("data"),
    };
    const place: HookPlace = { root: [this.#root, this.#copy], moves, config: own("home/.claude"), env };
    return { file, place, mirror: new Mirror([own("")], this.#own("user-clock"), restore) };
  }
}

/** Outside a repository, a large folder is no project, and only what lies at its top or in `.claude` is taken. */
function originalAt(root: string, onWarning: Listener["onWarning"]): Original {
  const listed = existsSync(join(root, ".git")) && projectFilesIn(root);
  if (listed) {
    const ignored = ignoredIn(root);
    return { root, paths: listed.filter((path) => !foldersOf(path).some((each) => ignored.includes(each))), ignored };
  }
  const isHome = isInside(realPathOf(homeFolder()), root);
  const paths = isHome ? undefined : filesUnder(root, "", MAX_IGNORED_FILES, isNoise);
  if (paths)
    return {
      root,
      paths,
      ignored: readdirSync(root)
        .map((name) => `${name}/`)
        .filter(isDependencies),
    };
  onWarning?.(`${root} is no git repository, and is not copied whole. Run this in the hook's project.`);
  return { root, paths: [], ignored: isHome ? [] : [".claude/"] };
}

/** A hook that pushes reaches only the copy itself. */
function keepPushesInside(repository: string): void {
  for (const remote of git(repository, ["remote"]).split("\n").filter(Boolean)) {
    git(repository, ["config", "--replace-all", `remote.${remote}.pushurl`, repository]);
  }
}

/** The text of the small file that a word of a command names, if it names one. */
function scriptText({ project, pluginRoot = project }: HookFile, word: string): string {
  const path = [word, join(project, word), join(pluginRoot, word)].find((each) => statsOf(each)?.isFile());
  return (path && (statsOf(path)?.size ?? 0) < 200_000 && textIfAny(path)) || "";
}
