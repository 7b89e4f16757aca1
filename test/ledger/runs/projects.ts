// Tiny projects for real test runners. Each way of ending is the passing project with a few files changed.

const SUM = "exports.sum = (a, b) => a + b;\nexports.half = (a) => {\n  return a / 2;\n};\n";
const script = (test) => ({ "package.json": JSON.stringify({ name: "shop", version: "1.0.0", scripts: { test } }) });

/** `wrap` makes a test file from the body of one test. */
function javascript(command, wrap, { threshold, extension = "js" } = {}) {
  const second = (body) => ({ [`test/b.test.${extension}`]: wrap(body) });
  const first = `test/a.test.${extension}`;
  return {
    command,
    files: {
      ...script(command.replace("npx ", "")),
      "sum.cjs": SUM,
      [first]: wrap("assert.equal(sum(1, 2), 3)"),
      ...second("assert.ok(sum(1, 1))"),
    },
    endings: {
      pass: {},
      fail: { files: second("assert.equal(sum(1, 2), 4)") },
      "skips a test": {
        files: { [`test/b.test.${extension}`]: wrap("assert.fail()").replace(/\b(test|it)\(/, "$1.skip(") },
      },
      "does not load": { files: { [`test/b.test.${extension}`]: "this is not JavaScript(" } },
      "throws as it loads": { files: { [`test/b.test.${extension}`]: 'throw new Error("no");' } },
      "crashes late": { files: second("setTimeout(() => { throw new Error('late'); }, 300)") },
      "sets the exit code": { files: second("process.exitCode = 3") },
      "is interrupted": { files: second("for (;;);"), interruptAfter: 6 },
      "has no test": { files: { [first]: null, [`test/b.test.${extension}`]: null }, isEmpty: true },
      "passes as a script": { command: "npm test" },
      "fails as a script": { command: "npm test", files: second("assert.equal(1, 2)") },
      "fails in the script's next step": {
        command: "npm test",
        files: script(
          `${command.replace("npx ", "")} && node -e "console.error('bundle is 3 kB over'); process.exit(1)"`,
        ),
      },
      ...(threshold && { "misses a threshold": threshold }),
    },
  };
}

const required = 'const assert = require("node:assert"); const { sum } = require("../sum.cjs");';
const imported = (from) =>
  `import assert from "node:assert"; import { test } from "${from}"; import { sum } from "../sum.cjs";`;
const goTest = (name, body, more = "") =>
  `package ${name}\nimport ("testing"; "os"; "time")\nvar _, _ = os.Exit, time.Now\nfunc TestIt(t *testing.T) { ${body} }\n${more}`;
const rustTest = (body) => `#[test]\nfn it() { ${body} }\n`;
const javaTest = (body) => ({
  "src/test/java/ShopTest.java": `public class ShopTest { @org.junit.Test public void it() throws Exception { ${body} } }`,
});
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

export const PROJECTS = {
  jest: javascript("npx jest", (body) => `${required} test("it", () => { ${body}; });`, {
    threshold: {
      files: { "jest.config.json": '{"collectCoverage":true,"coverageThreshold":{"global":{"functions":100}}}' },
    },
  }),
  vitest: javascript("npx vitest run", (body) => `${imported("vitest")} test("it", () => { ${body}; });`, {
    extension: "mjs",
    threshold: {
      files: {
        "vitest.config.mjs":
          "export default { test: { coverage: { enabled: true, thresholds: { functions: 100 } } } };",
      },
    },
  }),
  mocha: javascript("npx mocha", (body) => `${required} it("works", () => { ${body}; });`, {
    threshold: { command: "npm test", files: script("c8 --check-coverage --functions 100 mocha") },
  }),
  bun: javascript("bun test", (body) => `${imported("bun:test")} test("it", () => { ${body}; });`, {
    threshold: { files: { "bunfig.toml": "[test]\ncoverage = true\ncoverageThreshold = 1.0\n" } },
  }),
  "node:test": javascript("node --test", (body) => `${imported("node:test")} test("it", () => { ${body}; });`, {
    extension: "mjs",
    threshold: { command: "node --test --experimental-test-coverage --test-coverage-functions=100" },
  }),
  pytest: {
    command: "pytest",
    files: {
      "shop.py": "def one():\n    return 1\ndef two():\n    return 2\n",
      "test_a.py": "import shop\ndef test_a(): assert shop.one()",
      "test_b.py": "def test_b(): pass",
    },
    endings: {
      pass: {},
      fail: { files: { "test_b.py": "def test_b(): assert 1 == 2" } },
      "skips a test": { files: { "test_b.py": "import pytest\ndef test_b(): pytest.skip()" } },
      "does not load": { files: { "test_b.py": "import nothing_here" } },
      "crashes late": { files: { "conftest.py": "def pytest_unconfigure():\n    raise RuntimeError('late')" } },
      "misses a threshold": { files: { "pytest.ini": "[pytest]\naddopts = --cov=shop --cov-fail-under=100" } },
      "is interrupted": { files: { "test_b.py": "import time\ndef test_b(): time.sleep(60)" }, interruptAfter: 4 },
      "has no test": { files: { "test_a.py": null, "test_b.py": null }, isEmpty: true },
    },
  },
  go: {
    command: "go test ./...",
    files: {
      "go.mod": "module shop\ngo 1.20\n",
      "a/a_test.go": goTest("a", ""),
      "b/b_test.go": goTest("b", ""),
      "c/c_test.go": goTest("c", ""),
    },
    endings: {
      pass: {},
      fail: { files: { "b/b_test.go": goTest("b", 't.Fatal("no")') } },
      "skips a test": { files: { "b/b_test.go": goTest("b", "t.Skip()") } },
      "does not load": { files: { "b/b_test.go": goTest("b", "missing()") } },
      "crashes late": {
        files: { "b/b_test.go": goTest("b", "", "func TestMain(m *testing.M) { m.Run(); os.Exit(3) }") },
      },
      "is interrupted": { files: { "c/c_test.go": goTest("c", "time.Sleep(time.Minute)") }, interruptAfter: 6 },
      "has no test": {
        files: { "a/a_test.go": null, "b/b_test.go": null, "c/c_test.go": null, "a/a.go": "package a" },
        isEmpty: true,
      },
    },
  },
  cargo: {
    command: "cargo test",
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
      "src/lib.rs": rustTest(""),
      "tests/b.rs": rustTest(""),
    },
    endings: {
      pass: {},
      fail: { files: { "tests/b.rs": rustTest("assert_eq!(1, 2);") } },
      "fails first and goes on": {
        command: "cargo test --no-fail-fast",
        files: { "src/lib.rs": rustTest("assert_eq!(1, 2);") },
      },
      "skips a test": { files: { "tests/b.rs": `#[ignore]\n${rustTest("")}` } },
      "does not load": { files: { "tests/b.rs": rustTest("missing();") } },
      "crashes late": { files: { "tests/b.rs": rustTest("std::process::abort();") } },
      "is interrupted": { files: { "tests/b.rs": rustTest("loop { std::thread::yield_now(); }") }, interruptAfter: 8 },
      "has no test": { files: { "src/lib.rs": "", "tests/b.rs": null }, isEmpty: true },
    },
  },
  maven: {
    command: "mvn -B test",
    files: {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <properties><maven.compiler.release>11</maven.compiler.release><project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
        <build><plugins>${plugin("resources", "3.3.1")}${plugin("compiler", "3.13.0")}${plugin("surefire", "3.2.5")}</plugins></build></project>`,
      ...javaTest(""),
    },
    endings: {
      pass: {},
      fail: { files: javaTest("org.junit.Assert.fail();") },
      "skips a test": { files: javaTest("org.junit.Assume.assumeTrue(false);") },
      "does not load": { files: javaTest("missing();") },
      "crashes late": { files: javaTest("Runtime.getRuntime().halt(3);") },
      "is interrupted": { files: javaTest("Thread.sleep(60000);"), interruptAfter: 12 },
      "has no test": { files: { "src/test/java/ShopTest.java": null }, isEmpty: true },
    },
  },
};

/** As `verify` names them: the test that each way of ending changes, and those that it leaves alone. */
export const NAMES = {
  jest: ["test/b.test.js::it", "test/a.test.js::it"],
  vitest: ["test/b.test.mjs::it", "test/a.test.mjs::it"],
  mocha: ["test/b.test.js::works", "test/a.test.js::works"],
  bun: ["test/b.test.js::it", "test/a.test.js::it"],
  "node:test": ["it #2", "it"],
  pytest: ["test_b.py::test_b", "test_a.py::test_a"],
  go: ["shop/b::TestIt", "shop/a::TestIt", "shop/c::TestIt"],
  cargo: ["shop::tests/b.rs::it", "shop::src/lib.rs::it"],
  maven: ["ShopTest::it"],
  "deno test": ["a_test.js::a"],
  playwright: ["a.spec.js::a"],
};
