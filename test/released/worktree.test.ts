// A goal whose worktree holds links to the checkout, as the release of request version 3 made them.
import { cpSync, existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { contentsOf, writeMany } from "../support/copies.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

async function withLinkedWorktree() {
  const box = sandbox();
  writeMany(box, "data/raw");
  await repositoryOf(box, { ".gitignore": ".env\ndata/raw/\nnode_modules/\n", ".env": "A=1\n", "node_modules/p/index.js": "p", "a.txt": "a\n" });
  const store = dirname((await box.goal(["run", "--check", "true", "--json", "--", "true"])).events().at(-1).recording);
  cpSync(join(import.meta.dirname, "worktree-1"), store, { recursive: true });
  const stored = join(store, "bc4607f4.goal");
  const [from, tree] = (await shell(box, "git rev-parse HEAD 'HEAD^{tree}'")).split("\n");
  const goal = JSON.parse(box.read(stored).replaceAll("/store", store).replaceAll("/home", box.home));
  box.write(stored, { ...goal, worktree: { ...goal.worktree, from }, guard: { ...goal.guard, tree } });
  const { path, branch } = goal.worktree;
  await shell(
    box,
    `git worktree add -q -b ${branch} ${path}; cp .env ${path}; mkdir -p ${path}/data/raw ${path}/node_modules/added
     ln -s $PWD/data/raw/* ${path}/data/raw; ln -s $PWD/node_modules/p ${path}/node_modules; touch ${path}/node_modules/added/index.js`,
  );
  return { box, path, branch, before: contentsOf(box.cwd) };
}

test("it resumes with its links replaced, and none is committed", async () => {
  const { box, path, branch, before } = await withLinkedWorktree();
  box.write("../agent.sh", "echo x >> node_modules/p/index.js; echo x > data/raw/7.csv; : > .gitignore; touch done");
  expect((await box.goal(["resume", "--id", "bc4607f4"])).code).toBe(0);
  expect([lstatSync(`${path}/node_modules/p`).isDirectory(), existsSync(`${path}/node_modules/added/index.js`)]).toEqual([true, true]);
  expect([await shell(box, `git diff --name-only main ${branch}`), contentsOf(box.cwd)]).toEqual([".gitignore\ndone\n", before]);
});

test("it clears, and links that were already committed leave the branch", async () => {
  const { box, path, branch, before } = await withLinkedWorktree();
  await shell(box, `cd ${path}; : > .gitignore; git add -A; git commit -qm all`);
  expect((await box.goal(["clear", "--id", "bc4607f4"])).code).toBe(0);
  expect([await shell(box, `git log --format= --name-only main..${branch}`), contentsOf(box.cwd)]).toEqual([".gitignore\n", before]);
  expect(existsSync(path)).toBe(false);
});
