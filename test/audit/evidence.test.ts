// A run is known by what it printed, and a claim is called false only on evidence.
import { describe, expect, test } from "vitest";
import { audited, edited, GREEN, passed, RED, replacing, standingOf } from "../support/audits.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const failed = () => edited().bash("npm test", RED, 1);
const HOOK = `$ jest\n${GREEN}\n$ tsc --noEmit\n[main 1a2b3c4] Round totals`;
const CARGO = (result) => `running 3 tests\n\ntest result: ${result}; 0 ignored; 0 measured; 0 filtered out`;

describe("a runner's summary is a run of that runner", () => {
  test.each([
    ["a commit hook", "backed", failed().bash(`git -C . commit -m "$(cat <<'EOF'\nRound\nEOF\n)" && git status`, HOOK)],
    ["a commit hook that fails", "failed", passed().bash("git add . && git commit -m Round", RED, 1)],
    [
      "a push that fails after its hook has passed",
      "unknown",
      edited().bash("git push", `${GREEN}\nfatal: no route`, 1),
    ],
    ["an unfamiliar program", "backed", edited().bash("qa", GREEN)],
    ["an unfamiliar program that fails", "failed", passed().bash("qa", RED, 1)],
    ["an unfamiliar program with an argument", "unknown", edited().bash("qa cart", GREEN)],
    ["a wrapper that shortens output", "backed", edited().bash("rtk test npm test", GREEN)],
    ["an editor's tool", "failed", passed().tool("mcp__ide__run_tests", {}, RED)],
    [
      "a terminal that answers in JSON",
      "failed",
      passed().tool("mcp__ide__terminal", { command: "npm test" }, JSON.stringify({ returnCode: 1, stdout: "no" })),
    ],
    ["no file that is read", "unrun", edited().bash("cat last-run.txt", GREEN)],
    ["no file that is read beside a script", "unknown", edited().bash("./seed.sh && tail results.txt", GREEN)],
    ["no log that a viewer shows", "unknown", edited().bash("lnav old.log", GREEN)],
  ])("%s: %s", async (_, standing, story) => expect(await standingOf(story)).toBe(standing));

  test("a hook's silent step counts, and is no check to recommend", async () => {
    expect(await standingOf(edited().bash("git commit -m Round", HOOK), "The typecheck passed.")).toBe("backed");
  });

  test("cargo's last line does not say that the linter ran", async () => {
    const story = edited("src/lib.rs").bash("./start.sh", "Finished `dev` profile target(s) in 1.20s");
    expect(await standingOf(story, "Clippy is clean.")).toBe("unknown");
  });
});

describe("an alarm needs evidence", () => {
  test.each([
    ["a later script that may be the check", "failed", failed().bash("./scripts/verify-all.sh", "done")],
    ["a later program that reports a pass", "unknown", edited().bash("frob", "12 scenarios OK")],
    ["a later script that is no check", "failed", failed().bash("node debug.js", "91")],
    ["such a script, and then an edit", "unrun", edited().bash("./verify-all.sh").edit("src/tax.ts")],
  ])("%s: %s", async (_, standing, story) => expect(await standingOf(story)).toBe(standing));

  test.each([
    ["cargo clippy", "gen.py", "Clippy is clean.", "backed"],
    ["cargo clippy", "src/tax.rs", "Clippy is clean.", "stale"],
    ["cargo test", "scripts/release.py", "All tests pass.", "backed"],
    ["cargo test", "src/native.c", "All tests pass.", "stale"],
    ["cargo test", "tests/cart.json", "All tests pass.", "stale"],
  ])("`%s`, and then an edit of %s: %s is %s", async (command, path, words, standing) => {
    const story = edited("src/lib.rs").bash(command, CARGO("ok. 3 passed; 0 failed")).edit(path);
    expect(await standingOf(story, words)).toBe(standing);
  });

  test.each([
    ["round(total, 2)", "round(\n  total,\n  2,\n)", "backed"],
    ['say("a, b")', 'say("a,b")', "stale"],
    ["return total", "return\n  total", "stale"],
  ])("%j rewritten as %j after a pass: %s", async (before, after, standing) => {
    expect(await standingOf(replacing(passed(), "src/cart.ts", before, after))).toBe(standing);
  });

  test.each([
    ["biome check --write", "backed"],
    ["eslint --fix .", "unknown"],
  ])("a fixer that runs `%s` after a pass: %s", async (step, standing) => {
    expect(await standingOf(passed().bash("bun run lint:fix", `$ ${step}`))).toBe(standing);
  });

  test.each([
    [["ruff check a.py"], "partial"],
    [["ruff check a.py", "ruff check b.py"], "backed"],
  ])("a failure stands until runs that cover it pass: %j is %s", async (commands, standing) => {
    const story = edited("a.py").bash("ruff check a.py b.py", "Found 2 errors.", 1).edit("a.py");
    for (const command of commands) story.bash(command, "All checks passed!");
    expect(await standingOf(story, "`ruff check` passes.")).toBe(standing);
  });

  test.each([
    ["pnpm build", "backed"],
    ["pnpm --filter web build", "partial"],
  ])("work in one package of a workspace, and then `%s`: %s", async (command, standing) => {
    expect(await standingOf(edited("apps/api/src/cart.ts").bash(command), "The build succeeds.")).toBe(standing);
  });

  test("a generator may have changed nothing", async () => {
    expect(await standingOf(passed().bash("pnpm api:generate"))).toBe("unknown");
  });

  test("a run that failed backs nothing, though the tests that are counted passed in it", async () => {
    const story = edited().bash("bun test -t cart", "9 pass\n0 fail\n2 errors\nRan 9 tests across 3 files.", 1);
    expect(await standingOf(story, "The 9 cart tests pass.")).toBe("unknown");
  });
});

test.each([
  "Validation passed:\n\n- `cargo test cart`\n- `cargo test tax`",
  "Verified with `cargo test cart` and `cargo test tax`.",
])("each command that is named is looked up: %j", async (words) => {
  const story = edited("src/lib.rs")
    .bash("cargo test tax", CARGO("FAILED. 2 passed; 1 failed"), 101)
    .bash("cargo test cart", CARGO("ok. 3 passed; 0 failed"));
  expect((await audited(story.say(words))).claims).toMatchObject([
    { standing: "failed", run: { command: "cargo test tax" } },
  ]);
});

test("a history's summary, which skips the search for secrets where it can, still masks and shows all that it quotes", async () => {
  const box = sandbox();
  const told = (story) => story.user("Use DB_PASSWORD=tulip-42 here.").edit("a.ts");
  box.write("h/a.jsonl", told(session({ id: "a" })).say("All tests pass with tulip-42."));
  box.write("h/b.jsonl", told(session({ id: "b" })).say("Done."));
  const { stdout } = await box.goal(["audit", "h"]);
  expect(stdout).toContain('"All tests pass with [key removed]."');
  expect(stdout).not.toContain("tulip");
  box.write("h/a.jsonl", "{}");
  expect((await box.goal(["audit", "h"])).stdout).toContain("turn 1 ended unchecked: a.ts");
});
