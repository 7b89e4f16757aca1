// The standing gate: it holds a session's own changes to the project's checks, with no goal and no model.
//
// Each hook call looks at the files and sorts what has changed by who changed it. `step` then decides, as for a goal,
// whether to wait, to check, to send the agent back or to give up. Most turns change nothing, so whatever a change
// needs is loaded only when there is one.

import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { type Decision, type GoalEvent, step } from "../../../goal.ts";
import { asString, type JsonObject } from "../../files/json.ts";
import { glanceAt } from "../../project/glance.ts";
import { findProjectFile } from "../../project/identity.ts";
import { LOOP_SIGNATURE } from "../../transcripts/transcript.ts";
import { count, withoutEscapes } from "../../wording/phrases.ts";
import { claimCall } from "../hook/claim.ts";
import { backgroundTasksOf, isFromPerson, PROMPT_EVENT } from "../hook/input.ts";
import type { HookOutput } from "../hook/messages.ts";
import type { GateVerdict } from "./finding.ts";
import { type GateSession, locateSession } from "./session.ts";
import { GATE_CONDITION, GATE_POLICY, isSettled, saveGate, type Workplace } from "./state.ts";

const MAX_SEND_BACKS = 3;
const HOW_TO_SWITCH_OFF = "To switch the gate off for yourself, set GOAL_TS_GATE=off.";
const MAY_STAY =
  "If this is intended, such as a failing test that the user asked for or a deliberate change of the tests, " +
  "it may stay: say why, change nothing more, and the turn will end.";

/** Takes one UserPromptSubmit, Stop or StopFailure. */
export async function answerGate(input: JsonObject, cwd: string): Promise<HookOutput> {
  const event = asString(input.hook_event_name);
  if (![PROMPT_EVENT, "Stop", "StopFailure"].includes(event)) return {};
  const session = locateSession(input, cwd);
  const { store, id, gate, root } = session;
  // A folder that can name no check, such as a home, is not even looked at.
  if (gate.places.length === 0 && !findProjectFile(cwd) && !existsSync(join(root, ".git"))) return {};
  if (!claimCall(store, "gate", input)) return {};

  gate.transcript = asString(input.transcript_path) || undefined;
  gate.clientPid = Number(process.env.CLAUDE_PID) || undefined;
  // A first Stop, with no prompt seen, ends a turn that may have begun at any time.
  if (event !== PROMPT_EVENT && gate.places.length === 0) Object.assign(gate, { lookedAt: 0, busy: { from: 0 } });
  if (event !== PROMPT_EVENT) gate.busy.to = undefined;
  const hasChanged = await look(session, input);

  let output: HookOutput = {};
  if (event === PROMPT_EVENT) hearPrompt(session, input);
  else if (event === "Stop") output = await hearStop(session, input, hasChanged);
  else hearFailure(session, input);
  saveGate(store, id, gate);
  return output;
}

/** Brings every place up to date. Returns whether the session may have changed anything since the latest look. */
async function look(session: GateSession, input: JsonObject): Promise<boolean> {
  const { gate, snapshotsFolder, root, cwd } = session;
  const lookedAt = Date.now();
  gate.places = gate.places.filter((place) => existsSync(place.root));
  const here = gate.places.find((place) => place.root === root);
  if (here && (input.hook_event_name === PROMPT_EVENT || findProjectFile(cwd))) here.cwd = cwd;
  const isUnchanged = (place: Workplace): boolean =>
    place.glance !== undefined && place.glance === glanceAt(place.root, snapshotsFolder, place.watched);
  const stale = gate.places.filter((place) => !isUnchanged(place));

  let hasChanged = false;
  if (!here || stale.length > 0) {
    const { enterPlace, followChanges } = await import("./places.ts");
    const entered = here ? [] : [await enterPlace(session, input)];
    gate.places.push(...entered);
    for (const place of [...stale, ...entered.filter(({ glance }) => glance === undefined)]) {
      hasChanged = (await followChanges(session, place, input)) || hasChanged;
    }
  }
  gate.lookedAt = lookedAt;
  return hasChanged;
}

function hearPrompt(session: GateSession, input: JsonObject): void {
  const { gate } = session;
  const at = Date.now();
  if (isFromPerson(input)) {
    gate.services = [...gate.services, ...gate.loop.tasks.filter(({ kind }) => kind === "shell").map(({ id }) => id)];
    for (const id of gate.services) feed(session, { type: "task-end", at, id });
    // Each of the person's prompts gets a goal of its own, at its first Stop.
    feed(session, { type: "clear", at });
  }
  gate.isPlanning = input.permission_mode === "plan";
  gate.busy = { from: gate.busy.to === undefined && !isFromPerson(input) ? gate.busy.from : at };
}

/** The work stays unchecked, and is checked when the session next stops. */
function hearFailure(session: GateSession, input: JsonObject): void {
  if (session.gate.loop.tasks.length + backgroundTasksOf(input).length === 0) session.gate.busy.to = Date.now();
}

async function hearStop(session: GateSession, input: JsonObject, hasChanged: boolean): Promise<HookOutput> {
  const { gate } = session;
  const at = Date.now();
  const running = backgroundTasksOf(input);
  gate.services = gate.services.filter((id) => running.some((task) => task.id === id));
  if (!gate.loop.goal || gate.loop.goal.phase.is === "ended")
    feed(session, { type: "set", at, condition: GATE_CONDITION });
  for (const { id } of gate.loop.tasks) feed(session, { type: "task-end", at, id });
  for (const task of running) if (!gate.services.includes(task.id)) feed(session, { type: "task-start", at, task });
  feed(session, { type: "turn-start", at });
  const [decision] = feed(session, { type: "turn-end", at, usedTools: hasChanged });
  if (decision?.type !== "evaluate") {
    if (gate.places.every(isSettled)) return {};
    const awaited = count(gate.loop.tasks.length, "background task");
    return toPerson(`has not checked this work yet: it waits for ${awaited}, or for your next prompt's turn.`);
  }

  const { finding, review } = await verdictOn(session, hasChanged);
  const { goal, turn, goalTurn } = decision;
  const own = finding?.isOwn ? finding : undefined;
  const answer = { verdict: own ? "not-met" : "met", reason: own?.summary ?? "", footprint: own?.footprint } as const;
  const [outcome] = feed(session, { type: "verdict", at, goal, turn, ...answer });
  const sendsBack = own && outcome?.type === "continue" && goalTurn <= MAX_SEND_BACKS;
  gate.review = sendsBack ? review : undefined;
  if (sendsBack) {
    return {
      decision: "block",
      reason: `${LOOP_SIGNATURE} This project holds each turn to its checks. ${own.feedback}\n${MAY_STAY}`,
      ...toPerson("sent the agent back: its work does not pass the project's checks."),
    };
  }
  await settle(session);
  const toLookAt = review.length > 0 ? `\nTo look at:\n${review.map((line) => `  ${line}\n`).join("")}` : " ";
  if (finding) return toPerson(`let this turn end, but ${finding.summary}`, toLookAt);
  return review.length > 0 ? toPerson("found no fault in this turn's work.", toLookAt) : {};
}

async function verdictOn(session: GateSession, hasChanged: boolean): Promise<GateVerdict> {
  const { places, loop, review = [] } = session.gate;
  if (places.every(isSettled)) return { review: [] };
  // An agent that was sent back and has changed nothing gets the same verdict, with no run of the checks.
  const { reason, repeats } = loop.goal ?? {};
  if (!hasChanged && reason && repeats) {
    return { finding: { isOwn: true, summary: reason, feedback: reason, footprint: repeats.footprint }, review };
  }
  return (await import("./finding.ts")).judgeSession(session);
}

/** The turn ends, and the files as they are now become the base of the next. */
async function settle(session: GateSession): Promise<void> {
  const { gate, root } = session;
  feed(session, { type: "clear", at: Date.now() });
  gate.busy.to = Date.now();
  if (gate.places.length === 1 && gate.places.every(isSettled)) return;
  gate.places = gate.places
    .filter((place) => place.root === root)
    .map(({ earlierTurn, ...place }) => ({
      ...place,
      withoutOwn: place.seen,
      withoutPossible: place.seen,
      // The person has now been told of its items.
      earlierTurn: earlierTurn?.failed.length ? { ...earlierTurn, items: [] } : undefined,
    }));
  (await import("./places.ts")).pruneSnapshots(session);
}

function feed({ gate }: GateSession, event: GoalEvent): Decision[] {
  const { state, decisions } = step(gate.loop, event, GATE_POLICY);
  gate.loop = state;
  return decisions;
}

function toPerson(words: string, more = " "): HookOutput {
  return { systemMessage: `goal.ts ${words}${withoutEscapes(more)}${HOW_TO_SWITCH_OFF}` };
}
