// The scratch copy of a large repository beside `git worktree add`, each made and removed. Both are timed in this process.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { copyWorkTree, withScratch } from "../../replay/project/copy/copy.ts";
import { Snapshots } from "../../replay/project/snapshots.ts";
import { report } from "./measure.ts";

const [FOLDERS, FILES_EACH, ROUNDS] = [1000, 50, 7];

export async function tree(folder) {
  const cwd = join(folder, "app");
  Object.assign(process.env, { HOME: folder, GOAL_TS_STATE_DIR: join(folder, "state") });
  const git = (...args) => execFileSync("git", args, { cwd, env: process.env });
  const pathOf = (part, file) => join(cwd, `part${part}`, `file${file}${file % 5 ? "" : ".test"}.js`);
  for (let part = 0; part < FOLDERS; part += 1) {
    mkdirSync(join(cwd, `part${part}`), { recursive: true });
    for (let file = 0; file < FILES_EACH; file += 1)
      writeFileSync(pathOf(part, file), `expect(${part}).toBe(${file});\n`);
  }
  writeFileSync(join(cwd, ".gitignore"), "node_modules\n");
  for (let index = 0; index < FOLDERS * 20; index += 1) {
    mkdirSync(join(cwd, `node_modules/package${index % FOLDERS}`), { recursive: true });
    writeFileSync(join(cwd, `node_modules/package${index % FOLDERS}/${index}.js`), "");
  }
  // Git reads again every file that is as new as its index.
  await sleep(1100);
  git("init", "-q");
  git("add", "-A");
  git("-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "first");

  const copy = () =>
    withScratch((scratch) => {
      const snapshots = new Snapshots(cwd, join(folder, "state/base"));
      const root = copyWorkTree(snapshots, snapshots.files(snapshots.take()).keys(), scratch);
      const wanted = ["part999/file49.js", "node_modules/package7/7.js"];
      if (!wanted.every((path) => existsSync(join(root, path)))) throw new Error("The copy lacks a file.");
    });
  const worktree = () => {
    git("worktree", "add", "-q", "--detach", "../side");
    git("worktree", "remove", "--force", "../side");
  };
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [index, work] of [copy, worktree].entries()) {
      const startedAt = performance.now();
      await work();
      times[index].push(performance.now() - startedAt);
    }
  }
  const [ours, peer] = times.map((each) => ({ ms: each.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] }));
  const ratio = ours.ms / peer.ms;
  report("copy 50,000 files and 1,000 packages; git worktree", ours, peer, `${ratio.toFixed(2)}×`, "≤ 2×", ratio <= 2);
}
