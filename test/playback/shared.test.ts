// Real recordings of Claude Code, and other people's public transcripts. Both lie outside the project.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { replay } from "../../replay/index.ts";
import { play } from "../../replay/playback/play.ts";
import { Redactor } from "../../replay/redaction/redaction.ts";
import { readTranscript } from "../../replay/transcripts/read.ts";
import { hasShared, SHARED } from "../support/outside.ts";
import { transcriptOf } from "../support/sandbox.ts";

const namesIn = (folder) => (hasShared ? readdirSync(join(SHARED, folder)) : ["(none)"]);
const readJson = (...path) => JSON.parse(readFileSync(join(SHARED, ...path), "utf8"));
afterEach(() => vi.unstubAllEnvs());

describe.skipIf(!hasShared)("recordings", () => {
  test.each(namesIn("recordings"))("%s", async (name) => {
    const { goals, env = {}, audit } = readJson("recordings", name, "expected.json");
    const [path, stream] = ["session.jsonl", "stream.jsonl"].map((file) => join(SHARED, "recordings", name, file));
    for (const [key, value] of Object.entries(env)) vi.stubEnv(key, value);

    const report = await replay(path, { proof: audit?.proof });
    expect(report.goals).toMatchObject(goals.map((goal) => ({ ...goal, agrees: true })));
    if (audit) expect(report.goals[0].findings.map(({ kind }) => kind)).toEqual(audit.findings);

    const plain = await play(await readTranscript(path, "outline"));
    const timelines = ({ goals: all }) => all.map(({ timeline }) => timeline);
    expect(timelines(await replay(path))).toEqual(timelines(plain));
    const redacted = await play(await transcriptOf(await new Redactor({}).recordingOf(await readTranscript(path))));
    const decisions = (each) =>
      each.goals.map((goal) => [goal.outcome, goal.agrees, goal.timeline.map(({ type, at }) => type + at)]);
    expect(decisions(redacted)).toEqual(decisions(plain));

    if (!existsSync(stream)) return;
    for (const { agrees, outcome } of (await replay(stream)).goals) {
      expect(agrees).toBe(true);
      expect(["achieved", "impossible"]).not.toContain(outcome);
    }
  });
});

describe.skipIf(!hasShared)("corpus", () => {
  const files = ["claude-code", "codex", "atif"].flatMap((folder) =>
    namesIn(`corpus/${folder}`).map((name) => `${folder}/${name}`),
  );

  test.each(files)("%s", async (file) => {
    const report = await replay(join(SHARED, "corpus", file));
    const { toolCalls, minTurns = 1 } = readJson("corpus/expected.json")[file] ?? {};
    expect(report.format).toBe(file.split("/")[0]);
    expect(report.turns).toBeGreaterThanOrEqual(minTurns);
    expect(report.toolCalls).toBe(toolCalls ?? Math.max(1, report.toolCalls));
    expect(report.timeline.filter(({ type }) => type === "turn")).toHaveLength(report.turns);
  });
});
