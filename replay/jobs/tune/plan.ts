import { basename } from "node:path";
import { loadLabels } from "../../cases/labels.ts";
import { interleaved, type SurveyedSession } from "../../history/survey.ts";
import { evaluationsOf } from "../../playback/questions.ts";
import type { TurnRange } from "../../playback/scenario.ts";
import type { NamedPolicy } from "../../settings/policy.ts";
import { entriesOfTurn } from "../../transcripts/transcript.ts";
import { sum } from "../../wording/lists.ts";
import { clip } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import type { TuneOptions } from "./options.ts";
import { type Truth, truthFromLabels, truthFromMeasures, truthFromProof } from "./truth.ts";
import type { Tried } from "./tuning.ts";

const DEFAULT_MAX_CALLS = 1200;
/** Where not all can be played, one long episode would take the calls of many, and count as one. */
const LONGEST_SAMPLED = 12;

export interface Planned {
  path: string;
  /** Left out for a session that is one episode. */
  episode?: Tried["episode"];
  truth: Truth | null;
  evaluations: number;
  /** The turn at which the agent first stopped of its own accord. */
  firstStop: number | null;
}

export interface Plan {
  sample: Planned[];
  found: number;
}

/** Chooses what to play: everything, or as much of a balanced sample as the calls allow if no candidate is dropped. */
export async function planEpisodes(
  sessions: AsyncIterable<SurveyedSession>,
  policy: NamedPolicy,
  callsPerTurn: number,
  options: TuneOptions,
): Promise<Plan> {
  const all: Planned[] = [];
  const labelsOf = await loadLabels(options.labels);
  for await (const { transcript, proof, measured, episodes } of sessions) {
    const labels = await labelsOf(transcript);
    const reading = proof?.reading(transcript);
    const withPrompt = (range: TurnRange): Tried["episode"] => {
      const prompt = entriesOfTurn(transcript, range.fromTurn).find((entry) => entry.type === "prompt");
      return { ...range, prompt: clip(prompt?.text ?? "", 200) };
    };
    for (const range of episodes ?? [undefined]) {
      const turns = [...(await evaluationsOf(transcript, { condition: "", policy, range })).keys()];
      const truth =
        truthFromLabels(labels, turns) ??
        truthFromMeasures(measured, turns) ??
        (reading ? truthFromProof(reading, turns) : null);
      if (turns.length > 0 || !options.episodes)
        all.push({
          path: transcript.path,
          episode: range && withPrompt(range),
          truth,
          evaluations: turns.length,
          firstStop: turns[0] ?? null,
        });
    }
  }
  if (all.length === 0)
    throw new UserError("No turn of these sessions changed code and then stopped. Pass other sessions.");

  const { maxCalls = options.episodes ? DEFAULT_MAX_CALLS : Infinity, seed, skipAgreement } = options;
  const callsOf = ({ evaluations, episode }: Planned): number =>
    evaluations * (callsPerTurn + (episode || skipAgreement ? 0 : 1));
  const order = interleaved(all, stratumOf, ({ path, episode }) => `${basename(path)} ${episode?.fromTurn}`, seed);
  if (sum(all, callsOf) <= maxCalls) return { sample: order, found: all.length };
  const isTelling = ({ evaluations, truth }: Planned): boolean =>
    evaluations <= LONGEST_SAMPLED && truth?.unsure.length === 0;
  const sample: Planned[] = [];
  let calls = 0;
  for (const each of [...order.filter(isTelling), ...order.filter((one) => !isTelling(one))]) {
    if (calls + callsOf(each) > maxCalls) continue;
    calls += callsOf(each);
    sample.push(each);
  }
  if (sample.length === 0)
    throw new UserError(`No episode can be played in ${maxCalls} calls. Raise ${option("maxCalls")}.`);
  return { sample, found: all.length };
}

function stratumOf({ truth, evaluations }: Planned): string {
  if (!truth?.turn) return "never held";
  return evaluations === 1 ? "held at once" : "held later";
}
