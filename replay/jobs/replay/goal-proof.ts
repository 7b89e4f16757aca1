// What a recorded goal can be held to where no proof was given: the checks that its own condition names.

import { demandsOf, isReached } from "../../ledger/condition.ts";
import { asOneStep, type ProofReading } from "../../ledger/proof.ts";
import type { Proofs } from "../../playback/played-goal.ts";
import type { Project } from "../../project/project.ts";
import { CheckTally, checksRunIn } from "../../project/usual-checks.ts";
import type { Transcript } from "../../transcripts/transcript.ts";

/** The project's checks, else those that this session finished its work with. */
export function checksFor(project: Project, transcript: Transcript): { kind?: string; command: string }[] {
  if (project.file.checks) return project.file.checks;
  const found = checksRunIn(transcript, project.ledgerOf(transcript));
  // A check that only failed here is still the one that was meant.
  return new CheckTally().add(found.map((check) => ({ ...check, failures: 0 }))).usual();
}

/** Goals of one session mostly share their proof, and each proof takes a reading of the whole session. */
export function goalProofs(project: Project, transcript: Transcript): Proofs["proofOf"] {
  const readings = new Map<string | undefined, ProofReading | undefined>();
  let usual: ReturnType<typeof checksFor> | undefined;
  const commandFor = (wanted: string): string | undefined => {
    usual ??= checksFor(project, transcript);
    return usual.find(({ kind }) => kind === wanted)?.command;
  };
  return ({ condition, turns, durationMs }) => {
    const { checks, bounds } = demandsOf(condition);
    // At its bound, a condition holds whatever its checks say.
    if (bounds.some((bound) => isReached(bound, turns, durationMs))) return undefined;
    const commands = checks.flatMap((check) => ("command" in check ? check.command : (commandFor(check.kind) ?? [])));
    const parts = commands.map((command) => project.orAlternatives(command));
    const proof = parts.length > 1 ? parts.map(asOneStep).join(" && ") : parts[0];
    if (!readings.has(proof))
      readings.set(proof, (proof ? project.withProof(proof) : project).trackerOf(transcript)?.reading(transcript));
    return readings.get(proof);
  };
}
