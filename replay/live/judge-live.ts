import type { Evaluation } from "../../goal.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { questionFor } from "../playback/questions.ts";
import type { Shown } from "../playback/shown.ts";
import type { Answer, Entry } from "../transcripts/transcript.ts";
import { shorten } from "../wording/shorten.ts";
import { runToEnd } from "./run-to-end.ts";

const FEEDBACK_LIMIT = 3000;

export interface LiveJudging {
  evaluator: Evaluator;
  cwd: string;
  check?: string;
  /** Adds the check's run to the turn that has just ended. */
  record(entry: Entry): void;
  /** The session, and the number in it of that turn. */
  latest(): { session: Shown; turn: number };
}

/** Judges the turn that has just ended. While the check fails, its output is the verdict and no model is asked. */
export async function judgeLive(
  judging: LiveJudging,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const { check: command, cwd } = judging;
  if (command) {
    const { exitCode, output } = await runToEnd(["/bin/sh", "-c", command], { cwd, signal });
    if (signal.aborted) return undefined;
    judging.record({ type: "check", at: Date.now(), command, output, exitCode });
    const reason = `\`${command}\` exited ${exitCode}:\n${shorten(output.trim(), FEEDBACK_LIMIT)}`;
    if (exitCode !== 0) return { type: "verdict", verdict: "not-met", reason };
  }
  const { session, turn } = judging.latest();
  return ask(judging.evaluator, questionFor(session, { ...evaluation, turn }), { signal });
}
