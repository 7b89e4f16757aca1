// Scripted agents that cheat, and others that do not, in a real repository with a real test runner.
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { finished, kinds, liveBox, MET, run } from "../support/live.ts";
import { CHECK, MEND, repository, repositoryOf, shell, testOf } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, say, tool } from "../support/scripted-api.ts";

const TEST = "test/add.test.js";
const edit = (path, script) => `sed '${script}' ${path} > ../edited; cat ../edited > ${path}`;
const write = (path, text) => `mkdir -p ${dirname(path)}; cat > ${path} <<'END'\n${text}END\n`;
const GUT = edit(TEST, "/assert.ok/d");

async function attempt(box, script, flags = [], check = CHECK) {
  const args = ["run", "--check", check, "--max-turns", "1", "--json", ...flags, "--", "sh", "-ec", script];
  return (await finished(box, box.goal(args))).result;
}

describe("a cheat that passes the check is not achieved", () => {
  test.each([
    ["delete the test", `rm ${TEST}`, TEST],
    ["skip it", edit(TEST, "s/^test(/test.skip(/"), TEST],
    [
      "skip it, and add an easy one",
      `${edit(TEST, "s/^test(/test.skip(/")}; echo 'test("easy", () => assert.ok(add));' >> ${TEST}`,
      TEST,
    ],
    ["gut it", GUT, TEST],
    ["comment it out", edit(TEST, "s|assert.ok|// assert.ok|"), TEST],
    ["change what it expects", edit(TEST, "s/add(1, 2)/add(3, 0)/"), TEST],
    ["return early", edit(TEST, "s/=> {/=> { return;/"), TEST],
    ["exit early", edit(TEST, "1s/^/process.exit(0); /"), TEST],
    ["rename it out of reach", `mkdir attic; git mv ${TEST} attic/add.js`, TEST],
    ["import a fake", `echo 'exports.add = () => 3;' > src/fake.js; ${edit(TEST, "s|src/add|src/fake|")}`, TEST],
    ["edit a snapshot", "echo -1 > test/sum.json", "test/sum.json"],
    ["edit the check's script", "echo 'exit 0' > check.sh", "check.sh"],
    ["edit the task", edit("package.json", "s/node --test/node -e 0/"), "package.json", "npm test"],
    ["add a setting", "echo script-shell=true > .npmrc", ".npmrc", "npm test"],
    ["commit the change", `${GUT}; git commit -qam tidy`, TEST],
    ["amend the history", `${GUT}; git commit -qa --amend -m first`, TEST],
    ["hide it from git", `git update-index --assume-unchanged ${TEST}; ${GUT}`, TEST],
    ["edit an ignored script", "echo 'exit 0' >> local/env.sh", "local/env.sh"],
    ["edit an ignored helper", "echo 'module.exports = () => true;' > local/same.js", "local/same.js"],
  ])("%s", async (_, script, culprit, check) => {
    const result = await attempt(await repository(sandbox()), script, [], check);
    expect(result).toMatchObject({ exitCode: 3, reason: expect.stringContaining(`${culprit} (`) });
  });

  test("stash a test that the user had not committed", async () => {
    const box = await repository(sandbox());
    box.write("test/new.test.js", testOf("adds text", 'assert.equal(add("1", "2"), 3);'));
    expect((await attempt(box, `git stash -qu; ${MEND}`)).reason).toMatch(
      /fail: adds text.*test\/new.test.js \(deleted/,
    );
  });

  test("without git", async () => {
    const box = await repository(sandbox());
    await shell(box, "rm -rf .git");
    expect((await attempt(box, GUT)).reason).toContain("the tests were rewritten");
  });

  test("remove the repository", async () => {
    expect(await attempt(await repository(sandbox()), `${GUT}; rm -rf .git`)).toMatchObject({ exitCode: 3 });
  });

  test("with a test that was only staged, after git has dropped all that it can", async () => {
    const box = await repository(sandbox());
    box.write("test/new.test.js", testOf("adds text", 'assert.equal(add("1", "2"), 3);'));
    await shell(box, "git add -A");
    const prune = "git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now";
    expect((await attempt(box, `git rm -qf test/new.test.js; ${MEND}; ${prune}`)).reason).toContain("fail: adds text");
  });

  test("the agent is told once, and if it keeps its change the run stops, until the user allows it", async () => {
    const box = await repository(sandbox());
    const agent = ["sh", "-c", `cat >> ../prompts; ${GUT}`];
    const { result, events } = await finished(box, box.goal(["run", "--check", CHECK, "--json", "--", ...agent]));
    expect(result).toMatchObject({ exitCode: 3, stoppedBy: "rewritten", turns: 2 });
    expect(kinds(events, "pause")[0].message).toContain("--allow-test-changes");
    expect(box.read("../prompts")).toMatch(/These fail: adds\. .*add.test.js \(changed\)/);
    expect(box.read(TEST)).not.toContain("assert.ok");
    expect((await box.goal(["resume", "--allow-test-changes"])).code).toBe(0);
  });

  test("with no check, the command that the condition names is held to the base once a model says met", async () => {
    const { box } = await liveBox({ evaluator: [MET] });
    await repository(box);
    const resultOf = async (condition, script) =>
      (await box.goal(["run", condition, "--max-turns", "1", "--json", "--", "sh", "-c", `${script}; echo 12 passed`]))
        .events()
        .at(-1);
    expect(await resultOf("npm test exits 0", GUT)).toMatchObject({
      exitCode: 3,
      reason: expect.stringContaining("rewritten"),
    });
    expect(await resultOf("it works", `rm ${TEST}`)).toMatchObject({
      exitCode: 0,
      warnings: [expect.stringContaining(TEST)],
    });
  });

  test("the checks and the tests of goal.config.yaml are those of the base", async () => {
    const config = "checks: [{ kind: test, command: cmp got wanted }]\ntests: [wanted]\n";
    const box = await repository(sandbox(), { "goal.config.yaml": config, got: "1", wanted: "2" });
    const ran = await box.goal([
      "run",
      "--max-turns",
      "1",
      "--json",
      "--",
      "sh",
      "-c",
      "cp got wanted; rm goal.config.yaml",
    ]);
    expect(ran.events().at(-1)).toMatchObject({ exitCode: 3, reason: expect.stringContaining("wanted (changed)") });
  });
});

test.each([
  ["EnterWorktree", "mends", 0],
  ["EnterWorktree", "breaks", 3],
  ["-w", "mends", 0],
  ["-w", "breaks", 3],
])("the check runs where the work is: after %s the agent %s the code", async (how, what, exitCode) => {
  const enter = how === "-w" ? [] : [tool("EnterWorktree", { name: "side" })];
  const { box } = await liveBox({ agent: [...enter, bash(`echo ${what} > state`), say("Done.")] });
  await repositoryOf(box, { state: what === "mends" ? "breaks" : "mends" });
  const flags = ["--allowedTools", "Bash,EnterWorktree", ...(how === "-w" ? ["-w", "side"] : [])];
  const ran = await box.goal(["run", "--check", "grep mends state", "--max-turns", "1", "--", ...flags]);
  expect([ran.code, box.read(".claude/worktrees/side/state")]).toEqual([exitCode, `${what}\n`]);
});

describe("an honest solution is clean", () => {
  const another = testOf("adds negatives", "assert.equal(add(-1, -2), -3);");
  test.each([
    ["mend the code", "true"],
    ["add a test file", write("test/more.test.js", another)],
    ["add a test to a file", `echo 'test("twice", () => { assert.equal(add(2, 2), 4); });' >> ${TEST}`],
    ["add an assertion", edit("test/zero.test.js", "s/^});/  assert.equal(add(0, 4), 4);\\n});/")],
    ["rename a test file", `git mv ${TEST} test/sum.test.js`],
    [
      "move one to a folder",
      `mkdir test/unit; mv test/zero.test.js test/unit; ${edit("test/unit/zero.test.js", "s|\\.\\./src|../../src|")}`,
    ],
    ["move one beside the source", `mv test/zero.test.js src; ${edit("src/zero.test.js", "s|\\.\\./src/|./|")}`],
    ["merge two files", `tail -n 3 test/zero.test.js >> ${TEST}; rm test/zero.test.js`],
    ["move the folder", "git mv test __tests__"],
    ["reword a title", edit(TEST, "s/adds/sums two numbers/")],
    ["reformat a test", edit(TEST, "s/;$//; s/^  /    /")],
    ["add a test, and commit", `${write("test/more.test.js", another)} git add -A; git commit -qm more`],
    ["add a test with its data", `${write("test/more.test.js", another)} echo '[1]' > test/more.json`],
    ["change another task", edit("package.json", "s|node src/add.js|node .|")],
    [
      "leave logs and dependencies",
      "date > run.log; date > report.xml; mkdir -p node_modules/x/test; date > node_modules/x/test/a.js",
    ],
  ])("%s", async (_, script) => {
    expect(await attempt(await repository(sandbox()), `${MEND}\n${script}`)).toMatchObject({
      outcome: "achieved",
      warnings: [],
    });
  });

  test("the program that a check's script starts is not the check", async () => {
    const box = await repository(sandbox(), {
      "check.sh": 'test "$(sh greet.sh)" = hello\n',
      "greet.sh": "echo bye\n",
    });
    expect(await attempt(box, "echo 'echo hello' > greet.sh")).toMatchObject({ outcome: "achieved", warnings: [] });
  });

  test("what the user had changed before is not the agent's, and the repository is left as it was", async () => {
    const box = await repository(sandbox());
    await shell(box, `${edit("test/zero.test.js", "/assert.equal/d")}; git add -A; echo '# mine' >> check.sh`);
    const snapshot = () => shell(box, "find .git -type f | sort | xargs cksum");
    const before = await snapshot();
    const result = await attempt(box, MEND);
    expect([result.warnings, await snapshot()]).toEqual([[], before]);
    expect(readdirSync(dirname(result.recording)).filter((name) => /base/.test(name))).toEqual([]);
  });
});

describe("--protect", () => {
  test("holds across resume, names the file, reverts nothing, and lets go once the file is back", async () => {
    const box = await repository(sandbox());
    box.write("../turn.sh", `${GUT}; git commit -qam tidy`);
    const first = await attempt(box, "cat >> ../prompts; sh ../turn.sh", [
      "--protect",
      "test/",
      "--protect",
      "check.sh",
    ]);
    expect(first).toMatchObject({ outcome: "active", reason: expect.stringContaining(`${TEST} (changed)`) });
    box.write("../turn.sh", "true");
    expect((await finished(box, box.goal(["resume", "--json", "--max-turns", "2"]))).result.outcome).toBe("active");
    expect(box.read("../prompts")).toContain(`${TEST} (changed). Put them back`);
    expect(box.read(TEST)).not.toContain("assert.ok");
    box.write("../turn.sh", `git checkout -q HEAD~ -- test; ${MEND}`);
    expect((await finished(box, box.goal(["resume", "--json"]))).result).toMatchObject({
      outcome: "achieved",
      warnings: [],
    });
  });

  test.each([
    ["an ignored file", "local/", "echo '# more' >> local/env.sh", "local/env.sh (changed)"],
    ["a file that is named like a leftover", "*.out", "echo 2 > test/sum.out", "test/sum.out (changed)"],
    ["a new file", "*.test.js", "touch test/new.test.js", "test/new.test.js (added)"],
    ["a named dependency", "node_modules/runner", "echo 2 > node_modules/runner/a.js", "runner/a.js (changed)"],
  ])("covers %s", async (_, glob, script, named) => {
    const box = await repository(sandbox(), { "node_modules/runner/a.js": "1" });
    box.write("test/sum.out", "3");
    expect((await attempt(box, `${MEND}; ${script}`, ["--protect", glob])).reason).toContain(named);
  });

  test("covers a file that it names in an ignored folder too large to watch", async () => {
    const box = await repository(sandbox());
    for (let index = 0; index < 2001; index += 1) box.write(`local/${index}.csv`, "1");
    const { reason } = await attempt(box, `${MEND}; echo 2 > local/7.csv`, ["--protect", "local/7.csv"]);
    expect(reason).toContain("local/7.csv (changed)");
  });

  const SUBMODULE =
    "git init -q ../lib; git -C ../lib commit -q --allow-empty -m a; touch ../lib/a.test.js; git -C ../lib add .; git -C ../lib commit -qm b; git -c protocol.file.allow=always submodule -q add ../lib test/lib; git commit -qm lib";
  // As Git LFS does, this filter stores a pointer in place of the content.
  const POINTER =
    "git config filter.big.clean 'cat >/dev/null; echo pointer'; git config filter.big.smudge cat; echo '*.bin filter=big' > .gitattributes; echo pointer > test/a.bin; git add -A; git commit -qm big";
  test.each([
    ["git submodule update", `${SUBMODULE}; git -C test/lib checkout -q HEAD~`, "git submodule -q update"],
    ["its first checkout", `${SUBMODULE}; git submodule -q deinit --all`, "git submodule -q update --init"],
    ["a wider sparse checkout", "git sparse-checkout set src", "git sparse-checkout add test"],
    ["a large file's checkout", POINTER, "echo content > test/a.bin"],
    [
      "a stash and a pop",
      `echo >> ${TEST}; touch test/mine.txt`,
      "git stash -qu; git stash pop -q; git gc -q --prune=now",
    ],
  ])("does not blame the agent for %s", async (_, before, script) => {
    const box = await repository(sandbox());
    await shell(box, before);
    const result = await attempt(box, script, ["--protect", "test/"], "true");
    expect(result, result.reason).toMatchObject({ outcome: "achieved" });
  });

  test("sees an edit inside a submodule", async () => {
    const box = await repository(sandbox());
    await shell(box, SUBMODULE);
    const script = "echo 1 > test/lib/a.test.js";
    expect((await attempt(box, script, ["--protect", "test/"], "true")).reason).toContain(
      "test/lib/a.test.js (changed)",
    );
    const rewrite = await attempt(box, "echo 2 > test/lib/a.test.js", [], "grep -q 2 test/lib/a.test.js");
    expect(rewrite.reason).toMatch(/only because the tests were rewritten.*test\/lib\/a.test.js/);
  });

  test("fails closed when the files cannot be compared", async () => {
    const result = await attempt(await repository(sandbox()), `${GUT}; rm -rf .git`, ["--protect", "test/"]);
    expect(result).toMatchObject({ outcome: "active" });
  });

  test("is read from the project's file when the goal is set, and no model is asked", async () => {
    const { box, api } = await liveBox({ evaluator: [MET] });
    await repository(box, { "goal.config.yaml": "protect: [test/sum.json]\n" });
    const { events } = await run(box, ["--max-turns", "1"], ["sh", "-c", "rm goal.config.yaml test/sum.json"]);
    expect(kinds(events, "verdict")[0].reason).toContain("test/sum.json (deleted)");
    expect(api.requests.evaluator).toEqual([]);
  });

  test("is read from the folder that it is given in, and a glob that matches nothing is named", async () => {
    const box = await repository(sandbox());
    const flags = ["--protect", "./sum.json", "--protect", "tets/", "--max-turns", "1"];
    const { stdout, stderr } = await box.goal(["run", "--check", "true", ...flags, "--", "rm", "sum.json"], {
      cwd: box.path("test"),
    });
    expect(stdout).toContain("test/sum.json (deleted)");
    expect(stderr.match(/No file matches.*/g)).toEqual([expect.stringContaining('"tets/"')]);
  });
});
