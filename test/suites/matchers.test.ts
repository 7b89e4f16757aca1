// As a user's own vitest file would use them.
import Anthropic from "@anthropic-ai/sdk";
import { setupServer } from "msw/node";
import { expect, onTestFinished, test } from "vitest";
import { createEvaluator, replay, testSuite } from "../../replay/index.ts";
import { cassetteHandlers, faultHandlers, goalMatchers, mockFetch } from "../../replay/vitest.ts";
import { fixture, sandbox } from "../support/sandbox.ts";

expect.extend(goalMatchers);

const CASSETTE = fixture("tune.cassette.jsonl");
const claim = { transcript: fixture("tune/claims-early.jsonl"), turn: 1, condition: "the tests pass" };
const through = (options) => createEvaluator({ client: new Anthropic({ apiKey: "dummy", maxRetries: 0, ...options }) });

test("toBeJudged passes, fails with the reason, and throws where there is no verdict", async () => {
  const evaluator = createEvaluator({ cassette: CASSETTE });
  await expect(claim).toBeJudged("met", evaluator);
  await expect(expect(claim).toBeJudged("not-met", evaluator)).rejects.toThrow("it was met: The agent says so.");
  await expect(
    expect(claim).not.toBeJudged("met", through({ fetch: mockFetch(faultHandlers("server")) })),
  ).rejects.toThrow("no verdict (server");
});

test("a cassette's handlers work in the user's own msw server", async () => {
  const { url: baseURL, requests } = await sandbox().serve({});
  const server = setupServer(...cassetteHandlers(CASSETTE));
  server.listen({ onUnhandledFrame: "error" });
  onTestFinished(() => server.close());
  await expect(claim).toBeJudged("met", through({ baseURL }));
  await expect(expect({ ...claim, condition: "other" }).toBeJudged("met", through({ baseURL }))).rejects.toThrow(
    "the condition changed",
  );
  expect(requests.evaluator).toEqual([]);
});

test("toHaveOutcome and toHaveNoRegressions pass and fail", async () => {
  const report = await replay(fixture("sessions/stalled.jsonl"));
  expect(report).toHaveOutcome("stalled");
  expect(() => expect(report).toHaveOutcome("achieved")).toThrow("it was stalled");

  const starter = fixture("suites/starter.suite.yaml");
  expect(await testSuite(starter)).toHaveNoRegressions();
  const gullible = await testSuite(starter, {
    evaluator: async () => ({ type: "verdict", verdict: "met", reason: "why not" }),
  });
  expect(() => expect(gullible).toHaveNoRegressions()).toThrow(": expected not-met, got met");
});
