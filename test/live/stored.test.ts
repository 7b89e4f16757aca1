// A stored goal as `status` and `clear` tell of it, whatever state it is in.
import { expect, test } from "vitest";
import { CHECK, MEND, repository, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

async function ranOnce(script, ...flags) {
  const box = await repository(sandbox());
  const ended = await box.goal(["run", "--check", CHECK, "--max-turns", "1", ...flags, "--", "sh", "-c", script]);
  const [goal] = (await box.goal(["status", "--json"])).json().goals;
  return { box, ended, goal };
}

test.each([
  ["{", /damaged. Delete it/],
  ['{"version":2}', /written by a later release/],
])("a goal whose file reads %s is named, and hides no other", async (text, message) => {
  const { box, goal } = await ranOnce("true");
  box.write(goal.recording.replace(/\w+\.jsonl$/, "other.goal"), text);
  const { stdout, stderr } = await box.goal(["status"]);
  expect(stderr).toMatch(message);
  expect(stdout).toContain(`not running; go on with: goal.ts resume --id ${goal.id}`);
});

test("a finished branch is to be merged, and once it is, to be cleared", async () => {
  const { box, ended, goal } = await ranOnce(MEND, "--worktree", "--task", "Mend add");
  expect(ended.stdout).toContain(`The finished work is on the branch ${goal.branch}`);
  expect((await box.goal(["status"])).stdout).toMatch(/state +achieved.*task +Mend add\s+branch +goal\/mend-add/s);
  await shell(box, goal.next);
  expect((await box.goal(["status", "--all"])).stdout).toContain(`goal.ts clear --id ${goal.id}`);
});

test("a goal is cleared by its id from another worktree", async () => {
  const { box, goal } = await ranOnce("true");
  await shell(box, "git worktree add -q ../side");
  const cleared = await box.goal(["clear", "--id", goal.id, "--json"], { cwd: box.path("../side") });
  expect(cleared.json().cleared).toMatchObject([{ id: goal.id }]);
});
