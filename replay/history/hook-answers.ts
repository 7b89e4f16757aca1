import { announceHook } from "../evaluator/hooks/hook-evaluator.ts";
import { type StopAnswer, stopAnswerOf } from "../evaluator/hooks/hook-record.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { shownWithoutGoals } from "../playback/shown.ts";
import { History, requireFiles } from "../transcripts/history.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import { stopsIn, type Transcript } from "../transcripts/transcript.ts";
import type { Listener } from "../wording/listener.ts";
import { clip } from "../wording/phrases.ts";

const REASON_LENGTH = 400;

export interface Judged {
  answer: StopAnswer;
  reason: string;
}

/** What a hook says at each stop of a session, from the turn `first` on. */
export async function askAtStops(hook: Evaluator, transcript: Transcript, first = 1): Promise<Map<number, Judged>> {
  const session = shownWithoutGoals(transcript);
  const answers = new Map<number, Judged>();
  for (const { number: turn } of transcript.turns.filter(
    ({ number, ending }) => ending === "stop" && number >= first,
  )) {
    const said = await ask(hook, { condition: "", session, turn, goalTurn: 1, elapsedMs: 0 });
    const reason =
      said?.type === "verdict" ? said.reason : secretsOf(transcript).mask(said?.message ?? "it was not asked");
    answers.set(turn, { answer: stopAnswerOf(said), reason: clip(reason, REASON_LENGTH) });
  }
  return answers;
}

export async function announceOnHistory(hook: string, { files }: History, options: Listener): Promise<void> {
  requireFiles(files);
  let stops = 0;
  for await (const session of new History(files, {}, files.length > 1).read("outline")) stops += stopsIn(session);
  announceHook(hook, stops, options);
}
