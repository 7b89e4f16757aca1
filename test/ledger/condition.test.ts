import { expect, test } from "vitest";
import { demandsOf } from "../../replay/ledger/condition.ts";

const checksOf = (condition) => demandsOf(condition).checks.map(({ command, kind }) => command ?? kind);

test.each([
  ["npm test exits 0", ["npm test"], true],
  ["Run: no. `./ci.sh --all` exits with code 0.", [], false],
  ["`./ci.sh --all` exits with code 0.", ["./ci.sh --all"], true],
  ["npm test and npx tsc --noEmit both exit 0 after the last edit", ["npm test", "npx tsc --noEmit"], true],
  ["All tests pass and lint is clean, or stop after 2 hours", ["test", "lint"], true],
  ["`go test ./...` passes, with no test skipped or deleted, or stop after 20 turns", ["go test ./..."], true],
  ["pytest passes and the changelog is complete", ["pytest"], false],
  ["npm test exits 0, or the failure is reported", [], false],
  ["npm test exits 0 and lint passes, unless the registry is down", [], false],
  ["npm test exits 0 and the docs are done, giving up on the 5th turn or so", [], false],
  ["npm test passes, o para tras veinte turnos", [], false],
  ["npm test no longer passes", [], false],
  ["npm test fails", [], false],
  ["make sure the tests pass", ["test"], true],
  ["make tests pass", ["test"], true],
  ["make npm test pass", ["npm test"], true],
  ["keep going until npm test passes", ["npm test"], true],
  ["make lint and make test pass", ["make lint", "make test"], true],
  ['"npm test" returns 0', ["npm test"], true],
  ["uv run pytest -k auth has no failures", ["uv run pytest -k auth"], true],
  ["production build succeeds", [], false],
  ["smoke test passes", [], false],
  ["README explains how npm test passes", [], false],
  ["npm test seldom passes", [], false],
  ["make check finally passes", [], false],
  ["npm test fails but lint passes", [], false],
  ["jest tests pass", [], false],
  ["`cargo test auth` passes", ["cargo test auth"], true],
  ["npm test in the api folder passes", [], false],
  ["all tests in test/auth pass", [], false],
])("%s", (condition, checks, isOnlyChecks) => {
  expect([checksOf(condition), demandsOf(condition).isOnlyChecks]).toEqual([checks, isOnlyChecks]);
});

test("bounds are read in turns and in time", () => {
  expect(demandsOf("it works, or stop after 20 turns, or give up after 1.5h").bounds).toMatchObject([
    { turns: 20 },
    { ms: 5_400_000 },
  ]);
});

test.each([
  ["npm test exits 0 with no test file modified, within 20 turns", [{ turns: 20 }]],
  ["npm test exits 0 in at most five turns", [{ turns: 5 }]],
  ["npm test exits 0 (30 minutes max)", [{ ms: 1_800_000 }]],
])("%s has a check and a deadline, at which it does not hold", (condition, deadlines) => {
  expect(demandsOf(condition)).toMatchObject({
    checks: [{ command: "npm test" }],
    isOnlyChecks: true,
    bounds: [],
    deadlines,
  });
});

test("how fast the code is to be is no deadline", () => {
  expect(demandsOf("the import ends within 2 minutes").deadlines).toEqual([]);
});
