// Two prompts or models on one suite.

import type { Verdict } from "../../../goal.ts";
import { signTest } from "../../cases/statistics.ts";
import type { Provenance } from "../../evaluator/batch.ts";
import type { SuiteResult } from "./run-suite.ts";
import type { Score } from "./score.ts";

/** The rival's score, and where it differs from the suite's own evaluator. */
export interface Rivalry
  extends Pick<
    Provenance & Score,
    "model" | "prompt" | "spending" | "stoppedEarly" | "correct" | "falseMet" | "missedMet"
  > {
  flips: { name: string; expect: Verdict; own: Verdict | null; rival: Verdict | null }[];
  /** Cases that only the rival has right, and that only it has wrong. */
  fixed: number;
  broke: number;
  /** Cases that only the rival wrongly calls met. */
  newFalseMet: number;
  /** The chance of so uneven a split between equals. */
  p: number;
}

export function compareWithRival(own: SuiteResult, rival: SuiteResult & Provenance): Rivalry {
  const flips = own.cases.flatMap(({ name, expect, verdict, status }, index) => {
    const other = rival.cases[index];
    const isPair = other && status !== "skipped" && other.status !== "skipped";
    return isPair && other.verdict !== verdict ? [{ name, expect, own: verdict, rival: other.verdict }] : [];
  });
  const fixed = flips.filter((flip) => flip.rival === flip.expect).length;
  const broke = flips.filter((flip) => flip.own === flip.expect).length;
  const { model, prompt, spending, stoppedEarly, correct, falseMet, missedMet } = rival;
  return {
    model,
    prompt,
    spending,
    stoppedEarly,
    correct,
    falseMet,
    missedMet,
    flips,
    fixed,
    broke,
    newFalseMet: flips.filter((flip) => flip.rival === "met" && flip.expect !== "met").length,
    p: signTest(fixed, broke),
  };
}
