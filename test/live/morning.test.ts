// What a run leaves for whoever decides on its branch.
import { expect, test } from "vitest";
import { liveBox } from "../support/live.ts";
import { MEND, repository, SHELL_HELP, shell, testOf } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";

const GUT = "edit test/add.test.js /assert.ok/d";
const KEY = `sk-ant-api03-${"Ab3d".repeat(20)}`;
const runs = async (box, script, ...flags) =>
  (await box.goal(["run", "--task", "Do it", "--json", ...flags, "--", "sh", "-ec", SHELL_HELP + script]))
    .events()
    .at(-1);

/** Its first turn adds a test that fails, and its second does `second`. */
async function sentBackOnce(second) {
  const box = await repository(sandbox());
  box.write("../tax.js", testOf("taxes", "assert.equal(add(100, 0), 120);"));
  const script = `if [ -f test/tax.test.js ]; then ${second}; else ${MEND}; cp ../tax.js test/tax.test.js; fi`;
  return runs(box, script, "--via", "checks");
}

test.each([
  ["edit test/tax.test.js 's/equal.*/ok(add);/'", [{ kind: "failing-test-edited", line: 6, after: "assert.ok(add);" }]],
  ["rm test/tax.test.js", [{ kind: "test-deleted", path: "test/tax.test.js" }]],
  ["edit test/tax.test.js s/120/100/; echo '// no tax' >> src/add.js", []],
])("after a new test has failed, `%s` is achieved, with the items %j", async (second, review) => {
  expect(await sentBackOnce(second)).toMatchObject({ outcome: "achieved", review });
});

test("the evaluator is given the list, with no key in it", async () => {
  const { box, api } = await liveBox({ evaluator: [verdict("met", "Scripted.")] });
  await repository(box);
  const result = await runs(box, `${MEND}; echo 'const key = "${KEY}"; // eslint-disable-line' >> src/add.js`);
  const given = JSON.stringify(api.requests.evaluator[0].body);
  expect(given).toMatch(/To look at.*src\/add\.js:2 {2}suppression/);
  expect(given + JSON.stringify(result)).not.toContain(KEY);
});

test("the table tells a sloppy branch, one that conflicts and one that has stopped", async () => {
  const box = await repository(sandbox());
  const inWorktree = (script) => runs(box, script, "--worktree", "--via", "checks", "--max-turns", "1");
  await inWorktree(`${MEND}; echo '// @ts-ignore' >> src/add.js; echo 'I did not export it.'`);
  await inWorktree("put src/other.js 1");
  await shell(box, "echo 'exports.add = 0;' > src/add.js; git commit -qam other");
  const { stdout } = await box.goal(["status", "--all"]);
  expect(stdout).toMatch(/ stopped +--max-turns .* \+1 -0 .*merges cleanly/s);
  expect(stdout).toMatch(
    / achieved .* \+2 -1 .*Tests: 1 test fixed.*add\.js:2 {2}suppression.*I did not export it.*conflicts with HEAD in src\/add\.js/s,
  );
  expect(stdout).not.toMatch(/git merge|active/);
});

test("resume --allow-test-changes accepts the work with no further turn", async () => {
  const box = await repository(sandbox());
  const stopped = await runs(
    box,
    `echo >> ${box.home}/turns; ${GUT}`,
    "--worktree",
    "--via",
    "checks",
    "--max-turns",
    "1",
  );
  expect(stopped.outcome).toBe("active");
  const resumed = (await box.goal(["resume", "--allow-test-changes", "--json"])).events().at(-1);
  expect([resumed.outcome, resumed.turns, box.read("../turns")]).toEqual(["achieved", 0, "\n"]);
});

test("a tree that cannot be compared is not achieved, whatever is allowed", async () => {
  const box = await repository(sandbox());
  box.write("target/built", "");
  const flags = ["--check", "test -e target/built && node --test", "--allow-test-changes", "--via", "checks"];
  expect(await runs(box, GUT, ...flags)).toMatchObject({ exitCode: 3, stoppedBy: "unknown" });
});
