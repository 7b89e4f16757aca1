// A repository for a copy, in which git answers as it does at home, and nothing that it writes reaches home.

import { appendFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git, gitPath, tryGit } from "../git.ts";

/** It borrows the original's objects and reads its settings. Its branches, tags and index are its own. */
export function giveRepository(root: string, copy: string): void {
  const head = existsSync(join(root, ".git")) ? tryGit(root, "rev-parse", "--verify", "HEAD") : undefined;
  if (!head) return;
  const pathOf = (name: string): string => gitPath(root, "--git-path", name) ?? "";
  const own = (name: string): string => join(copy, ".git", name);
  const env = { GIT_DEFAULT_REF_FORMAT: "files" };
  mkdirSync(copy, { recursive: true });
  git(copy, ["init", "--quiet", "--template=", `--object-format=${head.length > 40 ? "sha256" : "sha1"}`], { env });

  mkdirSync(own("objects/info"), { recursive: true });
  writeFileSync(own("objects/info/alternates"), `${pathOf("objects")}\n`);
  const refs = git(root, ["for-each-ref", "--format=%(objectname) %(refname)"]);
  writeFileSync(own("packed-refs"), refs && `${refs}\n`);
  const branch = tryGit(root, "symbolic-ref", "HEAD");
  writeFileSync(own("HEAD"), branch ? `ref: ${branch}\n` : `${head}\n`);
  for (const name of ["index", "shallow", "info/exclude", "info/attributes"]) {
    if (existsSync(pathOf(name))) cpSync(pathOf(name), own(name), { dereference: true });
  }
  const settings = [
    `[include]\npath = ${JSON.stringify(pathOf("config"))}`,
    "[core]\nbare = false\nhooksPath = /dev/null\nfsmonitor = false\nsparseCheckout = false\n",
  ];
  appendFileSync(own("config"), settings.join("\n"));
}

/** The submodules that the index of `root` names, each with its commit. */
export function submodulesOf(root: string): { path: string; commit: string }[] {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const entries = (tryGit(root, "ls-files", "--stage", "-z") ?? "").matchAll(/(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g);
  return [...entries].map(([, commit = "", path = ""]) => ({ path, commit }));
}

/** Fills a new worktree's submodules from those of the checkout, so that no network is needed. */
export function checkOutSubmodules(root: string, copy: string): void {
  for (const { path, commit } of submodulesOf(copy)) {
    const [from, to] = [join(root, path), join(copy, path)];
    if (!existsSync(join(from, ".git")) || existsSync(join(to, ".git"))) continue;
    giveRepository(from, to);
    git(to, ["checkout", "--quiet", "--force", "--detach", commit]);
    checkOutSubmodules(from, to);
  }
}
