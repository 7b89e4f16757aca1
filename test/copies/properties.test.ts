// Whatever is done in a worktree or a scratch copy, the checkout keeps every file that the work did not touch.
import { existsSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf, writeMany } from "../support/copies.ts";
import { until } from "../support/live.ts";
import { repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const TRACKED = { "a.js": "a", "src/b.js": "b", "data/README.txt": "c", "package.json": "{}", ".gitignore": "" };
const IGNORED = { ".env": "KEY=1", "data/dev.db": "rows", "local/notes.js": "n", "node_modules/p/index.js": "p" };
const RULES = [".env", "data/dev.db", "data/raw/", "local/", "node_modules/", "outside"];
const FILES = [
  ...Object.keys(TRACKED),
  ...Object.keys(IGNORED),
  "data/raw/7.csv",
  "outside/o.txt",
  "node_modules/self/a.js",
  "new.js",
];
const FOLDERS = ["data", "data/raw", "local", "node_modules", "node_modules/p", "outside", "src"];

const [file, folder] = [fc.constantFrom(...FILES), fc.constantFrom(...FOLDERS)];
const action = fc.oneof(
  file.map((path) => `put ${path} written`),
  file.map((path) => `echo more >> ${path}`),
  file.map((path) => `rm -f ${path}`),
  folder.map((path) => `rm -rf ${path}/*`),
  folder.map((path) => `rm -rf ${path}; echo file > ${path}`),
  folder.map((path) => `rm -rf ${path}; ln -s /nowhere ${path}`),
  fc.subarray(RULES).map((rules) => `printf '%s\\n' ${rules.join(" ")} > .gitignore`),
  fc.constant('put dep/package.json \'{"name":"dep","version":"1.0.0"}\'; npm install --offline --no-audit ./dep'),
  fc.constant("git add -A; git commit -qm own"),
  fc.constant("git add -Af; git commit -qm forced"),
  fc.constant("git clean -fdxq"),
);
const story = fc.record({
  place: fc.constantFrom("worktree", "worktree", "copy"),
  actions: fc.array(action, { minLength: 3, maxLength: 8 }),
  areRulesCommitted: fc.boolean(),
  isKilled: fc.boolean(),
});

async function checkout(whenDone, areRulesCommitted) {
  const box = await repositoryOf(sandbox(whenDone), {
    ...TRACKED,
    ".gitignore": areRulesCommitted ? RULES.join("\n") : "",
  });
  for (const [path, text] of Object.entries({ ...IGNORED, "../elsewhere/o.txt": "o" })) box.write(path, text);
  if (!areRulesCommitted) box.write(".git/info/exclude", RULES.join("\n"));
  writeMany(box, "data/raw", 2001);
  await shell(box, "ln -s ../elsewhere outside; ln -s $PWD node_modules/self");
  return box;
}

async function play(box, { place, actions, isKilled }) {
  const ending = isKilled ? "if [ ! -e ~/started ]; then touch ~/started; sleep 60; fi" : "true";
  const script = `${SHELL_HELP}${actions.join("\n")}\n${ending}`;
  box.write("../work.sh", script);
  if (place === "copy") box.write("a.js", "the user's work");
  const before = [contentsOf(box.cwd), contentsOf(box.path("../elsewhere"))];
  const running =
    place === "copy"
      ? box.goal(["verify", "--check", "case $PWD in */copy/*) sh ~/work.sh;; esac"])
      : box.goal(["run", "--worktree", "--check", "true", "--max-turns", "1", "--", "sh", box.path("../work.sh")]);
  if (isKilled) {
    await until(() => existsSync(box.path("../started")));
    running.child.kill("SIGKILL");
  }
  await running;
  return before;
}

test("random work, then merge and clear", { timeout: 600_000 }, async ({ onTestFinished }) => {
  const property = fc.asyncProperty(story, async (told) => {
    const box = await checkout(onTestFinished, told.areRulesCommitted);
    const [before, outside] = await play(box, told);
    expect(contentsOf(box.cwd)).toEqual(before);

    expect((await box.goal(["clear", "--all"])).code).toBe(0);
    const branch = (await shell(box, "git branch --list 'goal/*' --format='%(refname:short)'")).trim();
    const committed = branch ? (await shell(box, `git log --format= --name-only main..${branch}`)).split("\n") : [];
    if (branch) await shell(box, `git merge -q ${branch}`);
    const isUntouched = ([path]) => !(path in TRACKED && committed.includes(path));
    expect(contentsOf(box.cwd)).toMatchObject(Object.fromEntries(Object.entries(before).filter(isUntouched)));
    expect(contentsOf(box.path("../elsewhere"))).toEqual(outside);
    expect(committed.filter((path) => path in IGNORED)).toEqual([]);
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 15), endOnFailure: true });
});
