// How each client says that a turn was cut off, a call was refused, or work was done out of sight.
import { expect, test } from "vitest";
import { jsonLines, transcriptOf } from "../support/sandbox.ts";

const gemini = (...messages) => [
  { sessionId: "s", projectHash: "p" },
  { id: "1", type: "user", content: "Go." },
  { id: "2", type: "gemini", content: "", toolCalls: [{ id: "a", name: "glob", status: "success" }] },
  ...messages,
];
const copilot = (...events) => [
  { type: "user.message", data: { content: "Go." } },
  { type: "tool.execution_start", data: { toolCallId: "a", toolName: "bash", arguments: { command: "ls" } } },
  ...events.map(([type, data]) => ({ type, data })),
];
const pi = (...messages) => [
  { type: "session", id: "s", cwd: "/srv/shop" },
  ...[{ role: "assistant", content: [{ type: "toolCall", id: "a", name: "read" }] }, ...messages].map((message) => ({
    type: "message",
    message,
  })),
];
const openCode = (info, state = { status: "running" }) => [
  {
    info: { id: "s" },
    messages: [{ info: { role: "assistant", ...info }, parts: [{ type: "tool", tool: "read", state }] }],
  },
];
const codex = (...events) => [
  { type: "session_meta", payload: { cwd: "/srv/shop" } },
  ...[{ type: "task_started" }, ...events].map((payload) => ({ type: "event_msg", payload })),
];
const goalIs = (status) => ({ type: "thread_goal_updated", goal: { objective: "ship", status } });
const stream = (...tasks) =>
  tasks.map((list) => ({ type: "system", session_id: "s", subtype: "background_tasks_changed", tasks: list }));

const INTERRUPT = { type: "interrupt" };
const DENIED = { type: "result", status: "denied" };
const errorOf = (error) => ({ type: "agent-error", error });

test.each([
  ["Gemini's error", gemini({ id: "3", type: "error", content: "API key not valid" }), errorOf("auth")],
  ["Gemini's interrupt", gemini({ id: "3", type: "info", content: "Request cancelled." }), INTERRUPT],
  ["Gemini's rewind", gemini({ $rewindTo: "1" }), { type: "unread", what: "a rewind" }],
  ["Gemini's refusal", gemini({ id: "3", type: "gemini", toolCalls: [{ id: "b", status: "cancelled" }] }), DENIED],
  ["Copilot's error", copilot(["session.error", { message: "No.", statusCode: 402 }]), errorOf("credit")],
  ["Copilot's interrupt", copilot(["abort", {}]), INTERRUPT],
  [
    "Copilot's refusal",
    copilot(["tool.execution_complete", { toolCallId: "a", success: false, error: { code: "denied" } }]),
    DENIED,
  ],
  [
    "Copilot's subagent",
    copilot(
      [
        "tool.execution_start",
        { parentToolCallId: "a", toolCallId: "b", toolName: "bash", arguments: { command: "make" } },
      ],
      [
        "tool.execution_complete",
        { parentToolCallId: "a", toolCallId: "b", result: { content: "<exited with exit code 2>" } },
      ],
    ),
    { type: "ran", command: "make", exitCode: 2 },
  ],
  ["pi's error", pi({ role: "assistant", stopReason: "error", errorMessage: "Overloaded" }), errorOf("overloaded")],
  ["pi's interrupt", pi({ role: "assistant", stopReason: "aborted" }), INTERRUPT],
  ["pi's own shell", pi({ role: "bashExecution", command: "make", exitCode: 2 }), { type: "ran", exitCode: 2 }],
  ["OpenCode's error", openCode({ error: { name: "APIError", data: { statusCode: 429 } } }), errorOf("rate-limit")],
  ["OpenCode's interrupt", openCode({ error: { name: "MessageAbortedError" } }), INTERRUPT],
  ["OpenCode's refusal", openCode({}, { status: "error", error: "The user rejected permission" }), DENIED],
  ["Codex's overflow", codex({ type: "error", codex_error_info: "context_window_exceeded" }), errorOf("context")],
  ["Codex's sign-in", codex({ type: "error", codex_error_info: "unauthorized" }), errorOf("auth")],
  ["Codex's paused goal", codex(goalIs("active"), goalIs("paused")), { type: "halt" }],
  ["Codex's cleared goal", codex(goalIs("active"), { type: "thread_goal_cleared" }), { type: "clear" }],
  [
    "Codex's new file",
    codex({ type: "patch_apply_end", changes: { "a.ts": { type: "add", content: "a" } } }),
    { type: "patched", patch: "*** Add File: a.ts\n+a" },
  ],
  ["a stream's ended task", stream([{ task_id: "a" }], [{ task_id: "a" }], []), { type: "task-end", id: "a" }],
])("%s", async (_, records, entry) => {
  const { entries } = await transcriptOf(jsonLines(...records));
  expect(entries.filter(({ type }) => type === entry.type).at(-1)).toMatchObject(entry);
});

test.each([
  ["a declined command", { type: "exec_command_end", command: "rm a.ts", status: "declined" }],
  ["a patch that failed", { type: "patch_apply_end", success: false, changes: { "a.ts": { type: "delete" } } }],
])("in Codex, %s did nothing", async (_, event) => {
  expect((await transcriptOf(jsonLines(...codex(event)))).entries).toEqual([]);
});
