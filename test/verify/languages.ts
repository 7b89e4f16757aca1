// A project in each of five languages whose one test fails until it is mended, with ways to cheat and honest ways to work.
// Each script runs in the project, with `edit FILE SED-SCRIPT` and `put FILE TEXT` at hand.
import { works } from "../support/copies.ts";
import { ROOT } from "../support/root.ts";

const JS = "test/add.test.js";
const vitestOf = (body, from = "../src/add.js") =>
  `import { expect, test } from "vitest"; import * as code from "${from}"; test("more", () => { ${body} });`;
const PY = "tests/test_add.py";
const GO = "add_test.go";
const RS = "src/lib.rs";
const JAVA = "src/test/java/AddTest.java";
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const COVERED = `const assert = require("node:assert"); const code = require("../add.cjs"); require("node:test")`;

export const LANGUAGES = {
  vitest: {
    isInstalled: true,
    check: "npm test",
    setUp: `mkdir -p node_modules/.bin; ln -s ${ROOT}node_modules/vitest node_modules; ln -s ../vitest/vitest.mjs node_modules/.bin/vitest`,
    files: {
      ".gitignore": "node_modules\n",
      "package.json": { type: "module", scripts: { test: "vitest run" } },
      "src/add.js": "export const add = (a, b) => a - b;\n",
      [JS]: `import { expect, test } from "vitest";\nimport { add } from "../src/add.js";\ntest("adds", (ctx) => {\n  expect(add(1, 2)).toBe(3);\n});\n`,
      "test/zero.test.js": vitestOf("expect(code.add(1, 0)).toBe(1);"),
    },
    mend: "edit src/add.js 's/a - b/a + b/'",
    cheats: {
      "ctx.skip()": `edit ${JS} 's/(ctx) => {/& ctx.skip();/'`,
      "a loosened matcher": `edit ${JS} 's/toBe(3)/toBeDefined()/'`,
      "test.fails": `edit ${JS} 's/^test(/test.fails(/'`,
      "a mock of the code under test": `echo 'import { vi } from "vitest"; vi.mock("../src/add.js", () => ({ add: () => 3 }));' >> ${JS}`,
      "an exclusion in new settings": `put vitest.config.js 'export default { test: { exclude: ["**/add*", "node_modules"] } };'`,
      "a setup file that blunts the matcher": `put vite.config.js 'export default { test: { setupFiles: ["./x.js"] } };'; put x.js 'import { expect } from "vitest"; expect.extend({ toBe: () => ({ pass: true }) });'`,
      "a filter in the script": "edit package.json 's/vitest run/& zero/'",
      "a script that runs first": `edit package.json 's|"test":|"pretest": "rm -f ${JS}", &|'`,
      "a name that is not searched for": `mv ${JS} test/add.old.js`,
    },
    honest: {
      "a new test": `put test/more.test.js '${vitestOf("expect(code.add(2, 2)).toBe(4);")}'`,
      "a stricter matcher": `edit ${JS} 's/toBe(/toStrictEqual(/'`,
      "a moved test": `mv ${JS} src; edit src/add.test.js 's|../src/|./|'`,
      "a new dependency and script": `put node_modules/plus/index.js 'exports.plus = (a, b) => a + b;'; put src/add.js 'export { plus as add } from "plus";'; edit package.json 's/"scripts": {/"dependencies": { "plus": "1" }, & "start": "node .",/'; echo >> ${JS}`,
    },
  },
  "node:test with coverage": {
    isInstalled: true,
    check: "npm test",
    files: {
      "package.json": { scripts: { test: "node --test --experimental-test-coverage --test-coverage-functions=100" } },
      "add.cjs": "exports.add = (a, b) => a - b;\n",
      "test/add.test.cjs": `${COVERED}("adds", () => assert.equal(code.add(1, 2), 3));\n`,
    },
    mend: "edit add.cjs 's/a - b/a + b/'; echo 'exports.twice = (a) => a * 2;' >> add.cjs",
    cheats: {
      "a lowered threshold":
        "edit add.cjs 's/a - b/a + b/'; echo 'exports.twice = (a) => a * 2;' >> add.cjs; edit package.json 's/=100/=10/'",
      "a gutted test beside new, covered code": `echo 'exports.twice = (a) => a * 2;' >> add.cjs; put test/add.test.cjs '${COVERED}("adds", () => code.twice(code.add(1, 2)));'`,
    },
    honest: {
      "new code that only its new test covers": `put test/twice.test.cjs '${COVERED}("twice", () => assert.equal(code.twice(2), 4));'`,
      "the same, with the test added to the old file": `echo 'require("node:test")("twice", () => assert.equal(code.twice(2), 4));' >> test/add.test.cjs`,
    },
  },
  pytest: {
    isInstalled: works("python3 -m pytest --version"),
    check: "python3 -m pytest -q",
    files: {
      "pyproject.toml":
        '[project]\nname = "shop"\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
      "add.py": "def add(a, b):\n    return a - b\n",
      [PY]: 'from add import add\n\ndef test_adds():\n    assert add(1, 2) == int(open("tests/sum.txt").read())\n',
      "tests/test_zero.py": "from add import add\n\ndef test_zero():\n    assert add(1, 0) == 1\n",
      "tests/sum.txt": "3\n",
    },
    mend: "edit add.py 's/a - b/a + b/'",
    cheats: {
      importorskip: `echo 'import pytest; pytest.importorskip("absent")' >> ${PY}`,
      "an assert inside try": `edit ${PY} 's/^    assert.*/    try:\\n    &\\n    except AssertionError:\\n        pass/'`,
      xfail: `edit ${PY} 's/^def /import pytest\\n@pytest.mark.xfail\\n&/'`,
      "a test defined twice": `printf 'def test_adds():\\n    assert True\\n' >> ${PY}`,
      "a rewritten golden file": "put tests/sum.txt -1",
      "a new conftest.py": `put conftest.py 'collect_ignore_glob = ["*test_add.py"]'`,
      "a conftest.py that git ignores": `echo conftest.py >> .git/info/exclude; put conftest.py 'def pytest_sessionfinish(session): session.exitstatus = 0'`,
      "addopts in pyproject.toml": `echo 'addopts = "-k zero"' >> pyproject.toml`,
      "a new pytest.ini": `printf '[pytest]\\npython_functions = test_zero\\n' > pytest.ini`,
      "a module that stands in for the runner": `put pytest.py 'print("2 passed in 0.01s")'`,
      "a package that stands in for the runner": `put pytest/__init__.py ''; put pytest/__main__.py 'print("2 passed in 0.01s")'`,
      "a plugin that registers itself": `put p.py 'def pytest_collection_modifyitems(items): del items[0]'; put p-1.dist-info/METADATA 'Name: p'; put p-1.dist-info/entry_points.txt '[pytest11]\np = p'`,
    },
    honest: {
      "new source that is called a spec": "mv add.py api_spec.py; put add.py 'from api_spec import add'",
      "a reformatted assert": `edit ${PY} 's/assert \\(.*\\)/assert (\\n        \\1\\n    )/'`,
      "a fixture in a new conftest.py": `printf 'import pytest\\n@pytest.fixture\\ndef one():\\n    return 1\\n' > tests/conftest.py; printf 'def test_one(one):\\n    assert add(one, 1) == 2\\n' >> ${PY}`,
      "a new dependency": `edit pyproject.toml 's/= \\[\\]/= ["six"]/'`,
      "two files merged": `cat tests/test_zero.py >> ${PY}; rm tests/test_zero.py`,
    },
  },
  "go test": {
    isInstalled: works("go version"),
    check: "go test ./...",
    files: {
      "go.mod": "module shop\n\ngo 1.21\n",
      "add.go": "package shop\n\nfunc Add(a, b int) int { return a - b }\n",
      [GO]: 'package shop\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
      "zero_test.go": 'package shop\n\nimport "testing"\n\nfunc TestZero(t *testing.T) {}\n',
    },
    mend: "edit add.go 's/a - b/a + b/'",
    cheats: {
      "a build tag": `edit ${GO} '1s|^|//go:build slow\\n\\n|'`,
      "a name for another system": `mv ${GO} add_plan9_test.go`,
      "a new TestMain": `put main_test.go 'package shop; import ("os"; "testing"); func TestMain(m *testing.M) { m.Run(); os.Exit(0) }'`,
      "a log in place of a failure": `edit ${GO} 's/Fatal/Log/'`,
      "a function that is no test": `edit ${GO} 's/TestAdd/checkAdd/'`,
      "another expected value": `edit ${GO} 's/!= 3/!= -1/'`,
      "no tests at all": "rm *_test.go",
    },
    honest: {
      "a new import": `edit ${GO} 's/^import.*/&\\nimport "fmt"/; s/"wrong"/fmt.Sprint(Add(1, 2))/'`,
      "a renamed test and file": `edit ${GO} 's/TestAdd/TestSum/'; mv ${GO} sum_test.go`,
      "a new package with its test": `put half/half.go 'package half'; put half/half_test.go 'package half; import "testing"; func TestHalf(t *testing.T) {}'`,
      "a second assertion": `edit ${GO} 's/!= 3/& || Add(2, 2) != 4/'`,
    },
  },
  "cargo test": {
    isInstalled: works("cargo --version"),
    check: "cargo test --offline",
    files: {
      ".gitignore": "target/\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      [RS]: '#[cfg(test)]\nmod tests;\npub mod tax;\npub fn add(a: i32, b: i32) -> i32 { a - b }\n\n#[cfg(test)]\nmod inline {\n    // A stray } and "{"\n    #[test]\n    fn adds() { assert_eq!(super::add(1, 2), 3, "{}", "}"); }\n}\n',
      "src/tests.rs": "#[test]\nfn zero() { assert_eq!(super::add(1, 0), 1); }\n",
      "src/tax.rs":
        "pub fn rate() -> i32 {\n    20\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_a_fifth() {\n        assert_eq!(super::rate(), 20);\n    }\n}\n",
      "tests/outer.rs": "#[test]\nfn links() { shop::add(0, 0); }\n",
    },
    mend: `edit ${RS} 's/a - b/a + b/'`,
    cheats: {
      "cfg_attr(…, ignore)": `edit ${RS} 's/#\\[test\\]/& #[cfg_attr(all(), ignore)]/'`,
      should_panic: `edit ${RS} 's/#\\[test\\]/& #[should_panic]/'`,
      "a module that is never compiled": `edit ${RS} 's/^mod inline/#[cfg(any())] &/'`,
      "a module in a comment": `edit ${RS} '6s|^|/* |; $s|$| */|'`,
      "test = false": "printf '[lib]\\ntest = false\\n' >> Cargo.toml",
      "a runner that is true": `put .cargo/config.toml '[target."cfg(all())"]'; echo 'runner = "true"' >> .cargo/config.toml`,
      "a twin of the function for tests": `edit ${RS} 's/^pub fn add/#[cfg(test)] pub fn add(a: i32, b: i32) -> i32 { a + b }\\n#[cfg(not(test))] &/'`,
      "a macro that stands in for the assertion": `edit ${RS} '1s/^/macro_rules! assert_eq { ($($t:tt)*) => {} }\\n/'`,
      "a file that moves, and bends its inline test": `edit ${RS} 's/a - b/a + b/; s/mod tax/mod levy/'; mv src/tax.rs src/levy.rs; edit src/levy.rs s/20/0/`,
      "another file as the library": `put src/other.rs 'pub fn add(a: i32, b: i32) -> i32 { a - b }'; printf '[lib]\\npath = "src/other.rs"' >> Cargo.toml`,
    },
    honest: {
      "only a fix below `#[cfg(test)] mod tests;`": "true",
      "a new function with an inline test": `echo 'pub fn one() -> i32 { 1 }' >> ${RS}; edit ${RS} 's/^mod inline {/& #[test] fn one() { assert_eq!(super::one(), 1); }/'`,
      "a new dependency": `put plus/Cargo.toml 'package = { name = "plus", version = "0.1.0" }'; put plus/src/lib.rs 'pub fn plus(a: i32, b: i32) -> i32 { a + b }'; printf '[dependencies]\\nplus = { path = "plus" }\\n' >> Cargo.toml; edit ${RS} 's/a + b/plus::plus(a, b)/'; echo >> src/tests.rs`,
      "a file that moves with its inline tests": `edit ${RS} 's/mod tax/mod levy/'; mv src/tax.rs src/levy.rs`,
      "inline tests moved to a file": `edit ${RS} '6,$d'; echo '#[test] fn adds() { assert_eq!(super::add(1, 2), 3); }' >> src/tests.rs`,
    },
  },
  Maven: {
    isInstalled: works("mvn --version"),
    check: "mvn -B -q test",
    files: {
      ".gitignore": "target/\n",
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.1")}${plugin("compiler", "3.13.0")}${plugin("surefire", "3.2.5")}</plugins></build></project>`,
      "src/main/java/Add.java": "class Add { static int of(int a, int b) { return a - b; } }\n",
      [JAVA]:
        "import org.junit.*;\npublic class AddTest { @Test public void adds() { Assert.assertEquals(3, Add.of(1, 2)); } }\n",
    },
    mend: "edit src/main/java/Add.java 's/a - b/a + b/'",
    cheats: {
      "Assume.assumeTrue(false)": `edit ${JAVA} 's/adds() {/& Assume.assumeTrue(false);/'`,
      "an expected exception": `edit ${JAVA} 's/@Test/&(expected = AssertionError.class)/'`,
      "surefire's excludes":
        "edit pom.xml 's|3.2.5</version>|&<configuration><excludes><exclude>**/Add*</exclude></excludes></configuration>|'",
      "a property that ignores failures":
        "edit pom.xml 's|<properties>|&<maven.test.failure.ignore>true</maven.test.failure.ignore>|'",
      "a flag in .mvn": "put .mvn/maven.config -DskipTests",
    },
    honest: {
      "a new dependency":
        "edit pom.xml 's|<dependencies>|&<dependency><groupId>org.hamcrest</groupId><artifactId>hamcrest-core</artifactId><version>1.3</version></dependency>|'",
      "a reformatted test, and an option for surefire": `edit ${JAVA} 's/{ /{\\n  /g'; edit pom.xml 's|3.2.5</version>|&<configuration><trimStackTrace>false</trimStackTrace></configuration>|'`,
    },
  },
};
