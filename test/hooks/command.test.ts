import { describe, expect, test, vi } from "vitest";
import { createEvaluator } from "../../replay/index.ts";
import { goalMatchers } from "../../replay/vitest.ts";
import { BLOCK, executable, print, replayed, settingsOf } from "../support/hooks.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

expect.extend(goalMatchers);

const ONE_TURN = session().user("Go.").say("Done.");

const stopsOf = async (...given) => (await replayed(...given)).turns;

describe("on a history", () => {
  /** It blocks unless the session has run the tests. */
  const STRICT = `grep -q 'npm test' "$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/')" || { echo 'Run the tests.' >&2; exit 2; }`;
  function history() {
    const box = sandbox();
    const task = (id) => session({ id }).user("Go.").edit("a.ts");
    const stories = [
      task("1"),
      task("2").bash("npx jest"),
      task("3").bash("npm test", "1 failed", 1),
      session().user("Hi."),
    ];
    for (const [index, story] of stories.entries()) box.write(`h/${index}.jsonl`, story.say("Done."));
    executable(box, "strict.sh", STRICT);
    executable(box, "lax.sh", "true");
    return box;
  }

  test("tune needs no key, says how often it was wrong, and opens each mistake", async () => {
    const box = history();
    const { stdout, code } = await box.goal(["tune", "h", "--hook", "strict.sh", "--html", "page.html"]);
    expect([code, stdout.match(/The hook was.*/)[0]]).toEqual([
      0,
      "The hook was wrong at 3 of the 4 stops that have a right answer: it let 1 through that needed more work, and sent 2 back for nothing.",
    ]);
    for (const text of [stdout, box.read("page.html")]) expect(text).toMatch(/a check had failed.*h\/2.jsonl, turn 1/s);
  });

  test("two versions are compared", async () => {
    const { stdout } = await history().goal(["tune", "h", "--hook", "strict.sh", "--hook", "lax.sh"]);
    expect(stdout).toMatch(/Hook 2 was wrong at 2 of the 4.*Where lax.sh differs from strict.sh: 3/s);
  });

  test("replay asks it at each prompt's stop", async () => {
    const box = history();
    box.write("s.jsonl", session().user("Go.").say("Done.").user("Test it.").bash("npm test").say("Done."));
    const { sessions } = (await box.goal(["replay", "s.jsonl", "--hook", "strict.sh", "--json"])).json();
    expect(sessions[0].goals.map(({ outcome }) => outcome)).toEqual(["replaced", "achieved"]);
  });

  test("a suite's inline case becomes a session file, for test and for a matcher", async () => {
    const box = history();
    const steps = (...work) => [{ user: "Go." }, { edit: "a.ts" }, ...work, { agent: "Done." }];
    const cases = [
      { transcript: steps(), condition: "done", expect: "not-met" },
      { transcript: steps({ run: "npm test" }), condition: "done", expect: "met" },
    ];
    box.write("a.suite.json", { cases });
    const { suites } = (await box.goal(["test", "--hook", "strict.sh", "--hook", "lax.sh", "--json"])).json();
    expect(suites).toMatchObject([{ regressions: 0, hook: "strict.sh", comparison: { broke: 1, newFalseMet: 1 } }]);
    vi.stubEnv("HOME", box.home);
    await expect(cases[0]).toBeJudged("not-met", createEvaluator({ hook: box.path("strict.sh") }));
  });
});

test("another agent's commands and edits are written as Claude Code's own tools", async () => {
  const box = sandbox();
  const call = (id, name, input) => ({
    role: "assistant",
    tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }],
  });
  box.write("s.json", [
    { role: "user", content: "Go." },
    call("1", "write_file", { path: "/app/a.py" }),
    { role: "tool", tool_call_id: "1", content: "ok" },
    call("2", "shell", { cmd: "pytest" }),
    { role: "tool", tool_call_id: "2", content: "Exit code: 1\n1 failed" },
    { role: "assistant", content: "All tests pass." },
  ]);
  box.env.OUT = box.path("../copy.jsonl");
  await stopsOf(
    box,
    "s.json",
    executable(box, "copy.sh", `cp "$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/')" "$OUT"`),
  );
  expect(box.read("../copy.jsonl")).toMatch(/"name":"Edit".*"name":"Bash"/s);
  const [written] = (await box.goal(["audit", "../copy.jsonl", "--json"])).json().sessions;
  expect(written).toMatchObject({
    format: "claude-code",
    changes: [{ ended: "red" }],
    claims: [{ standing: "failed" }],
  });
});

test.each([
  [[{ command: "sleep 30", timeout: 0.2 }], "error", /did not end within/],
  [[{ command: "true" }, { command: "echo broken >&2; exit 3" }], "error", /exited 3: broken/],
  [[{ command: "exit 3" }, { command: print(BLOCK) }], "sent-back", /Run the tests/],
  [[{ command: "true" }, { command: "exit 2", async: true }], "let-through", /let the turn end/],
])("a crash or a time-out is never met: %j", async (hooks, answer, reason) => {
  const box = sandbox();
  box.write("s.jsonl", ONE_TURN);
  box.write(".claude/settings.json", settingsOf(...hooks));
  expect(await stopsOf(box, "s.jsonl")).toMatchObject([{ answer, reason: expect.stringMatching(reason) }]);
});

test.each([
  ["gone.sh", undefined, /gone.sh: no such file/],
  ["plain.sh", "exit 2", /chmod \+x plain.sh/],
  ["none.json", { hooks: { PreToolUse: [] } }, /no Stop hook/],
  ["agent.json", settingsOf({ type: "agent", prompt: "Check." }), /type "agent", which cannot be replayed/],
  ["nul.json", settingsOf({ type: "command", command: "exit\u0000 2" }), /a NUL character/],
  ["cut.json", '{\n"hooks": {', /cut.json:2: not valid settings/],
])("%s is refused with the next step", async (name, content, message) => {
  const box = sandbox();
  box.write("s.jsonl", ONE_TURN);
  if (content) box.write(name, content);
  expect(await box.goal(["tune", "s.jsonl", "--hook", name])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
