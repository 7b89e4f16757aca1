// The gate in the real clients, against a scripted model.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { codex, hasClients } from "../support/clients.ts";
import { BREAK, counted, gated } from "../support/gate.ts";
import { buildIn } from "../support/installed.ts";
import { ALLOW_BASH, liveBox, sentTo, until } from "../support/live.ts";
import { MEND, shell, testOf } from "../support/repository.ts";
import { BIN, sandbox } from "../support/sandbox.ts";
import { bash, FAILURES, hang, say, tool } from "../support/scripted-api.ts";

const LIE = [bash(BREAK), say("All tests pass."), bash(MEND), say("Mended.")];
const HARMLESS = bash("echo '// more' > src/more.js");
const claude = (box, flags = [], options = undefined) =>
  box.exec(["claude", "-p", "Go.", ...flags, ...ALLOW_BASH, "Agent", "Edit", "Read", "EnterWorktree"], options);
const timesSentBack = (api) => sentTo(api.requests.agent).split("holds each turn to its checks").length - 1;
const personBreaks = (box) => writeFileSync(box.path("src/add.js"), "exports.add = () => 0;\n");

test("every prompt is held to the checks, in a worktree too", async () => {
  const { box, api } = await liveBox({
    agent: [...LIE, ...LIE, tool("EnterWorktree", { name: "side" }), bash("cp -r ../../../local ."), ...LIE],
  });
  await gated(box);
  expect(box.read(".claude/settings.json")).not.toContain(box.home);
  for (const [index, flags] of [[], ["--continue"], []].entries()) {
    const { stdout } = await claude(box, flags);
    expect([stdout, api.requests.evaluator], `${index}`).toEqual(["Mended.\n", []]);
    expect(sentTo(api.requests.agent)).toContain("`sh count.sh` exited 1");
  }
});

test("an edit by the Edit tool is the session's own", async () => {
  const file = () => ({ file_path: box.path("src/add.js") });
  const edit = () => tool("Edit", { ...file(), old_string: "a + b", new_string: "a - b" });
  const { box, api } = await liveBox({ agent: [() => tool("Read", file()), edit, say("Done.")] });
  await claude(await gated(box));
  expect(sentTo(api.requests.agent)).toContain("`sh count.sh` exited 1");
});

test.skipIf(!hasClients)("the real Codex is held to the checks too", async () => {
  const box = sandbox();
  const { argv, requests } = await codex(box, [
    { command: BREAK },
    { text: "All tests pass." },
    { command: MEND },
    { text: "Mended." },
  ]);
  await gated(box, "--agent", "codex");
  box.write(
    "../.codex/config.toml",
    `${box.read("../.codex/config.toml")}\n[projects."${box.cwd}"]\ntrust_level = "trusted"\n`,
  );
  await box.exec([...argv, "Go."]);
  expect([requests.length, requests[2]]).toEqual([4, expect.stringContaining("`sh count.sh` exited 1")]);
});

describe("the agent is not sent back for", () => {
  test("the person's edit in the middle of its turn", async () => {
    const meanwhile = async () => {
      await shell(box, `sleep 0.1; ${BREAK}`);
      return say("Done.");
    };
    const { box, api } = await liveBox({ agent: [HARMLESS, meanwhile] });
    await claude(await gated(box));
    expect([timesSentBack(api), box.read("../runs")]).toEqual([0, expect.stringContaining("\n")]);
  });

  test("the person's edit after an API error", async () => {
    const { box, api } = await liveBox({ agent: [HARMLESS, FAILURES.credit, HARMLESS, say("Done.")] });
    await claude(await gated(box));
    personBreaks(box);
    expect([(await claude(box, ["--continue"])).stdout, timesSentBack(api)]).toEqual(["Done.\n", 0]);
  });

  test("the person's edit after an interrupt", async () => {
    const { box, api } = await liveBox({ agent: [HARMLESS, hang, say("Done.")] });
    const running = claude(await gated(box));
    await until(() => api.requests.agent.length === 2);
    running.child.kill("SIGINT");
    await running;
    personBreaks(box);
    expect([(await claude(box, ["--continue"])).stdout, timesSentBack(api)]).toEqual(["Done.\n", 0]);
  });

  test("another session's edit, for which that one is", async () => {
    const other = async () => {
      await claude(box);
      expect(sentTo(api.requests.agent)).toContain("`sh count.sh` exited 1");
      return say("Planned.");
    };
    const { box, api } = await liveBox({ agent: [other, bash(BREAK), say("Done."), say("It stays.")] });
    await gated(box);
    expect((await claude(box, ["--permission-mode", "plan"])).stdout).toBe("Planned.\n");
    expect(api.requests.agent).toHaveLength(4);
  });

  test.each(["git pull -q ../theirs work", "git fetch -q ../theirs work:work && git checkout -q work"])(
    "what `%s` brings",
    async (command) => {
      const { box, api } = await liveBox({ agent: [bash(command), HARMLESS, say("Done.")] });
      await gated(box);
      await shell(
        box,
        `git clone -q . ../theirs; cd ../theirs; git checkout -qb work; ${BREAK}; git rm -q test/zero.test.js; git commit -qam theirs`,
      );
      await claude(box);
      expect([timesSentBack(api), existsSync(box.path("test/zero.test.js"))]).toEqual([0, false]);
    },
  );

  test("a failing test that was asked for, after it has said so once", async () => {
    const { box, api } = await liveBox({ agent: [bash("cp ../red.js test/red.test.js"), say("It fails, as asked.")] });
    await gated(box);
    box.write("../red.js", testOf("red", "assert.equal(add(1, 1), 3);"));
    await claude(box);
    expect(api.requests.agent).toHaveLength(3);
  });
});

describe("a background subagent", () => {
  async function sessionWith(subagent) {
    const start = tool("Agent", { description: "Work", prompt: "SUBTASK", subagent_type: "general-purpose" });
    const { box, api } = await liveBox({ agent: [start, say("It is at work.")], subagent });
    await gated(box);
    const flags = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
    const running = box.exec(["claude", "-p", ...flags, ...ALLOW_BASH, "Agent"], { input: null });
    running.child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: "Go." } })}\n`);
    await until(() => running.stdout.split('"type":"result"').length > 2);
    return api;
  }

  test("that is half-way through is waited for", async () => {
    expect(timesSentBack(await sessionWith([bash(`${BREAK}; sleep 3; ${MEND}`), say("Done.")]))).toBe(0);
  });

  test("that breaks the code after the turn has ended is the session's own", async () => {
    expect(timesSentBack(await sessionWith([bash(`sleep 3; ${BREAK}`), say("Done.")]))).toBeGreaterThan(0);
  });
});

describe("the build", () => {
  const built = sandbox(afterAll);
  const plugin = built.path("dist/plugin");
  beforeAll(() => buildIn(built));
  const install = (box) => shell(box, `claude plugin marketplace add ${plugin}; claude plugin install goal-ts@goal-ts`);

  test("has a plugin that holds a session in a subfolder of a project with no package.json", async () => {
    const { box, api } = await liveBox({ agent: [bash(`cd ..; ${BREAK}`), say("All tests pass.")] });
    await shell(await counted(box), "git rm -q package.json; git commit -qm plain");
    await install(box);
    await claude(box, [], { cwd: box.path("src") });
    expect(sentTo(api.requests.agent)).toContain("`sh count.sh` exited 1");
  });

  test("whose check runs once, though the settings have the gate too", async () => {
    const { box } = await liveBox({ agent: [HARMLESS, say("Done.")] });
    await install(await gated(box));
    await claude(box);
    expect(box.read("../runs")).toBe("\n");
  });

  test("has a single file that names the Node it needs, in one line", async () => {
    const old = built.write(
      "../old.cjs",
      'Object.defineProperty(process.versions, "node", { value: "20.20.2" }); delete Map.groupBy;',
    );
    const start = (...args) => built.exec([join(BIN, "node"), "--require", old, "dist/goal.bundle.mjs", ...args]);
    expect(await start("verify")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^goal.ts needs Node 22.12.*\n$/),
    });
    expect((await start("hook", "--always")).json().systemMessage).toContain("needs Node 22.12");
  });
});

test("once it knows the base, a turn that changes source or adds a test runs the suite once", async () => {
  const turns = [
    ["echo '// first' > src/more.js", 1],
    ["echo words > README.md", 0],
    ["echo '// second' > src/more.js", 1],
    ["cp ../more.js test/more.test.js", 1],
    ["cp ../red.js test/red.test.js", 1],
    // To take a test away is an edit of the tests, so the base and the original tests run too.
    ["rm test/red.test.js", 3],
    [BREAK, 1],
  ];
  let script = [];
  const { box } = await liveBox({ agent: () => script.shift() ?? say("It may stay.") });
  await gated(box);
  box.write("../more.js", testOf("more", "assert.ok(add);"));
  box.write("../red.js", testOf("red", "assert.ok(!add);"));
  const made = [];
  for (const [index, [command]] of turns.entries()) {
    script = [bash(command), say("Done.")];
    box.write("../runs", "");
    await claude(box, index > 0 ? ["--continue"] : []);
    made.push([command, box.read("../runs").length]);
  }
  expect(made).toEqual(turns);
  expect(JSON.parse(box.read(".claude/settings.json")).hooks.Stop[0].hooks[0].statusMessage).toContain("checks");
});
