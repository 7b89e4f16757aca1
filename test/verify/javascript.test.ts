// JavaScript's runners give each test's name, in an old and a new version, and through the programs that start them.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { verified, works } from "../support/copies.ts";
import { repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { ROOT } from "../support/root.ts";
import { sandbox } from "../support/sandbox.ts";

const packagesOf = (age) => `${ROOT}${age === "own" ? "" : `test/runners/${age}/`}node_modules`;
const OPENINGS = {
  playwright: 'const { test: it } = require("@playwright/test"), { describe } = it;',
  bun: 'const { describe, it } = require("bun:test");',
  deno: 'const { describe, it } = require("node:test");',
};
const suiteOf = (runner, more = "") => `${OPENINGS[runner] ?? ""}
const { equal } = require("assert"), { add } = require("../add.cjs");
describe("sums", () => {
  it("adds", () => equal(add(1, 2), 3));
  it("is left alone", () => equal(/goal-ts-results/.test(process.env.NODE_OPTIONS) && !process.versions.bun && !process.versions.deno, false));
  it.skip("later", () => {});
  ${more}
});\n`;
const COMMANDS = {
  vitest: "vitest run --globals",
  jest: "jest",
  mocha: "mocha",
  playwright: "playwright test",
  bun: "bun test",
  deno: "deno test -A",
};
const NEEDS = 'it("needs the change", () => equal(add(2, 1), 3));';

async function project(age, files) {
  const box = await repositoryOf(sandbox(), { ".gitignore": "node_modules\ntest-results\n.turbo\n", ...files });
  Object.assign(box.env, { PATH: `${box.env.PATH}:${packagesOf(age)}/.bin`, NODE_PATH: packagesOf(age) });
  return box;
}
const packageOf = (runner, folder = "", name = "shop") => ({
  [`${folder}package.json`]: { name, type: "commonjs", scripts: { test: COMMANDS[runner] } },
  [`${folder}add.cjs`]: "exports.add = (a, b) => a - b;\n",
  [`${folder}test/add.test.js`]: suiteOf(runner),
});

test.for([
  ...["vitest", "bun", "deno"].map((runner) => [runner, "own"]),
  ...["jest", "mocha", "playwright"].map((runner) => [runner, "new"]),
  ...["vitest", "jest", "mocha", "playwright", "bun"].map((runner) => [runner, "old"]),
])("%s, %s version", async ([runner, age], { skip }) => {
  skip(!existsSync(packagesOf(age)));
  const box = await project(age, packageOf(runner));
  box.write("add.cjs", "exports.add = (a, b) => a + b;\n");
  box.write("test/add.test.js", suiteOf(runner, NEEDS));
  const { result, tests, checks } = await verified(box, ["--check", `PATH=${packagesOf(age)}/.bin:$PATH npm test`]);
  expect({ result, ...tests }, checks[0].output).toMatchObject({
    result: "passed",
    by: "names",
    fixed: expect.arrayContaining([expect.stringMatching(/add\.test\.js::sums > adds$/)]),
    addedFailingOnBase: [expect.stringMatching(/sums > needs the change$/)],
    lost: [],
  });
});

test.for([
  ["npm test --workspaces", "vitest"],
  ["pnpm -r test", "jest"],
  ["turbo run test", "vitest"],
  ["turbo run test", "bun"],
])("through `%s`, each package's %s is heard, and no pass comes from a cache", async ([check, runner], { skip }) => {
  skip(!existsSync(packagesOf("new")) || (check.startsWith("pnpm") && !works("pnpm --version")));
  const box = await project("new", {
    "package.json": {
      name: "all",
      workspaces: ["a", "b"],
      ...(!check.startsWith("pnpm") && { packageManager: "npm@11.0.0" }),
    },
    "pnpm-workspace.yaml": "packages: [a, b]\n",
    "turbo.json": { tasks: { test: {} } },
    ...packageOf(runner, "a/", "a"),
    ...packageOf(runner, "b/", "b"),
  });
  await shell(
    box,
    `${SHELL_HELP}edit a/add.cjs 's/a - b/a + b/'; edit b/add.cjs 's/a - b/a + b/'; git commit -qam mend`,
  );
  await shell(box, `echo '// sums' >> a/add.cjs; ${check}`);
  expect((await verified(box, ["--check", check])).tests).toMatchObject({ by: "names", after: { passed: 4 } });
});

test("where the preload is lost, it falls back to counts, and says so", async () => {
  const box = await project("own", packageOf("vitest"));
  box.write("add.cjs", "exports.add = (a, b) => a + b;\n");
  const { stdout } = await box.goal(["verify", "--check", "NODE_OPTIONS= npm test"]);
  expect(stdout).toMatch(/^passed · 1 test fixed.*\n.*compared by test counts/);
});
