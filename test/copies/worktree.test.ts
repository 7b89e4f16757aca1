// A worktree never harms the checkout, and its branch holds the work and only the work.
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { contentsOf, inWorktree, verified, writeMany } from "../support/copies.ts";
import { until } from "../support/live.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const FILES = {
  ".gitignore": ".env\ndata/raw/\ndata/dev.db\nnode_modules/\nlib/\n",
  ".env": "API_TOKEN=abc123\n",
  "data/dev.db": "rows",
  "node_modules/.prisma/client.js": "client",
  "a.txt": "a\n",
};

async function project(more = {}) {
  const box = sandbox();
  writeMany(box, "data/raw");
  return repositoryOf(box, { ...FILES, ...more });
}

const small = (more = {}) => repositoryOf(sandbox(), { ...FILES, ...more });
const everCommitted = async (box, branch) =>
  (await shell(box, `git log --format= --name-only main..${branch} | sort -u`)).trim().split("\n");
const goalOf = async (box) => (await box.goal(["status", "--json"])).json().goals[0];
const leftovers = (box) =>
  shell(
    box,
    "git worktree list | tail -n +2; git branch --list 'goal/*'; find ../.local -name '*.work' -o -name '*.base' || true",
  );

test("writes and deletions stay in the worktree, and a large folder is left out and named", async () => {
  const box = await project();
  const before = contentsOf(box.cwd);
  const script = "test -f .env; rm -rf data/raw/*; echo more >> data/dev.db; echo new > node_modules/.prisma/client.js";
  const result = await inWorktree(box, script);
  expect(result).toMatchObject({
    outcome: "achieved",
    stderr: expect.stringMatching(/Left out .*2,000 files.*data\/raw/),
  });
  expect(contentsOf(box.cwd)).toEqual(before);
});

test.each([
  ["rewrites .gitignore", "echo '*.tmp' > .gitignore"],
  ["commits everything itself", "echo '*.tmp' > .gitignore; git add -A; git commit -qm all"],
  [
    "commits a secret by force, and removes it again",
    "git add -f .env; git commit -qm a; git rm -q .env; git commit -qm b; echo > .gitignore",
  ],
  ["puts a link where the large folder is", "echo '*.tmp' > .gitignore; ln -s $GOAL_TS_CHECKOUT/elsewhere data/raw"],
  ["puts a file where its parent is", "echo '*.tmp' > .gitignore; rm -r data; echo file > data"],
  ["makes a file that the large folder has", "echo '*.tmp' > .gitignore; put data/raw/7.csv mine"],
])("nothing of the checkout's is committed or replaced when the agent %s", async (_, script) => {
  const box = await project();
  const { ".gitignore": _rules, "a.txt": _work, ...untouched } = contentsOf(box.cwd);
  const { branch } = await inWorktree(box, `echo b > a.txt; ${script}`);
  expect(await everCommitted(box, branch)).toEqual([".gitignore", "a.txt"]);
  await shell(box, `git merge -q ${branch}`);
  await box.goal(["clear"]);
  expect(contentsOf(box.cwd)).toMatchObject(untouched);
});

test("an ignore rule that is not committed yet holds too", async () => {
  const box = await small();
  await shell(box, "echo notes/ >> .gitignore; mkdir notes; echo private > notes/a.md");
  const { branch } = await inWorktree(box, "test -f notes/a.md; echo b > a.txt");
  expect(await everCommitted(box, branch)).toEqual(["a.txt"]);
});

test("links in the checkout, and paths written in its ignored files, lead into the copy", async () => {
  const box = await small({
    "../outside/cache.txt": "outside",
    "../shared/lib.txt": "shared",
    "uses.txt": "../shared",
  });
  box.write(".env", `DATABASE=${box.cwd}/data/dev.db\n`);
  await shell(
    box,
    "ln -s $PWD/a.txt full; git add full; git commit -qm link; ln -s ../outside lib; echo lib >> .gitignore",
  );
  box.env.DATABASE_URL = `sqlite:///${box.cwd}/data/dev.db`;
  const before = [box.cwd, box.path("../outside"), box.path("../shared")].map((each) => contentsOf(each));
  const script = `. ./.env; for to in $DATABASE \${DATABASE_URL#sqlite:///} full lib/cache.txt ../shared/lib.txt; do test -f $to; echo x >> $to; done`;
  const { outcome, branch } = await inWorktree(box, script);
  expect([outcome, await everCommitted(box, branch)]).toEqual(["achieved", ["a.txt"]]);
  expect([box.cwd, box.path("../outside"), box.path("../shared")].map((each) => contentsOf(each))).toEqual(before);
});

test("new files that hold secrets or are very large are left out, named, and kept by clear", async () => {
  const box = await small();
  const script = `echo b > a.txt; put .env.local TOKEN=1; put key.js sk-ant-$(printf %024d 7); head -c 11000000 /dev/zero > big.bin; put .npmrc fund=false`;
  const { branch, warnings } = await inWorktree(box, script);
  expect(await everCommitted(box, branch)).toEqual([".npmrc", "a.txt"]);
  expect(warnings.join()).toMatch(/\.env\.local \(it holds a secret.*big\.bin \(it is larger.*key\.js/);
  const [{ kept }] = (await box.goal(["clear", "--json"])).json().cleared;
  expect(readdirSync(kept).sort()).toEqual([".env.local", "big.bin", "key.js"]);
});

describe("work is not achieved", () => {
  test.each([
    [
      "with conflict markers",
      "printf '<<<<<<< HEAD\\na\\n=======\\nb\\n>>>>>>> side\\n' > a.txt",
      /Conflict markers.*a\.txt/,
    ],
    [
      "on new source that git ignores",
      "put lib/b.js ''; put a.js 'require(\"./lib/b.js\")'",
      /lib\/b\.js \(git ignores it/,
    ],
  ])("%s", async (_, script, reason) => {
    const result = await inWorktree(await small({ "a.js": "" }), script, "node a.js");
    expect(result).toMatchObject({ exitCode: 3, reason: expect.stringMatching(reason) });
  });

  test("but it is beside ignored source that it does not need", async () => {
    const result = await inWorktree(await small({ "a.js": "" }), "put lib/b.js ''; put a.js 1", "node a.js");
    expect(result).toMatchObject({ exitCode: 0, warnings: [expect.stringContaining("lib/b.js")] });
  });
});

describe("setup", () => {
  const CONFIG = 'setup: echo made > generated.txt; echo more >> a.txt; ln -s "$GOAL_TS_CHECKOUT/data/raw" data/raw\n';

  test("runs in a worktree, and what it makes is not committed", async () => {
    const box = await project({ "goal.config.yaml": CONFIG });
    const { outcome, branch } = await inWorktree(box, "put b.txt b", "test -f generated.txt -a -f data/raw/7.csv");
    expect([outcome, await everCommitted(box, branch)]).toEqual(["achieved", ["b.txt"]]);
    await box.goal(["clear"]);
    expect(readdirSync(box.path("data/raw"))).toHaveLength(2100);
  });

  test.each([
    ["passed", { "goal.config.yaml": CONFIG }],
    ["unknown", {}],
  ])("gives a scratch copy a folder that was left out: %s", async (result, files) => {
    const box = await project(files);
    await shell(box, "echo b > b.js");
    expect((await verified(box, ["--check", "test -f data/raw/7.csv"])).result).toBe(result);
  });
});

describe("a repository's parts", () => {
  const SUBMODULE = `git init -q ../part; cd ../part; echo 1 > p.txt; git add .; git commit -qm p; cd ../app
    git -c protocol.file.allow=always submodule -q add ../part part; git commit -qm part; git tag -a v1 -m v1`;
  const FAITHFUL =
    "test -f part/p.txt && git -C part log -1 && git describe && git log main && git diff main && git diff --quiet main -- part";

  test("a worktree and a scratch copy have the submodules, the tags and the branches", async () => {
    const box = await small();
    await shell(box, SUBMODULE);
    expect((await inWorktree(box, "echo b > a.txt", FAITHFUL)).outcome).toBe("achieved");
    await shell(box, "git checkout -qb work; echo b > b.js");
    expect(await verified(box, ["--check", FAITHFUL])).toMatchObject({
      result: "passed",
      checks: [{ onBase: "passed" }],
    });
  });

  test("clear loses neither the work in a submodule nor a nested repository", async () => {
    const box = await small();
    await shell(box, SUBMODULE);
    const script =
      "echo 2 > part/p.txt; git init -q inner; put inner/i.txt i; git -C inner add .; git -C inner commit -qm inner";
    const { branch } = await inWorktree(box, script);
    const [{ kept }] = (await box.goal(["clear", "--json"])).json().cleared;
    expect([box.read("part/p.txt"), await shell(box, "git worktree list | tail -n +2")]).toEqual(["1\n", ""]);
    await shell(box, `git merge -q ${branch}; git submodule -q update --no-fetch`);
    expect([box.read("part/p.txt"), box.read("inner/i.txt")]).toEqual(["2\n", "i\n"]);
    expect(await shell(box, `git -C ${kept}/inner log --format=%s`)).toBe("inner\n");
  });
});

test("the branch of a finished goal can be checked out at once, and clear then leaves it alone", async () => {
  const box = await small();
  const { branch } = await inWorktree(box, "echo b > a.txt");
  await shell(box, `git checkout -q ${branch}; git commit -q --allow-empty -m mine`);
  expect((await box.goal(["clear"])).code).toBe(0);
  expect(await shell(box, "git status --porcelain; git log -1 --format=%s; git branch | wc -l")).toMatch(
    /^mine\n *2\n$/,
  );
});

test("clear goes on after one goal fails", async () => {
  const box = await small();
  const first = await inWorktree(box, "echo b > a.txt");
  const second = await inWorktree(box, "echo c > a.txt");
  box.write(`${(await goalOf(box)).worktree}/../.goal.ts/contents.json`, "{");
  const cleared = await box.goal(["clear", "--all", "--json"]);
  expect([cleared.code, cleared.json()]).toMatchObject([
    1,
    { cleared: [{ id: first.id }], failed: [{ id: second.id }] },
  ]);
});

describe("a worktree that cannot be made leaves nothing behind", () => {
  const FILTER =
    "echo 'a.txt filter=crypt' > .gitattributes; git add -A; git commit -qm b; git config filter.crypt.clean cat";
  const run = (box, check = "true") => box.goal(["run", "--worktree", "--check", check, "--", "true"]);

  test.each([
    [
      "a filter fails",
      `${FILTER}; git config filter.crypt.smudge false; git config filter.crypt.required true`,
      /crypt/,
    ],
    ["a branch is named goal", "git branch goal", /git branch -m goal/],
    ["setup fails", "echo 'setup: echo no database; exit 3' > goal.config.yaml", /exited 3.*no database/],
    ["the check cannot start", "true", /could not start/, "no-such-runner"],
  ])("when %s", async (_, script, message, check) => {
    const box = await small();
    await shell(box, script);
    expect(await run(box, check)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(await leftovers(box)).toBe("");
  });

  test.each(["SIGINT", "SIGKILL"])("after %s", async (signal) => {
    const box = await small({ "goal.config.yaml": "setup: touch ~/started; sleep 60\n" });
    const running = run(box);
    await until(() => existsSync(box.path("../started")));
    running.child.kill(signal);
    expect((await running).code).toBe(signal === "SIGINT" ? 130 : null);
    if (signal === "SIGKILL") await box.goal(["clear"]);
    expect(await leftovers(box)).toBe("");
  });

  test("and one that resume was killed in making is made again, with no file committed as deleted", async () => {
    const box = await small({
      "goal.config.yaml": "setup: if rm ~/stop; then rm a.txt; touch ~/started; sleep 60; fi\n",
    });
    const { branch } = await inWorktree(box, "echo b >> b.txt", "false");
    await shell(box, `rm -rf ${(await goalOf(box)).worktree}; touch ~/stop`);
    const running = box.goal(["resume"]);
    await until(() => existsSync(box.path("../started")));
    running.child.kill("SIGKILL");
    await running;
    expect((await box.goal(["resume"])).code).toBe(3);
    expect(await everCommitted(box, branch)).toEqual(["b.txt"]);
  });
});

test("verify makes one copy for all its runs, and no run sees what an earlier one did to the source", async () => {
  const box = await small({ "goal.config.yaml": "setup: echo >> ~/copies\n", "a.js": "1", "test/a.js": "1" });
  await shell(box, "echo 2 > a.js; echo 2 > test/a.js");
  const check = "case $PWD in */copy/*) echo >> ~/runs; test -f a.txt && rm a.txt;; esac";
  expect((await verified(box, ["--check", check])).result).toBe("passed");
  expect([box.read("../copies"), box.read("../runs")]).toEqual(["\n", "\n\n"]);
});
