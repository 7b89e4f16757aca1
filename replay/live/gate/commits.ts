// Reads HEAD's reflog for the moves that brought in commits: pulls, merges, rebases and checkouts.

import { isAncestor, tryGit } from "../../project/git.ts";
import type { Workplace } from "./state.ts";

/** The reflog's words for a commit that was written here. A merge that needed its conflicts resolved is a move. */
const MADE_HERE = /^(?:commit(?! \(merge\))|revert)/;

export interface HeadMove {
  from: string;
  to: string;
  /** It brings a commit that was made in this repository since the latest look, as on a subagent's branch. */
  holdsLocalWork: boolean;
}

export function reflogLengthOf(root: string): number | undefined {
  const length = tryGit(root, "rev-list", "--walk-reflogs", "--count", "HEAD");
  return length === undefined ? undefined : Number(length);
}

/** Oldest first. Moves in a row count as one, so that leaving a branch and merging it brings nothing. */
export function commitsFromElsewhere({ root, reflogLength }: Workplace, since: number): HeadMove[] {
  const added = (reflogLengthOf(root) ?? 0) - (reflogLength ?? Infinity);
  if (added <= 0) return [];
  const [first, ...entries] = reflogOf(root, `--max-count=${added + 1}`, "HEAD").reverse();
  const moves: Omit<HeadMove, "holdsLocalWork">[] = [];
  let [previous, isMoving] = [first?.commit ?? "", false];
  for (const { commit, subject } of entries) {
    const from = (isMoving && !MADE_HERE.test(subject) && moves.pop()?.from) || previous;
    isMoving = !MADE_HERE.test(subject);
    if (isMoving) moves.push({ from, to: commit });
    previous = commit;
  }
  const local = moves.length > 0 ? madeHereSince(root, since) : [];
  return moves.map((move) => ({
    ...move,
    holdsLocalWork: local.some((commit) => isAncestor(root, commit, move.to) && !isAncestor(root, commit, move.from)),
  }));
}

function madeHereSince(root: string, since: number): string[] {
  return reflogOf(root, "--branches", `--max-age=${Math.floor(since / 1000)}`)
    .filter(({ subject }) => MADE_HERE.test(subject))
    .map(({ commit }) => commit);
}

/** Newest first. */
function reflogOf(root: string, ...which: string[]): { commit: string; subject: string }[] {
  const lines = tryGit(root, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ...which, "--") ?? "";
  return [...lines.matchAll(/^(\w+) (.*)$/gm)].map(([, commit = "", subject = ""]) => ({ commit, subject }));
}
