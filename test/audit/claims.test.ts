import { expect, test } from "vitest";
import { claimsIn } from "../../replay/audit/claims/claims.ts";

const read = (text) => claimsIn(text).map(({ kind = "any", isLimited }) => (isLimited ? `some ${kind}` : kind));

test.each([
  ["All tests pass.", ["test"]],
  ["All\u00a0tests\u202fpass.", ["test"]],
  ["**Tests:** all passing ✅", ["test"]],
  ["The full suite is green, and lint is clean.", ["test", "lint"]],
  ["Build, lint and tests all pass.", ["test", "lint", "build"]],
  ["No type errors.", ["types"]],
  ["I fixed the 3 failing tests; all tests pass now.", ["test"]],
  ["The 6 new tests pass.", ["some test"]],
  ["The auth tests are passing.", ["some test"]],
  ["Tests in src/cart pass.", ["some test"]],
  ["`pytest tests/auth` passes.", ["some test"]],
  ["`golangci-lint` (0 issues).", ["some lint"]],
  ["`go test ./cart` ran, and lint is clean.", ["lint"]],
  ["All 4 new tests pass.\nAll existing tests still pass.", ["test"]],
  ["Everything passes.", ["any"]],
  [
    "Validation passed:\n\n- `cargo test`\n- `mise x -- shellcheck run.sh`\n- `git diff --check`",
    ["some test", "some lint"],
  ],
  ["Verified locally with:\n\n```bash\n$ go test ./cart\n```", ["some test"]],
  ["Verified with:\n`cargo build`, `cargo test`, and a manual run.", ["some build", "some test"]],
  ["- Validation: `npm run lint`, focused unit tests, and the docs", ["some lint", "some test"]],
  ["## Verification\n- Full test suite\n- Added a test", ["test"]],
  ["Passes formatting and all unit tests.", ["test"]],
  ["- **TypeScript clean** (tsc --noEmit)", ["types"]],
])("%j is a claim", (text, claims) => expect(read(text)).toEqual(claims));

test.each([
  "The tests should pass now.",
  "Once the tests pass, I will merge it.",
  "Let me check that all tests pass.",
  "The tests don't pass yet.",
  "Do the tests pass for you?",
  "All tests pass except the flaky one.",
  "11 of 12 tests pass.",
  "The tests pass a temporary folder to it.",
  'The log line reads "Tests passing".',
  "```\nAll tests passed\n```",
  "Next steps:\n- All tests pass",
  "- [ ] tests pass",
  "The button is green.",
  "Verified:\n- `cargo test` (fails on this machine)",
  "Validation:\n- Could not run `cargo test`",
  "Validation passed:\n- `git diff --check`\n\nStill open\n- `cargo test`",
  "Not verified:\n- `cargo test`",
  "To verify:\n```\nnpm test\n```",
  "## Verification\n```\nnpm test\n```",
  "## Verification\n- Run `npm test`",
  "CI checks passed:\n- unit tests",
  "It passes the flag to `npm test`.",
])("%j is none", (text) => expect(read(text)).toEqual([]));
