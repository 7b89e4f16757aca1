// The work as the evaluator of a task sees it: one diff for each file, so that a long one does not crowd out the others.

import { isSecretFile } from "../secrets/sources.ts";
import { DIFF_COMMAND, type Entry } from "../transcripts/transcript.ts";
import { shellWord } from "../wording/phrases.ts";
import { shorten } from "../wording/shorten.ts";
import type { GoalWork } from "./goal-base.ts";

const MAX_FILES = 20;
const MAX_CHARACTERS = 20_000;

export function diffEntries({ base, now, own }: GoalWork): Entry[] {
  const { snapshots } = base;
  const shown = snapshots.readableAmong(own).filter(({ path }) => !isSecretFile(path));
  return shown.slice(0, MAX_FILES).map(({ path, was, blob, isInSubmodule }) => {
    const diff = isInSubmodule
      ? snapshots.git(["diff", "--no-ext-diff", "--no-color", was, blob])
      : snapshots.git(["--literal-pathspecs", "diff-tree", "-r", "-p", base.tree, now.tree, "--", path]);
    const output = shorten(diff.replace(/^index .*\n/m, ""), MAX_CHARACTERS);
    return { type: "check", at: Date.now(), command: `${DIFF_COMMAND} ${shellWord(path)}`, output, exitCode: 0 };
  });
}
