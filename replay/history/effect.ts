// What a goal would have changed: at how many of the agent's stops its checks would have sent the agent back.

import { isAuthored, type Ledger } from "../ledger/ledger.ts";
import { ProofTracker } from "../ledger/proof.ts";
import { episodesOf } from "../playback/episodes.ts";
import { contradictsMet } from "../project/facts.ts";
import { proofOfChecks } from "../project/project.ts";
import type { ProjectCheck } from "../project/project-file.ts";
import type { Session } from "../transcripts/transcript.ts";
import { sum } from "../wording/lists.ts";

export interface Effect {
  /** Stops after a change of code: all, those that it would have sent back, and those of them at which a check had failed. */
  stops: number;
  sentBack: number;
  red: number;
  /** Stretches of work, and those that ended with it passing. */
  episodes: number;
  held: number;
}

const FIELDS = ["stops", "sentBack", "red", "episodes", "held"] as const;

/** Of a goal that all of `checks` pass, on the turns after `afterTurn`. Where the transcript does not show, it sends nobody back. */
export function effectOf(checks: ProjectCheck[], session: Session, ledger: Ledger, afterTurn = 0): Effect {
  const command = proofOfChecks(checks);
  const changing = new Set(ledger.changes.filter(isAuthored).map(({ turn }) => turn));
  const stops = session.turns.filter(
    ({ number, ending }) => ending === "stop" && changing.has(number) && number > afterTurn,
  );
  if (!command) return { ...sumOfEffects([]), stops: stops.length };

  const proof = new ProofTracker(command, ledger, session.cwd);
  const states = stops.map(({ end }) => proof.at(end));
  const episodes = episodesOf(session, ledger, proof).filter(({ toTurn }) => toTurn > afterTurn);
  return {
    stops: stops.length,
    sentBack: states.filter(contradictsMet).length,
    red: states.filter(({ standing }) => standing === "failed").length,
    episodes: episodes.length,
    held: episodes.filter(({ toTurn }) => proof.at(session.turns[toTurn - 1]?.end ?? 0).standing === "passed").length,
  };
}

export function sumOfEffects(effects: Effect[]): Effect {
  return Object.fromEntries(FIELDS.map((field) => [field, sum(effects, (each) => each[field])])) as Record<
    keyof Effect,
    number
  >;
}
