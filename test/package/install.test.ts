import { copyFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { install, projectWith } from "../support/installed.ts";
import { MET, NOT_MET } from "../support/live.ts";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";

const SESSION = fixture("sessions/overnight.jsonl");
const [installed, cleanUps] = [{}, []];

beforeAll(async () => {
  for (const source of ["tarball", "git"]) installed[source] = await install(source, (each) => cleanUps.push(each));
});
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

test.each(["tarball", "git"])("installed from a %s, bunx replays as the checkout does", async (source) => {
  const box = projectWith(installed[source]);
  const { code, stdout } = await box.exec(["bunx", "goal.ts", "replay", SESSION, "--json"]);
  expect([code, stdout]).toEqual([0, (await box.goal(["replay", SESSION, "--json"])).stdout]);
  const example = await box.exec(["bunx", "goal.ts", "replay", "--json"]);
  expect(example.json().sessions[0].path).toBe(join(installed[source], "goal.ts/fixtures/sessions/overnight.jsonl"));
  expect(box.read("node_modules/goal.ts/dist/goal.bundle.mjs")).toContain("goal.ts cassette");
});

test("with only Node, the package's command runs its build", async () => {
  const box = projectWith(installed.tarball);
  symlinkSync(process.execPath, join(dirname(box.write("../only-node/keep", "")), "node"));
  const env = { PATH: `${box.path("../only-node")}:/usr/bin:/bin` };
  const { code, stdout } = await box.exec(["node_modules/.bin/goal.ts", "audit"], { env });
  expect([code, stdout]).toEqual([0, (await box.goal(["audit"])).stdout]);
});

test("Bun alone builds the tarball, and installs it with all that Node and tsc need", async () => {
  const box = projectWith(await install("bun", (each) => cleanUps.push(each)));
  box.write("use.ts", 'import { lint } from "goal.ts/replay";\nconsole.log(lint("it works").version);\n');
  expect((await box.exec(["node", "use.ts"])).stdout).toBe("1\n");
  const types = ["--typeRoots", join(ROOT, "node_modules/@types"), "--types", "node"];
  const checked = await box.exec(["tsc", "--noEmit", "--skipLibCheck", "--module", "nodenext", ...types, "use.ts"]);
  expect(checked).toMatchObject({ code: 0, stdout: "" });
});

test.each(["goal.ts", "dist/goal.bundle.mjs"])(
  "plain `bun %s` passes on what was exported, and no .env",
  async (script) => {
    const box = sandbox();
    box.write(".env", "FROM_FILE=secret\nEXPORTED=same\n");
    box.write(".env.local", "EXPANDED=$FROM_FILE-2\n");
    const agent = ["sh", "-c", 'echo "$FROM_FILE,$EXPANDED,$EXPORTED" > seen'];
    const command = ["bun", join(installed.tarball, "goal.ts", script), "run", "--check", "true", "--", ...agent];
    await box.exec(command, { env: { EXPORTED: "same" } });
    expect(box.read("seen")).toBe(process.platform === "linux" ? ",,same\n" : ",,\n");
  },
);

test.each([["bun"], ["node"], ["deno", "run", "-A"]])("the source alone names the bundle: %s", async (...runtime) => {
  const box = sandbox();
  copyFileSync(join(ROOT, "goal.ts"), box.path("goal.ts"));
  const { code, stderr } = await box.exec([...runtime, "goal.ts", "audit"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^.*goal\.bundle\.mjs.*\n$/)]);
});

test("the project's .env reaches neither a run nor the hook", async () => {
  const box = projectWith(installed.tarball);
  await box.serve({ evaluator: [MET] });
  box.write(".env", "PROJECT_KEY=secret\n");
  const goal = ["it works", "--check", 'test -z "$PROJECT_KEY"'];
  expect((await box.exec(["bunx", "goal.ts", "run", ...goal, "--max-turns", "1", "--", "true"])).code).toBe(0);

  await box.exec(["bunx", "goal.ts", "hook", "install"]);
  await box.exec(["bunx", "goal.ts", "hook", "set", ...goal, "--headless"]);
  const [{ command }] = JSON.parse(box.read(".claude/settings.local.json")).hooks.Stop[0].hooks;
  const input = JSON.stringify({ session_id: "one", hook_event_name: "Stop", transcript_path: SESSION });
  expect((await box.exec(["sh", "-c", command], { input })).stdout).toContain("Goal achieved");
});

describe("the bundle, alone in an empty folder", () => {
  const LEAST = ["deno", "run", "--allow-read", "--allow-env"];
  const ALL = [...LEAST, "--allow-write", "--allow-net=127.0.0.1", "--allow-run", "--allow-sys"];

  function withBundle() {
    const box = sandbox();
    copyFileSync(join(installed.tarball, "goal.ts/dist/goal.bundle.mjs"), box.path("goal.mjs"));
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
