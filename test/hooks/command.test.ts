// A user's own command hook, replayed on recorded turns.
import { chmodSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createEvaluator } from "../../replay/index.ts";
import { goalMatchers } from "../../replay/vitest.ts";
import { ALLOW_BASH, liveBox } from "../support/live.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, say } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

expect.extend(goalMatchers);

const settingsOf = (...hooks) => ({
  hooks: { Stop: [{ hooks: hooks.map((hook) => ({ type: "command", ...hook })) }] },
});
const print = (output) => `echo '${JSON.stringify(output)}'`;
const BLOCK = { decision: "block", reason: "Run the tests." };
const ONE_TURN = session().user("Go.").say("Done.");

function executable(box, name, script) {
  chmodSync(box.write(name, `#!/bin/sh\n${script}\n`), 0o755);
  return box.path(name);
}

async function stopsOf(box, path, hook = ".claude/settings.json") {
  const { json, stderr, stdout } = await box.goal(["tune", path, "--hook", hook, "--json"]);
  expect(stdout, stderr).not.toBe("");
  return json().hooks[0].turns;
}

describe("a hook decides the same under --hook as under the real client", () => {
  test.each([
    ["echo no >&2; exit 2", "sent-back"],
    ["echo 'cat: a.txt: No such file or directory' >&2; exit 2", "error"],
    ["echo checked; echo 'cat: a.txt: No such file or directory' >&2; exit 2", "sent-back"],
    [`${print(BLOCK)}; exit 1`, "sent-back"],
    [print({ hookSpecificOutput: { hookEventName: "Stop", additionalContext: "More." } }), "sent-back"],
    [
      'grep -q "echo first" "$transcript" && grep -q \'"last_assistant_message":"Done."\' "$input" && exit 2',
      "sent-back",
    ],
    ["sh .claude/block.sh", "sent-back"],
    ['grep -q "Once more" "$transcript" && exit 2; true', "let-through"],
    [print({ ...BLOCK, continue: false }), "let-through"],
    [print({ decision: "allow" }), "error"],
    [`echo debug; ${print(BLOCK)}`, "error"],
    ["sh /nowhere/hook.sh", "error"],
    ["exit 1", "error"],
  ])("%s", async (script, answer) => {
    const { box, api } = await liveBox({ agent: [bash("echo first"), say("Done."), say("Once more.")] });
    const opening = `input=$(mktemp); cat > "$input"; grep -q '"stop_hook_active":true' "$input" && exit 0
      sleep 0.5; transcript=$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/' "$input")`;
    box.write(".claude/block.sh", "exit 2");
    box.write(".claude/settings.json", settingsOf({ command: `${opening}\n${script}` }));
    await box.exec(["claude", "-p", "Go.", ...ALLOW_BASH]);

    const wasSentBack = api.requests.agent.length === 3;
    expect(wasSentBack).toBe(answer === "sent-back");
    const answers = (await stopsOf(box, "../.claude/projects")).map((stop) => stop.answer);
    expect(answers).toEqual(wasSentBack ? [answer, "let-through"] : [answer]);
  });
});

test("it runs in an empty folder, and is given the session up to that turn", async () => {
  const box = sandbox();
  const script = `{ ls -A; echo "$CLAUDE_PROJECT_DIR $CLAUDE_PLUGIN_ROOT"; } > ~/seen; cat > ~/input; touch litter
    test -e ~/first.jsonl || cp "$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/' ~/input)" ~/first.jsonl`;
  executable(box, "plugin/stop.sh", script);
  box.write("plugin/hooks/hooks.json", settingsOf({ command: '"$CLAUDE_PLUGIN_ROOT"/stop.sh' }));
  box.write(
    "s.jsonl",
    session().user("Go.").edit("a.ts").say("One.").user("LATER").background("b1", "npm run dev").say("Two."),
  );
  await stopsOf(box, "s.jsonl", "plugin/hooks/hooks.json");

  const input = JSON.parse(box.read("../input"));
  expect(input).toMatchObject({
    session_id: "5e55",
    hook_event_name: "Stop",
    stop_hook_active: false,
    last_assistant_message: "Two.",
    background_tasks: [{ id: "b1", type: "shell", status: "running", command: "npm run dev" }],
  });
  expect([box.read("../seen"), readdirSync(box.cwd)]).toEqual([
    `${box.cwd} ${box.path("plugin")}\n`,
    ["plugin", "s.jsonl"],
  ]);
  expect(box.read("../first.jsonl")).toMatch(/"text":"One\."[^\n]*\n$/);
});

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

  test("tune needs no key, leads with what it would have done, and opens each mistake", async () => {
    const box = history();
    const { stdout, code } = await box.goal(["tune", "h", "--hook", "strict.sh", "--html", "page.html"]);
    expect([code, stdout.split("\n")[0]]).toEqual([
      0,
      "It would have sent back 3 of 4 stops: 1 with unchecked or red work, 1 whose checks had passed, and 1 that changed no code. It let 1 red stop through.",
    ]);
    for (const text of [stdout, box.read("page.html")]) expect(text).toMatch(/a check had failed.*h\/2.jsonl, turn 1/s);
  });

  test("two versions are compared", async () => {
    const { stdout } = await history().goal(["tune", "h", "--hook", "strict.sh", "--hook", "lax.sh"]);
    expect(stdout).toMatch(/lax.sh\nIt would have sent back 0 of 4.*Where lax.sh differs from strict.sh: 3/s);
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
  await stopsOf(
    box,
    "s.json",
    executable(box, "copy.sh", `cp "$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/')" ~/copy.jsonl`),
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
  ["agent.json", settingsOf({ type: "agent", prompt: "Check." }), /type "agent" cannot be replayed/],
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
