import { zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { replay } from "../../replay/index.ts";
import { jsonLines, sandbox } from "../support/sandbox.ts";

const event = (type, fields) => ({ type: "event_msg", payload: { type, ...fields } });
const item = (type, fields) => ({ type: "response_item", payload: { type, ...fields } });
const message = (role, text) => item("message", { role, content: [{ type: "input_text", text }] });
const turn = (work, { id, end } = {}) => [
  event("task_started", { turn_id: id }),
  ...work,
  message("assistant", "Done."),
  event("task_complete", end),
];
const call = (id, name, input, output) => [
  item("function_call", { call_id: id, name, arguments: JSON.stringify(input) }),
  item("function_call_output", { call_id: id, output }),
];
const script = (...events) => [
  item("custom_tool_call", { call_id: "s", name: "exec", input: "await tools.exec_command({ cmd })" }),
  ...events,
  item("custom_tool_call_output", { call_id: "s", output: "Script completed" }),
];
const ran = (exit_code, { cwd = "file:///srv/app", ...more } = {}) =>
  event("item_completed", {
    item: { type: "CommandExecution", id: "exec-1", command: ["/bin/bash", "-lc", "npm test"], cwd, exit_code },
    ...more,
  });
const changed = event("item_completed", {
  item: { type: "FileChange", id: "exec-2", changes: { "/srv/app/a.js": { type: "update", unified_diff: "-a\n+b" } } },
});
const tokens = (total, last) =>
  event("token_count", {
    info: { total_token_usage: { total_tokens: total }, last_token_usage: { total_tokens: last } },
  });
const START = Date.UTC(2026, 0, 1);

function rollout(records, meta = {}) {
  const all = [{ type: "session_meta", payload: { cwd: "/srv/app", ...meta } }, ...records];
  return jsonLines(...all.map((record, index) => ({ timestamp: new Date(START + index * 1000), ...record })));
}
const played = (records, meta) =>
  replay(sandbox().write("rollout.jsonl", rollout(records, meta)), { proof: "npm test" });

const started = call("a", "exec_command", { cmd: "npm test" }, "Process running with session ID 7\nOutput:\n");
const polled = (code) => call("b", "write_stdin", { session_id: 7 }, `Process exited with code ${code}\nOutput:\n`);

test.each([
  ["a script's command", script(ran(0)), "passed"],
  ["a script's failing command", script(ran(1)), "failed"],
  ["a script's command in another folder", script(ran(0, { cwd: "file:///srv/app/web" })), "missing"],
  ["a script's edit", script(ran(0), changed), "stale"],
  ["an edit while the command ran", script(changed, ran(0, { started_at_ms: START })), "stale"],
  ["a command that is still running", started, "unknown"],
  ["a command polled to a pass", [...started, ...polled(0)], "passed"],
  ["a command polled to a failure", [...started, ...polled(1)], "failed"],
  [
    "a command with a folder of its own",
    call("a", "exec_command", { cmd: "npm test", workdir: "web" }, "Exit code: 0"),
    "missing",
  ],
  [
    "the user's own command",
    [message("user", "<user_shell_command>\n<command>npm test</command>\n<result>\nExit code: 1\n</result>")],
    "failed",
  ],
])("%s", async (_, work, standing) => {
  expect((await played(turn(work))).proof.turns.at(-1).standing).toBe(standing);
});

test("a script whose commands were not recorded is reported, and ends what is known", async () => {
  const { proof, warnings } = await played([...turn(script(ran(0))), ...turn(script())]);
  expect(proof.turns.map(({ standing }) => standing)).toEqual(["passed", "unknown"]);
  expect(warnings).toEqual([expect.stringContaining("1 script were not recorded")]);
});

test("a goal goes on without a valve until the agent marks it complete", async () => {
  const goal = (status) => event("thread_goal_updated", { goal: { objective: "npm test exits 0", status } });
  const again = () => turn([message("user", '<codex_internal_context source="goal">Go on.</codex_internal_context>')]);
  const { goals } = await played([
    goal("active"),
    ...Array.from({ length: 12 }, again).flat(),
    ...turn([goal("complete")]),
  ]);
  expect(goals).toMatchObject([
    {
      outcome: "achieved",
      turns: 13,
      agrees: true,
      findings: [{ kind: "proof-missing" }, { kind: "repeated-reason" }],
    },
  ]);
});

test("a turn's error has its class", async () => {
  const end = { error: { message: "no", codex_error_info: { http_connection_failed: { http_status_code: 429 } } } };
  expect((await played(turn([], { end }))).timeline).toContainEqual(expect.objectContaining({ error: "rate-limit" }));
});

test("a fork counts neither its parent's turns nor its tokens", async () => {
  const id = (time) => `0000000${time}-0000-7000-8000-000000000000`;
  const meta = { id: id(2), forked_from_id: id(0) };
  const own = turn([message("assistant", "Looking."), tokens(130, 30)], { id: id(3) });
  expect(await played([...turn([tokens(100, 100)], { id: id(1) }), ...own], meta)).toMatchObject({
    turns: 1,
    tokens: 30,
  });
  expect(await played(own, meta)).toMatchObject({ turns: 1, tokens: 30 });
});

test("a compressed rollout is read, and a damaged one is named", async () => {
  const box = sandbox();
  const bytes = zstdCompressSync(rollout(turn(script(ran(0)))));
  box.write("old/a.jsonl.zst", bytes);
  expect((await box.goal(["replay", "old", "--json"])).json().summary.turns).toBe(1);
  const damaged = await box.goal(["replay", box.write("b.jsonl.zst", "plain text")]);
  expect([damaged.code, damaged.stderr]).toEqual([2, expect.stringContaining("Zstandard")]);
});

describe("a release that writes no event for a script's work", () => {
  const exec = (input, ...parts) => [
    item("custom_tool_call", { call_id: "s", name: "exec", input }),
    item("custom_tool_call_output", { call_id: "s", output: parts.map((text) => ({ type: "input_text", text })) }),
  ];
  const done = (seconds = 0.2) => `Script completed\nWall time ${seconds} seconds\nOutput:\n`;
  const chunk = (fields) => JSON.stringify({ chunk_id: "1", ...fields });
  const START = 'const r = await tools.exec_command({cmd: "npm test", yield_time_ms: 1000});';
  const POLL = "const r = await tools.write_stdin({session_id: 7, chars: ''});";
  const GREEN = "Test Suites: 1 passed, 1 total\nTests: 2 passed, 2 total";
  const passes = exec(`${START} text(r)`, done(), chunk({ exit_code: 0, output: "" }));
  const running = exec(`${START} text(r)`, done(1), chunk({ session_id: 7, output: "" }));
  const PATCH = "const patch = `*** Begin Patch\n*** Update File: a.js\n-1\n+2`; await tools.apply_patch(patch)";

  test.each([
    ["a result as JSON", passes, "passed"],
    ["only the output", exec(`${START} text(r.output)`, done(), GREEN), "passed"],
    ["only the output, when the wait is over", exec(`${START} text(r.output)`, done(1.1), GREEN), "unknown"],
    [
      "an exit code in words",
      exec(`${START} text(r.output); text("exit=" + r.exit_code)`, done(), "", "exit=1"),
      "failed",
    ],
    ["output that only looks like a result", exec(`${START} text(r.output)`, done(), '{"exit_code":0}'), "unknown"],
    ["a command that is never polled", running, "unknown"],
    ["a command that is polled", [...running, ...exec(`${POLL} text(r)`, done(), chunk({ exit_code: 1 }))], "failed"],
    [
      "a script that is waited for",
      [
        ...exec(`${START} text(r)`, "Script running with cell ID 3\nWall time 10.0 seconds\nOutput:\n"),
        ...call("w", "wait", { cell_id: "3" }, done() + chunk({ exit_code: 0, output: "" })),
      ],
      "passed",
    ],
    [
      "two commands at once",
      exec(
        'const all = await Promise.all([tools.exec_command({cmd: "ls"}), tools.exec_command({"cmd": "npm test"})]); all.forEach(text)',
        done(),
        chunk({ exit_code: 0 }),
        chunk({ exit_code: 1 }),
      ),
      "failed",
    ],
    ["a patch", [...passes, ...exec(PATCH, done(), "{}")], "stale"],
    ["a patch that failed", [...passes, ...exec(PATCH, "Script failed\napply_patch verification failed")], "passed"],
  ])("%s", async (_, records, standing) => {
    const { proof, warnings } = await played(turn(records));
    expect([proof.turns.at(-1).standing, warnings]).toEqual([standing, []]);
  });
});
