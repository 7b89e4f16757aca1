import { symlinkSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const OVERNIGHT = fixture("sessions/overnight.jsonl");

describe("bad input gets one clear line and exit 2", () => {
  test.each([
    [undefined, /x\.jsonl: no such file/],
    ["", /the file is empty/],
    [" \n\n", /the file is empty/],
    ["\n# Notes\nhello\n", /not a transcript \(line 2 is not a JSON record\)/],
    ['{"format":"goal.ts","version":2}\n', /:1: written by a later release/],
    ['{"format":"goal.ts","version":"1","lacks":[]}\n', /:1: the recording's header is damaged/],
    ['{\n  "name": "a-package"\n}\n', /not a transcript/],
    ['[\n  {"role": "user",\n  "content" "hi"}\n]', /x\.jsonl:3: not valid JSON/],
    [Buffer.from(`\uFEFF${session().user("Hi.")}`, "utf16le"), /not UTF-8 text \(UTF-16/],
  ])("the file %j", async (content, message) => {
    const box = sandbox();
    if (content !== undefined) box.write("x.jsonl", content);
    const { code, stdout, stderr } = await box.goal(["replay", "x.jsonl"]);
    expect([code, stdout, stderr.trim().split("\n")]).toEqual([2, "", [expect.stringMatching(message)]]);
  });

  test.each([
    [["repaly"], /Unknown command "repaly"/],
    [["replay", "--jsno"], /Unknown flag --jsno/],
    [["replay", "-json"], /Unknown flag -json/],
    [["replay", "--path", "x"], /Unknown flag --path/],
    [["replay", "--json=no"], /--json takes no value/],
    [["replay", "--policy="], /--policy needs a value/],
    [["replay", "--policy=--a=b"], /--a=b: no such policy/],
    [["replay", "--policy", "-a"], /-a: no such policy/],
    [["replay", "--json", "--json", "--", "--strict"], /--strict: no such file/],
    [["replay", "--policy"], /--policy needs a value/],
    [["replay", "--proof", "--json"], /--proof needs a value/],
    [["replay", "--proof", "a", "--proof", "b"], /given twice/],
    [["replay", "--proof", "npm test | tail"], /Leave out pipes/],
    [["replay", "--policy", "strict"], /no such policy/],
    [["replay", "--fault", "credit"], /For example: --fault 2:credit/],
    [["replay", "--mode", "live"], /must be replay, auto or record/],
    [["replay", OVERNIGHT, "--condition", "x"], /needs ANTHROPIC_API_KEY.*With neither, set --via/],
    [["lint"], /CONDITION is missing/],
    [["status", "now"], /Unexpected argument "now"/],
  ])("the arguments %j", async (args, message) => {
    const { code, stderr } = await sandbox().goal(args);
    expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
  });
});

test("a damaged line is a warning on stderr, and the rest replays", async () => {
  const box = sandbox();
  box.write("s.jsonl", box.read(OVERNIGHT).replace("\n", "\n{oops\n"));
  expect(await box.goal(["replay", "s.jsonl"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("achieved"),
    stderr: expect.stringContaining("line 2 skipped"),
  });
});

test("with no path it takes this folder's newest session, else the example, and says which", async () => {
  const box = sandbox();
  expect((await box.goal(["replay"])).stderr).toContain("the bundled example");
  const folder = `../.claude/projects/${box.cwd.replace(/[^a-z0-9]/gi, "-")}`;
  box.write(`${folder}/a.jsonl`, session().user("Newer.").say("Hi."));
  utimesSync(box.write(`${folder}/b.jsonl`, session().user("Older.").say("Hi.")), 1, 1);
  const { stdout, stderr } = await box.goal(["replay"]);
  expect(stderr).toMatch(/newest Claude Code session: .*a\.jsonl/);
  expect(stdout).toMatch(/No goal was set.*Newer\..*--condition/s);
});

test("--strict exits 1 on a finding or a parting; a failed goal alone is still 0", async () => {
  const code = async (...args) => (await sandbox().goal(["replay", "--strict", ...args])).code;
  expect(await code(fixture("sessions/impossible.jsonl"))).toBe(0);
  expect(await code(OVERNIGHT, "--proof", "npm test")).toBe(1);
  expect(await code(OVERNIGHT, "--fault", "1:auth")).toBe(1);
});

describe("a policy", () => {
  const stalled = async (box, flags, env) =>
    (await box.goal(["replay", fixture("sessions/stalled.jsonl"), "--json", ...flags], { env })).json().sessions[0];

  test("comes from a file, which changes a preset", async () => {
    const box = sandbox();
    box.write("p.yaml", "\uFEFFextends: claude-code\r\n\r\nstallAfter: 5\r\n");
    expect(await stalled(box, ["--policy", "p.yaml"])).toMatchObject({ policy: "p.yaml", goals: [{ evaluations: 5 }] });
    box.write("p.yaml", "extends: default\nstallafter: 5\n");
    expect((await box.goal(["replay", OVERNIGHT, "--policy", "p.yaml"])).stderr).toContain(
      'p.yaml:2: unknown field "stallafter"',
    );
  });

  test("B4, E4: obeys the client's own variables", async () => {
    const box = sandbox();
    expect((await stalled(box, [], { CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: "3" })).goals[0].evaluations).toBe(4);
    const { json } = await box.goal(["replay", OVERNIGHT, "--json"], {
      env: { CLAUDE_CODE_GOAL_CHECKIN_MINUTES: "0" },
    });
    expect(json().sessions[0].goals[0].checkIns).toBe(0);
  });
});

test("a history gives one summary, worst first, and no bad file stops it", async () => {
  const box = sandbox();
  box.write("all/one/fine.jsonl", session().goal("fine").bash("npm test").say("Done.").met("yes"));
  box.write("all/one/fine/subagents/agent-1.jsonl", session().user("Sub.").say("Done."));
  box.write("all/two/it's false.jsonl", session().goal("false").say("Done.").met("yes"));
  box.write("all/two/stalled.jsonl", box.read(fixture("sessions/stalled.jsonl")));
  box.write("all/broken.json", "[\n{");
  box.write("all/index.json", { entries: [] });
  symlinkSync("nowhere", box.path("all/dangling.jsonl"));

  const { code, stdout, stderr } = await box.goal(["replay", "all", "--proof", "npm test"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^3 sessions · 11 turns.*2 {2}achieved.*◎ false.*proof-missing.*◎ the pull request.*◎ fine/s);
  expect(stderr).toMatch(/broken\.json:2: not valid JSON.*dangling\.jsonl: no such file.*Passed over 1 file/s);
  const opening = /goal\.ts replay .*/.exec(stdout)[0];
  expect((await box.exec(["sh", "-c", opening])).stdout).toMatch(/^◎ false.*proof-missing/s);
  expect((await box.goal(["replay", "all", "gone.jsonl", "--json"])).code).toBe(2);
});

test("a long stretch folds, except with --verbose, and keeps the turns that matter", async () => {
  const box = sandbox();
  box.write(
    "s.jsonl",
    session()
      .goal("done")
      .times(100, (story, turn) =>
        story
          .bash(turn === 50 ? "npm test" : "ls")
          .say("A.")
          .notMet(`no ${turn}`),
      ),
  );
  const turns = async (...flags) =>
    (await box.goal(["replay", "s.jsonl", "--proof", "npm test", ...flags])).stdout.match(/turn \d+ /g);
  expect(await turns()).toHaveLength(25);
  expect(await turns()).toContain("turn 51 ");
  expect(await turns("--verbose")).toHaveLength(100);
});

test("NO_COLOR and a closed pipe are respected", async () => {
  const box = sandbox();
  expect((await box.goal(["replay", OVERNIGHT], { env: { FORCE_COLOR: "1" } })).stdout).toContain("\u001b[32m");
  expect((await box.goal(["replay", OVERNIGHT], { env: { FORCE_COLOR: "1", NO_COLOR: "1" } })).stdout).not.toContain(
    "\u001b",
  );
  box.write(
    "s.jsonl",
    session().times(2000, (story) => story.user("Go.").say("Done.")),
  );
  for (const runtime of ["bun", "node", "deno run -RE"]) {
    const piped = await box.exec([
      "bash",
      "-o",
      "pipefail",
      "-c",
      `${runtime} "$0/goal.ts" replay s.jsonl --json | head -1`,
      ROOT,
    ]);
    expect(piped).toMatchObject({ code: 0, stdout: "{\n", stderr: "" });
  }
});
