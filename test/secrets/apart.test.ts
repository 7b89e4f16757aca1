// Values that stand apart from their name, and text beside a secret's name that cannot be one.
import { expect, test } from "vitest";
import { Secrets } from "../../replay/secrets/secrets.ts";
import { sandbox } from "../support/sandbox.ts";

const HASH = "5f3a9c0d7e1b4a625f3a9c0d7e1b4a625f3a9c0d";

test.each([
  "password: |\n  §\nuser: a",
  "db:\n  password: >-\n    §\n  user: a",
  "secrets:\n  db: §\n  api: other-value1\nname: x",
  "password:\n  §\n",
  "passwords:\n  - §\n  - second-one1",
  "private_key: |\n  firstline\n  §\nnext: 1",
  "stringData:\n  db: §",
  "| user | password |\n|---|---|\n| admin | § |",
  "user,password,role\nadmin,§,root",
  " id | name  | password\n----+-------+---------\n  1 | admin | §\n(1 row)",
  "USER    PASSWORD\nadmin   §",
  "user\tapi_key\nadmin\t§",
  "+----+----------+\n| id | password |\n+----+----------+\n|  1 | § |\n+----+----------+",
  "NAME        VALUE\nDB_PASSWORD   §",
  "| DB_PASSWORD | § |",
  'login("admin", "§")',
  'os.environ.get("DB_PASSWORD", "§")',
  'os.Setenv("API_TOKEN", "§")',
  'props.put("password", "§");',
  'req.SetBasicAuth("admin", "§")',
  'HTTPBasicAuth("admin", "§")',
  'new NetworkCredential("admin", "§")',
  'await page.fill("#password", "§")',
  'DriverManager.getConnection(url, "root", "§")',
  'getenv(\n  "DB_PASSWORD",\n  "§",\n)',
  "git config user.password §",
  "aws configure set aws_secret_access_key §",
  "npm config set //r/:_authToken §",
  "define('DB_PASSWORD', '§');",
  'variable "db_password" {\n  type    = string\n  default = "§"\n}',
  'variable "db_password" {\n  description = "x y"\n  sensitive = true\n  default     = "§"\n}',
  'variable "conn" {\n  sensitive = true\n  default     = "§"\n}',
  '"password": {\n  "type": "string",\n  "default": "§"\n}',
])("a value is masked in %j", (text) => {
  for (const secret of ["swordfish", "tulip-garden", "Pelican-Harbour-88"]) {
    expect(new Secrets().mask(text.replace("§", secret))).not.toContain(secret);
  }
});

test.each([
  `uses: actions/checkout@${HASH} # v4`,
  `HEAD is now at ${HASH}`,
  `${HASH} Fix the cart`,
  `${HASH} refs/heads/main`,
  `git show ${HASH}`,
  `git diff ${HASH}..HEAD`,
  `https://github.com/a/b/commit/${HASH}`,
  `https://github.com/a/b/blob/${HASH}/x.ts`,
  `"sha": "${HASH}"`,
  `rev = "${HASH}"`,
  `Merge: ${HASH}`,
  `index ${HASH}..${HASH} 100644`,
  `git+https://github.com/a/b.git#${HASH}`,
  `Subproject commit ${HASH}`,
  '"jsonwebtoken": "^9.0.2",',
  '"js-tokens": "^4.0.0"',
  '"next-auth-token": ">=1.2.0 <2",',
  "secretstorage>=3.2",
  "secretstorage==3.3.1",
  '"@octokit/auth-token": "~4.0.0"',
  "  csrf-token: ^1.2.3",
  '"password-hash": "workspace:*"',
  '"token-types": "latest"',
  'jsonwebtoken = "9"',
  'jsonwebtoken = "9.3"',
  "jsonwebtoken@9.0.2",
  "id-token: write",
  "  id-token: none",
  "persist-credentials: false",
  "secrets: inherit",
  'credentials: "include"',
  "credentials: 'same-origin',",
  'fetch(u, { credentials: "omit" })',
  'token_type: "Bearer"',
  '"grant_type": "password"',
  'type="password"',
  'autocomplete="current-password"',
  'tokenType: "access"',
  'secret_name = "my-db"',
  'passwordLabel: "Your password"',
  "password:\n  type: string\n  minLength: 8",
  "secrets:\n  - db_password\n",
  "secrets:\n  NPM_TOKEN:\n    required: true",
  "login(user, password)",
  'os.getenv("TOKEN_URL", "https://x.example")',
  'print("token", "expired")',
  "name,tokens\nrun,1234567",
  "| Flag | Token limit |\n|--|--|\n| --x | the most |",
])("%j stays readable", (text) => {
  expect(new Secrets().mask(text)).toBe(text);
});

test("a project's own secrets are known, and its plain settings are not", () => {
  const box = sandbox();
  box.write(".git/HEAD", "");
  box.write(
    ".env",
    '\uFEFFDB_PASSWORD="Pelican Harbour" # live\r\nSTRIPE=plain-value-77\r\nDB_HOST=db-1.internal\r\nAPI=http://localhost:3000\r\n',
  );
  box.write("api/secrets.yaml", "mailer: heron-9-marsh\n");
  box.write("api/.env.example", "API_TOKEN=put-yours-here-1\n");
  const masked = new Secrets(box.path("api")).mask(
    "Pelican Harbour, plain-value-77, heron-9-marsh, db-1.internal, http://localhost:3000, put-yours-here-1",
  );
  expect(masked).toBe(
    "[key removed], [key removed 2], [key removed 3], db-1.internal, http://localhost:3000, put-yours-here-1",
  );
});
