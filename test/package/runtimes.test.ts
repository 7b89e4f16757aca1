// The single file and the source, on Bun, Node and Deno.
import { copyFileSync, renameSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { buildIn } from "../support/installed.ts";
import { MET, NOT_MET } from "../support/live.ts";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";

const SESSION = fixture("sessions/overnight.jsonl");
const built = sandbox(afterAll);
beforeAll(() => buildIn(built));

describe("the bundle, alone in an empty folder", () => {
  const LEAST = ["deno", "run", "--allow-read", "--allow-env"];
  const ALL = [...LEAST, "--allow-write", "--allow-net=127.0.0.1", "--allow-run", "--allow-sys"];

  function withBundle() {
    const box = sandbox();
    copyFileSync(built.path("dist/goal.bundle.mjs"), box.path("goal.mjs"));
    return box;
  }

  test.each([
    ["replay", SESSION, "--proof", "npm test"],
    ["replay", SESSION, "--fault", "2:credit"],
    ["replay"],
    ["tune", fixture("tune"), "--condition", "the tests pass", "--cassette", fixture("tune.cassette.jsonl")],
    ["test", "starter"],
    ["lint", "npm test exits 0"],
  ])("prints the same JSON on Bun, Node and Deno with least permissions: %s %$", async (...args) => {
    const box = withBundle();
    const [bun, ...others] = await Promise.all(
      [["bun"], ["node"], LEAST].map((runtime) => box.exec([...runtime, "goal.mjs", ...args, "--json"])),
    );
    expect([bun.code, bun.json().version]).toEqual([0, 1]);
    expect(others.map(({ stdout }) => stdout)).toEqual([bun.stdout, bun.stdout]);
  });

  test.each([["bun"], ["node"], ALL])("runs a goal, and installs the hook, on %s", async (...runtime) => {
    const box = withBundle();
    await box.serve({ evaluator: [NOT_MET, MET] });
    const ran = await box.exec([...runtime, "goal.mjs", "run", "it works", "--json", "--check", "true"]);
    expect(ran.events().at(-1), ran.stderr).toMatchObject({ outcome: "achieved", turns: 2 });
    expect((await box.exec([...runtime, "goal.mjs", "status"])).stdout).toContain("achieved");
    await box.exec([...runtime, "goal.mjs", "hook", "install"]);
    expect(box.read(".claude/settings.local.json")).toContain("goal.mjs hook");
  });

  test.each(["goal", "goal.ts", "goal.js"])(
    "runs under the name %s, by each runtime and by its shebang",
    async (name) => {
      const box = withBundle();
      renameSync(box.path("goal.mjs"), box.path(name));
      for (const runtime of [["bun"], ["node"], LEAST, []]) {
        const ran = await box.exec([...runtime, `./${name}`, "replay", SESSION, "--fault", "2:credit", "--json"]);
        expect([ran.stderr, ran.json().sessions[0].goals[0].cause], runtime[0]).toEqual(["", "credit"]);
      }
    },
  );

  test.each([["bun"], ["node"], LEAST])("is the loop and the library to an importer on %s", async (...runtime) => {
    const box = withBundle();
    box.write(
      "use.mjs",
      'import { initialState, lint } from "./goal.mjs";\nconsole.log(initialState().host, lint("x").version);',
    );
    expect(await box.exec([...runtime, "use.mjs"])).toMatchObject({ code: 0, stdout: "headless 1\n" });
  });

  test("Deno's refusal is one line, which names the permission", async () => {
    const { code, stderr } = await withBundle().exec([...LEAST, "goal.mjs", "replay", SESSION, "--html", "page.html"]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^.*--allow-write flag\n$/)]);
  });

  test("a Node too old for msw is refused, not taken for a network failure", async () => {
    const old = ["node", "--import", "data:text/javascript,delete Promise.withResolvers"];
    const { code, stderr } = await withBundle().exec([...old, "goal.mjs", "replay", SESSION, "--fault", "1:credit"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Node 22.12 or later")]);
  });
});

test("in the checkout, Deno runs the source with least permissions", async () => {
  const box = sandbox();
  const args = ["replay", SESSION, "--fault", "2:credit", "--json"];
  const deno = await box.exec(["deno", "run", "--allow-read", "--allow-env", "goal.ts", ...args], { cwd: ROOT });
  expect([deno.code, deno.stdout]).toEqual([0, (await box.goal(args)).stdout]);
});
