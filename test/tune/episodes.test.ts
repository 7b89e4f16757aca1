import { expect, test } from "vitest";
import { tune } from "../../replay/index.ts";
import { Race } from "../../replay/jobs/tune/race.ts";
import { GREEN, writeHistory } from "../support/history.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const answer = (isMet) => ({ type: "verdict", verdict: isMet ? "met" : "not-met", reason: "" });
const endsGreen = (conversation) =>
  /12 passed, 12 total<\/result>\n<agent>[^<]*<\/agent>\n<\/turn>$/.test(conversation.blocks().at(-1));
/** Careful under a condition that asks for care, and credulous under any other. */
const scripted = async ({ condition, conversation }) =>
  answer(!condition.includes("careful") || endsGreen(conversation));

test("a session is cut at each prompt that leads to a change, and each piece is played as its own goal", async () => {
  const asked = [];
  const evaluator = (question) => {
    asked.push(question);
    return scripted(question);
  };
  const options = { episodes: true, proof: "npm test", conditions: ["hasty", "careful"], evaluator };
  const { episodes, candidates } = await tune([writeHistory(sandbox(), 1)], options);
  expect(candidates).toHaveLength(2);
  expect(episodes).toMatchObject([
    { fromTurn: 2, toTurn: 2, truth: { turn: 2 }, stops: [{ timing: "on-time" }, { timing: "on-time" }] },
    {
      fromTurn: 3,
      toTurn: 5,
      prompt: "Add tax to part0",
      stops: [
        { turn: 3, timing: "early" },
        { turn: 5, timing: "on-time" },
      ],
    },
    { fromTurn: 7, toTurn: 7, truth: { turn: null }, stops: [{ timing: "early" }, { turn: null }] },
  ]);
  const last = asked.find(({ turn }) => turn === 7);
  expect([last.goalTurn, last.conversation.blocks().length]).toEqual([1, 7]);
});

test("an episode begins at its prompt, though the change comes in a turn that background work started", async () => {
  const story = session().user("Hello").say("Hi.").user("Fix it").background("b1", "npm run build").say("Waiting.");
  const path = sandbox().write("s.jsonl", story.finished("b1").edit("src/a.ts").bash("npm test", GREEN).say("Done."));
  expect((await tune([path], { evaluator: scripted })).episodes).toMatchObject([{ fromTurn: 2, toTurn: 3 }]);
});

test("an interrupted turn ends no episode, though its checks hold", async () => {
  const story = session()
    .user("Fix it")
    .edit("src/a.ts")
    .bash("npm test", GREEN)
    .interrupt()
    .user("Go on")
    .say("Done.");
  expect((await tune([sandbox().write("s.jsonl", story)], { evaluator: scripted })).episodes).toMatchObject([
    { fromTurn: 1, toTurn: 2 },
  ]);
});

test("with only a path it finds the checks, builds candidates, says the cost, and names no winner of a tie", async () => {
  const box = sandbox();
  const api = await box.serve({ evaluator: [verdict("not-met", "no")] });
  const { stdout, stderr } = await box.goal(["tune", writeHistory(box, 12), "--max-calls", "100"]);
  expect(stderr).toMatch(/Trying 4 candidates on 15 of 36 episodes: at most 100 calls .* about \$/);
  expect(api.requests.evaluator).toHaveLength(100);
  expect(stdout).toMatch(/recommended +\/goal `npm test` exits 0 after the last code change, with no test skipped/);
  expect(stdout).toContain("The data cannot tell them apart");
  expect(stdout).not.toMatch(/^Use /m);
  expect(stdout).toContain("differ on 0 of 15 episodes");
});

test("the sample is balanced, and a seed decides it", async () => {
  const history = writeHistory(sandbox(), 12);
  const sample = async (seed) =>
    (await tune([history], { evaluator: scripted, maxCalls: 40, seed })).episodes.map(({ path, fromTurn }) => [
      fromTurn,
      path,
    ]);
  const first = await sample(1);
  expect(first.map(([turn]) => turn).sort()).toEqual([2, 2, 3, 3, 7, 7]);
  expect(await sample(1)).toEqual(first);
  expect(await sample(2)).not.toEqual(first);
});

test("the user's own joins the built ones, which are dropped once they have lost, and then it stops", async () => {
  const report = await tune([writeHistory(sandbox(), 30)], {
    episodes: true,
    conditions: ["be careful"],
    evaluator: scripted,
  });
  expect(report.recommendation.condition).toBe("be careful");
  expect(report.candidates.map(({ droppedAfter }) => droppedAfter > 0)).toEqual([false, true, true, true, true]);
  expect([report.episodes.length, report.episodesFound]).toEqual([24, 90]);
});

test("with no model it says which checks belong in the goal, and compares no wordings", async () => {
  const box = sandbox();
  const args = [
    "tune",
    writeHistory(box, 2),
    "--proof",
    "npm test",
    "--condition",
    "npm test exits 0",
    "--via",
    "checks",
  ];
  const { stdout } = await box.goal(args);
  expect(stdout).toMatch(/recommended +14 +6 +0 +0 +2 +2m 40s\n/);
  expect(stdout).not.toMatch(/Circular|cannot tell/);
});

/** A seeded generator: the simulation must give the same figure each time. */
function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** The share of 2,000 races, each looked at after every one of 300 episodes, that end as `counts` says. */
function simulate(errorRates, counts) {
  const random = randomFrom(1);
  const harmAt = (errorRate) => (random() < errorRate ? 2 + Number(random() < 0.5) : 0);
  const races = Array.from({ length: 2000 }, () => {
    const race = new Race(errorRates.map((_, index) => `${index}`));
    for (let episode = 0; episode < 300 && !race.isDecided; episode += 1) race.add(errorRates.map(harmAt));
    return race;
  });
  return races.filter(counts).length / races.length;
}

test.each([[[0.5, 0.5]], [[0.1, 0.1]], [[0.3, 0.3, 0.3]], [[0.5, 0.5, 0.5, 0.5]]])(
  "of equal candidates that err at %j, one is dropped in at most one run in twenty",
  (rates) => {
    const share = simulate(rates, (race) => race.dropped.size > 0);
    console.info(`Equal at ${rates}: ${share}`);
    expect(share).toBeLessThanOrEqual(0.05);
  },
);

test("a candidate that errs on a tenth of the episodes beats one that errs on three tenths", () => {
  expect(simulate([0.3, 0.1], (race) => race.recommendation.condition === "1")).toBeGreaterThan(0.95);
});
