// `npm run bench [-- PART…]`. docs/benchmarks.md gives the method.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";

const PARTS = {
  size: "./replay.ts",
  startup: "./replay.ts",
  audit: "./replay.ts",
  claims: "./claims.ts",
  growth: "./growth.ts",
  memory: "./memory.ts",
  tree: "./work-tree.ts",
  gate: "./release.ts",
  release: "./release.ts",
  peer: "./peer.ts",
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`No part is called "${unknown}". Use any of: ${Object.keys(PARTS).join(", ")}.`);

if (process.env.BENCH_FOLDER) {
  const [name] = names;
  await (await import(PARTS[name]))[name](process.env.BENCH_FOLDER);
} else {
  console.log(`Bun ${process.versions.bun}, ${cpus().length} × ${cpus()[0].model}\n`);
  console.log("| Ours; the other | Ours | The other | Result | Target |\n|---|--:|--:|---|---|");
  for (const name of names) runPart(name);
}

/** In a process of its own: on Linux a child's peak memory is never below its parent's, which an earlier part may have raised. */
function runPart(name) {
  const folder = mkdtempSync(join(tmpdir(), "goal-bench-"));
  const env = { ...process.env, BENCH_FOLDER: folder };
  const { status } = spawnSync(process.execPath, [import.meta.filename, name], { env, stdio: "inherit" });
  rmSync(folder, { recursive: true });
  if (status !== 0) process.exitCode = 1;
}
