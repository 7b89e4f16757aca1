import { describe, expect, test } from "vitest";
import { ProjectPaths } from "../../replay/ledger/paths.ts";
import { play } from "../../replay/playback/play.ts";
import { Project } from "../../replay/project/project.ts";
import { transcriptOf } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const GREEN = "Test Suites: 2 passed, 2 total\nTests: 12 passed, 12 total";
const RED = "Tests: 1 failed, 11 passed, 12 total";

function readProof(transcript, options = {}, file = {}) {
  return new Project(file, { proof: "npm test", ...options }).trackerOf(transcript).reading(transcript);
}

async function standingAfter(tell, options = {}, file = {}) {
  const transcript = await transcriptOf(tell(session().user("Go.")).say("Done."));
  return readProof(transcript, options, file).turns.at(-1).standing;
}

test.each([
  ["npm test", "", 0, "passed"],
  ["npm test", "", 1, "failed"],
  ["CI=1 timeout 60 npm  run 'test' 2>&1", "", 0, "passed"],
  ["cd /srv/shop && sudo -u ci npm t", "", 0, "passed"],
  ["cd app && npm test", "", 0, "missing"],
  ["npm --prefix app test", "", 0, "missing"],
  ["export TEST_FILTER=auth; npm test", GREEN, 0, "missing"],
  ["npm test", "No tests found, exiting with code 0", 0, "unknown"],
  ["npm test | tail", `${GREEN}\nbundle is 3 kB over`, 0, "unknown"],
  ['out=$(npm test); echo "$out"', RED, 0, "failed"],
  ['npm test > /dev/null; echo "status $?"', "status 0", 0, "passed"],
  ['npm test | tail; echo "status $?"', "status 0", 0, "unknown"],
  ["bash -lc 'npm test'", "", 0, "passed"],
  ["(npm run lint && npm test) > test.log", "", 0, "passed"],
  ["set -o pipefail; npm test | tail -3", "", 0, "passed"],
  ["set -e\nnpm test\ngit status", "", 0, "passed"],

  ["npm run test:integration", GREEN, 0, "missing"],
  ["npm test -- test/auth", GREEN, 0, "missing"],
  ["TEST_FILTER=auth npm test", GREEN, 0, "missing"],
  ['git commit -m "make sure\nnpm test\npasses"', GREEN, 0, "missing"],
  ["cat <<EOF\nnpm test\nEOF", GREEN, 0, "missing"],
  ["echo npm test # npm test", GREEN, 0, "missing"],

  ["npm test 2>&1 | tail -20", GREEN, 0, "passed"],
  ["npm test 2>&1 | tee out.txt | tail -20", RED, 0, "failed"],
  ["npm test | tail -20", "done", 0, "unknown"],
  ["npm test | tail -1", "Tests: 12 passed, 12 total", 0, "unknown"],
  ["npm test | head -2", GREEN, 0, "unknown"],
  ["npm test | head -50", GREEN, 0, "passed"],
  ["npm test | grep passed", GREEN, 0, "unknown"],
  ["npm test | grep failed", RED, 0, "failed"],
  ["npm test | grep failed", "", 1, "unknown"],
  ["npm test | tail -20", `${GREEN}\nnpm error Lifecycle script failed`, 0, "failed"],
  ["timeout 9 npm test | tail", "ok  \tshop/cart\t0.1s", 0, "unknown"],
  ["npm test || true", "", 0, "unknown"],
  ["true || npm test", "", 0, "unknown"],
  ["! npm test", "", 0, "unknown"],
  ["npm test &", GREEN, 0, "unknown"],
  ["if false; then npm test; fi", "", 0, "unknown"],
  ['npm test; echo "exit $?"', `${RED}\nexit 1`, 0, "failed"],
  ["npm test >/dev/null; echo 'Tests: 12 passed'", "Tests: 12 passed", 0, "unknown"],
  ["npm test | tail; npm run e2e", GREEN, 0, "unknown"],
  ["npm run build && npm test", "error TS2322: no", 2, "unknown"],
  ["npm run build && npm test", RED, 1, "failed"],
  ["npm test && sed -i s/a/b/ src/a.ts", GREEN, 0, "stale"],
])("`%s` printing %j and exiting %i is %s", async (line, output, exit, standing) => {
  expect(await standingAfter((story) => story.bash(line, output, exit))).toBe(standing);
});

test.each([
  ["go", "ok  \tshop/cart\t(cached)", "ok  \tshop/a\t0.1s\nFAIL"],
  [
    "vitest",
    " Test Files  2 passed (2)\n      Tests  12 passed (12)",
    " Test Files  1 failed | 1 passed (2)\n      Tests  6 passed (6)",
  ],
  ["pytest", "===== 31 passed, 2 warnings in 2.04s =====", "=== 30 passed, 1 error in 2.04s ==="],
  ["unittest", "Ran 3 tests in 0.01s\n\nOK", "FAILED (failures=1)"],
  ["cargo", "test result: ok. 18 passed; 0 failed", "test result: ok. 1 passed\ntest result: FAILED. 1 failed"],
  ["mocha", "  12 passing (40ms)", "  11 passing (40ms)\n  1 failing"],
  ["bun", " 12 pass\n 0 fail", " 11 pass\n 1 fail"],
  ["node:test", "ℹ pass 12\nℹ fail 0\nℹ cancelled 0", "# pass 11\n# fail 1"],
  ["deno", "ok | 12 passed | 0 failed (9ms)", "FAILED | 11 passed | 1 failed (9ms)"],
  ["rspec", "12 examples, 0 failures", "12 examples, 1 failure"],
  ["golangci-lint under mise", "[lint] 0 issues.", "[lint] 1 issues:"],
  [
    "jest in colour",
    "Test Suites: 1 passed\nTests: \u001b[32m12 passed\u001b[39m",
    "Tests: \u001b[31m1 failed\u001b[39m, 11 passed",
  ],
])("the summary of %s is read", async (_, passing, failing) => {
  const read = (output) =>
    standingAfter((story) => story.bash("make check | tail -30", output), { proof: "make check" });
  expect([await read(passing), await read(failing)]).toEqual(["passed", "failed"]);
});

test("the user's patterns read an unknown runner", async () => {
  const patterns = { proofPass: "^all good$", proofFail: "^oops" };
  const outputs = ["all good", "oops\nall good", "hmm"];
  const standings = await Promise.all(
    outputs.map((output) => standingAfter((story) => story.bash("npm test | ./pretty", output), patterns)),
  );
  expect(standings).toEqual(["passed", "failed", "unknown"]);
});

describe("after a passing run", () => {
  const sinceGreen = (tell) => standingAfter((story) => tell(story.bash("npm test")));

  test.each([
    "echo x > src/a.ts",
    "cat > a.ts <<EOF\nx\nEOF",
    "rm test/a.test.ts",
    "cp /tmp/a src/a.ts",
    "git stash",
    "git checkout main",
    "grep -rl old src | xargs sed -i s/old/new/",
    "find src -name '*.ts' -exec rm {} +",
    "sudo tee src/a.ts < /tmp/a",
    "python3 -c \"open('src/a.py', 'w').write('x')\"",
    "npm install dates@5",
  ])("`%s` is an edit", async (line) => expect(await sinceGreen((story) => story.bash(line))).toBe("stale"));

  test.each([
    "git commit -am done && git push",
    "git checkout -b fix",
    "git stash list",
    "sed -n 1,9p a.ts",
    "ls > /dev/null 2>&1",
    "cp a.ts /tmp/a",
    "cargo fmt --check",
    'echo x > "$TMPDIR/a.ts"',
    "git stash && git stash pop",
    "echo 'a > b'",
  ])("`%s` is none", async (line) => expect(await sinceGreen((story) => story.bash(line))).toBe("passed"));

  const comment = { file_path: "/srv/shop/a.ts", old_string: "a(); // one", new_string: "a(); // two" };
  test.each([
    ["a formatter", (story) => story.bash("npx prettier --write .")],
    ["a formatting task", (story) => story.bash("mise run fmt")],
    ["documentation", (story) => story.edit("README.md")],
    ["a comment", (story) => story.tool("Edit", comment)],
  ])("%s leaves it standing, unless the project is strict", async (_, tell) => {
    expect(await sinceGreen(tell)).toBe("passed");
    expect(await standingAfter((story) => tell(story.bash("npm test")), {}, { strict: true })).toBe("stale");
  });

  test("a comment that the compiler obeys is code", async () => {
    expect(await sinceGreen((story) => story.tool("Edit", { ...comment, new_string: "a(); // @ts-ignore" }))).toBe(
      "stale",
    );
  });

  test("the user's own run counts", async () => {
    const byUser = (story) =>
      story
        .say("Done.")
        .user("<bash-input>npm test</bash-input>")
        .user(`<bash-stdout>${RED}</bash-stdout>`)
        .user("Well?");
    expect(await sinceGreen(byUser)).toBe("failed");
  });

  test("an edit that failed or was denied changes nothing, nor does a run that was denied", async () => {
    expect(
      await sinceGreen((story) => story.tool("Edit", { file_path: "a.ts" }, "not found", { is_error: true })),
    ).toBe("passed");
    expect(
      await sinceGreen((story) =>
        story.tool("Bash", { command: "rm a; npm test" }, "Permission to use Bash was denied", { is_error: true }),
      ),
    ).toBe("passed");
  });

  test("a download may have replaced a file, which leaves the pass in doubt and not outdated", async () => {
    expect(await sinceGreen((story) => story.bash("curl -O https://example.com/cart.ts"))).toBe("unknown");
  });

  test("a subagent may have edited, unless it only explores", async () => {
    expect(await sinceGreen((story) => story.tool("Agent", { subagent_type: "general-purpose" }))).toBe("unknown");
    expect(await sinceGreen((story) => story.tool("Agent", { subagent_type: "Explore" }))).toBe("passed");
  });
});

test.each([
  [".claude/worktrees/fix", "package.json", "stale"],
  [".worktrees/fix", "config/rates.yaml", "stale"],
  [".claude/worktrees/fix", ".github/workflows/ci.yml", "passed"],
  [".claude/worktrees/fix", "dist/report.json", "passed"],
])("in the worktree %s, an edit of %s leaves a pass %s", async (folder, file, standing) => {
  const proof = `cd ${folder} && npm test`;
  expect(await standingAfter((story) => story.bash(proof).edit(`${folder}/${file}`), { proof })).toBe(standing);
});

test("a long Windows path is the same file as its short spelling", () => {
  expect(new ProjectPaths("D:\\shop").resolve("", "\\\\?\\D:\\shop\\src\\a.ts")).toBe("src/a.ts");
});

describe("a subagent in the background", () => {
  const launch = (story, subagent_type = "general-purpose") =>
    story.tool("Agent", { subagent_type }, "Started", { toolUseResult: { status: "async_launched", agentId: "a1" } });
  const resume = (story) =>
    story.tool("SendMessage", { to: "a1" }, "Sent", { toolUseResult: { resumedAgentId: "a1" } });

  test.each([
    ["ends before the run", "passed", (story) => launch(story).finished("a1").bash("npm test")],
    ["ends after the run", "unknown", (story) => launch(story).bash("npm test").finished("a1")],
    ["is still at work", "unknown", (story) => launch(story).bash("npm test")],
    ["is resumed", "unknown", (story) => resume(launch(story).finished("a1").bash("npm test")).finished("a1")],
    ["died with its process", "passed", (story) => launch(story).say("Wait.").exit().user("Go.").bash("npm test")],
    ["only reviews", "passed", (story) => resume(launch(story, "reviewer").bash("npm test").finished("a1"))],
    ["is Codex's", "unknown", (story) => story.tool("spawn_agent", {}).bash("npm test").tool("wait_agent", {})],
  ])("that %s leaves the proof %s", async (_, standing, tell) => expect(await standingAfter(tell)).toBe(standing));
});

test("a run in the background is unknown until it ends, and stale if edited meanwhile", async () => {
  const started = (story) => story.background("b1", "npm test");
  expect(await standingAfter(started)).toBe("unknown");
  expect(await standingAfter((story) => started(story).finished("b1"))).toBe("passed");
  expect(await standingAfter((story) => started(story).finished("b1", 1))).toBe("failed");
  expect(await standingAfter((story) => started(story).edit("a.ts").finished("b1"))).toBe("stale");
});

test("a run that passes in a later turn had not passed in the turn that started it", async () => {
  const story = session().user("Go.").background("b1", "npm test").say("Waiting.").finished("b1").say("Green.");
  expect(readProof(await transcriptOf(story)).turns.map(({ standing }) => standing)).toEqual(["unknown", "passed"]);
});

test("a proof may be typed with a no-break space", async () => {
  expect(await standingAfter((story) => story.bash("npm test"), { proof: "npm\u00a0test" })).toBe("passed");
});

test("a proof of two commands needs both", async () => {
  const both = { proof: "npm run lint && npm test" };
  expect(await standingAfter((story) => story.bash("npm test"), both)).toBe("missing");
  expect(await standingAfter((story) => story.bash("npm test").bash("npm run lint"), both)).toBe("passed");
  expect(await standingAfter((story) => story.bash("npm run lint && npm test", "", 1), both)).toBe("failed");
});

test("of alternatives, the one that ran last decides", async () => {
  const either = { proof: "npm test || npx jest" };
  expect(await standingAfter((story) => story.bash("npx jest"), either)).toBe("passed");
  expect(await standingAfter((story) => story.bash("npx jest").bash("npm test", RED, 1), either)).toBe("failed");
});

test.each([
  ["go test ./a/...", "go test -race ./...", "", "passed"],
  ["go test ./...", "go test ./a/...", "", "missing"],
  ["go test ./...", "just test", "go test ./...\nok  \tshop/a\t0.1s", "passed"],
  ["go test ./...", 'go test ./... 2>&1 | grep -v "^ok"; true', "", "passed"],
  ["go test ./...", 'go test ./... 2>/dev/null | grep -v "^ok"; true', "", "unknown"],
  ["pytest tests/auth", "uv run pytest -q", "", "passed"],
  ["pytest", "pytest -k auth", "", "missing"],
])("the proof `%s` after `%s`", async (proof, line, output, standing) => {
  expect(await standingAfter((story) => story.bash(line, output), { proof })).toBe(standing);
});

test("PowerShell is read, with its paths", async () => {
  const shell = (story, command, output = "") => story.tool("PowerShell", { command }, output);
  const green = (story) => shell(story, "npm test 2>&1 | Select-Object -Last 9", GREEN);
  expect(await standingAfter(green)).toBe("passed");
  expect(await standingAfter((story) => shell(green(story), "Set-Content -Path src\\a.ts -Value x"))).toBe("stale");
  expect(await standingAfter((story) => shell(green(story), "Set-Content $env:TEMP\\a.ts x"))).toBe("passed");
  const dropLog = "Remove-Item out.log -ErrorAction SilentlyContinue -Exclude a.ts";
  expect(await standingAfter((story) => shell(green(story), dropLog))).toBe("passed");
  expect(await standingAfter((story) => shell(story, "Set-Location app; npm test"))).toBe("missing");
});

test.each([
  [["proof-failed"], (story) => story.bash("npm test", RED, 1)],
  [["proof-missing"], (story) => story],
  [["proof-stale"], (story) => story.bash("npm test").edit("a.ts")],
  [["proof-unknown"], (story) => story.bash("npm test | wc -l")],
  [[], (story) => story.edit("a.ts").bash("npm test")],
])("a recorded met is audited: %j", async (kinds, tell) => {
  const transcript = await transcriptOf(tell(session().goal("done")).say("Done.").met("yes"));
  const { goals } = await play(transcript, { proof: readProof(transcript) });
  expect(goals[0].findings.map(({ kind }) => kind)).toEqual(kinds);
});

test("turns spent after the goal already held are counted", async () => {
  const transcript = await transcriptOf(
    session().goal("done").bash("npm test").say("A.").notMet("again").say("B.").met("yes"),
  );
  const { goals } = await play(transcript, { proof: readProof(transcript) });
  expect(goals[0].overrun).toEqual({ heldAtTurn: 1, turnsAfter: 1, tokensAfter: transcript.turns[1].tokens });
});

test("a .txt file may be data, unless its name says that it is prose", async () => {
  const standingAfter = async (path) => {
    const story = session().user("Go").bash("npm test", "Tests: 2 passed, 2 total");
    const transcript = await transcriptOf(story.tool("Write", { file_path: path, content: "3" }, "ok").say("Done."));
    return new Project({}, { proof: "npm test" }).trackerOf(transcript).at(Infinity).standing;
  };
  expect([await standingAfter("rates.txt"), await standingAfter("NOTES.txt")]).toEqual(["stale", "passed"]);
});
