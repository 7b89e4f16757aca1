// An agent in a worktree can still name the checkout by its full path. This finds what it has changed there.

import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { filesUnder, isInside, isOurOutput, statsOf } from "../../project/disk.ts";
import { recordsOf, tryGit } from "../../project/git.ts";
import { isNoise, MAX_IGNORED_FILES } from "../../project/snapshots.ts";
import type { Session } from "../../transcripts/transcript.ts";
import { listOf } from "../../verify/wording.ts";
import { activitiesIn } from "../activity.ts";

/** A call is heard a moment after it has begun. */
const SLACK_MS = 500;
/** The parts of a repository that are the user's settings and history, less the branches that goals move. */
const OF_THE_REPOSITORY = [".git/config", ".git/HEAD", ".git/hooks/", ".git/refs/"];

/** Call it before the work. The function that it returns gives the warnings. */
export function watchCheckout(root: string): (session: Session) => string[] {
  const [since, before] = [Date.now(), timesIn(root)];
  return (session) => {
    const isBlind = session.lacks?.includes("tool calls");
    const spellings = [
      root,
      root.replace(homedir(), "~"),
      root.replace(homedir(), "$HOME"),
      root.replace(homedir(), "HOME}"),
    ];
    const calls = activitiesIn({ ...session, format: "goal.ts" }, since, false).filter(
      ({ named, line }) =>
        named.some(({ path }) => isInside(path, root)) || spellings.some((each) => line?.includes(each)),
    );
    if (!isBlind && calls.length === 0) return [];

    const now = timesIn(root);
    const changed = [...new Set([...before.keys(), ...now.keys()])].filter(
      (path) => before.get(path) !== now.get(path),
    );
    const isWithin = (path: string, from: number, to: number): boolean => {
      // Of a file that is gone, only its folder tells the time.
      const at = now.get(path) ?? statsOf(join(root, dirname(path)))?.ctimeMs ?? from;
      return at >= from - SLACK_MS && at <= to;
    };
    const isByCall = (path: string): boolean =>
      calls.some(
        ({ named, others, from, to }) =>
          named.some((each) => isInside(join(root, path), each.path)) ||
          (others !== "nothing" && isWithin(path, from, to)),
      );
    const isInTurn = (path: string): boolean =>
      session.turns.some(({ startedAt, endedAt, ending }) =>
        isWithin(path, startedAt, ending === "stop" ? endedAt : Infinity),
      );
    const found = changed.filter(isBlind ? isInTurn : isByCall);
    const lead = isBlind
      ? "Your checkout changed during the agent's turn. Its commands cannot be seen, so it is not known by whom"
      : "The agent changed your checkout, outside its worktree";
    return found.length > 0 ? [`${lead}: ${listOf(found)}.`] : [];
  };
}

/** When each file last changed. A folder of packages or of data counts as one file. */
function timesIn(root: string): Map<string, number> {
  const listed = (...flags: string[]): string[] =>
    recordsOf(tryGit(root, "ls-files", "-z", "--exclude-standard", ...flags) ?? "");
  const entries = [
    ...listed("--cached", "--others"),
    ...listed("--others", "--ignored", "--directory"),
    ...OF_THE_REPOSITORY,
  ];
  const isPassedOver = (path: string): boolean => isNoise(path) || /^\.git\/refs\/(?:heads\/goal|remotes)\//.test(path);
  const filesOf = (path: string): string[] =>
    (path.endsWith("/") && !isNoise(path) && filesUnder(root, path, MAX_IGNORED_FILES, isPassedOver)) || [path];
  return new Map(
    entries.flatMap(filesOf).flatMap((path): [string, number][] => {
      const stats = statsOf(join(root, path));
      return stats && !isOurOutput(stats) ? [[path, stats.ctimeMs]] : [];
    }),
  );
}
