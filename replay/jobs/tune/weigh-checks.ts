// All that code alone can say of a goal: which checks belong in it.

import { demandsOf } from "../../ledger/condition.ts";
import { isAuthored } from "../../ledger/ledger.ts";
import { ProofTracker } from "../../ledger/proof.ts";
import { episodesOf } from "../../playback/episodes.ts";
import { Project } from "../../project/project.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { CheckTally, checksRunIn, conditionsFor } from "../../project/usual-checks.ts";
import { Copies, marksOf } from "../../transcripts/copies.ts";
import { History, type Skipped } from "../../transcripts/history.ts";
import type { TuneOptions } from "./options.ts";
import type { Recommendation } from "./race.ts";

export interface WeighedCheck {
  command: string;
  kind: ProjectCheck["kind"];
  /** Stops after a change of code: all, those that it would have sent back, and those of them at which it had failed. */
  stops: number;
  sentBack: number;
  red: number;
  /** Stretches of work, and those in which it came to pass. */
  episodes: number;
  held: number;
  belongs: boolean;
}

const MOST_WEIGHED = 8;
/** A check that the work seldom ends with is not one that a goal is known to be able to meet. */
const LEAST_HELD = 0.5;

export async function weighChecks(
  paths: string[],
  options: TuneOptions,
): Promise<{ checks: WeighedCheck[]; recommendation: Recommendation; skipped: Skipped[] }> {
  const opened = await Project.open(options);
  const candidates = await candidatesOf(paths, opened, options);
  const project = opened.withChecks(candidates);
  const checks = candidates.map(
    ({ command, kind }): WeighedCheck => ({
      command,
      kind,
      stops: 0,
      sentBack: 0,
      red: 0,
      episodes: 0,
      held: 0,
      belongs: false,
    }),
  );
  const [history, copies] = [new History(paths, options), new Copies()];
  for await (const transcript of history.read("ledger")) {
    const ledger = project.ledgerOf(transcript);
    const copied = copies.copiedUntil(marksOf(transcript));
    const changing = new Set(ledger.changes.filter(isAuthored).map(({ turn }) => turn));
    const stops = transcript.turns.filter(
      ({ number, ending }) => ending === "stop" && changing.has(number) && number > copied,
    );
    for (const check of checks) {
      const proof = new ProofTracker(project.orAlternatives(check.command), ledger, transcript.cwd);
      const standings = stops.map(({ end }) => proof.at(end).standing);
      const episodes = episodesOf(transcript, ledger, proof).filter(({ toTurn }) => toTurn > copied);
      check.stops += stops.length;
      check.sentBack += standings.filter((each) => each !== "passed" && each !== "unknown").length;
      check.red += standings.filter((each) => each === "failed").length;
      check.episodes += episodes.length;
      check.held += episodes.filter(
        ({ toTurn }) => proof.at(transcript.turns[toTurn - 1]?.end ?? 0).standing === "passed",
      ).length;
    }
  }
  for (const check of checks) {
    const isMet = check.held > 0 && check.held >= LEAST_HELD * check.episodes;
    const isCovered = checks.some(
      ({ kind, belongs }) => belongs && (kind === check.kind || (kind === "test" && check.kind === "build")),
    );
    check.belongs = isMet && !isCovered;
  }
  return { checks, recommendation: recommendationOf(checks), skipped: history.skipped };
}

/** Those that were named, then the project's, then the history's usual ones, then its others. */
async function candidatesOf(
  paths: string[],
  project: Project,
  { conditions = [], proof }: TuneOptions,
): Promise<ProjectCheck[]> {
  const tally = new CheckTally();
  for await (const transcript of new History(paths).read("ledger"))
    tally.add(checksRunIn(transcript, project.ledgerOf(transcript), ""));
  const known: ProjectCheck[] = [
    ...(project.file.checks ?? []),
    ...tally.usual(),
    ...tally.found.filter(({ passes }) => passes > 0),
  ];
  const named = conditions
    .flatMap((each) => demandsOf(each).checks)
    .flatMap((check) => ("command" in check ? check.command : []));
  const commands = new Set([...named, ...(proof ? [proof] : []), ...known.map(({ command }) => command)]);
  return [...commands]
    .slice(0, MOST_WEIGHED)
    .map((command) => known.find((each) => each.command === command) ?? { command, kind: "test" });
}

function recommendationOf(checks: WeighedCheck[]): Recommendation {
  const chosen = checks.filter(({ belongs }) => belongs);
  if (chosen.length === 0) {
    const why = `To tell, it needs a check that the work ends with, and none passed in half of it. Name yours in goal.config.yaml, or record some runs.`;
    return { condition: null, why };
  }
  const effects = chosen.map(
    ({ command, sentBack, stops, red }) =>
      `\`${command}\` would have sent ${sentBack} of ${stops} stops back, ${red} of them red`,
  );
  const lacksTests = !chosen.some(({ kind }) => kind === "test");
  const caveat = lacksTests ? " No run of the tests passed often enough to join it." : "";
  return { condition: conditionsFor(chosen)[3], why: `${effects.join("; ")}.${caveat}` };
}
