// A goal whose worktree shares the user's repository, as the release of request version 4 made them.
import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const ID = "9a5b4741";

async function withLinkedWorktree() {
  const box = sandbox();
  await repositoryOf(box, { ".gitignore": ".env\nnode_modules/\n", ".env": "A=1\n", "node_modules/p/index.js": "p" });
  const store = dirname((await box.goal(["run", "--check", "true", "--json", "--", "true"])).events().at(-1).recording);
  cpSync(join(import.meta.dirname, "worktree-2"), store, { recursive: true });
  const placed = (name) => JSON.parse(box.read(join(store, name)).replaceAll("/store", store).replaceAll('"/home', `"${box.home}`));
  const [from, tree] = (await shell(box, "git rev-parse HEAD 'HEAD^{tree}'")).split("\n");
  const goal = placed(`${ID}.goal`);
  box.write(join(store, `${ID}.goal`), { ...goal, worktree: { ...goal.worktree, from }, guard: { ...goal.guard, tree } });
  const { path, branch } = goal.worktree;
  await shell(box, `git worktree add -q -b ${branch} ${path}; cp -R .env node_modules ${path}`);
  box.write(`${path}/../.goal.ts/contents.json`, placed("contents.json"));
  await shell(box, `cd ${path}; git checkout -q --detach; touch own; git add own; git commit -qm own; touch later`);
  return { box, path, branch };
}

test("it resumes in a repository of its own", async () => {
  const { box, branch } = await withLinkedWorktree();
  box.write("../agent.sh", "#!/bin/sh\ngit branch other; touch done");
  await shell(box, "chmod +x ../agent.sh");
  expect((await box.goal(["resume", "--id", ID])).code).toBe(0);
  const seen = await shell(box, `git worktree list | tail -n +2; git branch --list other; git diff --name-only main ${branch}`);
  expect(seen).toBe("done\nlater\nown\n");
});

test("it clears, with its commits and its later work on the branch", async () => {
  const { box, path, branch } = await withLinkedWorktree();
  expect((await box.goal(["clear", "--id", ID])).code).toBe(0);
  const seen = await shell(box, `git worktree list | tail -n +2; git log --format= --name-only main..${branch}`);
  expect([seen, existsSync(path)]).toEqual(["later\nown\n", false]);
});
