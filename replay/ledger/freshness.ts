// Whether a run still speaks for the code.

import { isSource } from "../toolchains/files.ts";
import type { Change, Ledger, Run } from "./ledger.ts";
import { isWithin, withinWorktree } from "./paths.ts";
import type { RunOutcome } from "./results.ts";
import { kindByName } from "./tasks.ts";

/** How many of these facts, which are in order, come before `position`. */
export function countBefore(facts: { position: number }[], position: number): number {
  let [low, high] = [0, facts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((facts[middle]?.position ?? 0) < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function resultAt(run: Run, now: number): RunOutcome {
  return run.endedAt < now ? run.result : "unknown";
}

/** As opposed to what may have changed nothing. */
export function isSure({ action }: Change): boolean {
  return action !== "unseen" && action !== "maybe";
}

interface Since {
  /** How many of the ledger's changes have been looked at. */
  read: number;
  first?: Change;
  possible?: Change;
}
const since = new WeakMap<Run, Map<unknown, Since>>();

/** The first change since a run began that bears on it. One that does not `count` is given only if none does. */
export function changeSince({ changes }: Ledger, run: Run, now: number, counts = isSure): Change | undefined {
  const known = since.get(run) ?? new Map<unknown, Since>();
  const found = known.get(counts) ?? { read: countBefore(changes, run.position) };
  since.set(run, known.set(counts, found));
  for (
    let change = changes[found.read];
    change && !found.first && change.position < now;
    change = changes[++found.read]
  ) {
    if (!bearsOn(change, run)) continue;
    if (counts(change)) found.first = change;
    else if (!change.leavesWork) found.possible ??= change;
  }
  return [found.first, found.possible].find((change) => change && change.position < now);
}

/** Whether the run could have read what was changed. */
export function bearsOn({ path, onlyTasks }: Change, run: Pick<Run, "folder" | "checks"> & Partial<Run>): boolean {
  const { folder, checks, invocation, steps = [] } = run;
  if (onlyTasks && invocation) {
    const isRun = (name: string): boolean =>
      [invocation, ...steps].some(({ task }) => task && name.endsWith(task.name));
    // A task may call another without saying so.
    const kinds = onlyTasks.map((name) => kindByName({ name }));
    return onlyTasks.some(isRun) || kinds.some((kind) => !kind || checks.some((check) => check.kind === kind));
  }
  if (path === undefined) return true;
  if (!isWithin(path, folder)) return isReadBy(path, run) ?? isSource(path);
  const isOtherLanguage = isSource(path) && checks.every(({ runner }) => runner) && isReadBy(path, run) === false;
  // Tests and builds may load a product's code in another language, such as an extension in C. A linter cannot.
  return !isOtherLanguage || (isProductCode(path) && checks.some(({ kind }) => kind === "test" || kind === "build"));
}

/** Code that no suite is expected to cover. */
const ASIDE =
  /(?:^|\/)(?:docs?|website|site|scripts?|examples?|tools|hack|bench\w*|\.[\w-]+)\/|\.(?:config|d)\.\w+$|\.(?:lua|zig)$/;

export function isProductCode(path: string): boolean {
  return !ASIDE.test(withinWorktree(path));
}

/** Undefined where it is not known which runners a run had. */
export function isReadBy(path: string, { checks }: Pick<Run, "checks">): boolean | undefined {
  const runners = checks.flatMap(({ runner }) => runner ?? []);
  return runners.length > 0 ? runners.some(({ reads }) => reads.test(path)) : undefined;
}
