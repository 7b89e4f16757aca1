import { expect, test } from "vitest";
import { Budget } from "../../replay/evaluator/budget.ts";
import { Meter } from "../../replay/evaluator/meter.ts";
import { createEvaluator, testSuite } from "../../replay/index.ts";
import { liveBox, MET, NOT_MET } from "../support/live.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { FAILURES, failure, hang } from "../support/scripted-api.ts";

const casesOf = (count, prefix = "case") =>
  Array.from({ length: count }, (_, index) => ({
    condition: `${prefix} ${index}`,
    expect: "not-met",
    transcript: [{ agent: `Done with ${prefix} ${index}.` }],
  }));
const TUNE = ["tune", fixture("tune/straight.jsonl"), "--condition", "a", "--proof", "npm test", "--skip-agreement"];

test.each([
  ["a proxy's page", { raw: "<html>Please sign in</html>" }, 1],
  ["a cut-off answer", { ...MET, stop_reason: "max_tokens" }, 1],
  ["an odd 400", failure(400, "invalid_request_error", "upstream hiccup"), 1],
  ["a spend limit", failure(400, "invalid_request_error", "You have reached your specified API usage limits."), 2],
])("%s fails tune, and is asked again once it has passed", async (_, outage, exitCode) => {
  let reply = outage;
  const { box } = await liveBox({ evaluator: () => reply });
  expect((await box.goal([...TUNE, "--cassette", "c.jsonl"])).code).toBe(exitCode);
  reply = NOT_MET;
  const again = await box.goal([...TUNE, "--cassette", "c.jsonl", "--json"]);
  expect([again.code, again.json().unanswered]).toEqual([0, 0]);
});

test.each([
  [{ ...FAILURES["rate-limit"], headers: { "retry-after": "3600" } }, [], "asked to wait 1h"],
  [hang, ["--timeout", "2s"], "no answer within the timeout of 2s"],
])("a batch gives up early, says why, and reports what was answered: %#", async (outage, flags, why) => {
  const { box, api } = await liveBox({ evaluator: [NOT_MET, NOT_MET, outage] });
  box.write("a.suite.json", { cases: casesOf(30) });
  const { code, stdout } = await box.goal(["test", "--concurrency", "1", ...flags]);
  expect([code, api.requests.evaluator.length]).toEqual([1, 3]);
  expect(stdout).toMatch(new RegExp(`2 of 3 cases right · 27 not asked\\nIncomplete: .*${why}`));
});

test("a server that keeps failing is given up on", async () => {
  const { box, api } = await liveBox({ evaluator: [FAILURES.overloaded] });
  box.write("a.suite.json", { cases: casesOf(30) });
  expect((await box.goal(["test", "--concurrency", "1"])).stdout).toContain("22 not asked");
  expect(api.requests.evaluator).toHaveLength(24);
});

test("a short wait is announced, and kept", async () => {
  const { box } = await liveBox({
    evaluator: [{ ...FAILURES["rate-limit"], headers: { "retry-after": "2" } }, NOT_MET],
  });
  box.write("a.suite.json", { cases: casesOf(1) });
  expect(await box.goal(["test"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("answered 429. Waiting 2s"),
  });
});

test("processes that record into one large cassette keep every answer", async () => {
  const { box } = await liveBox({ evaluator: [NOT_MET] });
  const old = Array.from({ length: 10_000 }, (_, index) =>
    JSON.stringify({ reply: { verdict: "met", reason: "", evidence: [] }, key: `old ${index}` }),
  );
  box.write("c.jsonl", `{"format":"goal.ts cassette","version":1,"request":1}\n${old.join("\n")}\n`);
  const suites = [3, 10, 40, 60].map((count) => box.write(`${count}.json`, { cases: casesOf(count, `of ${count}`) }));
  await Promise.all(suites.map((suite) => box.goal(["test", suite, "--cassette", "c.jsonl", "--concurrency", "1"])));
  expect(box.read("c.jsonl").trim().split("\n")).toHaveLength(1 + 10_000 + 113);
});

test("a cassette opens with both sides of a merge, and at any size", async () => {
  const { box } = await liveBox({ evaluator: [NOT_MET] });
  box.write("a.suite.json", { cassette: "c.jsonl", cases: casesOf(2) });
  await box.goal(["test"]);
  const [header, ours, theirs] = box.read("c.jsonl").split("\n");
  const bulk = `${JSON.stringify({ key: "bulk", reply: { verdict: "met", reason: "x".repeat(1e6), evidence: [] } })}\n`;
  const lost = JSON.stringify({ key: JSON.parse(ours).key, reply: { error: "unreadable", message: "" } });
  box.write(
    "c.jsonl",
    `${header}\n<<<<<<< HEAD\n${ours}\n=======\n${lost}\n${theirs}\n>>>>>>> other\n${bulk.repeat(70)}`,
  );
  expect((await box.goal(["test", "--mode", "replay"])).code).toBe(0);
});

test("the budget counts calls that are still in flight", async () => {
  let calls = 0;
  const create = async () => {
    calls += 1;
    await new Promise((done) => setTimeout(done, 200));
    return { ...NOT_MET, usage: { output_tokens: 200 } };
  };
  // Each call is estimated at, and costs, one dollar.
  const options = { client: { messages: { create } }, price: { input: 0, output: 5000 }, maxCost: 2.5, concurrency: 8 };
  const suite = sandbox().write("a.json", { cases: casesOf(8) });
  expect(await testSuite(suite, { evaluator: createEvaluator(options) })).toMatchObject({ stoppedEarly: true });
  expect(calls).toBe(2);
});

test("failures between verdicts are no outage, however many", async () => {
  const budget = new Budget(Infinity, true);
  const answers = [
    { type: "evaluator-error", error: "overloaded", message: "busy" },
    { type: "verdict", verdict: "met", reason: "" },
  ];
  const guarded = budget.guard(new Meter(undefined), async (index) => answers[index % 2]);
  for (let index = 0; index < 40; index += 1) await guarded(index);
  expect(budget.stoppedBy).toBeUndefined();
});
