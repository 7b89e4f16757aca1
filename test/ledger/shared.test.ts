// Transcripts that have been misread, each with its right answer.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { replaySessions } from "../../replay/index.ts";
import { readTranscript } from "../../replay/transcripts/read.ts";
import { SHARED } from "../support/outside.ts";

const LIST = join(SHARED, "cases/cases.json");
const CASES = existsSync(LIST) ? JSON.parse(readFileSync(LIST, "utf8")) : [];

describe.skipIf(CASES.length === 0)("the shared cases", () => {
  test.each(CASES.length > 0 ? CASES : [{}])("$file: $why", async ({ file, why: _, proof, ...wanted }) => {
    const path = join(SHARED, "cases", file);
    const { sessions, summary } = await replaySessions([path], { proof });
    const [{ proof: reading, toolCalls, goals, timeline }] = sessions;
    const standings = reading?.turns.map(({ standing }) => standing);
    const events = [...timeline, ...goals.flatMap((goal) => goal.timeline)];
    const checks = {
      standing: (allowed) => expect(allowed).toContain(standings.at(-1)),
      standings: (each) => expect(standings).toEqual(each),
      toolCalls: (calls) => expect(toolCalls).toBe(calls),
      prompts: async (prompts) =>
        expect((await readTranscript(path)).entries.filter(({ type }) => type === "prompt")).toHaveLength(prompts),
      sessions: (count) => expect(sessions).toHaveLength(count),
      maxTokens: (most) => expect(summary.tokens).toBeLessThanOrEqual(most),
      outcome: (outcome) => expect(goals[0]).toMatchObject({ outcome, agrees: true }),
      condition: (condition) => expect(goals[0].condition).toBe(condition),
      agentError: (error) => expect(events).toContainEqual(expect.objectContaining({ type: "agent-error", error })),
      async hiddenFromTrials(text) {
        const seen = [];
        const evaluator = async ({ conversation }) => {
          seen.push(...conversation.blocks());
          return { type: "verdict", verdict: "not-met", reason: "" };
        };
        await replaySessions([path], { condition: "it works", evaluator });
        expect(seen).not.toEqual([]);
        expect(seen.join()).not.toContain(text);
      },
    };
    for (const [name, value] of Object.entries(wanted)) await checks[name](value);
  });
});
