import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { requireOwnStatus } from "../project/check.ts";
import { withScratch } from "../project/copy/copy.ts";
import { git, gitPath, tryGit } from "../project/git.ts";
import { PROJECT_FILE, projectRoot } from "../project/identity.ts";
import { type FileChange, Snapshots } from "../project/snapshots.ts";
import { Secrets } from "../secrets/secrets.ts";
import { isTestFile } from "../toolchains/files.ts";
import type { CheckResult } from "../transcripts/transcript.ts";
import { Base } from "../verify/base.ts";
import { usualChecks } from "../verify/declared-checks.ts";
import { type Measured, measure } from "../verify/measure.ts";
import { editsInSubmodules } from "../verify/submodules.ts";
import type { Listener } from "../wording/listener.ts";
import { shorten } from "../wording/shorten.ts";
import { option, UserError, withPath } from "../wording/user-error.ts";

const OUTPUT_LIMIT = 6000;
const USUAL_BRANCHES = ["origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk"];

export interface VerifyOptions extends Listener {
  cwd?: string;
  /** The base is where this and HEAD parted. By default it is the default branch. */
  since?: string;
  /** By default, the project's checks as the base has them. */
  check?: string;
  checkTimeoutMs?: number;
  signal?: AbortSignal;
}

/** What `verify --json` prints. */
export interface VerifyReport {
  version: 1;
  result: CheckResult;
  base: string;
  changedTests: string[];
  /** The same files, each with what was done to it. */
  changes: Pick<FileChange, "path" | "action">[];
  checks: Omit<Measured, "real">[];
}

/** Whether the work tree passes its checks, and still does with the tests that the work started with. */
export async function verify(options: VerifyOptions = {}): Promise<VerifyReport> {
  const cwd = withPath(options.cwd ?? ".", () => realpathSync(options.cwd ?? "."));
  const root = projectRoot(cwd);
  if (options.check) requireOwnStatus(options.check);
  git(cwd, ["--version"]);
  if (!gitPath(cwd, "--git-dir")) {
    throw new UserError(
      `${cwd} is in no git repository, so there is no base to compare with. Run "git init" and commit first.`,
    );
  }
  const commit = baseCommit(cwd, options.since);
  const folder = relative(root, cwd);
  return withScratch(async (scratch) => {
    const snapshots = new Snapshots(root, join(scratch, "base"));
    const base = new Base(snapshots, commit, folder);
    const checks = options.check ? [{ command: options.check, folder }] : usualChecks(base, cwd);
    if (checks.length === 0)
      throw new UserError(`This project names no check. Add ${option("check")}, or list them in ${PROJECT_FILE}.`);
    const measuring = {
      timeoutMs: options.checkTimeoutMs,
      signal: options.signal,
      runsAll: true,
      unseen: [...editsInSubmodules(base).keys()].filter(isTestFile),
    };
    const { result, changedTests, checks: measured } = await measure(base, snapshots.take(), checks, measuring);
    const secrets = new Secrets(root);
    for (const { output } of measured) secrets.learn(output);
    return {
      version: 1,
      result,
      base: git(cwd, ["rev-parse", "--short", commit]),
      changedTests: changedTests.map(({ path }) => path),
      changes: changedTests.map(({ path, action }) => ({ path, action })),
      checks: secrets
        .masked(measured)
        .map(({ real: _, ...check }) => ({ ...check, output: shorten(check.output, OUTPUT_LIMIT) })),
    };
  });
}

function baseCommit(cwd: string, since: string | undefined): string {
  const commitOf = (ref: string): string | undefined =>
    tryGit(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  if (!commitOf("HEAD"))
    throw new UserError("This repository has no commit, so there is no base to compare with. Commit first.");
  const isShallow = tryGit(cwd, "rev-parse", "--is-shallow-repository") === "true";
  const deepen = 'This is a shallow clone: run "git fetch --unshallow", or in GitHub Actions set "fetch-depth: 0".';
  const ref = since ?? USUAL_BRANCHES.find(commitOf);
  const tip = ref === undefined ? undefined : commitOf(ref);
  if (!tip) {
    const problem =
      since === undefined ? "The default branch was not found." : `"${since}" is no commit that git knows here.`;
    throw new UserError(
      `${problem} ${isShallow ? deepen : `Give ${option("since")} a branch, a tag or a commit, and fetch it if need be.`}`,
    );
  }
  const commit = tryGit(cwd, "merge-base", tip, "HEAD");
  // A clone of one branch takes that branch for the default, and would compare the work with itself.
  const isOwnTip =
    since === undefined &&
    isShallow &&
    commit === commitOf("HEAD") &&
    !/\/?(?:main|master|trunk)$/.test(tryGit(cwd, "rev-parse", "--abbrev-ref", ref ?? "") ?? "");
  if (commit && !isOwnTip) return commit;
  throw new UserError(
    `It is not known where HEAD left ${ref}. ${isShallow ? deepen : `Name the base with ${option("since")}.`}`,
  );
}
