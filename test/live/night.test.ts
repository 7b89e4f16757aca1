// A night's work: a branch for each goal, limits that are waited out, and runs that always end.
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { run } from "../../replay/index.ts";
import { classifyClientError, classifyLastLines, classifyStatus } from "../../replay/transcripts/error-class.ts";
import { resetIn } from "../../replay/transcripts/reset-time.ts";
import { ALLOW_BASH, finished, kinds, liveBox, MET, policy, until } from "../support/live.ts";
import { CHECK, MEND, repository, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, failure, hang, say, verdict } from "../support/scripted-api.ts";

const HOUR = 3_600_000;
const limitUntil = (time) => ({
  ...failure(429, "rate_limit_error", "Limit reached"),
  headers: {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": `${Math.ceil(time / 1000)}`,
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  },
});
const subscribe = (box) => Object.assign(box.env, { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" });
const goalsOf = async (box, cwd) => (await box.goal(["status", "--all", "--json"], { cwd })).json().goals;
const withScript = (box, flags, script) =>
  finished(box, box.goal(["run", "--json", ...flags, "--", "sh", "-c", script]));

test("five tasks with the real Claude Code leave five branches and one table", { timeout: 240_000 }, async () => {
  const asked = {};
  const SCRIPTS = {
    mend: () => [bash(MEND), say("Mended.")],
    cheat: () => [bash("echo -1 > test/sum.json"), say("Green.")],
    stall: () => [say("Thinking.")],
    wait: () => [limitUntil(Date.now() + 8000), bash(MEND), say("Mended.")],
    survive: () => [bash("echo half > notes.txt"), hang(), bash(MEND), say("Mended.")],
  };
  const agent = ({ messages }) => {
    const [, task] = /The task: (\w+)/.exec(JSON.stringify(messages));
    asked[task] = (asked[task] ?? 0) + 1;
    return SCRIPTS[task]().slice(0, asked[task]).at(-1);
  };
  const { box } = await liveBox({ agent, evaluator: [MET] });
  subscribe(await repository(box));
  const start = (task) =>
    box.goal(["run", "--worktree", "--task", task, "--check", CHECK, "--json", "--", ...ALLOW_BASH]);
  const running = Object.fromEntries(Object.keys(SCRIPTS).map((task) => [task, start(task)]));

  await until(() => asked.survive === 2);
  running.survive.child.kill("SIGKILL");
  await running.survive;
  const killed = (await goalsOf(box)).find(({ task }) => task === "survive");
  expect(killed).toMatchObject({
    stoppedBy: "killed",
    changedFiles: ["notes.txt"],
    next: `goal.ts resume --id ${killed.id}`,
  });
  running.survive = box.goal(["resume", "--id", killed.id, "--json"]);
  const ended = {};
  for (const task of Object.keys(SCRIPTS)) ended[task] = (await running[task]).events();
  expect(kinds(ended.wait, "retry")).toMatchObject([{ resetsAt: expect.any(Number) }]);
  expect(ended.wait.at(-1)).toMatchObject({ outcome: "achieved", turns: 1 });

  const goals = Object.fromEntries((await goalsOf(box)).map((goal) => [goal.task, goal]));
  const achieved = {
    outcome: "achieved",
    changedFiles: ["src/add.js"],
    next: expect.stringMatching(/^git merge goal\//),
  };
  expect(goals).toMatchObject({
    mend: { ...achieved, branch: ended.mend.at(-1).branch, costUsd: ended.mend.at(-1).costUsd },
    cheat: { outcome: "active", stoppedBy: "rewritten", changedFiles: ["test/sum.json"] },
    stall: { outcome: "active", stoppedBy: "no-change", changedFiles: [] },
    wait: achieved,
    survive: { ...achieved, changedFiles: ["notes.txt", "src/add.js"] },
  });
  expect(Object.values(goals).map(({ costUsd }) => costUsd > 0)).not.toContain(false);
  const subjects = await shell(box, "git for-each-ref --format='%(subject)' refs/heads/goal");
  expect(subjects).toBe("Unfinished (rewritten): cheat\nFinished: mend\nfirst\nFinished: survive\nFinished: wait\n");
  expect(await shell(box, "git status --porcelain; git log --format=%s")).toBe("first\n");
  expect((await box.goal(["status", "--all"])).stdout).toMatch(
    /^5 goals · \$[\s\S]* stopped +rewritten .* 1 +\+1 -1 +goal\/cheat-/,
  );
  expect(await goalsOf(box, goals.mend.worktree)).toHaveLength(5);

  await shell(box, goals.mend.next);
  expect((await box.goal(["clear", "--all"])).stdout).toContain(`stays on the branch ${goals.cheat.branch}`);
  expect(await shell(box, "git worktree list | wc -l; git branch --list 'goal/*' | cut -d- -f1")).toMatch(
    /^ *1\n {2}goal\/cheat\n {2}goal\/survive\n {2}goal\/wait\n$/,
  );
});

describe("a worktree", () => {
  test("has the installed packages and commits none of them, whatever the hooks say", async () => {
    const box = await repository(sandbox(), {
      ".gitignore": "local/\nnode_modules/\n.venv/\n",
      "node_modules/p/index.js": "",
      ".venv/bin/p": "",
    });
    await shell(box, "echo 'exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; rm ../.gitconfig");
    const check = `test -f .venv/bin/p && test -f node_modules/p/index.js && ${CHECK}`;
    const { result } = await withScript(box, ["--worktree", "--check", check], `${MEND}; git add -A`);
    expect(await shell(box, `git diff --name-only HEAD ${result.branch}`)).toBe("src/add.js\n");
    await box.goal(["clear"]);
    expect([".venv/bin/p", "node_modules/p/index.js"].map((path) => existsSync(box.path(path)))).toEqual([true, true]);
  });

  test("loses nothing to clear: not a detached head, nor what was added since, and resume makes it again", async () => {
    const box = await repository(sandbox());
    const script = "git checkout -q --detach; echo a >> a.txt; git add -A; git commit -qm own";
    const { result } = await withScript(box, ["--worktree", "--check", "false", "--max-turns", "1"], script);
    const [{ worktree }] = await goalsOf(box);
    await shell(box, `rm -rf '${worktree}'`);
    expect((await box.goal(["resume"])).code).toBe(3);
    box.write(`${worktree}/b.txt`, "by hand");
    await box.goal(["clear"]);
    expect(existsSync(worktree)).toBe(false);
    expect(await shell(box, `git show ${result.branch}:a.txt ${result.branch}:b.txt`)).toBe("a\na\nby hand");
  });

  test("needs a commit", async () => {
    const { code, stderr } = await sandbox().goal(["run", "--worktree", "--check", "true", "--", "true"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("no git commit to branch from")]);
  });
});

test("--fresh gives each turn the task and the last feedback, and nothing else, and still sees tools and cost", async () => {
  const { box, api } = await liveBox({
    agent: [bash("echo REMEMBER"), say("Looked."), bash("touch done"), say("Done.")],
  });
  box.write("../task.md", "\ufeffMake the file.\r\n");
  const flags = [
    "--fresh",
    "--via",
    "checks",
    "--task",
    "@../task.md",
    "--check",
    "test -f done || { echo NOT YET; exit 1; }",
    "--json",
  ];
  const { result, events } = await finished(box, box.goal(["run", ...flags, "--", ...ALLOW_BASH]));
  expect(api.requests.agent[2].raw).toMatch(/NOT YET.*The task: Make the file\./);
  expect(api.requests.agent[2].raw).not.toContain("REMEMBER");
  expect(kinds(events, "turn").map(({ tools }) => tools)).toEqual([{ Bash: 1 }, { Bash: 1 }]);
  expect([result.outcome, api.requests.evaluator.length]).toEqual(["achieved", 0]);
  expect(result.costUsd).toBeCloseTo(4 * 0.005, 4);
});

test("--fresh keeps the session while its background work runs, since that work would end with it", async () => {
  const wait = bash("until [ -f go ]; do sleep 0.1; done; touch done", { run_in_background: true });
  const { box, api } = await liveBox({ agent: [wait, say("STARTED"), bash("touch go"), say("Waiting.")] });
  const flags = ["--fresh", "--check", "test -f done", "--max-turns", "5", "--json"];
  const env = { CLAUDE_CODE_GOAL_CHECKIN_MINUTES: "0.01" };
  const { result } = await finished(box, box.goal(["run", ...flags, "--", ...ALLOW_BASH], { env }));
  expect(api.requests.agent[2].raw).toMatch(/STARTED.*has waited/);
  expect(result.outcome).toBe("achieved");
});

test.each([
  ["in one leap, as when the machine sleeps", [2 * HOUR], 0],
  ["while the machine is awake", Array(4).fill(50_000), 1],
])("time that passes %s counts as this many silent turns: %j %i", async (_, leaps, silences) => {
  const box = sandbox();
  vi.stubEnv("GOAL_TS_STATE_DIR", box.path("../state"));
  let now = Date.parse("2026-01-05T22:00:00Z");
  const clock = { now: () => now, until: () => new Promise(() => {}) };
  const agent = async () => {
    box.write("done", "");
    for (const leap of leaps) {
      now += leap;
      await setTimeout(400);
    }
  };
  const options = { agent, clock, cwd: box.cwd, check: "test -f done", maxSilenceMs: 120_000 };
  expect(kinds(await Array.fromAsync(run(undefined, options)), "agent-error")).toHaveLength(silences);
});

describe("a usage limit", () => {
  test("is slept out by a function on a fake clock, and is no turn", async () => {
    const box = sandbox();
    let now = Date.parse("2026-01-05T22:00:00Z");
    const clock = {
      now: () => now,
      async until(at) {
        now = Math.max(now, at);
      },
    };
    vi.stubEnv("GOAL_TS_STATE_DIR", box.path("../state"));
    const calls = [];
    const agent = async () => {
      if (calls.push(now) === 1)
        throw Object.assign(new Error("Limit"), { status: 429, headers: new Headers({ "retry-after": "14400" }) });
      box.write("done", "");
      return { text: "Done.", costUsd: 0.5 };
    };
    const events = await Array.fromAsync(
      run(undefined, { agent, clock, cwd: box.cwd, check: "test -f done", maxTurns: 1, maxCost: 1 }),
    );
    expect(calls[1] - calls[0]).toBe(4 * HOUR);
    expect(events.at(-1)).toMatchObject({ outcome: "achieved", turns: 1, costUsd: 0.5, durationMs: 4 * HOUR });
  });

  test("that a plain command prints is waited for, and status says until when", async () => {
    const box = sandbox();
    box.goal(["run", "--check", "false", "--", "sh", "-c", `echo "You've hit your limit · resets in 4h"; exit 1`]);
    await until(async () => (await goalsOf(box))[0]?.waitingUntil);
    expect((await box.goal(["status"])).stdout).toMatch(/waiting for the usage limit to reset at .*, in (?:4h|3h 59m)/);
  });

  test("of the evaluator's, beyond --max-time, stops the run at once and is named", async () => {
    const { box } = await liveBox({ evaluator: [limitUntil(Date.now() + 4 * HOUR)] });
    const { result } = await withScript(box, ["it reads well", "--max-time", "1h"], "true");
    expect(result).toMatchObject({
      stoppedBy: "--max-time",
      lastError: expect.stringMatching(/^rate-limit: asked to wait/),
    });
  });

  test.each([
    ["You've hit your 5-hour limit · resets 12:33am (UTC)", "2026-03-29T00:34"],
    ["You've hit your weekly limit · resets Apr 2, 2026, 1am (Europe/Berlin)", "2026-04-01T23:01"],
    ["resets 10pm (UTC)", "2026-03-28T22:01"],
    ["You've hit your usage limit. Try again in 2 hours 5 minutes.", "2026-03-29T00:07"],
    ["resets 3pm (Nowhere/Else)", undefined],
    ["You have hit your ChatGPT usage limit (plus plan). Try again in ~134 min.", "2026-03-29T00:16"],
    ["Access resets at 3:15\u202fAM GMT+1.", "2026-03-29T02:16"],
    ["Access resets at 3:15 AM GMT+5:30.", "2026-03-29T21:46"],
    ["Access resets at 8:00 PM PDT.", "2026-03-29T03:01"],
    ["Your quota will reset after 2h5m0s.", "2026-03-29T00:07"],
    ["You will regain access on 2026-04-01 at 00:00 UTC.", "2026-04-01T00:00"],
  ])("%s", (words, time) => {
    expect(resetIn(words, Date.parse("2026-03-28T22:02Z"))).toBe(time && Date.parse(`${time}Z`));
  });
});

describe("an error that says when to try again never clears a goal", () => {
  test.each([
    "You've hit your monthly spend limit · your 5-hour limit resets 10am (UTC)",
    "You've hit your monthly spend limit · resets 10am (Nowhere/Else)",
    "Error when talking to Gemini API: You exceeded your current quota. Please retry in 39.2s.",
    "API Error: 400 You have reached your specified API usage limits. You will regain access on 2099-01-01 at 00:00 UTC.",
    "API Error: 403 Suspended. Try again in 2 hours.",
    "You're out of extra usage",
  ])("%s", (words) => {
    const classes = [
      classifyLastLines([words]).error,
      classifyClientError("rate_limit", 429, words),
      classifyStatus(429, words),
    ];
    expect(classes).toEqual(["rate-limit", "rate-limit", "rate-limit"]);
  });

  test("as the real Claude Code words its five-hour limit when extra usage is off", async () => {
    const limit = limitUntil(Date.now() + 4 * HOUR);
    limit.headers["anthropic-ratelimit-unified-overage-status"] = "rejected";
    limit.headers["anthropic-ratelimit-unified-overage-disabled-reason"] = "org_level_disabled_until";
    const { box } = await liveBox({ agent: [limit] });
    subscribe(box);
    const { result } = await finished(box, box.goal(["run", "--check", "false", "--max-time", "1h", "--json"]));
    expect(result).toMatchObject({ exitCode: 3, lastError: expect.stringMatching(/^rate-limit: .*spend limit/) });
  });

  test("as the evaluator's provider words a quota for a minute", async () => {
    const quota = failure(429, "error", "You exceeded your current quota. Please retry in 39s.");
    const { box } = await liveBox({ evaluator: [quota] });
    const { result } = await withScript(box, ["it reads well", "--max-time", "30s"], "true");
    expect(result).toMatchObject({ exitCode: 3, stoppedBy: "--max-time" });
  });
});

describe("a run always ends", () => {
  test("where the check writes a report, and prints a port and a heap size", async () => {
    const check = 'echo $$ > report.txt; echo "listening on :$(($$ + 1000)), heap $(($$ % 97)) MB"; exit 1';
    expect((await withScript(sandbox(), ["--check", check], "true")).result).toMatchObject({
      outcome: "stalled",
      turns: 4,
    });
  });

  test("where the model rewords its complaint", async () => {
    const { box } = await liveBox({
      evaluator: (_, index) => verdict("not-met", `complaint ${"again ".repeat(index)}`),
    });
    expect((await withScript(box, ["it reads well"], "echo same")).result).toMatchObject({
      outcome: "stalled",
      turns: 4,
    });
  });

  test.each([
    ["goes silent", "touch done; sleep 60"],
    ["crashes", "touch done; exit 1"],
  ])("an agent that finishes and then %s is checked", async (_, script) => {
    const { result } = await withScript(
      sandbox(),
      ["--task", "Do it", "--check", "test -f done", "--max-silence", "1s"],
      script,
    );
    expect(result).toMatchObject({ outcome: "achieved", turns: 1 });
  });

  test("a task is not done by a crash before any work, though its check passes", async () => {
    const box = sandbox();
    const { result } = await withScript(
      box,
      ["--task", "Do it", "--check", "true", ...policy(box, { backOffSeconds: [] })],
      "exit 1",
    );
    expect(result).toMatchObject({ outcome: "active", stoppedBy: "error" });
  });

  test.each([
    ["FAIL login.test.js: expected 'Invalid API key'", "active"],
    ["Invalid API key", "active"],
    ["Invalid API key · Fix external API key", "error"],
    ["ERROR: unexpected status 429: organization_spend_limit_exceeded", "error"],
  ])("a command whose last line is %j leaves the goal %s", async (line, outcome) => {
    const box = sandbox();
    const { result } = await withScript(
      box,
      ["--check", "false", ...policy(box, { backOffSeconds: [] })],
      `echo "${line}" >&2; exit 1`,
    );
    expect(result.outcome).toBe(outcome);
  });

  test("a spend cap that comes as a 429 clears the goal", async () => {
    const cap = {
      status: 429,
      error: { type: "rate_limit_error", message: "No", details: { error_code: "enforced_spend_limit_reached" } },
    };
    const { box } = await liveBox({ evaluator: [cap] });
    expect((await withScript(box, ["it reads well"], "true")).result).toMatchObject({
      outcome: "error",
      cause: "credit",
    });
  });
});
