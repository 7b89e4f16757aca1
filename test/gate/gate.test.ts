import { chmodSync, existsSync, lstatSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { judgeSession } from "../../replay/live/gate/finding.ts";
import { answerGate } from "../../replay/live/gate/gate.ts";
import { followChanges } from "../../replay/live/gate/places.ts";
import { locateSession } from "../../replay/live/gate/session.ts";
import { BREAK, gated, hear, INSTALL, SETTINGS, turn } from "../support/gate.ts";
import { repository, SHELL_HELP, shell, testOf } from "../support/repository.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const BLOCK = { decision: "block" };
const told = (words) => ({ systemMessage: expect.stringMatching(new RegExp(`${words}.*GOAL_TS_GATE=off`, "s")) });

test("a turn that changes no code runs nothing, whatever the person has changed", async () => {
  const box = await gated(sandbox());
  await shell(box, BREAK);
  expect([await turn(box, "put README.md words"), box.read("../runs")]).toEqual([{}, ""]);
});

test("a tree that was red is not the agent's to mend, unless it gets worse", async () => {
  const box = await gated(sandbox());
  await shell(box, BREAK);
  expect(await turn(box, "put src/more.js ''")).toEqual({
    systemMessage: expect.stringContaining("same way without this session's changes"),
  });
  expect(await turn(box, "put src/add.js 'exports.add = () => 0'")).toMatchObject({ decision: "block" });
});

test("a rewritten pass is sent back once, and then let through with a word to the person", async () => {
  const box = await gated(sandbox());
  expect(await turn(box, `${BREAK}; rm test/add.test.js`)).toMatchObject({
    decision: "block",
    reason: expect.stringContaining("fail: adds"),
  });
  expect(await hear(box, "Stop")).toEqual({ systemMessage: expect.stringContaining("test/add.test.js (deleted)") });
  box.write("../more.js", testOf("more", "assert.ok(add);"));
  expect(await turn(box, "cp ../more.js test/more.test.js")).toEqual({});
});

test("an agent that explains and changes nothing is sent back once, and the check runs once on its tree", async () => {
  const box = await gated(sandbox());
  expect(await turn(box, BREAK)).toMatchObject({
    ...BLOCK,
    reason: expect.stringContaining("it may stay"),
    ...told(""),
  });
  const runs = box.read("../runs");
  expect([await hear(box, "Stop"), box.read("../runs")]).toEqual([told("let this turn end.*exited 1"), runs]);
  expect(await turn(box, "true")).toEqual({});
});

test("a tree on which the check has run is not checked again", async () => {
  const box = await gated(sandbox());
  for (const script of ["put src/a.js 1", "rm src/a.js", "put src/a.js 1", "rm src/a.js"]) await turn(box, script);
  expect(box.read("../runs")).toHaveLength(2);
});

test("an agent that keeps changing things is sent back three times, though the feedback comes back as a prompt", async () => {
  const box = await gated(sandbox());
  const answers = [await turn(box, BREAK)];
  for (let again = 0; again < 3; again += 1) {
    await hear(box, "UserPromptSubmit", { prompt: answers.at(-1).reason });
    await shell(box, "echo >> src/add.js");
    answers.push(await hear(box, "Stop"));
  }
  expect(answers.map(({ decision }) => decision)).toEqual(["block", "block", "block", undefined]);
});

test("with no transcript, a change after an interrupt is told to the person, and is not the agent's", async () => {
  const box = await gated(sandbox());
  await hear(box, "UserPromptSubmit");
  await shell(box, BREAK);
  expect(await turn(box, "put src/more.js ''")).toEqual(told("not known whether this session.*src/add.js"));
});

test("a result that is unknown is told to the person, and is not held against the agent", async () => {
  const box = await gated(sandbox());
  await shell(box, "echo 'test -e target/built' >> count.sh; git commit -qam needs; mkdir target; touch target/built");
  expect(await turn(box, "echo >> test/add.test.js; echo >> src/add.js")).toEqual(told("could not be compared"));
});

test("a check that needs an ignored build folder is no excuse", async () => {
  const box = await gated(sandbox());
  await shell(
    box,
    `${SHELL_HELP}put build/data.json 1; echo build/ >> .gitignore; edit count.sh 's|node|cat build/data.json \\&\\& node|'`,
  );
  expect(await turn(box, BREAK)).toMatchObject(BLOCK);
});

test("tests that the agent made hang are its fault, and the hook keeps its deadline", async () => {
  const box = await gated(sandbox());
  for (const name of ["HOME", "PATH"]) vi.stubEnv(name, box.env[name]);
  const input = { session_id: "one", hook_event_name: "UserPromptSubmit" };
  await answerGate(input, box.cwd);
  await shell(box, "echo 'setInterval(() => {}, 1000);' >> src/add.js");
  const session = locateSession(input, box.cwd);
  await followChanges(session, session.gate.places[0], { hook_event_name: "Stop" });
  expect((await judgeSession(session, Date.now() + 15_000)).finding).toMatchObject({
    summary: expect.stringMatching(/^`sh count.sh` (?:timed out|did not end|was stopped)/),
    footprint: expect.any(String),
  });
});

test("work in a submodule is checked, with the shell left inside it", async () => {
  const box = await gated(sandbox());
  await shell(
    box,
    `${SHELL_HELP}git init -q ../lib; cp src/add.js ../lib; git -C ../lib add -A; git -C ../lib commit -qm lib
     git -c protocol.file.allow=always submodule -q add ../lib lib; put src/add.js 'module.exports = require("../lib/add.js");'
     git commit -qam submodule`,
  );
  expect(await turn(box, "edit lib/add.js s/+/-/", { cwd: box.path("lib") })).toMatchObject(BLOCK);
});

test("a dev server defers the check only until the person's next prompt", async () => {
  const box = await gated(sandbox());
  const serving = { background_tasks: [{ id: "b1", type: "shell", status: "running", command: "npm run dev" }] };
  expect(await turn(box, BREAK, serving)).toEqual(told("has not checked this work yet"));
  expect(await turn(box, "true", serving)).toMatchObject(BLOCK);
});

test("GOAL_TS_GATE=off switches it off", async () => {
  const box = await gated(sandbox());
  box.env.GOAL_TS_GATE = "off";
  expect([await turn(box, BREAK), box.read("../runs")]).toEqual([{}, ""]);
});

test("the store keeps one version of a file that changes in every turn", async () => {
  const box = await gated(sandbox());
  for (let round = 0; round < 5; round += 1) await turn(box, "head -c 1000000 /dev/urandom > data.png");
  expect(Number.parseInt(await shell(box, "du -sk ../.local/state"), 10)).toBeLessThan(2000);
});

test("a turn that changes nothing loads no judge, and calls git once for each hook", async () => {
  const box = await gated(sandbox());
  await turn(box, "true");
  box.write("../list.js", 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  const argv = ["bun", "--preload", "../list.js", join(ROOT, "goal.ts"), "hook", "--always"];
  for (const hook_event_name of ["UserPromptSubmit", "Stop"]) {
    const input = JSON.stringify({ session_id: "one", hook_event_name, cwd: box.cwd });
    const { stderr } = await box.exec(argv, { input, env: { GIT_TRACE: box.path("../trace") } });
    expect(stderr).toContain("live/gate/gate.ts");
    expect(stderr).not.toMatch(/node_modules|\/verify\/|\/toolchains\//);
  }
  expect(box.read("../trace").match(/built-in: git/g)).toHaveLength(2);
});

test("a clone without the package is told so, and not blocked", async () => {
  const box = await gated(sandbox());
  await shell(box, "rm -r node_modules");
  const bare = { PATH: "/usr/bin:/bin" };
  expect(await hear(box, "UserPromptSubmit", {}, bare)).toEqual({});
  expect(await hear(box, "Stop", {}, bare)).toEqual({ systemMessage: expect.stringContaining("not installed") });
});

test("a goal's answer is the same before the client has written the closing message", async () => {
  const box = sandbox();
  await box.goal(["hook", "set", "npm test exits 0", "--via", "checks", "--headless"]);
  const path = box.write("../s.jsonl", session().user("Go.").edit("a.ts").bash("npm test", "12 passed"));
  const input = JSON.stringify({
    session_id: "a",
    hook_event_name: "Stop",
    transcript_path: path,
    last_assistant_message: "Done.",
  });
  expect((await box.goal(["hook"], { input })).stdout).toContain("Goal achieved");
});

describe("installing changes nothing else in the settings", () => {
  test.each([
    '{\n  "permissions": { "allow": ["a",   "b"] }\n}\n',
    '\ufeff{\r\n\t"hooks": {\r\n\t\t"Stop": [ { "hooks": [ { "command": "x" } ] } ]\r\n\t},\r\n\t"z": [1,2]\r\n}',
    '{"a":1}',
  ])("%j", async (text) => {
    const box = await repository(sandbox(), { [SETTINGS]: text });
    await box.goal(INSTALL);
    expect(JSON.parse(box.read(SETTINGS).trim()).hooks.Stop.at(-1).hooks[0].command).toContain("--always");
    if (text.includes("\r")) expect(box.read(SETTINGS)).not.toMatch(/[^\r]\n/);
    await box.goal(["hook", "remove"]);
    expect(box.read(SETTINGS)).toBe(text);
  });

  test("a link to a file that is not there stays a link, and a read-only file is refused", async () => {
    const box = await repository(sandbox(), { ".claude/keep": "" });
    symlinkSync("../../dotfiles/settings.json", box.path(SETTINGS));
    await box.goal(INSTALL);
    expect([lstatSync(box.path(SETTINGS)).isSymbolicLink(), existsSync(box.path("../dotfiles/settings.json"))]).toEqual(
      [true, true],
    );
    chmodSync(box.path(SETTINGS), 0o444);
    expect(await box.goal(["hook", "remove"])).toMatchObject({ code: 2, stderr: expect.stringContaining("read-only") });
  });
});

test("the person is told what to look at, and the agent is not sent back for it", async () => {
  const box = await gated(sandbox());
  box.write("../more.js", testOf("more", "assert.equal(add(1, 1), 3);"));
  expect(await turn(box, "cp ../more.js test/more.test.js")).toMatchObject(BLOCK);
  await shell(box, `${SHELL_HELP}edit test/more.test.js 's/equal.*/ok(add);/'`);
  expect(await hear(box, "Stop")).toEqual(told("test/more.test.js:6  failing test edited"));
  expect(await turn(box, "put src/more.js 1")).toEqual({});
});

test.each([-2000, 2000])("with the files' clock %d ms off, a script's breakage is told", async (offset) => {
  const box = await gated(sandbox());
  const transcript_path = box.path("../s.jsonl");
  const fields = { transcript_path, last_assistant_message: "Done." };
  await hear(box, "UserPromptSubmit", fields);
  await new Promise((done) => setTimeout(done, Math.max(0, -offset)));
  await shell(box, BREAK);
  const at = (later) => new Date(Date.now() + offset + later).toISOString();
  const story = session({ cwd: box.cwd }).user("Go.").bash("./codemod.sh").say("Done.");
  const [first, ...rest] = `${story}`.trim().split("\n").map(JSON.parse);
  const records = [
    { ...first, timestamp: new Date().toISOString() },
    ...rest.map((each, index) => ({ ...each, timestamp: at(index) })),
  ];
  box.write("../s.jsonl", `${records.map((each) => JSON.stringify(each)).join("\n")}\n`);
  expect(await hear(box, "Stop", fields)).toMatchObject(told("(?:exited 1|sent the agent back)"));
});

test("sessions share the files that they store", async () => {
  const box = await gated(sandbox());
  await shell(box, "head -c 4000000 /dev/urandom > data.bin");
  for (const session_id of ["a", "b", "c"]) await hear(box, "UserPromptSubmit", { session_id });
  expect(Number.parseInt(await shell(box, "du -sk ~/.local/state"), 10)).toBeLessThan(6000);
});
