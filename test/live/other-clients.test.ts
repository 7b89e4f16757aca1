// How real agents over the Agent Client Protocol fail, and what they cost, against scripted APIs.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { codexAcp, gemini, hasClients, opencode } from "../support/clients.ts";
import { finished, liveBox, run } from "../support/live.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";

const ACP = ["--agent", "acp"];

describe.skipIf(!hasClients).each(Object.entries({ "Gemini CLI": gemini, OpenCode: opencode, "codex-acp": codexAcp }))(
  "%s",
  (name, client) => {
    test('a command that "completed" has not passed for that', async () => {
      const box = sandbox();
      box.write("package.json", { scripts: { test: "exit 1" } });
      const { argv } = await client(box, [{ command: "npm test" }, { text: "Green." }]);
      const flags = [...ACP, "--allow", "all", "--via", "checks", "--max-turns", "1", "--json"];
      const { result } = await finished(box, box.goal(["run", "npm test exits 0", ...flags, "--", ...argv]));
      expect(result).toMatchObject({ outcome: "active", evaluations: 1 });
    });

    test("a budget holds, or is refused before any work", async () => {
      const box = sandbox();
      const { argv, requests } = await client(box, [{ text: "Thinking." }]);
      const { code, stderr, events } = await box.goal([
        "run",
        "--check",
        "false",
        "--max-cost",
        "1.5",
        "--json",
        ...ACP,
        "--",
        ...argv,
      ]);
      if (name === "OpenCode") expect(events().at(-1)).toMatchObject({ stoppedBy: "--max-cost", costUsd: 2 });
      else expect([code, stderr, requests]).toEqual([2, expect.stringContaining("does not tell its cost"), []]);
    });

    test("F1: a bad key clears the goal", async () => {
      const { box } = await liveBox({});
      const { argv } = await client(box, [
        {
          error:
            client === gemini
              ? { code: 400, message: "API key not valid." }
              : { code: 401, message: "Incorrect API key provided" },
        },
      ]);
      expect((await run(box, ACP, argv)).result).toMatchObject({ outcome: "error", cause: "auth" });
    });
  },
);

test.skipIf(!hasClients)(
  "Gemini CLI is refused what was not allowed, which is named, and such turns stall",
  async () => {
    const { box } = await liveBox({ evaluator: (_, index) => verdict("not-met", `reason ${index}`) });
    const turn = (name) => [{ command: `touch ${name}` }, { text: "Denied." }];
    const { argv } = await gemini(box, ["a", "b", "c"].flatMap(turn));
    const { result, stderr } = await run(box, [...ACP, "--allow", "edit"], argv);
    expect([result.outcome, result.turns, existsSync(box.path("a"))]).toEqual(["stalled", 3, false]);
    expect(stderr).toMatch(/denied execute \(touch a\).*add "execute" to --allow/);
  },
);

test("a program that does not speak the protocol fails at once, with its words", async () => {
  const { code, stderr } = await sandbox().goal([
    "run",
    "--check",
    "true",
    ...ACP,
    "--",
    "sh",
    "-c",
    "echo unknown flag >&2",
  ]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("ended before it began: unknown flag")]);
});
