// A goal's branch is what the user gets, so the check must pass on the commit itself.

import { relative } from "node:path";
import type { Check } from "../../project/check.ts";
import { shellWord } from "../../wording/phrases.ts";
import { listOf } from "../wording.ts";
import { type Asking, copyIsUnsound, NoFaithfulRun, retried } from "./asking.ts";
import type { JudgedCheck, WorkFacts } from "./evidence.ts";
import { failedIn } from "./results.ts";

export function* onTheCommit(check: Check, judged: JudgedCheck, { commit }: WorkFacts): Asking<JudgedCheck> {
  if (!commit) return judged;
  try {
    const run = yield* retried(check, "commit");
    if (!run.failure) return judged;
    // What a build writes is in no commit, and the user would build it too.
    if (commit.build) {
      const root = shellWord(relative(`/${check.folder}`, "/") || ".");
      const command = `(cd ${root} && ${commit.build}) >/dev/null && {\n${check.command}\n}`;
      if (!(yield* retried({ ...check, command }, "commit")).failure) return judged;
    }
    const control = commit.canCopy ? yield* retried(check, "work") : undefined;
    if (control?.failure) throw copyIsUnsound(control);
    const reason = `${run.failure} on the commit itself, which cannot have these as the worktree does: ${listOf(commit.differences)}`;
    return { ...judged, result: "failed", blame: "work", reason, output: run.output, failedTests: failedIn(run) };
  } catch (error) {
    if (!(error instanceof NoFaithfulRun)) throw error;
    return commit.holdsWork ? { ...judged, result: "unknown", blame: "unknown", reason: error.message } : judged;
  }
}
