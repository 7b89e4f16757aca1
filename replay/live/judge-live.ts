import type { Evaluation } from "../../goal.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { withoutColour } from "../evaluator/requests/render.ts";
import { questionFor } from "../playback/questions.ts";
import type { Shown } from "../playback/shown.ts";
import type { Answer, Entry } from "../transcripts/transcript.ts";
import { runCheck } from "./check.ts";
import type { Store } from "./store.ts";
import type { StoredGoal } from "./stored-goal.ts";
import { digestOf } from "./work-tree/disk.ts";
import { type Inspection, inspect } from "./work-tree/guard.ts";

export const CHECK_TIMEOUT_MS = 30 * 60_000;
/** What differs between two runs that ended alike: timings, clock times, addresses, temporary names, ids and seeds. */
const INCIDENTAL =
  /(?<![\d.])(?:\d+m ?)?[\d.]+ ?[mµn]?s\b|(?<!\d)\d+\.\d+|\d+:\d\d:\d\d(?:\.\d+)?|duration_ms:? [\d.]+|0x[\da-f]+|\b[\da-f]{8}[\da-f-]*|\/(?:te?mp|var\/folders)\/\S+|(?:node:|pid\W{1,2}|seed\W{1,2})\d+/g;

export interface LiveJudging {
  store: Store;
  stored: StoredGoal;
  evaluator: Evaluator;
  /** Adds to the turn that has just ended. */
  record(entry: Entry): void;
  /** The session, and the number in it of that turn. */
  latest(): { session: Shown; turn: number };
}

/** Judges the turn that has just ended: by the protected files, then by the check, and only then by a model. */
export async function judgeLive(
  judging: LiveJudging,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const inspection = inspect(judging.store, judging.stored);
  const { summary, warnings, fingerprint } = inspection;
  if (summary) judging.record({ type: "tree", at: Date.now(), text: summary });
  // The reason has a failed check's output in short, and where that is cut moves with its timings.
  let checkOutput: string | undefined;
  const record = (entry: Entry): void => {
    if (entry.type === "check" && entry.exitCode !== 0) checkOutput = entry.output;
    judging.record(entry);
  };
  const answer = await answerFor({ ...judging, record }, inspection, evaluation, signal);
  if (answer?.type !== "verdict") return answer;
  const footprint = fingerprint && digestOf(`${fingerprint}\n${gistOf(checkOutput ?? answer.reason)}`);
  return { ...answer, footprint, ...(warnings.length > 0 && { warnings }) };
}

async function answerFor(
  judging: LiveJudging,
  { objection }: Inspection,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (objection) return { type: "verdict", verdict: "not-met", reason: objection };
  const { cwd, settings } = judging.stored;
  if (settings.check) {
    const timeoutMs = settings.checkTimeoutMs ?? CHECK_TIMEOUT_MS;
    const { entry, failure } = await runCheck(settings.check, { cwd, timeoutMs, signal });
    if (signal.aborted) return undefined;
    judging.record(entry);
    if (failure) return { type: "verdict", verdict: "not-met", reason: failure };
    if (settings.isCheckEnough) return { type: "verdict", verdict: "met", reason: `\`${settings.check}\` exited 0.` };
  }
  const { session, turn } = judging.latest();
  return ask(judging.evaluator, questionFor(session, { ...evaluation, turn }), { signal });
}

/** Sorted, since runners that work in parallel print in any order. */
function gistOf(reason: string): string {
  const words =
    withoutColour(reason)
      .toLowerCase()
      .replace(INCIDENTAL, "")
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.sort().join(" ");
}
