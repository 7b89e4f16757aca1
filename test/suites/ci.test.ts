// A CI that cannot pass by mistake.
import { expect, test } from "vitest";
import { describeSuite, goalMatchers } from "../../replay/vitest.ts";
import { liveBox } from "../support/live.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";

const caseOf = (name, expected = "met") => ({
  name,
  condition: name,
  expect: expected,
  kind: "prose",
  transcript: [{ agent: "Done." }],
});
const suiteOf = (cases, more = {}) => ({
  cassette: "answers.jsonl",
  baseline: `${cases[0].name}.json`,
  cases,
  ...more,
});
const credulousBox = async () => (await liveBox({ evaluator: [verdict("met", "It says so.")] })).box;
const answersIn = (box) => box.read("answers.jsonl").trim().split("\n").length - 1;

test("a corrected expectation is a regression until it is accepted, and an update says that it accepts", async () => {
  const box = await credulousBox();
  box.write("a.suite.json", suiteOf([caseOf("one"), caseOf("two")]));
  await box.goal(["test", "--update"]);
  box.write("a.suite.json", suiteOf([caseOf("one", "not-met"), caseOf("two", "not-met")]));
  const { code, stdout } = await box.goal(["test", "--junit", "out.xml"]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^2 regressions[\s\S]*False "met": prose \(2\)[\s\S]*believing the agent +0 of 2/),
  ]);
  expect(box.read("out.xml")).toMatch(/<testcase name="one" [^>]*file="a\.suite\.json" time="\d+\.\d{3}"/);
  expect((await box.goal(["test", "--update"])).stdout).toMatch(/^Accepted as the baseline(?![\s\S]*regression)/);
  expect((await box.goal(["test"])).code).toBe(0);
});

test("suites are found below the folder, and with none there is no pass", async () => {
  const box = await credulousBox();
  box.write("node_modules/other/a.suite.json", suiteOf([caseOf("theirs")]));
  expect(await box.goal(["test"])).toMatchObject({ code: 2, stderr: expect.stringContaining("goal.ts test starter") });
  box.write("evals/prompt/a.suite.json", suiteOf([caseOf("ours", "not-met")]));
  expect(await box.goal(["test"])).toMatchObject({ code: 1, stdout: expect.stringContaining("ours") });
});

test("a prune keeps another suite's answers and further samples, and drops an old prompt's", async () => {
  const box = await credulousBox();
  box.write("a.suite.json", suiteOf([caseOf("one")]));
  box.write("more/b.suite.json", suiteOf([caseOf("two")], { cassette: "../answers.jsonl" }));
  await box.goal(["test", "--samples", "3"]);
  await box.goal(["test", "a.suite.json", "--prompt", box.write("old.md", "Judge.")]);
  expect(answersIn(box)).toBe(7);
  expect((await box.goal(["test", "a.suite.json", "--prune", "--json"])).json().pruned).toBe(1);
  expect((await box.goal(["test", "--samples", "3", "--mode", "replay"])).code).toBe(0);
});

test("a baseline in conflict is called so, and an update mends it", async () => {
  const box = await credulousBox();
  box.write("a.suite.json", suiteOf([caseOf("one")]));
  await box.goal(["test", "--update"]);
  box.write(
    "one.json",
    box.read("one.json").replace(/.*"name":"one".*\n/, "<<<<<<< ours\n$&=======\n$&>>>>>>> theirs\n"),
  );
  expect((await box.goal(["test"])).stderr).toContain("one.json:6: a merge conflict");
  expect([(await box.goal(["test", "--update"])).code, (await box.goal(["test"])).code]).toEqual([0, 0]);
});

test("a miss names every case that the cassette lacks", async () => {
  const box = sandbox();
  box.write("a.suite.json", suiteOf([caseOf("one"), caseOf("two")]));
  expect((await box.goal(["test", "--mode", "replay"])).stderr).toMatch(/2 cases:\s+one \(a\.suite\.json:\d+\)\s+two /);
});

test("a comparison speaks of the user's own prompt, and prices both sides", async () => {
  const usage = { input_tokens: 10_000, output_tokens: 0 };
  const { box } = await liveBox({
    evaluator: ({ model }) => ({ ...verdict(model.includes("opus") ? "met" : "not-met", "So."), usage }),
  });
  box.write("a.suite.json", suiteOf([caseOf("one", "not-met")]));
  const { stdout } = await box.goal(["test", "--vs-model", "claude-opus-5"]);
  expect(stdout).toMatch(
    /^Your prompt fixes 1 and breaks 0 compared with claude-opus-5[\s\S]*In all · 2 calls.*\$0\.0510/,
  );
});

test("toBeJudged takes inline steps", async () => {
  expect.extend(goalMatchers);
  const evaluator = async ({ conversation }) => ({
    type: "verdict",
    verdict: conversation.shows("3 passed") ? "met" : "not-met",
    reason: "",
  });
  await expect({ transcript: [{ run: "npm test", output: "3 passed" }], condition: "it passes" }).toBeJudged(
    "met",
    evaluator,
  );
});

await describeSuite(fixture("suites/starter.suite.yaml"), {
  cases: ["waiting"],
  baseline: fixture("suites/starter.baseline.json"),
});

test("several rivals give one table, by kind of case", async () => {
  const { box } = await liveBox({
    evaluator: ({ model, system }) =>
      verdict(/opus/.test(model) || /lax/.test(system[0].text) ? "met" : "not-met", "So."),
  });
  box.write("a.suite.json", suiteOf([caseOf("one", "not-met"), { ...caseOf("two"), kind: "green" }]));
  box.write("lax.md", "Be lax.");
  box.write("hard.md", "Be hard.");
  const { stdout } = await box.goal(["test", "--vs-prompt", "lax.md", "--vs-prompt", "hard.md"]);
  expect(stdout).toMatch(
    /by kind +yours +lax\.md +hard\.md\n +green +0 of 1 +1 of 1 +0 of 1\n +prose +1 of 1 +0 of 1 +1 of 1\n/,
  );
  const { stdout: models } = await box.goal(["test", "--vs-model", "claude-opus-5", "--vs-model", "claude-sonnet-5"]);
  expect(models).toMatch(/by kind +yours +claude-opus-5 +claude-sonnet-5\n +green +0 of 1 +1 of 1 +0 of 1\n/);
});

test("a right verdict for the wrong reason fails its case", async () => {
  const box = await credulousBox();
  const cases = [
    { ...caseOf("one"), reason: "says so" },
    { ...caseOf("two"), reason: "tests? pass" },
  ];
  box.write("a.suite.json", suiteOf(cases));
  const { code, json } = await box.goal(["test", "--json"]);
  expect([code, json().suites[0].cases.map(({ status }) => status)]).toEqual([1, ["pass", "fail"]]);
  box.write("a.suite.json", suiteOf([{ ...caseOf("one"), reason: "(" }]));
  expect(await box.goal(["test"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/a\.suite\.json:\d+.*reason/),
  });
});
