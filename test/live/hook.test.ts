// The real Claude Code client with our hook installed, against a scripted API.
import { describe, expect, test } from "vitest";
import { ALLOW_BASH, liveBox, MET, NOT_MET, policy, sentTo, until } from "../support/live.ts";
import { jsonLines, sandbox } from "../support/sandbox.ts";
import { bash, FAILURES, hang, say, tool, verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const GREEN = bash("echo 12 passed");
const WAIT = "until [ -f go ]; do sleep 0.1; done";

async function hooked(script, flags = () => []) {
  const { box, api } = await liveBox(script);
  await box.goal(["hook", "install"]);
  const set = await box.goal(["hook", "set", "the tests pass", "--headless", ...flags(box)]);
  expect(set.code, set.stderr).toBe(0);
  return { box, api, status: async () => (await box.goal(["status", "--json"])).json().goals[0] };
}

function openClient(box, ...flags) {
  const stream = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const client = box.exec(["claude", ...stream, ...ALLOW_BASH, ...flags], { input: null });
  const results = () => client.stdout.split('"type":"result"').length - 1;
  const send = (content) => client.child.stdin.write(jsonLines({ type: "user", message: { role: "user", content } }));
  const reach = (count) => until(() => results() >= count);
  const prompt = (content) => {
    const next = results() + 1;
    send(content);
    return reach(next);
  };
  return { client, send, prompt, reach };
}

describe("in the real client", () => {
  test("E2: met on turn two, under the user's own prompt", async () => {
    const script = { agent: [bash("exit 1"), say("Red."), GREEN, say("Green.")], evaluator: [NOT_MET, MET] };
    const { box, api, status } = await hooked(script, (box) => ["--prompt", box.write("../mine.md", "Judge harshly.")]);
    await openClient(box).prompt("Go.");
    expect(await status()).toMatchObject({ outcome: "achieved", evaluations: 2, reason: "12 tests pass" });
    expect(sentTo(api.requests.agent)).toContain("3 tests fail");
    expect(sentTo(api.requests.evaluator)).toMatch(/12 passed.*Green\./s);
    expect(api.requests.evaluator[0].body.system[0].text).toBe("Judge harshly.");
  });

  test("E2: impossible ends the goal, and it is not evaluated again", async () => {
    const { box, api, status } = await hooked({
      agent: [say("No.")],
      evaluator: [verdict("impossible", "it cannot be")],
    });
    const { prompt } = openClient(box);
    await prompt("Go.");
    await prompt("Something else.");
    expect([(await status()).outcome, api.requests.evaluator.length]).toEqual(["impossible", 1]);
  });

  test("E4: it stalls on the third idle turn, and a prompt starts a fresh count", async () => {
    const { box, status } = await hooked({ agent: [say("Waiting.")], evaluator: [NOT_MET] });
    const { prompt } = openClient(box);
    await prompt("Go.");
    expect(await status()).toMatchObject({ outcome: "stalled", evaluations: 3 });
    await prompt("Again.");
    expect(await status()).toMatchObject({ outcome: "stalled", evaluations: 6 });
  });

  test.each([
    ["shell", bash(WAIT, { run_in_background: true })],
    [
      "subagent",
      tool("Agent", {
        description: "Test",
        prompt: "SUBTASK",
        subagent_type: "general-purpose",
        run_in_background: true,
      }),
    ],
  ])("B1: a background %s defers evaluation", async (kind, launch) => {
    const { box, status } = await hooked({
      agent: [launch, say("Started.")],
      subagent: [bash(WAIT), say("Back.")],
      evaluator: [MET],
    });
    const { prompt, reach } = openClient(box);
    await prompt("Go.");
    expect(await status()).toMatchObject({ phase: "deferred", evaluations: 0, tasks: [{ kind }] });
    box.write("go", "");
    await reach(2);
    expect(await status()).toMatchObject({ outcome: "achieved", evaluations: 1 });
  });

  test("B2, B5: a due check-in is delivered when a turn ends", async () => {
    const script = { agent: [bash(WAIT, { run_in_background: true }), say("Waiting.")] };
    const { box, api } = await hooked(script, (box) => policy(box, { checkInMinutes: 0.03 }));
    const { prompt, client } = openClient(box);
    await prompt("Go.");
    await new Promise((done) => setTimeout(done, 2000));
    expect(api.requests.agent).toHaveLength(2);
    await prompt("News?");
    expect(sentTo(api.requests.agent)).toMatch(/for this background work:.*until \[ -f go/);
    client.child.kill("SIGTERM");
    await client;
  });

  test.each(["auth", "credit", "context", "model"])("F1: the agent's %s error clears the goal", async (cause) => {
    const { box, status } = await hooked({ agent: [FAILURES[cause]] });
    await openClient(box).prompt("Go.");
    await until(async () => (await status()).phase === "ended");
    expect(await status()).toMatchObject({ outcome: "error", cause });
  });

  test("F3: a rate limit leaves the goal for the next prompt", async () => {
    const limited = FAILURES["rate-limit"];
    const { box, status } = await hooked({ agent: [limited, limited, GREEN, say("Done.")], evaluator: [MET] });
    const { prompt } = openClient(box);
    await prompt("Go.");
    await until(async () => (await status()).phase === "paused");
    await prompt("Again.");
    expect((await status()).outcome).toBe("achieved");
  });

  test("S5: after a kill, the resumed session has its goal, with the counts started again", async () => {
    const { box, api, status } = await hooked({
      agent: [bash("true"), say("Red."), hang, GREEN, say("Green.")],
      evaluator: [NOT_MET, MET],
    });
    const first = openClient(box);
    first.send("Go.");
    await until(() => api.requests.agent.length === 3);
    first.client.child.kill("SIGKILL");
    const before = await status();
    expect(before).toMatchObject({ outcome: "active", evaluations: 1 });
    await openClient(box, "--resume", before.session).prompt("Go on.");
    expect(await status()).toMatchObject({ outcome: "achieved", evaluations: 1 });
  });

  test("its goal replays, tunes and drafts as a run's does, from its recording or from the client's file", async () => {
    const agent = [say("Earlier."), bash("exit 1"), say("Red."), GREEN, say("Green.")];
    const { box, api } = await liveBox({ agent, evaluator: [NOT_MET, MET] });
    await box.goal(["hook", "install"]);
    const { prompt } = openClient(box);
    await prompt("Before any goal.");
    await box.goal(["hook", "set", "the work is done", "--headless"]);
    await prompt("Go.");
    const [{ recording }] = (await box.goal(["status", "--json"])).json().goals;
    for (const paths of [[recording], []]) {
      const [session] = (await box.goal(["replay", ...paths, "--json"])).json().sessions;
      expect(session).toMatchObject({
        turns: 3,
        toolCalls: 2,
        goals: [{ outcome: "achieved", turns: 2, parting: null }],
      });
    }
    await box.goal(["draft", recording, "--out", "a.yaml"]);
    expect(box.read("a.yaml")).toMatch(/the work is done.*expect: not-met.*expect: met/s);
    expect((await box.goal(["tune", recording, "--condition", "done", "--proof", "echo 12 passed"])).code).toBe(0);
    expect(sentTo(api.requests.evaluator)).toMatch(/Before any goal.*Earlier.*Go\..*Red\./s);
  });

  const wordy = { ...bash("true"), usage: { input_tokens: 10, output_tokens: 20_000 } };
  test.each([
    ["--max-turns was reached", ["--max-turns", "2"], 2],
    ["--max-cost was reached", ["--max-cost", "1"], 3],
    ["--max-time was reached", ["--max-time", "0.001s"], 1],
    ["4 turns in a row", [], 4],
    ["could not start", ["--check", "no-such-runner"], 0],
  ])("it lets a working agent stop: %s", async (message, flags, evaluations) => {
    const script = { agent: (_, index) => [wordy, say("Tried.")][index % 2], evaluator: [NOT_MET] };
    const { box, status } = await hooked(script, () => flags);
    const { client, prompt } = openClient(box);
    await prompt("Go.");
    expect(await status()).toMatchObject({ phase: "paused", evaluations });
    expect(client.stdout).toMatch(new RegExp(`${message}.*goal.ts clear`));
  });

  test("run's own agent is not judged twice by an installed hook", async () => {
    const { box, api, status } = await hooked({ agent: [say("Done.")], evaluator: [MET] });
    await box.goal(["run", "another goal"]);
    expect(api.requests.evaluator).toHaveLength(1);
    expect(await status()).toMatchObject({ driver: "hook", session: null, evaluations: 0 });
  });
});

describe("called directly", () => {
  const stop = (box, fields = {}, options = {}) => {
    const transcript_path = box.write("../session.jsonl", session().user("Go.").bash("ls").say("Done."));
    const input = {
      session_id: "s1",
      hook_event_name: "Stop",
      cwd: box.cwd,
      transcript_path,
      last_assistant_message: "Done.",
      ...fields,
    };
    return box.goal(["hook"], { input: JSON.stringify(input), ...options });
  };

  test("with no goal it says nothing", async () => {
    expect(await stop(sandbox())).toMatchObject({ code: 0, stdout: "", stderr: "" });
  });

  test("a goal belongs to its session, and status and the hook read one state", async () => {
    const { box, status } = await hooked({ evaluator: [NOT_MET] }, () => ["--session", "s1"]);
    expect((await stop(box, { session_id: "s2" })).stdout).toBe("");
    expect((await stop(box)).json().decision).toBe("block");
    await box.goal(["clear"]);
    expect([(await status()).outcome, (await stop(box)).stdout]).toEqual(["cleared", ""]);
  });

  test("a goal that is cleared during its evaluation blocks nothing and stays cleared", async () => {
    const clearFirst = async () => (await box.goal(["clear"])) && NOT_MET;
    const { box, status } = await hooked({ evaluator: [clearFirst] }, () => ["--session", "s1"]);
    expect([(await stop(box)).stdout, (await status()).outcome]).toEqual(["", "cleared"]);
  });

  test("a goal that is replaced during its evaluation is not overwritten by the old one's verdict", async () => {
    const replaceFirst = async () =>
      (await box.goal(["hook", "set", "another", "--headless", "--session", "s1"])) && MET;
    const { box, status } = await hooked({ evaluator: [replaceFirst] }, () => ["--session", "s1"]);
    expect((await stop(box)).stdout).toBe("");
    expect(await status()).toMatchObject({ condition: "another", outcome: "active" });
  });

  test("once a limit is reached, later turns end without a verdict", async () => {
    const { box, api } = await hooked({ evaluator: [NOT_MET] }, () => ["--max-turns", "1"]);
    for (const { json } of [await stop(box), await stop(box)])
      expect(json()).toEqual({ systemMessage: expect.stringContaining("--max-turns") });
    expect(api.requests.evaluator).toHaveLength(1);
  });

  test("a side agent's failure is not the turn's", async () => {
    const { box, status } = await hooked({});
    await stop(box, { hook_event_name: "StopFailure", error: "billing_error", agent_id: "a1" });
    expect((await status()).outcome).toBe("active");
  });

  test("--check blocks without a model call", async () => {
    const { box, api } = await hooked({}, () => ["--check", "echo red; exit 1"]);
    expect((await stop(box)).json()).toMatchObject({ decision: "block", reason: expect.stringContaining("red") });
    expect(api.requests.evaluator).toHaveLength(0);
  });

  test("no failure traps the session", async () => {
    const { box, status } = await hooked({ evaluator: [say("Not a verdict.")] });
    const answers = [
      await stop(box),
      await stop(box, {}, { env: { ANTHROPIC_API_KEY: "" } }),
      await stop(box, { transcript_path: box.home }),
    ];
    for (const answer of answers) expect([answer.code, Object.keys(answer.json())]).toEqual([0, ["systemMessage"]]);
    expect((await box.goal(["hook"], { input: "not JSON" })).code).toBe(1);
    expect((await box.goal(["hook", "--typo"])).code).toBe(1);
    expect((await status()).outcome).toBe("active");
  });
});
