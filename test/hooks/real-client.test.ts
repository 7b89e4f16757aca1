// Each kind of hook decides the same in the real client, under --hook on the session that it left, and on a drafted suite.
import { expect, test } from "vitest";
import { answersOf, BLOCK, print, replayed, settingsOf } from "../support/hooks.ts";
import { ALLOW_BASH, liveBox } from "../support/live.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { bash, say, tool } from "../support/scripted-api.ts";

/** The client writes its file a moment after the turn ends. */
const OPENING = `input=$(cat); sleep 0.4; transcript=$(echo "$input" | sed 's/.*"transcript_path":"\\([^"]*\\).*/\\1/')`;
const always = (script) => ({ command: `${OPENING}\n${script}` });
const once = (script, more = {}) => ({
  ...always(`echo "$input" | grep -q '"stop_hook_active":true' && exit 0\n${script}`),
  ...more,
});
const twice = (file) => always(`echo >> ${file}; [ $(wc -l < ${file}) -gt 2 ] || exit 2`);
const context = (hookEventName) => ({ hookSpecificOutput: { hookEventName, additionalContext: "More." } });
const [BACK, THROUGH] = ["sent-back", "let-through"];

const KINDS = [
  ["exits 2", [once("echo no >&2; exit 2")], [BACK, THROUGH]],
  ["prints a block, and exits 1", [once(`${print(BLOCK)}; exit 1`)], [BACK, THROUGH]],
  [
    "prints a block of 2 MB",
    [once(`node -e 'console.log(JSON.stringify({ decision: "block", reason: "x ".repeat(1e6) }))'`)],
    [BACK, THROUGH],
  ],
  ["shows a status message", [once("exit 2", { statusMessage: "Checking" })], [BACK, THROUGH]],
  ["gives feedback", [once(print(context("Stop")))], [BACK, THROUGH]],
  ["gives feedback with no event's name", [once(print({ ...BLOCK, ...context() }))], ["error"]],
  ["prints more than its JSON", [once(`echo debug; ${print(BLOCK)}`)], ["error"]],
  ["prints an unknown decision", [once(print({ decision: "allow" }))], ["error"]],
  ["has lost its script", [once("sh /nowhere/hook.sh")], ["error"]],
  [
    "blocks with words like a lost script's",
    [once("echo checked; echo 'cat: a: No such file' >&2; exit 2")],
    [BACK, THROUGH],
  ],
  ["has an if", [once("exit 2", { if: "Edit(*.ts)" }), once("true")], [THROUGH]],
  ["is overruled by another", [once(print(BLOCK)), once(print({ continue: false }))], [THROUGH]],
  ["counts in TMPDIR", [twice('"$TMPDIR/count"')], [BACK, BACK, THROUGH]],
  ["counts in the home", [twice("~/.count")], [BACK, BACK, THROUGH]],
  ["counts in the project", [twice('"$CLAUDE_PROJECT_DIR/count.log"')], [BACK, BACK, THROUGH]],
  [
    "reads its rule from the working folder",
    [once("grep -q strict .claude/rule.local.md && exit 2; true")],
    [BACK, THROUGH],
  ],
  ["is kept in the home", [once("sh ~/.claude/hooks/block.sh")], [BACK, THROUGH]],
  [
    "looks for edits inside the project",
    [once('grep -q "file_path\\":\\"$CLAUDE_PROJECT_DIR/a.js" "$transcript" && exit 2; true')],
    [BACK, THROUGH],
  ],
  [
    "reads toolUseResult",
    [once(`grep -q '"toolUseResult":{"stdout":"first"' "$transcript" && exit 2; true`)],
    [BACK, THROUGH],
  ],
  [
    "reads its input's fields",
    [
      once(
        `echo "$input" | grep '"permission_mode":"acceptEdits"' | grep '"model":"claude' | grep -q '"last_assistant_message":"Done."' && exit 2; true`,
      ),
    ],
    [BACK, THROUGH],
  ],
  ["looks for what is said later", [always('grep -q "Once more" "$transcript" && exit 2; true')], [THROUGH]],
];

test.each(KINDS)("a hook that %s", async (_, hooks, answers) => {
  const write = () => tool("Write", { file_path: box.path("a.js"), content: "1" });
  const { box, api } = await liveBox({ agent: [write, bash("echo first"), say("Done."), say("Once more.")] });
  await repositoryOf(box, {
    ".gitignore": "*.local.md\n*.log\n",
    ".claude/rule.local.md": "strict",
    ".claude/settings.json": settingsOf(...hooks),
    "../.claude/hooks/block.sh": "exit 2",
    "../tmp/keep": "",
  });
  box.env.TMPDIR = box.path("../tmp");
  await box.exec(["claude", "-p", "Go.", "--permission-mode", "acceptEdits", ...ALLOW_BASH]);
  expect(api.requests.agent.length - 3).toBe(answers.filter((answer) => answer === BACK).length);

  // A replay starts from today's files, so the state that the real session left is taken away.
  await shell(box, "rm -f count.log ~/.count");
  const replay = await replayed(box, "../.claude/projects");
  expect(answersOf(replay)).toEqual(answers);
  expect(replay.recordedAgreement).toMatchObject({ count: answers.length, of: answers.length });

  await box.goal(["draft", "../.claude/projects", "--hook", ".claude/settings.json"]);
  const [{ cases }] = (await box.goal(["test", "--json"])).json().suites;
  expect(cases.map(({ verdict }) => ({ "not-met": BACK, met: THROUGH })[verdict] ?? "error")).toEqual(answers);
});
