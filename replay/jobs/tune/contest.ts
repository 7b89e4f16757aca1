import pMap from "p-map";
import { withoutChecks } from "../../history/measured.ts";
import type { NamedPolicy } from "../../settings/policy.ts";
import { readTranscript } from "../../transcripts/read.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import { sum } from "../../wording/lists.ts";
import type { TuneOptions } from "./options.ts";
import type { Plan, Planned } from "./plan.ts";
import { Race } from "./race.ts";
import { matchRecorded, type Trying, trialsOf } from "./trial.ts";
import { harmOf } from "./truth.ts";
import { type Tried, type Tuning, tallyTrials } from "./tuning.ts";

/** Episodes are played in rounds of a fixed size, so that the result does not depend on how many run at once. */
const ROUND = 8;

export interface Contest extends Trying {
  conditions: string[];
  policy: NamedPolicy;
  concurrency: number;
}

/** Plays the candidates on one episode after another, until one has won or the sample is used up. */
export async function runContest({ sample, found }: Plan, contest: Contest, options: TuneOptions): Promise<Tuning> {
  const { conditions, policy, samples, concurrency } = contest;
  const race = new Race(conditions);
  const play = async ({ path, episode, truth, firstStop }: Planned): Promise<Tried> => {
    const recorded = await readTranscript(path);
    const transcript = truth?.source === "measured" ? withoutChecks(recorded) : recorded;
    const trials = await Promise.all(
      conditions.map((condition, index) =>
        race.dropped.has(index) ? [] : trialsOf(transcript, { condition, policy, range: episode }, truth, contest),
      ),
    );
    const matches = episode || options.skipAgreement ? [] : await matchRecorded(recorded, contest.evaluator);
    return secretsOf(transcript).masked({
      path,
      turns: transcript.turns.length,
      episode,
      truth,
      firstStop,
      trials,
      matches,
    });
  };

  const tried: Tried[] = [];
  while (tried.length < sample.length && !race.isDecided) {
    options.onProgress?.(tried.length, sample.length);
    const round = await pMap(sample.slice(tried.length, tried.length + ROUND), play, { concurrency });
    for (const each of round) race.add(harmsOf(each));
    tried.push(...round);
  }
  tried.sort((a, b) => a.path.localeCompare(b.path) || (a.episode?.fromTurn ?? 0) - (b.episode?.fromTurn ?? 0));
  const { candidates, ...tally } = tallyTrials(conditions, tried);
  return {
    policy: policy.name,
    samples,
    recommendation: race.recommendation,
    candidates: candidates.map((each, index) => ({ ...each, droppedAfter: race.dropped.get(index) })),
    ...tally,
    ...(options.episodes && { episodes: tally.episodes ?? [], episodesFound: found }),
  };
}

/** Each candidate's mean harm over its samples. */
function harmsOf({ truth, trials }: Tried): number[] {
  return trials.map((samples) => {
    const isKnown = truth !== null && samples.every(({ timing }) => timing !== "unknown");
    return isKnown ? sum(samples, ({ timing }) => harmOf(timing, truth)) / samples.length : NaN;
  });
}
