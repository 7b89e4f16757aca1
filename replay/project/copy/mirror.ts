// A folder of copied files that can be put back as it was, at the cost of what has changed and not of a new copy.

import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { decodeNames, rawBytes, statsOf } from "../disk.ts";
import { fileTimeNow } from "../file-time.ts";
import { recordsOf } from "../git.ts";
import { removeFolder } from "./scratch.ts";

export class Mirror {
  readonly #folders: string[];
  readonly #clock: string;
  readonly #restore: (path: string) => void;
  /** Each path as it was at first, parents before their children, and whether it is a folder. */
  readonly #paths: Map<string, boolean>;

  /** `clock` is a file of its own outside `folders`. `restore` writes one file again. */
  constructor(folders: string[], clock: string, restore: (path: string) => void) {
    this.#folders = folders;
    this.#clock = clock;
    this.#restore = restore;
    const isFolder = new Set(this.#find("-type", "d"));
    this.#paths = new Map(this.#find().map((path) => [path, isFolder.has(path)]));
    fileTimeNow(clock);
  }

  /** Undoes every change since it was made. */
  reset(): void {
    const changed = new Set(this.#find("-cnewer", `${this.#clock}.then`));
    if (changed.size === 0 && this.#folders.every(statsOf)) return;
    const present = new Set(this.#find());
    for (const path of changed) {
      const staysFolder = this.#paths.get(path) && statsOf(path)?.isDirectory();
      if (!staysFolder) remove(path);
    }
    for (const [path, isFolder] of this.#paths) {
      if (present.has(path) && !changed.has(path)) continue;
      if (isFolder) mkdirSync(rawBytes(path), { recursive: true });
      else if (!statsOf(path)) this.#restore(path);
    }
    fileTimeNow(this.#clock);
  }

  #find(...tests: string[]): string[] {
    const { stdout } = spawnSync("find", [...this.#folders, ...tests, "-print0"], { maxBuffer: 2 ** 30 });
    return recordsOf(decodeNames(stdout));
  }
}

function remove(path: string): void {
  try {
    rmSync(rawBytes(path), { recursive: true, force: true });
  } catch {
    removeFolder(path);
  }
}
