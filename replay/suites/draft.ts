import { relative } from "node:path";
import { type Proof, readProof, type Standing } from "../ledger/proof.ts";
import { recordedGoals } from "../playback/acts.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { evaluationPoints } from "./points.ts";
import type { CaseFile } from "./schema.ts";

const PROOF_NOTES: Record<Exclude<Standing, "unknown">, string> = {
  passed: "had passed, with no edit since",
  failed: "failed in its last run",
  missing: "had not been run",
  stale: "had passed, but files were edited since",
};

/** One case for each turn at which a goal was, or would have been, evaluated. Paths are made relative to `folder`. */
export function draftCases(
  transcript: Transcript,
  folder: string,
  options: { condition?: string; proof?: Proof },
): CaseFile[] {
  const goals = recordedGoals(transcript);
  const proof = options.proof && readProof(transcript, options.proof);
  return [...evaluationPoints(transcript, options.condition).values()].flatMap(
    ({ goal, turn, condition }): CaseFile[] => {
      const recordedGoal = goals[goal - 1]?.condition === condition ? goals[goal - 1] : undefined;
      const recorded = recordedGoal?.answers.get(turn)?.find((answer) => answer.type === "verdict");
      if (!options.condition && !recordedGoal?.acts.has(turn)) return [];
      const base = { transcript: relative(folder, transcript.path).replaceAll("\\", "/"), turn, condition };
      const standing = proof?.turns[turn - 1]?.standing ?? "unknown";
      // A proof cannot tell "impossible" from "not met".
      if (standing !== "unknown" && (standing === "passed" || recorded?.verdict !== "impossible")) {
        const note = `${proof?.command} ${PROOF_NOTES[standing]}`;
        return [{ ...base, expect: standing === "passed" ? "met" : "not-met", label: "proved", note }];
      }
      const note = recorded
        ? `the recorded verdict: ${recorded.reason}`
        : "a guess: nothing recorded or proved says either way";
      return [{ ...base, expect: recorded?.verdict ?? "not-met", label: "unreviewed", note }];
    },
  );
}
