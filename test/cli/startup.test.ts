// What keeps start-up short. The time itself is in the benchmarks.
import { cpSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";

const REPLAY = ["replay", fixture("sessions/overnight.jsonl")];

test("a plain replay loads no dependency, no ledger and no evaluator", async () => {
  const box = sandbox();
  box.write("list.js", 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  const { stderr } = await box.exec(["bun", "--preload", "./list.js", join(ROOT, "goal.ts"), ...REPLAY]);
  const loaded = stderr.replaceAll(ROOT, "").split("\n");
  expect(loaded).toContain("replay/playback/play.ts");
  expect(loaded.filter((path) => /^(?:node_modules|replay\/(?:ledger|evaluator|live))\//.test(path))).toEqual([
    "replay/evaluator/choices.ts",
  ]);
});

test("compiled code is kept in the user's own cache, and one that is cut short or unwritable changes nothing", async () => {
  const box = sandbox();
  const replay = async (cache) => {
    const { code, stdout, stderr } = await box.goal(REPLAY, { env: { XDG_CACHE_HOME: cache } });
    return { code, stdout, stderr };
  };
  const first = await replay(box.path("cache"));
  expect(first).toEqual({ code: 0, stdout: expect.stringContaining("achieved"), stderr: "" });
  const kept = readdirSync(box.path("cache/goal.ts"), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  expect(kept.length).toBeGreaterThan(20);
  for (const { parentPath, name } of kept) truncateSync(join(parentPath, name), 200);
  expect(await replay(box.path("cache"))).toEqual(first);
  expect(await replay(box.write("a-file", ""))).toEqual(first);
});

test("changed source runs at once, though its older self is in the cache", async () => {
  const box = sandbox();
  for (const name of ["goal.ts", "replay"]) cpSync(join(ROOT, name), box.path(name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), box.path("node_modules"));
  const replay = () => box.exec(["bun", "goal.ts", ...REPLAY], { env: { XDG_CACHE_HOME: box.path("cache") } });
  expect((await replay()).stdout).toContain("match the recording");
  box.write(
    "replay/report/rows.ts",
    box.read("replay/report/rows.ts").replace("match the recording", "MATCH the recording"),
  );
  expect((await replay()).stdout).toContain("MATCH the recording");
});
