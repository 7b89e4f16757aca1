import { existsSync, renameSync, rmSync } from "node:fs";
import process from "node:process";
import { drive, type Evaluation, type State, step } from "../../../goal.ts";
import { asObject, asString, asTime, type JsonObject, parseJson } from "../../files/json.ts";
import { forEachLineOfFile } from "../../files/lines.ts";
import { shownWhole } from "../../playback/shown.ts";
import type { PlayedStep } from "../../playback/timeline.ts";
import { CheckCannotStart } from "../../project/check.ts";
import { hookGoalId, type Store } from "../../project/store.ts";
import { subagentFilesOf } from "../../transcripts/clients/claude-code.ts";
import { managesAuth } from "../../transcripts/error-class.ts";
import type { Entry, ExplainedAnswer, Fact, Transcript } from "../../transcripts/transcript.ts";
import { errorCode } from "../../wording/user-error.ts";
import { UNSEEN_COST } from "../agents/agent.ts";
import { ClaudeCost } from "../agents/claude-cost.ts";
import { isRewriteKept, judgeLive, keptMessage } from "../judge-live.ts";
import { limitReached } from "../limits.ts";
import { evaluatorOf } from "../settings.ts";
import { isActive, loadGoal, type StoredHookGoal, saveGoal } from "../stored-goal.ts";
import { claimCall } from "./claim.ts";
import { eventsOf, sessionAtStop } from "./hook-events.ts";
import { LONGEST_CHECK_MS } from "./install.ts";
import { type HookOutput, outputOf } from "./messages.ts";
import { recordStop, type Stop } from "./record-stop.ts";

/** Takes one Stop or StopFailure through the loop. Undefined if the session has no goal. */
export async function answerHook(store: Store, input: JsonObject): Promise<HookOutput | undefined> {
  const stored = goalOf(store, asString(input.session_id));
  if (!stored || !isActive(stored)) return undefined;
  if (!claimCall(store, "goal", input)) return {};
  // Once a limit has stopped the goal, later turns cost no further verdict.
  if (stored.spent?.limit) return outputOf(halt(stored, stored.state, stored.spent.limit));

  const transcript = input.hook_event_name === "StopFailure" ? undefined : await sessionAtStop(input);
  const seen = { promptId: asString(input.prompt_id), clientPid: process.env.CLAUDE_PID };
  const isPrompted = seen.promptId ? seen.promptId !== stored.promptId : input.stop_hook_active !== true;
  const events = eventsOf(input, stored.state, isPrompted, transcript);
  // S5. The host is headless whatever the session is, since a hook cannot start a turn.
  if (stored.clientPid !== undefined && stored.clientPid !== seen.clientPid) {
    events.unshift({ type: "session-start", at: transcript?.turns.at(-1)?.startedAt || Date.now(), host: "headless" });
  }
  stored.workedIn = asString(input.cwd) || stored.workedIn;
  const stop = await play(store, stored, events, transcript);
  let last = stop.steps.at(-1) as PlayedStep;
  const verdict = last.event.type === "verdict" ? last.event : undefined;
  const { spent, costUsd, reached, unpriced } = spentAfter(stored, transcript, verdict?.costUsd);
  const isKept = !isPrompted && isRewriteKept(stored.measured, verdict?.measured);
  if ((reached || isKept) && outputOf(last).decision === "block") {
    spent.limit = reached;
    stored.stoppedBy = reached ?? `${verdict?.measured}`;
    last = halt(stored, last.state, stored.stoppedBy, reached ? unpriced : keptMessage(verdict?.measured));
    stop.steps.push(last);
  }

  // While the evaluator was thinking, the user may have cleared the goal or set another.
  const current = loadGoal(store, stored.id);
  if (!isActive(current) || current.updatedAt !== stored.updatedAt) return {};
  await recordStop(store, stored, stop);
  const recordedTurns = transcript?.turns.length ?? stored.recordedTurns;
  const warnings = verdict ? verdict.warnings : stored.warnings;
  const next = {
    ...stored,
    ...seen,
    state: last.state,
    spent,
    costUsd,
    recordedTurns,
    warnings,
    measured: verdict?.measured,
  };
  saveGoal(store, next);
  if (next.guard && !isActive(next)) store.discardBase(next.guard.name);
  return outputOf(last);
}

async function play(store: Store, stored: StoredHookGoal, events: Fact[], transcript?: Transcript): Promise<Stop> {
  const { cwd, settings, state } = stored;
  const { rules } = settings.policy;
  const hostManagedAuth = rules.hostManagedAuth || managesAuth(process.env.CLAUDE_CODE_ENTRYPOINT ?? "");
  const stop: Stop = { transcript, steps: [], added: [] };
  const evaluate = (evaluation: Evaluation, signal: AbortSignal): Promise<ExplainedAnswer | undefined> | undefined => {
    if (!transcript) return undefined;
    const record = (entry: Entry): void => {
      const last = transcript.turns.at(-1);
      if (last) last.end = transcript.entries.push(entry);
      stop.added.push(entry);
    };
    const latest = () => ({ session: shownWhole(transcript), turn: transcript.turns.length });
    const evaluator = evaluatorOf(settings, cwd).evaluate;
    return judgeLive(
      { store, stored, evaluator, record, latest, deadline: Date.now() + LONGEST_CHECK_MS },
      evaluation,
      signal,
    );
  };
  try {
    for await (const each of drive(events, { policy: { ...rules, hostManagedAuth }, state, evaluate }))
      stop.steps.push(each);
  } catch (error) {
    if (!(error instanceof CheckCannotStart)) throw error;
    stop.steps.push(halt(stored, stop.steps.at(-1)?.state ?? state, "--check", error.message));
  }
  return stop;
}

function halt({ settings }: StoredHookGoal, state: State, why: string, message?: string): PlayedStep {
  const event = { type: "halt", at: Date.now(), why, message } as const;
  return { event, ...step(state, event, settings.policy.rules) };
}

/** A goal that was set for no session in particular goes to the first that stops. */
function goalOf(store: Store, session: string): StoredHookGoal | undefined {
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
  const stored = existsSync(store.path(id, "goal")) ? loadGoal(store, id) : undefined;
  return stored?.driver === "hook" ? stored : undefined;
}

// What counts toward a hook's limits. Each stop is a process of its own, so the totals are stored with the goal.

type Spent = NonNullable<StoredHookGoal["spent"]>;

/** Adds one turn, and what its verdict cost. `unpriced` says why the cost could not be counted. */
function spentAfter(
  { settings, state, spent: before }: StoredHookGoal,
  transcript: Transcript | undefined,
  verdictUsd = 0,
): { spent: Spent; costUsd: number; reached: string | undefined; unpriced: string | undefined } {
  // The loop's own clock starts again when the session is resumed.
  const { turns = 0, evaluatorUsd = 0, since = state.goal?.since ?? Date.now() } = before ?? {};
  const spent = { turns: turns + 1, evaluatorUsd: evaluatorUsd + verdictUsd, since };
  let why = transcript && transcript.format !== "claude-code" ? UNSEEN_COST : undefined;
  const agent = new ClaudeCost(false, (message) => {
    why = message;
  });
  for (const path of transcript?.format === "claude-code" ? filesOf(transcript.path) : []) {
    forEachLineOfFile(path, (line) => {
      const record = asObject(line.includes('"usage"') ? parseJson(line.toString()) : undefined);
      if (asTime(record.timestamp) >= since) agent.read(record);
    });
  }
  const costUsd = spent.evaluatorUsd + agent.dollars;
  const unpriced = why && settings.maxCost !== undefined ? `${why}, so --max-cost cannot hold` : undefined;
  const reached = limitReached(settings, { turns: spent.turns, timeMs: Date.now() - since, costUsd }, "before a turn");
  return { spent, costUsd, reached: unpriced ? "--max-cost" : reached, unpriced };
}

/** The session's own file, and those of its subagents. */
function filesOf(session: string): string[] {
  return [session, ...subagentFilesOf(session)].filter(existsSync);
}
