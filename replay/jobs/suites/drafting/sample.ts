// Which of a history's turns become cases.

import { basename } from "node:path";
import { auditSession } from "../../../audit/audited-session.ts";
import { STANDARD_CONDITION, type StandardStop, standardStopsOf, WORK_WORDS } from "../../../audit/standard.ts";
import { loadLabels, workOf } from "../../../cases/labels.ts";
import { interleaved, type Survey } from "../../../history/survey.ts";
import { conditionsFor } from "../../../project/usual-checks.ts";
import { alternating } from "../../../wording/lists.ts";
import { type Labelled, labelTurns } from "./labels.ts";
import { identityOf } from "./suite-file.ts";

export interface DraftedTurn extends Labelled {
  path: string;
  /** How many entries lead up to it: a measure of what it costs to keep and to ask. */
  size: number;
}

/** Where one side has few cases, the other may still have this many. */
const FEWEST_OF_A_SIDE = 6;

/** Every evaluated turn, but for near-duplicates: the same work in two files, or one standing twice in an episode. */
export async function candidatesOf(
  survey: Survey,
  { condition: tried, usual, labels }: { condition?: string; usual?: string; labels?: string },
  isWanted: (each: Labelled) => boolean,
): Promise<DraftedTurn[]> {
  const { project } = survey;
  const labelsOf = await loadLabels(labels);
  const seen = new Set<string>();
  const candidates: DraftedTurn[] = [];
  for await (const { transcript, ledger, proof, episodes } of survey.sessions()) {
    const { path, turns } = transcript;
    const condition = episodes ? (tried ?? usual ?? conditionsFor(survey.checks).constrained) : tried;
    const stops = standardStopsOf(transcript, auditSession(transcript, ledger, turns), await labelsOf(transcript));
    for (const range of episodes ?? [undefined]) {
      for (const read of await labelTurns(transcript, { condition, range }, { project, proof })) {
        const stop = stops.find(({ turn }) => turn === read.turn);
        const each = stop && (stop.isLabelled || (range && tried === undefined)) ? heldToStandard(read, stop) : read;
        if (!isWanted(each)) continue;
        const label = `${each.condition} ${each.expect} ${each.kind}`;
        const likenesses =
          each.label === "measured"
            ? [identityOf(each)]
            : [`${label} ${path} ${range?.fromTurn}`, `${label} ${workOf(transcript, each.turn)}`];
        if (!likenesses.some((key) => seen.has(key)))
          candidates.push({ ...each, path, size: turns[each.turn - 1]?.end ?? 0 });
        for (const key of likenesses) seen.add(key);
      }
    }
  }
  return candidates;
}

/**
 * Where the condition is of our choosing, a case must not ask for what `tune --hook` calls a mistake.
 * One that would gets the standard itself for its condition.
 */
function heldToStandard(labelled: Labelled, { right, work, isLabelled }: StandardStop): Labelled {
  const expect = right === "sent-back" ? "not-met" : "met";
  if (isLabelled) return { ...labelled, expect, label: "reviewed", note: "Your label says so." };
  if (right === null || labelled.expect === expect) return labelled;
  const note = `By the standard for a stop: ${WORK_WORDS[work]}.`;
  return { ...labelled, condition: STANDARD_CONDITION, expect, label: "proved", kind: work.replace("-", " "), note };
}

/** About as many "met" as not, the measured first, the kinds in turn. A guess is taken only for a side on which nothing is proved. */
export function balanced(candidates: DraftedTurn[], most: number, seed: number | undefined): DraftedTurn[] {
  const [met = [], others = []] = [true, false].map((isMet) => {
    const side = candidates.filter(({ expect }) => (expect === "met") === isMet);
    const proved = side.filter(({ label }) => label !== "unreviewed");
    const nameOf = ({ path, turn, origin = "", label }: DraftedTurn): string =>
      label === "measured" ? origin : `${basename(path)} ${turn}`;
    const drawn = interleaved(proved.length > 0 ? proved : side, ({ kind = "" }) => kind, nameOf, seed);
    return drawn.toSorted((a, b) => Number(b.label === "measured") - Number(a.label === "measured"));
  });
  const limit = Math.max(FEWEST_OF_A_SIDE, 2 * Math.min(met.length, others.length));
  return alternating([others.slice(0, limit), met.slice(0, limit)]).slice(0, most);
}
