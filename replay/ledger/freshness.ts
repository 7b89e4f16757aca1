// Whether a run still speaks for the code.

import { isSource } from "./files.ts";
import type { Change, Ledger, Run } from "./ledger.ts";
import { isInside } from "./paths.ts";
import type { RunResult } from "./results.ts";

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

export function resultAt(run: Run, now: number): RunResult {
  return run.endedAt < now ? run.result : "unknown";
}

/** As opposed to what may have changed nothing. */
export function isSure({ action }: Change): boolean {
  return action !== "unseen" && action !== "fix";
}

/** The first change since a run began that bears on it. One that does not `count` is given only if none does. */
export function changeSince({ changes }: Ledger, run: Run, now: number, counts = isSure): Change | undefined {
  let possible: Change | undefined;
  for (let index = countBefore(changes, run.position); index < changes.length; index += 1) {
    const change = changes[index] as Change;
    if (change.position >= now) break;
    if (!bearsOn(change, run)) continue;
    if (counts(change)) return change;
    possible ??= change;
  }
  return possible;
}

/** Outside the folder that it ran in, only source in its own language can matter to a check. */
export function bearsOn({ path }: Change, { folder, checks }: Pick<Run, "folder" | "checks">): boolean {
  if (path === undefined || isInside(path, folder)) return true;
  const runners = checks.flatMap(({ runner }) => runner ?? []);
  return runners.length > 0 ? runners.some(({ reads }) => reads.test(path)) : isSource(path);
}

/** The agent's own work, as opposed to a checkout or what a subagent may have done. */
export function isAuthored({ action }: Change): boolean {
  return action === "create" || action === "modify" || action === "delete" || action === "move";
}
