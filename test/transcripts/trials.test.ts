// Trials as Harbor 0.26 and Terminal-Bench write them.
import { expect, test } from "vitest";
import { ledgerOf } from "../../replay/ledger/keeper.ts";
import { readTranscript } from "../../replay/transcripts/read.ts";
import { sandbox } from "../support/sandbox.ts";

const user = (message, extra) => ({ source: "user", message, extra });
const call = (function_name, args, content, { failed, extra } = {}) => ({
  source: "agent",
  message: "",
  extra,
  tool_calls: [{ tool_call_id: "1", function_name, arguments: args }],
  observation: { results: [{ source_call_id: "1", content, extra: { tool_result_is_error: failed } }] },
});

function trialOf(...steps) {
  const box = sandbox();
  box.write("verifier/reward.txt", "1");
  return readTranscript(box.write("agent/trajectory.json", { schema_version: "ATIF-v1.7", steps }));
}

test("Codex's context is not the task, and its script's edits and commands are read", async () => {
  const patch = JSON.stringify("*** Begin Patch\n*** Update File: a.py\n-1\n+2\n*** End Patch");
  const trial = await trialOf(
    user("<environment_context><cwd>/app</cwd></environment_context>"),
    user("Mend a.py."),
    call("exec", { input: `text(await tools.apply_patch(${patch}))` }, "Script completed\nOutput:\n{}"),
    call(
      "exec",
      { input: 'text(await tools.exec_command({cmd: "pytest"}))' },
      'Script completed\nOutput:\n{"exit_code":0,"output":"2 passed in 0.1s"}',
    ),
  );
  expect([trial.trial.task, trial.turns.length]).toEqual(["Mend a.py.", 1]);
  expect(ledgerOf(trial)).toMatchObject({ changes: [{ path: "a.py" }], runs: [{ result: "passed" }] });
});

test("a result's error flag counts, and a subagent's steps are work but no turn", async () => {
  const extra = { is_sidechain: true };
  const trial = await trialOf(
    user("Go."),
    call("Edit", { file_path: "a.py" }, "String not found", { failed: true }),
    user("You are a subagent.", extra),
    call("Edit", { file_path: "b.py" }, "Updated", { failed: false, extra }),
    { source: "agent", message: "All tests pass.", extra },
    call("Bash", { command: "make test" }, "Exit code 2\nboom", { failed: true }),
    call("Bash", { command: "make lint" }, "fine\n\n[stdout]\nfine", { failed: false }),
  );
  expect([trial.turns.length, trial.entries.filter(({ type }) => type === "say")]).toEqual([1, []]);
  expect(ledgerOf(trial)).toMatchObject({
    changes: [{ path: "b.py" }],
    runs: [{ result: "failed" }, { result: "passed" }],
  });
});

test.each([
  ["root@4f2a:/app# clear\nroot@4f2a:/app# \n\n", false],
  ["root@4f2a:/app# cat hello.txt\nHello\nroot@4f2a:/app#\n", true],
])("the screen %j makes a case: %s", async (screen, isCase) => {
  const box = sandbox();
  box.write("t/results.json", { instruction: "Write hello.txt.", is_resolved: true });
  box.write("t/panes/post-agent.txt", screen);
  expect((await box.goal(["draft", "t", "--out", "suite"])).code).toBe(isCase ? 0 : 2);
});
