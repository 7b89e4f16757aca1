// The commit that `verify` compares the work with.

import process from "node:process";
import { commitOf, git, isAncestor, tryGit } from "../project/git.ts";
import { option, UserError } from "../wording/user-error.ts";

const DEFAULT_NAMES = ["main", "master", "trunk"];
const REMOTES = ["upstream", "origin"];
const DEEPEN = 'This is a shallow clone: run "git fetch --unshallow", or in GitHub Actions set "fetch-depth: 0".';

export interface ChosenBase {
  commit: string;
  /** The branch that it was found by. Undefined if there is none but the current one, so that the base is HEAD. */
  ref?: string;
}

export function chooseBase(cwd: string, since: string | undefined): ChosenBase {
  requireRepository(cwd);
  const head = commitOf(cwd, "HEAD");
  if (!head) throw new UserError("This repository has no commit, so there is no base to compare with. Commit first.");
  const isShallow = tryGit(cwd, "rev-parse", "--is-shallow-repository") === "true";
  const refusal = (problem: string, fix: string): UserError => new UserError(`${problem} ${isShallow ? DEEPEN : fix}`);
  const nameIt = `Give ${option("since")} a branch, a tag or a commit, and fetch it if need be.`;
  if (since !== undefined && !commitOf(cwd, since))
    throw refusal(`"${since}" is no commit that git knows here.`, nameIt);

  const current = tryGit(cwd, "symbolic-ref", "--short", "HEAD");
  const refs = since === undefined ? candidates(cwd, current, head) : [since];
  if (refs.length === 0 && DEFAULT_NAMES.includes(current ?? "")) return { commit: head };
  if (refs.length === 0) throw refusal("The default branch was not found.", nameIt);

  // A fork's origin may be far behind, so the base is the latest commit that HEAD shares with any of them.
  const found = refs.flatMap((ref) => {
    const commit = tryGit(cwd, "merge-base", `${commitOf(cwd, ref)}`, head);
    return commit ? [{ commit, ref, distance: Number(git(cwd, ["rev-list", "--count", `${commit}..${head}`])) }] : [];
  });
  const [nearest] = found.sort((a, b) => a.distance - b.distance);
  if (nearest) return nearest;
  throw refusal(`It is not known where HEAD left ${refs[0]}.`, `Name the base with ${option("since")}.`);
}

/** A pull request names its own base. A job may also run on a repository that is not the pull request's. */
function candidates(cwd: string, current: string | undefined, head: string): string[] {
  const known = (refs: string[]): string[] => refs.filter((ref) => commitOf(cwd, ref));
  const anywhere = (name: string): string[] => known([...REMOTES.map((remote) => `${remote}/${name}`), name]);
  const target = process.env.GITHUB_BASE_REF ? anywhere(process.env.GITHUB_BASE_REF) : [];
  if (target.length > 0) return target;
  const upstream = tryGit(cwd, "rev-parse", "--abbrev-ref", "@{upstream}") ?? [];
  // Its own copy on a remote is no base, and neither is a branch that it has been merged into.
  const isBase = (ref: string): boolean =>
    !`/${ref}`.endsWith(`/${current}`) && (commitOf(cwd, ref) === head || !isAncestor(cwd, head, ref));
  const longLived = DEFAULT_NAMES.includes(current ?? "") ? [] : known([upstream, anywhere("develop")].flat());
  return [...longLived.filter(isBase), ...known(defaultBranches(cwd, current))];
}

/** The current branch is never its own base. */
function defaultBranches(cwd: string, current: string | undefined): string[] {
  const remote = REMOTES.flatMap((name) => {
    const prefix = `refs/remotes/${name}`;
    const branches = tryGit(cwd, "for-each-ref", "--format=%(refname:lstrip=3)", prefix)?.split("\n") ?? [];
    const remoteHead = tryGit(cwd, "symbolic-ref", "--short", `${prefix}/HEAD`);
    // A clone of one branch takes that branch for the default.
    const isOnlyBranch = branches.length <= 2 && (current === undefined || remoteHead === `${name}/${current}`);
    const named = isOnlyBranch ? undefined : remoteHead;
    return [...(named ? [named] : []), ...DEFAULT_NAMES.map((branch) => `${name}/${branch}`)];
  });
  return [...remote, ...DEFAULT_NAMES.filter((name) => name !== current)];
}

function requireRepository(cwd: string): void {
  git(cwd, ["--version"]);
  try {
    git(cwd, ["rev-parse", "--git-dir"], { env: { LC_ALL: "C" } });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const allow = /git config --global --add safe\.directory .*/.exec(error.message)?.[0];
    if (allow)
      throw new UserError(`Git refuses this repository, as another user owns it. If you trust it, run: ${allow}`);
    if (!error.message.includes("not a git repository")) throw error;
    throw new UserError(
      `${cwd} is in no git repository, so there is no base to compare with. Run "git init" and commit first.`,
    );
  }
}
