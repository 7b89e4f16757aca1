// `npm run fixtures` writes the generated files of fixtures/. A test checks that the committed ones are current.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { suiteJsonSchema } from "../../replay/cases/suite-schema.ts";
import { DEFAULT_MODEL } from "../../replay/evaluator/choices.ts";
import { openEvaluator } from "../../replay/evaluator/model-evaluator.ts";
import { tune } from "../../replay/index.ts";
import { projectJsonSchema } from "../../replay/project/project-file.ts";
import { fixture } from "./root.ts";
import { SESSIONS, scriptedTuneVerdict, TUNE_CONDITIONS } from "./stories.ts";

export const GENERATED = [...Object.keys(SESSIONS), "tune.cassette.jsonl", "suite.schema.json", "config.schema.json"];

export async function makeFixtures(folder) {
  for (const [name, story] of Object.entries(SESSIONS)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${story}`);
  }
  writeFileSync(join(folder, "suite.schema.json"), `${JSON.stringify(suiteJsonSchema(), null, 2)}\n`);
  writeFileSync(join(folder, "config.schema.json"), `${JSON.stringify(projectJsonSchema(), null, 2)}\n`);

  await scriptCassette(
    join(folder, "tune.cassette.jsonl"),
    (question) => scriptedTuneVerdict(question.condition, question.conversation.blocks().at(-1)),
    (evaluator) => tune([join(folder, "tune")], { conditions: TUNE_CONDITIONS, evaluator }),
  );
}

/** Records what `script` says, one question at a time, and marks the cassette as scripted. */
export async function scriptCassette(path, script, work) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  let [answer, queue] = [undefined, Promise.resolve()];
  const create = async () => ({ stop_reason: "end_turn", content: [{ type: "text", text: JSON.stringify(answer) }] });
  const evaluator = openEvaluator({ cassette: path, model: DEFAULT_MODEL, client: { messages: { create } } });
  await work((question) => {
    queue = queue.then(() => {
      answer = script(question);
      return evaluator.evaluate(question);
    });
    return queue;
  });
  evaluator.cassette.tidy();
  const [header, ...entries] = readFileSync(path, "utf8").split("\n");
  writeFileSync(path, [JSON.stringify({ ...JSON.parse(header), scripted: true }), ...entries].join("\n"));
}

if (import.meta.main) await makeFixtures(fixture("."));
