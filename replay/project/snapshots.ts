// Work trees as git trees, kept in an index and an object store of our own. Nothing here writes to the user's repository.

import type { Buffer } from "node:buffer";
import { appendFileSync, cpSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import process from "node:process";
import picomatch from "picomatch";
import { textIfAny } from "../files/read-text.ts";
import { isSecretFile } from "../secrets/sources.ts";
import { isCache, isDependencies } from "../toolchains/files.ts";
import { sum } from "../wording/lists.ts";
import { orUndefined, UserError } from "../wording/user-error.ts";
import { filesUnder, foldersOf, isOurOutput, statsOf } from "./disk.ts";
import { git, readBlobs, recordsOf, unhideFiles } from "./git.ts";
import { PINNED, STATUS, snapshotVariables } from "./glance.ts";

const SUBMODULE_MODE = "160000";
/** An ignored folder with more files than this holds data or output. */
export const MAX_IGNORED_FILES = 2000;
const MAX_UNTRACKED_FILES = 50_000;
/** Of a larger file, as of one that holds secrets, only the digest is kept. */
const MAX_KEPT_BYTES = 32 * 2 ** 20;

export interface FileChange {
  path: string;
  action: "create" | "modify" | "delete";
  /** The file's blob in the earlier tree, and in the later. */
  was: string;
  blob: string;
  isInSubmodule?: boolean;
}

/** A change with the file's text on each side, which is empty where there is none, or it is not text. */
export type ChangedText = FileChange & { before: string; after: string };

export interface Watching {
  /** Which of the files that git ignores belong to a snapshot. By default, none. */
  takesIgnored?(path: string): boolean;
  /** Globs that reach into what is otherwise passed over, if they start there. */
  globs?: string[];
}

export class Snapshots {
  readonly root: string;
  readonly folder: string;
  readonly index: string;
  /** What git ignored or the latest snapshot passed over. A folder ends in a slash. */
  outside: string[] = [];
  /** The ignored folders that the latest snapshot searched. */
  searched: string[] = [];
  readonly #env: Record<string, string>;

  /** `folder` is where they are kept. Several worktrees of one repository may share it. */
  constructor(root: string, folder: string) {
    this.root = root;
    this.folder = folder;
    const variables = snapshotVariables(root, folder);
    const index = variables.GIT_INDEX_FILE;
    this.#env = variables;
    this.index = index;
    if (existsSync(index)) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (variables.GIT_DIR) {
      git(folder, ["init", "--quiet", "--bare"]);
      return;
    }
    const listed = git(root, ["rev-parse", "--git-path", "objects", "--git-path", "index"]);
    const [objects = "", real = ""] = listed.split("\n").map((path) => resolve(root, path));
    this.borrow(objects);
    // Git tells a file that changed in the instant of its indexing by the index's own time.
    if (existsSync(real)) cpSync(real, index, { preserveTimestamps: true });
  }

  git(args: string[], input?: string | Uint8Array): string {
    return git(this.root, [...PINNED, ...args], { input, env: this.#env });
  }

  /** The work tree as it is now. A commit, a stash or a checkout that leaves the files alike gives the same tree. */
  take({ takesIgnored = () => false, globs = [] }: Watching = {}): string {
    unhideFiles(this.root, (args, input) => this.git(args, input));
    const paths = new Set<string>();
    const outside = new Set<string>();
    const ours = `${relative(this.root, dirname(this.folder))}/`;
    const isPassedOver = (path: string): boolean => path === ours || isNoise(path);
    let untracked = 0;
    for (const record of recordsOf(this.git([...STATUS, "--ignore-submodules"]))) {
      // The first letter compares the index with HEAD, which is of no matter here.
      const [how, path] = [record.charAt(1), record.slice(3)];
      const noise = how === "?" || how === "!" ? foldersOf(path).find(isPassedOver) : undefined;
      if (noise !== undefined || how === "!" || path.endsWith("/")) outside.add(noise ?? path);
      else if (how !== " ") paths.add(path);
      if (how === "?" && noise === undefined) untracked += 1;
    }
    if (untracked > MAX_UNTRACKED_FILES) {
      throw new UserError(
        `${this.root} has over ${MAX_UNTRACKED_FILES} files that git neither tracks nor ignores. Commit or ignore them.`,
      );
    }
    this.outside = [...outside].filter((path) => path !== ours);
    this.searched = [];
    for (const path of this.outside.filter((each) => !isNoise(each))) {
      const files = path.endsWith("/") ? this.#search(path, MAX_IGNORED_FILES, isPassedOver) : [path];
      for (const file of files) if (takesIgnored(file)) paths.add(file);
    }
    for (const start of globs.map((glob) => picomatch.scan(glob).base.replace(/^\/|\/$/g, ""))) {
      const stats = statsOf(join(this.root, start));
      if (!stats || !foldersOf(`${start}/`).some((folder) => outside.has(folder))) continue;
      const files = stats.isDirectory() ? this.#search(`${start}/`, Infinity, () => false) : [start];
      for (const file of files) paths.add(file);
    }
    this.#add([...paths]);
    return this.git(["write-tree", "--missing-ok"]);
  }

  /** A submodule that has moved is no change: `git submodule update` does that. */
  changes(from: string, to: string): FileChange[] {
    const records = recordsOf(this.git(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules", from, to]));
    return records.flatMap((record, index) => {
      const [, , was = "", blob = "", letter] = record.slice(1).split(" ");
      const action = letter === "A" ? "create" : letter === "D" ? "delete" : "modify";
      return index % 2 === 0 ? [{ path: records[index + 1] ?? "", action, was, blob }] : [];
    });
  }

  /** As git counts them, in those of these changes whose content is kept. */
  linesChanged(from: string, to: string, changes: FileChange[]): { added: number; removed: number } {
    const readable = this.readableAmong(changes).filter(({ isInSubmodule }) => !isInSubmodule);
    const paths = readable.map(({ path }) => path);
    const tree = this.graft(from, to, paths);
    const rows = [...this.git(["diff-tree", "-r", "-M", "--numstat", from, tree]).matchAll(/^(\d+)\t(\d+)/gm)];
    return { added: sum(rows, (row) => Number(row[1])), removed: sum(rows, (row) => Number(row[2])) };
  }

  /** Each file's blob, or for a submodule its commit, by path. A submodule's path ends in a slash. */
  files(tree: string): Map<string, string> {
    const entries = recordsOf(this.git(["ls-tree", "-r", "-z", "--full-tree", tree])).map(
      (record): [string, string] => {
        const tab = record.indexOf("\t");
        return [
          record.slice(tab + 1) + (record.startsWith(SUBMODULE_MODE) ? "/" : ""),
          record.slice(record.lastIndexOf(" ", tab) + 1, tab),
        ];
      },
    );
    return new Map(entries);
  }

  /** Each blob's content, in one call. Undefined for one that is not kept. */
  contents(blobs: string[]): (Buffer | undefined)[] {
    return readBlobs(this.root, blobs, this.#env);
  }

  /** The changes whose content is at hand on both sides. Git gives a blob of zeros for a side that has no file. */
  readableAmong(changes: FileChange[]): FileChange[] {
    const kept = this.keptAmong(changes.flatMap(({ was, blob }) => [was, blob]).filter(Boolean));
    return changes.filter(({ was, blob }) => [was, blob].every((each) => kept.has(each) || /^0+$/.test(each)));
  }

  /** Those of these blobs whose content is at hand. */
  keptAmong(blobs: string[]): Set<string> {
    const listed = blobs.length > 0 ? this.git(["cat-file", "--batch-check=%(objectname)"], blobs.join("\n")) : "";
    return new Set(listed.split("\n").filter((line) => /^\w+$/.test(line)));
  }

  /** Writes these files of a tree under `target`, as a checkout would: with their modes, line ends and large files. */
  checkOut(tree: string, paths: string[], target: string): void {
    this.#inIndexOf(tree, (run) => run(["checkout-index", "-f", "-z", "--stdin", `--prefix=${target}/`], paths));
  }

  /** A new tree: `tree`, but with these files as they are in `source`, or without them if `source` lacks them. */
  graft(tree: string, source: string, paths: string[]): string {
    const wanted = new Set(paths);
    const entries = recordsOf(this.git(["ls-tree", "-r", "-z", "--full-tree", source])).filter((record) =>
      wanted.has(record.slice(record.indexOf("\t") + 1)),
    );
    return this.#inIndexOf(tree, (run) => {
      run(["update-index", "--force-remove", "-z", "--stdin"], paths);
      run(["update-index", "--add", "--replace", "-z", "--index-info"], entries);
      return run(["write-tree", "--missing-ok"]);
    });
  }

  /** Takes in files that no tree can name, and gives each with its blob. */
  store(paths: string[]): [path: string, blob: string][] {
    return [...Map.groupBy(paths, (path) => isKept(path, statsOf(join(this.root, path))))].flatMap(([keeps, some]) => {
      const flags = ["--no-filters", "--stdin-paths", ...(keeps ? ["-w"] : [])];
      const blobs = this.git(["hash-object", ...flags], some.join("\n")).split("\n");
      return some.map((path, index): [string, string] => [path, blobs[index] ?? ""]);
    });
  }

  /** Lets these snapshots read another repository's objects. */
  borrow(objects: string): void {
    const list = join(this.folder, "objects/info/alternates");
    mkdirSync(dirname(list), { recursive: true });
    if (!textIfAny(list)?.split("\n").includes(objects)) appendFileSync(list, `${objects}\n`);
  }

  /** Links to the objects of the snapshots in another folder, so that a file which both hold takes room once. */
  shareWith(folder: string): void {
    const [theirs, ours] = [join(folder, "objects"), join(this.folder, "objects")];
    for (const path of orUndefined(() =>
      filesUnder(theirs, "", Infinity, (each) => /^(?:info|pack)\/|tmp/.test(each)),
    ) ?? []) {
      mkdirSync(dirname(join(ours, path)), { recursive: true });
      // It may be here already, or have just been pruned there.
      orUndefined(() => linkSync(join(theirs, path), join(ours, path)));
    }
  }

  /** Deletes every object of our own that is neither in one of these trees nor one of these blobs. */
  prune(trees: string[], blobs: string[]): void {
    const objects = join(this.folder, "objects");
    const listed = [...new Set(trees)].flatMap((tree) => recordsOf(this.git(["ls-tree", "-r", "-t", "-z", tree])));
    const needed = new Set([...trees, ...blobs, ...listed.map((record) => record.split(/[ \t]/)[2])]);
    for (const prefix of readdirSync(objects).filter((name) => name.length === 2)) {
      const unneeded = readdirSync(join(objects, prefix)).filter((rest) => !needed.has(prefix + rest));
      for (const rest of unneeded) rmSync(join(objects, prefix, rest), { force: true });
    }
  }

  /** Takes our own copy of a tree's folders and of some of its files, which `git gc` could otherwise drop. */
  keep(tree: string, isWanted: (path: string) => boolean): void {
    const folders = this.git(["ls-tree", "-r", "-d", tree]).match(/(?<=^040000 tree )\w+/gm) ?? [];
    const wanted = [...folders, ...[...this.files(tree)].flatMap(([path, blob]) => (isWanted(path) ? [blob] : []))];
    const present = [...this.keptAmong([tree, ...wanted])].join("\n");
    mkdirSync(join(this.folder, "objects/pack"), { recursive: true });
    this.git(["pack-objects", "--quiet", "--window=0", join(this.folder, "objects/pack/base")], `${present}\n`);
  }

  /** Lends an index that holds `tree`. `run` calls git on it, with records for its input. */
  #inIndexOf<T>(tree: string, work: (run: (args: string[], records?: string[]) => string) => T): T {
    const env = { ...this.#env, GIT_INDEX_FILE: join(this.folder, `checkout-${process.pid}`) };
    const run = (args: string[], records: string[] = []): string =>
      git(this.root, [...PINNED, ...args], { env, input: records.map((record) => `${record}\0`).join("") });
    try {
      run(["read-tree", tree]);
      return work(run);
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  /** The files below an ignored folder. None if there are more than `limit`. */
  #search(folder: string, limit: number, isPassedOver: (path: string) => boolean): string[] {
    const folders = [folder];
    const files = filesUnder(this.root, folder, limit, (path) => {
      if (path.endsWith("/") && !isPassedOver(path)) folders.push(path);
      return isPassedOver(path);
    });
    if (files) this.searched.push(...folders);
    return files ?? [];
  }

  #add(paths: string[]): void {
    const files = paths.flatMap((path) => {
      const stats = statsOf(join(this.root, path));
      if (stats && (isOurOutput(stats) || !(stats.isFile() || stats.isSymbolicLink() || stats.isDirectory())))
        return [];
      return [{ path, keeps: isKept(path, stats) }];
    });
    for (const [keeps, some] of Map.groupBy(files, (file) => file.keeps)) {
      const flags = ["--add", "--remove", "--replace", ...(keeps ? [] : ["--info-only"])];
      this.git(["update-index", ...flags, "-z", "--stdin"], some.map(({ path }) => path).join("\0"));
    }
  }
}

function isKept(path: string, stats: Stats | undefined): boolean {
  return !isSecretFile(path) && (stats?.size ?? 0) <= MAX_KEPT_BYTES;
}

export function isNoise(path: string): boolean {
  return isDependencies(path) || isCache(path) || path.endsWith(".claude/worktrees/");
}
