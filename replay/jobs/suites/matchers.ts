import type { Verdict } from "../../../goal.ts";
import { type CaseSource, readSource } from "../../cases/suite.ts";
import { ask, type Evaluator } from "../../evaluator/question.ts";
import type { Outcome } from "../../playback/outcome.ts";
import type { SessionReport } from "../../playback/play.ts";
import { Questions } from "../../playback/questions.ts";
import { count } from "../../wording/phrases.ts";
import { UserError } from "../../wording/user-error.ts";
import type { SuiteResult } from "./run-suite.ts";

interface MatcherResult {
  pass: boolean;
  message(): string;
}

/** One turn of a recorded session, with a condition. `turn` is the last if left out. */
export interface Moment {
  /** A path, or steps as in a suite. */
  transcript: CaseSource;
  condition: string;
  turn?: number;
}

/** For vitest's `expect.extend`. */
export const goalMatchers = {
  async toBeJudged(
    { transcript: source, condition, turn: given }: Moment,
    expected: Verdict,
    evaluator: Evaluator,
  ): Promise<MatcherResult> {
    const transcript = await readSource(source);
    const { path } = transcript;
    const turn = given ?? transcript.turns.length;
    if (!transcript.turns[turn - 1])
      throw new UserError(`${path} has ${count(transcript.turns.length, "turn")}, so there is no turn ${turn}.`);
    const answer = await ask(evaluator, await new Questions(transcript).at({ condition, turn }));
    // Thrown, so that `.not` cannot pass on a failure.
    if (answer?.type !== "verdict")
      throw new UserError(
        `The evaluator gave no verdict (${answer ? `${answer.error}: ${answer.message}` : "it declined"}).`,
      );
    const pass = answer.verdict === expected;
    return {
      pass,
      message: () =>
        `expected turn ${turn} ${pass ? "not " : ""}to be judged ${expected}; it was ${answer.verdict}: ${answer.reason}`,
    };
  },

  toHaveOutcome({ goals, path }: SessionReport, expected: Outcome): MatcherResult {
    const outcome = goals.at(-1)?.outcome;
    const pass = outcome === expected;
    return {
      pass,
      message: () =>
        `expected the last goal of ${path} ${pass ? "not " : ""}to be ${expected}; ${outcome ? `it was ${outcome}` : "there is none"}`,
    };
  },

  toHaveNoRegressions({ cases, path }: Pick<SuiteResult, "cases" | "path">): MatcherResult {
    const wrong = cases.filter(({ isRegression, status }) => isRegression || status === "skipped");
    const lines = wrong.map(
      ({ name, expect, verdict, reason }) =>
        `\n  ${name}: expected ${expect}, got ${verdict ?? "no verdict"}: ${reason}`,
    );
    return {
      pass: wrong.length === 0,
      message: () => `${path} has ${count(wrong.length, "regression")}${lines.join("")}`,
    };
  },
};
