// "Achieved" is a statement about the branch, and not about the folder.
import { describe, expect, test } from "vitest";
import { inWorktree, verified } from "../support/copies.ts";
import { liveBox, MET } from "../support/live.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const FILES = {
  ".gitignore": ".env\n*.local.*\nnode_modules/\ndist/\n_version.py\nreports/\n*.log\n",
  ".env": "DB_PASSWORD=Pelican-Harbour-88\n",
  "app.local.yaml": "mode: a\n",
  "node_modules/p/index.js": "old\n",
  "../shared/lib.txt": "old\n",
  "a.txt": "../shared\n",
};
const project = (more = {}, box = sandbox()) => repositoryOf(box, { ...FILES, ...more });
const keptBy = async (box) => (await box.goal(["clear", "--all", "--json"])).json().cleared[0].kept;
const LATIN = "$(printf 'caf\\351.txt')";

describe("work that the commit does not hold is named, and is not achieved", () => {
  test.each([
    ["app.local.yaml", "put app.local.yaml WORK", "grep -q WORK app.local.yaml", "app.local.yaml"],
    [
      "node_modules/p/index.js",
      "put node_modules/p/index.js WORK",
      "grep -q WORK node_modules/p/index.js",
      "node_modules/p/index.js",
    ],
    ["../shared/lib.txt", "put ../shared/lib.txt WORK", "grep -q WORK ../shared/lib.txt", "beside/shared/lib.txt"],
    ["x.txt", "echo x.txt >> .git/info/exclude; put x.txt WORK", "test -e x.txt", "x.txt"],
    ["link", "put m.txt WORK; ln -s $PWD/m.txt link", "grep -q WORK link"],
    ["run.sh", 'put m.txt WORK; put run.sh "cat $PWD/m.txt"', "test -e run.sh && sh run.sh"],
    ["data/empty/", "mkdir -p data/empty; put data/a.txt a", "test -d data/empty"],
    ["app.local.yaml", "rm app.local.yaml; put b.txt b", "test ! -e app.local.yaml"],
    ["node_modules/extra", "put node_modules/extra/index.js 1", "test -e node_modules/extra/index.js"],
    ["dist/a.js", "put dist/a.js WORK", "test -e dist/a.js"],
  ])("%s, after %s", async (path, script, check, keptAs) => {
    const box = await project();
    expect(await inWorktree(box, script, check)).toMatchObject({ exitCode: 3, reason: expect.stringContaining(path) });
    if (keptAs) expect(box.read(`${await keptBy(box)}/${keptAs}`)).toBe("WORK\n");
  });
});

test.each([
  ["git update-index --assume-unchanged a.txt; put a.txt WORK", "grep -q WORK a.txt"],
  ["git update-index --skip-worktree a.txt; put a.txt WORK", "grep -q WORK a.txt"],
  ["git config core.fileMode false; chmod +x a.txt", "test -x a.txt"],
  [`put ${LATIN} WORK`, "grep -q WORK caf*.txt"],
  ["echo a.txt >> .gitignore; git rm -q --cached a.txt", "! git ls-files | grep -q a.txt"],
])("the branch holds the work after %s", async (script, check) => {
  const box = await project();
  const { outcome, branch } = await inWorktree(box, script, check);
  expect(outcome).toBe("achieved");
  await shell(box, `git clone -qb ${branch} . ../clone; cd ../clone; ${check}`);
});

test("what a build or a check generates is neither named nor kept", async () => {
  const box = await project({
    "package.json": { scripts: { build: "mkdir -p dist; cp a.txt dist" } },
    "dist/a.txt": "stale",
  });
  const script = "put a.txt WORK; npm run build; put src/_version.py 'v = 1'; put run.log ran; put reports/r.json own";
  const check = "mkdir -p reports; date > reports/r.json; grep -q WORK dist/a.txt";
  expect(await inWorktree(box, script, check)).toMatchObject({ outcome: "achieved", warnings: [] });
  expect(await keptBy(box)).toBeUndefined();
});

test("a package that the work has added to the manifest stays installed for the check", async () => {
  const script = `put package.json '{"dependencies":{"extra":"1"}}'; put node_modules/extra/a.js 1; put node_modules/its-own/a.js 1; put run.log ran`;
  expect((await inWorktree(await project(), script, "test -e node_modules/its-own/a.js")).outcome).toBe("achieved");
});

test("where the folder holds only the commit, the check is not run again", async () => {
  const box = await project();
  await inWorktree(box, "put a.txt WORK", "echo >> ~/runs; date > run.log");
  expect(box.read("../runs")).toBe("\n\n");
});

test("code that changes while the evaluator judges is checked first", async () => {
  const evaluator = () => {
    box.write(`${box.read("../where").trim()}/a.js`, "broken(");
    return MET;
  };
  const { box } = await liveBox({ evaluator });
  const result = await inWorktree(await project({}, box), "pwd > ~/where; put a.js 1", "test ! -e a.js || node a.js", [
    "--task",
    "Go",
  ]);
  expect(result).toMatchObject({
    exitCode: 3,
    reason: expect.stringContaining("changed after the checks had run: a.js"),
  });
});

test("a goal whose branch cannot be moved is not achieved", async () => {
  const box = await project();
  const script = `put b.txt b; touch ${box.cwd}/.git/$(git symbolic-ref HEAD).lock`;
  expect(await inWorktree(box, script)).toMatchObject({ exitCode: 3, stoppedBy: "commit" });
});

describe("the project's own secrets", () => {
  test.each([
    "cp .env env.backup",
    "cp .env env.backup; git add -A; git commit -qm own; git rm -q env.backup",
    "put b.js \"connect('$(cut -d= -f2 .env)')\"",
  ])("are in no commit after %s", async (script) => {
    const box = await project();
    const { branch } = await inWorktree(box, `put c.txt c; ${script}`);
    expect(await shell(box, `git log -p --all | grep -c Pelican || true; git diff --name-only main ${branch}`)).toBe(
      "0\nc.txt\n",
    );
  });

  test("get a warning in a tracked file, unless the project had committed them", async () => {
    const key = `ghp_${"a1B2".repeat(9)}`;
    const box = await project({ "b.txt": "b\n", "test/key.txt": key });
    const { warnings } = await inWorktree(
      box,
      "cat .env >> a.txt; cat test/key.txt >> b.txt; cp test/key.txt test/same.txt",
    );
    expect(warnings).toEqual([expect.stringMatching(/^A secret was committed.* a\.txt\.$/)]);
  });

  test("reach neither the evaluator, nor the recording, nor a report", async () => {
    const { box, api } = await liveBox({ evaluator: [MET] });
    await project({}, box);
    const print = "echo got $(cut -d= -f2 .env) here";
    const result = await inWorktree(box, `put b.js 1; ${print}`, print, ["--task", "Go"]);
    await shell(box, "echo 1 > b.js");
    const report = await verified(box, ["--check", `${print}; false`], {
      env: { GITHUB_STEP_SUMMARY: box.path("../summary") },
    });
    for (const text of [
      api.requests.evaluator[0].raw,
      box.read(result.recording),
      JSON.stringify(report),
      box.read("../summary"),
    ]) {
      expect(text).toMatch(/got \[key removed\] here/);
      expect(text).not.toContain("Pelican");
    }
  });
});
