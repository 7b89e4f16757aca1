// A linked worktree on a branch of its own, for one goal's work, and the record of what we put into it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../files/json.ts";
import { readText } from "../../files/read-text.ts";
import { writeText } from "../../files/write-text.ts";
import type { Variables } from "../../toolchains/environment.ts";
import { UserError } from "../../wording/user-error.ts";
import { privateFolderOf } from "../copy/copy.ts";
import { variablesOf } from "../copy/variables.ts";
import { isAncestor, tryGit } from "../git.ts";

export interface Worktree {
  path: string;
  branch: string;
  /** The commit that the branch left from. */
  from: string;
}

/** Nobody is there to mend what a hook refuses, or to type a passphrase. */
export const UNATTENDED = ["-c", "core.hooksPath=/dev/null", "-c", "commit.gpgsign=false"];

const pair = z.tuple([z.string(), z.string()]);
const contentsSchema = z.object({
  version: z.literal(1),
  /** From the checkout. A folder ends in a slash. */
  given: z.array(z.string()),
  leftOut: z.array(z.string()),
  /** The project's `setup`, the folder that it ran in, and what it added. */
  setup: z.optional(z.object({ command: z.string(), folder: z.string() })),
  made: z.array(z.string()),
  /** Files that we, `setup` or the first run of the checks changed, each with its blob since. */
  altered: z.array(pair),
  isolation: z.object({ moves: z.array(pair), added: z.record(z.string(), z.string()) }),
});

/** All that is in a worktree and is not the agent's work. */
export type Contents = z.infer<typeof contentsSchema>;

/** Undefined for a worktree that an earlier release made. */
export function contentsOf(worktree: Worktree): Contents | undefined {
  const path = contentsPath(worktree);
  if (!existsSync(path)) return undefined;
  const contents = contentsSchema.safeParse(parseJson(readText(path))).data;
  if (contents) return contents;
  throw new UserError(`${path}: damaged, or written by a later release. Upgrade goal.ts, or delete this file.`);
}

export function saveContents(worktree: Worktree, contents: Contents): void {
  writeText(contentsPath(worktree), JSON.stringify(contents));
}

function contentsPath({ path }: Worktree): string {
  return join(privateFolderOf(path), "contents.json");
}

/** While this file exists, the worktree holds no work and may lack files. It holds the branch's name if that is new. */
export function unfinishedMarkOf({ path }: Pick<Worktree, "path">): string {
  return join(privateFolderOf(path), "unfinished");
}

/** With these, a program finds the worktree's code wherever it would find the checkout's. */
export function variablesIn(worktree: Worktree): Variables | undefined {
  const contents = contentsOf(worktree);
  return contents && variablesOf(contents.isolation);
}

export function hasUncommittedWork(root: string): boolean {
  return Boolean(tryGit(root, "--no-optional-locks", "status", "--porcelain"));
}

/** Whether the checkout has all of the branch's commits. A branch that is gone has none to lose. */
export function isMerged(root: string, branch: string): boolean {
  return !hasBranch(root, branch) || isAncestor(root, branch, "HEAD");
}

export function hasBranch(root: string, branch: string): boolean {
  return tryGit(root, "show-ref", "--verify", `refs/heads/${branch}`) !== undefined;
}
