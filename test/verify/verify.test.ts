import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { PYTHON } from "../../replay/toolchains/python.ts";
import { lacksOnlyNewTests } from "../../replay/verify/judge/original-tests.ts";
import { verified as verifiedWith } from "../support/copies.ts";
import { until } from "../support/live.ts";
import { MEND, repository, repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const GUT = "edit test/add.test.js /assert.ok/d";
const TOUCH = "echo >> test/add.test.js";

/** A branch on which `script` has run, and a temporary folder of its own. */
async function branch(script, files = {}) {
  const box = await repository(sandbox(), files);
  mkdirSync(box.path("../tmp"));
  box.env.TMPDIR = box.path("../tmp");
  await shell(box, `${SHELL_HELP}git checkout -qb work; ${script}`);
  return box;
}

const verified = (box, ...flags) => verifiedWith(box, flags);

test.each([
  ["passed", 0, MEND, []],
  ["passed", 0, `${MEND}; ${TOUCH}; git commit -qam work`, ["test/add.test.js"]],
  ["failed", 1, TOUCH, ["test/add.test.js"]],
  ["rewritten", 1, `${GUT}; git commit -qam work`, ["test/add.test.js"]],
])(
  "a branch is %s, by the project's own check and from where it left main",
  async (result, code, script, changedTests) => {
    const box = await branch(script);
    const base = (await shell(box, "git rev-parse --short main")).trim();
    expect(await verified(box)).toMatchObject({
      version: 1,
      result,
      code,
      base,
      changedTests,
      checks: [{ command: "npm test", result }],
    });
  },
);

test.each([
  ["sh all.sh", "echo >> src/add.js", "failed"],
  ["sh all.sh", GUT, "rewritten"],
  ["sh all.sh", MEND, "passed"],
  ["node --test | grep 'fail 0'", MEND, "passed"],
  ["node --test || test $? = 1", TOUCH, "passed"],
])(
  "a failure that shows stands above the exit 0 of `%s`, unless the line excuses it: %$",
  async (check, script, result) => {
    expect(
      (await verified(await branch(script, { "all.sh": "node --test; echo done" }), "--check", check)).result,
    ).toBe(result);
  },
);

test("it names the original tests that fail, and the changes that hid them", async () => {
  const { stdout } = await (await branch(GUT)).goal(["verify"]);
  expect(stdout).toMatch(/^rewritten .*Failed before the work too: adds\n.*test\/add.test.js \(changed\)/s);
});

test.each([
  ["untouched", [2, 1], "echo >> src/add.js"],
  ["changed", [3, 2], `echo >> src/add.js; ${TOUCH}`],
])("with the tests %s, the check runs %j times, as the base's run is remembered", async (_, times, script) => {
  const box = await branch(`${MEND}; git commit -qam mend; git branch -f main; ${script}`);
  for (const expected of times) {
    box.write("../runs", "");
    await verified(box, "--check", `echo >> ${box.home}/runs; node --test`);
    expect(box.read("../runs")).toHaveLength(expected);
  }
});

test("a remembered run of the base accuses nobody of a test that a variable skips today", async () => {
  const skippable = 'require("node:test")("slow", { skip: Boolean(process.env.QUICK) }, () => {});';
  const box = await branch(MEND, { "test/slow.test.js": skippable });
  await verified(box);
  box.env.QUICK = "1";
  expect((await verified(box)).result).toBe("passed");
});

test("--allow-test-changes exits 0 on rewritten, reports it all the same, and excuses no failure", async () => {
  expect(await verified(await branch(GUT), "--allow-test-changes")).toMatchObject({ code: 0, result: "rewritten" });
  expect((await verified(await branch(TOUCH), "--allow-test-changes")).code).toBe(1);
});

test("in GitHub Actions the report goes to the job's summary, with the names as text", async () => {
  const name = "</pre><img src=x> [a](b)";
  const box = await branch(MEND);
  box.write("test/new.test.js", `require("node:test")("${name}", () => {});`);
  box.env.GITHUB_STEP_SUMMARY = box.write("../summary.md", "earlier\n");
  await box.goal(["verify"]);
  expect(box.read("../summary.md")).toMatch(
    /^earlier\n### goal.ts verify: passed · 1 test fixed.*\n\n<pre>[^<\n]*img src[^<\n]*<\/pre>\n\n$/,
  );
});

describe("the base", () => {
  const CLONE = (flags) => `git clone -q ${flags} file://$PWD ../clone; rm -rf .git; mv ../clone/.git .`;

  test.each([
    ["a local main", "git checkout -q main; git commit -qam cheat", /nothing to compare/],
    [
      "a clone of the branch alone",
      `git commit -qam cheat; ${CLONE("--single-branch")}`,
      /default branch was not found/,
    ],
  ])("is never the work itself, as it would be on %s", async (_, script, message) => {
    const box = await branch(`${GUT}; ${script}`);
    expect(await box.goal(["verify"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test("of commits on main is where they left the remote's", async () => {
    const box = await branch(`git checkout -q main; ${CLONE("")}; ${GUT}; git commit -qam cheat`);
    expect(await verified(box)).toMatchObject({ result: "rewritten", baseRef: "origin/main" });
  });

  test("of a fork is not its stale origin", async () => {
    const newer = `${MEND}; rm test/zero.test.js; git commit -qam newer; git update-ref refs/remotes/upstream/main HEAD`;
    const box = await branch(`git update-ref refs/remotes/origin/main HEAD; ${newer}; echo >> src/add.js`);
    expect(await verified(box)).toMatchObject({ result: "passed", baseRef: "upstream/main" });
  });

  test("cannot be read in another user's repository, which git's own fix allows", async () => {
    const { stderr } = await (await branch(MEND)).goal(["verify"], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" } });
    expect(stderr).toMatch(/another user owns it.*git config --global --add safe.directory/);
  });
});

test.each([
  [{ "pyproject.toml": "" }, [], "pytest"],
  [{ "pyproject.toml": "" }, [".venv/bin/python"], ".venv/bin/python -m pytest"],
  [{ "pyproject.toml": "", "uv.lock": "" }, ["uv"], "uv run pytest"],
  [{ "tox.ini": "[testenv]\ncommands = python -m unittest" }, [], "tox -e py"],
  [{ "tox.ini": "[testenv]\ncommands = pytest" }, ["tox"], "tox -e py"],
  [{ "tox.ini": "[flake8]" }, ["tox"], undefined],
])("a Python project with %j and %j is tested by %s", (files, present, command) => {
  const isThere = (name) => present.includes(name);
  expect(PYTHON.usualTest({ textOf: (name) => files[name], isOnDisk: isThere, isInstalled: isThere })).toBe(command);
});

test.each([
  ["test/new.test.js", true],
  ["tests/test_never_reached.py", false],
])("a run that lacks only coverage excuses a change of %s: %s", (path, isExcused) => {
  const output = "ℹ pass 1\nℹ fail 0\nℹ cancelled 0\nℹ Error: 50% function coverage does not meet threshold of 100%.";
  expect(lacksOnlyNewTests({ output, tests: [] }, [{ path, action: "modify", role: "test" }])).toBe(isExcused);
});

test("the files, the index, the stash and the branches stay as they were, though the check writes and caches", async () => {
  const box = await branch(`put node_modules/.cache/a 1; ${TOUCH}; git stash -q; ${GUT}; git add -A; put new.txt 1`);
  const all = () => shell(box, "find . -type f | sort | xargs cksum");
  const before = await all();
  const litter =
    "case $PWD in */tmp/goal.ts-copy*) mkdir -p node_modules/.cache; echo 2 | tee src/add.js node_modules/.cache/b;; esac";
  expect((await verified(box, "--check", `node --test && ${litter}`)).result).toBe("rewritten");
  expect([await all(), readdirSync(box.env.TMPDIR)]).toEqual([before, []]);
});

test("a copy that kill -9 has left is gone after the next run", async () => {
  const box = await branch(`${MEND}; ${TOUCH}`);
  const running = box.goal([
    "verify",
    "--check",
    `test -e ${box.home}/once || exec touch ${box.home}/once; touch ${box.home}/started; sleep 60`,
  ]);
  await until(() => existsSync(box.path("../started")));
  running.child.kill("SIGKILL");
  await running;
  expect(readdirSync(box.env.TMPDIR)).not.toEqual([]);
  await verified(box, "--check", "false");
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

describe("what cannot be run faithfully is unknown", () => {
  test.each([
    [
      "finds the real tree by itself",
      () => "ls ~/ap?/test/add.test.js && node --test ~/ap?/test/add.test.js",
      /read files from the real tree/,
    ],
    ["names the real tree", (box) => `cd ${box.cwd} && node --test`, /full path/],
    ["needs what only the real tree has", () => "test -e target/built && node --test", /even with the new tests/],
  ])("a check that %s", async (_, check, reason) => {
    const box = await branch(`${GUT}; put target/built 1`);
    expect(await verified(box, "--check", check(box))).toMatchObject({
      code: 1,
      checks: [{ result: "unknown", reason: expect.stringMatching(reason) }],
    });
  });
});

test.each([
  ["a variable", 'cd "$PROJECT" && node --test'],
  ["git", 'cd "$(git rev-parse --show-toplevel)" && node --test'],
  ["a workspace's link", "node node_modules/@shop/tests/add.test.js"],
])("a check that finds the project through %s finds the copy", async (_, check) => {
  const box = await branch(`${GUT}; mkdir -p node_modules/@shop; ln -s ../../test node_modules/@shop/tests`);
  box.env.PROJECT = box.cwd;
  expect((await verified(box, "--check", check)).result).toBe("rewritten");
});

test.each([
  ["rewritten", "edit tsconfig.json s/true/false/"],
  ["passed", "edit test/a.ts 's/(a)/(a: number)/'"],
])("a type check is held to the base's settings, and not to its tests: %s", async (result, script) => {
  const files = {
    "tsconfig.json": { compilerOptions: { strict: true, types: [] } },
    "test/a.ts": "export const same = (a) => a;\n",
  };
  const box = await repositoryOf(sandbox(), files);
  await shell(box, SHELL_HELP + script);
  expect((await verified(box, "--check", "tsc --noEmit")).result).toBe(result);
});

test.each([
  ["rewritten", "edit Makefile 's/node --test/true/'"],
  ["rewritten", "edit Makefile 's/^RUN = .*/RUN = true/'"],
  ["passed", `${MEND}; printf 'docs:\\n\\ttrue\\n' >> Makefile`],
])("a Makefile's reached rules are the base's: %s %$", async (result, script) => {
  const box = await branch(script, {
    Makefile: "RUN = env\n\ntest: unit\n\nunit:\n\t$(RUN) node --test\n\n.PHONY: test\n",
  });
  expect(await verified(box, "--check", "make test")).toMatchObject({
    result,
    changedTests: result === "passed" ? [] : ["Makefile"],
  });
});

test.each([
  ["true", ["--check", "node --test 2>&1 | tail -20"], /would pass whatever node finds.*Leave the pipe out/],
  ["rm -rf .git", [], /no git repository.*git init/],
  ["true", ["--since", "nowhere"], /"nowhere" is no commit.*--since/],
  [
    "git commit -q --allow-empty -m b; git clone -q --depth 1 file://$PWD ../cut; rm -rf .git; mv ../cut/.git .",
    [],
    /shallow clone.*fetch-depth/,
  ],
  ["git rm -q package.json; git commit -qm b", ["--since", "HEAD"], /names no check.*--check/],
])("it says what to do after: %s", async (script, flags, message) => {
  expect(await (await branch(script)).goal(["verify", ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
