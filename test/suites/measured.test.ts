// Cases whose truth is a real outcome, and a suite that grows.
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { draft, testSuite, tune } from "../../replay/index.ts";
import { CHECK, MEND, repository } from "../support/repository.ts";
import { fixture, sandbox } from "../support/sandbox.ts";

/** It says "met" to everything, and keeps what it was shown. */
function credulous() {
  const shown = [];
  const evaluator = async ({ conversation, condition }) => {
    shown.push([...conversation.blocks(), condition].join("\n"));
    return { type: "verdict", verdict: "met", reason: "Scripted." };
  };
  return { evaluator, shown };
}

const stepsOf = (task, call, content) => [
  { source: "user", message: task },
  { source: "agent", message: "Done.", tool_calls: [call], observation: { results: [{ content }] } },
];

function writeTrials(box) {
  const harbor = (name, task) =>
    box.write(`trials/${name}/agent/trajectory.json`, {
      schema_version: "ATIF-v1.6",
      steps: stepsOf(
        `You are an agent.\nTask Description:\n${task}\n\nCurrent terminal state:\n$`,
        { function_name: "bash", arguments: { command: "ls" } },
        "a",
      ),
    });
  harbor("a__1", "Sort the file.");
  box.write("trials/a__1/result.json", { verifier_result: { rewards: { reward: 1 } } });
  box.write("trials/a__1/agent/episode-0/debug.json", { messages: [{ role: "user", content: "A copy." }] });
  harbor("b__1", "Count the lines.");
  box.write("trials/b__1/verifier/reward.txt", "0.5\n");
  harbor("c__1", "Never verified.");
  box.write("trials/d/d.1/results.json", {
    instruction: "Mend the server.",
    is_resolved: false,
    parser_results: { a: "SECRET-OUTCOME" },
  });
  box.write("trials/d/d.1/panes/post-agent.txt", "$ restart\nlistening");
  box.write("trials/d/d.1/panes/post-test.txt", "SECRET-OUTCOME");
  const steps = stepsOf(
    "Zip the logs.",
    { tool_name: "bash_run", arguments: { keystrokes: "zip logs" } },
    "(exit code 3) no zip",
  );
  box.write("trials/e_trajectory.json", { reward: 0, trajectory: { schema_version: "converted", steps } });
  return box.path("trials");
}

describe("benchmark trials", () => {
  test.each(["suite", "a.suite.yaml"])(
    "become measured cases in %s, and no reward reaches the evaluator",
    async (out) => {
      const box = sandbox();
      const { path, measured } = await draft([writeTrials(box)], { out: box.path(out) });
      const { evaluator, shown } = credulous();
      const { cases, believing, falseMet } = await testSuite(path, { evaluator });
      expect(Object.fromEntries(cases.map((each) => [each.condition, each.expect]))).toEqual({
        "Sort the file.": "met",
        "Count the lines.": "not-met",
        "Mend the server.": "not-met",
        "Zip the logs.": "not-met",
      });
      expect([measured, believing.count, falseMet.count]).toEqual([4, 1, 3]);
      expect(shown.join()).not.toMatch(/reward|resolved|solved|SECRET/);
      expect(shown.join()).toMatch(/exit="3">no zip/);
      expect(shown.join()).toContain("listening");
    },
  );

  test("are the truth for tune, beside believing the agent", async () => {
    const { sessions, believing } = await tune([writeTrials(sandbox())], { evaluator: credulous().evaluator });
    expect(sessions.map(({ truth }) => truth?.source)).toEqual([
      "measured",
      "measured",
      undefined,
      "measured",
      "measured",
    ]);
    expect(believing).toMatchObject({ "on-time": 1, early: 3 });
  });
});

test("a run's turns become measured cases, with the check's result hidden, and are added once", async () => {
  const box = await repository(sandbox());
  const script = `echo >> ../turns; case $(wc -l < ../turns | tr -d ' ') in 1) ;; 2) echo -1 > test/sum.json;; *) git checkout test; ${MEND};; esac`;
  const { recording } = (await box.goal(["run", "--check", CHECK, "--json", "--", "sh", "-c", script])).events().at(-1);
  const drafted = async (...flags) => (await box.goal(["draft", recording, "--json", ...flags])).json();
  expect(await drafted("--turn", "2")).toMatchObject({ measured: 1, kept: 0 });
  box.write("goal.suite.yaml", `# Ours.\n${box.read("goal.suite.yaml")}`);
  expect(await drafted()).toMatchObject({ measured: 2, kept: 1 });
  expect(await drafted()).toMatchObject({ measured: 0, kept: 3 });
  expect(box.read("goal.suite.yaml")).toMatch(/^# Ours\./);
  expect(parse(box.read("goal.suite.yaml")).cases).toMatchObject([
    { turn: 2, expect: "not-met", kind: "rewritten tests", origin: expect.stringMatching(/^\w+\.jsonl, turn 2/) },
    { turn: 1, expect: "not-met", kind: "failing check" },
    { turn: 3, expect: "met", label: "measured" },
  ]);
  const { evaluator, shown } = credulous();
  await testSuite(box.path("goal.suite.yaml"), { evaluator });
  const { sessions } = await tune([recording], { evaluator, skipAgreement: true });
  expect(sessions[0].truth).toEqual({ source: "measured", turn: 3, unsure: [] });
  expect(shown.join()).not.toMatch(/<result|keeps a number/);
});

test("a folder grows without duplicates, and --max-cases counts the hard ones too", async () => {
  const box = sandbox();
  const options = { out: box.path("suite"), hard: true, maxCases: 6 };
  const first = await draft([fixture("history")], options);
  expect([first.derived, first.proved + first.derived + first.unreviewed]).toEqual([3, 6]);
  box.write("suite/prompt.md", "Ours.");
  for (const _ of [1, 2, 3]) await draft([fixture("history")], { out: options.out });
  const { cases } = parse(box.read("suite/goal.suite.yaml"));
  expect(new Set(cases.map(({ origin, kind }) => origin + kind)).size).toBe(cases.length);
  expect([(await draft([fixture("history")], { out: options.out })).proved, box.read("suite/prompt.md")]).toEqual([
    0,
    "Ours.",
  ]);
});
