// A task is judged: by whether anything changed, by its checks, and by a model that sees the diff.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ALLOW_BASH, finished, liveBox, sentTo, until } from "../support/live.ts";
import { MEND, repository } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, hang, verdict } from "../support/scripted-api.ts";

const runTask = (box, flags, agent) =>
  finished(box, box.goal(["run", "--json", "--task", "Mend add", ...flags, "--", ...agent]));

test("a check that cannot start costs no turn", async () => {
  const box = sandbox();
  const { code, stderr } = await box.goal(["run", "--check", "no-such-runner", "--", "touch", "worked"]);
  expect([code, stderr, existsSync(box.path("worked"))]).toEqual([
    2,
    expect.stringContaining("could not start"),
    false,
  ]);
});

test("an agent that only asks is told once, then the user sees its question and can answer it", async () => {
  const box = await repository(sandbox());
  const agent = ["sh", "-c", `tee -a ../prompts | grep -q 'In cents' && ${MEND} || echo 'Cents or dollars?'`];
  const { result } = await runTask(
    box,
    ["--worktree", "--check", "true"],
    agent.with(2, agent[2].replace("../", "~/")),
  );
  expect(result).toMatchObject({ exitCode: 3, stoppedBy: "no-change", turns: 2, lastWords: "Cents or dollars?" });
  expect(box.read("../prompts").match(/nobody is here to answer/g)).toHaveLength(1);
  expect((await box.goal(["status", "--all"])).stdout).toMatch(
    /\d{4}-\d\d-\d\d \d\d:\d\d.*last words: Cents or dollars\?/s,
  );

  expect((await box.goal(["resume", "In cents"])).code).toBe(0);
  await box.goal(["clear", "--all"]);
  expect((await box.goal(["status", "--all", "--json"])).json().goals).toEqual([]);
});

test("a file that the check writes anew in each turn is not the agent's work", async () => {
  const box = await repository(sandbox());
  const { result } = await runTask(box, ["--check", "echo $$ > stamp.txt"], ["echo", "Cents or dollars?"]);
  expect(result).toMatchObject({ stoppedBy: "no-change", turns: 2 });
});

test("with a key, the task is the condition, and the evaluator sees the diff and the tests' results", async () => {
  const { box, api } = await liveBox({
    evaluator: [verdict("not-met", "No rounding."), verdict("met", "Done.", ["+exports.add = (a, b) => a + b;"])],
  });
  const { result } = await runTask(await repository(box), [], ["sh", "-c", MEND]);
  expect(result).toMatchObject({ outcome: "achieved", condition: "Mend add", turns: 2, tests: { fixed: ["adds"] } });
  expect(sentTo(api.requests.evaluator)).toMatch(
    /-exports.add = \(a, b\) => a - b.*1 test fixed · none lost.*<condition>Mend add/,
  );
  expect((await box.goal(["status", "--json"])).json().goals[0].tests).toEqual(result.tests);
});

test("--via checks leaves a task to its checks", async () => {
  const { box, api } = await liveBox({});
  const { result } = await runTask(await repository(box), ["--via", "checks"], ["sh", "-c", MEND]);
  expect([result.outcome, result.condition, api.requests.evaluator]).toEqual(["achieved", "`npm test` exits 0", []]);
});

test("a long turn shows what the agent is doing, and status its tokens so far", async () => {
  const { box } = await liveBox({ agent: [bash("sleep 60"), hang] });
  const running = box.goal(["run", "--check", "false", "--", ...ALLOW_BASH]);
  await until(() => running.stderr.includes("turn 1: Bash sleep 60"));
  expect((await box.goal(["status", "--json"])).json().goals[0].tokens).toBeGreaterThan(1000);
});

test("the feedback has the test's name and its assertion, however long the stack traces", async () => {
  const box = await repository(sandbox());
  const check = "node --stack-trace-limit=100 --test; status=$?; seq 500; exit $status";
  const { stdout } = await box.goal(["run", "--check", check, "--max-turns", "1", "--", "true"]);
  expect(stdout).toMatch(/✖ adds.*AssertionError/s);
  expect(stdout).not.toContain("node:internal");
});

test("a deadline in the condition is a limit, and reaching it achieves nothing", async () => {
  const condition = "`false` exits 0 with no test file modified, within 2 turns";
  const { events } = await sandbox().goal(["run", condition, "--via", "checks", "--json", "--", "true"]);
  expect(events().at(-1)).toMatchObject({ exitCode: 3, turns: 2, stoppedBy: "--max-turns" });
});
