// `run`, `status`, `clear` and `resume`, with small shell agents.
import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLEAR_WORDS } from "../../goal.ts";
import { finished, kinds, liveBox, MET, NOT_MET, policy, run, sentTo, until } from "../support/live.ts";
import { isAlive, jsonLines, sandbox } from "../support/sandbox.ts";
import { FAILURES, hang, say } from "../support/scripted-api.ts";

const shell = (script) => ["sh", "-c", script];
const ECHO = shell("cat >> prompts; echo 12 passed");
const SLEEPER = shell("echo $$ > group; sleep 600 & echo $! >> pids; wait");
const started = (box, count = 1) =>
  until(() => existsSync(box.path("pids")) && box.read("pids").split("\n").length > count);

describe("any other agent", () => {
  test("gets the prompt on standard input, and the run says what bounds it", async () => {
    const { box } = await liveBox({ evaluator: [NOT_MET, MET] });
    const { code, stderr } = await run(box, [], ECHO);
    expect(code).toBe(0);
    expect(box.read("prompts")).toMatch(/The goal: the tests pass.*3 tests fail/s);
    expect(stderr).toContain("bounded by --max-turns 20");
  });

  test("gets it as one argument for {prompt}, where it stays text", async () => {
    const { box } = await liveBox({ evaluator: [MET] });
    await box.goal([
      "run",
      "$(touch hacked); `touch hacked`",
      "--",
      "sh",
      "-c",
      'printf %s "$1" > got',
      "sh",
      "{prompt}",
    ]);
    expect(box.read("got")).toContain("$(touch hacked)");
    expect(existsSync(box.path("hacked"))).toBe(false);
  });

  test("F3: one that keeps failing is retried a bounded number of times", async () => {
    const { box } = await liveBox({});
    const { code, events } = await run(box, policy(box, { backOffSeconds: [0, 0] }), shell("echo broken >&2; exit 7"));
    expect(code).toBe(3);
    expect(kinds(events, "agent-error").map(({ message }) => message)).toEqual(Array(3).fill("sh exited 7: broken"));
  });

  test("is nudged when its last task ends and it stays idle", async () => {
    const { box } = await liveBox({ evaluator: [MET] });
    const turn = (...events) =>
      jsonLines({ type: "system", subtype: "init" }, ...events, { type: "result", num_turns: 1 });
    const tasks = (...list) => ({ type: "system", subtype: "background_tasks_changed", tasks: list });
    box.write("first", turn(tasks({ task_id: "b1", task_type: "local_bash" })) + jsonLines(tasks()));
    box.write("second", turn());
    const forgetful = shell("read -r _; cat first; read -r prompt; echo $prompt > nudge; cat second; read -r _");
    const { events, code } = await run(
      box,
      ["--agent", "claude", "--facts", "off", ...policy(box, { nudgeSeconds: 0.1 })],
      forgetful,
    );
    expect([code, kinds(events, "deferral", "nudge", "verdict").map(({ type }) => type)]).toEqual([
      0,
      ["deferral", "nudge", "verdict"],
    ]);
    expect(box.read("nudge")).toContain("nothing left to wait for");
  });
});

describe("the evaluator's errors", () => {
  test("an outage is retried without another turn", async () => {
    const { box } = await liveBox({ evaluator: [...Array(3).fill(FAILURES.overloaded), MET] });
    const { result } = await run(box, policy(box, { backOffSeconds: [0.05] }), ECHO);
    expect(result).toMatchObject({ outcome: "achieved", turns: 1 });
  });

  test("an unreadable verdict is never 'not met': the run stops with the goal set, saying why", async () => {
    const { box } = await liveBox({ evaluator: [say("Probably fine.")] });
    const { result, events, code } = await run(box, policy(box, { backOffSeconds: [0] }), ECHO);
    expect({ code, ...result }).toMatchObject({
      code: 3,
      outcome: "active",
      stoppedBy: "error",
      turns: 1,
      evaluations: 0,
    });
    expect(kinds(events, "evaluator-error")).toMatchObject([{ error: "unreadable" }, { error: "unreadable" }]);
  });

  test("F1, F2: failed authentication clears the goal, unless a host manages the credentials", async () => {
    const { box } = await liveBox({ evaluator: [FAILURES.auth] });
    expect((await run(box, [], ECHO)).code).toBe(4);
    expect((await run(box, policy(box, { hostManagedAuth: true, backOffSeconds: [] }), ECHO)).code).toBe(3);
  });
});

describe("limits and --check", () => {
  test("--max-turns stops after that turn's verdict", async () => {
    const { box } = await liveBox({ evaluator: [NOT_MET] });
    expect((await run(box, ["--max-turns", "4"], ECHO)).result).toMatchObject({
      exitCode: 3,
      stoppedBy: "--max-turns",
      turns: 4,
      evaluations: 4,
    });
  });

  test("--max-time ends a turn, and the processes that it started", async () => {
    const { box } = await liveBox({});
    expect((await run(box, ["--max-time", "1s"], SLEEPER)).result).toMatchObject({
      exitCode: 3,
      stoppedBy: "--max-time",
    });
    expect(isAlive(box.read("pids"))).toBe(false);
  });

  test("--max-time ends an evaluation too", async () => {
    const { box } = await liveBox({ evaluator: [hang] });
    expect((await run(box, ["--max-time", "1s"], ECHO)).result.stoppedBy).toBe("--max-time");
  });

  test("while the check fails its output is the feedback, and no model is asked", async () => {
    const { box, api } = await liveBox({ evaluator: [MET] });
    const check = "[ $(grep -c '^The goal:' prompts) = 3 ] && echo 12 passed || { echo two are red; exit 5; }";
    const { result } = await run(box, ["--check", check], ECHO);
    expect(result).toMatchObject({ outcome: "achieved", turns: 3 });
    expect(api.requests.evaluator).toHaveLength(1);
    expect(box.read("prompts")).toMatch(/exited 5:\ntwo are red/);
    expect(sentTo(api.requests.evaluator)).toContain('<result exit=\\"0\\">12 passed');
  });

  test("the recording is material for tune and test, and holds no key", async () => {
    const { box } = await liveBox({ evaluator: [MET] });
    const { result } = await run(
      box,
      ["--check", "test -f b"],
      shell("echo $ANTHROPIC_API_KEY; [ -f a ] && touch b; touch a"),
    );
    expect(box.read(result.recording)).toContain("[key removed]");
    expect(box.read(result.recording)).not.toContain(box.env.ANTHROPIC_API_KEY);
    const tuned = await box.goal([
      "tune",
      result.recording,
      "--condition",
      "b exists",
      "--proof",
      "test -f b",
      "--json",
    ]);
    expect(tuned.json().sessions[0]).toMatchObject({ truth: { turn: 2 }, stops: [{ turn: 1, timing: "early" }] });
    await box.goal(["draft", result.recording]);
    expect((await box.goal(["test", "--json"])).json().suites[0].correct).toMatchObject({ count: 1, of: 2 });
  });
});

describe("from another terminal", () => {
  test("S3: status shows a run as it goes, and the achieved goal afterwards", async () => {
    const { box } = await liveBox({ evaluator: [NOT_MET, MET] });
    expect((await box.goal(["status"])).stdout).toContain("No goal is set");
    const agent = shell("if [ -f once ]; then echo >> pids; until [ -f go ]; do sleep 0.05; done; fi; touch once");
    const running = box.goal(["run", "the tests pass", "--", ...agent]);
    await started(box);
    const status = async () => (await box.goal(["status", "--json"])).json().goals;
    expect(await status()).toMatchObject([
      { condition: "the tests pass", running: true, evaluations: 1, tokens: 1050, reason: "3 tests fail" },
    ]);
    expect((await box.goal(["resume"])).stderr).toContain("being run by another process");
    box.write("go", "");
    await running;
    expect(await status()).toMatchObject([{ outcome: "achieved", running: false, evaluations: 2 }]);
    expect(readdirSync(box.cwd).sort()).toEqual(["go", "once", "pids"]);
  });

  test("S4: clear ends the run and its processes, and the goal stays ended", async () => {
    const { box } = await liveBox({});
    const running = box.goal(["run", "the tests pass", "--json", "--", ...SLEEPER]);
    await started(box);
    expect((await box.goal(["clear"])).stdout).toBe("Goal cleared: the tests pass\n");
    expect(await finished(box, running)).toMatchObject({ code: 130, result: { outcome: "cleared" } });
    expect(isAlive(box.read("pids"))).toBe(false);
    expect((await box.goal(["resume"])).code).toBe(2);
  });

  test.each(CLEAR_WORDS)("S4: %s clears, as a command or as run's whole argument, in any letter case", async (word) => {
    const box = sandbox();
    for (const args of [[word.toUpperCase()], ["run", word]])
      expect((await box.goal(args)).stdout).toBe("No goal is set here.\n");
  });

  test("two runs in one project keep their own state, and clear asks which", async () => {
    const { box } = await liveBox({});
    const runs = ["first", "second"].map((name) => box.goal(["run", name, "--json", "--", ...SLEEPER]));
    await started(box, 2);
    expect((await box.goal(["clear"])).stderr).toContain("Choose with --id");
    const { goals } = (await box.goal(["status", "--json"])).json();
    await box.goal(["clear", "--id", goals.find(({ condition }) => condition === "first").id]);
    expect((await finished(box, runs[0])).result.condition).toBe("first");
    expect((await box.goal(["status", "--json"])).json().goals).toMatchObject([{ condition: "second", running: true }]);
  });

  test("after kill -9 the agent's processes end, and only one of two resumes takes the goal", async () => {
    const { box } = await liveBox({});
    const killed = box.goal(["run", "the tests pass", "--", ...SLEEPER]);
    await started(box);
    // The agent starts before its watchdog does.
    await until(async () =>
      (await box.exec(["ps", "-A", "-ww", "-o", "args="])).stdout.includes(`goal.ts ${box.read("group").trim()}`),
    );
    killed.child.kill("SIGKILL");
    await until(() => !isAlive(box.read("pids")));
    const resumes = [box.goal(["resume"]), box.goal(["resume"])];
    expect((await Promise.race(resumes)).stderr).toContain("being run by another process");
    await started(box, 2);
    await box.goal(["clear"]);
    expect((await Promise.all(resumes)).map(({ code }) => code).sort()).toEqual([130, 2]);
  });

  test("a run that is suspended for long still holds its goal; a lock whose pid was reused does not", async () => {
    const { box } = await liveBox({ evaluator: [NOT_MET] });
    const { result } = await run(box, ["--max-turns", "1"], ECHO);
    const lock = box.write(result.recording.replace(/jsonl$/, "lock1"), `${process.pid}`);
    const backdate = (seconds) => utimesSync(lock, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
    // The oldest process that there is stands in for one that has been suspended since it took the lock.
    box.write(lock, "1");
    backdate(70);
    expect((await box.goal(["status", "--json"])).json().goals[0].running).toBe(process.getuid() === 0);
    box.write(lock, `${process.pid}`);
    backdate(86_400);
    expect((await box.goal(["resume"])).code).toBe(3);
  });

  test("what looks like a key in a check or a folder's name works again on resume, and stays out of what is shown", async () => {
    const { box } = await liveBox({ evaluator: [MET] });
    const key = `sk_test_${"t".repeat(24)}`;
    const cwd = dirname(box.write("sk-learn-image-classification-experiments/expected", key));
    const check = `STRIPE_KEY=${key}; test -f go && test "$(cat expected)" = "$STRIPE_KEY" -a ${box.env.ANTHROPIC_API_KEY} = "$ANTHROPIC_API_KEY"`;
    const first = await run(box, ["--check", check, "--max-turns", "1"], ECHO, { cwd });
    box.write(join(cwd, "go"), "");
    const resumed = await finished(box, box.goal(["resume", "--json"], { cwd }));
    expect([first.code, resumed.code]).toEqual([3, 0]);
    expect(first.stdout + box.read(resumed.result.recording)).not.toContain(key);
    const stored = resumed.result.recording.replace(/jsonl$/, "goal");
    expect(statSync(stored).mode & 0o777).toBe(0o600);
    expect(box.read(stored)).not.toContain(box.env.ANTHROPIC_API_KEY);
  });
});

describe("before any work starts", () => {
  test.each([
    [["x", "--", "no-such-agent"], /"no-such-agent" was not found/],
    [["x", "--", "./claude"], /npm install -g @anthropic-ai\/claude-code/],
    [["x", "--", ...ECHO], /needs ANTHROPIC_API_KEY, or a Claude Code that is signed in/],
    [["x".repeat(4001)], /4001 characters, and the limit is 4000/],
    [["x", "--permission-mode", "auto"], /the agent's flags go after --/],
    [["x", "--max-time", "30"], /a time with its unit/],
  ])("S2: bad input %# is refused with its fix", async (args, message) => {
    const box = sandbox();
    expect(await box.goal(["run", ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(readdirSync(box.cwd)).toEqual([]);
  });
});
