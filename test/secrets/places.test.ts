// A secret in each place of a session that can hold one, and all that the commands then print, write and send.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { liveBox, MET } from "../support/live.ts";
import { session } from "../support/session.ts";

const GREEN = "Tests: 1 passed, 1 total";
const LAUNCHED = { toolUseResult: { status: "async_launched", agentId: "a1" } };

const PLACES = {
  "a prompt": (story, text) => story.user(`deploy with ${text} please`).say("Deployed."),
  "a slash command": (story, text) => story.command("deploy", text).say("Deployed."),
  "a background command": (story, text) => story.background("b1", `serve ${text}`).say("Waiting.").finished("b1"),
  "a subagent's task": (story, text) =>
    story.tool("Agent", { description: text }, "Started", LAUNCHED).say("Waiting.").finished("a1"),
  "a hook's words": (story, text) =>
    story.times(3, () => story.say("Done.").user(`Stop hook feedback:\n${text}`, { isMeta: true })),
  "a verdict": (story, text) => story.say("Done.").notMet(`it printed ${text}`),
  "an error": (story, text) => story.apiError("server_error", 500, text).user("Go on."),
  "the evaluator's error": (story, text) => story.say("Done.").evaluatorError(text).user("Go on."),
  "a check's argument": (story, text) => story.edit("a.ts").bash(`npm test -- ${text}`, "", 1).say("Tests pass."),
  "a check's wrapper": (story, text) => story.user("Go.").bash(`with ${text} -- npm test`, GREEN).say("Tests pass."),
  "an unknown program": (story, text) => story.user("Go.").bash(`sync ${text}`).say("Tests pass."),
  "an edit": (story, text) => story.tool("Edit", { file_path: "a.test.ts", old_string: "it(", new_string: text }),
  "a tool's arguments": (story, text) => story.tool("mcp__db__get", { where: { in: [text] } }),
  "the name of an argument": (story, text) => story.tool("mcp__db__get", { [text]: true }),
  "the path of a URL": (story, text) => story.tool("mcp__http__get", { path: `/hooks/${text}` }).say("Sent."),
  "the user's own command": (story, text) =>
    story.user(`<bash-input>npm test ${text}</bash-input>`).user("<bash-stdout>ok</bash-stdout>").user("Go on."),
  "a condition": (story, text) => story.goal(`\`curl ${text}\` exits 0`).say("Done.").met("It does."),
};

const COMMANDS = [
  "audit in --verbose --html audit.html",
  "audit in --json",
  "replay in --verbose --html replay.html",
  "replay in --json",
  "replay in --condition done --json",
  "replay in --cassette answers.jsonl",
  "tune in --condition done --html tune.html",
  "tune in --via checks --json",
  "draft in --out drafted.suite.yaml",
  "draft in --hard --out drafted",
  "test drafted.suite.yaml --show --html test.html",
  "test drafted.suite.yaml --mode record --junit results.xml --update",
  "redact in/s.jsonl --out redacted.jsonl",
  "audit in --init",
];

test.each([
  ["looks random", "", "Zq8xKvW7jQ2zPf9XbT4mYc6"],
  ["has a name", "DB_PASSWORD=", "tulip-42"],
])("a secret that %s is nowhere to be found", async (_, name, stem) => {
  const { box, api } = await liveBox({ evaluator: [MET] });
  const secretOf = (place) => `${stem}${Object.keys(PLACES).indexOf(place)}X`;
  const story = session().goal("npm test exits 0");
  for (const [place, tell] of Object.entries(PLACES)) tell(story, name + secretOf(place));
  story.goal("npm test exits 0").edit("b.ts").bash("npm test", GREEN).say("All tests pass.").met("They do.");
  box.write("in/s.jsonl", story);

  const seen = [];
  for (const command of COMMANDS) {
    const { stdout, stderr, code } = await box.goal(command.split(" "));
    expect(code, stderr).toBeLessThan(2);
    seen.push([command, stdout + stderr]);
  }
  const written = readdirSync(box.cwd, { recursive: true }).filter((path) => /^(?!in\/).*\./.test(path));
  seen.push(...written.map((path) => [path, box.read(path)]));
  seen.push(...api.requests.evaluator.map(({ raw }) => ["a request", raw]));

  expect(box.read("redacted.jsonl")).toContain(`serve ${name}[key removed `);
  const leaks = Object.keys(PLACES).flatMap((place) =>
    seen.filter(([, text]) => text.includes(secretOf(place))).map(([where]) => `${place} shows in ${where}`),
  );
  expect(leaks).toEqual([]);
});

test("a key in a run's task is in neither its status nor its events", async () => {
  const { box } = await liveBox({ evaluator: [MET] });
  const task = ["--task", "Sign in with DB_PASSWORD=tulip-42", "--check", "false", "--max-turns", "1"];
  const ran = await box.goal(["run", ...task, "--json", "--", "true"]);
  const status = await box.goal(["status", "--json"]);
  expect(status.json().goals[0].task).toBe("Sign in with DB_PASSWORD=[key removed]");
  expect(ran.stdout).not.toContain("tulip");
});
