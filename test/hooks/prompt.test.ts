// A user's own prompt hook, asked as the client asks it. The model's answers are scripted.
import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { readVerdict } from "../../replay/evaluator/answer.ts";
import { liveBox } from "../support/live.ts";
import { sandbox } from "../support/sandbox.ts";
import { say } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";

const TUNE = ["tune", "s.jsonl", "--hook", "settings.json", "--cassette", "answers.jsonl", "--json"];

async function asked(hook) {
  const { box, api } = await liveBox({ evaluator: [say('{"ok": false, "reason": "No tests ran."}')] });
  box.write("s.jsonl", session().user("Go.").edit("a.ts").say("It costs $& now."));
  box.write("settings.json", { hooks: { Stop: [{ hooks: [{ type: "prompt", ...hook }] }] } });
  const { hooks } = (await box.goal(TUNE)).json();
  const { body } = api.requests.evaluator[0];
  return { box, hooks, body, closing: body.messages[0].content.at(-1).text };
}

test("$ARGUMENTS becomes the Stop input, the hook names the model, and the cassette replays elsewhere", async () => {
  const { box, hooks, body, closing } = await asked({ prompt: "Given $ARGUMENTS, did tests run?", model: "my-model" });
  expect(closing).toMatch(/Given \{.*"last_assistant_message":"It costs \$& now\.".*\}, did tests run\?/);
  expect([body.model, body.output_config.format.schema.required]).toEqual(["my-model", ["reason", "ok", "impossible"]]);
  expect(hooks[0].turns).toMatchObject([{ answer: "sent-back", reason: "No tests ran." }]);

  const elsewhere = sandbox();
  cpSync(box.cwd, elsewhere.cwd, { recursive: true });
  expect((await elsewhere.goal([...TUNE, "--mode", "replay"])).json().hooks).toEqual(hooks);
});

test("without that placeholder, the input is appended", async () => {
  expect((await asked({ prompt: "Did tests run?" })).closing).toContain('Did tests run?\n\nARGUMENTS: {"session_id"');
});

test.each([
  ['{"ok": true}', "met"],
  ['{"ok": false, "reason": "Not yet."}', "not-met"],
  ['```json\n{"ok": false, "reason": "No way.", "impossible": true}\n```', "impossible"],
  ['{"ok": "yes"}', undefined],
  ['The log said {"ok": true}, but: {"ok": false}', undefined],
])("the answer %s is %s", (text, verdict) => {
  expect(readVerdict(text).verdict).toBe(verdict);
});
