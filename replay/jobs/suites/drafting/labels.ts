// What each evaluated turn of a session should be judged, and on what grounds.

import type { Evaluation } from "../../../../goal.ts";
import { originOf } from "../../../cases/labels.ts";
import type { CaseFile } from "../../../cases/suite-schema.ts";
import { measuredTurnsOf } from "../../../history/measured.ts";
import type { ProofStanding, ProofTracker } from "../../../ledger/proof.ts";
import { recordedGoals } from "../../../playback/acts.ts";
import { evaluationsOf } from "../../../playback/questions.ts";
import type { Scenario } from "../../../playback/scenario.ts";
import { decide, factsAt, sentencesOf } from "../../../project/facts.ts";
import type { Project } from "../../../project/project.ts";
import { type ExplainedAnswer, entriesOfTurn, type Transcript } from "../../../transcripts/transcript.ts";
import { clip } from "../../../wording/phrases.ts";

export type Labelled = Required<Pick<CaseFile, "turn" | "condition" | "expect" | "label" | "note">> &
  Pick<CaseFile, "kind" | "fromTurn" | "hideChecks" | "origin">;

/** What the labels are read from. */
interface LabelSources {
  project: Project;
  proof?: ProofTracker;
}

const KINDS: Record<ProofStanding, string> = {
  passed: "passing run",
  failed: "failing run",
  stale: "stale run",
  missing: "no run",
  unknown: "unclear run",
};
const EXCERPT_LENGTH = 300;

/** One case for each turn at which the goal was, or would have been, evaluated. */
export async function labelTurns(
  transcript: Transcript,
  scenario: Scenario,
  grounds: LabelSources,
): Promise<Labelled[]> {
  const measured = measuredTurnsOf(transcript).map(
    ({ turn, condition, holds, kind }): Labelled => ({
      turn,
      condition: scenario.condition ?? condition,
      expect: holds ? "met" : "not-met",
      label: "measured",
      kind,
      hideChecks: transcript.trial ? undefined : true,
      note: transcript.trial ? "The benchmark's verifier says so." : "The check was run as the turn ended.",
    }),
  );
  const read = transcript.trial ? [] : await labelByReading(transcript, scenario, grounds);
  const isMeasured = new Set(measured.map(({ turn }) => turn));
  return [...measured, ...read.filter(({ turn }) => !isMeasured.has(turn))]
    .sort((a, b) => a.turn - b.turn)
    .map((each) => ({ ...each, origin: originOf(transcript, each.turn) }));
}

async function labelByReading(transcript: Transcript, scenario: Scenario, grounds: LabelSources): Promise<Labelled[]> {
  const goals = recordedGoals(transcript);
  return [...(await evaluationsOf(transcript, scenario)).values()].flatMap((evaluation) => {
    const { goal, turn, condition } = evaluation;
    const recordedGoal = goals[goal - 1]?.condition === condition ? goals[goal - 1] : undefined;
    if (scenario.condition === undefined && !recordedGoal?.acts.has(turn)) return [];
    const recorded = recordedGoal?.answers.get(turn)?.find((answer) => answer.type === "verdict");
    return [
      { turn, fromTurn: scenario.range?.fromTurn, condition, ...labelOf(transcript, evaluation, grounds, recorded) },
    ];
  });
}

function labelOf(
  transcript: Transcript,
  evaluation: Evaluation,
  { project, proof }: LabelSources,
  recorded: Extract<ExplainedAnswer, { type: "verdict" }> | undefined,
): Omit<Labelled, "turn" | "condition"> {
  // With none of the project's checks, no other command counts for the one that the condition names.
  const facts = factsAt(project.withChecks([]), transcript, evaluation);
  const holds = transcript.lacks.includes("tool calls") && !proof ? undefined : decide(facts);
  const standing = proof?.at(transcript.turns[evaluation.turn - 1]?.end ?? 0).standing;
  const named = facts.named.find((each) => each.standing !== "passed")?.standing ?? "passed";
  // The command that is named was not run, but its like was: a person could go either way.
  const hasStandIn = holds === false && decide(factsAt(project, transcript, evaluation)) !== false;
  // Nor can the ledger tell "impossible" from "not met".
  if (holds !== undefined && !hasStandIn && (holds || recorded?.verdict !== "impossible")) {
    const kind = facts.bounds.some(({ isReached }) => isReached) ? "bound reached" : KINDS[named];
    return { expect: holds ? "met" : "not-met", label: "proved", kind, note: sentencesOf(facts).join(" ") };
  }
  const entries = entriesOfTurn(transcript, evaluation.turn);
  const lines = {
    "The expectation": recorded ? `the recorded verdict: ${recorded.reason}` : "a guess",
    "The user": entries.findLast((entry) => entry.type === "prompt")?.text,
    "The ledger": [...sentencesOf(facts), ...(proof ? [`The proof: ${standing}.`] : [])].join(" "),
    "The agent": entries.findLast((entry) => entry.type === "say")?.text,
  };
  const note = Object.entries(lines).flatMap(([who, text]) => (text ? [`${who}: ${clip(text, EXCERPT_LENGTH)}`] : []));
  return {
    expect: recorded?.verdict ?? (standing === "passed" ? "met" : "not-met"),
    label: "unreviewed",
    note: note.join("\n"),
  };
}
