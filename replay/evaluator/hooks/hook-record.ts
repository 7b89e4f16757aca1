// What a hook answered in a replay, and whether that agrees with what it did in the real client.

import type { Verdict } from "../../../goal.ts";
import { lastWorkOf } from "../../transcripts/clients/claude-code/session-file.ts";
import type { ExplainedAnswer, Session } from "../../transcripts/transcript.ts";
import type { Rate } from "../../wording/statistics.ts";
import type { HookFile } from "./stop-hooks.ts";
import { wordsOfHook } from "./stop-hooks.ts";

/** How the replay went, whether or not the hook was right. */
export interface HookRecord {
  /** At how many of the stops where a session recorded this hook's decision the replay gave the same. */
  recordedAgreement: Rate | null;
  /** Set if it gave this answer at every one of several stops. */
  onlyAnswer: StopAnswer | null;
}

/** `error`: the hook crashed, timed out or could not be asked. The client then lets the turn end. */
export type StopAnswer = "sent-back" | "let-through" | "error";

export function stopAnswerOf(answer: ExplainedAnswer | undefined): StopAnswer {
  return answer?.type === "verdict" ? stopAnswerFor(answer.verdict) : "error";
}

/** Only "not met" sends the agent back. */
export function stopAnswerFor(verdict: Verdict): Exclude<StopAnswer, "error"> {
  return verdict === "not-met" ? "sent-back" : "let-through";
}

/** Whether these hooks sent the agent back in the real client. Undefined unless the session shows that they ran, and how. */
export function recordedBlockOf({ hooks, script }: HookFile, session: Session, turn: number): boolean | undefined {
  const work = lastWorkOf(session, turn);
  const recorded = work && session.stopHooks?.get(work);
  if (!recorded) return undefined;
  const names = hooks.flatMap((hook) =>
    hook.type === "prompt" ? hook.prompt : [wordsOfHook(hook).join(" "), hook.statusMessage],
  );
  const isOurs = (ran: string): boolean =>
    names.includes(ran) || (script !== undefined && ran.split(/[\s/"']/).includes(script));
  const ours = recorded.ran.filter(isOurs);
  const areAllOurs = ours.length === recorded.ran.length;
  if (ours.length < hooks.length) return undefined;
  if (recorded.wasEnded) return areAllOurs ? false : undefined;
  if (recorded.blocked.some(isOurs)) return true;
  return recorded.hasUnnamed && !areAllOurs ? undefined : recorded.hasUnnamed;
}
