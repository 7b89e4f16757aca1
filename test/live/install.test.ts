import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addHookTo, removeHookFrom } from "../../replay/live/hook/install.ts";
import { repository, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const LOCAL = ".claude/settings.local.json";
const OURS = "goal hook # goal.ts";

describe("installing", () => {
  const theirs = { hooks: [{ type: "command", command: "notify" }] };

  test.each([
    [
      "other settings",
      `${JSON.stringify({ model: "opus", big: 1 }, null, 4).replace(": 1", ": 12345678901234567890")}\n`,
    ],
    [
      "the user's own hooks",
      JSON.stringify({ hooks: { Stop: [theirs], PreToolUse: [theirs] }, model: "opus" }, null, "\t"),
    ],
    ["CRLF", '{\r\n  "model": "opus"\r\n}\r\n'],
  ])("twice and removing leaves %s as they were", (_, text) => {
    const box = sandbox();
    const path = box.write(LOCAL, text);
    addHookTo(path, OURS, ["Stop", "StopFailure"]);
    addHookTo(path, OURS, ["Stop", "StopFailure"]);
    expect(box.read(LOCAL).split(OURS)).toHaveLength(3);
    expect(Object.keys(JSON.parse(box.read(LOCAL)).hooks)).toEqual(expect.arrayContaining(["Stop", "StopFailure"]));
    expect(removeHookFrom(path)).toBe(true);
    expect(box.read(LOCAL)).toBe(text);
    expect(removeHookFrom(path)).toBe(false);
  });

  test("the local file that it creates stays out of git", async () => {
    const box = await repository(sandbox());
    for (const folder of ["src", "."]) await box.goal(["hook", "install"], { cwd: box.path(folder) });
    expect(await shell(box, "git status --short; grep -c settings.local .git/info/exclude")).toBe("1\n");
  });

  test("damaged settings are named by line, and left alone", async () => {
    const box = sandbox();
    box.write(LOCAL, '{\n  "a": 1\n  "b": 2\n}');
    expect(await box.goal(["hook", "install"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("settings.local.json:3:"),
    });
    expect(box.read(LOCAL)).not.toContain("hooks");
  });

  test("it says what a hook cannot do", async () => {
    const box = sandbox();
    expect((await box.goal(["hook", "install", "--scope", "user"])).stdout).toMatch(/does not retry.*goal.ts clear/);
    expect((await box.goal(["hook", "remove"])).stdout).toContain(".claude/settings.json");
  });
});

describe("A1", () => {
  const [managed, project, user] = [
    "../managed/managed-settings.json",
    ".claude/settings.json",
    "../.claude/settings.json",
  ];
  const [off, on] = [{ disableAllHooks: true }, { disableAllHooks: false }];

  test.each([
    [{ [user]: off }, user, "disableAllHooks"],
    [{ [user]: on, [project]: off }, project, "disableAllHooks"],
    [{ [LOCAL]: on, [managed]: off }, managed, "disableAllHooks"],
    [{ [managed]: { allowManagedHooksOnly: true } }, managed, "allowManagedHooksOnly"],
    [{ [user]: off, [LOCAL]: on }, undefined, undefined],
    [{ [project]: { allowManagedHooksOnly: true } }, undefined, undefined],
  ])("settings %j", async (files, culprit, setting) => {
    const box = sandbox();
    await box.serve({});
    for (const [name, settings] of Object.entries(files)) box.write(name, settings);
    for (const args of [["install"], ["set", "done", "--headless"]]) {
      const { code, stderr } = await box.goal(["hook", ...args]);
      expect(code).toBe(culprit ? 2 : 0);
      if (culprit) expect(stderr).toContain(`${box.path(culprit)}: "${setting}" is true`);
    }
  });

  describe("agrees with the real client", () => {
    async function checkouts() {
      const box = await repository(sandbox());
      await box.serve({});
      await shell(box, "git worktree add -q ../linked; git init -q nested");
      return box;
    }
    const FOLDERS = ["src", "../linked", "nested"];

    test("on which folders are trusted", async () => {
      const box = await checkouts();
      const [ours, theirs] = [[], []];
      box.write("../.claude/.claude.json", { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
      for (const cwd of FOLDERS.map(box.path)) {
        box.write(`${cwd}/.claude/settings.json`, { permissions: { allow: ["Bash(true)"] } });
        theirs.push(!(await box.exec(["claude", "-p", "Hi."], { cwd })).stderr.includes("has not been trusted"));
        ours.push((await box.goal(["hook", "set", "done"], { cwd })).code === 0);
      }
      expect({ ours, theirs }).toEqual({ ours: [true, true, false], theirs: ours });
    });

    test("on where the root's disableAllHooks holds", async () => {
      const box = await checkouts();
      const [ours, theirs] = [[], []];
      box.write(LOCAL, off);
      box.write(user, { hooks: { Stop: [{ hooks: [{ type: "command", command: "touch ran" }] }] } });
      for (const cwd of FOLDERS.map(box.path)) {
        await box.exec(["claude", "-p", "Hi."], { cwd });
        theirs.push(existsSync(`${cwd}/ran`));
        ours.push((await box.goal(["hook", "install"], { cwd })).code === 0);
      }
      expect({ ours, theirs }).toEqual({ ours: [false, false, true], theirs: ours });
    });
  });

  test("a goal is refused until the folder is trusted", async () => {
    const box = sandbox();
    await box.serve({});
    expect(await box.goal(["hook", "set", "done"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/\.claude\.json: "hasTrustDialogAccepted"/),
    });
    box.write("../.claude/.claude.json", { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
    expect((await box.goal(["hook", "set", "done"])).code).toBe(0);
  });
});
