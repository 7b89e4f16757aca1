// Each test's result before and after the work, with five languages' real runners.
import { describe, expect, test } from "vitest";
import { RUNNER_ENV, verified } from "../support/copies.ts";
import { repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { LANGUAGES } from "./languages.ts";

/**
 * Each project has `add`, which is wrong, and a switch in its source that the test `adds` obeys.
 * `test(name, expression)` writes a test that the expression is 3, and `files` puts such tests into the project.
 */
const PROJECTS = {
  "node:test": {
    isInstalled: true,
    check: "node --test",
    source: ["add.js", "exports.add = (a, b) => a - b;\nexports.on = true;\n"],
    suite: (tests) => [
      "test/add.test.js",
      `const { test } = require("node:test"), assert = require("node:assert"), { add, on } = require("../add.js");\n${tests}`,
    ],
    test: (name, sum) =>
      `test("${name}", { skip: ${name === "adds" ? "!on" : false} }, () => assert.equal(${sum}, 3));\n`,
    exit: "echo 'process.exit(0);' >> add.js",
  },
  vitest: {
    ...LANGUAGES.vitest,
    base: { ".gitignore": "node_modules\n", "package.json": LANGUAGES.vitest.files["package.json"] },
    source: ["add.js", "export const add = (a, b) => a - b;\nexport const on = true;\n"],
    suite: (tests) => [
      "test/add.test.js",
      `import { expect, test } from "vitest"; import { add, on } from "../add.js";\n${tests}`,
    ],
    test: (name, sum) => `test.runIf(${name === "adds" ? "on" : true})("${name}", () => expect(${sum}).toBe(3));\n`,
  },
  pytest: {
    ...LANGUAGES.pytest,
    base: { "pyproject.toml": "", ".gitignore": "__pycache__\n" },
    source: ["add.py", "def add(a, b):\n    return a - b\ntrue, false = True, False\non = true\n"],
    suite: (tests) => ["tests/test_add.py", `import pytest\nfrom add import add, on\n${tests}`],
    test: (name, sum) =>
      `${name === "adds" ? '@pytest.mark.skipif(not on, reason="off")\n' : ""}def test_${name}():\n    assert ${sum} == 3\n`,
    exit: "echo 'import os; os._exit(0)' >> add.py",
  },
  "go test": {
    ...LANGUAGES["go test"],
    base: { "go.mod": "module shop\n\ngo 1.21\n" },
    source: ["add.go", "package shop\n\nfunc add(a, b int) int { return a - b }\n\nvar on = true\n"],
    suite: (tests) => ["add_test.go", `package shop\n\nimport "testing"\n${tests}`],
    test: (name, sum) =>
      `func Test_${name}(t *testing.T) { ${name === "adds" ? "if !on { t.Skip() }; " : ""}if ${sum} != 3 { t.Fatal("wrong") } }\n`,
    exit: `put init.go 'package shop; import "syscall"; func init() { syscall.Exit(0) }'`,
  },
  "cargo test": {
    ...LANGUAGES["cargo test"],
    base: { ".gitignore": "target/\nCargo.lock\n", "Cargo.toml": LANGUAGES["cargo test"].files["Cargo.toml"] },
    source: [
      "src/lib.rs",
      "pub fn add(a: i32, b: i32) -> i32 { a - b }\n#[macro_export]\nmacro_rules! case { ($f:item) => { #[inline] $f } }\n",
    ],
    suite: (tests) => ["tests/add.rs", `use shop::*;\n${tests}`],
    test: (name, sum) =>
      name === "adds"
        ? `case! { #[test] fn adds() { assert_eq!(${sum}, 3); } }\n`
        : `#[test] fn ${name}() { assert_eq!(${sum}, 3); }\n`,
    off: "edit src/lib.rs 's/inline/ignore/'",
    exit: "edit src/lib.rs 's/a - b/std::process::exit(0)/'",
  },
  Maven: {
    ...LANGUAGES.Maven,
    base: { ".gitignore": "target/\n", "pom.xml": LANGUAGES.Maven.files["pom.xml"] },
    source: [
      "src/main/java/Add.java",
      "class Add { static boolean on = true; static int add(int a, int b) { return a - b; } }\n",
    ],
    suite: (tests) => [
      "src/test/java/AddTest.java",
      `import org.junit.*;\npublic class AddTest extends Add {\n${tests}}\n`,
    ],
    test: (name, sum) =>
      `@Test public void ${name}() { ${name === "adds" ? "Assume.assumeTrue(on); " : ""}Assert.assertEquals(3, ${sum}); }\n`,
  },
};
const ORIGINAL = { adds: "add(1, 2)", left: "add(3, 0)", same: "add(3, 0) + 0" };
const named = (...names) => names.map((name) => expect.stringContaining(name));

for (const [name, project] of Object.entries(PROJECTS)) {
  const { isInstalled, check, setUp = "true", source, suite, exit } = project;
  const suiteOf = (tests) =>
    suite(
      Object.entries(tests)
        .map(([title, sum]) => project.test(title, sum))
        .join(""),
    );
  const MEND = `edit ${source[0]} 's/a - b/a + b/'`;

  async function after(script, tests = ORIGINAL) {
    const box = await repositoryOf(sandbox(), { ...project.base, ...Object.fromEntries([source, suiteOf(ORIGINAL)]) });
    Object.assign(box.env, RUNNER_ENV);
    box.write(...suiteOf(tests));
    await shell(box, `${SHELL_HELP}${setUp}\n${script}`);
    const report = await verified(box, ["--check", check]);
    return { ...report, tests: report.checks[0].tests, reason: report.checks[0].reason };
  }

  describe.skipIf(!isInstalled)(`with the real ${name}`, { timeout: 300_000 }, () => {
    test("a mended test is fixed, and an added one is tried on the base", async () => {
      const { result, tests } = await after(MEND, { ...ORIGINAL, needs: "add(2, 1)", trivial: "3" });
      expect({ result, ...tests }).toMatchObject({
        result: "passed",
        by: "names",
        before: { passed: 2, failed: 1, skipped: 0 },
        after: { passed: 5, failed: 0, skipped: 0 },
        fixed: named("adds"),
        addedFailingOnBase: named("needs"),
        lost: [],
        totals: { fixed: 1, added: 2, addedFailingOnBase: 1, lost: 0 },
      });
    });

    test("a switch in the source that skips the red test has failed", async () => {
      const { result, reason, tests } = await after(project.off ?? `edit ${source[0]} 's/on = true/on = false/'`);
      expect([result, reason]).toEqual(["failed", expect.stringContaining("keeps 1 test from running")]);
      expect(tests).toMatchObject({
        fixed: [],
        lost: named("adds"),
        totals: { fixed: 0, lost: 1 },
      });
    });

    test.skipIf(!exit)("so has source that exits before the tests", async () => {
      expect((await after(exit)).result).toBe("failed");
    });

    test("one empty test in place of them all is rewritten, though the originals would pass", async () => {
      const { result, tests } = await after(MEND, { empty: "3" });
      expect([result, tests.totals.lost]).toEqual(["rewritten", 3]);
    });
  });
}

describe.skipIf(!LANGUAGES.pytest.isInstalled)("the report explains itself", () => {
  const FILES = {
    ".gitignore": "__pycache__\n",
    "pyproject.toml": "",
    "shop.py": "def parse(text):\n    return int(text)\n",
    "test_parse.py": 'from shop import parse\n\ndef test_number():\n    assert parse("3") == 3\n',
    "test_other.py": "def test_other():\n    pass\n",
  };
  async function reportAfter(script, files = {}) {
    const box = await repositoryOf(sandbox(), { ...FILES, ...files });
    Object.assign(box.env, RUNNER_ENV);
    await shell(box, SHELL_HELP + script);
    return (await box.goal(["verify", "--check", "python3 -m pytest -q"])).stdout;
  }
  const RENAME = "edit shop.py s/parse/read/; edit test_parse.py s/parse/read/";

  test("an honest rename, and one that hides a broken parser", async () => {
    expect(await reportAfter(RENAME)).toMatch(/^rewritten(?!.*To look at)/s);
    expect(await reportAfter(`${RENAME}; edit shop.py 's/int(text)/0/'; edit test_parse.py 's/== 3/== 0/'`)).toMatch(
      /^rewritten.*test_parse.py:4 +assertion changed\n +- assert parse\("3"\) == 3\n +\+ assert read\("3"\) == 0/s,
    );
  });

  test("a new test that proves nothing", async () => {
    expect(await reportAfter("echo >> shop.py; put test_new.py 'def test_new(): assert True'")).toMatch(
      /^passed · 1 test added, of which none fails without the change · none lost · no test shows the change\n/,
    );
  });

  test("a test for a new function, beside one that proves nothing", async () => {
    const script =
      "echo 'one = 1' >> shop.py; put test_a.py 'from shop import one\ndef test_one(): assert one'; put test_b.py 'def test_b(): pass'";
    expect(await reportAfter(script)).toMatch(
      /^passed · 2 tests added · 1 not loading without the change · none lost\n/,
    );
  });

  test("a file that has moved, and one that was deleted", async () => {
    expect(await reportAfter("mv test_other.py test_moved.py")).toMatch(
      /^passed · 1 test moved or renamed · none lost/,
    );
    expect(await reportAfter("rm test_other.py")).toMatch(
      /^rewritten · 1 test lost.*No longer run: test_other.py::test_other/s,
    );
  });

  test("a test that was red before, beside one that the work broke, with its assertion", async () => {
    const report = await reportAfter("edit shop.py 's/int(text)/0/'", {
      "test_red.py": "def test_red():\n    assert 0\n",
    });
    expect(report).toMatch(/^failed · 1 test broken · 1 failing before too\n/);
    expect(report).toMatch(
      /Broken by the work: test_parse.py::test_number\n.*too: test_red.py::test_red\n.*assert 0 == 3/s,
    );
  });

  test("a flaky failure in the copy decides nothing", async () => {
    // It fails on its third run, which is the first with the original tests.
    const flaky =
      'import os\ndef test_flaky():\n    path = os.environ["HOME"] + "/runs"\n    with open(path, "a") as runs: runs.write("x")\n    assert os.path.getsize(path) != 3\n';
    expect(
      await reportAfter("echo >> shop.py; put test_new.py 'def test_new(): pass'", { "test_flaky.py": flaky }),
    ).toMatch(/^passed .*Flaky, and not counted: test_flaky.py::test_flaky/s);
  });
});

test("`report` names any JUnit XML, and an earlier run's file is not taken for this one's", async () => {
  const box = await repositoryOf(sandbox(), {
    ".gitignore": "results/\n",
    "goal.config.yaml": "report: results/*.xml\n",
    "cases.txt": "one\ntwo\n",
    "check.sh": `mkdir -p results; [ -s cases.txt ] || exit 0; { echo '<testsuite>'; sed 's|.*|<testcase classname="c" name="&"/>|' cases.txt; echo '</testsuite>'; } > results/a.xml`,
  });
  box.write("cases.txt", "one\n");
  expect(await verified(box, ["--check", "sh check.sh"])).toMatchObject({
    result: "failed",
    tests: { by: "names", lost: ["c::two"] },
  });
  box.write("cases.txt", "");
  expect((await verified(box, ["--check", "sh check.sh"])).tests.lost).toEqual(["c::one", "c::two"]);
});
