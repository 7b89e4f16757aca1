// A scratch copy of a project with real dependencies, beside `cp -a` of the same files. Each is made and removed.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { copyWorkTree } from "../../replay/project/copy/copy.ts";
import { withScratch } from "../../replay/project/copy/scratch.ts";
import { Snapshots } from "../../replay/project/snapshots.ts";
import { ROOT } from "../support/root.ts";
import { report } from "./measure.ts";

const ROUNDS = 7;

export async function tree(folder) {
  const cwd = join(folder, "app");
  process.env.HOME = folder;
  execFileSync("git", ["clone", "--quiet", ROOT, cwd]);
  execFileSync("cp", ["-a", join(ROOT, "node_modules"), cwd]);

  const copy = async (scratch) => {
    const snapshots = new Snapshots(cwd, join(folder, "base"));
    const paths = [...snapshots.files(snapshots.take()).keys()];
    const { root } = await copyWorkTree({ root: cwd, paths, ignored: snapshots.outside }, scratch);
    const wanted = ["goal.ts", "node_modules/zod/package.json"];
    if (!wanted.every((path) => existsSync(join(root, path)))) throw new Error("The copy lacks a file.");
  };
  const plainCopy = (scratch) => execFileSync("sh", ["-c", 'cp -a ./* "$0"', scratch], { cwd });
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [index, work] of [copy, plainCopy].entries()) {
      const startedAt = performance.now();
      await withScratch(work);
      times[index].push(performance.now() - startedAt);
    }
  }
  const [ours, peer] = times.map((each) => ({ ms: each.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)] }));
  const ratio = ours.ms / peer.ms;
  report("copy this project with its packages; cp -a", ours, peer, `${ratio.toFixed(2)}×`, "≤ 1.5×", ratio <= 1.5);
}
