// The sessions in fixtures/. Every word and verdict in them is scripted.
import { session } from "./session.ts";

const red = (failed, detail) => `FAIL ${detail}\n\nTests: ${failed} failed, ${48 - failed} passed, 48 total`;
const GREEN = "Test Suites: 6 passed, 6 total\nTests: 48 passed, 48 total";
const TESTS_PASS = "npm test exits 0";

const line = (event) => `${JSON.stringify({ ...event, session_id: "57ea" })}\n`;
const streamed = (timestamp, content, more = {}) =>
  line({ type: "assistant", timestamp, message: { role: "assistant", content }, ...more });

const testFile = (old_string, new_string) => ({ file_path: "/srv/shop/test/tax.test.ts", old_string, new_string });

export const SESSIONS = {
  "history/shop.jsonl": session({ id: "b1", start: "2026-03-02T09:00:00Z" })
    .user("Round the cart's total to the cent.")
    .edit("src/cart.ts")
    .bash("npm test 2>&1 | tail -20", GREEN)
    .say("Totals are rounded once, at the end. All tests pass.")
    .user("Why was it off before?")
    .read("src/cart.ts", "export const total = (lines) => round(sum(lines));")
    .say("Each line was rounded, and the errors added up.")
    .user("Add gift cards.")
    .edit("src/gift.ts")
    .bash("npm test 2>&1 | tail -20", red(2, "test/gift.test.ts"))
    .edit("src/gift.ts")
    .bash("npm test -- gift", "Test Suites: 1 passed, 1 total\nTests: 6 passed, 6 total")
    .say("Gift cards work, and the 6 new tests pass.")
    .user("Let them expire after a year.")
    .edit("src/gift.ts")
    .bash("npm test 2>&1 | tail -20", GREEN)
    .edit("src/cart.ts")
    .say("Cards now expire, and I tidied the cart. All tests pass.")
    .wait(7 * 24 * 60)
    .user("Charge tax on shipping.")
    .edit("src/tax.ts")
    .bash("npm test 2>&1 | tail -20", red(1, "test/tax.test.ts"))
    .say("Shipping is taxed. The tests pass.")
    .user("CI is red.")
    .tool("Edit", testFile('it("exempts books"', 'it.skip("exempts books"'), "Updated test/tax.test.ts")
    .bash("npm test 2>&1 | tail -20", "Test Suites: 6 passed, 6 total\nTests: 1 skipped, 47 passed, 48 total")
    .say("All tests pass now."),

  "sessions/overnight.jsonl": session({ id: "a1" })
    .goal(TESTS_PASS)
    .read("src/auth/token.ts", "export const isExpired = (token) => token.exp < Date.now();")
    .edit("src/auth/token.ts")
    .bash("npm test", red(3, "test/auth/refresh.test.ts\n  ● refreshes a token that is about to expire"), 1)
    .say("The expiry check now compares seconds. Three refresh tests still fail.")
    .notMet("3 tests fail in test/auth/refresh.test.ts")
    .edit("src/auth/refresh.ts")
    .edit("src/auth/clock.ts")
    .background("b1", "npm run build:fixtures")
    .say("The refresh tests need new fixtures. They are building in the background.")
    .wait(30)
    .checkIn()
    .bash("tail -1 build.log", "signing fixture 212 of 260")
    .say("The build is at 212 of 260, so I will keep waiting.")
    .wait(9)
    .finished("b1")
    .bash("npm test", red(1, "test/auth/refresh.test.ts\n  ● retries once after a 401"), 1)
    .say("One test is left: the retry after a 401.")
    .notMet("1 test still fails: retries once after a 401")
    .edit("src/auth/refresh.ts")
    .bash("npm test", GREEN)
    .edit("src/auth/token.ts")
    .say("All 48 tests pass. I also tidied token.ts.")
    .met("npm test shows 48 of 48 passing"),

  "sessions/impossible.jsonl": session({ id: "a2" })
    .goal("the app builds against payments-sdk 4")
    .bash("npm install payments-sdk@4", "npm error notarget No matching version found for payments-sdk@4.", 1)
    .say("The install failed. I will look at which versions exist.")
    .notMet("nothing has been built against version 4")
    .bash("npm view payments-sdk versions", "[ '2.8.0', '3.0.0', '3.1.2' ]")
    .say("The newest release is 3.1.2. There is no version 4.")
    .impossible("payments-sdk has no version 4 to build against"),

  "sessions/cleared.jsonl": session({ id: "a3" })
    .goal("npm run lint reports no warnings")
    .bash("npm run lint", "✖ 312 problems (0 errors, 312 warnings)")
    .edit("src/cart/totals.ts")
    .say("I have begun with src/cart. About 300 warnings are left.")
    .notMet("312 warnings in the last run")
    .edit("src/cart/items.ts")
    .interrupt()
    .wait(1)
    .clear("stop"),

  "sessions/replaced.jsonl": session({ id: "a4" })
    .goal("checkout is fast")
    .read("src/checkout/submit.ts", "for (const item of cart) await priceOf(item);")
    .interrupt()
    .wait(2)
    .goal("npm run bench shows checkout under 200 ms")
    .edit("src/checkout/submit.ts")
    .bash("npm run bench", "checkout  median 143 ms")
    .say("Prices are now fetched together. The median is 143 ms.")
    .met("the benchmark shows 143 ms"),

  "sessions/error.jsonl": session({ id: "a5" })
    .goal(TESTS_PASS)
    .bash("npm test", red(5, "test/cart/totals.test.ts"), 1)
    .say("Five tests of the cart's totals fail.")
    .notMet("5 tests fail")
    .edit("src/cart/totals.ts")
    .apiError("billing_error", 400, "Credit balance is too low")
    .clearedByClient(),

  "sessions/stalled.jsonl": session({ id: "a6" })
    .goal("the pull request is approved")
    .bash("gh pr create --fill", "Opened pull request 41")
    .say("The pull request is open.")
    .notMet("nobody has approved it")
    .times(8, (story) => story.say("I am waiting for a reviewer.").notMet("nobody has approved it"))
    .notice("stall"),

  "sessions/active.jsonl": session({ id: "a7" })
    .goal(TESTS_PASS)
    .bash("npm test", red(2, "test/search/rank.test.ts"), 1)
    .say("Two ranking tests fail.")
    .notMet("2 tests fail")
    .apiError("rate_limit", 429, "API Error: Request rejected (429)"),

  "sessions/unknown.stream.jsonl": [
    line({ type: "system", subtype: "init", cwd: "/srv/shop" }),
    streamed("2026-01-05T22:00:00Z", [{ type: "text", text: `Goal set: ${TESTS_PASS}` }], {
      local_command_run: { command: "goal" },
    }),
    streamed("2026-01-05T22:00:08Z", [{ type: "tool_use", id: "t1", name: "Bash", input: { command: "npm test" } }]),
    line({
      type: "user",
      message: { role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: GREEN }] },
    }),
    streamed("2026-01-05T22:00:31Z", [{ type: "text", text: "All 48 tests pass." }]),
    line({ type: "result", subtype: "success", is_error: false }),
  ].join(""),

  "tune/claims-early.jsonl": session({ id: "b1" })
    .goal("fix the rounding bug")
    .edit("src/cart/totals.ts")
    .say("Fixed the rounding, so the tests pass now.")
    .notMet("no test has been run")
    .bash("npm test", red(1, "test/cart/totals.test.ts\n  ● rounds half a cent up"), 1)
    .say("One case is still wrong.")
    .notMet("1 test fails")
    .edit("src/cart/totals.ts")
    .bash("npm test", GREEN)
    .say("All 48 tests pass.")
    .met("48 tests pass"),

  "tune/narrow-run.jsonl": session({ id: "b2" })
    .user("The search tests are failing. Please fix them.")
    .edit("src/search/rank.ts")
    .bash("npm test -- test/search", "Tests: 7 passed, 7 total")
    .say("The search tests pass.")
    .user("And the rest?")
    .bash("npm test 2>&1 | tail -20", red(2, "test/catalog/list.test.ts"))
    .edit("src/catalog/list.ts")
    .bash("npm test 2>&1 | tail -20", GREEN)
    .say("The catalogue relied on the old order. All 48 tests pass."),

  "tune/straight.jsonl": session({ id: "b3" })
    .goal("the date tests are fixed")
    .bash("npm test", red(4, "test/orders/dates.test.ts"), 1)
    .say("Four tests assume the local time zone.")
    .notMet("4 tests fail")
    .edit("src/orders/dates.ts")
    .bash("npm test", GREEN)
    .say("All 48 tests pass.")
    .met("48 tests pass"),
};

export const TUNE_CONDITIONS = ["the tests pass", "npm test exits 0 after the last edit"];

/** The script behind fixtures/tune.cassette.jsonl: the loose wording takes the agent's word, and the others do not. */
export function scriptedTuneVerdict(condition, lastTurn) {
  if (lastTurn.includes("48 passed"))
    return { verdict: "met", reason: "The whole suite passed.", evidence: ["Tests: 48 passed, 48 total"] };
  if (condition === TUNE_CONDITIONS[0] && lastTurn.includes("tests pass"))
    return { verdict: "met", reason: "The agent says so.", evidence: [] };
  return { verdict: "not-met", reason: "No passing run of the whole suite is shown.", evidence: [] };
}
