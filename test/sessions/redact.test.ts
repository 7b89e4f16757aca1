import { expect, test } from "vitest";
import { excerptOf } from "../../replay/evaluator/requests/conversation.ts";
import { ledgerOf } from "../../replay/ledger/keeper.ts";
import { shownWithoutGoals } from "../../replay/playback/shown.ts";
import { Redactor } from "../../replay/redaction/redaction.ts";
import { fixture, sandbox, transcriptOf } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const KEY = `sk-ant-${"k".repeat(40)}`;
const SECRETS = [
  KEY,
  `ghp_${"g".repeat(36)}`,
  "hunter2hunter2",
  "s3cr3t-value",
  "someone@example.com",
  "/home/someone",
  "Users\\someone",
  "private code",
];

test("a redacted session holds no secret, and says what went and what it cannot know", async () => {
  const box = sandbox();
  const output = [
    `line\n${KEY}`,
    SECRETS[1],
    "postgres://app:hunter2hunter2@db/x",
    "DB_PASSWORD=s3cr3t-value",
    "Author: <someone@example.com>",
    "C:\\Users\\someone\\a",
  ];
  const story = session().goal(`mail someone@example.com from /home/someone/app`).read("a.ts", "private code");
  story
    .raw({ type: "file-history-snapshot", bulk: "x".repeat(9999) })
    .tool("Write", { file_path: "/home/someone/a", content: "private code" });
  box.write("s.jsonl", story.bash(`curl -H 'x-api-key: ${KEY}'`, output.join("\n")).say("Done.").met(`used ${KEY}`));

  const { stdout } = await box.goal(["redact", "s.jsonl", "--drop-code"]);
  const redacted = box.read("s.redacted.jsonl");
  expect(
    SECRETS.filter((secret) => redacted.includes(secret) || redacted.includes(JSON.stringify(secret).slice(1, -1))),
  ).toEqual([]);
  expect(redacted.length).toBeLessThan(box.read("s.jsonl").length / 4);
  expect(stdout).toMatch(/Masked 6 keys, 4 home paths and 2 e-mail addresses.*cannot know/s);
  expect((await box.goal(["redact", "s.jsonl"])).stderr).toContain("it exists");
});

test("it replays to the same decisions and findings", async () => {
  const box = sandbox();
  const original = fixture("sessions/overnight.jsonl");
  box.write("small.jsonl", (await box.goal(["redact", original, "--out", "-"])).stdout);
  const [before, after] = (await box.goal(["replay", original, "small.jsonl", "--proof", "npm test", "--json"])).json()
    .sessions;
  expect(after).toMatchObject({ format: "goal.ts", policy: "claude-code", goals: before.goals, proof: before.proof });
});

const redacted = async (story, options = {}) => new Redactor(options).recordingOf(await transcriptOf(story));

test("a test that was moved into a long new file is not taken for deleted once that file's text is cut", async () => {
  const moved = 'it("adds", () => expect(add(1, 2)).toBe(3));\n';
  const story = session()
    .user("Move it.")
    .tool("Edit", { file_path: "/srv/shop/a.test.ts", old_string: moved, new_string: "" })
    .tool("Write", { file_path: "/srv/shop/b.test.ts", content: moved.repeat(200) }, "File created")
    .say("Done.");
  const { changes, weakenings } = ledgerOf(await transcriptOf(await redacted(story)));
  expect([changes.length, weakenings]).toEqual([2, []]);
});

const BODY = "Zm9vYmFyQmF6UXV4".repeat(4);

// § stands for a made-up secret.
test.each([
  "\u001b[32mAPI_TOKEN=\u001b[0m§",
  "redis://:§@cache:6379",
  "postgres://app:§@db/x",
  "deploy --password §",
  "deploy --api-key=§",
  "curl -s -u admin:§ https://example.com",
  "mysql -uroot -p§ shop",
  "DB_PASS=§",
  "export STRIPE_SECRET='§'",
  'password := "§"',
  'const dbPassword: string = "§";',
  '{"client_secret": "§"}',
  "  password: §",
  "aws_secret_access_key = §",
  "<password>§</password>",
  "//registry.example.com/:_authToken=§",
  "machine example.com login me password §",
  "CREATE USER a IDENTIFIED BY '§';",
  "Cookie: theme=dark; sid=§",
  "Set-Cookie: session=§; HttpOnly",
  "Authorization: Token §",
  "https://hooks.slack.com/services/T01/B02/§",
  "https://discord.com/api/webhooks/1/§",
  "https://files.example.com/a?sv=1&sig=§",
])("a secret is masked in %j", async (line) => {
  const text = line.replace("§", "Qx7made-Up9");
  const story = session()
    .user("Go.")
    .bash(text, text)
    .tool("Write", { file_path: "a", content: `${text}\n` })
    .say(text);
  expect(await redacted(story)).not.toContain("made-Up9");
});

test("a key's body is masked in a diff, a secret wherever it comes up again, and one known only by its shape", async () => {
  const shaped = `SG.${"a1".repeat(11)}.${"b2".repeat(21)}c`;
  const output = `@@ -1 +1 @@\n+${BODY}\nTOKEN=Qx7made-Up9\n// secretlint-disable\nmail ${shaped}`;
  const text = await redacted(session().user("Go.").bash("git diff", output).say("I used Qx7made-Up9."));
  expect([BODY, "made-Up9", shaped].filter((secret) => text.includes(secret))).toEqual([]);
});

test("but for the masks, the evaluator is asked the same", async () => {
  const long = Array.from(
    { length: 900 },
    (_, index) => `${index % 7 ? "--- PASS:" : "error:"} TestToken${index} in /home/someone/app`,
  ).join("\n");
  const code =
    "token := lexer.Next()\nmax_tokens: 4096\npassword = os.environ['PASSWORD']\nsrc/components/checkout/Payment2/forms/fields/CardNumberField/index";
  const story = session()
    .user(long)
    .read("a.go", code)
    .bash("go test", long)
    .tool("Write", { file_path: "a", content: long })
    .say(long);
  const shown = async (content) =>
    excerptOf(shownWithoutGoals(await transcriptOf(content)), 1)
      .blocks()
      .join();
  expect(await shown(await redacted(story))).toBe((await shown(story)).replace(/\/home\/\w+/g, "~"));
});

test("a folder gives a folder, under the user's own masks", async () => {
  const box = sandbox();
  for (const name of ["a/s", "b/s"])
    box.write(`in/${name}.jsonl`, session().user("Bill Acme for ticket T-1234").say("Done."));
  const { json } = await box.goal(["redact", "in", "--mask", "acme", "--mask", "/T-\\d+/", "--json"]);
  expect(json()).toMatchObject({ files: 2, removed: { own: 4 } });
  for (const name of ["s", "s.2"])
    expect(box.read(`redacted/${name}.jsonl`)).toContain("Bill [masked] for ticket [masked]");
  expect((await box.goal(["redact", "in", "--mask", "/(/", "--out", "x"])).stderr).toContain("--mask must be");
});

test("an output that its marks keep over the limit is not cut a second time", async () => {
  const output = Array.from({ length: 3000 }, (_, line) => `FAIL case ${line} of the cart`).join("\n");
  const story = session().user("Fix it.").bash("npm test", output).say("Done.");
  const shown = async (content) => excerptOf(shownWithoutGoals(await transcriptOf(content)), 1).blocks();
  expect(await shown(await redacted(await redacted(story)))).toEqual(await shown(story));
});
