// For users' own tests: `import { … } from "goal.ts/vitest"`.

import type { RequestHandler } from "msw";
import type {} from "vitest";
import type { Verdict } from "../goal.ts";
import { Cassette } from "./evaluator/cassette.ts";
import type { Evaluator } from "./evaluator/question.ts";
import { cassetteHandlers as handlersOf } from "./evaluator/wire.ts";
import { checkOptions } from "./jobs/library-options.ts";
import { goalMatchers } from "./jobs/suites/matchers.ts";
import { isRight } from "./jobs/suites/score.ts";
import type { TestOptions } from "./jobs/suites/test.ts";
import type { Outcome } from "./playback/outcome.ts";

export { faultHandlers, mockFetch } from "./evaluator/wire.ts";
export { goalMatchers };

/** msw handlers that answer `createEvaluator`'s requests from a cassette. */
export function cassetteHandlers(path: string): RequestHandler[] {
  return handlersOf(new Cassette(path));
}

/** Runs a suite, and reports each of its cases as a test of its own. Await it at the top of a test file. */
export async function describeSuite(path: string, options: TestOptions = {}): Promise<void> {
  checkOptions(options);
  const [{ describe, test }, { testSuite }] = await Promise.all([import("vitest"), import("./jobs/suites/test.ts")]);
  const { cases } = await testSuite(path, options);
  describe(path, () => {
    for (const each of cases) {
      const { pass, message } = goalMatchers.toHaveNoRegressions({ path: each.place, cases: [each] });
      test(each.name, ({ skip }) => {
        if (!pass) throw new Error(message());
        if (!isRight(each)) skip("already wrong in the baseline");
      });
    }
  });
}

declare module "vitest" {
  interface Matchers<R extends void | Promise<void> = void | Promise<void>, T = unknown> {
    toBeJudged(expected: Verdict, evaluator: Evaluator): Promise<void>;
    toHaveOutcome(expected: Outcome): R;
    toHaveNoRegressions(): R;
  }
}
