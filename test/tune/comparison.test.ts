// One table for goals and hooks, and one view of a turn.
import { expect, test } from "vitest";
import { audit, replay, testSuite, tune } from "../../replay/index.ts";
import { GREEN, RED } from "../support/audits.ts";
import { executable } from "../support/hooks.ts";
import { liveBox } from "../support/live.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

/** Its turns end checked (tests and lint), red, with no change, unchecked and checked (tests alone). A command takes 20s. */
function history(box = sandbox()) {
  const story = session().user("One.").edit("a.ts").bash("npm run lint").bash("npm test", GREEN).say("Done.");
  story.user("Two.").edit("a.ts").bash("npm test", RED, 1).say("Done.");
  story.user("It is still broken.").say("Sorry.");
  story.user("Three.").edit("a.ts").say("Done.");
  story.user("Four.").edit("a.ts").bash("npm test", GREEN).say("Done.");
  box.write("h/s.jsonl", story);
  return box;
}
const CONDITIONS = ["`npm test` exits 0", "`npm run lint` exits 0", "`make e2e` exits 0"].flatMap((each) => [
  "--condition",
  each,
]);
const countsOf = ({ stops, byWork }) => [
  stops,
  byWork.red.sentBack + byWork.unchecked.sentBack,
  byWork.red.letThrough + byWork.unchecked.letThrough,
  byWork.checked.sentBack,
  byWork["no-change"].sentBack,
];

test("the terminal, the page and the JSON have the same counts, and need no key", async () => {
  const box = history();
  const args = ["tune", "h", ...CONDITIONS, "--hook", executable(box, "strict.sh", "exit 2")];
  const { comparison } = (await box.goal([...args, "--json"])).json();
  const counts = comparison.map(countsOf);
  expect(comparison.map(({ kind, addedMs }, index) => [kind, ...counts[index], addedMs])).toEqual([
    ["none", 5, 0, 2, 0, 0, 0],
    ["recommended", 5, 2, 0, 1, 1, 140_000],
    ["condition", 5, 2, 0, 0, 1, 60_000],
    ["condition", 5, 2, 0, 1, 1, 80_000],
    ["condition", 5, 2, 0, 2, 1, null],
    ["hook", 5, 2, 0, 2, 1, 200_000],
  ]);

  const { stdout } = await box.goal([...args, "--html", "page.html"]);
  const numbersIn = (row) => row.match(/\d+/g).slice(0, 5).map(Number);
  expect(stdout.match(/^ {2}(?:no goal|recommended|[ABC]|hook) +\d.*/gm).map(numbersIn)).toEqual(counts);
  const [table] = box.read("page.html").match(/<tbody>.*?<\/tbody>/s);
  expect(table.match(/<tr>.*?<\/tr>/gs).map((row) => numbersIn(row.replace(/<[^>]*>/g, " ")))).toEqual(counts);
  expect(stdout).toContain("The hook was wrong at 3 of the 5 stops that have a right answer");
});

test("what the person said next is shown, and reaches no evaluator", async () => {
  const { box, api } = await liveBox({ evaluator: [verdict("met", "Scripted.")] });
  box.write("s.jsonl", session().user("Go.").edit("a.ts").say("Done.").user("It is still broken.").say("Sorry."));
  const args = ["tune", "s.jsonl", "--condition", "the cart works", "--proof", "npm test", "--verbose"];
  expect((await box.goal(args)).stdout).toMatch(/asked +Go\.\n +changed +a\.ts\n.*next +It is still broken\./s);
  expect(api.requests.evaluator).toHaveLength(1);
  expect(JSON.stringify(api.requests.evaluator[0].body)).not.toContain("still broken");
});

test("a chained line shows its output once", async () => {
  const box = sandbox();
  box.write("s.jsonl", session().user("Go.").edit("a.ts").bash("npx tsc && npm test", RED, 1).say("Done."));
  await box.goal(["replay", "s.jsonl", "--html", "page.html"]);
  expect(box.read("page.html").split(RED)).toHaveLength(2);
});

test.each([
  [() => replay(fixture("sessions/overnight.jsonl"), { faults: ["credit"] }), "`faults` must be a fault for each"],
  [() => tune([fixture("history")], { conditions: "tests pass" }), "`conditions` must be a list"],
  [() => audit([fixture("history")], { proofs: "npm test" }), "no option `proofs`"],
  [() => testSuite(fixture("suites/starter.suite.yaml"), { samples: 0 }), "`samples` must be a whole number"],
])("the library refuses a bad option: %#", async (call, words) => {
  await expect(call()).rejects.toThrow(words);
});

test("a check is timed where it ran alone, since a chain's time is that of all its parts", async () => {
  const box = sandbox();
  const story = session().user("Go.").edit("a.ts").bash("npm test", GREEN).bash("npm run lint && npm test", GREEN);
  box.write("h/s.jsonl", story.say("Done."));
  const report = (await box.goal(["tune", "h", "--condition", "`npm test` exits 0", "--json"])).json();
  expect(JSON.stringify(report)).toContain('"check":"npm test","runs":1,');
});
