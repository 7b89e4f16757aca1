// A replayed hook has a place of its own, and no session or later replay sees what it did there.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { contentsOf, repositoryState } from "../support/copies.ts";
import { answersOf, executable, replayed, settingsOf } from "../support/hooks.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

async function project(hook, more = {}) {
  const box = sandbox();
  const settings = settingsOf({ command: typeof hook === "function" ? hook(box) : hook });
  await repositoryOf(box, {
    ".gitignore": "node_modules/\n",
    "a.txt": "a\n",
    "node_modules/p/index.js": "p\n",
    ".claude/settings.json": settings,
    ...more,
  });
  for (const id of ["1", "2"])
    box.write(`../h/${id}.jsonl`, session({ id }).user("Go.").say("One.").user("More.").say("Two."));
  return box;
}

test("a checkpoint hook changes neither the project, nor its remote, nor the home", async () => {
  const script = (box) =>
    `echo x >> ${box.cwd}/a.txt; git add -A && git commit -qm checkpoint && git push -q origin HEAD && echo x >> ~/notes/log && echo x >> ${box.home}/notes/log`;
  const box = await project(script, { "../notes/log": "" });
  await shell(box, "git init -q --bare ../remote.git; git remote add origin ../remote.git; echo draft > private.txt");
  const stateOf = async () => [contentsOf(box.home), await repositoryState(box)];
  const before = await stateOf();
  const { errors, stops } = await replayed(box, "../h");
  const withoutCaches = ([files, ...rest]) => [
    Object.entries(files).filter(([path]) => !/^\.(?:cache|bun)\//.test(path)),
    ...rest,
  ];
  expect([errors, stops, withoutCaches(await stateOf())]).toEqual([0, 4, withoutCaches(before)]);
});

test.each([
  ["a new file", "test -e seen && exit 2; touch seen"],
  ["an edit", "grep -q x a.txt && exit 2; echo x >> a.txt"],
  ["a deletion", "test -e a.txt || exit 2; rm a.txt"],
  ["a folder in a file's place", "test -f a.txt || exit 2; rm a.txt; mkdir -p a.txt/b"],
  ["a commit", "git rev-parse -q --verify HEAD~1 && exit 2; git commit -q --allow-empty -m x"],
  ["a package", "grep -sqx p node_modules/p/index.js || exit 2; rm -r node_modules/p"],
  ["the home", "grep -q x ~/.claude/state && exit 2; echo x >> ~/.claude/state"],
  ["TMPDIR", 'test -e "$TMPDIR/seen" && exit 2; touch "$TMPDIR/seen"'],
  ["the plugin's data", 'test -e "$CLAUDE_PLUGIN_DATA/seen" && exit 2; touch "$CLAUDE_PLUGIN_DATA/seen"'],
])("state that is kept as %s lasts for one session", async (_, script) => {
  const box = await project(script, { "../.claude/state": "" });
  const ofSession = ["let-through", "sent-back"];
  for (const _replay of [1, 2]) expect(answersOf(await replayed(box, "../h"))).toEqual([...ofSession, ...ofSession]);
});

test("a hook starts from the home's tools, and its plugin is a copy", async () => {
  const box = await project("true", {
    "../.nvm/nvm.sh": "PATH=$HOME/.nvm/bin:$PATH",
    "../.claude/.credentials.json": "{}",
  });
  executable(box, "../.nvm/bin/runner", 'exec sh "$@"');
  box.write("../plugins/own/rule.txt", "Run the tests.");
  box.write(
    "../plugins/own/stop.sh",
    'cd "$(dirname "$0")"; touch litter; test -e ~/.claude/.credentials.json || cat rule.txt >&2; exit 2',
  );
  box.write(
    "../plugins/own/hooks/hooks.json",
    settingsOf({ command: '. ~/.nvm/nvm.sh; runner "$CLAUDE_PLUGIN_ROOT/stop.sh"' }),
  );
  expect((await replayed(box, "../h", "../plugins/own")).turns[0]).toMatchObject({
    answer: "sent-back",
    reason: "Run the tests.",
  });
  expect(existsSync(box.path("../plugins/own/litter"))).toBe(false);
});

test("what will run, and what will not, is said first", async () => {
  const box = await project("true");
  const { hooks } = settingsOf({ command: "true" }, { type: "http", url: "http://127.0.0.1:1" });
  box.write(".claude/settings.json", { hooks: { ...hooks, PostToolUse: hooks.Stop } });
  const { stdout, stderr } = await box.goal(["tune", "../h", "--hook", ".claude/settings.json"]);
  expect(stderr).toMatch(/`true` will run 4 times.*today's files.*Not replayed.*"http".*2 PostToolUse hooks/s);
  expect(stdout).toMatch(/^The hook let the turn end at every stop\. It may/);
});

test("the transcript is the client's own lines, with the copy's path", async () => {
  const box = await project("true");
  const story = session({ cwd: "/srv/café" })
    .user("Go.")
    .edit("a.ts")
    .raw({ type: "novel", at: "/srv/café-2" })
    .say("One.");
  const lines = `${story}`;
  box.write("../s.jsonl", story.user("LATER").background("b1", "npm run dev").say("Two."));
  const cases = [1, 2].map((turn) => ({ transcript: "../s.jsonl", turn, condition: "done", expect: "met" }));
  box.write("a.suite.json", { hook: ".claude/settings.json", cases });
  const [first, second] = (await box.goal(["test", "--show", "--json"])).json().suites[0].cases.map(({ saw }) => saw);
  const inputOf = (saw) => JSON.parse(saw.split("\n")[1]);
  expect(first.split("transcript_path:\n")[1]).toBe(lines.replace(/\/srv\/café(?!-)/g, inputOf(first).cwd));
  expect(inputOf(second)).toMatchObject({
    session_id: "5e55",
    stop_hook_active: false,
    last_assistant_message: "Two.",
    background_tasks: [{ id: "b1", type: "shell", status: "running", command: "npm run dev" }],
  });
});
