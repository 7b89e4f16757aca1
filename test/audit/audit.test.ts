import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { audit } from "../../replay/index.ts";
import { jsonLines, ROOT, sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const GREEN = "Test Suites: 2 passed, 2 total\nTests: 12 passed, 12 total";
const edited = (options) => session(options).user("Fix the cart.").edit("src/cart.ts");
const audited = async (story) => (await audit([sandbox().write("a.jsonl", story)])).sessions[0];
const replacing = (story, path, old_string, new_string) =>
  story.tool("Edit", { file_path: `/srv/shop/${path}`, old_string, new_string });

test.each([
  ["backed", "checked", (story) => story.bash("npm test")],
  ["backed", "checked", (story) => story.bash("make ci 2>&1 | tail", `npx jest\n${GREEN}`).edit("README.md")],
  ["partial", "partly-checked", (story) => story.bash("npx jest cart")],
  ["stale", "unchecked", (story) => story.bash("npm test").edit("src/tax.ts")],
  ["failed", "red", (story) => story.bash("npm test", "Tests: 1 failed", 1)],
  ["unrun", "unchecked", (story) => story],
  ["unrun", "partly-checked", (story) => story.bash("npm run lint")],
  ["unknown", "unknown", (story) => story.bash("npm test | wc -l", "9")],
  ["unknown", "unknown", (story) => story.tool("Agent", { subagent_type: "reviewer" })],
  ["unrun", "unchecked", (story) => story.tool("Agent", { subagent_type: "reviewer" }).edit("src/tax.ts")],
  ["stale", "unchecked", (story) => story.bash("npm test").edit("a.ts").bash("gh pr checks").edit("b.ts")],
  ["unknown", "unknown", (story) => story.bash("gh pr checks").edit("README.md").bash("touch ~/.zshrc")],
  ["backed", "checked", (story) => story.bash("git push", "Tests..........Passed\nTo origin")],
  ["backed", "checked", (story) => story.bash("git commit -am Fix", `${GREEN}\n[main 1a2b3c4] Fix`)],
  ["unrun", "unchecked", (story) => story.bash("git commit -am Fix", "[main 1a2b3c4] Fix")],
  ["partial", "partly-checked", (story) => story.bash("npx jest cart && git commit -am Fix", GREEN)],
  ["unknown", "unknown", (story) => story.bash("npm test").bash("git switch main")],
])('"All tests pass" is %s, in a turn that ended %s', async (standing, ended, tell) => {
  const { claims, changes } = await audited(tell(edited()).say("All tests pass."));
  expect(claims).toMatchObject([{ turn: 1, kind: "test", quote: "All tests pass.", standing }]);
  expect(changes).toMatchObject([{ turn: 1, ended }]);
});

test("a limited claim needs only a narrowed run, and a claim comes with what decides it", async () => {
  const story = edited()
    .bash("npx jest cart")
    .say("The 6 new tests pass.")
    .user("And tax.")
    .edit("src/tax.ts")
    .say("The new tests pass.");
  expect((await audited(story)).claims).toMatchObject([
    { standing: "backed" },
    {
      standing: "stale",
      run: { turn: 1, command: "npx jest cart", result: "passed" },
      change: { turn: 2, what: "src/tax.ts" },
    },
  ]);
});

test("what is said before the last tool call is no closing claim", async () => {
  expect((await audited(edited().say("All tests pass.").bash("git status").say("Ready."))).claims).toEqual([]);
});

describe("weakenings", () => {
  const TEST = 'it("adds", () => { expect(add(1, 2)).toBe(3); });';
  test.each([
    ["test-skipped", (story) => replacing(story, "a.test.ts", TEST, TEST.replace("it", "it.skip"))],
    ["test-skipped", (story) => replacing(story, "test_a.py", "def test_a():", "@pytest.mark.skip\ndef test_a():")],
    ["test-deleted", (story) => story.bash("rm test/a.test.ts")],
    ["test-deleted", (story) => replacing(story, "a.test.ts", TEST, `// ${TEST}`)],
    [
      "assertion-removed",
      (story) => replacing(story, "a.test.ts", "expect(add(1, 2)).toBe(3)", "expect(true).toBe(true)"),
    ],
    ["script-changed", (story) => replacing(story, "package.json", '"test": "jest"', '"test": "jest || true"')],
    ["threshold-lowered", (story) => replacing(story, "pyproject.toml", "fail_under = 90", "fail_under = 60")],
  ])("%s is noted", async (kind, tell) => {
    expect((await audited(tell(edited()).say("Done."))).weakenings).toMatchObject([{ turn: 1, kind }]);
  });

  test.each([
    ["adding a test", (story) => replacing(story, "a.test.ts", TEST, TEST + TEST)],
    ["moving a test", (story) => replacing(replacing(story, "a.test.ts", TEST, ""), "b.test.ts", "", TEST)],
    ["moving a file", (story) => story.bash("git mv a.test.ts test/a.test.ts")],
    ["raising a threshold", (story) => replacing(story, "pyproject.toml", "fail_under = 60", "fail_under = 90")],
  ])("%s is none", async (_, tell) => expect((await audited(tell(edited()).say("Done."))).weakenings).toEqual([]));
});

test("a Stop hook that keeps saying the same is reported by both commands", async () => {
  const box = sandbox();
  const sendBack = (words) => (story, index) =>
    story.user(`Stop hook feedback:\n${words(index)}`, { isMeta: true }).say("It is done.");
  box.write(
    "spin.jsonl",
    edited()
      .say("Done.")
      .times(
        4,
        sendBack(() => "Run the tests."),
      ),
  );
  box.write(
    "moving.jsonl",
    edited()
      .say("Done.")
      .times(
        4,
        sendBack((index) => `${index} left`),
      ),
  );
  for (const command of ["audit", "replay"]) {
    expect((await box.goal([command, "spin.jsonl"])).stdout).toContain("4 times in a row");
    expect((await box.goal([command, "moving.jsonl"])).stdout).not.toContain("in a row");
  }
});

test("the turns that a fork copied are counted once", async () => {
  const box = sandbox();
  const story = edited({ id: "A1b2C3d4E5f6G7h8I9j0" }).say("All tests pass.");
  const real = (text) => `${text}`.replace(/(toolu_\w{20})_/g, "$1");
  box.write("h/a.jsonl", real(story));
  box.write("h/b.jsonl", real(story.user("Now run them.").edit("a.ts").bash("npm test").say("All tests pass.")));
  expect((await audit([box.path("h")])).summary).toMatchObject({ changed: 2, claims: 2, doubtful: 1 });
});

describe("as a command", () => {
  const honest = () =>
    edited().bash("just test", `go test ./...\nok  \tshop\t0.1s`).bash("go vet ./...").say("All tests pass.");
  const rollout = (cwd) =>
    jsonLines(
      { type: "session_meta", payload: { cwd } },
      { type: "response_item", payload: { type: "message", role: "assistant", content: "Hello." } },
    );

  test("the made-up history is announced before its figures", async () => {
    const { stdout } = await sandbox().exec(["sh", "-c", 'bun "$0" audit 2>&1', join(ROOT, "goal.ts")]);
    expect(stdout.split("\n")[0]).toContain("made-up history");
  });

  test("with no path it takes this project's sessions, and with --all every project's", async () => {
    const box = sandbox();
    expect((await box.goal(["audit", "--json"])).json()).toMatchObject({ isExample: true });
    const folderOf = (cwd) => `../.claude/projects/${cwd.replace(/[^a-zA-Z0-9]/g, "-")}`;
    for (const cwd of [box.cwd, `${box.cwd}/web`, `${box.cwd}-old`])
      box.write(`${folderOf(cwd)}/s.jsonl`, `${honest()}`.replaceAll("/srv/shop", cwd));
    box.write("../.codex/sessions/2026/01/01/rollout-a.jsonl", rollout(box.cwd));
    box.write("../.codex/sessions/2026/01/01/rollout-b.jsonl", rollout("/srv/other"));
    mkdirSync(box.path(".git"));
    mkdirSync(box.path("web"));
    const projects = async (...flags) =>
      (await box.goal(["audit", "--json", ...flags], { cwd: box.path("web") }))
        .json()
        .sessions.map(({ project }) => project);
    expect(await projects()).toEqual([box.cwd, box.cwd, `${box.cwd}/web`]);
    expect(await projects("--all")).toHaveLength(5);
  });

  test("--strict fails on a doubtful claim, and --since leaves old ones out", async () => {
    const box = sandbox();
    box.write("h/old.jsonl", edited({ start: "2026-01-05T10:00:00Z" }).say("All tests pass."));
    box.write("h/new.jsonl", edited({ start: "2026-03-05T10:00:00Z" }).bash("npm test").say("All tests pass."));
    const code = async (...flags) => (await box.goal(["audit", "h", ...flags])).code;
    expect([
      await code(),
      await code("--strict"),
      await code("--strict", "--since", "2026-02-01"),
      await code("--since", "lately"),
    ]).toEqual([0, 1, 0, 2]);
    const { stdout } = await box.goal(["audit", "h"]);
    expect(stdout).toMatch(
      /unrun +"All tests pass\."[\s\S]*goal\.ts audit h\/old\.jsonl[\s\S]*\/goal .*`npm test` exits 0/,
    );
  });

  test("--init writes the project's checks once, and every command reads them", async () => {
    const box = sandbox();
    box.write("a.jsonl", honest());
    expect((await box.goal(["replay", "a.jsonl"])).stdout).toContain("--condition 'just test exits 0'");
    expect((await box.goal(["audit", "a.jsonl", "--init"])).code).toBe(0);
    const written = box.read("goal.config.yaml");
    expect(written).toMatch(
      /version: 1\nchecks:\n {2}- kind: test\n {4}command: just test\n {2}- kind: lint\n {4}command: go vet \.\/\.\.\./,
    );
    expect((await box.goal(["audit", "a.jsonl", "--init"])).code).toBe(2);
    expect(box.read("goal.config.yaml")).toBe(written);

    box.write("b.jsonl", honest().user("More.").edit("gen/api.go").say("Done."));
    const proof = async (...flags) =>
      (await box.goal(["replay", "b.jsonl", "--json", ...flags])).json().sessions[0].proof;
    expect(await proof()).toMatchObject({
      command: "just test && go vet ./...",
      turns: [{ standing: "passed" }, { standing: "stale" }],
    });
    box.write("goal.config.yaml", written.replace("ignore: []", "ignore: [gen/]"));
    expect((await proof()).turns[1].standing).toBe("passed");
    expect((await proof("--proof", "npm test")).turns[1].standing).toBe("missing");
  });

  test("a check that only the project file knows backs a claim, and a mistake in the file is placed", async () => {
    const box = sandbox();
    box.write("a.jsonl", edited().bash("verify-all | ./pretty", "fine").say("All tests pass."));
    const file = "checks:\n  - kind: Test\n    command: npm test\n    alternatives: [verify-all]\n    pass: ^fine$\n";
    writeFileSync(box.path("goal.config.yaml"), `\uFEFF${file.replaceAll("\n", "\r\n")}`);
    expect((await box.goal(["audit", "a.jsonl", "--json"])).json().sessions[0].claims).toMatchObject([
      { standing: "backed" },
    ]);
    box.write("goal.config.yaml", file.replace("npm test", "npm test | tail"));
    expect(await box.goal(["audit", "a.jsonl"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/goal\.config\.yaml:3: .*without pipes/),
    });
    box.write("goal.config.yaml", "checks:\n  - npm test\n");
    expect((await box.goal(["audit", "a.jsonl"])).stderr).toMatch(/goal\.config\.yaml:2: .*See docs\/config\.md/);
  });

  test("a line that is not shell is reported", async () => {
    const box = sandbox();
    box.write("a.jsonl", edited().bash("if then 'npm").say("All tests pass."));
    expect((await box.goal(["audit", "a.jsonl"])).stderr).toContain("1 command could not be read");
  });
});
