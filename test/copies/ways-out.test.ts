// The ways other than git in which work in a copy could reach the user's files, or test them in place of its own.
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { contentsOf, INSTALLERS, inWorktree, RUNNER_ENV } from "../support/copies.ts";
import { ALLOW_BASH, liveBox, until } from "../support/live.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { isAlive, ROOT, sandbox } from "../support/sandbox.ts";
import { bash, say } from "../support/scripted-api.ts";

const project = (more = {}, box = sandbox()) =>
  repositoryOf(box, {
    ".gitignore": ".env\nnode_modules/\nout/\n.pnp.cjs\n",
    ".env": "A=1\n",
    "a.txt": "a\n",
    ...more,
  });

test("a dangling link into the checkout leads into the copy", async () => {
  const box = await project({ "out/keep": "" });
  await shell(
    box,
    "ln -s app ../alias; ln -s $HOME/alias/out/a tracked; ln -s $PWD/out/b out/ignored; git add -A; git commit -qm links",
  );
  const before = contentsOf(box.cwd);
  expect((await inWorktree(box, "echo 1 > tracked; echo 2 > out/ignored; test -f out/a -a -f out/b")).outcome).toBe(
    "achieved",
  );
  expect(contentsOf(box.cwd)).toEqual(before);
});

test("a linked package is copied if it works on its own, and is otherwise named", async () => {
  const box = await project({
    "../libs/lone/index.js": "lone",
    "../libs/part/package.json": { dependencies: { hoisted: "1" } },
  });
  await shell(box, "mkdir node_modules; ln -s $HOME/libs/lone ../../libs/part node_modules");
  const { outcome, stderr } = await inWorktree(
    box,
    "rm node_modules/lone/index.js; test -e node_modules/part/package.json",
  );
  expect([outcome, box.read("../libs/lone/index.js")]).toEqual(["achieved", "lone"]);
  expect(stderr).toMatch(/linked packages .*: \S+libs\/part\.$/m);
});

test("Yarn's map of packages still leads to its cache", async () => {
  const locations = [
    "../.yarn/cache/a.zip/",
    "./.yarn/__virtual__/b-virtual-1/2/.yarn/cache/b.zip/",
    "./packages/own/",
  ];
  const map = locations.map((each) => `"packageLocation": "${each}"`).join("\n");
  const box = await project({ "package.json": {}, ".pnp.cjs": map });
  await inWorktree(box, "pwd > ~/where; cp .pnp.cjs ~/map");
  const [plain, virtual, own] = box.read("../map").match(/(?<=": ")[^"]+/g);
  const [, ups, rest] = /b-virtual-1\/(\d+)\/(.*)/.exec(virtual);
  const copy = box.read("../where").trim();
  expect([join(copy, plain), join(copy, ".yarn", "../".repeat(ups), rest), own]).toEqual([
    `${box.home}/.yarn/cache/a.zip/`,
    `${box.home}/.yarn/cache/b.zip/`,
    "./packages/own/",
  ]);
});

test.skipIf(!INSTALLERS.pip).each([{ "src/__init__.py": "" }, { "main.py": "import src.types" }, {}])(
  "src/types.py does not hide Python's own, beside %j",
  async (files) => {
    const box = await project({ "pyproject.toml": "", "src/types.py": "MINE = 1", ...files });
    Object.assign(box.env, RUNNER_ENV);
    expect((await inWorktree(box, "true", "python3 -Bc 'import enum, re, src.types'")).outcome).toBe("achieved");
  },
);

describe("a browser test does not take over the user's server", () => {
  async function besideServer(reuse) {
    const server = createServer((_, response) => response.end("good"));
    await new Promise((done) => server.listen(0, "127.0.0.1", done));
    onTestFinished(() => server.close());
    const { port } = server.address();
    const box = await project({
      "page.txt": "good",
      "serve.cjs": `require("http").createServer((_, r) => r.end(require("fs").readFileSync("page.txt"))).listen(${port}, "127.0.0.1");`,
      "playwright.config.cjs": `module.exports = { outputDir: "out", webServer: { command: "node serve.cjs", url: "http://127.0.0.1:${port}", reuseExistingServer: ${reuse} } };`,
      "page.spec.cjs": `const { test, expect } = require("playwright/test");
        test("page", async () => expect(await (await fetch("http://127.0.0.1:${port}")).text()).toBe("good"));`,
    });
    box.env.NODE_PATH = join(ROOT, "node_modules");
    return box;
  }

  test.each([
    ["!process.env.CI", /is already used/],
    ["true", /a server that was already running/],
  ])("with reuseExistingServer: %s", async (reuse, reason) => {
    const result = await inWorktree(await besideServer(reuse), "echo broken > page.txt", "playwright test");
    expect(result).toMatchObject({ exitCode: 3, reason: expect.stringMatching(reason) });
  });
});

describe("a change to the checkout by its full path", () => {
  test("is named if the agent's own command made it, and not if the user did", async () => {
    const replies = [
      () => bash(`cat ${box.cwd}/mine.txt`),
      () => bash(`cd ${box.cwd} && echo x >> a.txt && rm b.txt`),
      () => say("Done."),
    ];
    const { box, api } = await liveBox({ agent: () => replies[api.requests.agent.length - 1]() });
    await project({ "b.txt": "", "mine.txt": "" }, box);
    const check = `echo mine >> ${box.cwd}/mine.txt`;
    const ran = await box.goal([
      "run",
      "--worktree",
      "--check",
      check,
      "--json",
      "--",
      ...ALLOW_BASH,
      "--add-dir",
      box.cwd,
    ]);
    expect(ran.events().at(-1).warnings).toEqual([
      "The agent changed your checkout, outside its worktree: a.txt, b.txt.",
    ]);
  });

  test("is named, with no blame, if the agent's commands cannot be seen", async () => {
    const box = await project();
    const { warnings } = await inWorktree(box, `echo x >> ${box.cwd}/.env`);
    expect(warnings).toEqual([expect.stringMatching(/not known by whom: \.env\.$/)]);
  });
});

describe("nothing is left behind", () => {
  const DETACH = `node -e 'const c = require("child_process").spawn("sleep", ["100"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid)' >> ~/pids`;
  const living = (box) => box.read("../pids").trim().split("\n").filter(isAlive);

  test("a detached process lasts as long as its run", async () => {
    const box = await project({ "goal.config.yaml": `setup: ${JSON.stringify(DETACH)}` });
    const { outcome } = await inWorktree(box, DETACH, "for pid in $(cat ~/pids); do kill -0 $pid || exit; done");
    expect([outcome, living(box)]).toEqual(["achieved", []]);
  });

  test.each(["SIGINT", "SIGKILL"])("verify's copy and its processes go after %s", async (signal) => {
    const box = await project();
    mkdirSync(box.path("../tmp"));
    box.write("b.js", "");
    const check = `case $PWD in */copy/*) ${DETACH}; touch ~/started; sleep 60;; esac`;
    const running = box.goal(["verify", "--check", check], { env: { TMPDIR: box.path("../tmp") } });
    await until(() => existsSync(box.path("../started")));
    running.child.kill(signal);
    expect((await running).code).toBe(signal === "SIGINT" ? 130 : null);
    const left = async () => [await shell(box, "find ../tmp -name .env || true"), ...living(box)].join("");
    if (signal === "SIGKILL") await until(async () => (await left()) === "");
    expect(await left()).toBe("");
  });
});
