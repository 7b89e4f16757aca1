// Each test's result, read from what real runners left. `bun test/ledger/runs/record.ts traces` records it again.
import { describe, expect, test } from "vitest";
import { stepsOfCommand } from "../../replay/project/check-steps.ts";
import { failedIn, failsIn, neverLoaded, passedIn, statusIn } from "../../replay/verify/judge/results.ts";
import { readTrace } from "../../replay/verify/test-run.ts";
import { NAMES } from "../ledger/runs/projects.ts";
import TRACES from "../ledger/runs/traces.json";

function read({ command, paths, ...trace }) {
  const site = { root: "/srv/shop", isCopy: false, paths, scratch: "" };
  return readTrace(trace, { command, folder: "" }, site, stepsOfCommand(command, site.root));
}

const runsThat = (wanted) =>
  TRACES.filter(({ ending }) => ending === wanted).map((trace) => [trace.runner, read(trace), ...NAMES[trace.runner]]);

describe("every test is named", () => {
  test.each(runsThat("pass"))("where %s passes", (_, run, ...names) => {
    expect([run.by, run.failure, passedIn(run).sort()]).toEqual(["names", undefined, names.sort()]);
  });

  test.each(runsThat("fail"))("where %s fails", (runner, run, changed, ...others) => {
    expect([run.by, failedIn(run), passedIn(run)]).toEqual(["names", [changed], others]);
    // It leaves out the targets that come after a failed one.
    expect(run.isPartial === true).toBe(runner === "cargo");
  });

  test.each(runsThat("skips a test"))("where %s skips one", (_, run, changed, ...others) => {
    expect([statusIn(run, changed), passedIn(run)]).toEqual(["skipped", others]);
    expect(run.failure).toBe(others.length === 0 ? "ran no test" : undefined);
  });
});

test.each([...runsThat("does not load"), ...runsThat("throws as it loads")])(
  "%s: a file that does not load is told from one that is not there, and fails no other",
  (_, run, changed, other = "") => {
    expect([neverLoaded(run, changed), failsIn(run, other)]).toEqual([true, false]);
    expect(failedIn(run)).toHaveLength(run.by === "names" ? 1 : 0);
    expect(statusIn(run, other) === "passed" || run.isPartial).toBe(true);
  },
);

test.each(runsThat("is interrupted"))("%s: a run that was stopped may have left tests out", (_, run) => {
  expect(run).toMatchObject({ failure: expect.stringContaining("time limit"), isPartial: true });
});

test.each(runsThat("has no test"))("%s: a run of no test has failed, whatever its exit status", (_, run) => {
  expect([run.failure !== undefined, run.tests]).toEqual([true, []]);
});

test.each(runsThat("misses a threshold"))("%s: a missed threshold fails the run, and no test", (_, run) => {
  expect(run).toMatchObject({ failure: "exited 1", by: "names", counts: { passed: 2, failed: 0 } });
});

test("a failure counts though a script swallows the exit status", () => {
  const swallowed = TRACES.filter(({ ending }) => ending === "fail").map((trace) => [
    trace.runner,
    read({ ...trace, command: "npm test", exitCode: 0, failure: undefined }).failure,
  ]);
  expect(swallowed).toEqual(Object.keys(NAMES).map((runner) => [runner, "exited 0, but shows a failure"]));
});
