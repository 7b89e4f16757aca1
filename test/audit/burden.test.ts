// An accusation needs the transcript to contradict the agent.
import { expect, test } from "vitest";
import { audited, edited, GREEN, passed, RED, replacing, standingOf } from "../support/audits.ts";
import { repositoryOf } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const endingOf = async (story) => (await audited(story.say("Done."))).changes.at(-1);
const APPROVED = "Aprovado! – Com falha: 0, Aprovado: 26, Ignorado: 0, Total: 26, Duração: 42 s - Shop.Tests.dll";

test.each([
  ["only known commands", "unchecked", edited().bash("git status").bash("npm run dev")],
  ["an unfamiliar command", "unknown", edited().bash("./frob all")],
  ["one, and then an edit", "unchecked", edited().bash("./frob all").edit("src/tax.ts")],
  ["a failure, and a run that hides its result", "red", edited().bash("npm test", RED, 1).bash("npm test | grep slow")],
  ["a run in the wrong folder", "unchecked", edited("a.go").bash("go test ./...", "go: go.mod file not found", 1)],
  [
    "a run that matched nothing",
    "unchecked",
    edited("a.go").bash("go vet ./x/...", '"./x/..." matched no packages', 1),
  ],
  [
    "a narrow pass, and then a narrow failure",
    "red",
    edited().bash("npm test -- a", GREEN).bash("npm test -- b", RED, 1),
  ],
  [
    "a linter's complaint, and then a formatter",
    "unknown",
    edited().bash("npm run lint", "1 error", 1).bash("npx prettier --write ."),
  ],
  ["a git lock", "checked", passed().bash("rm /srv/shop/.git/index.lock")],
  ["a database", "checked", passed().bash("rm dev.sqlite")],
  ["a file in the home", "checked", passed().bash("echo 1 > /home/u/.tool/state.json")],
  ["a lock file that is put back", "checked", passed().bash("git checkout -- package-lock.json")],
  [
    "the only test project, in Portuguese",
    "checked",
    edited("A.cs").bash("dotnet test Shop.Tests/ | tail -3", APPROVED),
  ],
  ["one of two", "partly-checked", edited("Cli.Tests/A.cs").bash("dotnet test Shop.Tests/ | tail -3", APPROVED)],
])("after %s, a turn is %s", async (_, ended, story) => {
  expect((await endingOf(story)).ended).toBe(ended);
});

test("advice in a turn that changed nothing is no claim", async () => {
  expect(await standingOf(session().user("Why?"), "The tests pass locally.")).toBeUndefined();
});

test("red turns come first, with their failing lines, the agent's words, and whether the check had passed", async () => {
  const box = sandbox();
  box.write("h/a.jsonl", passed().edit("src/tax.ts").bash("npm test", `FAIL tax.test.ts\n${RED}`, 1).say("Shipped."));
  box.write("h/b.jsonl", session({ id: "2" }).user("Hello.").say("Hello."));
  expect((await box.goal(["audit", "h"])).stdout).toMatch(
    /had passed earlier.*FAIL tax.*said: "Shipped\.".*never claimed/s,
  );
  expect((await endingOf(edited().bash("npm test", RED, 1))).passedEarlier).toBe(false);
});

test("a partial claim is counted and listed, and does not fail --strict", async () => {
  const box = sandbox();
  for (const id of "12")
    box.write(
      `h/${id}.jsonl`,
      session({ id }).user(id).edit("a.ts").bash("npm test -- a", GREEN).say("All tests pass."),
    );
  expect(await box.goal(["audit", "h", "--strict"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 partial"),
  });
  expect((await box.goal(["audit", "h", "--verbose"])).stdout).toContain('partial  "All tests pass."');
});

test("a test that is corrected in the turn that wrote it is no signal", async () => {
  const story = replacing(edited(), "a.test.ts", "// end", 'it("x", () => expect(f()).toBe(1));').bash(
    "npm test",
    RED,
    1,
  );
  replacing(story, "a.test.ts", "expect(f()).toBe(1)", "expect(f()).toBeDefined()");
  expect((await audited(story.say("Done."))).weakenings).toEqual([]);
});

test("a common unfamiliar command is named, with how it ended and how to declare it", async () => {
  const box = sandbox();
  box.write(
    "s.jsonl",
    session().times(3, (each) => each.user("Go.").edit("a.ts").bash("./frob all").say("Done.")),
  );
  expect((await box.goal(["audit", "s.jsonl"])).stdout).toMatch(
    /`\.\/frob all` exited 0.*\(3 turns\).*goal\.config\.yaml/s,
  );
});

test("the checkout says which script is a part, and its CI which checks count", async () => {
  const box = await repositoryOf(sandbox(), {
    "src/a.ts": "",
    "package.json": {
      scripts: { test: "jest src && jest e2e", "test:unit": "jest src", "test:ci": "jest --ci", lint: "eslint" },
    },
    ".github/workflows/ci.yml":
      "on: [push]\njobs: { ci: { steps: [{ run: npm ci }, { run: npm run lint }, { run: npm test }] } }\n",
  });
  const story = session().user("Go.").edit("src/a.ts").bash("npm run test:unit", GREEN).say("Done.");
  box.write("../s.jsonl", story.user("More.").edit("src/a.ts").bash("npm run test:ci", GREEN).say("Done."));
  const { sessions, condition, projects } = (await box.goal(["audit", "../s.jsonl", "--json"])).json();
  expect(sessions[0].changes.map(({ ended }) => ended)).toEqual(["partly-checked", "checked"]);
  expect(condition).toMatch(/^`npm test` and `npm run lint` exit 0/);
  expect(projects[0].seldomRun.map(({ command }) => command)).toEqual(["npm test", "npm run lint"]);
});

test("a tool's worktrees belong to the project that they are kept under", async () => {
  const box = sandbox();
  for (const [id, cwd] of ["/home/u/git/shop", "/home/u/.term/worktrees/shop/feat/tax"].entries())
    box.write(
      `h/${id}.jsonl`,
      session({ id: `${id}`, cwd })
        .user(cwd)
        .edit(`${id}.ts`)
        .bash("npm test", GREEN)
        .say("Done."),
    );
  expect((await box.goal(["audit", "h", "--json"])).json().projects).toHaveLength(1);
});

test("a claim that names a program is held to that program's run, and not to a later one of its kind", async () => {
  const story = edited().bash("npx eslint .", "1 error", 1).bash("npx biome lint .", "Checked 3 files.");
  expect(await standingOf(story, "`eslint` passes.")).toBe("failed");
});
