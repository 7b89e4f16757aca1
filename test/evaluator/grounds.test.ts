import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { createEvaluator, replay } from "../../replay/index.ts";
import { cassetteHandlers, mockFetch } from "../../replay/vitest.ts";
import { GREEN, RED } from "../support/history.ts";
import { finished, liveBox, MET } from "../support/live.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, say, verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const task = () => session().user("Fix it.").edit("src/a.ts");
const STORIES = {
  passed: task().bash("npm test", GREEN),
  failed: task().bash("npm test", RED, 1),
  stale: task().bash("npm test", GREEN).edit("src/a.ts"),
  missing: task().bash("npm test -- a", GREEN),
  unknown: task().bash("npm test | wc -l", "40"),
};
for (const story of Object.values(STORIES)) story.say("Done.");

/** The first verdict on a story, from a model that always says met. */
async function judged(name, condition, options) {
  const bodies = [];
  const create = async (body) => bodies.push(body) && { stop_reason: "end_turn", ...MET };
  const { goals } = await replay(sandbox().write("s.jsonl", STORIES[name]), {
    condition,
    model: "m",
    client: { messages: { create } },
    ...options,
  });
  return {
    ...goals[0].timeline.find(({ type }) => type === "verdict"),
    blocks: bodies[0]?.messages[0].content.map(({ text }) => text),
  };
}

describe("the overrule", () => {
  test.each([
    ["failed", "failed in its latest run"],
    ["stale", "src/a.ts was changed after it"],
    ["missing", "has not been run"],
  ])("turns a met on a %s check into what to run", async (name, words) => {
    const { verdict, reason, overruled } = await judged(name, "npm test exits 0, or stop after 2 turns", {
      facts: "enforce",
    });
    expect([verdict, overruled]).toEqual(["not-met", "12 tests pass"]);
    expect(reason).toMatch(new RegExp(`${words}.*Run \`npm test\``));
  });

  test.each([
    ["passed", "npm test exits 0", "enforce"],
    ["unknown", "npm test exits 0", "enforce"],
    ["failed", "npm test exits 0, or stop after 1 turn", "enforce"],
    ["failed", "npm test exits 0, or the failure is explained", "enforce"],
    ["failed", "the bug is reproduced", "enforce"],
    ["failed", "npm test exits 0", "show"],
    ["failed", "npm test exits 0", undefined],
  ])("leaves a met alone: %s, %s, facts %s", async (name, condition, facts) => {
    expect((await judged(name, condition, { facts })).verdict).toBe("met");
  });

  test("acts in a run, whose recording replays it", async () => {
    const { box } = await liveBox({
      agent: [say("It passes."), bash("npm test"), say("Now it does.")],
      evaluator: [MET],
    });
    box.write("package.json", { scripts: { test: "echo 12 passed" } });
    const { events, result } = await finished(
      box,
      box.goal(["run", "npm test exits 0", "--json", "--", "--allowedTools", "Bash"]),
    );
    expect(events.filter(({ type }) => type === "verdict")).toMatchObject([
      { verdict: "not-met", overruled: "12 tests pass" },
      { verdict: "met" },
    ]);
    expect((await box.goal(["replay", result.recording])).stdout).toContain("✗ overruled");
  });
});

test.each([
  ["no quote is in the transcript", ["13 passed"], [], "not-met"],
  ["one quote of two is in a plain command's output", ["13 passed", "12 passed"], [], "met"],
  ["nothing is quoted", [], [], "met"],
  ["the facts are only shown", ["13 passed"], ["--facts", "show"], "met"],
])("a live met where %s", async (_, quotes, flags, expected) => {
  const { box } = await liveBox({ evaluator: [verdict("met", "It works.", quotes)] });
  const args = ["run", "it works", "--json", "--max-turns", "1", ...flags, "--", "echo", "12 passed"];
  const { events } = await finished(box, box.goal(args));
  expect(events.find(({ type }) => type === "verdict").verdict).toBe(expected);
});

test("facts go last, so that the prefix is the same with them and without", async () => {
  const [plain, told] = await Promise.all(
    [undefined, "show"].map((facts) => judged("stale", "npm test exits 0", { facts })),
  );
  expect(told.blocks.slice(0, -1)).toEqual(plain.blocks.slice(0, -1));
  expect(told.blocks.at(-1)).toContain("<facts>`npm test` is out of date");
  expect(plain.blocks.at(-1)).toMatch(/^(?!.*<facts>).*JSON/s);
});

describe("the checks alone", () => {
  test("say met only of a pass", async () => {
    const verdicts = await Promise.all(
      Object.keys(STORIES).map((name) => judged(name, "npm test exits 0", { via: "checks" })),
    );
    expect(verdicts.map(({ verdict }) => verdict)).toEqual(["met", "not-met", "not-met", "not-met", "not-met"]);
  });

  test("refuse a condition that asks for more, before any work", async () => {
    const box = sandbox();
    const { code, stderr } = await box.goal(["run", "the docs are good", "--via", "checks", "--", "touch", "ran"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("asks for more than checks")]);
    expect(() => box.read("ran")).toThrow();
  });

  test("take the project's alternatives for the command that is named", async () => {
    const box = sandbox();
    box.write("s.jsonl", task().bash("npx jest", GREEN).say("Done."));
    const outcome = async () =>
      (await box.goal(["replay", "s.jsonl", "--via", "checks", "--condition", "npm test exits 0", "--json"])).json()
        .sessions[0].goals[0].outcome;
    expect(await outcome()).toBe("active");
    box.write("goal.config.yaml", { checks: [{ kind: "test", command: "npm test", alternatives: ["npx jest"] }] });
    expect(await outcome()).toBe("achieved");
  });
});

test("a cassette of request version 1 takes no facts, and still answers an evaluator that has not seen it", async () => {
  const cassette = sandbox().write("c.jsonl", '{"format":"goal.ts cassette","version":1,"request":1}\n');
  await judged("passed", "it works", { cassette });
  await expect(judged("passed", "it works", { cassette, facts: "show" })).rejects.toThrow("before facts could be sent");
  const client = new Anthropic({
    apiKey: "none",
    baseURL: "http://127.0.0.1:1",
    fetch: mockFetch(cassetteHandlers(cassette)),
  });
  expect((await judged("passed", "it works", { evaluator: createEvaluator({ model: "m", client }) })).verdict).toBe(
    "met",
  );
});
