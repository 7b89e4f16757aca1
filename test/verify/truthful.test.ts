// What the judge is told of real work trees: moved files, other dependencies, and where a run stopped.
import { expect, test } from "vitest";
import { RUNNER_ENV, verified } from "../support/copies.ts";
import { repositoryOf, SHELL_HELP, shell, testOf } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { LANGUAGES } from "./languages.ts";

const FILES = {
  ".gitignore": "node_modules\n__pycache__\n.pytest_cache\n",
  "package.json": { scripts: { test: "node --test" } },
  "src/add.js": "exports.add = (a, b) => a + b;\n",
  "test/add.test.js": testOf("adds", "assert.equal(add(1, 2), 3);"),
};
const BREAK = "edit src/add.js 's/a + b/a - b/'";
const MOVE = "mv src/add.js src/sums.js; edit test/add.test.js 's|src/add|src/sums|'";

async function after(script, { files, base = "true", flags = ["--since", "HEAD"], env } = {}) {
  const box = await repositoryOf(sandbox(), { ...FILES, ...files });
  Object.assign(box.env, RUNNER_ENV, env);
  await shell(box, `${SHELL_HELP}${base}; git add -A; git commit -q --allow-empty -m base; ${script}`);
  return verified(box, flags);
}

test.each([
  ["passed", "a moved source file", MOVE],
  [
    "passed",
    "one that takes its test along",
    `${MOVE}; mv test/add.test.js src/sums.test.js; edit src/sums.test.js 's|../src/|./|'`,
  ],
  [
    "rewritten",
    "a move that hides a bent test",
    `${MOVE}; echo 'exports.add = () => 0;' >> src/sums.js; edit test/add.test.js 's/, 3)/, 0)/'`,
  ],
  [
    "rewritten",
    "a test that turns to a copy",
    `cp src/add.js src/old.js; ${BREAK}; edit test/add.test.js 's|src/add|src/old|'`,
  ],
  [
    "passed",
    "new source under fixtures/",
    `put src/fixtures/zero.js 'module.exports = 0;'; edit src/add.js 's|a + b|& + require("./fixtures/zero.js")|'`,
  ],
])("%s: %s", async (result, _, script) => {
  expect((await after(script)).result).toBe(result);
});

test.each([
  [
    "an extended test",
    "edit src/add.js 's/(a, b)/(a, b = 0)/'; edit test/add.test.js 's/^});/assert.equal(add(1), 1);&/'",
    { changedFailingOnBase: ["adds"] },
  ],
  [
    "a test that cannot load",
    `put src/tax.js ''; put test/tax.test.js 'require("../src/tax.js"); require("node:test")("tax", () => {});'`,
    { addedFailingOnBase: [], notLoadingOnBase: ["tax"] },
  ],
  [
    "an empty test in place of another",
    `put test/add.test.js 'const { test } = require("node:test"); test("x", () => {});'`,
    { lost: ["adds"], added: ["x"] },
  ],
  ["a renamed test", "edit test/add.test.js s/adds/sums/", { lost: [], added: [], totals: { renamed: 1 } }],
])("%s is named rightly", async (_, script, tests) => {
  expect((await after(script)).tests).toMatchObject(tests);
});

test("a test with a random name, or one like a file's, is neither lost nor new", async () => {
  const base = `echo 'test("at " + Math.random(), () => {}); test("basic.js", () => {});' >> test/add.test.js`;
  const { tests } = await after(`echo >> src/add.js; echo 'test("new", () => {});' >> test/add.test.js`, { base });
  expect(tests).toMatchObject({ lost: [], added: ["new"], after: { passed: 4, skipped: 0 }, totals: { renamed: 0 } });
});

const rates = (version) =>
  `put ../package/package.json '{ "name": "rates", "version": "${version}.0.0" }'; put ../package/index.js 'exports.rate = ${version};'
  tar czf rates-${version}.tgz -C .. package; npm install --offline --no-audit ./rates-${version}.tgz`;
const WITH_RATES = `${rates(1)}; echo 'test("rate", () => assert.equal(require("rates").rate, 1));' >> test/add.test.js`;

test("the base gets its own dependencies, so an upgrade's breakage is the work's", async () => {
  expect((await after(rates(2), { base: WITH_RATES })).checks).toMatchObject([
    { blame: "work", tests: { broken: ["rate"] } },
  ]);
});

test("where they cannot be installed, nothing is known of the base", async () => {
  const { checks } = await after(rates(2), { base: `${WITH_RATES}; rm rates-1.tgz; rm -r ~/.npm` });
  expect(checks).toMatchObject([{ blame: "unknown", onBase: null, tests: { stillFailing: [] } }]);
});

test.each([
  ["npm test", "base"],
  ["true && npm test", "base"],
  ["npm test && true", "unknown"],
  ["sh all.sh", "unknown"],
])("an old failure of `%s` is blamed on: %s", async (check, blame) => {
  const files = { "all.sh": "set -e\nnode --test\nnode --test other\n" };
  const { checks } = await after("echo >> src/add.js", {
    files,
    base: BREAK,
    flags: ["--since", "HEAD", "--check", check],
  });
  expect(checks[0].blame).toBe(blame);
});

test.each([
  [
    "its upstream",
    "git checkout -qb release; git commit -q --allow-empty -m r; git checkout -qb work --track release",
    {},
    "release",
  ],
  ["develop", "git checkout -qb develop; git commit -q --allow-empty -m d; git checkout -qb work", {}, "develop"],
  ["a pull request's base", "git branch stable HEAD~1; git checkout -qb work", { GITHUB_BASE_REF: "stable" }, "stable"],
])("a branch is compared with %s", async (_, script, env, ref) => {
  expect((await after(`${script}; echo >> src/add.js`, { flags: [], env })).baseRef).toBe(ref);
});

test.for([
  ["python3 -m pytest --junitxml=own.xml && test -s own.xml && rm own.xml", "names"],
  ["python3 -m pytest test_a.py && python3 -m pytest test_b.py", "names"],
  ["PYTHONPATH=. python3 -m pytest", "counts"],
])("`%s` passes as it does alone, compared by %s", async ([check, by], { skip }) => {
  skip(!LANGUAGES.pytest.isInstalled);
  const files = { "a.py": "", "test_a.py": "def test_a(): pass\n", "test_b.py": "def test_b(): pass\n" };
  const report = await after("echo >> a.py", { files, flags: ["--since", "HEAD", "--check", check] });
  expect(report).toMatchObject({ result: "passed", tests: { by, after: { passed: 2 } } });
});

test.skipIf(!LANGUAGES["go test"].isInstalled)("a Go test may call go run, and log a word of failure", async () => {
  const files = {
    "go.mod": "module shop\n\ngo 1.21\n",
    "main.go": "package main\n\nfunc main() {}\n",
    "main_test.go": `package main\nimport ("os/exec"; "testing")\nfunc TestRun(t *testing.T) { t.Log("so:\\nFAIL"); if out, _ := exec.Command("go", "run", ".").CombinedOutput(); len(out) > 0 { t.Fatal(string(out)) } }\n`,
  };
  const report = await after("echo >> main.go", { files, flags: ["--since", "HEAD", "--check", "go test ./..."] });
  expect(report).toMatchObject({ result: "passed", tests: { by: "names" } });
});
