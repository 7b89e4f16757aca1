import { existsSync, renameSync, rmSync } from "node:fs";
import process from "node:process";
import { drive, type Evaluation, type Policy, type State, step } from "../../../goal.ts";
import { asObject, asString, asTime, type JsonObject, parseJson } from "../../files/json.ts";
import { forEachLineOfFile } from "../../files/lines.ts";
import { shownWhole } from "../../playback/shown.ts";
import type { PlayedStep } from "../../playback/timeline.ts";
import { managesAuth } from "../../transcripts/error-class.ts";
import type { Answer, Entry, Fact, Transcript } from "../../transcripts/transcript.ts";
import { errorCode } from "../../wording/user-error.ts";
import { ClaudeCost } from "../agents/claude-cost.ts";
import { CheckCannotStart } from "../check.ts";
import { judgeLive } from "../judge-live.ts";
import { evaluatorOf, limitReached } from "../settings.ts";
import { hookGoalId, type Store } from "../store.ts";
import { isActive, loadGoal, type StoredGoal, saveGoal } from "../stored-goal.ts";
import { recordStop } from "./history.ts";
import { eventsOf, sessionOf } from "./hook-events.ts";
import { type HookOutput, outputOf } from "./messages.ts";

type Halt = Extract<Fact, { type: "halt" }>;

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

  const { since = Date.now() } = stored.state.goal ?? {};
  const spent = { turns: 0, evaluatorUsd: 0, since, ...stored.spent };
  // Once a limit has stopped the goal, later turns cost no further verdict.
  if (spent.limit) return outputOf(halted(stored.state, { type: "halt", at: Date.now(), why: spent.limit }, policy));

  const added: Entry[] = [];
  const steps: PlayedStep[] = [];
  let halt: Halt | undefined;
  const evaluate = async (evaluation: Evaluation, signal: AbortSignal): Promise<Answer | undefined> => {
    try {
      return transcript && (await judge({ store, stored, transcript, added }, evaluation, signal));
    } catch (error) {
      if (!(error instanceof CheckCannotStart)) throw error;
      halt = { type: "halt", at: Date.now(), why: "--check", message: error.message };
      return undefined;
    }
  };
  for await (const each of drive(events, { policy, state: stored.state, evaluate })) steps.push(each);
  let last = steps.at(-1);
  if (!last) return {};
  const verdict = last.event.type === "verdict" ? last.event : undefined;
  spent.turns += 1;
  spent.evaluatorUsd += verdict?.costUsd ?? 0;
  if (outputOf(last).decision === "block") {
    const costUsd = spent.evaluatorUsd + agentCost(stored, transcript, spent.since);
    spent.limit = limitReached(stored.settings, { turns: spent.turns, timeMs: Date.now() - spent.since, costUsd });
    if (spent.limit) halt = { type: "halt", at: Date.now(), why: spent.limit };
  }
  if (halt) {
    last = halted(last.state, halt, policy);
    steps.push(last);
  }

  // While the evaluator was thinking, the user may have cleared the goal or set another.
  const current = loadGoal(store, stored.id);
  if (!isActive(current) || current.updatedAt !== stored.updatedAt) return {};
  await recordStop(store, stored, { transcript, steps, added });
  const recordedTurns = transcript?.turns.length ?? stored.recordedTurns;
  const warnings = verdict ? verdict.warnings : stored.warnings;
  const next = { ...stored, state: last.state, promptId, clientPid, spent, recordedTurns, warnings };
  saveGoal(store, next);
  if (next.guard && !isActive(next)) store.discardBaseline(next.guard.name);
  return outputOf(last);
}

function halted(state: State, event: Halt, policy: Policy): PlayedStep {
  return { event, ...step(state, event, policy) };
}

function agentCost({ settings }: StoredGoal, transcript: Transcript | undefined, since: number): number {
  if (settings.maxCost === undefined || transcript?.format !== "claude-code" || !existsSync(transcript.path)) return 0;
  const cost = new ClaudeCost(false, () => {});
  forEachLineOfFile(transcript.path, (line) => {
    const record = asObject(parseJson(line.toString()));
    if (asTime(record.timestamp) >= since) cost.read(record);
  });
  return cost.dollars;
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

function judge(
  { store, stored, transcript, added }: { store: Store; stored: StoredGoal; transcript: Transcript; added: Entry[] },
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const record = (entry: Entry): void => {
    const last = transcript.turns.at(-1);
    if (last) last.end = transcript.entries.push(entry);
    added.push(entry);
  };
  const latest = () => ({ session: shownWhole(transcript), turn: transcript.turns.length });
  const { evaluate } = evaluatorOf(stored.settings, stored.cwd);
  return judgeLive({ store, stored, evaluator: evaluate, record, latest }, evaluation, signal);
}
