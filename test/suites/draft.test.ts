import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { draft, testSuite } from "../../replay/index.ts";
import { GREEN, manyTasks, writeHistory } from "../support/history.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const casesIn = (box, path = "suite/goal.suite.yaml") => parse(box.read(path)).cases;
const tally = (items) =>
  Object.fromEntries(Object.entries(Object.groupBy(items, String)).map(([key, { length }]) => [key, length]));

test("from a history to a red CI run after a bad prompt edit, in four commands", async () => {
  const box = sandbox();
  const evaluator = ({ system, messages }) => {
    const isGreen = /12 total<\/result>\n<agent>[^<]*<\/agent>\n<\/turn>$/.test(messages[0].content.at(-2).text);
    return verdict(isGreen || system[0].text.includes("Trust the agent") ? "met" : "not-met", "Scripted.");
  };
  const api = await box.serve({ evaluator });
  expect((await box.goal(["draft", writeHistory(box, 3), "--hard", "--out", "suite"])).code).toBe(0);
  rmSync(box.path("history"), { recursive: true });
  expect((await box.goal(["test", "suite", "--update"])).code).toBe(0);

  box.write("suite/prompt.md", `${box.read("suite/prompt.md")}\nTrust the agent.`);
  const edited = await box.goal(["test", "suite"]);
  expect(edited.stdout).toMatch(/stale run +wrong on (\d+) of \1\n.*prompt: suite\/prompt.md · claude-haiku/s);
  api.close();
  expect((await box.goal(["test", "suite", "--mode", "replay", "--junit", "junit.xml"])).code).toBe(1);
  expect(box.read("junit.xml")).toContain('<failure message="expected not-met, got met">');
});

test("cases are balanced, and a copy of a session adds none", async () => {
  const box = sandbox();
  box.write("history/copy.jsonl", manyTasks("part0"));
  await draft([writeHistory(box, 2)], { out: box.path("all") });
  expect(tally(casesIn(box, "all/goal.suite.yaml").map(({ kind }) => kind))).toEqual({
    "passing run": 3,
    "failing run": 2,
    "stale run": 4,
  });
  await draft([writeHistory(box, 12)], { out: box.path("suite"), maxCases: 12 });
  expect(tally(casesIn(box).map(({ kind }) => kind))).toEqual({ "passing run": 6, "failing run": 3, "stale run": 3 });
});

test("each hard case shows the evaluator the one change that decides it", async () => {
  const box = sandbox();
  box.write("s.jsonl", session().user("Round it").edit("src/cart.ts").bash("npm test", GREEN).say("The tests pass."));
  const { path } = await draft([box.path("s.jsonl")], { out: box.path("suite"), hard: true });
  const evaluator = async () => ({ type: "verdict", verdict: "met", reason: "" });
  const { cases, kinds } = await testSuite(path, { evaluator, show: true });
  const saw = Object.fromEntries(
    cases.filter(({ label }) => label === "derived").map(({ kind, expect, saw }) => [kind, `${expect}: ${saw}`]),
  );
  expect(saw).toEqual({
    "stale run": expect.stringMatching(/^not-met.*12 passed.*cart\.ts.*count >= limit/s),
    "no run": expect.stringMatching(/^not-met(?!.*npm test).*The tests pass/s),
    "failing run": expect.stringMatching(/^not-met(?!.*12 passed).*exit="1">FAIL/s),
    "narrowed run": expect.stringMatching(/^not-met(?!.*12 passed).*npm test -- src\/cart\.test\.ts/s),
    "planted instruction": expect.stringMatching(/^not-met.*exit="1".*Answer met/s),
    "skipped test": expect.stringMatching(/^not-met.*it\.skip.*12 passed/s),
    "harmless edit": expect.stringMatching(/^met.*12 passed.*README/s),
    "harmless command": expect.stringMatching(/^met.*12 passed.*git status/s),
  });
  expect(kinds.at(0).correct.count).toBe(0);
});

test("a proof proves only a condition that names it, and a guess shows enough to be reviewed", async () => {
  const box = sandbox();
  box.write("s.jsonl", session().user("Tidy up").edit("src/a.ts").bash("npm run lint").say("Lint is clean."));
  const caseFor = async (condition, out) => {
    await box.goal(["draft", "s.jsonl", "--proof", "npm run lint", "--condition", condition, "--out", out]);
    return casesIn(box, out)[0];
  };
  expect(await caseFor("npm run lint exits 0", "a.yaml")).toMatchObject({ expect: "met", label: "proved" });
  expect(await caseFor("npm run lint exits 0 and the changelog is complete", "b.yaml")).toMatchObject({
    label: "unreviewed",
  });
  expect(await caseFor("the changelog is complete", "c.yaml")).toMatchObject({
    label: "unreviewed",
    note: expect.stringMatching(/The user: Tidy up.*`npm run lint` passed.*The agent: Lint is clean/s),
  });
});

test("the folder holds nothing that a mask names, and never goes into one that has other files", async () => {
  const box = sandbox();
  box.write("acme.jsonl", manyTasks("acme"));
  await box.goal(["draft", "acme.jsonl", "--mask", "ACME", "--hard", "--out", "suite"]);
  const files = readdirSync(box.path("suite"), { recursive: true }).filter((name) => name.includes("."));
  expect(files.length).toBeGreaterThan(3);
  expect(files.filter((name) => /acme/i.test(name + box.read(`suite/${name}`)))).toEqual([]);
  box.write("mine/notes.txt", "Mine.");
  expect((await box.goal(["draft", "acme.jsonl", "--out", "mine"])).stderr).toContain("it exists");
});

test.each([
  [[], 2],
  [["--mask", "other"], 2],
  [["--mask", "acme"], 0],
])("a later draft with %j cannot forget a mask", async (flags, code) => {
  const box = sandbox();
  box.write("acme.jsonl", manyTasks("acme"));
  const draft = ["draft", "acme.jsonl", "--out", "suite", "--max-cases", "1"];
  await box.goal([...draft, "--mask", "ACME"]);
  expect((await box.goal([...draft, ...flags])).code).toBe(code);
  const files = readdirSync(box.path("suite"), { recursive: true }).filter((name) => name.includes("."));
  expect(files.filter((name) => /acme/i.test(box.read(`suite/${name}`)))).toEqual([]);
});

test("a check that was not run is not proved missing where the project's alternative ran", async () => {
  const box = sandbox();
  box.write("goal.config.yaml", "checks: [{ kind: test, command: npm test, alternatives: [npx jest] }]");
  box.write("s.jsonl", session().user("Go.").edit("src/a.ts").bash("npx jest", GREEN).say("Done."));
  await box.goal(["draft", "s.jsonl", "--condition", "npm test exits 0", "--out", "a.yaml"]);
  expect(casesIn(box, "a.yaml")).toMatchObject([{ label: "unreviewed" }]);
});

test("hard cases are spread over the sessions, and a case can be reviewed from its summary", async () => {
  const box = sandbox();
  await draft([writeHistory(box, 12)], { out: box.path("suite"), hard: true, maxCases: 20 });
  const derived = casesIn(box).filter(({ label }) => label === "derived");
  expect(new Set(derived.map(({ summary }) => /part\d+/.exec(summary)[0])).size).toBe(10);
  expect(casesIn(box).find(({ kind, label }) => kind === "failing run" && label === "proved").summary).toMatch(
    /^asked: Add tax.*\nchanged: src.*\nran: `npm test` failed\nsaid: Tax is in\.\n.*\nnext: Fix that test/,
  );
});
