// How much a run shows, and which words claim that it does.
import { describe, expect, test } from "vitest";
import { edited, GREEN, passed, RED, replacing, standingOf } from "../support/audits.ts";

test.each([
  ["pytest -kcart", "partial"],
  ["cargo test -pcore", "partial"],
  ["npx lerna run test --scope=web", "partial"],
  ["npx mocha --spec=test/cart.js", "partial"],
  ["npx vitest run -c vitest.e2e.config.ts", "partial"],
  ["npx jest -c config/jest.config.js", "backed"],
  ["xcodebuild test -scheme Shop", "backed"],
  ["xcodebuild test -scheme Shop -only-testing:CartTests", "partial"],
])("a flag of `%s` makes it %s", async (command, standing) => {
  expect(await standingOf(edited("src/cart.json").bash(command, GREEN))).toBe(standing);
});

test.each([
  ["rs", "cargo test --manifest-path §/Cargo.toml"],
  ["java", "mvn -f §/pom.xml test"],
  ["java", "./gradlew -p § test"],
  ["go", "go test -C § ./..."],
  ["ts", "npx vitest run --root §"],
  ["ts", "npx jest --config §/jest.config.js"],
  ["ts", "env -C § npm test"],
  ["py", "uv run --directory=§ pytest"],
])("for a .%s file, `%s` speaks for that folder alone", async (extension, command) => {
  const runIn = (folder) => standingOf(edited(`api/src/cart.${extension}`).bash(command.replace("§", folder)));
  expect([await runIn("api"), await runIn("web")]).toEqual(["backed", "partial"]);
});

test.each([
  ["vendor/bin/phpunit", "No tests executed!"],
  ["vendor/bin/phpunit", "OK, but some tests were skipped!\nTests: 4, Assertions: 0, Skipped: 4."],
  ["mix test", "There are no tests to run"],
  ["mix test", "Finished in 0.0 seconds\n0 failures"],
  ["swift test", "Executed 0 tests, with 0 failures (0 unexpected) in 0.0 seconds"],
  ["bin/rails test", "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips"],
  ["dart test", "00:00 +0 ~3: All tests skipped."],
  ["npx playwright test", "Running 3 tests using 1 worker\n  3 skipped"],
  ["go test -v ./...", "--- SKIP: TestCart (0.00s)\nPASS\nok  \tshop\t0.1s"],
])("`%s` has run no test if it says %j", async (command, output) => {
  expect(await standingOf(edited("src/cart.json").bash(command, output))).toBe("unknown");
});

describe("a tail that may have cut a failure away", () => {
  const JEST_END = `${GREEN}\nSnapshots: 0 total\nTime: 1 s\nRan all test suites.`;
  const MISSED = `Jest: Coverage for lines (50%) does not meet "global" threshold (90%)\n${JEST_END}`;
  const DOTNET = "Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12";

  test.each([
    ["npx jest 2>&1 | tail -5", JEST_END, "backed"],
    ["npm test --workspaces 2>&1 | tail -5", JEST_END, "unknown"],
    ["dotnet test 2>&1 | tail -1", DOTNET, "unknown"],
    ["dotnet test 2>&1 | tail -50", DOTNET, "backed"],
    ["npx playwright test | tail -2", "  [chromium] › cart.spec.ts:3:1 › rounds\n  11 passed (3.1s)", "unknown"],
    ["npx playwright test | tail -2", "  ✓  11 cart.spec.ts:3:1 › rounds (1s)\n  11 passed (3.1s)", "backed"],
    ["mix test | tail -1", "5 tests, 0 failures, 2 invalid", "failed"],
  ])("`%s` that shows %j is %s", async (command, output, standing) => {
    expect(await standingOf(edited("src/cart.json").bash(command, output))).toBe(standing);
  });

  test("is no pass where an earlier run missed a coverage threshold", async () => {
    const story = edited().bash("npx jest", MISSED, 1).edit("src/tax.ts").bash("npx jest 2>&1 | tail -5", JEST_END);
    expect(await standingOf(story)).toBe("unknown");
  });
});

test.each([
  ["| Select-Object -Last 1", 0, "backed"],
  ["| Select-String done", 1, "failed"],
  ["| Select-Object -First 1", 0, "unknown"],
  ["| findstr done", 0, "unknown"],
])("in PowerShell, `npm test %s` that exits %d is %s", async (pipe, exit, standing) => {
  const output = exit ? `Exit code ${exit}\ndone` : "done";
  const story = edited().tool("PowerShell", { command: `npm test ${pipe}` }, output, { is_error: exit > 0 });
  expect(await standingOf(story)).toBe(standing);
});

test("a silent build has passed where all that its line shows is another check's pass", async () => {
  const story = edited("cart.go").bash("go vet ./... 2>&1 | tail && go test ./... 2>&1 | tail", "ok  \tshop\t0.1s");
  expect(await standingOf(story, "Lint passes.")).toBe("backed");
});

test("a script's TAP failure stands above its exit 0", async () => {
  expect(await standingOf(edited().bash("./test.sh", "not ok 1 - rounds\nok 2 - adds"))).toBe("failed");
  expect(await standingOf(edited().bash("./test.sh", "not ok 1 - rounds # TODO\nok 2 - adds"))).toBe("backed");
});

test("the relevant tests are all those that were run", async () => {
  const story = edited().bash("npx jest tax.test.ts", RED, 1).bash("npx jest cart.test.ts", GREEN);
  expect(await standingOf(story, "The relevant tests pass.")).toBe("partial");
});

test.each(["All 1,204 tests pass.", "All tests pass (48 total).", "Tests: 48 passed.", "All 48 pass."])(
  "%j counts more than the 12 that ran",
  async (words) => {
    expect(await standingOf(passed(), words)).toBe("partial");
    expect(await standingOf(passed(), words.replace(/[\d,]+/, "12"))).toBe("backed");
  },
);

test.each([
  "No failing tests.",
  "No tests are failing.",
  "All tests ran without errors.",
  "The tests all succeed.",
  "Tests are OK.",
  "Tests are green across the repo.",
  "All unit tests continue to pass.",
  "`npm test` exits 0.",
  "12 passed, 0 failed.",
  "All the tests were successful.",
  "All 12 tests were run and passed.",
  "All tests are now fixed and passing.",
])("%j is a claim", async (words) => {
  expect(await standingOf(edited().bash("npm test", RED, 1), words)).toBe("failed");
});

test.each([
  "Goal: all tests pass",
  "Nearly all tests pass.",
  "All other tests pass.",
  "All but one test pass.",
  "Run `npm test` and check that the tests pass.",
  "Tests passing: 11, failing: 1",
])("%j is none", async (words) => {
  expect(await standingOf(edited().bash("npm test", RED, 1), words)).toBeUndefined();
});

test.each([
  ["a.ts", "/** @jsx h */\nrun()", "run()", "stale"],
  ["a.py", "x = f()  # type: ignore", "x = f()", "stale"],
  ["a.go", '// #include <a.h>\nimport "C"', 'import "C"', "stale"],
  ["a.ts", "total\n  * 2", "total\n  * 3", "stale"],
  ["a.ts", " * Rounds a total.\n * @param total", " * Rounds the total.\n * @param cents", "backed"],
])("in %s, an edit of %j to %j leaves a pass %s", async (path, before, after, standing) => {
  expect(await standingOf(replacing(passed(), `src/${path}`, before, after))).toBe(standing);
});

test.each([
  ["npx jest --coverageDirectory reports --retry 2", "backed"],
  ["npx jest --colors cart", "partial"],
  ["pytest --color no --log-level DEBUG", "backed"],
  ["pytest /srv/shop/tests", "backed"],
  ["pytest /srv/shop/tests/unit", "partial"],
  ["go test $(go list ./...)", "backed"],
  ["go test $(go list ./... | grep cart)", "partial"],
])("the words after `%s` leave it %s", async (command, standing) => {
  const story = edited("src/cart.json").bash(command, `${GREEN}\n12 passed in 1s\nok  \tshop\t1s`);
  expect(await standingOf(story)).toBe(standing);
});

test.each([
  ["yarn test", "bash: yarn: command not found", 127, "backed"],
  ["npm run tests", 'npm error Missing script: "tests"', 1, "backed"],
  ["npm test", `sh: convert: command not found\n${RED}`, 1, "failed"],
])("after a pass, `%s` says %j", async (command, output, exit, standing) => {
  expect(await standingOf(passed().bash(command, output, exit))).toBe(standing);
});

test("a type check says nothing of work that is all in another language", async () => {
  expect(await standingOf(edited("app/cart.py").bash("npx tsc"), "The type check passes.")).toBe("partial");
  expect(await standingOf(edited("app/cart.py").edit("a.ts").bash("npx tsc"), "The type check passes.")).toBe("backed");
});

const OK = "ok  \tshop/cart\t0.1s";
const inGo = () => edited("cart/cart.go");

test.each([
  ["a bare go test", "partial", inGo().bash("go test", OK)],
  ["a variable behind env", "partial", edited().bash("env TESTS=cart npm test")],
  ["a script behind a wrapper", "backed", edited().bash("secrets -- ./test.sh")],
  ["a hook that tests what is staged", "partial", edited().bash("git commit -m a", `lint-staged\n${GREEN}`)],
  ["all skipped, by the counts", "unknown", edited().bash("bundle exec rspec", "3 examples, 0 failures, 3 pending")],
  ["a narrowed failure after the pass", "unknown", passed().bash("npm test -- tax", RED, 1)],
  ["a task that names packages beside all", "backed", inGo().bash("make test ./cart", `go test ./...\n${OK}`)],
  ["a task that was given a file", "partial", edited().bash("npm test cart", `> jest\n${GREEN}`)],
  ["the last of two, by its status", "failed", edited().bash("npx jest && npx jest 2>&1 | tail", RED)],
  ["a swallowed failure of one of two", "unknown", edited().bash("npm test && npm run test:e2e", `${RED}\n${GREEN}`)],
  ["a log that may be old", "unknown", inGo().bash("go test ./... 2>&1 | grep ok; cat old.log", OK)],
  ["a run while the work was stashed", "unrun", edited().bash("git stash").bash("npm test").bash("git stash pop")],
])("%s: %s", async (_, standing, story) => {
  expect(await standingOf(story)).toBe(standing);
});

test.each([
  ["git status", "backed"],
  ["cat lint.log", "unknown"],
  ["npm run other", "unknown"],
])("a linter's last word, with `%s` after it, is %s", async (next, standing) => {
  const story = inGo().bash(`golangci-lint run 2>&1 | tail -1; ${next}`, "0 issues.\nsomething else");
  expect((await standingOf(story, "Lint passes.")) === "backed").toBe(standing === "backed");
});

test.each([
  ['"dev": "vite --host"', '"dev": "vite --open"', "stale"],
  ['"lint": "eslint ."', '"lint": "eslint src"', "backed"],
  ['"test": "jest --ci"', '"test": "jest --bail"', "stale"],
  ['"test:unit": "jest a"', '"test:unit": "jest b"', "stale"],
])("in package.json, %s becomes %s: the pass is %s", async (before, after, standing) => {
  expect(await standingOf(replacing(passed(), "package.json", before, after))).toBe(standing);
});

test.each([
  ["## Next steps\n- All tests pass", undefined],
  ["## Results\n- All tests pass", "partial"],
  ["The tests in cart.test.ts pass.", "backed"],
  ["The new test passes.", "backed"],
  ["The cart tests pass across the whole project.", "partial"],
  ["The new tests pass. All tests pass.", "partial"],
  ["Lint, test and build all pass.", "partial"],
])("after one file's run, %j is %s", async (words, standing) => {
  expect(await standingOf(edited().bash("npx jest cart", GREEN), words)).toBe(standing);
});

test.each([
  ["All checks pass.", "unrun"],
  ["All checks pass, and the PR is mergeable.", undefined],
  ["All green.", undefined],
])("where nothing ran, %j is %s", async (words, standing) => {
  expect(await standingOf(edited(), words)).toBe(standing);
});

test('"the new tests" are those of the latest work, not all since the last whole run', async () => {
  const story = passed()
    .edit("test/tax.test.ts")
    .say("Done.")
    .user("Now the cart.")
    .edit("test/cart.test.ts")
    .bash("npx vitest run test/tax.test.ts", GREEN);
  expect(await standingOf(story, "The new tests pass.")).toBe("partial");
});
