// A run that nobody watches: it must not spin, and its budget must hold.
import { chmodSync, existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { costOf, NO_USAGE, priceOf } from "../../replay/evaluator/cost.ts";
import { Meter } from "../../replay/evaluator/meter.ts";
import { finished, kinds, liveBox, MET, NOT_MET, policy, run } from "../support/live.ts";
import { CHECK, repository } from "../support/repository.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { bash, say, verdict } from "../support/scripted-api.ts";

const repeat =
  (...replies) =>
  (_, index) =>
    replies[index % replies.length];
const byCheck = (box, check, flags, ...agent) =>
  finished(box, box.goal(["run", "--check", check, "--json", ...flags, "--", ...agent]));

describe("E6: no progress", () => {
  test("an agent that keeps using tools to no effect stalls", async () => {
    const { box } = await liveBox({ agent: repeat(bash("ls"), say("Looked.")), evaluator: [NOT_MET] });
    const { result, events } = await run(box);
    expect(result).toMatchObject({ outcome: "stalled", turns: 4 });
    expect(kinds(events, "stall")).toMatchObject([{ unchangedTurns: 4 }]);
  });

  test("timings, logs and the run's own output are no progress", async () => {
    const box = await repository(sandbox());
    const agent = "date +%N > run.log; date +%N > report.xml";
    await box.exec(["sh", "-c", `bun ${ROOT}/goal.ts run --check '${CHECK}' -- sh -c '${agent}' > night.txt`]);
    expect(box.read("night.txt")).toMatch(/4 turns in a row ended with the same files/);
  });

  test("nor is where a long output is cut", async () => {
    const check =
      'echo >> turns.log; for n in $(seq 900); do echo "case $n took $(wc -l < turns.log | sed s/[24]/1000/)ms"; done; false';
    expect((await byCheck(sandbox(), check, [], "true")).result).toMatchObject({ outcome: "stalled", turns: 4 });
  });

  test.each([
    ["what it prints moves on", "echo >> ../jobs; wc -l < ../jobs", [NOT_MET], () => []],
    ["the files do", "echo more >> notes.js", [NOT_MET], () => []],
    ["the policy is the client's", "true", [NOT_MET], () => ["--policy", "claude-code"]],
    ["a policy turns stalling off", "true", [NOT_MET], (box) => policy(box, { stallAfter: 0 })],
  ])("it goes on while %s", async (_, script, evaluator, flags) => {
    const { box } = await liveBox({ evaluator });
    const { result } = await run(box, ["--max-turns", "6", ...flags(box)], ["sh", "-c", script]);
    expect(result).toMatchObject({ stoppedBy: "--max-turns", turns: 6 });
  });

  test("a stored goal whose policy predates the valve has none", async () => {
    const box = sandbox();
    const { result } = await byCheck(box, "false", ["--max-turns", "1"], "true");
    const path = result.recording.replace(/jsonl$/, "goal");
    box.write(path, box.read(path).replace(/"noProgressAfter": 4,/, ""));
    expect((await box.goal(["resume", "--max-turns", "6", "--json"])).events().at(-1).turns).toBe(6);
  });

  test("E5: a turn whose calls were all denied used no tool", async () => {
    const { box } = await liveBox({
      agent: repeat(bash("touch made"), say("Denied.")),
      evaluator: (_, index) => verdict("not-met", `reason ${index}`),
    });
    const { result } = await run(box, ["--max-turns", "5"], ["--permission-mode", "dontAsk"]);
    expect(result).toMatchObject({ outcome: "stalled", turns: 3 });
  });
});

describe("the check", () => {
  test.each([
    ["no-such-runner test", /exit 127.*no-such-runner/],
    ["./check.sh", /exit 126/],
  ])("%s cannot start, which is found before the first turn", async (check, message) => {
    const box = sandbox();
    box.write("check.sh", "true");
    const { code, stderr } = await box.goal(["run", "--check", check, "--", "touch", "worked"]);
    expect([code, stderr, existsSync(box.path("worked"))]).toEqual([2, expect.stringMatching(message), false]);
  });

  test("that the agent has made unable to start stops the run, and is never fed to the agent", async () => {
    const box = sandbox();
    chmodSync(box.write("check.sh", "false"), 0o755);
    const { result, events } = await byCheck(box, "./check.sh", [], "rm", "check.sh");
    expect(result).toMatchObject({
      exitCode: 3,
      stoppedBy: "--check",
      turns: 1,
      warnings: [expect.stringMatching(/exit 127/)],
    });
    expect(kinds(events, "verdict")).toEqual([]);
  });

  test("has a time limit", async () => {
    const flags = ["--check-timeout", "0.5s", "--max-turns", "1"];
    const { result } = await byCheck(sandbox(), "echo started; sleep 600", flags, "true");
    expect(result.reason).toMatch(/stopped at its time limit.*started/s);
  });

  test("keeps its lines on the screen", async () => {
    const { stdout } = await sandbox().goal(["run", "--check", "seq 3; false", "--max-turns", "1", "--", "true"]);
    expect(stdout).toMatch(/exited 1:\n +1\n +2\n +3\n/);
  });
});

describe("the budget", () => {
  const wordy = { ...bash("true"), usage: { input_tokens: 10, output_tokens: 20_000 } };

  test("is passed by one response at most", async () => {
    const { box, api } = await liveBox({ agent: [wordy] });
    const { result } = await run(box, ["--max-cost", "1"]);
    expect(result).toMatchObject({ stoppedBy: "--max-cost", costUsd: expect.closeTo(1.2), warnings: [] });
    expect(api.requests.agent).toHaveLength(3);
    const again = await finished(box, box.goal(["resume", "--json"]));
    expect([again.result.costUsd, api.requests.agent.length]).toEqual([expect.closeTo(1.2), 6]);
  });

  test("knows gateways' ids, and prices each long request by itself", () => {
    const price = priceOf("anthropic/claude-haiku-5.5");
    const prompt = (input) => ({ ...NO_USAGE, input });
    expect([100_000, 200_000].map((input) => costOf(prompt(input), price))).toEqual([0.01, 0.1]);
    const meter = new Meter(price);
    for (const input of [100_000, 100_000]) meter.count(prompt(input), true);
    expect(meter.paid.costUsd).toBe(0.02);
  });
});

describe("in a script", () => {
  test("runs that follow one another all stay resumable by id", async () => {
    const box = sandbox();
    const start = async (file) => (await byCheck(box, `test -f ${file}`, ["--max-turns", "1"], "true")).result.id;
    const ids = [await start("a"), await start("b"), await start("c")];
    for (const file of ["a", "b", "c"]) box.write(file, "");
    const resume = async (...flags) => (await box.goal(["resume", "--json", ...flags])).events().at(-1);
    expect(await resume()).toMatchObject({ id: ids[2], outcome: "achieved" });
    expect((await box.goal(["status", "--json"])).json().goals.map(({ id }) => id)).toEqual(ids.toReversed());
    for (const id of ids.slice(0, 2)) expect(await resume("--id", id)).toMatchObject({ id, outcome: "achieved" });
  });

  const HOSTILE = "$(touch hacked) '; touch hacked; ' \"; touch hacked; \" $& `touch hacked`";
  test.each([
    [["sh", "-c", 'printf %s "$1" > got', "sh", "--message={prompt}"]],
    [["sh", "-c", "printf %s {prompt} > got"]],
    [["bash", "-euo", "pipefail", "-c", 'printf %s "Do: {prompt}" > got']],
    [["env", "sh", "-ec", "printf %s 'Do: {prompt}!' > got"]],
  ])("{prompt} stays text inside %j", async (agent) => {
    const { box } = await liveBox({ evaluator: [MET] });
    await box.goal(["run", HOSTILE, "--", ...agent]);
    expect([box.read("got"), existsSync(box.path("hacked"))]).toEqual([expect.stringContaining(HOSTILE), false]);
  });

  test("{prompt} is refused inside another language's code", async () => {
    const { code, stderr } = await sandbox().goal(["run", "--check", "true", "--", "node", "-e", "go('{prompt}')"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("GOAL_TS_PROMPT")]);
  });

  test.each([[["bun"]], [["deno", "run", "-A", "--node-modules-dir=manual"]]])(
    "run is a stream of events on %j",
    async (runtime) => {
      const box = await repository(sandbox());
      const script = box.write(
        "../night.mjs",
        `import { run } from "${ROOT}/replay/index.ts";
       for await (const event of run(undefined, { check: "test -f done", argv: ["touch", "done"] })) console.log(event.type);`,
      );
      const { stdout, stderr } = await box.exec([...runtime, script]);
      expect(stdout.trim().split("\n"), stderr).toEqual(["set", "turn", "verdict", "end", "result"]);
    },
  );
});
