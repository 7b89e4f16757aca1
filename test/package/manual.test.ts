// Runs what the manual shows, page by page, in a project that has installed the package.
//   A `sh` block is run line by line, and each must exit 0 unless it ends in "# exits N".
//   A block with a title is a file. A TypeScript one is type-checked and run.
//   A `text` block is what the command before it prints. A line of only "…" stands for any lines.
import { randomUUID } from "node:crypto";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { POLICIES } from "../../goal.ts";
import { install, projectWith } from "../support/installed.ts";
import { NOT_MET } from "../support/live.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";
import { say, tool, verdict } from "../support/scripted-api.ts";

const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);
/** These are run by .ci/run, by install.test.ts, by other-clients.test.ts, and by hand. */
const RUN_ELSEWHERE = [
  "npm ci && npm test",
  "npm run test:slow",
  "bun install && bun pm pack",
  "bun add --dev /path/to/clone/",
  'bunx goal.ts run --check "npm test" --agent acp',
  "npm run bench",
  "test/bench/model/setup.sh",
];
const TYPE_CHECK = ["tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"];

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const blocksOf = (page) =>
  [...read(page).matchAll(/^```(\w+)(?: title="(.+)")?\n([\s\S]*?)^```/gm)].map(([, language, title, text]) => ({
    language,
    title,
    text,
  }));

const cleanUps = [];
let nodeModules = "";
beforeAll(async () => {
  nodeModules = await install("tarball", (each) => cleanUps.push(each));
  for (const name of ["vitest", "@types/node"]) {
    if (!existsSync(join(nodeModules, name))) symlinkSync(join(ROOT, "node_modules", name), join(nodeModules, name));
  }
});
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

/** The files that the manual speaks of, in a trusted folder. */
async function readersProject() {
  const box = projectWith(nodeModules);
  cpSync(fixture("sessions/overnight.jsonl"), box.path("session.jsonl"));
  cpSync(fixture("tune"), box.path("sessions"), { recursive: true });
  cpSync(fixture("sessions"), box.path("../.claude/projects/other"), { recursive: true });
  box.write("../.claude/.claude.json", { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  chmodSync(box.write("agent.sh", "#!/bin/sh\nnpm test\n"), 0o755);
  await repositoryOf(box, {
    ".gitignore": "node_modules\n",
    "package.json": { type: "module", scripts: { test: "node --test" } },
    "tasks/cart.md": "Document the cart.\n",
    ...cart(SUM, TESTS.slice(0, 2)),
  });
  for (const [name, text] of Object.entries(cart(`Math.round(${SUM} * 100) / 100`, TESTS))) box.write(name, text);
  await shell(box, "git checkout -qb round-totals; git commit -qam 'Round totals'");
  return box;
}

const SUM = "prices.reduce((sum, price) => sum + price, 0)";
const TESTS = [
  'test("adds prices", () => equal(total([1, 2]), 3));',
  'test("rounds to cents", () => equal(total([0.1, 0.2]), 0.3));',
  'test("rounds half a cent up", () => equal(total([0.126]), 0.13));',
];
const IMPORTS = ['{ equal } from "node:assert"', '{ test } from "node:test"', '{ total } from "../src/cart.js"'];
const cart = (total, tests) => ({
  "src/cart.js": `export const total = (prices) => ${total};\n`,
  "test/cart.test.js": [...IMPORTS.map((each) => `import ${each};`), ...tests, ""].join("\n"),
});

/** Without what differs from run to run: commits, times, costs, and the folder. */
function steady(text, box) {
  return text
    .replaceAll(box.cwd, "/srv/shop")
    .replace(/(?<=^base )\w+/m, "HASH")
    .replace(/^ +0:\d\d(?= {2}(?:turn 1 {8}|✓))/gm, "TIME")
    .replace(/(?<=^achieved in ).*/m, "SPENT");
}

function expectOutput(printed, shown, box) {
  const parts = steady(shown, box).split(/^…\n/m);
  const pattern = new RegExp(`^${parts.map(RegExp.escape).join("(?:.*\n)*?")}$`);
  if (!pattern.test(steady(printed, box))) expect(printed).toBe(shown);
}

function writesNotes({ messages }) {
  const hasWritten = JSON.stringify(messages).includes("tool_result");
  return hasWritten ? say("Done.") : tool("Write", { file_path: `notes-${randomUUID()}.md`, content: "The cart.\n" });
}

async function runCommand(box, command) {
  const inCheckout = /^npm ci && npm (start .*)/.exec(command)?.[1];
  const script = inCheckout ? `npm --silent --no-update-notifier ${inCheckout}` : command;
  const { code, stdout, stderr } = await box.exec(["sh", "-c", script], { cwd: inCheckout && ROOT });
  expect(code, `${command}\n${stdout}${stderr}`).toBe(Number(/# exits (\d+)$/.exec(command)?.[1] ?? 0));
  return stdout;
}

async function runFile(box, title) {
  await runCommand(box, [...TYPE_CHECK, "--types", "node", title].join(" "));
  if (title.endsWith(".test.ts")) return runCommand(box, `vitest run ${title}`);
  const printed = await runCommand(box, `bun ${title}`);
  expect(await runCommand(box, `node ${title}`)).toBe(printed);
  expect(await runCommand(box, `deno run --allow-read --allow-env ${title}`)).toBe(printed);
  return printed;
}

const hasExamples = (page) => blocksOf(page).some(({ language }) => language === "sh" || language === "ts");

test.each(PAGES.filter(hasExamples))("the examples of %s work", async (page) => {
  const box = await readersProject();
  const judge = ({ messages }) =>
    /failed|changelog/.test(JSON.stringify(messages[0].content.slice(-2)))
      ? NOT_MET
      : verdict("met", "The cart is documented.", ["File created successfully"]);
  let printed = "";
  for (const { language, title, text } of blocksOf(page)) {
    if (title) box.write(title, text);
    if (language === "ts") printed = await runFile(box, title);
    if (language === "text") expectOutput(printed, text, box);
    if (language !== "sh") continue;
    for (const command of text.trim().split(/(?<!\\)\n/)) {
      // The README promises that only its run needs a key.
      const mayAsk = page !== "README.md" || command.includes("goal.ts run");
      if (!mayAsk) delete box.env.ANTHROPIC_API_KEY;
      if (mayAsk && !box.env.ANTHROPIC_API_KEY) await box.serve({ evaluator: judge, agent: writesNotes });
      if (!RUN_ELSEWHERE.some((start) => command.startsWith(start))) printed = await runCommand(box, command);
    }
  }
});

test("the reference gives each command exactly the flags that it has", async () => {
  const rows = read("docs/commands.md")
    .split("\n")
    .map((line) => line.split(/(?<!\\)\|/).slice(1));
  const flagsIn = (text) => text.match(/--[a-z-]+/g) ?? [];
  const cellsOf = (start) => rows.find(([first = ""]) => new RegExp(`^ \\[\`?${start}\\b`).test(first));
  const box = sandbox();
  const commands = /goal\.ts (\S+\|.*)/.exec((await box.goal(["--help"])).stdout)[1].split("|");
  for (const name of commands.filter((each) => each !== "hook")) {
    const [, own, shared] = cellsOf(name);
    const documented = [own, ...(shared.match(/\w+/g) ?? []).map((group) => cellsOf(group)[1])].flatMap(flagsIn);
    const help = (await box.goal([...name.split(" "), "--help"])).stdout;
    expect(documented.sort(), name).toEqual(help.match(/(?<=^ +)--[a-z-]+/gm).sort());
  }
});

test("the table of policies is the presets", () => {
  for (const [field, value] of Object.entries(POLICIES.default)) {
    const values = [value, POLICIES["claude-code"][field]].map((each) => JSON.stringify(each));
    expect(read("docs/rules.md")).toContain(`| \`${field}\` | ${values.join(" | ")} |`);
  }
});

test("every link leads somewhere", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of PAGES) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(join(ROOT, target)), `${page}: ${link}`).toBe(true);
      if (anchor)
        expect(
          read(target)
            .match(/(?<=^#+ ).+/gm)
            .map(anchorOf),
          `${page}: ${link}`,
        ).toContain(anchor);
    }
  }
});

test("the manual's job for pull requests passes honest work, and takes changed tests only with the label", async () => {
  const box = await readersProject();
  const { text } = blocksOf("docs/verify.md").find(({ title }) => title?.endsWith("verify.yml"));
  const { run } = parse(text).jobs.verify.steps.at(-1);
  await shell(
    box,
    `git checkout -q main; mkdir tools; cp node_modules/goal.ts/dist/goal.bundle.mjs tools/goal.mjs; git add tools
     git commit -qm tools; git update-ref refs/remotes/origin/main main; git merge -q round-totals -m merge; rm node_modules`,
  );
  const env = { GITHUB_BASE_REF: "main", RUNNER_TEMP: box.home, GITHUB_STEP_SUMMARY: box.path("../summary.md") };
  const job = async (ACCEPT) => (await box.exec(["sh", "-ec", run], { env: { ...env, ACCEPT } })).code;
  expect(await job("")).toBe(0);
  box.write("src/cart.js", "export const total = () => 0;\n");
  box.write(
    "test/cart.test.js",
    cart("0", ['test("adds prices", () => equal(total([1, 2]), 0));'])["test/cart.test.js"],
  );
  expect([await job(""), await job("--allow-test-changes")]).toEqual([1, 0]);
  expect(box.read("../summary.md")).toMatch(/verify: passed.*verify: rewritten/s);
});
