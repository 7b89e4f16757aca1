import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { until } from "../support/live.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { FAILURES, failure, hang, verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const NOT_MET = verdict("not-met", "no");
const NO_KEY = { env: { ANTHROPIC_API_KEY: "" } };
const story = (word = "Done.") =>
  session({ entrypoint: "sdk-cli" }).times(3, (each) => each.user("Go.").bash("ls").say(word));

async function recorder(evaluator) {
  const box = sandbox();
  const api = await box.serve({ evaluator });
  box.write("s.jsonl", story());
  const replay = (flags = [], options = undefined) =>
    box.goal(
      [
        "replay",
        "s.jsonl",
        "--cassette",
        "c.jsonl",
        ...(flags.includes("--condition") ? [] : ["--condition", "done"]),
        ...flags,
      ],
      options,
    );
  const replies = () =>
    box
      .read("c.jsonl")
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => JSON.parse(line).reply);
  return { box, api, replay, replies, calls: () => api.requests.evaluator.length };
}

test("recorded, then replayed with the server gone and no key, it gives the same report", async () => {
  const { api, replay } = await recorder([
    NOT_MET,
    failure(400, "invalid_request_error", "odd field"),
    verdict("met", "yes", ["x"]),
  ]);
  const recorded = await replay(["--mode", "record", "--json"]);
  api.close();
  expect(recorded.json().sessions[0].goals[0].outcome).toBe("achieved");
  expect(await replay(["--mode", "replay", "--json"], NO_KEY)).toMatchObject({
    code: 0,
    stdout: recorded.stdout,
    stderr: "",
  });
});

test("auto pays once, record pays again, and the file does not depend on the order of answers", async () => {
  const { box, replay, calls } = await recorder([NOT_MET]);
  await replay();
  const first = box.read("c.jsonl");
  await replay();
  expect(calls()).toBe(3);
  await replay(["--mode", "record"]);
  expect([calls(), box.read("c.jsonl")]).toEqual([6, first]);
});

test("a miss names what changed, and is never a stale pass", async () => {
  const { box, replay, calls } = await recorder([NOT_MET]);
  await replay();
  const miss = async (...flags) => {
    const { code, stderr } = await replay(["--mode", "replay", ...flags]);
    expect(code).toBe(2);
    return stderr;
  };
  expect(await miss("--prompt", box.write("p.md", "Another prompt."))).toContain(": the prompt changed.");
  expect(await miss("--model", "claude-haiku-4-5")).toContain(": the model changed.");
  expect(await miss("--condition", "finished")).toContain(": the condition changed.");
  box.write("s.jsonl", story("Other words."));
  expect(await miss()).toContain(": the transcript changed.");
  expect((await replay([], NO_KEY)).stderr).toMatch(/transcript changed.*needs ANTHROPIC_API_KEY.*With neither/);
  expect(calls()).toBe(3);
});

test("a copy of the built-in prompt, however it was saved, is no change", async () => {
  const { box, replay } = await recorder([NOT_MET]);
  await replay();
  const copy = box.write("p.md", `\uFEFF${box.read(fixture("prompts/v2.md")).replaceAll("\n", "\r\n")}\n`);
  expect((await replay(["--mode", "replay", "--prompt", copy])).code).toBe(0);
});

test("a kill loses nothing that was paid for, even with the last line cut short", async () => {
  const { box, replay, calls, replies } = await recorder([NOT_MET, NOT_MET, hang, NOT_MET]);
  const running = replay();
  await until(() => calls() === 3);
  running.child.kill("SIGKILL");
  await running;
  box.write("c.jsonl", `${box.read("c.jsonl")}{"condition":"do`);
  expect((await replay()).stderr).toContain("c.jsonl:4: the last line is cut short");
  expect([calls(), replies().length]).toEqual([4, 3]);
});

test("a passing error is kept only when asked for, and never in place of a verdict", async () => {
  let reply = FAILURES.overloaded;
  const { box, replay, replies } = await recorder(() => reply);
  box.write("s.jsonl", session({ entrypoint: "sdk-cli" }).user("Go.").say("Done."));
  await replay();
  expect(replies()).toEqual([]);
  await replay(["--keep-errors"]);
  expect(replies()).toMatchObject([{ error: "overloaded" }]);
  for (reply of [NOT_MET, FAILURES.auth]) await replay(["--mode", "record"]);
  expect(replies()).toMatchObject([{ verdict: "not-met" }]);
});

test("an account's error replays, but auto asks again; and the key in its message is masked", async () => {
  const { box, replay } = await recorder([
    failure(401, "authentication_error", "bad key dummy-key-for-tests"),
    verdict("met", "yes"),
  ]);
  const outcome = async (...flags) => (await replay(["--json", ...flags])).json().sessions[0].goals[0].outcome;
  expect([await outcome(), await outcome("--mode", "replay")]).toEqual(["error", "error"]);
  expect(box.read("c.jsonl")).toContain("bad key [key removed]");
  expect(await outcome()).toBe("achieved");
});

test.each([
  ['{"name":"my-package"}\n', /c\.jsonl:1: not a cassette/],
  ['{"format":"goal.ts cassette","request":1}\n', /c\.jsonl:1: .*header is damaged/],
  ['{"format":"goal.ts cassette","version":1,"request":99}\n', /c\.jsonl:1: .*later release/],
  ['{"format":"goal.ts cassette","version":1,"request":1}\nnot JSON\n', /c\.jsonl:2: not a cassette entry/],
])("the file %j is refused and left alone", async (text, message) => {
  const { box, replay, calls } = await recorder([NOT_MET]);
  box.write("c.jsonl", text);
  expect(await replay(["--mode", "record"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect([box.read("c.jsonl"), calls()]).toEqual([text, 0]);
});

test("a dry run writes nothing", async () => {
  const { box, replay } = await recorder([NOT_MET]);
  expect((await replay(["--dry-run"], NO_KEY)).stdout).toMatch(/3 calls · \dk tokens · about \$0\.\d+/);
  expect(existsSync(box.path("c.jsonl"))).toBe(false);
});
