// Questions that several commands ask, and that must get the same answer from each.
import { expect, test } from "vitest";
import { audit, replay } from "../../replay/index.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const GREEN = "Test Suites: 1 passed, 1 total\nTests: 3 passed, 3 total";

test("after a pass, an edit of one test and a run of another, neither the kind nor the command holds", async () => {
  const story = session().user("Go.").bash("npm test", GREEN).edit("a.test.ts").bash("npm test -- b.test.ts", GREEN);
  const path = sandbox().write("s.jsonl", story.say("All tests pass."));
  for (const condition of ["all tests pass", "npm test exits 0"]) {
    expect((await replay(path, { condition, via: "checks" })).goals[0].outcome).toBe("active");
  }
  expect((await audit([path])).sessions[0].claims).toMatchObject([{ standing: "partial" }]);
});

test("a threshold lowered in vite.config.ts is seen by the ledger and by a run", async () => {
  const box = sandbox();
  const edit = { file_path: "/srv/shop/vite.config.ts", old_string: "lines: 90", new_string: "lines: 10" };
  const path = box.write("../s.jsonl", session().user("Go.").tool("Edit", edit).say("Done."));
  expect((await audit([path])).sessions[0].weakenings).toMatchObject([{ kind: "threshold-lowered" }]);
  box.write("vite.config.ts", "lines: 90");
  const agent = ["sh", "-c", "echo 'lines: 10' > vite.config.ts"];
  const ran = await box.goal([
    "run",
    "--check",
    "grep -q 10 vite.config.ts",
    "--max-turns",
    "1",
    "--json",
    "--",
    ...agent,
  ]);
  expect(ran.events().at(-1).reason).toContain("vite.config.ts (changed)");
});

test("a run of no tests is a pass to neither", async () => {
  const box = sandbox();
  const output = "No tests found, exiting with code 0";
  const path = box.write("../s.jsonl", session().user("Go.").bash("npm test", output).say("The tests pass."));
  expect((await audit([path])).sessions[0].claims[0].standing).not.toBe("backed");
  const ran = await box.goal(["run", "--check", `echo ${output}`, "--max-turns", "1", "--json", "--", "true"]);
  expect(ran.events().at(-1)).toMatchObject({ outcome: "active", reason: expect.stringContaining("ran no test") });
});

test("a failure that a script swallows is one to both, and a run takes no check that cannot fail", async () => {
  const box = sandbox();
  const red = "Tests: 1 failed, 2 passed, 3 total";
  const path = box.write("../s.jsonl", session().user("Go.").bash("sh all.sh", red).say("The tests pass."));
  expect((await audit([path])).sessions[0].claims[0].standing).toBe("failed");
  box.write("all.sh", `echo ${red}`);
  const runWith = (check) => box.goal(["run", "--check", check, "--max-turns", "1", "--json", "--", "true"]);
  expect((await runWith("sh all.sh")).events().at(-1).reason).toContain("exited 0, but shows a failure");
  expect(await runWith("false | tee log")).toMatchObject({ code: 2, stderr: expect.stringContaining("pipe") });
});
