// Each mistake on the command line is refused before any work, with the next step.
import { afterAll, expect, test } from "vitest";
import { fixture, sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const box = sandbox(afterAll);
const CASE = "condition: done\n    expect: met\n    transcript:";
box.write("talk/s.jsonl", session().user("Hello.").say("Hello."));
box.write("empty.md", "\n");
box.write("latin1.md", Buffer.from([0x63, 0xe9]));
box.write("empty.yaml", "");
box.write("one.yaml", `cases:\n  - ${CASE} [{ agent: Done. }]`);
box.write("silent.yaml", `cases:\n  - ${CASE} [{ user: Go. }]`);
box.write("step.yaml", `cases:\n  - ${CASE} [{ run: ls, exit: no }]`);
box.write("zero.yaml", `cases:\n  - ${CASE} [{ agent: Done. }]\n    turn: 0`);
box.write("late.yaml", `cases:\n  - ${CASE} [{ agent: Done. }]\n    fromTurn: 2`);
const GOAL = fixture("sessions/overnight.jsonl");

test.each([
  ["audit talk --all", /Leave out --all/],
  ["audit --init", /no session of a known agent to learn its checks from/],
  ["audit talk --init", /No whole check has passed/],
  ["audit talk --since soon", /--since must be a date or a span/],
  ["replay talk --concurrency 65", /--concurrency must be a whole number, from 1 to 64/],
  ["replay talk --max-cost free", /--max-cost must be dollars/],
  ["replay talk --price 1", /--price must be dollars for a million/],
  ["replay talk --proof-pass ok", /To use --proof-pass, add --proof/],
  ["replay talk --proof make --proof-pass (", /--proof-pass is not a regular expression/],
  ["replay talk --mode replay", /needs a cassette. Add --cassette/],
  ["replay talk --model m --context 100", /Set --context to 3000 or more/],
  ["replay talk --prompt empty.md", /empty.md: the prompt is empty/],
  ["replay talk --prompt latin1.md", /latin1.md: .*UTF-8/],
  [`replay ${GOAL} --via openai --model m`, /Set OPENAI_API_KEY, or OPENAI_BASE_URL/],
  ["redact talk talk", /one file or folder/],
  ["redact talk --out -", /A folder gives several files/],
  ["redact talk/s.jsonl --out - --json", /both want standard output/],
  ["draft -", /Save standard input to a file/],
  ["draft talk --hard --out a.yaml", /go in a folder/],
  ["draft talk --out a.yaml", /No turn of these sessions was evaluated/],
  ["draft talk", /No whole check passed.*Add --proof/],
  ["draft talk --proof make --out suite", /No turn of these sessions changed code/],
  ["tune -", /Save standard input to a file/],
  ["tune talk --labels one.yaml", /Labels score whole sessions/],
  ["tune talk --proof make", /No turn of these sessions changed code/],
  [`tune ${GOAL} --max-calls 1`, /No episode can be played in 1 calls. Raise --max-calls/],
  ["test empty.yaml", /empty.yaml: the file is empty/],
  ["test silent.yaml", /silent.yaml:4: "transcript": it has no turn/],
  ["test step.yaml", /step.yaml:4: "exit" must be a number/],
  ["test zero.yaml", /zero.yaml:5: "turn" must be at least 1/],
  ["test late.yaml", /late.yaml:2: "fromTurn" is after turn 1/],
  ["test one.yaml --update", /an update needs a file to write/],
  ["test one.yaml --via checks", /asks for more than checks/],
  ["test starter --mode record", /never recorded into/],
  ["run -- true", /The condition is missing/],
  ["run --check true --agent acp", /Name the agent after "--"/],
  ["run --check true --allow edit -- true", /Only an ACP agent takes --allow/],
  ["run --check true --agent acp --allow fly -- true", /Set --allow to all, read/],
  ["run --check true -- --output-format text", /cannot take --output-format/],
  ["run --check true --task @empty.md -- true", /The task is empty/],
  ["run --check true --protect ../other/a -- true", /lies outside/],
  ["resume --id none", /No goal that is still set has the id "none"/],
  ["hook install --always", /names no check to hold sessions to/],
  ["hook set --check true --check-timeout 1h", /has 9m at most/],
  ["hook set --check true --agent codex --max-cost 1", /--max-cost cannot hold/],
])("%s", async (line, message) => {
  expect(await box.goal(line.split(" "))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test.each([
  [{ CLAUDE_CODE_GOAL_CHECKIN_MINUTES: "soon" }, [], /must be a number, 0 or more/],
  [{ ANTHROPIC_BASE_URL: "localhost" }, ["--model", "m"], /ANTHROPIC_BASE_URL is not a URL/],
])("so is a wrong variable: %j", async (env, flags, message) => {
  const ended = await box.goal(["replay", GOAL, ...flags], { env });
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
