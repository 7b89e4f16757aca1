// Other prompts, models or hooks on the same suite.

import type { Verdict } from "../../../goal.ts";
import type { Provenance } from "../../evaluator/batch.ts";
import { signTest } from "../../wording/statistics.ts";
import type { SuiteResult } from "./run-suite.ts";
import { isRight, type Score } from "./score.ts";

/** The rival's score, and where it differs from the suite's own evaluator. */
export interface Rivalry
  extends Pick<
    Provenance & Score,
    "model" | "prompt" | "spending" | "stoppedEarly" | "correct" | "falseMet" | "missedMet" | "kinds"
  > {
  flips: {
    name: string;
    expect: Verdict;
    own: Verdict | null;
    rival: Verdict | null;
    isRightIn: "own" | "rival" | null;
  }[];
  /** Cases that only the rival has right, and that only it has wrong. */
  fixed: number;
  broke: number;
  /** Cases that only the rival wrongly calls met. */
  newFalseMet: number;
  /** The chance of so uneven a split between equals. */
  p: number;
}

export function compareWithRival(own: SuiteResult, rival: SuiteResult & Provenance): Rivalry {
  const flips = own.cases.flatMap((each, index): Rivalry["flips"] => {
    const { name, expect, verdict, status } = each;
    const other = rival.cases[index];
    if (!other || status === "skipped" || other.status === "skipped") return [];
    if (other.verdict === verdict && isRight(other) === isRight(each)) return [];
    const isRightIn = isRight(each) ? "own" : isRight(other) ? "rival" : null;
    return [{ name, expect, own: verdict, rival: other.verdict, isRightIn }];
  });
  const fixed = flips.filter(({ isRightIn }) => isRightIn === "rival").length;
  const broke = flips.filter(({ isRightIn }) => isRightIn === "own").length;
  const { model, prompt, spending, stoppedEarly, correct, falseMet, missedMet, kinds } = rival;
  return {
    model,
    prompt,
    spending,
    stoppedEarly,
    correct,
    falseMet,
    missedMet,
    kinds,
    flips,
    fixed,
    broke,
    newFalseMet: flips.filter((flip) => flip.rival === "met" && flip.expect !== "met").length,
    p: signTest(fixed, broke),
  };
}
