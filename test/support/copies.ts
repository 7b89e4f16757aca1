// For tests of what a worktree or a scratch copy may do to the checkout.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { SHELL_HELP, shell } from "./repository.ts";

export function works(command) {
  try {
    execSync(command, { stdio: "ignore" });
    return true;
  } catch {
    return false;
  }
}

/** The real installers, each of which is skipped where it is missing. */
export const INSTALLERS = {
  pip: works("python3 -c 'import ensurepip, venv'"),
  uv: works("uv --version"),
  pnpm: works("pnpm --version"),
  cargo: works("cargo --version"),
  lfs: works("git lfs version"),
  php: works("php --version"),
};

/** The runners keep their caches and toolchains in the real home. */
export const RUNNER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^(?:GO(?!AL)[A-Z]+|JAVA_HOME|PYENV_\w+|MAVEN_\w+)$/.test(name)),
  ),
  CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  GOCACHE: join(import.meta.dirname, "../../node_modules/.cache/go"),
};

/** Each file below a folder with a digest of its bytes, or where its link leads. */
export function contentsOf(root, folder = "", contents = {}) {
  for (const name of readdirSync(join(root, folder)).filter((each) => each !== ".git" && each !== "__pycache__")) {
    const [path, full] = [join(folder, name), join(root, folder, name)];
    const stats = lstatSync(full);
    if (stats.isDirectory()) contentsOf(root, path, contents);
    else if (stats.isSymbolicLink()) contents[path] = `-> ${readlinkSync(full)}`;
    else contents[path] = createHash("sha1").update(readFileSync(full)).digest("hex");
  }
  return contents;
}

/** The user's refs, stash, settings, hooks, index and worktrees, less the branches of goals. */
export async function repositoryState(box) {
  const refs =
    "git for-each-ref | grep -v refs/heads/goal/; git stash list; git worktree list; git ls-files -sv; git fsck --no-dangling";
  return [await shell(box, refs), box.read(".git/config"), box.read(".git/HEAD"), contentsOf(box.path(".git/hooks"))];
}

export function writeMany(box, folder, amount = 2100) {
  for (let index = 0; index < amount; index += 1) box.write(`${folder}/${index}.csv`, `${index}`);
}

/** One turn of a scripted agent in a worktree. */
export async function inWorktree(box, script, check = "true", flags = []) {
  const agent = ["sh", "-ec", SHELL_HELP + script];
  const ended = await box.goal([
    "run",
    "--worktree",
    "--check",
    check,
    "--max-turns",
    "1",
    "--json",
    ...flags,
    "--",
    ...agent,
  ]);
  expect(ended.stdout, ended.stderr).toContain('"type":"result"');
  return { ...ended.events().at(-1), stderr: ended.stderr };
}

export async function verified(box, flags = [], options = undefined) {
  const { json, code, stdout, stderr } = await box.goal(["verify", "--json", ...flags], options);
  expect(stdout, stderr).not.toBe("");
  return { ...json(), code, stderr };
}
