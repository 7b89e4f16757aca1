// The goal's branch. Creating it, moving it and deleting it once merged are our only writes to the user's repository.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { maskKeys } from "../../secrets/secrets.ts";
import { linkObjects, UNATTENDED } from "../copy/repository.ts";
import { commitOf, git, gitPath, isAncestor, recordsOf, tryGit } from "../git.ts";
import { type Contents, contentsOf, saveContents, type Worktree } from "./worktree.ts";

/** Brings commits, and changes no ref, no FETCH_HEAD and no pack that is there. */
const FETCH = [
  ...[...UNATTENDED, "-c", "protocol.file.allow=always", "-c", "fetch.writeCommitGraph=false"],
  ...["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"],
];

export function branchFor(title: string, id: string): string {
  const words =
    maskKeys(title)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  return `goal/${[words.slice(0, 5).join("-").slice(0, 40), id].filter(Boolean).join("-")}`;
}

export function tipOf(root: string, branch: string): string | undefined {
  return commitOf(root, `refs/heads/${branch}`);
}

/** Whether the checkout has all of the branch's commits. A branch that is gone has none to lose. */
export function isMerged(root: string, branch: string): boolean {
  const tip = tipOf(root, branch);
  return !tip || isAncestor(root, tip, "HEAD");
}

/** The files in which a merge into HEAD would conflict. Null if it is merged, or git is too old to tell. */
export function conflictsOf(root: string, branch: string): string[] | null {
  if (isMerged(root, branch)) return null;
  // The trial merge writes objects, which are kept out of the user's repository.
  const objects = mkdtempSync(join(tmpdir(), "goal.ts-merge-"));
  try {
    const own = {
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: gitPath(root, "--git-path", "objects"),
    };
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "HEAD", `refs/heads/${branch}`];
    const { status, stdout } = spawnSync("git", args, { cwd: root, env: { ...process.env, ...own }, encoding: "utf8" });
    const [tree, ...paths] = recordsOf(stdout ?? "");
    return tree && (status === 0 || status === 1) ? paths : null;
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
}

/**
 * Moves the user's branch to the worktree's last commit, or with `prefix` does so in a submodule.
 * Returns the branch, which is a new one if the user has moved this one or has it checked out.
 */
export function publish(checkout: string, worktree: Worktree, prefix = ""): string {
  const [ours, theirs] = [join(worktree.path, prefix), join(checkout, prefix)];
  const contents = contentsOf(checkout, worktree);
  const left = contents.tips[prefix] ?? [];
  const head = git(ours, ["rev-parse", "HEAD"]);
  const tip = tipOf(theirs, worktree.branch);
  if (tip && (tip === head || (left.at(-1) === head && !left.includes(tip)))) return worktree.branch;
  if (!tip && left.at(-1) === head && isAncestor(theirs, head, "HEAD")) return worktree.branch;

  const isOurs = !tip || (left.includes(tip) && !isCheckedOut(theirs, worktree.branch));
  const branch = isOurs ? worktree.branch : `${worktree.branch}-${head.slice(0, 7)}`;
  git(theirs, [...FETCH, ours, "HEAD"]);
  const largeFilesOf = (root: string): string => join(`${gitPath(root, "--git-common-dir")}`, "lfs/objects");
  if (existsSync(largeFilesOf(ours))) linkObjects(largeFilesOf(ours), largeFilesOf(theirs));

  const noteTips = (tips: string[]): void =>
    saveContents(worktree, { ...contents, tips: { ...contents.tips, [prefix]: tips } });
  // In this order, a kill at any moment leaves the branch at a commit that is noted as ours.
  noteTips([head, ...left]);
  if (tipOf(theirs, branch) !== head) {
    git(theirs, [...UNATTENDED, "update-ref", "-m", "goal.ts", `refs/heads/${branch}`, head, (isOurs && tip) || ""]);
  }
  noteTips([head]);
  return branch;
}

/** Lets the agent go on from commits that the user has added to the branch, if that needs no merge. */
export function takeUsersCommits(checkout: string, worktree: Worktree): void {
  const contents = contentsOf(checkout, worktree);
  const tip = tipOf(checkout, worktree.branch);
  if (!tip || contents.tips[""]?.includes(tip)) return;
  tryGit(worktree.path, ...FETCH, checkout, `refs/heads/${worktree.branch}`);
  tryGit(worktree.path, ...UNATTENDED, "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", tip);
  if (commitOf(worktree.path, "HEAD") !== tip) return;
  saveContents(worktree, { ...contents, usersCommit: tip, tips: { ...contents.tips, "": [tip] } });
}

export function deleteIfMerged(root: string, branch: string): void {
  const tip = tipOf(root, branch);
  if (!tip || !isMerged(root, branch) || isCheckedOut(root, branch)) return;
  tryGit(root, ...UNATTENDED, "update-ref", "-d", `refs/heads/${branch}`, tip);
}

function isCheckedOut(root: string, branch: string): boolean {
  return Boolean(tryGit(root, "for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`));
}

/**
 * The commits below `revisions` that were made in the worktree: neither the user nor a remote had them.
 * `parents` are the commits that they were made on.
 */
export function commitsMadeIn(
  checkout: string,
  { path, from }: Worktree,
  { tips, usersCommit = from }: Pick<Contents, "tips" | "usersCommit">,
  prefix: string,
  revisions = ["HEAD"],
): { commits: string[]; parents: string[] } {
  const theirs = join(checkout, prefix);
  const listed = existsSync(join(theirs, ".git")) ? tryGit(theirs, "rev-parse", "--all", "HEAD") : undefined;
  const users = (listed?.split("\n") ?? []).filter((tip) => !tips[prefix]?.includes(tip));
  const input = [from, usersCommit, ...users].map((commit) => `^${commit}\n`).join("");
  const flags = ["--boundary", "--ignore-missing", "--stdin", ...revisions, "--not", "--remotes", "--"];
  const lines = git(join(path, prefix), ["rev-list", ...flags], { input })
    .split("\n")
    .filter(Boolean);
  return {
    commits: lines.filter((line) => !line.startsWith("-")),
    parents: lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1)),
  };
}
