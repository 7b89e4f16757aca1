// The place in which a command hook is replayed: a copy of the project, with a home and a temporary folder of its own.
// One copy serves every session, one after another, and is put back as it was in between.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import { cloneEntry, cloneFile } from "../../project/copy/clone.ts";
import { copyWorkTree, type Original, privateFolderOf } from "../../project/copy/copy.ts";
import { ignoredIn } from "../../project/copy/ignored.ts";
import { Mirror } from "../../project/copy/mirror.ts";
import { Moves } from "../../project/copy/moves.ts";
import { giveRepository, repositoriesIn } from "../../project/copy/repository.ts";
import { openScratch, removeFolder } from "../../project/copy/scratch.ts";
import { variablesOf } from "../../project/copy/variables.ts";
import { filesUnder, foldersOf, isInside, realPathOf, statsOf } from "../../project/disk.ts";
import { git, projectFilesIn } from "../../project/git.ts";
import { projectRoot } from "../../project/identity.ts";
import { isNoise, MAX_IGNORED_FILES } from "../../project/snapshots.ts";
import { isDependencies } from "../../toolchains/files.ts";
import { filesIn, homeFolder } from "../../transcripts/find.ts";
import type { Listener } from "../../wording/listener.ts";
import { type CopiedProject, type HookHome, type HookPlace, makeHome } from "./hook-home.ts";
import type { HookFile } from "./stop-hooks.ts";

const copies = new Map<string, ProjectCopy>();
let keepers = 0;

/** While `work` goes on, a project's copy is used again and not made anew. */
export async function keepingCopies<T>(work: () => Promise<T>): Promise<T> {
  keepers += 1;
  try {
    return await work();
  } finally {
    keepers -= 1;
    if (keepers === 0) {
      const unused = [...copies.values()];
      copies.clear();
      for (const copy of unused) await copy.close();
    }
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
  readonly #oneAtATime = pLimit(1);
  #project: CopiedProject | undefined;
  #home: HookHome | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  lend<T>(file: HookFile, listener: Listener, work: (place: HookPlace) => Promise<T>): Promise<T> {
    return this.#oneAtATime(async () => {
      this.#project?.mirror.reset();
      this.#project ??= await copyProject(this.#root, this.#scratch.folder, listener);
      if (this.#home?.file === file) this.#home.mirror.reset();
      else this.#home = makeHome(file, this.#project, this.#scratch.folder);
      return work(this.#home.place);
    });
  }

  close(): Promise<void> {
    return this.#scratch.remove();
  }
}

async function copyProject(root: string, scratch: string, { onWarning }: Listener): Promise<CopiedProject> {
  const copy = join(scratch, "copy", basename(root) || "root");
  const original = originalAt(root, onWarning);
  const { isolation, notices } = await copyWorkTree(original, dirname(copy));
  for (const notice of notices) onWarning?.(notice);

  const moves = new Moves(isolation.moves);
  const tracked = new Set(original.paths.map((path) => join(copy, path)));
  // A hook's script may name the project by its full path, so its text is made to name the copy.
  const isOfClient = (path: string): boolean => /\/\.claude\/|\/hooks\//.test(path.slice(copy.length));
  const restore = (path: string): void => {
    const repository = /^(.*?)\/\.git(?:\/|$)/.exec(path)?.[1];
    const source = join(dirname(root), path.slice(dirname(copy).length));
    if (repository !== undefined) {
      removeFolder(join(repository, ".git"));
      giveRepository(root + repository.slice(copy.length), repository, moves, "brief");
      keepPushesInside(repository);
    } else if (tracked.has(path) && !isOfClient(path) && statsOf(source)?.isFile()) cloneFile(source, path);
    else cloneEntry(source, path, moves);
  };
  for (const path of [...tracked].filter((each) => isOfClient(each) && statsOf(each)?.isFile())) {
    rmSync(path);
    restore(path);
  }
  const repositories = existsSync(join(copy, ".git")) ? repositoriesIn(copy) : [];
  for (const prefix of repositories) keepPushesInside(join(copy, prefix));

  const folders = filesIn(dirname(copy)).filter((each) => each !== privateFolderOf(copy));
  const mirror = new Mirror(folders, join(scratch, "clock"), restore);
  return { root: [root, copy], mirror, moves: isolation.moves, env: variablesOf(isolation) };
}

/** Outside a repository, a large folder is no project, and only its `.claude` is taken. */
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
