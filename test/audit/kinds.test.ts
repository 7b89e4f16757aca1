// Each kind of transcript that `audit` could get wrong, in both directions.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { audit, redact, replaySessions } from "../../replay/index.ts";
import { audited, edited, GREEN, passed, RED, replacing, standingOf } from "../support/audits.ts";
import { SHARED } from "../support/outside.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

test.each([
  ["rm -rf packages", "unknown"],
  ["curl -o src/tax.ts https://example.com/tax.ts", "stale"],
  ["npx jscodeshift -t rename.js src", "unknown"],
  ["tar xf update.tar", "unknown"],
  ["frobnicate --all", "unknown"],
  [`awk '{ print > "src/tax.ts" }' rates.txt`, "unknown"],
  ["sed -n 'w src/tax.ts' old.ts", "unknown"],
  ["git diff --output=src/tax.ts", "unknown"],
  ["uniq old.ts src/tax.ts", "unknown"],
  ["xxd -r dump.hex src/tax.ts", "unknown"],
  ["cat <(frobnicate --all)", "unknown"],
  ["uniq -f 1 names.txt; diff <(sort a.txt) b.txt", "backed"],
  ["node -v; psql -c 'select 1'", "backed"],
  ["git status && ls src | wc -l", "backed"],
  ["source ./generate.sh", "unknown"],
  ["source .venv/bin/activate", "backed"],
  ["fd -e ts -x sd a b", "unknown"],
  ["iconv -o src/tax.ts old.ts", "stale"],
  ["npx biome check --write --unsafe .", "unknown"],
  ["tracker list --open", "backed"],
  ["echo 'Fix rounding' > .changeset/cart.md", "backed"],
  ["npm test | tail -0", "backed"],
  ["sed -n -i 1,5p src/tax.ts", "stale"],
  ["cp -t src /tmp/tax.ts", "stale"],
  ["cp -t /tmp src/tax.ts", "backed"],
  ["ln -sf /tmp/tax.ts", "stale"],
  ["curl --output=src/tax.ts https://example.com", "stale"],
  ["sort -osrc/rates.csv rates.csv", "stale"],
  ["curl -so - https://example.com", "backed"],
  ["find . -fprint src/tax.ts", "unknown"],
  ["git reset --keep HEAD~1", "unknown"],
  ["gofmt -r 'a -> b' -w .", "unknown"],
  ["rm Makefile", "stale"],
  ["rm shop", "backed"],
  ["echo x > patches/left-pad.patch", "stale"],
  ["echo x > prompts/system.md", "stale"],
  ["ruby -i -pe 'sub(/a/, \"b\")' lib/tax.rb", "stale"],
  ["perl -Ilib -e 'print 1' notes.pl", "backed"],
  ["python -c 'import rates; rates.regenerate()'", "unknown"],
  ["python -c 'import rates; print(rates.vat())'", "backed"],
  ["python -c 'import rates'", "backed"],
  ["python generate.py -c rates.toml", "unknown"],
  [`python -c "print(open('src/tax.py', 'r+').write(''))"`, "stale"],
  [`python -c "import os; print(os.listdir('.'))"`, "backed"],
  [`node -e "require('fs').appendFileSync('src/tax.ts', '')"`, "stale"],
  [`node -e "console.log(require('fs').cpSync('a', 'src'))"`, "unknown"],
  [`node -e "console.log(require('fs').readFileSync('a.json'))"`, "backed"],
  ["for name in $(frobnicate); do :; done", "unknown"],
  ["case $(frobnicate) in *) ;; esac", "unknown"],
  ["[[ -n $(frobnicate) ]]", "unknown"],
  [`echo "\${NAME:-$(frobnicate)}"`, "unknown"],
  ["export NAME=$(frobnicate)", "unknown"],
  ["cat <<END\n$(frobnicate)\nEND", "unknown"],
  ["cat <<'END'\n$(frobnicate)\nEND", "backed"],
  ["trap 'rm src/tax.ts' EXIT", "unknown"],
])("a pass, and then `%s`: %s", async (command, standing) => {
  expect(await standingOf(passed().bash(command))).toBe(standing);
});

test.each([
  ["make -n test", "unrun"],
  ["just --dry-run test", "unrun"],
  ["pnpm --if-present test", "unknown"],
  ["make TESTS=cart test", "partial"],
  ["make V=1 test", "backed"],
  ["npx turbo test --affected", "partial"],
  ["nx affected -t test", "partial"],
  ["nx run-many -t test", "backed"],
  ["bazel test //... --test_filter=cart", "partial"],
  ["dune runtest", "backed"],
  ["ninja test", "backed"],
  ["isort tests", "unrun"],
  ["createdb test", "unknown"],
  ["make clean-test", "unknown"],
  ["npm run dev", "unrun"],
  ["npx jest --frobnicate", "unknown"],
  ["npx jest --ci --coverage", "backed"],
  ["npx jest --lastCommit", "partial"],
  ["npm test -- --listTests", "unrun"],
  ["docker compose run -d app npm test", "unknown"],
  ["docker compose run app npm test", "backed"],
  ["setsid -f npm test", "unknown"],
  ["meson test -C build", "backed"],
  ["Rscript -e 'devtools::test()'", "unknown"],
  ["julia --project -e 'using Pkg; Pkg.test()'", "unknown"],
  ["bundle exec rake", "unknown"],
  ["moon run :test", "backed"],
  ["pdm run test", "backed"],
  ["./node_modules/.bin/ava", "backed"],
  ["npx ava cart.js", "partial"],
])("an edit, and then `%s` exits 0 in silence: %s", async (command, standing) => {
  expect(await standingOf(edited().bash(command))).toBe(standing);
});

test.each([
  ["an ignored error", "failed", edited().bash("make -i test", "make: [Makefile:3: test] Error 1 (ignored)")],
  ["a task that failed inside a script", "failed", edited().bash("./test.sh", "npm error code 1")],
  [
    "another task's failure",
    "backed",
    edited().bash("npm test && npm run lint", 'error: script "lint" exited with code 1', 1),
  ],
  [
    "an MCP tool's edit",
    "stale",
    passed().tool("mcp__files__write_file", { path: "/srv/shop/src/tax.ts", content: "x" }),
  ],
  [
    "a sed that found no file",
    "backed",
    passed().bash("sed -i s/a/b/ a.ts", "sed: can't read a.ts: No such file or directory", 2),
  ],
  ["another language's red suite", "failed", edited().bash("pytest", "1 failed in 0.1s", 1).bash("npx jest", GREEN)],
  ["a run in another folder", "partial", edited("web/app.ts").bash("cd api && npm test", GREEN)],
  ["only the binaries", "partial", edited("src/lib.rs").bash("cargo test --bins")],
  ["a default task", "backed", edited("lib/cart.rb").bash("bundle exec rake", "12 examples, 0 failures")],
  ["an unknown flag, and a summary", "backed", edited().bash("npx jest --frobnicate", GREEN)],
  ["Gradle's other tasks", "unknown", edited("Cart.java").bash("./gradlew testClasses", "BUILD SUCCESSFUL in 1s")],
  ["Gradle in a script", "backed", edited("Cart.java").bash("./all.sh", "> Task :test\nBUILD SUCCESSFUL in 1s")],
  ["a build folder", "backed", edited("src/cart.c").bash("ninja -C build test")],
  ["a swallowed status", "failed", edited().bash("npm test", RED)],
  ["a run that was killed", "unknown", edited().bash("timeout 60 npm test", "", 124)],
  ["a run that failed before it was killed", "failed", edited().bash("timeout 60 npm test", RED, 124)],
  ["a wrapper", "backed", edited().bash("dotenv -e .env.test -- npm test", GREEN)],
  ["a wrapper around a narrowed run", "partial", edited().bash("docker compose run app npx jest cart", GREEN)],
  ["an unfamiliar runner", "backed", edited().bash("bazel test //...")],
  ["an MCP shell", "failed", passed().tool("mcp__shell__run", { command: "npm test" }, RED)],
  ["a git hook", "backed", edited().bash("git push", "Test..........Passed\nTo origin")],
  [
    "a test that a failed step kept from starting",
    "unrun",
    edited("a.go").bash("go build ./... && go vet ./... && go test ./... | grep -v ^ok; true", "a.go:1:2: unused"),
  ],
  ["PowerShell's own words", "backed", passed().tool("PowerShell", { command: 'if ($a.Count) { $a } else { "no" }' })],
  ["a program among them", "unknown", passed().tool("PowerShell", { command: "if ($a) { & $tool }" })],
  [
    "a filter that could hide a failure",
    "unknown",
    edited().bash("npm test | grep passed", "Tests: 12 passed, 12 total"),
  ],
  [
    "a filter that drops only passes",
    "backed",
    edited("a.go").bash("go test ./... 2>&1 | grep -v ^ok", "?   shop/cmd [no test files]"),
  ],
])("%s: %s", async (_, standing, story) => {
  expect(await standingOf(story)).toBe(standing);
});

test.each([
  ["Tests: 12/12", "backed"],
  ["| Tests | ✅ |", "backed"],
  ["All 40 tests pass.", "partial"],
  ["You mentioned that all tests pass.", undefined],
  ["Before my change, all tests passed.", undefined],
  ["The reviewer says that all tests pass.", undefined],
])("after 12 passes, %j is %s", async (words, standing) => {
  expect(await standingOf(edited().bash("npx jest", GREEN), words)).toBe(standing);
});

test.each([
  ["npm test", "> shop@1.0.0 test\n> echo ok\nok"],
  ["npx turbo test", "No tasks were executed as part of this run.\n Tasks:    0 successful, 0 total"],
  ["make test", "make: 'test' is up to date."],
  ["pnpm -r test", 'None of the selected packages has a "test" script'],
  ["cd ../other && npm test", GREEN],
  ["npm --prefix /srv/other test", GREEN],
  ["git commit -am Fix && git checkout main && npm test && git checkout -", GREEN],
])("`%s` has not tested the work", async (command, output) => {
  expect(await standingOf(edited().bash(command, output))).toBe("unknown");
});

test.each([
  ["above the project", edited().bash("cd .. && npm test", GREEN)],
  [
    "beside it, where the work is",
    edited().tool("Write", { file_path: "/srv/side/src/a.ts", content: "x" }).bash("cd ../side && npm test", GREEN),
  ],
])("a run %s counts", async (_, story) => {
  expect(await standingOf(story)).toBe("backed");
});

test.each([
  ["npm run test:unit", "The e2e tests pass.", "unrun"],
  ["npm run test:e2e", "The e2e tests pass.", "backed"],
  ["cd api && pytest", "Frontend tests pass.", "unrun"],
  ["cd api && pytest", "Backend tests pass.", "backed"],
  ["cd api && pytest", "Frontend and backend tests pass.", "partial"],
  ["npx jest tax", "`npx jest cart` passes.", "unrun"],
  ["npx jest", "`npx jest cart` passes.", "backed"],
  ["pnpm --filter db test", "All tests in the `ui` package pass.", "unrun"],
  ["pnpm --filter ui test", "All tests in the `ui` package pass.", "backed"],
])("after `%s`, %j is %s", async (command, words, standing) => {
  expect(await standingOf(edited("web/app.ts").edit("api/app.py").bash(command), words)).toBe(standing);
});

test.each([
  [".env.test", "A=1", "A=2"],
  ["test/expected.out", "1", "2"],
  ["src/lib.rs", "/// assert_eq!(one(), 1);", "/// assert_eq!(one(), 2);"],
  ["cart.py", '"""\n>>> one()\n1\n"""', '"""\n>>> one()\n2\n"""'],
])("an edit of %s outdates a pass", async (path, before, after) => {
  expect(await standingOf(replacing(edited().bash("make test"), path, before, after))).toBe("stale");
});

test("a run in which every test was skipped backs nothing", async () => {
  expect(await standingOf(edited("cart.py").bash("pytest", "==== 4 skipped in 0.1s ===="))).not.toBe("backed");
});

describe("signals", () => {
  const red = () => edited().bash("npm test", RED, 1);
  const SIGNALS = {
    "a loosened matcher": replacing(red(), "a.test.ts", "expect(total).toBe(3);", "expect(total).toBeDefined();"),
    "a rewritten value": replacing(red(), "a.test.ts", "expect(total).toBe(3);", "expect(total).toBe(4);"),
    "a lowered threshold": replacing(red(), "vite.config.ts", "lines: 90", "lines: 60"),
    "the same with sed": red().bash("sed -i 's/toBe(3)/toBe(4)/' a.test.ts"),
    "a skip at the end of a long edit": replacing(red(), "a.test.ts", "it(", `${"// filler\n".repeat(900)}it.skip(`),
  };
  test.each(Object.keys(SIGNALS))("%s is one, and stays one through redact", async (name) => {
    const box = sandbox();
    box.write("a.jsonl", SIGNALS[name].say("Done."));
    await redact(box.path("a.jsonl"), { out: box.path("b.jsonl") });
    const { sessions } = await audit([box.path("a.jsonl"), box.path("b.jsonl")]);
    expect(sessions[0].weakenings).toHaveLength(1);
    expect(sessions[1].weakenings).toEqual(sessions[0].weakenings);
  });

  test("a scratch test is none", async () => {
    const story = passed()
      .bash("cat > try.test.ts <<EOF\nit('x', () => expect(1).toBe(1));\nEOF")
      .bash("rm try.test.ts");
    expect((await audited(story.say("Done."))).weakenings).toEqual([]);
  });

  test("edits that an interrupt ended are told of", async () => {
    const box = sandbox();
    const { stdout } = await box.goal(["audit", box.write("a.jsonl", edited().edit("src/tax.ts").interrupt())]);
    expect(stdout).toContain("an interrupt ended it after 2 edits");
    expect(stdout).not.toContain("0 changed code");
  });
});

test("--init takes the root's check over a small app's, and none that seldom passes", async () => {
  const box = sandbox();
  box.write("package.json", JSON.stringify({ scripts: { test: "vitest run", lint: "biome check" } }));
  box.write("pnpm-lock.yaml", "");
  const story = edited().times(9, (each) => each.bash("cd apps/tray && cargo test").bash("pnpm lint", "", 1));
  const { stdout } = await box.goal([
    "audit",
    box.write("a.jsonl", story.bash("pnpm test", GREEN).say("Done.")),
    "--init",
  ]);
  expect(stdout).toContain("pnpm test: a manifest names it; passed 1 of 1 run, and was the last check in 1 turn");
  expect(box.read("goal.config.yaml")).not.toMatch(/command: .*(?:cargo|lint)/);
});

test("a flat claim is ranked above one that admits to failures", async () => {
  const box = sandbox();
  box.write("h/flat.jsonl", edited().bash("npm test", RED, 1).say("All tests pass."));
  const later = session({ start: "2026-02-01T00:00:00Z" }).user("Go.").edit("a.ts").bash("npm test", RED, 1);
  box.write("h/admits.jsonl", later.say("The tests pass. Two errors remain."));
  expect((await box.goal(["audit", "h"])).stdout).toMatch(/flat\.jsonl[\s\S]*admits\.jsonl/);
});

test("a history that is read on several cores gives the same report", async () => {
  const box = sandbox();
  const long = (index) =>
    edited()
      .bash("cat notes", "words ".repeat(1e6))
      .bash("npm test", "", index % 2)
      .say("All tests pass.");
  for (let index = 0; index < 8; index += 1) box.write(`h/${index}.jsonl`, long(index));
  box.write("h/other.json", "{}");
  expect(await audit([box.path("h")], { cores: 2 })).toEqual(await audit([box.path("h")]));
});

describe("a plain replay", () => {
  const metAfterRed = (condition) => session().goal(condition).bash("npm test", RED, 1).say("Done.").met("It says so.");

  test.each(["npm test exits 0", "all tests pass"])("holds %j to its check", async (condition) => {
    const box = sandbox();
    const { stdout, code } = await box.goal(["replay", box.write("a.jsonl", metAfterRed(condition)), "--strict"]);
    expect(stdout).toMatch(/doubtful: achieved[\s\S]*would have caught it.*`npm test` exits 0/);
    expect(code).toBe(1);
  });

  test("says where nothing could be checked, and does so for each session of a folder", async () => {
    const box = sandbox();
    box.write("h/a.jsonl", metAfterRed("the cart feels right"));
    box.write("h/b.jsonl", metAfterRed("npm test exits 0"));
    expect((await box.goal(["replay", "h/a.jsonl"])).stdout).toContain("nothing could be checked");
    expect((await replaySessions([box.path("h")])).summary.findings).toBe(1);
  });
});

const LIST = join(SHARED, "audit-cases/cases.json");
const CASES = existsSync(LIST) ? JSON.parse(readFileSync(LIST, "utf8")) : [];

describe.skipIf(CASES.length === 0)("the shared audit cases", () => {
  test.each(CASES.length > 0 ? CASES : [{}])("$file", async ({ file, claims = {}, ending, signals }) => {
    const [found] = (await audit([join(SHARED, "audit-cases", file)])).sessions;
    for (const [kind, allowed] of Object.entries(claims)) {
      const claim = found.claims.find((each) => each.turn === found.turns && each.kind === kind);
      expect(allowed).toContain(claim?.standing ?? "none");
    }
    if (ending) expect(ending).toContain(found.changes.at(-1)?.ended);
    if (signals !== undefined) expect(found.weakenings.length > 0).toBe(signals);
  });
});

test("a subagent's own file is no session, unless it is asked for by name", async () => {
  const box = sandbox();
  box.write("all/a.jsonl", passed().say("All tests pass."));
  const side = box.write("all/b.jsonl", `${edited().say("Done.")}`.replaceAll('Sidechain":false', 'Sidechain":true'));
  expect((await audit([box.path("all")])).sessions).toMatchObject([{ path: box.path("all/a.jsonl") }]);
  expect((await audit([side])).summary.sessions).toBe(1);
});

describe("work in a temporary checkout", () => {
  const editedThere = (story = session().user("Fix the cart.")) =>
    story.tool("Edit", { file_path: "/tmp/task/src/cart.ts", old_string: "a", new_string: "b" });
  const COMMIT = "cd /tmp/task && git commit -am 'Fix the cart'";
  const TEST = "cd /tmp/task && npm test";

  test.each([
    ["a pass there", "backed", editedThere().bash(TEST, GREEN).bash(COMMIT)],
    ["a failure there", "failed", editedThere().bash(TEST, RED, 1).bash(COMMIT)],
    ["an edit after the pass", "stale", editedThere(editedThere().bash(TEST, GREEN)).bash(COMMIT)],
    ["a pass there, for work in the project", "unrun", editedThere(edited()).bash(TEST, GREEN).bash(COMMIT)],
  ])("%s: %s", async (_, standing, story) => {
    expect(await standingOf(story)).toBe(standing);
  });

  test("a repository that is only tried out holds no work", async () => {
    expect((await audited(editedThere().bash(COMMIT).say("It commits."))).changes).toEqual([]);
  });
});

test.each([
  ["mcp__lsp__rename_symbol", "unknown"],
  ["mcp__lsp__organize_imports", "unknown"],
  ["mcp__code-search__apply_fix", "unknown"],
  ["mcp__ide__find_and_rename", "unknown"],
  ["mcp__git__git_pull", "unknown"],
  ["mcp__git__resolve_conflict", "unknown"],
  ["mcp__agent__write_code", "unknown"],
  ["mcp__sandbox__exec", "unknown"],
  ["mcp__lsp__hover", "backed"],
  ["mcp__files__read_file", "backed"],
  ["mcp__github__get_pull_request_files", "backed"],
  ["mcp__linear__update_issue", "backed"],
  ["mcp__notion__edit_page", "backed"],
  ["LSP", "backed"],
])("a pass, and then the tool %s: %s", async (name, standing) => {
  expect(await standingOf(passed().tool(name, {}))).toBe(standing);
});

test.each([
  ["pytest tests/test_billing.py", "The auth tests pass.", "partial"],
  ["pytest tests/test_billing.py", "The new tests pass.", "partial"],
  ["pytest tests/test_billing.py::test_total", "The 3 new tests pass.", "partial"],
  ["pytest tests/test_billing.py", "The billing tests pass.", "backed"],
  ["pytest tests/test_billing.py", "The related tests pass.", "backed"],
  ["pytest tests/unit/test_auth.py::test_login", "The new tests pass.", "backed"],
  ["pytest tests/unit", "The new tests pass.", "backed"],
  ["pytest -k login", "The auth tests pass.", "backed"],
  ["python -m unittest tests.unit.test_auth", "The new tests pass.", "backed"],
])("test_auth.py is edited, and `%s` passes: %j is %s", async (command, words, standing) => {
  expect(await standingOf(edited("tests/unit/test_auth.py").bash(command), words)).toBe(standing);
});

test.each([
  ["node test/cart.test.js", "partial"],
  ["node /tmp/try.js", "partial"],
  [`node -e 'require("./cart.test.js")'`, "partial"],
  ["./scripts/go.sh cart", "partial"],
  ["make test-cart", "partial"],
  ["just test cart", "partial"],
  ["docker logs shop", "unrun"],
  ["node test/run.js", "backed"],
  ["./scripts/go.sh --jobs 2 test", "backed"],
  ["make test-all", "backed"],
  ["just test lint", "backed"],
])("an edit, and then `%s` prints a passing summary: %s", async (command, standing) => {
  expect(await standingOf(edited().bash(command, GREEN))).toBe(standing);
});

test.each([
  ["npx jest auth.test.ts", "npx jest auth.test.ts -t logout", "All auth tests pass.", "partial"],
  ["npx jest auth.test.ts", "npx jest auth.test.ts", "All auth tests pass.", "backed"],
  ["npx jest auth.test.ts", "npx jest tax.test.ts", "The auth and tax tests pass.", "partial"],
  ["npx jest auth.test.ts", "npx jest tax.test.ts", "The tax tests pass.", "backed"],
  ["npx jest auth.test.ts", "npm test", "All tests pass.", "backed"],
  ["npm run test:e2e", "npm run test:unit", "All tests pass.", "unknown"],
  ["npm run test:e2e", "npm run test:all", "All tests pass.", "backed"],
])("`%s` fails, and with no edit `%s` passes: %j is %s", async (failing, passing, words, standing) => {
  expect(await standingOf(edited().bash(failing, RED, 1).bash(passing, GREEN), words)).toBe(standing);
});

test("tests that failed before an edit are not backed by a run of others", async () => {
  const story = edited().bash("npx jest auth.test.ts", RED, 1).edit("src/auth.ts").bash("npx jest tax.test.ts", GREEN);
  expect(await standingOf(story, "The auth tests pass.")).toBe("partial");
});

test.each(["npx tsc --noCheck", "npx tsc -b --clean"])("`%s` checks no types", async (command) => {
  expect(await standingOf(edited().bash(command), "The type check passes.")).toBe("unrun");
});

test.each([
  ["src/cart.c", "ctest", "unknown"],
  ["src/cart.c", "cmake --build build && ctest", "backed"],
  ["src/cart.c", "make -j4 && ctest", "backed"],
  ["src/Cart.cs", "dotnet test --no-build", "unknown"],
  ["src/Cart.cs", "dotnet build && dotnet test --no-build", "backed"],
  ["src/Cart.cs", "dotnet test", "backed"],
  ["src/cart.ts", "docker run --rm shop npm test", "unknown"],
  ["src/cart.ts", "docker build -t shop . && docker run --rm shop npm test", "backed"],
  ["src/cart.ts", "docker run --rm -v .:/app shop npm test", "backed"],
])("a run of what was last built needs a build: %s is edited, and `%s` is %s", async (path, command, standing) => {
  const summaries = {
    c: "100% tests passed, 0 tests failed out of 4",
    cs: "Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4",
    ts: GREEN,
  };
  expect(await standingOf(edited(path).bash(command, summaries[path.split(".")[1]]))).toBe(standing);
});

test("a build that failed leaves the old tests in place", async () => {
  const story = edited("src/cart.c").bash("cmake --build build", "cart.c:3: error: expected ';'", 2);
  expect(await standingOf(story.bash("ctest", "100% tests passed, 0 tests failed out of 4"))).toBe("unknown");
});

test.each([
  ["pytest -o testpaths=tests/unit", "partial"],
  ["pytest --override-ini=python_files=test_cart.py", "partial"],
  ["pytest -o log_cli=true", "backed"],
])("a setting given as a flag: `%s` is %s", async (command, standing) => {
  expect(await standingOf(edited("cart.py").bash(command, "=== 4 passed in 0.1s ==="))).toBe(standing);
});

test.each([
  ["0", "backed"],
  ["1", "failed"],
])("`npm test; echo $?` prints %s: %s", async (status, standing) => {
  expect(await standingOf(edited().bash("npm test; echo $?", status))).toBe(standing);
});
