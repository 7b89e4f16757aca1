// The real Claude Code client, driven by `run`, against a scripted API.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ALLOW_BASH, finished, kinds, liveBox, MET, NOT_MET, policy, run, sentTo, until } from "../support/live.ts";
import { isAlive } from "../support/sandbox.ts";
import { bash, FAILURES, failure, hang, say, tool, verdict } from "../support/scripted-api.ts";

const GREEN = bash("echo 12 passed");
const inBackground = (command) => bash(command, { run_in_background: true });
const waitFor = (file) => `until [ -f ${file} ]; do sleep 0.1; done`;

describe("verdicts", () => {
  test("S1, E2: the goal starts a turn, the reason starts the next, and met ends it", async () => {
    const { box, api } = await liveBox({
      agent: [bash("exit 1"), say("Red."), GREEN, say("Green.")],
      evaluator: [NOT_MET, MET],
    });
    const { code, result, events } = await run(box);
    expect(code).toBe(0);
    expect(result).toMatchObject({ outcome: "achieved", turns: 2, evaluations: 2 });
    expect(kinds(events, "verdict").at(-1)).toMatchObject({ verdict: "met", unverified: [] });
    expect(JSON.stringify(api.requests.agent[0].body.messages)).toContain("The goal: the tests pass");
    expect(sentTo(api.requests.agent)).toMatch(/Red\..*3 tests fail/s);
    expect(api.requests.evaluator[0].body.tools).toBeUndefined();
  });

  test("E2: impossible exits 1", async () => {
    const { box } = await liveBox({ agent: [say("No.")], evaluator: [verdict("impossible", "it cannot be")] });
    expect(await run(box)).toMatchObject({ code: 1, result: { outcome: "impossible" } });
  });

  test("E4: the third idle turn stalls, and the last reason is shown", async () => {
    const { box } = await liveBox({
      agent: [say("Waiting for approval.")],
      evaluator: [verdict("not-met", "nobody has approved")],
    });
    const { code, stdout } = await box.goal(["run", "the release is approved"]);
    expect(code).toBe(3);
    expect(stdout).toMatch(/stalled after .* 3 turns/);
    expect(stdout).toContain("Last reason: nobody has approved");
    expect(stdout).not.toContain("\u001b");
  });

  test("the user's own stop hook can send the agent back before the turn is judged", async () => {
    const { box, api } = await liveBox({ agent: [say("First."), GREEN, say("Second.")], evaluator: [MET] });
    const command = "[ -f seen ] || { touch seen; echo Again >&2; exit 2; }";
    box.write(".claude/settings.json", { hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
    expect((await run(box)).result).toMatchObject({ outcome: "achieved", turns: 1 });
    expect(sentTo(api.requests.evaluator)).toContain("Second.");
  });

  test("S8: a denied tool is named, with the way to auto mode, and nothing is allowed for the user", async () => {
    const { box } = await liveBox({ agent: [bash("touch made"), say("Denied.")], evaluator: [NOT_MET] });
    const { stderr } = await run(box, ["--max-turns", "1"], []);
    expect(stderr).toMatch(/denied Bash.*--permission-mode auto/);
    expect(existsSync(box.path("made"))).toBe(false);
  });
});

describe("background work", () => {
  test("B1: a background shell defers evaluation until the turn after it ends", async () => {
    const { box, api } = await liveBox({
      agent: [inBackground(waitFor("go")), say("Started."), GREEN, say("Done.")],
      evaluator: [MET],
    });
    const running = box.goal(["run", "the tests pass", "--json", "--", ...ALLOW_BASH]);
    await until(() => running.stdout.includes('"deferral"'));
    expect(api.requests.evaluator).toHaveLength(0);
    expect((await box.goal(["status"])).stdout).toMatch(/running \(deferred\).*not yet evaluated.*waiting on/s);
    box.write("go", "");
    expect((await finished(box, running)).result).toMatchObject({ outcome: "achieved", turns: 2, evaluations: 1 });
  });

  test("B1: so does a background subagent", async () => {
    const launch = tool("Agent", {
      description: "Run tests",
      prompt: "SUBTASK",
      subagent_type: "general-purpose",
      run_in_background: true,
    });
    const { box } = await liveBox({
      agent: [launch, say("Delegated."), say("It is back.")],
      subagent: [bash(waitFor("go")), say("12 passed")],
      evaluator: [MET],
    });
    const running = box.goal(["run", "the tests pass", "--json", "--", ...ALLOW_BASH]);
    await until(() => running.stdout.includes('"deferral"'));
    box.write("go", "");
    const { events, result } = await finished(box, running);
    expect(kinds(events, "deferral")[0].tasks).toMatchObject([{ kind: "subagent" }]);
    expect(result).toMatchObject({ outcome: "achieved", evaluations: 1 });
  });

  test("B2-B5: three idle check-ins on a real clock, then it stops with the goal set and the task ended", async () => {
    const { box, api } = await liveBox({ agent: [inBackground("echo $$ > pid; exec sleep 600"), say("Waiting.")] });
    const { code, events, result } = await run(box, [], ALLOW_BASH, {
      env: { CLAUDE_CODE_GOAL_CHECKIN_MINUTES: "0.01" },
    });
    expect(kinds(events, "check-in").map(({ nextMs }) => nextMs)).toEqual([1200, 2400, 2400]);
    expect({ code, ...result }).toMatchObject({ code: 3, outcome: "active", stoppedBy: "check-ins" });
    expect(sentTo(api.requests.agent)).toMatch(/background work:.*sleep 600/);
    await until(() => !isAlive(box.read("pid")));
  });

  test("a scheduled wake-up defers rather than spins", async () => {
    const wakeUp = tool("ScheduleWakeup", { delaySeconds: 600, reason: "CI", prompt: "check CI", noop: false });
    const { box, api } = await liveBox({ agent: [wakeUp, say("Later.")], evaluator: [NOT_MET] });
    const running = box.goal(["run", "CI is green", "--json"]);
    await until(() => running.stdout.includes('"deferral"'));
    running.child.kill("SIGINT");
    const { events, code } = await finished(box, running);
    expect(kinds(events, "deferral")[0].wakeUpAt).not.toBeNull();
    expect([code, api.requests.evaluator.length]).toEqual([130, 0]);
  });
});

describe("errors", () => {
  test.each(["auth", "credit", "context", "model"])("F1, F5: the agent's %s error clears the goal", async (cause) => {
    const { box } = await liveBox({ agent: [FAILURES[cause]] });
    expect(await run(box)).toMatchObject({ code: 4, result: { outcome: "error", cause } });
    expect((await box.goal(["resume"])).code).toBe(2);
  });

  test("F1: a 402, which the client itself survives, is exhausted credit", async () => {
    const { box } = await liveBox({ agent: [failure(402, "billing_error", "Payment is needed.")] });
    const { code, stdout } = await box.goal(["run", "the tests pass"]);
    expect(code).toBe(4);
    expect(stdout).toMatch(
      /Goal cleared after an unrecoverable error \(credit is exhausted\)\. Run \/goal again to continue/,
    );
  });

  test("F3: a rate limit is survived", async () => {
    const limited = FAILURES["rate-limit"];
    const { box } = await liveBox({ agent: [limited, limited, GREEN, say("Done.")], evaluator: [MET] });
    const { events, code } = await run(box, policy(box, { backOffSeconds: [0.1] }));
    expect(kinds(events, "agent-error", "retry")).toMatchObject([{ error: "rate-limit" }, { what: "turn" }]);
    expect(code).toBe(0);
  });

  test("a client that dies is started again in the same session", async () => {
    const killClient = bash("sleep 0.5; kill -9 $PPID");
    const { box, api } = await liveBox({
      agent: [say("Remember me."), killClient, GREEN, say("Done.")],
      evaluator: [NOT_MET, MET],
    });
    const { code, events } = await run(box, policy(box, { backOffSeconds: [0.1] }));
    expect([code, kinds(events, "agent-error").length]).toEqual([0, 1]);
    expect(sentTo(api.requests.agent)).toContain("Remember me.");
  });

  test("a flag that the client refuses fails at once, with its words", async () => {
    const { box } = await liveBox({});
    const { code, stderr } = await box.goal(["run", "the tests pass", "--", "--no-such-flag"]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/no-such-flag.*Check the agent's flags/);
  });

  test("--max-cost ends a turn that would never end by itself", async () => {
    const costly = { ...bash("true"), usage: { input_tokens: 50_000, output_tokens: 10 } };
    // The third response passes the limit, and no fourth ever comes.
    const { box } = await liveBox({ agent: [costly, costly, costly, hang] });
    const { code, result } = await run(box, ["--max-cost", "0.5"]);
    expect({ code, ...result }).toMatchObject({ code: 3, stoppedBy: "--max-cost", turns: 1 });
    expect(result.costUsd).toBeGreaterThanOrEqual(0.5);
  });
});

describe("resume", () => {
  test.each(["SIGKILL", "SIGINT"])(
    "S5: after %s it goes on in the same session, and the counts start again",
    async (signal) => {
      const { box, api } = await liveBox({
        agent: [
          bash("true"),
          say("Remember me."),
          inBackground("echo $$ > pid; exec sleep 600"),
          hang,
          GREEN,
          say("Done."),
        ],
        evaluator: [NOT_MET, MET],
      });
      const first = box.goal(["run", "the tests pass", "--", ...ALLOW_BASH]);
      await until(() => api.requests.agent.length === 4 && existsSync(box.path("pid")) && box.read("pid"));
      first.child.kill(signal);
      expect((await first).code).toBe(signal === "SIGINT" ? 130 : null);
      await until(() => !isAlive(box.read("pid")));
      expect((await box.goal(["status", "--json"])).json().goals).toMatchObject([
        { outcome: "active", running: false, evaluations: 1 },
      ]);

      const { result, replayed } = await finished(box, box.goal(["resume", "--json"]));
      expect(result).toMatchObject({ outcome: "achieved", turns: 1, evaluations: 1 });
      expect(replayed.evaluations).toBe(2);
      expect(sentTo(api.requests.agent)).toContain("Remember me.");
      expect(sentTo(api.requests.evaluator)).toMatch(/Remember me.*Turn 1 of this goal/s);
    },
  );
});

describe("signed in by subscription, with no API key", () => {
  const fenced = (answer) => say(`\`\`\`json\n${verdict(answer, "said through the client").content[0].text}\n\`\`\``);
  const subscription = { env: { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy-token-for-tests" } };

  test("run's evaluator goes through the client, with no tools", async () => {
    const { box, api } = await liveBox({ agent: [say("Done.")], evaluator: [fenced("met")] });
    expect((await run(box, ["--facts", "show"], [], subscription)).result).toMatchObject({
      outcome: "achieved",
      reason: "said through the client",
    });
    expect(api.requests.evaluator[0].body.tools ?? []).toEqual([]);
  });

  test("so does test's, and a transcript cannot make the client attach a file", async () => {
    const { box, api } = await liveBox({ evaluator: [fenced("not-met")] });
    const secret = box.write("private.txt", "PRIVATE CONTENTS");
    box.write("a.suite.json", {
      cases: [{ condition: "done", expect: "not-met", transcript: [{ agent: `See @${secret} now` }] }],
    });
    const recorded = await box.goal(["test", "--cassette", "c.jsonl"], subscription);
    expect(recorded.code, recorded.stderr).toBe(0);
    expect(api.requests.evaluator[0].raw).not.toContain("PRIVATE CONTENTS");
    expect((await box.goal(["test", "--cassette", "c.jsonl", "--mode", "replay"])).stdout).toBe(recorded.stdout);
  });
});
