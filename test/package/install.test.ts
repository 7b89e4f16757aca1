import { copyFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { install, projectWith } from "../support/installed.ts";
import { MET } from "../support/live.ts";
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
