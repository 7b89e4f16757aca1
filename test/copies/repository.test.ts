// A goal's worktree has a repository of its own, and the user's gets only the goal's branch.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { INSTALLERS, inWorktree, repositoryState, verified } from "../support/copies.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

async function project(script = "true") {
  const box = await repositoryOf(sandbox(), { ".gitignore": "dist/\n", "a.txt": "a\n" });
  await shell(box, script);
  return box;
}
const cleared = async (box) => (await box.goal(["clear", "--all", "--json"])).json().cleared[0];
const worktreeOf = async (box) => (await box.goal(["status", "--json"])).json().goals[0].worktree;

test("the agent's stash, settings, hooks and branches are its own", async () => {
  const box = await project("echo draft >> a.txt; git stash -q; git branch old; git branch release");
  const before = await repositoryState(box);
  const script = `git stash; git stash pop || true; git config core.hooksPath .husky; git branch -D old; git tag v9
    put .git/hooks/pre-commit 'exit 1'; git checkout -q release; put b.txt b; git add -A; git commit -qm own`;
  const { outcome, branch } = await inWorktree(box, script);
  await cleared(box);
  expect([outcome, await shell(box, `git diff --name-only main ${branch}`)]).toEqual(["achieved", "b.txt\n"]);
  expect(await repositoryState(box)).toEqual(before);
});

test("settings, hooks and remotes work as they do at home", async () => {
  const box =
    await project(`git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main
    git config alias.hello '!echo "hi; there"'; git update-index --split-index
    printf '[user]\\nemail = work@example.com\\n' > ../work.inc; git config --global includeIf.gitdir:$PWD/.path $HOME/work.inc
    printf '#!/bin/sh\\necho hooked >> "$1"\\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`);
  const script =
    "git hello > b.txt; git add -A; git commit -qm own; git fetch -q origin; git push -q origin HEAD:pushed";
  const { branch } = await inWorktree(box, script);
  const seen = await shell(box, `git show ${branch}:b.txt; git -C ../remote.git log -1 --format='%ae %B' pushed`);
  expect(seen).toBe("hi; there\nwork@example.com own\nhooked\n\n");
  await shell(box, "echo b > b.js; git add b.js");
  expect((await verified(box, ["--check", "git status --porcelain"])).checks).toMatchObject([{ onBase: "passed" }]);
});

test.skipIf(!INSTALLERS.lfs)("large files are checked out, and new ones reach the user's store", async () => {
  const box = await project("git lfs install; git lfs track '*.bin'; echo old > a.bin; git add -A; git commit -qm lfs");
  const { branch } = await inWorktree(box, "grep -qx old a.bin; echo new > b.bin");
  await cleared(box);
  await shell(box, `git merge -q ${branch}`);
  expect([box.read("b.bin"), await shell(box, "git cat-file -p HEAD:b.bin")]).toEqual([
    "new\n",
    expect.stringContaining("oid sha256"),
  ]);
});

test("it survives the user's git gc", async () => {
  const box = await project(
    "git checkout -qb side; echo s > s.txt; git add -A; git commit -qm side; git checkout -q main",
  );
  const script = "if [ -e ~/again ]; then git fsck; git checkout side -- s.txt; fi";
  const { branch } = await inWorktree(box, script, "test -e s.txt");
  await shell(box, "git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now; touch ~/again");
  expect((await box.goal(["resume"])).code).toBe(0);
  expect(await shell(box, `git fsck; git show ${branch}:s.txt`)).toBe("s\n");
});

describe("a commit of the user's on the branch is never lost", () => {
  async function committedTo() {
    const box = await project();
    const { branch } = await inWorktree(box, "echo more >> a.txt", "test -e mine.txt");
    await shell(
      box,
      `git checkout -q ${branch}; echo mine > mine.txt; git add -A; git commit -qm mine; git checkout -q main`,
    );
    return { box, branch };
  }

  test("resume goes on from it", async () => {
    const { box, branch } = await committedTo();
    expect((await box.goal(["resume", "--json"])).events().at(-1)).toMatchObject({ outcome: "achieved", branch });
    expect(await shell(box, `git show ${branch}:mine.txt ${branch}:a.txt`)).toBe("mine\na\nmore\nmore\n");
  });

  test("work that lacks it gets a new branch", async () => {
    const { box, branch } = await committedTo();
    box.write(`${await worktreeOf(box)}/late.txt`, "late\n");
    const other = (await cleared(box)).branch;
    expect(await shell(box, `git show ${branch}:mine.txt ${other}:late.txt`)).toBe("mine\nlate\n");
  });

  test("a branch that is checked out is not moved under the user", async () => {
    const box = await project();
    const { branch } = await inWorktree(box, "echo more >> a.txt", "false");
    await shell(box, `git checkout -q ${branch}`);
    const result = (await box.goal(["resume", "--json"])).events().at(-1);
    expect([result.warnings.join(), await shell(box, "git status --porcelain")]).toEqual([
      expect.stringContaining(result.branch),
      "",
    ]);
  });
});

test("clear keeps the agent's other branches and its stash", async () => {
  const box = await project();
  const script =
    "put l.txt l; git add -A; git commit -qm left; git checkout -q HEAD~1; echo stashed > a.txt; git stash -q; put b.txt b";
  const { branch } = await inWorktree(box, script);
  const { kept } = await cleared(box);
  await shell(box, `git fetch -q ${kept}/commits.bundle 'refs/heads/*:refs/heads/kept/*'`);
  expect(await shell(box, `git show ${branch}:b.txt kept/stash-0:a.txt; git log --branches --format=%s`)).toMatch(
    /^b\nstashed\n.*left/s,
  );
});

test.each([
  "rm -rf .git",
  "rm -rf .git; git init -q",
  "git checkout -q --orphan new",
  "touch .git/index.lock",
  "rm .git/index",
])("the work reaches the branch after %s", async (script) => {
  const box = await project();
  const { branch } = await inWorktree(box, `put b.txt b; ${script}`);
  await cleared(box);
  expect(await shell(box, `git diff --name-only main...${branch}`)).toBe("b.txt\n");
});

test("a folder whose removal was cut short is never read again", async () => {
  const box = await project();
  const { branch } = await inWorktree(box, "put b.txt b");
  const [worktree, tip] = [await worktreeOf(box), await shell(box, `git rev-parse ${branch}`)];
  box.write(
    "../bin/rm",
    '#!/bin/sh\ncase "$2" in *.work*) test -d "$2" && /bin/rm "$2"/app/a.txt && kill -9 $(cat ~/pid);; esac\n',
  );
  await shell(box, "chmod +x ../bin/rm");
  const clearing = box.goal(["clear"], { env: { PATH: `${box.path("../bin")}:${box.env.PATH}` } });
  box.write("../pid", `${clearing.child.pid}`);
  expect((await clearing).code).toBe(null);
  await cleared(box);
  expect([await shell(box, `git rev-parse ${branch}; find ../.local -name '*.work*'`), existsSync(worktree)]).toEqual([
    tip,
    false,
  ]);
});

test("git's variables from a hook do not reach the check", async () => {
  const box = await project("echo b > b.js");
  const before = await repositoryState(box);
  const env = { GIT_DIR: box.path(".git"), GIT_INDEX_FILE: box.path(".git/index") };
  const { result } = await verified(box, ["--check", 'cd "$(mktemp -d ~/t.XXXX)" && git init -q --bare'], { env });
  expect([result, await repositoryState(box)]).toEqual(["passed", before]);
});
