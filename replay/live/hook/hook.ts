import { existsSync, renameSync, rmSync } from "node:fs";
import process from "node:process";
import { type Decision, drive, type Evaluation } from "../../../goal.ts";
import { asString, type JsonObject } from "../../files/json.ts";
import { evidenceProblem } from "../../playback/findings.ts";
import { shownWhole } from "../../playback/shown.ts";
import type { PlayedStep } from "../../playback/timeline.ts";
import { managesAuth } from "../../transcripts/error-class.ts";
import type { Answer, Entry, Transcript } from "../../transcripts/transcript.ts";
import { clearedByError, clip, count } from "../../wording/phrases.ts";
import { errorCode } from "../../wording/user-error.ts";
import { judgeLive } from "../judge-live.ts";
import { promptFor } from "../prompts.ts";
import { hookGoalId, type Store } from "../store.ts";
import { isActive, loadGoal, type StoredGoal, saveGoal } from "../stored-goal.ts";
import { eventsOf, sessionOf } from "./hook-events.ts";

/** What Claude Code reads from a Stop hook. */
export interface HookOutput {
  decision?: "block";
  reason?: string;
  systemMessage?: string;
}

/** Takes one Stop or StopFailure through the loop. */
export async function answerHook(store: Store, input: JsonObject): Promise<HookOutput> {
  const stored = goalOf(store, asString(input.session_id));
  if (!stored || !isActive(stored)) return {};
  const transcript = input.hook_event_name === "StopFailure" ? undefined : await sessionOf(input);
  const promptId = asString(input.prompt_id);
  const isPrompted = promptId ? promptId !== stored.promptId : input.stop_hook_active !== true;
  const events = eventsOf(input, stored.state, isPrompted, transcript);
  // S5. The host is headless whatever the session is, since a hook cannot start a turn.
  const { CLAUDE_PID: clientPid, CLAUDE_CODE_ENTRYPOINT: entrypoint = "" } = process.env;
  const isResumed = stored.clientPid !== undefined && stored.clientPid !== clientPid;
  if (isResumed)
    events.unshift({ type: "session-start", at: transcript?.turns.at(-1)?.startedAt || Date.now(), host: "headless" });
  const { rules } = stored.settings.policy;
  const policy = { ...rules, hostManagedAuth: rules.hostManagedAuth || managesAuth(entrypoint) };

  const steps: PlayedStep[] = [];
  const evaluate = (evaluation: Evaluation, signal: AbortSignal): Promise<Answer | undefined> | undefined =>
    transcript && judge(stored, transcript, evaluation, signal);
  for await (const step of drive(events, { policy, state: stored.state, evaluate })) steps.push(step);
  const last = steps.at(-1);
  // While the evaluator was thinking, the user may have cleared the goal or set another.
  const current = loadGoal(store, stored.id);
  if (!last || !isActive(current) || current.updatedAt !== stored.updatedAt) return {};
  saveGoal(store, { ...stored, state: last.state, promptId, clientPid });
  return outputOf(last);
}

/** A goal that was set for no session in particular goes to the first that stops. */
function goalOf(store: Store, session: string): StoredGoal | undefined {
  const [id, next] = [hookGoalId(session), hookGoalId(undefined)];
  if (existsSync(store.path(next, "goal")) && isActive(loadGoal(store, next))) {
    try {
      renameSync(store.path(next, "goal"), store.path(id, "goal"));
      rmSync(store.path(id, "clear"), { force: true });
      saveGoal(store, { ...loadGoal(store, id), id, session });
    } catch (error) {
      // Another session took it first.
      if (errorCode(error) !== "ENOENT") throw error;
    }
  }
  return existsSync(store.path(id, "goal")) ? loadGoal(store, id) : undefined;
}

async function judge(
  { settings, cwd }: StoredGoal,
  transcript: Transcript,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const { evaluatorOf } = await import("../settings.ts");
  const record = (entry: Entry): void => {
    const last = transcript.turns.at(-1);
    if (last) last.end = transcript.entries.push(entry);
  };
  const latest = () => ({ session: shownWhole(transcript), turn: transcript.turns.length });
  return judgeLive(
    { evaluator: evaluatorOf(settings, cwd).evaluate, cwd, check: settings.check, record, latest },
    evaluation,
    signal,
  );
}

function outputOf(step: PlayedStep): HookOutput {
  const condition = step.state.goal?.condition ?? "";
  const reason = step.decisions.map((decision) => promptFor(decision, condition)).find(Boolean);
  if (reason) return { decision: "block", reason };
  const message = step.decisions.map((decision) => messageFor(decision, step)).find(Boolean);
  return message ? { systemMessage: message } : {};
}

function messageFor(decision: Decision, { event, state }: PlayedStep): string | undefined {
  const reason = clip(state.goal?.reason ?? "", 300);
  switch (decision.type) {
    case "defer":
      return `Goal: waiting for ${decision.tasks.length > 0 ? count(decision.tasks.length, "background task") : "a wake-up"}.`;
    case "pause": {
      const why =
        "message" in event
          ? `the evaluator gave no verdict (${event.error}: ${event.message})`
          : `the agent has stopped using tools. Last reason: ${reason}`;
      return event.type === "agent-error"
        ? undefined
        : `Goal paused, and still set: ${why}. Send a message to continue.`;
    }
    case "end": {
      if (decision.cause) return clearedByError(decision.cause, "goal.ts hook set");
      const doubt = event.type === "verdict" && event.verdict === "met" && evidenceProblem(event);
      return `Goal ${decision.outcome}: ${reason}${doubt ? ` (${doubt})` : ""}`;
    }
    default:
      return undefined;
  }
}
