import { expect, test } from "vitest";
import { fixture, sandbox } from "../support/sandbox.ts";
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

  const { stdout } = await box.goal(["redact", "s.jsonl"]);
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
