// Commits a worktree's work, and only the work, in its own repository, and then moves the user's branch there.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { textIfAny } from "../../files/read-text.ts";
import { secretsIn } from "../../secrets/secret-files.ts";
import { maskKeys } from "../../secrets/secrets.ts";
import { repositoriesIn, UNATTENDED } from "../copy/repository.ts";
import { foldersOf, statsOf } from "../disk.ts";
import { commitOf, git, gitPath, isAncestor, recordsOf, tryGit, unhideFiles } from "../git.ts";
import { publish, tipOf } from "./branch.ts";
import { isCommitted, pinnedIn, WorktreeStatus } from "./status.ts";
import type { Worktree } from "./worktree.ts";

const STAND_IN = ["-c", "user.name=goal.ts", "-c", "user.email=goal.ts@localhost"];

/**
 * Returns the branch that holds the work.
 * With `saysOutcome`, the last commit gets this message even if there is nothing more to commit.
 */
export function commitWork(checkout: string, worktree: Worktree, message: string, saysOutcome = true): string {
  const { path, from, branch } = worktree;
  for (const prefix of repositoriesIn(path).slice(0, -1)) {
    const status = new WorktreeStatus(checkout, worktree, prefix);
    const commit = commitOfWork(status, message, false);
    const isNew = commit !== commitOf(status.root, "HEAD") || status.history.commits.length > 0;
    if (isNew) git(status.root, [...UNATTENDED, "update-ref", "--no-deref", "HEAD", commit]);
    if (isNew && existsSync(join(checkout, prefix, ".git"))) publish(checkout, worktree, prefix);
  }
  const [subject] = maskKeys(message).split("\n");
  const isSaid = commitOf(path, "HEAD") === from || tryGit(path, "log", "-1", "--format=%s") === subject;
  moveOntoBranch(path, branch, commitOfWork(new WorktreeStatus(checkout, worktree), message, saysOutcome && !isSaid));
  return publish(checkout, worktree);
}

/** It is the last commit itself if that holds all the work, unless one `isWanted` for its message. */
function commitOfWork(status: WorktreeStatus, message: string, isWanted: boolean): string {
  const { root, history } = status;
  const tree = stage(status);
  const head = commitOf(root, "HEAD");
  const merged = textIfAny(`${gitPath(root, "--git-path", "MERGE_HEAD")}`)?.match(/\w+/g) ?? [];
  let [parents, text] = [[...(head ? [head] : []), ...merged], message];
  // A later commit that removes a secret would leave it in the history, so all the agent's commits become one.
  if (status.hasUnfitCommit) {
    const input = history.commits.toReversed().join("\n");
    const subjects = git(root, ["log", "--stdin", "--no-walk=unsorted", "--format=- %s"], { input });
    parents = [...history.parents, ...merged];
    text += `\nThese commits held files that are not part of the work, and were joined into this one:\n${subjects}\n`;
  } else if (head && !isWanted && merged.length === 0 && tree === git(root, ["rev-parse", "HEAD^{tree}"])) return head;
  const author = tryGit(root, "var", "GIT_COMMITTER_IDENT") ? [] : STAND_IN;
  const flags = [...parents.flatMap((parent) => ["-p", parent]), "--no-gpg-sign"];
  const commit = git(root, [...author, "commit-tree", ...flags, tree], { input: maskKeys(text) });
  if (merged.length > 0) git(root, [...UNATTENDED, "merge", "--quit"]);
  return commit;
}

/** Returns the tree. */
function stage({ root, work, omissions, ignored, nested }: WorktreeStatus): string {
  const run = (args: string[], input?: string): string => git(root, [...pinnedIn(root), ...args], { input });
  unhideFiles(root, run);
  // Git refuses to look at a file whose folder has become a link.
  const isBehindLink = (path: string): boolean =>
    foldersOf(dirname(path)).some((folder) => statsOf(join(root, folder.replace(/\/$/, "")))?.isSymbolicLink());
  // The agent may have staged these itself.
  const unwanted = [
    ...work.filter(isBehindLink),
    ...omissions.map(({ path }) => path),
    ...ignored.filter((path) => !path.endsWith("/")),
    ...nested,
  ];
  run(["update-index", "--force-remove", "-z", "--stdin"], unwanted.map((path) => path.replace(/\/$/, "")).join("\0"));
  run(
    ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
    work.filter((path) => !isBehindLink(path)).join("\0"),
  );
  return run(["write-tree"]);
}

/** Commits that the agent has left behind on the branch get another name, so that `clear` keeps them. */
function moveOntoBranch(root: string, branch: string, commit: string): void {
  const run = (...args: string[]): string => git(root, [...UNATTENDED, ...args]);
  const tip = tipOf(root, branch);
  if (tip && !isAncestor(root, tip, "HEAD")) run("update-ref", `refs/heads/left-${tip.slice(0, 7)}`, tip);
  run("update-ref", `refs/heads/${branch}`, commit);
  run("symbolic-ref", "HEAD", `refs/heads/${branch}`);
}

/** The tracked files to which the branch adds a secret. It is committed, since the rest of the file is the work. */
export function filesGainingSecrets(checkout: string, worktree: Worktree): string[] {
  const flags = ["-r", "--no-renames", "--diff-filter=M", "--ignore-submodules", worktree.from, "HEAD"];
  const paths = recordsOf(git(worktree.path, ["diff-tree", "-z", "--name-only", ...flags]));
  const diffs = git(worktree.path, ["diff-tree", "-p", "-U0", ...flags])
    .split(/^diff --git .*\n/m)
    .slice(1);
  const addedIn = (diff = ""): string => (diff.slice(diff.indexOf("\n@@")).match(/(?<=^\+).*/gm) ?? []).join("\n");
  const isNew = (secret: string): boolean => !isCommitted(worktree.path, [worktree.from], secret);
  return paths.filter((_, index) => secretsIn(checkout, "", addedIn(diffs[index])).some(isNew));
}
