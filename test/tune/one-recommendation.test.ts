// audit, audit --init, tune and replay give a project the same goal, with the same counts.
import { expect, test } from "vitest";
import { repository, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const task = (id, cwd = "/srv/shop", more = {}) =>
  session({ id, cwd, ...more })
    .user("Go.")
    .edit("src/a.ts");
const jsonOf = async (box, ...args) => (await box.goal([...args, "--json"])).json();
const tuned = (box) => jsonOf(box, "tune", "h", "--via", "checks");

function historyOf(stories, box = sandbox()) {
  for (const [index, story] of stories.entries()) box.write(`h/${index}.jsonl`, story.say("Done."));
  return box;
}

test("a check that agents neglect is in the goal, and every command counts the same stops", async () => {
  const story = task("0").bash("npm test").bash("npm run lint").say("Done.");
  story.times(3, (each) => each.user("More.").edit("src/a.ts").bash("npm run lint").say("Done."));
  story.user("More.").edit("src/a.ts").bash("npm test").say("Done.");
  const box = historyOf([story.user("More.").edit("src/a.ts").bash("npm test", "1 failed", 1)]);

  const { recommendation, checks } = await tuned(box);
  expect(recommendation).toMatchObject({
    condition: expect.stringMatching(/^`npm test` and `npm run lint` exit 0/),
    effect: { stops: 6, sentBack: 5, red: 1 },
  });
  expect(checks.map(({ sentBack }) => sentBack)).toEqual([4, 2]);
  const audited = await jsonOf(box, "audit", "h", "--init");
  expect([audited.condition, audited.projects[0].recommendation]).toEqual([recommendation.condition, recommendation]);
  expect((await jsonOf(box, "replay", "h/0.jsonl")).sessions[0].recommendation).toEqual(recommendation);
  const { byWork } = (await tuned(box)).comparison.find(({ kind }) => kind === "recommended");
  const ofCodeTurns = Object.entries(byWork).filter(([work]) => work !== "no-change");
  expect(ofCodeTurns.reduce((total, [, { sentBack }]) => total + sentBack, 0)).toBe(5);
  for (const args of [
    ["audit", "h"],
    ["replay", "h/0.jsonl"],
  ]) {
    expect((await box.goal(args)).stdout).toContain(recommendation.why);
  }
});

test.each([
  ["a fixer", task("0").bash("npm run lint:fix").bash("npx eslint . --fix")],
  ["a check that never passed", task("0").bash("npm run lint", "1 error", 1)],
  ["a script made for the moment", task("0").bash("/tmp/build.sh")],
])("%s is no goal", async (_, story) => {
  const box = historyOf([story.bash("npm test | grep slow")]);
  box.write("package.json", { scripts: { test: "jest" } });
  expect((await tuned(box)).recommendation).toEqual({
    condition: null,
    why: expect.stringContaining("no goal to suggest"),
  });
  expect((await box.goal(["audit", "h", "--init"])).code).toBe(2);
});

test("a shell that starts afresh without saying so leads into no folder that never existed", async () => {
  const story = task("0", "/srv/shop", { entrypoint: "claude-desktop" }).times(3, (each) =>
    each.bash("cd src && go test ./..."),
  );
  const { checks } = await jsonOf(historyOf([story]), "audit", "h");
  expect(checks).toMatchObject([{ command: "cd src && go test ./...", runs: 3 }]);
});

test("each project gets its own answer, with its worktrees, clones and subfolders", async () => {
  const shops = [
    "/srv/shop",
    "/srv/shop/.claude/worktrees/side",
    "/home/dev/.codex/worktrees/a1/shop",
    "/opt/shop-2",
    "/srv/shop/web",
  ];
  const box = historyOf([
    task("b", "/srv/blog").bash("cargo test"),
    task("c", "/srv/chat").bash("npm test"),
    ...shops.map((cwd, index) => task(`${index}`, cwd).bash("npm test")),
  ]);
  const { projects, recommendation } = await tuned(box);
  expect(projects.map((each) => [each.project, each.sessions, each.recommendation.condition.split("`")[1]])).toEqual([
    ["/srv/shop", 5, "npm test"],
    ["/srv/blog", 1, "cargo test"],
    ["/srv/chat", 1, "npm test"],
  ]);
  expect(recommendation).toEqual(projects[0].recommendation);
  expect((await box.goal(["tune", "h", "--via", "checks"])).stdout).toMatch(
    /^\/srv\/blog \(1 session\)\n\/goal `cargo test`/m,
  );
});

test("on this machine git tells which folders are one project, and the current one comes first", async () => {
  const box = await repository(sandbox());
  await shell(box, "git worktree add -q ../side; git clone -q . ../other; git init -q ../elsewhere/app");
  const own = [".", "../side", "../other"].map((folder, index) => task(`${index}`, box.path(folder)).bash("npm test"));
  const busier = [3, 4, 5, 6].map((id) => task(`${id}`, box.path("../elsewhere/app")).bash("npm test"));
  const { projects } = await tuned(historyOf([...own, ...busier], box));
  expect(projects).toMatchObject([
    { project: box.cwd, sessions: 3 },
    { project: box.path("../elsewhere/app"), sessions: 4 },
  ]);
});

test("a check that mostly runs in a subfolder is recommended there, though it was once recorded at the root", async () => {
  const stories = [
    task("0").bash("go test ./..."),
    ...[1, 2].map((id) => task(`${id}`).bash("cd src && go test ./...")),
  ];
  expect((await tuned(historyOf(stories))).recommendation.condition).toMatch(/^`cd src && go test \.\/\.\.\.` exits/);
});
