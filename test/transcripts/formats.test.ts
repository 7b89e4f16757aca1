import { closeSync, openSync, truncateSync, writeSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { excerptOf } from "../../replay/evaluator/requests/conversation.ts";
import { toReplayReport } from "../../replay/jobs/replay/replay-report.ts";
import { play } from "../../replay/playback/play.ts";
import { shownWithoutGoals } from "../../replay/playback/shown.ts";
import { Project } from "../../replay/project/project.ts";
import { Redactor } from "../../replay/redaction/redaction.ts";
import { replayPage } from "../../replay/report/html/replay.ts";
import { renderReplay } from "../../replay/report/replay.ts";
import { screenOf } from "../../replay/report/screen.ts";
import { readTranscript } from "../../replay/transcripts/read.ts";
import { UserError } from "../../replay/wording/user-error.ts";
import { codexEvent, SAMPLES } from "../support/formats.ts";
import { fixture, jsonLines, sandbox, transcriptOf } from "../support/sandbox.ts";
import { SESSIONS } from "../support/stories.ts";

const readProof = (transcript) => new Project({}, { proof: "npm test" }).trackerOf(transcript).reading(transcript);

describe.each(Object.entries(SAMPLES))("%s", (name, text) => {
  test("is recognised by its content, with its turns, calls and results", async () => {
    const transcript = await transcriptOf(text);
    expect(transcript).toMatchObject({
      format: name.split(" ")[0],
      toolCalls: 2,
      turns: [{ ending: "stop" }, { ending: "stop" }],
      warnings: [],
    });
    expect(readProof(transcript).turns.map(({ standing }) => standing)).toEqual(["failed", "passed"]);
    expect((await transcriptOf(text, "outline")).turns).toMatchObject(
      transcript.turns.map(({ end: _, ...turn }) => turn),
    );
  });

  test("reads the same with a byte order mark, CRLF, blank lines or no last newline", async () => {
    const { entries } = await transcriptOf(text);
    for (const variant of [
      `\uFEFF${text}`,
      text.replaceAll("\n", "\r\n"),
      `\n\n${text.replaceAll("\n", "\n \n")}`,
      text.trimEnd(),
    ]) {
      expect(await transcriptOf(variant)).toMatchObject({ entries, warnings: [] });
    }
  });
});

test("a report says what a format lacks", async () => {
  const box = sandbox();
  const { stdout } = await box.goal(["replay", "-"], { input: SAMPLES.anthropic });
  expect(stdout).toContain("This file does not show exit statuses, or times, or token counts.");
  expect(
    (await box.goal(["replay", "-", "--json"], { input: SAMPLES.anthropic })).json().sessions[0].timeline[0].at,
  ).toBeNull();
});

test("Codex: tokens come from a running total, and a rollback takes back a prompt", async () => {
  expect((await transcriptOf(SAMPLES.codex)).turns).toMatchObject([{ tokens: 100 }, { tokens: 100 }]);
  const rolledBack = SAMPLES.codex + jsonLines(codexEvent({ type: "thread_rolled_back", num_turns: 1 }));
  expect(await transcriptOf(rolledBack)).toMatchObject({ toolCalls: 1, turns: [{}] });
});

test("a file that is still being written replays up to its last whole line", async () => {
  const transcript = await transcriptOf(SAMPLES["claude-code"].slice(0, -40));
  expect(transcript).toMatchObject({
    turns: [{}, { ending: "unfinished" }],
    warnings: [expect.stringMatching(/^line 8 skipped: cut short/)],
  });
});

test("lines and characters that straddle the reader's chunks arrive whole", async () => {
  const text = "é日😀".repeat(100_000);
  expect(
    (await transcriptOf(jsonLines({ role: "user", content: text }, { role: "assistant", content: text }))).entries[0]
      .text,
  ).toBe(text);
});

describe("limits", () => {
  test.each([
    ["a line", "big.jsonl", '{"type":"user","text":"', /a line is longer than the limit of 128 MB/],
    ["a JSON document", "big.json", "[\n", /one JSON document is limited to 128 MB/],
  ])("%s past its limit is refused", async (_, name, start, message) => {
    const path = sandbox().path(name);
    const file = openSync(path, "w");
    writeSync(file, start + "x".repeat(100));
    closeSync(file);
    truncateSync(path, 200 * 2 ** 20);
    await expect(readTranscript(path)).rejects.toThrow(message);
  });

  test("a record nested past the limit is skipped", async () => {
    const deep = `{"type":"assistant","message":{"content":[{"type":"tool_use","input":${"[".repeat(50_000)}${"]".repeat(50_000)}}]}}\n`;
    expect((await transcriptOf(SAMPLES["claude-code"] + deep)).warnings).toEqual([
      "line 9 skipped: nested more than 200 deep",
    ]);
  });
});

describe("under fuzzing, every format gives a report or a clear error", async () => {
  const recording = await new Redactor({}).recordingOf(await readTranscript(fixture("sessions/overnight.jsonl")));
  const seeds = fc.constantFrom(...Object.values(SAMPLES), ...Object.values(SESSIONS).map(String), recording);
  const oddValues = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(null, -1, 1e300, "", "__proto__", "constructor", [null], "\ud800"),
  );

  async function survives(box, content) {
    try {
      const transcript = await readTranscript(box.write("fuzzed", content));
      const report = toReplayReport([await play(transcript, { glimpses: true, proof: readProof(transcript) })], []);
      expect(
        renderReplay(report, { screen: screenOf(100, false), verbose: false, paths: [], flags: [] }) +
          replayPage(report),
      ).not.toContain("NaN");
      if (transcript.turns.length > 0) excerptOf(shownWithoutGoals(transcript), transcript.turns.length).blocks();
      expect(
        (await readTranscript(box.write("redacted", await new Redactor({}).recordingOf(transcript)))).warnings,
      ).toEqual([]);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      expect(error.message).toMatch(/^\S+fuzzed(?::\d+)?: [^\n]+$/);
    }
  }

  test("with bytes cut or inserted", async () => {
    const box = sandbox();
    const splices = fc.array(fc.tuple(fc.nat(), fc.nat(300), fc.uint8Array({ maxLength: 4 })), {
      minLength: 1,
      maxLength: 4,
    });
    const splice = (bytes, [at, length, added]) =>
      Buffer.concat([bytes.subarray(0, at % bytes.length), added, bytes.subarray((at % bytes.length) + length)]);
    await fc.assert(
      fc.property(seeds, splices, (text, edits) => survives(box, edits.reduce(splice, Buffer.from(text)))),
    );
  });

  test("with values of the wrong kind", async () => {
    const box = sandbox();
    await fc.assert(
      fc.property(
        seeds,
        fc.integer({ min: 3, max: 60 }),
        fc.nat(60),
        fc.array(oddValues, { minLength: 1 }),
        (text, every, offset, values) => {
          let seen = offset;
          const spoil = (json) =>
            JSON.stringify(
              JSON.parse(json, (key, value) => (key && ++seen % every === 0 ? values[seen % values.length] : value)),
            );
          return survives(box, /^[[{]\n/.test(text) ? spoil(text) : text.trim().split("\n").map(spoil).join("\n"));
        },
      ),
    );
  });
});

test.each([
  ["anthropic", "assistant"],
  ["atif", "agent"],
])("in %s, a role's case and spaces do not matter, and an unknown one is reported", async (name, role) => {
  const renamed = (to) => transcriptOf(SAMPLES[name].replaceAll(`: "${role}"`, `: "${to}"`));
  expect(await renamed(` ${role.toUpperCase()} `)).toMatchObject({ toolCalls: 2, warnings: [] });
  expect((await renamed("model")).warnings).toEqual([expect.stringContaining('from "model" were skipped')]);
});
