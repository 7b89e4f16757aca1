// A goal's worktree: a copy of the project with a repository of its own, and the record of what we put into it.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../files/json.ts";
import { readText } from "../../files/read-text.ts";
import { writeText } from "../../files/write-text.ts";
import type { Variables } from "../../toolchains/environment.ts";
import { UserError } from "../../wording/user-error.ts";
import { givenBy, inventoryFor, privateFolderOf } from "../copy/copy.ts";
import { ignoredIn } from "../copy/ignored.ts";
import { variablesOf } from "../copy/variables.ts";
import { fileTimeNow } from "../file-time.ts";

export interface Worktree {
  path: string;
  /** In the user's repository. */
  branch: string;
  /** The commit that the branch left from. */
  from: string;
}

const pair = z.tuple([z.string(), z.string()]);
const contentsSchema = z.object({
  /** In version 1 the worktree shares the user's repository. */
  version: z.literal([1, 2]),
  /** From the checkout. A folder ends in a slash. */
  given: z.array(z.string()),
  leftOut: z.array(z.string()),
  /** The project's `setup`, the folder that it ran in, and what it added. */
  setup: z.optional(z.object({ command: z.string(), folder: z.string() })),
  made: z.array(z.string()),
  /** Files that we, `setup` or the first run of the checks changed, each with its blob since. */
  altered: z.array(pair),
  /** Missing while the worktree still has links to the checkout in place of copies. */
  isolation: z.optional(z.object({ moves: z.array(pair), added: z.record(z.string(), z.string()) })),
  /** When it was ready. A file that has not changed since is as we gave it. */
  readyAt: z.optional(z.number()),
  /** Ignored files that a check has written, each with the time of that, or 0 if the agent had changed it before. */
  checksWrote: z._default(z.record(z.string(), z.number()), {}),
  /** Where we left the branch, in the project ("") and in each submodule. While it is being moved there are two. */
  tips: z._default(z.record(z.string(), z.array(z.string())), {}),
  /** The latest commit that the user has made on the branch, and that the worktree has taken in. */
  usersCommit: z.optional(z.string()),
});

/** All that is in a worktree and is not the agent's work. */
export type Contents = z.infer<typeof contentsSchema> & { readyAt: number };

export function contentsOf(checkout: string, worktree: Worktree): Contents {
  const path = contentsPath(worktree);
  if (!existsSync(path)) {
    // The first release with worktrees kept no record, and gave one whatever the checkout ignored.
    const inventory = inventoryFor({ root: checkout, ignored: ignoredIn(checkout) }, worktree.path);
    return { ...noContents(), version: 1, given: [...givenBy(inventory), ...inventory.leftOut], readyAt: 0 };
  }
  const contents = contentsSchema.safeParse(parseJson(readText(path))).data;
  if (contents) return { ...contents, readyAt: contents.readyAt ?? statSync(path).mtimeMs };
  throw new UserError(`${path}: damaged, or written by a later release. Upgrade goal.ts, or delete this file.`);
}

export function noContents(): Contents {
  return { version: 2, given: [], leftOut: [], made: [], altered: [], readyAt: 0, checksWrote: {}, tips: {} };
}

export function saveContents(worktree: Worktree, contents: Contents): void {
  writeText(contentsPath(worktree), JSON.stringify(contents));
}

function contentsPath({ path }: Worktree): string {
  return join(privateFolderOf(path), "contents.json");
}

export function timeNowIn({ path }: Worktree): number {
  return fileTimeNow(join(privateFolderOf(path), "clock"));
}

/** While this file exists, the worktree holds no work and may lack files. */
export function unfinishedMarkOf({ path }: Pick<Worktree, "path">): string {
  return join(privateFolderOf(path), "unfinished");
}

/** With these, a program finds the worktree's code wherever it would find the checkout's. */
export function variablesIn(checkout: string, worktree: Worktree): Variables | undefined {
  const { isolation } = contentsOf(checkout, worktree);
  return isolation && variablesOf(isolation);
}
