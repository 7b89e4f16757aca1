// The work as the evaluator of a task sees it: one diff for each file, so that a long one does not crowd out the others.

import type { FileChange } from "../project/snapshots.ts";
import { isSecretFile } from "../secrets/sources.ts";
import { DIFF_COMMAND, type Entry } from "../transcripts/transcript.ts";
import type { Work } from "../verify/work.ts";
import { shellWord } from "../wording/phrases.ts";
import { shorten } from "../wording/shorten.ts";

const MAX_FILES = 20;
const MAX_CHARACTERS = 20_000;

export function diffEntries({ base, now }: Work, changes: FileChange[]): Entry[] {
  const { snapshots } = base;
  const kept = snapshots.keptAmong(changes.flatMap(({ was, blob }) => [was, blob]).filter(Boolean));
  const isAtHand = (blob: string): boolean => kept.has(blob) || /^0+$/.test(blob);
  const shown = changes.filter(({ path, was, blob }) => !isSecretFile(path) && isAtHand(was) && isAtHand(blob));
  return shown.slice(0, MAX_FILES).map(({ path, was, blob, isInSubmodule }) => {
    const diff = isInSubmodule
      ? snapshots.git(["diff", "--no-ext-diff", "--no-color", was, blob])
      : snapshots.git(["--literal-pathspecs", "diff-tree", "-r", "-p", base.tree, now.tree, "--", path]);
    const output = shorten(diff.replace(/^index .*\n/m, ""), MAX_CHARACTERS);
    return { type: "check", at: Date.now(), command: `${DIFF_COMMAND} ${shellWord(path)}`, output, exitCode: 0 };
  });
}
