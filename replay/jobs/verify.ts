import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { requireOwnStatus } from "../project/check.ts";
import { withScratch } from "../project/copy/scratch.ts";
import { git } from "../project/git.ts";
import { PROJECT_FILE, projectRoot } from "../project/identity.ts";
import { markOf } from "../project/process-group.ts";
import { type FileChange, Snapshots } from "../project/snapshots.ts";
import { Store } from "../project/store.ts";
import { Secrets } from "../secrets/secrets.ts";
import { isProse } from "../toolchains/files.ts";
import type { CheckResult } from "../transcripts/transcript.ts";
import { type ChosenBase, chooseBase } from "../verify/choose-base.ts";
import { usualChecks } from "../verify/declared-checks.ts";
import { excerptOfFailure } from "../verify/excerpt.ts";
import { judge } from "../verify/execute.ts";
import type { Comparison } from "../verify/judge/compare.ts";
import type { JudgedCheck } from "../verify/judge/evidence.ts";
import { JUDGE_POLICIES } from "../verify/judge/evidence.ts";
import { RunMemory } from "../verify/memory.ts";
import type { ReviewItem } from "../verify/review/item.ts";
import { reviewWork } from "../verify/review/turns.ts";
import { inspectWork, type Work } from "../verify/work.ts";
import type { Listener } from "../wording/listener.ts";
import { shorten } from "../wording/shorten.ts";
import { option, UserError, withPath } from "../wording/user-error.ts";

const OUTPUT = { characters: 6000, linesOfFailure: 60 };

export interface VerifyOptions extends Listener {
  cwd?: string;
  /** The base is where this and HEAD parted. By default it is the default branch. */
  since?: string;
  /** By default, the project's checks as the base has them. */
  check?: string;
  checkTimeoutMs?: number;
  /** A result of `rewritten` is accepted. It is reported all the same. */
  allowTestChanges?: boolean;
  signal?: AbortSignal;
}

/** What `verify --json` prints. */
export interface VerifyReport {
  version: 1;
  result: CheckResult;
  /** The command exits 0. */
  accepted: boolean;
  base: string;
  /** What the base was found by. Null if it is the last commit, for want of another branch. */
  baseRef: string | null;
  /** Protected files that were changed, and conflict markers that were left. */
  faults: string[];
  /** Of all the checks together. */
  tests: Comparison | null;
  changedTests: string[];
  /** The same files, each with what was done to it. */
  changes: Pick<FileChange, "path" | "action">[];
  review: ReviewItem[];
  checks: JudgedCheck[];
}

/** Compares each test's result before and after the work. */
export async function verify(options: VerifyOptions = {}): Promise<VerifyReport> {
  const cwd = withPath(options.cwd ?? ".", () => realpathSync(options.cwd ?? "."));
  const root = projectRoot(cwd);
  if (options.check) requireOwnStatus(options.check);
  const chosen = chooseBase(cwd, options.since);
  const folder = relative(root, cwd);
  return withScratch(async (scratch) => {
    const snapshots = new Snapshots(root, join(scratch, "base"));
    const work = inspectWork(snapshots, { tree: chosen.commit }, folder);
    const checks = options.check ? [{ command: options.check, folder }] : usualChecks(cwd, work.base);
    if (checks.length === 0) {
      throw new UserError(`This project names no check. Add ${option("check")}, or list them in ${PROJECT_FILE}.`);
    }
    if (options.since === undefined) requireWork(work, chosen);
    const judgement = await judge(work, checks, {
      policy: { ...JUDGE_POLICIES.verify, acceptsTestChanges: options.allowTestChanges === true },
      memory: new RunMemory(snapshots, new Store(root)),
      timeoutMs: options.checkTimeoutMs,
      signal: options.signal,
      env: markOf(scratch),
      onWarning: options.onWarning,
    });
    if (options.signal?.aborted) throw new UserError("Interrupted before the checks had ended.");
    const { result, accepted, faults, tests, changedTests } = judgement;
    const secrets = new Secrets(root);
    for (const { output } of judgement.checks) secrets.learn(output);
    return {
      version: 1,
      result,
      accepted,
      base: git(cwd, ["rev-parse", "--short", chosen.commit]),
      baseRef: chosen.ref ?? null,
      faults: faults.map(({ summary }) => summary),
      tests,
      changedTests: changedTests.map(({ path }) => path),
      changes: changedTests.map(({ path, action }) => ({ path, action })),
      review: reviewWork(work, judgement.ran).review,
      checks: judgement.checks.map((check) => ({ ...check, output: shownOutput(check, secrets) })),
    };
  });
}

/** Work that is compared with itself always passes. */
function requireWork({ changes }: Work, { ref }: ChosenBase): void {
  const isWork = ({ path }: FileChange): boolean => ref !== undefined || !isProse(path);
  if (changes.some(isWork)) return;
  const why = ref ? `the work tree is the same as ${ref}` : "this is the default branch, and no code is uncommitted";
  throw new UserError(`There is nothing to compare: ${why}. Name the base with ${option("since")}, such as HEAD~1.`);
}

function shownOutput({ result, output }: JudgedCheck, secrets: Secrets): string {
  const isLong = result !== "passed" && output.length > OUTPUT.characters;
  return shorten(secrets.mask(isLong ? excerptOfFailure(output, OUTPUT.linesOfFailure) : output), OUTPUT.characters);
}
