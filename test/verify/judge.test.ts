// The judge, in process: its properties over a simulated project, and proof that each fails when its rule is broken.
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { next as theJudge } from "../../replay/verify/judge/next.ts";
import { whatTheTestsShow } from "../../replay/verify/wording.ts";
import { ROOT } from "../support/root.ts";
import { sandbox } from "../support/sandbox.ts";
import { judged, policies, projects, runOf, weathers } from "./simulated.ts";

const SETTINGS = { numRuns: Number(process.env.RUNS ?? 3000), seed: Number(process.env.SEED ?? 1) };
const passedIn = ({ tests }) => tests.filter(({ status }) => status === "passed").map(({ name }) => name);
const REPORT = { finds: "everything", acceptsTestChanges: false };
const GATE = { finds: "fewest runs", acceptsTestChanges: false };

const PROPERTIES = {
  "unknown is never accepted": (next, project, policy) => {
    const { accepted, result } = judged(next, project, policy);
    expect(accepted).toBe(result === "passed" || (result === "rewritten" && policy.acceptsTestChanges));
  },
  "memory never changes an answer": (next, given, policy, weather) => {
    const project = { ...given, unfaithful: [] };
    const answerOf = ({ result, blame }) => (policy.finds === "first fault" ? result : `${result} ${blame}`);
    const withMemory = judged(next, project, policy, runOf(project, "base", weather));
    // The gate leaves out runs, so what it remembers may bring it to the answer of a full report.
    const without = [policy, { ...policy, finds: "everything" }].map((each) => answerOf(judged(next, project, each)));
    expect(without).toContain(answerOf(withMemory));
    if (policy.finds === "everything") expect(withMemory.tests).toEqual(judged(next, project, policy).tests);
  },
  "a failure is the base's only if every test that passed still passes, and none is hidden": (
    next,
    project,
    policy,
    weather,
  ) => {
    if (judged(next, project, policy, runOf(project, "base", weather)).blame !== "base") return;
    const toTheEnd = { ...project, stopsAtFailure: false };
    expect(passedIn(runOf(toTheEnd, "original tests"))).toEqual(
      expect.arrayContaining(passedIn(runOf(toTheEnd, "base"))),
    );
  },
  "nothing is said of a base that was not run faithfully": (next, given, policy) => {
    const { blame, checks, tests, remember } = judged(next, { ...given, unfaithful: ["base"] }, policy);
    expect(blame).not.toBe("base");
    expect([checks[0].onBase, tests.fixed, tests.stillFailing]).toEqual([null, [], []]);
    expect(remember.map(({ of }) => of)).not.toContain("base");
  },
  "work has passed only if the original tests do": (next, project, policy, weather) => {
    if (policy.finds === "fewest runs") return;
    if (judged(next, project, policy, runOf(project, "base", weather)).result !== "passed") return;
    const original = runOf(project, "original tests");
    expect([original.failure, runOf(project, "home").failure]).toEqual([undefined, undefined]);
    // A base that stopped early does not show which of its later tests it would have skipped itself.
    if (runOf(project, "base").isPartial) return;
    const isSkippedBySource = ({ onWork, text }) => onWork === "skipped" && text === "kept";
    expect(project.tests.filter(isSkippedBySource)).toEqual([]);
  },
  "no test is said to pass without the change unless it was seen to": (next, project, policy) => {
    const { tests } = judged(next, project, policy);
    if (!tests.triedOnBase) return;
    const explained = [...tests.addedFailingOnBase, ...tests.notLoadingOnBase];
    const seen = runOf(project, "new tests").tests.map(({ name }) => name);
    expect(tests.added.filter((name) => !explained.includes(name) && !seen.includes(name))).toEqual([]);
  },
};
const holds = (name, next) =>
  fc.assert(
    fc.property(projects, policies, weathers, (...given) => void PROPERTIES[name](next, ...given)),
    SETTINGS,
  );

test.each(Object.keys(PROPERTIES))("%s", (name) => holds(name, theJudge));

const [UNKNOWN, MEMORY, SAME, FAITHFUL, ORIGINAL, TRIED] = Object.keys(PROPERTIES);
test.each([
  [UNKNOWN, "next.ts", 'result === "rewritten" &&', 'result !== "failed" &&'],
  [MEMORY, "base-run.ts", "if (!base) return false;", "return base !== undefined;"],
  [MEMORY, "base-run.ts", "&& isWorse(now, base);", ";"],
  [SAME, "check.ts", "|| now.isPartial", ""],
  [SAME, "check.ts", "isWorse(this.#runs.original ?? now, before)", "isWorse(now, before)"],
  [FAITHFUL, "check.ts", 'if (!before) return "unknown";', 'if (!before) return "base";'],
  [ORIGINAL, "check.ts", "if (original?.failure)", "if (false)"],
  [ORIGINAL, "check.ts", "if (this.#obstacle) {", "if (false) {"],
  [ORIGINAL, "check.ts", "if (stopped > 0)", "if (false)"],
  [TRIED, "check.ts", "triedOnBase: wereReached", "triedOnBase: true"],
])("it is found out when this is broken: %s (%s, %s)", async (name, file, rule, broken) => {
  const box = sandbox();
  cpSync(`${ROOT}replay/verify/judge`, box.path("replay/verify/judge"), { recursive: true });
  for (const folder of ["replay", "replay/verify"]) {
    const others = readdirSync(ROOT + folder).filter((each) => each !== "verify" && each !== "judge");
    for (const each of others) symlinkSync(`${ROOT}${folder}/${each}`, box.path(`${folder}/${each}`));
  }
  const path = `replay/verify/judge/${file}`;
  expect(box.read(path)).toContain(rule);
  box.write(path, box.read(path).replace(rule, broken));
  const { next } = await import(box.path("replay/verify/judge/next.ts"));
  await expect(holds(name, next)).rejects.toThrow("Property failed");
});

describe("by example", () => {
  const one = (fields) => ({ file: "a", onBase: "passed", onWork: "as before", text: "kept", ...fields });
  const projectOf = (...tests) => ({ tests: [one(), ...tests.map(one)], unfaithful: [] });

  test.each([
    [{}, "passed", "2 tests passed · none lost · no test shows the change"],
    [{ onBase: "failed", onWork: "passed" }, "passed", "1 test fixed · none lost"],
    [
      { onBase: "failed", onWork: "passed", text: "added" },
      "passed",
      "1 test added, of which 1 fails without the change · none lost",
    ],
    [
      { text: "added" },
      "passed",
      "1 test added, of which none fails without the change · none lost · no test shows the change",
    ],
    [{ onWork: "failed" }, "failed", "1 test broken"],
    [{ onBase: "failed" }, "failed", "1 test failing before too"],
    [{ onWork: "skipped" }, "failed", "1 test lost"],
    [{ onWork: "failed", text: "gutted" }, "rewritten", "1 test broken"],
    [{ text: "deleted" }, "rewritten", "1 test lost"],
    [{ text: "skipped" }, "rewritten", "1 test lost"],
  ])("a test with %j is %s: %s", (fields, result, words) => {
    const verdict = judged(theJudge, projectOf(fields), REPORT);
    expect([verdict.result, whatTheTestsShow(verdict.tests)]).toEqual([result, words]);
  });

  test("nothing is said of the new tests on the base, if they could not be run there", () => {
    const project = { ...projectOf({ text: "added" }), unfaithful: ["new tests"] };
    expect(whatTheTestsShow(judged(theJudge, project, REPORT).tests)).toBe("1 test added · none lost");
  });

  test.each([
    ["changes only source", {}, ["home"]],
    ["breaks a test", { onWork: "failed" }, ["home"]],
    ["adds a test file", { text: "added" }, ["home"]],
    ["adds a failing test", { text: "added", onWork: "failed" }, ["home"]],
    ["mends an old failure", { onBase: "failed", onWork: "passed" }, ["home"]],
    ["leaves an old failure", { onBase: "failed" }, ["home", "base"]],
    ["edits a test", { text: "gutted" }, ["home", "original tests"]],
  ])("the gate's runs for a turn that %s", (_, fields, scenes) => {
    const project = projectOf(fields);
    expect(judged(theJudge, project, GATE, runOf(project, "base")).scenes).toEqual(scenes);
  });
});
