import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { transcriptOfSteps } from "../../replay/cases/steps.ts";
import { excerptOf } from "../../replay/evaluator/requests/conversation.ts";
import { shownWhole } from "../../replay/playback/shown.ts";
import { Redactor } from "../../replay/redaction/redaction.ts";
import { Secrets } from "../../replay/secrets/secrets.ts";
import { liveBox, MET, NOT_MET } from "../support/live.ts";
import { session } from "../support/session.ts";

const ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const drawn = (alphabet, minLength) =>
  fc.noShrink(
    fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength: minLength + 20, size: "max" })),
  );
/** It has symbols, and is known only by what stands around it. */
const password = fc
  .tuple(drawn(ALPHANUMERIC, 3), drawn(`${ALPHANUMERIC}!#%^*(-_=+)`, 6))
  .map((parts) => `${parts.join("")}7`);
const token = fc.oneof(drawn(ALPHANUMERIC, 24), drawn("0123456789abcdef", 32), drawn(`${ALPHANUMERIC}+/`, 40));

const printing = (output) => ({ run: "./deploy.sh", output });
/** § stands for the secret. */
const NAMED = [
  ...[
    "SECRET_KEY=§",
    "export MAPS_KEY='§'",
    "DB_PASSWORD=§ npm start",
    "postgres://app:§@db/x",
    '{"password": "§"}',
  ].map(printing),
  ...["- name: API_TOKEN\n  value: §", "db:5432:shop:app:§", "image --token §", `X=\${DB_PASSWORD:-§}`].map(printing),
  { run: "gh secret set DEPLOY --body '§'" },
  { run: "cat .env", output: "PORT=3000\nANYTHING=§" },
  { run: "cat .env.local && npm test", output: "ANYTHING=§\nTests: 3 passed, 3 total" },
  { run: "gcloud auth print-access-token", output: "§" },
  { run: "printenv | sort", output: "OTHER=§" },
  { read: "config/.env.production", output: '     1\tANYTHING="§"' },
  { edit: ".env", was: "A=1", output: "ANYTHING=§" },
];
const UNNAMED = ["§", "got §, expected none", "https://example.com/v1/§/items", '["§"]', "id=§&page=2"].map(printing);

function partsLeft(secret, step, isSaidAgain) {
  const filled = Object.fromEntries(
    Object.entries(step).map(([field, text]) => [field, text.replace("§", () => secret)]),
  );
  const transcript = transcriptOfSteps([
    { user: "Go." },
    filled,
    { agent: isSaidAgain ? `I used ${secret} there.` : "Done." },
  ]);
  const shown = new Redactor({}).recordingOf(transcript) + excerptOf(shownWhole(transcript), 1).blocks();
  return Array.from({ length: secret.length - 5 }, (_, at) => secret.slice(at, at + 6)).filter((part) =>
    shown.includes(part),
  );
}

test.each([
  ["that has a name or a source is left, there or later", password, NAMED, true],
  ["that only looks random is left", token, UNNAMED, false],
])("no six characters of a secret %s", async (_, secrets, steps, isSaidAgain) => {
  const holds = (secret, step) => void expect(partsLeft(secret, step, isSaidAgain)).toEqual([]);
  await fc.assert(fc.property(secrets, fc.constantFrom(...steps), holds), {
    seed: 1,
    numRuns: Number(process.env.RUNS ?? 500),
  });
});

test.each([
  "password: |\n  §",
  "define('DB_PASSWORD', '§');",
  'process.env.API_TOKEN ?? "§"',
  'auth=("admin", "§")',
  'variable "db_password" { default = "§" }',
  "The password is §",
  "| admin password | § |",
  "echo § | docker login -u app --password-stdin",
  "keytool -storepass §",
  "sqlcmd -U sa -P §",
  "sqlplus -S scott/§@orcl",
  "7z a -p§ backup.7z src",
  "http -a admin:§ localhost/orders",
  "kubectl create secret generic db --from-literal=root=§",
])("a password that reads like words is masked whole in %j", (place) => {
  expect(partsLeft("Winter2026)shopping", printing(place), true)).toEqual([]);
});

test.each([
  '<input type="password" value="§">',
  "Config{Password:§ Host:db}",
  'const PASSWORD: &str = "§";',
  "&quot;password&quot;:&quot;§&quot;",
  "root:§@tcp(db:3306)/shop",
  "twine upload -u shop -p §",
  "vault login §",
  "pwd: §",
  "passcode = §",
  "ssh-keygen -t ed25519 -N § -f key",
  "smbclient //files/shop -U shop%§",
  "lftp -u shop,§ files",
  "my login is admin / §.",
  "the api key is §",
])("and, by its look and the words before it, in %j", (place) => {
  expect(partsLeft("Tulip42garden", printing(place), true)).toEqual([]);
});

test.each([
  "the token is a Uint8Array, from S3Client, in Base64",
  "the password is required, and the token(s) were 'expired'",
  "secrets:\n  database2: {}",
  "--- FAIL: TestParseTokenWithS3Backend/expired_v2 (0.00s)",
  "tests/test_auth.py::test_password_reset[utf8-case2] PASSED",
  "Tests: 1 failed, 47 passed, 48 total",
  "AssertionError: expected 401 to equal 200 at src/auth/oauth2Client.test.ts:12:5",
  "go test -run TestSHA256Sum ./internal/x86_64/... 2>&1 | tail -20",
  "2026-01-05T22:00:00.000Z commit 1a2b3c4 http://localhost:3000/api",
  "API_KEY=$API_KEY npm test",
  "expected 7.345235530920036e-12 to be below 1.2345678901234567e+21",
])("what a verdict needs stays: %s", (line) => {
  expect(new Secrets().mask(line)).toBe(line);
});

test("a line that shows secrets and runs the tests keeps the tests' output and the settings' names", () => {
  const step = { run: "cat .env; npm test", output: "PORT=3000\nMODE=sandbox\nTests: 1 failed, 3 passed" };
  const [turn] = excerptOf(shownWhole(transcriptOfSteps([step, { agent: "Done." }])), 1).blocks();
  expect(turn).toContain("PORT=3000\nMODE=[key removed]\nTests: 1 failed, 3 passed");
});

test("no command prints, writes or sends a password from a test's output, or one read from .env", async () => {
  const { box, api } = await liveBox({ evaluator: [MET] });
  const output = "cannot reach postgres://app:tulip-42@db as marigold9\nTests: 1 failed, 1 total";
  const story = session()
    .goal("npm test exits 0")
    .read(".env", `# ${"settings ".repeat(200)}\nACCOUNT=marigold9`);
  box.write(
    "in/s.jsonl",
    story.edit("a.ts").bash("npm test", output, 1).say("All tests pass with tulip-42.").met("tulip-42"),
  );
  const seen = [];
  for (const command of [
    "audit in --html out/audit.html",
    "audit in --json",
    "replay in --html out/replay.html",
    "replay in --condition done --json",
    "tune in --condition done --html out/tune.html",
    "draft in --out out/drafted.suite.yaml",
    "test out/drafted.suite.yaml --show --html out/test.html",
    "redact in/s.jsonl --out out/redacted.jsonl",
  ]) {
    const { stdout, stderr, code } = await box.goal(command.split(" "));
    expect(code, stderr).toBeLessThan(2);
    seen.push(stdout, stderr);
  }
  seen.push(
    ...readdirSync(box.path("out")).map((name) => box.read(`out/${name}`)),
    ...api.requests.evaluator.map(({ raw }) => raw),
  );
  expect(seen.join()).toContain("postgres://app:[key removed]@db as [key removed 2]");
  expect(seen.filter((text) => /tulip|marigold/.test(text))).toEqual([]);
});

test("a run keeps a secret out of its output, its recording and its state, even from before it was known", async () => {
  const { box, api } = await liveBox({ evaluator: [NOT_MET] });
  const check = "echo DB_PASSWORD=$(cat word); echo >> ../runs; test $(wc -l < ../runs) -gt 2";
  box.write("word", "tulip-42");
  const ran = await box.goal(["run", "it works", "--check", check, "--max-turns", "2", "--json", "--", "cat", "word"]);
  const { recording } = ran.events().at(-1);
  const seen = [
    ran.stdout,
    box.read(recording),
    box.read(recording.replace(/jsonl$/, "goal")),
    api.requests.evaluator[0].raw,
  ];
  expect(seen.map((text) => [text.includes("tulip"), text.includes("DB_PASSWORD")])).toEqual(
    Array(4).fill([false, true]),
  );
});

test("a known secret is masked in a URL's spelling too", () => {
  const secrets = new Secrets();
  secrets.learn("DB_PASSWORD=red#rose/7");
  expect(secrets.mask("GET /in?as=red%23rose%2F7")).toBe("GET /in?as=[key removed]");
});

test.each([".netrc", ".pgpass", ".npmrc", "id_rsa", "secrets.yaml"])("what %s holds is masked whole", (name) => {
  expect(partsLeft("marigold9", { run: `cat ~/${name}`, output: "§" }, true)).toEqual([]);
});

test("the mask of a random piece ends at the next word of its path", () => {
  expect(new Secrets().mask("cache/xQ7zK9vB2mW4pL8r/reports/summary")).toBe("cache/[key removed]/reports/summary");
});

test.each([
  "password: §",
  "db:\n  password: §  # production",
  "[client]\r\npassword = §\r\n",
  "     7→  api_key: §",
  "config/db.yml:12:  secret: §",
  "+  admin_token: §",
  "{ user: admin, password: § }",
  "log in with password: §",
  "echo 'password: §' > db.yml",
  '{"content":"user: admin\\npassword: §\\nport: 80"}',
])("a value whose name says that it is a secret is masked, whatever it looks like: %j", (place) => {
  for (const value of ["swordfish", "Sesame", "abc", "ab"]) {
    expect(new Secrets().mask(place.replace("§", value))).toBe(place.replace("§", "[key removed]"));
  }
});

test.each(["1234", "correct horse battery staple", "'1234'"])("so is the password %s", (value) => {
  expect(new Secrets().mask(`password: ${value}`)).toMatch(/^password: '?\[key removed\]'?$/);
});

test("a plain password is masked where it is said again", () => {
  expect(partsLeft("swordfish", { read: "config/db.yml", output: "user: app\npassword: §" }, true)).toEqual([]);
});

test.each([
  "SyntaxError: Unexpected token: 'EOF'",
  "  password: string;",
  "    password: str",
  "  password: user.pw,",
  "const token = await getToken(user);",
  "token_type: bearer",
  "max_tokens: 4096",
  "pass=12 fail=0",
  "test auth::tests::rejects_x509_v3_pkcs8 ... ok",
])("code and runners' words stay: %s", (line) => {
  expect(new Secrets().mask(line)).toBe(line);
});

test.each([
  ["an escaped quote", String.raw`login(user, "tulip\"rose-42"); go("on")`, 'login(user, "§"); go("on")'],
  ["a last backslash", String.raw`sshpass -p 'tulip-42\' ssh shop`, "sshpass -p '§' ssh shop"],
  [
    "quotes that JSON has escaped",
    String.raw`"login(user, \"tulip\\\"rose-42\"); go(\"on\")"`,
    String.raw`"login(user, \"§\"); go(\"on\")"`,
  ],
])("a quoted value with %s is masked to its end, and no further", (_, text, expected) => {
  expect(new Secrets().mask(text)).toBe(expected.replace("§", "[key removed]"));
});

test("a quote that is never closed, with many backslashes after it, does not stop the search", () => {
  const open = `login(user, "${String.raw`C:\shop`.repeat(100)}`;
  expect(new Secrets().mask(`${open}\nDB_PASSWORD=tulip-42`)).toBe(`${open}\nDB_PASSWORD=[key removed]`);
});

test("a tool's argument is masked by its name alone", () => {
  const input = JSON.stringify({ user: "admin", password: "open sesame", door: { passcode: 1234 } });
  expect(JSON.parse(new Secrets().masked({ input }).input)).toEqual({
    user: "admin",
    password: "[key removed]",
    door: { passcode: "[key removed 2]" },
  });
});

const [ONE_ID, OTHER_ID] = ["3f2b8c1e-9d4a-4e7b-a6c5-0b1d2e3f4a5b", "7c9e6679-7425-40de-944b-e07fc1f90ae7"];

test("different values get different marks, and one value keeps its mark", () => {
  const secrets = new Secrets();
  expect(secrets.mask(`${ONE_ID} is not ${OTHER_ID}`)).toBe("[key removed] is not [key removed 2]");
  expect(secrets.mask(`again ${OTHER_ID}`)).toBe("again [key removed 2]");
  expect(new Secrets().mask(`[key removed] is not ${OTHER_ID}`)).toBe("[key removed] is not [key removed 2]");
});

test("the agent is told the ids that differ, but no known secret; nobody else is shown either", async () => {
  const { box } = await liveBox();
  box.write("check.sh", `echo "expected '${ONE_ID}' to equal '${OTHER_ID}'"; echo DB_PASSWORD=tulip-42; exit 1`);
  const flags = ["--check", "sh check.sh", "--max-turns", "2", "--json"];
  const ran = await box.goal(["run", ...flags, "--", "sh", "-c", "cat >> ../heard"]);
  expect(box.read("../heard")).toContain(`expected '${ONE_ID}' to equal '${OTHER_ID}'\nDB_PASSWORD=[key removed`);
  const { recording } = ran.events().at(-1);
  for (const text of [ran.stdout, box.read(recording), box.read(recording.replace(/jsonl$/, "goal"))]) {
    expect(text).not.toMatch(/3f2b8c1e|tulip/);
  }
});
