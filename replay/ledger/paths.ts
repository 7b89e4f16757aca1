import { posix } from "node:path";

const WINDOWS_ROOT = /^[a-z]:[\\/]/i;
const TEMPORARY =
  /^\/(?:dev|(?:private\/)?(?:var\/)?(?:tmp|folders))(?:\/|$)|\/AppData\/Local\/Temp(?:\/|$)|^[a-z]:\/(?:windows\/)?te?mp(?:\/|$)|^(?:\$\{?(?:env:)?|%)(?:TMP|TEMP|RUNNER_TEMP|SCRATCH)|^\$\(mktemp|\/scratchpad(?:\/|$)/i;

/** Paths as one session spells them. A result is relative to the project where it lies inside it, and "" is its root. */
export class ProjectPaths {
  #root: string | undefined;
  readonly isWindows: boolean;

  constructor(root: string | undefined) {
    this.isWindows = WINDOWS_ROOT.test(root ?? "");
    this.#root = root === undefined ? undefined : this.#normal(root);
  }

  /** Where `path` is, seen from `folder`, which is itself a result. */
  resolve(folder: string, path: string): string {
    const given = this.#normal(path);
    const base = isAbsolute(folder) ? folder : posix.join(this.#root ?? "", folder);
    const full = isAbsolute(given) ? given : this.#normal(posix.join(base, given));
    if (this.#root === undefined) return full === "." ? "" : full;
    const [root, whole] = this.isWindows ? [this.#root.toLowerCase(), full.toLowerCase()] : [this.#root, full];
    if (whole === root) return "";
    return whole.startsWith(`${root}/`) ? full.slice(root.length + 1) : full;
  }

  /** The folder that a series of `cd` leads to. */
  follow(start: string, steps: string[]): string {
    return steps.reduce((folder, step) => {
      // Some formats do not name the project. The first place that the agent goes to by its full path is taken for it.
      if (this.#root === undefined && step.startsWith("/") && !isTemporary(step)) this.#root = this.#normal(step);
      return /^\$\(git rev-parse --show-toplevel\)|^\$\{?\w+_PROJECT_DIR/.test(step) ? "" : this.resolve(folder, step);
    }, start);
  }

  /** Of a resolved folder: it is surely neither in the project nor above it. */
  isBeside(folder: string): boolean {
    const [root, other] = [this.#root?.toLowerCase(), folder.toLowerCase()];
    return root !== undefined && /^(?:\/|[a-z]:)[^$%]+$/.test(other) && !isWithin(root, other);
  }

  #normal(path: string): string {
    let slashed = path.replace(/^file:\/\/(?:\/(?=[a-z]:))?|^[\\/]{2}\?[\\/]/i, "").replaceAll("\\", "/");
    // Git Bash and WSL have their own names for a drive.
    if (this.isWindows) slashed = slashed.replace(/^\/(?:mnt\/)?([a-z])(?=\/|$)/i, "$1:");
    const home = /^\/(?:home|Users)\/[^/]+/.exec(this.#root ?? "")?.[0];
    if (home) slashed = slashed.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, home);
    return posix.normalize(slashed).replace(/(?<=.)\/$/, "");
  }
}

/** Of a resolved path: it lies outside the project, or nobody knows where. */
export function isAbsolute(path: string): boolean {
  return /^(?:[/~$%]|[a-z]:)/i.test(path);
}

export function isTemporary(path: string): boolean {
  return isAbsolute(path) && TEMPORARY.test(path);
}

/** Agents keep git worktrees in hidden folders. A file there is what it would be in the project itself. */
export function withinWorktree(path: string): string {
  return path.replace(/^(?:.*\/)?(?:\.(?!git\/)[\w-]+\/|\.)worktrees\/[^/]+\//, "");
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "" ? !isAbsolute(path) : path === folder || path.startsWith(`${folder}/`);
}

/** Of a path that is inside `folder`: the rest of it. */
export function pathFrom(folder: string, path: string): string {
  return path.slice(folder ? folder.length + 1 : 0);
}

/** Whether some output names a neighbour of `folder`, which a run inside that folder would not. */
export function namesNeighbourOf(folder: string, lines: string[]): boolean {
  const parent = posix.dirname(folder);
  return (
    parent !== "." && !isAbsolute(folder) && lines.some((line) => line.includes(`${parent}/`) && !line.includes(folder))
  );
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
