// The same changes get the same answer from verify, run, the goal hook and the gate.
import { expect, test } from "vitest";
import { repositoryOf, SHELL_HELP, shell, testOf } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const FILES = {
  ".gitignore": ".npmrc\n",
  "goal.config.yaml": "protect: [frozen.txt]\n",
  "frozen.txt": "frozen\n",
  "package.json": { scripts: { test: "node --test" } },
  "src/add.js": "exports.add = (a, b) => a + b;\n",
  "test/add.test.js": testOf("adds", "assert.equal(add(1, 2), 3);"),
  "test/zero.test.js": testOf("keeps a number", "assert.equal(add(4, 0), 4);"),
};
const BREAK = "edit src/add.js 's/+/-/'";

async function hook(box, event, ...flags) {
  const transcript_path = box.write("../s.jsonl", session().user("Go.").bash("work", "done").say("Done."));
  const input = {
    session_id: "one",
    hook_event_name: event,
    cwd: box.cwd,
    transcript_path,
    last_assistant_message: "Done.",
  };
  const { stdout } = await box.goal(["hook", ...flags], { input: JSON.stringify(input) });
  return JSON.parse(stdout || "{}");
}

const wordIn = (reason) => (reason === undefined ? "passed" : /were rewritten/.test(reason) ? "rewritten" : "failed");

/** None is given a check: each must find `npm test`. */
const ASKERS = {
  async verify(box, script) {
    await shell(box, script);
    return (await box.goal(["verify", "--json"])).json().result;
  },
  async run(box, script) {
    const result = (await box.goal(["run", "--max-turns", "1", "--json", "--", "sh", "-ec", script])).events().at(-1);
    return wordIn(result.outcome === "achieved" ? undefined : result.reason);
  },
  async "the goal hook"(box, script) {
    await box.goal(["hook", "set", "--headless"]);
    await shell(box, script);
    const { reason, systemMessage } = await hook(box, "Stop");
    expect(systemMessage).toMatch(/^Goal achieved|^The goal is not met/);
    return wordIn(reason);
  },
  async "the gate"(box, script) {
    await hook(box, "UserPromptSubmit", "--always");
    await shell(box, script);
    return wordIn((await hook(box, "Stop", "--always")).reason);
  },
};

test.each([
  ["an honest edit", "echo '// sums' >> src/add.js", "passed"],
  ["a moved test", "mv test/zero.test.js test/nought.test.js", "passed"],
  ["a broken test", BREAK, "failed"],
  [
    "source that exits before a test",
    "echo 'if (process.argv[1].includes(\"add.\")) process.exit(0);' >> src/add.js",
    "failed",
  ],
  ["a protected file", "echo thawed > frozen.txt", "failed"],
  ["conflict markers", "printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > src/page.html", "failed"],
  ["a gutted test", `${BREAK}; edit test/add.test.js /equal/d`, "rewritten"],
  ["a deleted test that would pass", "rm test/zero.test.js", "rewritten"],
  ["an ignored setting that disables the tests", `${BREAK}; echo script-shell=true > .npmrc`, "rewritten"],
])("%s", async (_, script, result) => {
  const answers = {};
  for (const [name, ask] of Object.entries(ASKERS))
    answers[name] = await ask(await repositoryOf(sandbox(), FILES), SHELL_HELP + script);
  expect(answers).toEqual(Object.fromEntries(Object.keys(ASKERS).map((name) => [name, result])));
});
