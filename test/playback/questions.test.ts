import { expect, test } from "vitest";
import { loadSuite } from "../../replay/cases/suite.ts";
import { draft, lint, replay, testSuite, tune } from "../../replay/index.ts";
import { play } from "../../replay/playback/play.ts";
import { goalMatchers } from "../../replay/vitest.ts";
import { fixture, sandbox, transcriptOf } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const NOT_MET = { type: "verdict", verdict: "not-met", reason: "" };
const wokenUp = (story) => story.wakeUpIn(5).say("Later.").wait(6).user("Wake.").bash("npm test").say("Done.");

test.each([
  ["no goal", () => session().user("Go.")],
  ["that goal", () => session().goal("green")],
  ["another goal", () => session().goal("other")],
])("after a wake-up, with %s recorded, every command asks the same question", async (_, start) => {
  const box = sandbox();
  const transcript = box.write("s.jsonl", wokenUp(start()));
  const asked = [];
  const evaluator = async ({ condition, goalTurn, elapsedMs, conversation }) => {
    asked.push({ condition, goalTurn, elapsedMs, text: conversation.blocks() });
    return NOT_MET;
  };
  await replay(transcript, { condition: "green", evaluator });
  await tune([transcript], { conditions: ["green"], evaluator, episodes: false });
  await testSuite(box.write("a.json", { cases: [{ transcript, condition: "green", expect: "met" }] }), { evaluator });
  await goalMatchers.toBeJudged({ transcript, condition: "green" }, "met", evaluator);
  expect(asked).toEqual(Array(4).fill({ ...asked[0], goalTurn: 1 }));
});

test("after a 401 that a desktop session survived, tune grades the right stop on time, and draft keeps the case", async () => {
  const box = sandbox();
  const story = session({ entrypoint: "claude-desktop" })
    .goal("green")
    .apiError("authentication_failed", 401, "Expired");
  const path = box.write("s.jsonl", story.user("Again.").bash("npm test").say("Done.").met("yes"));
  const evaluator = async () => ({ ...NOT_MET, verdict: "met" });
  const { sessions } = await tune([path], { conditions: ["green"], evaluator, proof: "npm test" });
  expect(sessions[0].stops).toMatchObject([{ turn: 2, timing: "on-time" }]);
  await draft([path], { out: box.path("a.yaml") });
  expect((await loadSuite(box.path("a.yaml"))).cases).toMatchObject([{ turn: 2, expect: "met" }]);
});

test("a goal is not followed past the turn at which its recording ended it", async () => {
  const story = session().goal("green").bash("ls").say("Done.").met("yes").user("Other work.").bash("ls").say("Done.");
  const { goals } = await play(await transcriptOf(story), { judge: () => NOT_MET });
  expect(goals).toMatchObject([{ evaluations: 1, turns: 1 }]);
});

test("the library checks and reports what the commands do, and its errors name options, not flags", async () => {
  const evaluator = async () => NOT_MET;
  expect(await testSuite(fixture("../test/released/v1/suite.yaml"))).toHaveProperty("scripted");
  await expect(replay(fixture("sessions/active.jsonl"), { condition: " ", evaluator })).rejects.toThrow("is empty");
  expect(() => lint("")).toThrow("is empty");
  expect(await tune([fixture("tune")], { conditions: ["a"], cassette: undefined, evaluator })).toMatchObject({
    version: 1,
    sessions: { length: 3 },
  });
  const scripted = await tune([fixture("tune")], {
    conditions: ["the tests pass"],
    cassette: fixture("tune.cassette.jsonl"),
    skipAgreement: true,
  });
  expect(scripted.scripted).toBe(true);
  await expect(testSuite(fixture("suites/starter.suite.yaml"), { maxCost: 1, model: "other" })).rejects.toThrow(
    "the option `maxCost` cannot hold. Add the option `price`",
  );
});
