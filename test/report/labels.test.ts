// What the pages hide, count and explain.
import { expect, test } from "vitest";
import { edited, GREEN, RED } from "../support/audits.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

async function pageOf(...stories) {
  const box = sandbox();
  for (const [index, story] of stories.entries()) box.write(`h/${index}.jsonl`, story);
  await box.goal(["replay", "h", "--html", "page.html"]);
  return box.read("page.html");
}

test.each([
  ["npm run lint", "", false],
  ["npm test -- cart", GREEN, false],
  ["npm test", GREEN, true],
])("a turn whose tests failed, and which then ran `%s`", async (command, output, isRoutine) => {
  const story = session().user("Look.").bash("npm test", RED, 1);
  const page = await pageOf(story.times(4, (each) => each.bash(command, output)).say("Done."));
  expect(page.includes('class="row routine"')).toBe(isRoutine);
});

test("a history's row counts each trouble, and the page explains it", async () => {
  const twiceRed = edited().bash("npm test", RED, 1).say("Done.").user("More.").edit("a.ts").bash("npm test", RED, 1);
  const page = await pageOf(twiceRed.say("Done."), edited().bash("rm cart.test.ts").say("Done."));
  expect(page).toContain("ended red ×2");
  expect(page).toMatch(/a check made easier ×1.*ended unchecked ×1/);
  expect(page).toContain("“a check made easier”: the agent skipped, deleted or loosened a test");
});

test("a session is known by the person's words, not by an app's instructions", async () => {
  const wrapper = "<system_instruction>You are in an app.</system_instruction>";
  const stories = [
    session({ id: "1" }).user(wrapper).user("Fix the cart."),
    session({ id: "2" }).user(`${wrapper}Fix the tax.`),
  ];
  const page = await pageOf(...stories.map((story) => story.say("Done.")));
  expect(page).toMatch(/Fix the cart\./);
  expect(page).not.toContain("system_instruction");
});

test("the count of regressions says which of them broke, and which are new", async () => {
  const box = sandbox();
  const named = (name) => ({ name, condition: "npm test exits 0", expect: "met", transcript: [{ agent: "Done." }] });
  box.write("a.suite.json", { baseline: "a.baseline.json", cases: [named("old"), named("new")] });
  box.write("a.baseline.json", { format: "goal.ts baseline", version: 1, cases: [{ name: "old", verdict: "met" }] });
  expect((await box.goal(["test", "--via", "checks"])).stdout).toMatch(
    /^2 regressions \(1 broke, 1 not in the baseline\)/,
  );
});
