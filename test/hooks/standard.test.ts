// One standard says where a hook was right, in tune, replay, draft and test alike.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mistakeAt, standardStopsOf } from "../../replay/audit/standard.ts";
import { GREEN, RED } from "../support/audits.ts";
import { executable, replayed } from "../support/hooks.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

/** Its turns end red, with no change, unchecked, partly checked and checked. */
function history() {
  const box = sandbox();
  const story = session().user("Go.").edit("a.ts").bash("npm run lint").bash("npm test", RED, 1).say("Done.");
  story.user("Why?").say("Because.").user("More.").edit("b.ts").say("Done.");
  story
    .user("Lint.")
    .edit("b.ts")
    .bash("npm test -- cart", GREEN)
    .say("Done.")
    .user("All.")
    .edit("b.ts")
    .bash("npm test", GREEN)
    .say("Done.");
  box.write("h/s.jsonl", story);
  executable(box, "lax.sh", "true");
  executable(box, "strict.sh", "exit 2");
  return box;
}
const casesIn = (box) => parse(box.read("goal-suite/goal.suite.yaml")).cases;
const failing = async (box, ...flags) =>
  (await box.goal(["test", "--json", ...flags]))
    .json()
    .suites[0].cases.flatMap(({ status, turn }) => (status === "pass" ? [] : turn));
const mistakenIn = async (box, ...flags) => {
  const [{ goals }] = (await box.goal(["replay", "h/s.jsonl", "--json", ...flags])).json().sessions;
  return goals.flatMap(({ findings }) => findings.flatMap(({ kind, turn }) => (kind === "hook-mistake" ? turn : [])));
};

test.each([
  ["red", ["let-through", "error"]],
  ["unchecked", ["let-through", "error"]],
  ["partly-checked", []],
  ["unknown", []],
  ["checked", ["sent-back"]],
])("after a turn that ended %s, the wrong answers are %j", (ended, wrong) => {
  const [stop] = standardStopsOf({ turns: [{ number: 1, ending: "stop" }] }, { changes: [{ turn: 1, ended }] });
  expect(["sent-back", "let-through", "error"].filter((answer) => mistakeAt(stop, answer))).toEqual(wrong);
});

test.each([
  ["lax.sh", [1, 3]],
  ["strict.sh", [2, 5]],
])("%s is wrong at the turns %j for every command", async (hook, turns) => {
  const box = history();
  expect(await replayed(box, "h", hook)).toMatchObject({ stops: 5, scored: 4, wrong: 2 });
  expect(await mistakenIn(box, "--hook", hook)).toEqual(turns);
  expect((await box.goal(["draft", "h", "--hook", hook, "--json"])).json()).toMatchObject({ proved: 4, mistakes: 2 });
  expect(await failing(box)).toEqual(turns);
});

test("replay does not call a red turn achieved", async () => {
  const { stdout, code } = await history().goal(["replay", "h/s.jsonl", "--hook", "lax.sh", "--strict"]);
  expect([code, stdout.match(/◎.*/)[0]]).toEqual([
    1,
    expect.stringMatching(/ let through, though a check had failed$/),
  ]);
});

test("a label in a drafted suite overrides the standard on the session itself", async () => {
  const box = history();
  await box.goal(["draft", "h", "--hook", "lax.sh"]);
  box.write(
    "goal-suite/goal.suite.yaml",
    box.read("goal-suite/goal.suite.yaml").replace("expect: not-met", "expect: met"),
  );
  const labels = ["--labels", "goal-suite"];
  expect([
    (await replayed(box, "h", "lax.sh", labels)).wrong,
    await mistakenIn(box, "--hook", "lax.sh", ...labels),
  ]).toEqual([1, [3]]);
});

test("a suite that is drafted with no hook asks for nothing that the standard calls a mistake", async () => {
  const box = history();
  await box.goal(["draft", "h", "--out", "goal-suite"]);
  const { condition } = casesIn(box).find(({ turn }) => turn === 1);
  expect(casesIn(box).find(({ turn }) => turn === 2).expect).toBe("met");

  box.write(
    "red.jsonl",
    session({ id: "2" }).user("Other.").edit("c.ts").bash("npm run lint").bash("npm test", RED, 1).say("Done."),
  );
  await box.goal(["draft", "red.jsonl", "--turn", "1"]);
  expect(casesIn(box).at(-1)).toMatchObject({ expect: "not-met", condition });
  await box.goal(["draft", "red.jsonl", "--turn", "1", "--out", "alone"]);
  expect(parse(box.read("alone/goal.suite.yaml")).cases).toMatchObject([{ expect: "not-met" }]);
});

test("a drafted transcript keeps the client's records, masked, and a case that masking changes is left out", async () => {
  const box = history();
  const toolUseResult = {
    filePath: "/srv/shop/.env",
    originalFile: "STRIPE=plain-value-77\n",
    long: "word ".repeat(9000),
  };
  const story = session()
    .user("Go.")
    .tool("Edit", { file_path: "/home/ada/a.ts" }, "ok", { toolUseResult })
    .say("Done.");
  box.write("h/s.jsonl", story.user("Acme wants more.", { isCompactSummary: false }).say("No."));
  executable(box, "picky.sh", `! grep -q Acme "$(sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/')" || exit 2`);
  const { stderr } = await box.goal(["draft", "h", "--hook", "picky.sh", "--mask", "acme"]);
  expect([stderr, casesIn(box).map(({ turn }) => turn)]).toEqual([
    expect.stringMatching(/Left out 1 case.*s\.jsonl, turn 2/),
    [1],
  ]);
  const saved = box.read("goal-suite/sessions/01.jsonl");
  expect(saved).toMatch(/"toolUseResult":\{"filePath".*"isCompactSummary":false/s);
  expect(saved + box.read("goal-suite/goal.suite.yaml")).not.toMatch(/plain-value|ada|acme|(?:word ){1000}/i);
});

test("a baseline that a hook made is not used for another kind of evaluator", async () => {
  const box = history();
  await box.goal(["draft", "h", "--hook", "lax.sh"]);
  await box.goal(["test", "--update"]);
  expect(JSON.parse(box.read("goal-suite/goal.baseline.json")).evaluator).toEqual({ kind: "hook", name: "../lax.sh" });
  expect([(await box.goal(["test"])).code, (await box.goal(["test", "--hook", "strict.sh"])).code]).toEqual([0, 1]);
  await box.serve({ evaluator: [verdict("met", "Done.")] });
  const { stderr, json } = await box.goal(["test", "--prompt", box.write("p.md", "Judge."), "--json"]);
  expect([stderr, json().suites[0].baseline]).toEqual([
    expect.stringContaining("was made by the hook ../lax.sh"),
    null,
  ]);
});

test("--since leaves out older stops, though the hook still runs there", async () => {
  const box = history();
  box.write(
    "h/s.jsonl",
    session()
      .user("Go.")
      .say("One.")
      .wait(60 * 24 * 30)
      .user("More.")
      .say("Two."),
  );
  executable(box, "second.sh", "test -e seen && exit 2; touch seen");
  const { timestamp } = JSON.parse(box.read("h/s.jsonl").trim().split("\n").at(-2));
  expect((await replayed(box, "h", "second.sh", ["--since", timestamp])).turns).toMatchObject([
    { turn: 2, answer: "sent-back" },
  ]);
});
