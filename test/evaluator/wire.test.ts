import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ERROR_CLASSES } from "../../goal.ts";
import { FAULTS } from "../../replay/evaluator/choices.ts";
import { mockedCaller, throughSdk } from "../../replay/evaluator/mocked-sdk.ts";
import { faultHandlers, mockFetch } from "../../replay/evaluator/wire.ts";
import { play } from "../../replay/playback/play.ts";
import { classifyProse } from "../../replay/transcripts/error-class.ts";
import { toTranscript } from "../../replay/transcripts/read.ts";
import { policies, sessions } from "../loop/generators.ts";
import { fixture, sandbox } from "../support/sandbox.ts";

const OTHER_WAYS = {
  forbidden: "auth",
  payment: "credit",
  "too-large": "context",
  refusal: "unreadable",
  truncated: "unreadable",
};

test.each(FAULTS)("the SDK's error for the fault %s is classified", async (fault) => {
  const call = await mockedCaller(faultHandlers(fault), undefined, fault === "timeout" ? 10 : undefined);
  const reply = await call();
  expect(reply.error).toBe(OTHER_WAYS[fault] ?? fault);
});

test.each(ERROR_CLASSES)(
  "--fault 2:%s fails the second evaluation, and clears the goal only if it is fatal",
  async (error) => {
    const { stdout } = await sandbox().goal([
      "replay",
      fixture("sessions/overnight.jsonl"),
      "--fault",
      `2:${error}`,
      "--json",
    ]);
    const [{ policy, goals }] = JSON.parse(stdout).sessions;
    const cause = ["auth", "credit", "context", "model"].includes(error) ? error : null;
    expect({ policy, ...goals[0] }).toMatchObject({
      policy: "default",
      outcome: cause ? "error" : "active",
      cause,
      evaluations: 1,
      parting: { turn: 4 },
    });
    expect(goals[0].timeline.find(({ type }) => type === "evaluator-error").error).toBe(error);
  },
);

test("an unhandled request is an error, never a network call", async () => {
  const network = vi.spyOn(globalThis, "fetch");
  await expect(mockFetch(faultHandlers("auth"))("http://127.0.0.1:1/v1/models")).rejects.toThrow("No handler for GET");
  expect(network).not.toHaveBeenCalled();
});

test("a plain replay, which skips HTTP, decides as one through the SDK and msw does", async () => {
  let calls = 0;
  await fc.assert(
    fc.property(sessions, policies, async (events, rules) => {
      const entries = events.map((event) => ({ text: "", message: "", ...event }));
      const transcript = toTranscript("generated", { format: "goal.ts", entries, lacks: [] });
      const decide = async (judge) => {
        const { goals } = await play(transcript, { policy: { name: "generated", rules }, judge });
        return goals.map(({ timeline, ...goal }) => ({
          ...goal,
          timeline: timeline.map(({ message: _, ...event }) => event),
        }));
      };
      expect(await decide((_, recorded) => recorded && ++calls && throughSdk(recorded))).toEqual(
        await decide(undefined),
      );
    }),
    { numRuns: 100 },
  );
  expect(calls).toBeGreaterThan(100);
});

test.each([
  ["Hook evaluator API error: Invalid API key · Fix external API key", "auth"],
  ["API Error: 403 No permission", "auth"],
  ["API Error: Request rejected (429)", "rate-limit"],
  ["Prompt is too long", "context"],
  ["There's an issue with the selected model (x)", "model"],
  ["JSON validation failed", "unreadable"],
  ["401 tests failed while loading the model", "server"],
])("the prose %j is %s", (prose, error) => expect(classifyProse(prose)).toBe(error));
