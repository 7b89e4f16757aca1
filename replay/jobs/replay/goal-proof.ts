// What a recorded goal can be held to where no proof was given: the checks that its own condition names.

import { demandsOf, isReached } from "../../ledger/condition.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { afterTurn, asOneStep, type ProofReading } from "../../ledger/proof.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { Proofs } from "../../playback/played-goal.ts";
import { lineOfRun, PROOF_TONES } from "../../playback/turn-view.ts";
import type { Project } from "../../project/project.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { checksRunIn, chooseChecks } from "../../project/usual-checks.ts";
import type { Kind } from "../../toolchains/toolchain.ts";
import type { Transcript } from "../../transcripts/transcript.ts";

/** The project's checks, else those that this session's runs would be given. */
export function checksFor(project: Project, transcript: Transcript): ProjectCheck[] {
  return project.file.checks ?? chooseChecks(checksRunIn(transcript, project.ledgerOf(transcript)));
}

/** A check that only failed here is still the one that a condition means by "the tests". */
export function commandOfKind(project: Project, transcript: Transcript, wanted: Kind): string | undefined {
  const isWanted = ({ kind }: ProjectCheck): boolean => kind === wanted;
  const check = checksFor(project, transcript).find(isWanted);
  return (check ?? checksRunIn(transcript, project.ledgerOf(transcript)).find(isWanted))?.command;
}

/** Goals of one session mostly share their proof, and each proof takes a reading of the whole session. */
export function goalProofs(project: Project, transcript: Transcript, withRuns?: boolean): Proofs["proofOf"] {
  const readings = new Map<string | undefined, ProofReading | undefined>();
  const commands = new Map<Kind, string | undefined>();
  const commandFor = (kind: Kind): string | undefined => {
    if (!commands.has(kind)) commands.set(kind, commandOfKind(project, transcript, kind));
    return commands.get(kind);
  };
  return ({ condition, turns, durationMs }) => {
    const { checks, bounds } = demandsOf(condition);
    // At its bound, a condition holds whatever its checks say.
    if (bounds.some((bound) => isReached(bound, turns, durationMs))) return undefined;
    const named = checks.flatMap((check) => ("command" in check ? check.command : (commandFor(check.kind) ?? [])));
    const parts = named.map((command) => project.orAlternatives(command));
    const proof = parts.length > 1 ? parts.map(asOneStep).join(" && ") : parts[0];
    if (!readings.has(proof))
      readings.set(
        proof,
        (proof ? project.withProof(proof) : project).trackerOf(transcript)?.reading(transcript, withRuns),
      );
    return readings.get(proof);
  };
}

/** Gives the view of each turn the runs on which its proof's standing rests. */
export function flagProofs({ timeline, goals, proof: ofSession }: SessionReport, ledger: Ledger): void {
  for (const { timeline: events, proof = ofSession } of [{ timeline, proof: ofSession }, ...goals]) {
    for (const event of events) {
      const reading = proof && afterTurn(proof, event.turn);
      if (event.type !== "turn" || !reading) continue;
      const { standing, edit, runs = [] } = reading;
      const turns = [...new Set(runs.map(({ turn }) => turn))];
      const when = turns.length > 0 ? `ran in turn ${turns.join(" and ")}` : "had not been run";
      event.view?.flags.push({
        words: `proof ${standing}`,
        detail: `\`${proof?.command}\` ${when}${edit ? `, and ${edit} came after` : ""}`,
        tone: PROOF_TONES[standing],
        weight: 0,
        lines: runs.map((run) => lineOfRun(ledger, run)),
      });
    }
  }
}
