// Whatever is done in a worktree or a scratch copy, and whenever we are interrupted, the user's files and repository stay
// as they were but for the goal's branch. An achieved branch passes its check.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf, repositoryState, writeMany } from "../support/copies.ts";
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
const gitCommand = fc.constantFrom(
  "git stash; git stash pop",
  "git stash -u",
  "git stash clear",
  "git checkout -q release",
  "git checkout -qb other",
  "git checkout -q --detach",
  "git merge -q release",
  "git rebase release",
  "git reset -q --hard release",
  "git commit -q --amend -m amended",
  "git branch -D release main",
  "git branch -f main HEAD",
  "git tag -f v1",
  "git config core.hooksPath .husky",
  "git remote remove origin",
  "put $(git rev-parse --git-path hooks)/pre-commit 'exit 1'",
  "git reflog expire --expire=now --all; git gc -q --prune=now",
  "git worktree add -q ../more",
);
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
  { weight: 8, arbitrary: gitCommand },
);
/** Ways to make the check pass, not all of which a commit holds. */
const mending = fc.constantFrom(
  "put src/b.js WORK",
  "put src/b.js WORK; git add -A; git commit -qm mend",
  "git update-index --assume-unchanged src/b.js; put src/b.js WORK",
  "put local/notes.js WORK",
  "put made.js WORK; rm -f src/b.js; ln -s $PWD/made.js src/b.js",
);
const CHECK = "grep -qs WORK src/b.js local/notes.js";
/** A signal for the whole process group, as a terminal sends it, after so many milliseconds. */
const interruption = fc.option(
  fc.record({ signal: fc.constantFrom("SIGINT", "SIGKILL"), afterMs: fc.integer({ min: 50, max: 1500 }) }),
  { freq: 2 },
);
const story = fc.record({
  place: fc.constantFrom("worktree", "worktree", "copy"),
  actions: fc.array(action, { minLength: 3, maxLength: 8 }),
  areRulesCommitted: fc.boolean(),
  mending,
  isKilled: fc.constantFrom(false, false, true),
  inRun: interruption,
  inClear: interruption,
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
  await shell(
    box,
    `git checkout -qb release; echo r > r.js; git add r.js; git commit -qm release; git tag v1; git checkout -q main
     git remote add origin ../remote.git; echo true > .git/hooks/pre-commit; echo draft >> a.js; git stash -q`,
  );
  return box;
}

async function interrupted(box, args, interruption) {
  const running = box.goal(args, { detached: true });
  if (!interruption || (await Promise.race([running, sleep(interruption.afterMs)]))) return running;
  if (running.child.exitCode === null) process.kill(-running.child.pid, interruption.signal);
  return running;
}

async function play(box, { place, actions, mending, isKilled, inRun }) {
  const ending = isKilled ? "if [ ! -e ~/started ]; then touch ~/started; sleep 60; fi" : "true";
  box.write("../work.sh", `${SHELL_HELP}${actions.join("\n")}\n${mending}\n${ending}`);
  const args =
    place === "copy"
      ? ["verify", "--check", "case $PWD in */copy/*) sh ~/work.sh;; esac"]
      : ["run", "--worktree", "--check", CHECK, "--max-turns", "1", "--", "sh", box.path("../work.sh")];
  if (!isKilled) return interrupted(box, args, inRun);
  const running = box.goal(args);
  await until(() => existsSync(box.path("../started")));
  running.child.kill("SIGKILL");
  return running;
}

test("random work and interruptions, then clear and merge", { timeout: 600_000 }, async ({ onTestFinished }) => {
  let achieved = 0;
  const property = fc.asyncProperty(story, async (told) => {
    const box = await checkout(onTestFinished, told.areRulesCommitted);
    if (told.place === "copy") box.write("a.js", "the user's work");
    const stateOf = async () => [contentsOf(box.cwd), contentsOf(box.path("../elsewhere")), await repositoryState(box)];
    const before = await stateOf();
    await play(box, told);
    const [goal] = (await box.goal(["status", "--json"])).json().goals;

    await interrupted(box, ["clear", "--all"], told.inClear && { ...told.inClear, afterMs: told.inClear.afterMs / 3 });
    const cleared = await box.goal(["clear", "--all"]);
    expect(cleared.code, cleared.stdout + cleared.stderr).toBe(0);
    expect(await stateOf()).toEqual(before);
    if (goal?.outcome === "achieved") {
      achieved += 1;
      await shell(box, `git clone -qb ${goal.branch} . ../clone; cd ../clone; ${CHECK}`);
    }

    const branch = (await shell(box, "git branch --list 'goal/*' --format='%(refname:short)'")).trim();
    const committed = branch ? (await shell(box, `git log --format= --name-only main..${branch}`)).split("\n") : [];
    if (branch) await shell(box, `git merge -q --allow-unrelated-histories -X theirs ${branch}`);
    const isUntouched = ([path]) => !(path in TRACKED && committed.includes(path));
    expect(contentsOf(box.cwd)).toMatchObject(Object.fromEntries(Object.entries(before[0]).filter(isUntouched)));
    expect(committed.filter((path) => path in IGNORED)).toEqual([]);
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true });
  expect(achieved).toBeGreaterThan(0);
});
