// OpenCode, Copilot CLI, pi and Gemini CLI: each is found in its usual folder, with its edits and exit codes.
import { symlinkSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, test } from "vitest";
import { gemini, hasClients, opencode } from "../support/clients.ts";
import { jsonLines, sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const timestamp = "2026-01-05T22:00:00Z";
const [PROMPT, CLAIM] = ["Fix the cart.", "All tests pass."];

/** Each gives the path under the home folder, and the content, of a session that edits a file and then runs the tests. */
const WRITERS = {
  copilot(cwd, exit) {
    const event = (type, data) => ({ type, data, timestamp });
    const tool = (toolCallId, toolName, input, content) => [
      event("tool.execution_start", { toolCallId, toolName, arguments: input }),
      event("tool.execution_complete", { toolCallId, success: true, result: { content } }),
    ];
    return [
      ".copilot/session-state/1/events.jsonl",
      jsonLines(
        event("session.start", { context: { cwd } }),
        event("user.message", { content: PROMPT }),
        ...tool("a", "create", { path: `${cwd}/cart.js`, file_text: "x" }, "Created"),
        ...tool("b", "bash", { command: "npm test" }, "<command with shellId: 7 is still running after 30 seconds.>"),
        ...tool("c", "read_bash", { shellId: "7" }, `done\n<shellId: 7 completed with exit code ${exit}>`),
        event("assistant.message", { content: CLAIM, toolRequests: [] }),
      ),
    ];
  },
  pi(cwd, exit) {
    const message = (role, content, more) => ({ type: "message", timestamp, message: { role, content, ...more } });
    const tool = (id, name, input, text, isError) => [
      message("assistant", [{ type: "toolCall", id, name, arguments: input }]),
      message("toolResult", [{ type: "text", text }], { toolCallId: id, toolName: name, isError }),
    ];
    return [
      ".pi/agent/sessions/--app--/1.jsonl",
      jsonLines(
        { type: "session", version: 3, id: "1", timestamp, cwd },
        message("user", PROMPT),
        ...tool("a", "edit", { path: "cart.js", edits: [{ oldText: "x", newText: "y" }] }, "Replaced", false),
        ...tool(
          "b",
          "bash",
          { command: "npm test" },
          exit ? `no\n\nCommand exited with code ${exit}` : "yes",
          exit > 0,
        ),
        message("assistant", [{ type: "text", text: CLAIM }]),
      ),
    ];
  },
};

async function expectAudited(box, paths, format, exit) {
  const { sessions, isExample } = (await box.goal(["audit", ...paths, "--json"])).json();
  expect(isExample).toBe(false);
  expect(sessions.filter(({ turns }) => turns > 0)).toMatchObject([
    {
      format,
      changes: [{ files: ["cart.js"], ended: exit ? "red" : "checked" }],
      claims: [{ standing: exit ? "failed" : "backed", run: { basis: "exit status" } }],
    },
  ]);
  return sessions.find(({ turns }) => turns > 0).path;
}

describe.each([0, 1])("after exit %i", (exit) => {
  test.each(Object.keys(WRITERS))("%s", async (format) => {
    const box = sandbox();
    const [path, content] = WRITERS[format](box.cwd, exit);
    box.write(`../${path}`, content);
    box.write(`../${path.replace("1", "2")}`, WRITERS[format]("/srv/other", exit)[1]);
    await expectAudited(box, [], format, exit);
  });

  test.skipIf(!hasClients).each(Object.entries({ gemini, opencode }))("the real %s", async (format, client) => {
    const box = sandbox();
    box.write("package.json", { scripts: { test: `node -e "process.exit(${exit})"` } });
    const { argv } = await client(box, [{ write: "cart.js", content: "x" }, { command: "npm test" }, { text: CLAIM }]);
    await box.goal(["run", "--check", "true", "--agent", "acp", "--allow", "all", "--", ...argv]);
    const path = await expectAudited(box, [], format, exit);
    expect((await box.goal(["draft", path, "--condition", "npm test exits 0", "--json"])).json().proved).toBe(1);
    if (format !== "opencode") return;
    box.write("../export.json", (await box.exec([argv[0], "export", path.split("#")[1]])).stdout);
    await expectAudited(box, ["../export.json"], format, exit);
  });
});

test.each([
  ["ok", undefined, true, "backed"],
  ["error", "no\n\nCommand exited with code 1", true, "failed"],
  ["ok", undefined, false, "unknown"],
])(
  "the calls that a tool of pi makes itself are work: %s, %j, complete: %s",
  async (status, error, complete, standing) => {
    const message = (role, content, more) => ({ type: "message", timestamp, message: { role, content, ...more } });
    const calls = [
      { name: "edit", status: "ok", arguments: { path: "cart.js", edits: [{ oldText: "x", newText: "y" }] } },
      { name: "bash", status, error, arguments: { command: "npm test" } },
    ];
    const box = sandbox();
    const records = jsonLines(
      { type: "session", id: "1", timestamp, cwd: "/srv/shop" },
      message("user", PROMPT),
      message("assistant", [{ type: "toolCall", id: "a", name: "codemode", arguments: { code: "…" } }]),
      message("toolResult", "done", { toolCallId: "a", toolName: "codemode", nestedCalls: { calls, complete } }),
      message("assistant", [{ type: "text", text: CLAIM }]),
    );
    const { sessions } = (await box.goal(["audit", box.write("s.jsonl", records), "--json"])).json();
    expect(sessions).toMatchObject([{ changes: [{ files: ["cart.js"] }], claims: [{ standing }] }]);
  },
);

test("the work of OpenCode's child session is its parent's, in the database and in exports", async () => {
  const at = (second) => Date.parse(timestamp) + second * 1000;
  const said = (role, second, ...parts) => ({ info: { role, time: { created: at(second) } }, parts });
  const tool = (name, second, input, metadata) => {
    const time = { start: at(second), end: at(name === "task" ? 8 : second) };
    return said("assistant", second, {
      type: "tool",
      tool: name,
      state: { status: "completed", input, metadata, time },
    });
  };
  const box = sandbox();
  const sessions = {
    ses_parent: [
      said("user", 0, { type: "text", text: PROMPT }),
      tool("task", 1, { subagent_type: "general" }, { sessionId: "ses_child" }),
      said("assistant", 9, { type: "text", text: CLAIM }),
    ],
    ses_child: [
      tool("edit", 2, { filePath: `${box.cwd}/cart.js`, oldString: "x", newString: "y" }),
      tool("bash", 3, { command: "npm test" }, { exit: 1 }),
    ],
  };
  const database = new DatabaseSync(box.write("../.local/share/opencode/opencode.db", ""));
  database.exec(`CREATE TABLE session (id, directory, parent_id); CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, session_id, time_created, data, message_id)`);
  const insert = (table, ...values) =>
    database.prepare(`INSERT INTO ${table} VALUES (${values.map(() => "?")})`).run(...values);
  for (const [id, messages] of Object.entries(sessions)) {
    const parentID = id === "ses_child" ? "ses_parent" : null;
    box.write(`exports/${id}.json`, { info: { id, directory: box.cwd, parentID }, messages });
    insert("session", id, box.cwd, parentID);
    for (const [index, { info, parts }] of messages.entries()) {
      insert("message", id + index, id, index, JSON.stringify(info));
      insert("part", id + index, id, index, JSON.stringify(parts[0]), id + index);
    }
  }
  database.close();
  await expectAudited(box, [], "opencode", 1);
  await expectAudited(box, ["exports"], "opencode", 1);
});

test("a session folder that is a link is read, once, even if a link in it leads back", async () => {
  const box = sandbox();
  box.write("../elsewhere/s.jsonl", session().user(PROMPT).say("Done."));
  box.write("../.claude/projects/other/notes.txt", "");
  for (const link of ["../.claude/projects/shop", "../.claude/projects/shop-again", "../elsewhere/back"]) {
    symlinkSync(box.path("../elsewhere"), box.path(link));
  }
  expect((await box.goal(["audit", "--all", "--json"])).json()).toMatchObject({
    isExample: false,
    summary: { sessions: 1 },
  });
});
