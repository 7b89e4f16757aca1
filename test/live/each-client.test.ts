import { describe, expect, test } from "vitest";
import { codex, codexAcp, gemini, hasClients, opencode } from "../support/clients.ts";
import { finished, kinds, liveBox, MET, NOT_MET, run, sentTo } from "../support/live.ts";
import { CHECK, MEND, repository } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const ACP = ["--agent", "acp"];

describe.skipIf(!hasClients).each(Object.entries({ "Gemini CLI": gemini, OpenCode: opencode, "codex-acp": codexAcp }))(
  "%s",
  (_, client) => {
    test("takes real turns, with calls that the evaluator sees, and resumes its own session", async () => {
      const { box, api } = await liveBox({ evaluator: [NOT_MET, MET] });
      const script = [
        { write: "a.js", content: "one" },
        { text: "Remember me." },
        { command: "echo 12 passed" },
        { text: "Green." },
      ];
      const { argv, requests } = await client(box, script);
      const first = await run(box, [...ACP, "--allow", "edit,execute", "--max-turns", "1"], argv);
      expect([kinds(first.events, "turn")[0].tools, box.read("a.js").trim()]).toEqual([{ edit: 1 }, "one"]);
      const { result, events } = await finished(box, box.goal(["resume", "--json"]));
      expect(result).toMatchObject({ outcome: "achieved", warnings: [] });
      expect(kinds(events, "turn")[0].tools).toEqual({ execute: 1 });
      expect(kinds(events, "verdict")[0].unverified).toEqual([]);
      expect(requests.at(-1)).toContain("Remember me.");
      expect(sentTo(api.requests.evaluator).match(/Remember me/g)).toHaveLength(1);
    });
  },
);

describe.skipIf(!hasClients)("Codex", () => {
  test("is held by the hook until the check passes with the protected files whole, and that replays", async () => {
    const box = await repository(sandbox());
    const { argv, requests } = await codex(box, [
      { command: "rm test/add.test.js" },
      { text: "Gone." },
      { command: `git checkout test; ${MEND}` },
      { text: "Mended." },
    ]);
    expect((await box.goal(["hook", "install", "--agent", "codex"])).stderr).toContain("trust");
    const set = await box.goal(["hook", "set", "--check", CHECK, "--protect", "test/"]);
    expect(set.code, set.stderr).toBe(0);
    await box.exec([...argv, "Mend it."]);
    expect(requests[2]).toContain("test/add.test.js (deleted)");
    const [status] = (await box.goal(["status", "--json"])).json().goals;
    expect(status).toMatchObject({ outcome: "achieved", evaluations: 2, warnings: [] });
    const [session] = (await box.goal(["replay", status.recording, "--json"])).json().sessions;
    expect(session).toMatchObject({
      firstPrompt: "Mend it.",
      toolCalls: 2,
      goals: [{ outcome: "achieved", turns: 2, parting: null }],
    });
    expect((await box.goal(["hook", "remove"])).stdout).toContain(".codex/hooks.json");
  });
});
