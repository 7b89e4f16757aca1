import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { costOfMessage, priceOf } from "../../replay/evaluator/cost.ts";
import { liveBox, until } from "../support/live.ts";
import { sandbox } from "../support/sandbox.ts";
import { say } from "../support/scripted-api.ts";

const MODELS =
  "haiku-5-5 haiku-4-5 sonnet-5 sonnet-5-5 sonnet-5-6 sonnet-4-5 opus-5 opus-5-6 opus-4-8 opus-4-6 opus-4-5 fable-5 fable-5-1 fable-5-2 mythos-5 mythos-5-1 mythos-5-2";
const USAGES = [
  { input_tokens: 1100, output_tokens: 1300, cache_read_input_tokens: 17_000, cache_creation_input_tokens: 1900 },
  {
    cache_creation_input_tokens: 5000,
    cache_creation: { ephemeral_1h_input_tokens: 3000, ephemeral_5m_input_tokens: 2000 },
  },
  { input_tokens: 1100, output_tokens: 1300, cache_read_input_tokens: 17_000, speed: "fast" },
  { input_tokens: 1100, inference_geo: "us", server_tool_use: { web_search_requests: 2 } },
  { input_tokens: 250_000, output_tokens: 1300 },
].map((usage) => ({ input_tokens: 0, output_tokens: 0, ...usage }));

test.each(MODELS.split(" "))("the price of %s is the real client's", async (name) => {
  const model = `claude-${name}`;
  const { box } = await liveBox({ agent: USAGES.map((usage) => ({ ...say("Yes."), usage })) });
  const flags = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--model",
    model,
  ];
  const client = box.exec(["claude", ...flags], { input: null });
  let ours = 0;
  for (const [index, usage] of USAGES.entries()) {
    client.child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: "Go." } })}\n`);
    const [, theirs] = await until(() => [...client.stdout.matchAll(/"total_cost_usd":([\d.e-]+),/g)][index]);
    ours += costOfMessage(usage, priceOf(model));
    expect(ours, JSON.stringify(usage)).toBeCloseTo(Number(theirs), 6);
  }
});

test.each([
  ["a plain command", ["--check", "true", "--", "touch", "worked"], "does not tell its cost"],
  ["a model of no known price", ["--check", "true", "--", "--model", "claude-next-9"], "claude-next-9 is not known"],
  [
    "a hosted evaluator behind a gateway",
    ["it works", "--via", "openai", "--model", "gpt-5.5"],
    "gpt-5.5 is not known",
  ],
])("--max-cost is refused before any work for %s", async (_, args, words) => {
  const box = sandbox();
  const { code, stderr } = await box.goal(["run", "--max-cost", "2", ...args], {
    env: { OPENAI_BASE_URL: "http://127.0.0.1:1/v1" },
  });
  expect([code, stderr, existsSync(box.path("worked"))]).toEqual([2, expect.stringContaining(words), false]);
});
