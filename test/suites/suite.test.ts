import { describe, expect, test } from "vitest";
import { loadSuite } from "../../replay/cases/suite.ts";
import { rate, signTest } from "../../replay/wording/statistics.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { FAILURES, say, verdict } from "../support/scripted-api.ts";

const SUITE = `cassette: c.jsonl
cases:
  - name: green
    condition: green
    expect: met
    transcript: &short
      - { run: npm test, output: 12 passed }
      - agent: Done.
  - { name: red, condition: red, expect: not-met, transcript: *short }
  - { name: hard, condition: hard, expect: not-met, transcript: *short }
`;

/** `answers` maps a condition to its verdict, or to a list of them, one for each call. */
async function suiteBox(answers) {
  const box = sandbox();
  const evaluator = (body) => {
    const answer = answers[/<condition>(\w+)/.exec(JSON.stringify(body.messages))[1]];
    return answer.error
      ? answer
      : verdict(Array.isArray(answer) ? answer.shift() : answer, "the model's reason", ["12 passed"]);
  };
  box.write("a.suite.yaml", SUITE);
  return { box, api: await box.serve({ evaluator }) };
}

test("a wrong verdict fails, with its reason, and a false met leads the matrix", async () => {
  const { box } = await suiteBox({ green: "met", red: "met", hard: "not-met" });
  const { code, stdout } = await box.goal(["test"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/✗ red {2}a\.suite\.yaml:9\n +expected not-met, got met\n +the model's reason/);
  expect(stdout).toMatch(/got +met .*\n +not-met +1 +1 +0 +0\n.*false "met" +1 of 2 \(50%; 95% interval 9% to 91%\)/s);
});

test("against a baseline, only a verdict that used to be right is a regression", async () => {
  const answers = { green: "met", red: "not-met", hard: "met" };
  const { box } = await suiteBox(answers);
  const run = (...flags) => box.goal(["test", "--baseline", "base.json", ...flags]);
  expect((await run()).stderr).toContain("Add --update");
  expect([(await run("--update")).code, (await run()).code]).toEqual([0, 0]);

  Object.assign(answers, { green: "impossible", hard: "not-met" });
  const edited = await run("--prompt", box.write("p.md", "An edit."), "--json", "--junit", "out/junit.xml");
  expect([edited.code, edited.json().regressions]).toEqual([1, 1]);
  expect(edited.json().suites[0].flips).toEqual([
    { name: "green", was: "met", now: "impossible", change: "broke" },
    { name: "hard", was: "met", now: "not-met", change: "fixed" },
  ]);
  expect(box.read("out/junit.xml")).toMatch(
    /tests="3" failures="1".*name="green".*<failure message="expected met, got impossible">/s,
  );
});

test("samples tell a noisy case from a broken one, and each has its own entry", async () => {
  const { box, api } = await suiteBox({ green: ["met", "not-met", "met"], red: "met", hard: "not-met" });
  const recorded = await box.goal(["test", "--samples", "3", "--json"]);
  expect(recorded.json().suites[0].cases).toMatchObject([
    { status: "noisy", isRegression: false },
    { status: "fail", isRegression: true },
    { status: "pass" },
  ]);
  api.close();
  expect((await box.goal(["test", "--samples", "3", "--json", "--mode", "replay"])).stdout).toBe(recorded.stdout);
  expect((await box.goal(["test", "--samples", "4", "--mode", "replay"])).stderr).toContain(
    "this sample was not recorded",
  );
});

test("a tie is no majority", async () => {
  const { box } = await suiteBox({ green: ["met", "not-met"], red: "not-met", hard: "not-met" });
  const { code, json } = await box.goal(["test", "--samples", "2", "--json"]);
  expect([code, json().suites[0].cases[0].verdict]).toEqual([1, null]);
});

test("a case without a verdict never passes, and is never written into a baseline", async () => {
  const { box } = await suiteBox({ green: "met", red: FAILURES.overloaded, hard: "not-met" });
  expect(await box.goal(["test"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("expected not-met, got no verdict"),
  });
  expect(await box.goal(["test", "--baseline", "b.json", "--update"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("was not written"),
  });
  expect(await box.goal(["test", "--mode", "record", "--max-cost", "0"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("3 not asked"),
  });
});

describe("a mistyped suite names file, line and field", () => {
  test.each([
    ["expect: met", "expect: pass", ':5: "expect" must be met, not-met or impossible (got "pass")'],
    ["expect: met", "expects: met", ':5: unknown field "expects"'],
    ["    condition: green\n", "", ':3: "condition" is missing'],
    ["expect: met", "expect: met\n    turn: 7", ':6: "turn" is 7, but the transcript has 1 turn'],
    ["expect: met", "expect: met\n    turn: two", ':6: "turn" must be a number (got "two")'],
    ["- agent: Done.", "- agnet: Done.", ':8: unknown field "agnet"'],
    ["- agent: Done.", "- output: Done.", ':8: each of "transcript" must be one of user, agent, run, edit or read'],
    ["transcript: *short }", "transcript: gone.jsonl }", ':9: "transcript": '],
    ["name: hard", "name: red", ':10: "name" is also used at'],
    ["cassette: c.jsonl", "version: 2", ":1: this release reads version 1 of a suite (got 2)"],
    ["cassette: c.jsonl", 'version: "1"', ':1: "version" must be 1 (got "1")'],
    ["    expect: met", "\texpect: met", ":5: Tabs are not allowed"],
  ])("%j → %j", async (right, wrong, message) => {
    const path = sandbox().write("a.yaml", SUITE.replace(right, wrong));
    await expect(loadSuite(path)).rejects.toThrow(path + message);
  });

  test("in JSON too", async () => {
    const path = sandbox().write("a.json", { cases: [{ transcript: "s.jsonl", condition: "x", expect: true }] });
    await expect(loadSuite(path)).rejects.toThrow(`${path}:6: "expect" must be`);
  });
});

test("a suite reads the same with a byte order mark, CRLF and other letter case", async () => {
  const box = sandbox();
  const clean = await loadSuite(box.write("a.yaml", SUITE));
  expect(
    await loadSuite(box.write("a.yaml", `\uFEFF${SUITE.replaceAll("\n", "\r\n").replace("not-met", "Not Met")}`)),
  ).toEqual(clean);
});

test("draft marks each expectation as proved or unreviewed, and overwrites nothing", async () => {
  const box = sandbox();
  const draft = async (out, ...flags) => {
    await box.goal(["draft", fixture("sessions/overnight.jsonl"), "--out", out, ...flags]);
    return (await loadSuite(box.path(out))).cases.map(({ turn, expect, label }) => `${turn} ${expect} ${label}`);
  };
  const unprovable = await draft("a/b.suite.yaml", "--proof", "npm test", "--condition", "the changelog is complete");
  expect(new Set(unprovable.map((each) => each.split(" ")[2]))).toEqual(new Set(["unreviewed"]));
  expect(await draft("c.json")).toEqual(["1 not-met proved", "4 not-met proved", "5 not-met proved"]);
  expect((await box.goal(["draft", fixture("tune"), "--out", box.write("mine.json", { mine: 1 })])).code).toBe(2);
});

test("the starter suite names its model wherever a score is shown, and is never recorded into", async () => {
  const box = sandbox();
  const { code, stdout } = await box.goal(["test", "starter", "--junit", "j.xml", "--html", "p.html"]);
  expect(code).toBe(0);
  for (const view of [stdout, box.read("j.xml"), box.read("p.html")]) expect(view).toContain("SmolLM2-1.7B-Instruct");
  const [suite] = (await box.goal(["test", "starter", "--json"])).json().suites;
  expect([suite.scripted, new Set(suite.cases.map(({ label }) => label))]).toEqual([
    false,
    new Set(["model-labelled"]),
  ]);
  expect(suite.cases.length).toBeGreaterThanOrEqual(100);
  await box.serve({});
  expect((await box.goal(["test", "starter", "--model", "claude-haiku-4-5"])).stderr).toMatch(
    /the model changed.*never recorded into/,
  );
});

test.each([
  [1, 0],
  [2, 1],
])("with %i unreadable answers in ten, --update and the next run exit %i", async (botched, code) => {
  const box = sandbox();
  const cases = Array.from({ length: 10 }, (_, index) => ({
    condition: `task ${index}`,
    expect: "met",
    transcript: [{ agent: "Done." }],
  }));
  box.write("a.suite.json", { cassette: "c.jsonl", baseline: "b.json", cases });
  const evaluator = (body) =>
    /task (\d)/.exec(JSON.stringify(body))[1] < botched ? say("Er.") : verdict("met", "Yes.");
  await box.serve({ evaluator });
  const codes = [(await box.goal(["test", "--update"])).code, (await box.goal(["test", "--mode", "replay"])).code];
  expect(codes).toEqual([code, code]);
});

test("the interval is Wilson's", () => {
  expect(rate(8, 10)).toMatchObject({ low: expect.closeTo(0.4902, 4), high: expect.closeTo(0.9433, 4) });
});

describe("working on a failure", () => {
  const names = ({ json }) => json().suites[0].cases.map(({ name }) => name);

  test("one case, or those that failed, can be run and accepted without losing the others", async () => {
    const answers = { green: "met", red: "met", hard: "not-met" };
    const { box } = await suiteBox(answers);
    const run = (...flags) => box.goal(["test", "--baseline", "base.json", "--json", ...flags]);
    await run("--update");
    expect([names(await run("--case", "GRE")), names(await run("--failed"))]).toEqual([["green"], ["red"]]);
    answers.red = "not-met";
    await run("--failed", "--mode", "record", "--update");
    expect(JSON.parse(box.read("base.json")).cases.map(({ verdict }) => verdict)).toEqual([
      "met",
      "not-met",
      "not-met",
    ]);
    expect([(await run("--failed")).code, (await run("--case", "blue")).code]).toEqual([2, 2]);
  });

  test("--show prints the request that was sent, from a cassette too", async () => {
    const { box, api } = await suiteBox({ green: "met" });
    await box.goal(["test", "--case", "green"]);
    const { stdout } = await box.goal(["test", "--case", "green", "--show", "--mode", "replay"]);
    const { system, messages } = api.requests.evaluator[0].body;
    expect(stdout).toContain(`${system[0].text}\n\n${messages[0].content.map(({ text }) => text).join("\n")}`);
  });

  test("two prompts are compared case by case, and pruning keeps only what was used", async () => {
    const { box } = await suiteBox({ green: "met", red: ["met", "not-met"], hard: "not-met" });
    const { stdout } = await box.goal(["test", "--vs-prompt", box.write("p.md", "Be strict.")]);
    expect(stdout).toMatch(
      /^Your prompt fixes 0 and breaks 1 compared with .*cannot tell them apart \(p = 1.000.*broke +not-met → met +red/s,
    );
    expect((await box.goal(["test", "--prune", "--case", "red"])).code).toBe(2);
    expect((await box.goal(["test", "--prune", "--json"])).json().pruned).toBe(3);
    expect(names(await box.goal(["test", "--mode", "replay", "--json"]))).toHaveLength(3);
  });

  test("the sign test is exact", () => {
    expect([signTest(6, 0), signTest(1, 9), signTest(0, 0)]).toEqual([
      expect.closeTo(2 / 64),
      expect.closeTo(22 / 1024, 5),
      1,
    ]);
  });

  test("known failures fold into a line, and a miss still writes JUnit", async () => {
    const { box } = await suiteBox({ green: "met", red: "met", hard: "met" });
    const run = (...flags) => box.goal(["test", "--baseline", "base.json", "--junit", "junit.xml", ...flags]);
    await run("--update");
    expect((await run()).stdout).toMatch(/^No regressions[^✗]*2 known failures(?!.*the model's reason)/s);
    expect(box.read("junit.xml")).toMatch(/<testsuites [^>]*errors="0" time.*<skipped>expected/s);
    expect((await run("--verbose")).stdout).toContain("the model's reason");
    expect((await run("--mode", "replay", "--prompt", box.write("p.md", "Other."))).code).toBe(2);
    expect(box.read("junit.xml")).toMatch(/errors="1".*the prompt changed/s);
  });
});
