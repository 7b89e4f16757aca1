// What the gate remembers of one session between two hook calls.

import { initialState, POLICIES, type Policy, type State, step } from "../../../goal.ts";
import { asNumber, asObject, asString, type JsonObject, parseJson } from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import { OWNER_ONLY, writeText } from "../../files/write-text.ts";
import { statsOf } from "../../project/disk.ts";
import { hookGoalId, type Store } from "../../project/store.ts";
import type { EarlierTurn } from "../../verify/review/turns.ts";
import type { TreeState } from "../../verify/tree-state.ts";
import { UserError } from "../../wording/user-error.ts";

/** The loop's rules for the gate. It gives up at the second "not met" in a row with the same files. */
export const GATE_POLICY: Policy = {
  ...POLICIES.default,
  stallAfter: 0,
  noProgressAfter: 2,
  checkInMinutes: 0,
  deferForWakeUp: false,
};
export const GATE_CONDITION = "the session's own work passes the project's checks";
/** The footprint of all rewritten tests, so that the agent is told of them only once. */
export const REWRITE_FOOTPRINT = "rewritten";

/** A checkout or worktree in which the session has been. */
export interface Workplace {
  root: string;
  /** The folder whose checks apply. */
  cwd: string;
  /** The files at the latest look. */
  seen: TreeState;
  /** The same, without the changes that are surely the session's. */
  withoutOwn: TreeState;
  /** The same, without all that may be the session's. */
  withoutPossible: TreeState;
  /** The length of HEAD's reflog at the latest look. */
  reflogLength?: number;
  /** What `glanceAt` needs, and what it gives while nothing changes. */
  watched: string[];
  glance?: string;
  earlierTurn?: EarlierTurn;
}

export interface GateState {
  version: 2;
  loop: State;
  places: Workplace[];
  /** When the files were last looked at. */
  lookedAt: number;
  /** From the latest prompt until the session and its background work came to rest. Without `to`, they have not. */
  busy: { from: number; to?: number };
  /** Background commands that have outlived a prompt, such as a dev server. Nothing waits for these. */
  services: string[];
  transcript?: string;
  isPlanning?: boolean;
  /** While the agent is sent back: what the person should look at in its work. */
  review?: string[];
  clientPid?: number;
}

export function gateIdOf(session: string): string {
  return `gate-${hookGoalId(session)}`;
}

export function gateIdsIn(store: Store): string[] {
  return store.names().flatMap((name) => /^(.+)\.gate$/.exec(name)?.[1] ?? []);
}

export function newGate(): GateState {
  const now = Date.now();
  return { version: 2, loop: initialState(), places: [], lookedAt: now, busy: { from: now, to: now }, services: [] };
}

/** Undefined if there is none, or if it is damaged: the gate then starts again. */
export function loadGate(store: Store, id: string): GateState | undefined {
  const path = store.path(id, "gate");
  const stored = asObject(parseJson(textIfAny(path) ?? ""));
  if (stored.version === 1) return fromVersion1(stored, statsOf(path)?.mtimeMs ?? 0);
  if (stored.version === 2) return stored as unknown as GateState;
  if (stored.version === undefined) return undefined;
  throw new UserError(`${path} was written by a later release. Upgrade goal.ts.`);
}

export function saveGate(store: Store, id: string, gate: GateState): void {
  writeText(store.path(id, "gate"), JSON.stringify(gate), OWNER_ONLY);
}

/** It kept the tree from before the turn, whether that turn was still open, and how often it had been sent back. */
function fromVersion1(stored: JsonObject, savedAt: number): GateState {
  const [root, state] = [asString(stored.root), { tree: asString(stored.tree) }];
  const places = [{ root, cwd: root, seen: state, withoutOwn: state, withoutPossible: state, watched: [] }];
  if (stored.isOpen !== true) return { ...newGate(), places, lookedAt: savedAt, busy: { from: savedAt, to: savedAt } };
  const { state: loop } = step(initialState(), { type: "set", at: savedAt, condition: GATE_CONDITION }, GATE_POLICY);
  const repeats = stored.hasToldOfRewrite === true ? { footprint: REWRITE_FOOTPRINT, count: 1 } : null;
  const goal = loop.goal && { ...loop.goal, evaluations: asNumber(stored.sentBack) ?? 0, repeats };
  return { ...newGate(), loop: { ...loop, goal }, places, lookedAt: 0, busy: { from: 0 } };
}

/** Whether nothing in this place waits to be checked. */
export function isSettled({ seen, withoutOwn, withoutPossible }: Workplace): boolean {
  return isSameState(withoutOwn, seen) && isSameState(withoutPossible, seen);
}

export function isSameState(one: TreeState, other: TreeState): boolean {
  return one.tree === other.tree && `${one.submodules?.toSorted() ?? ""}` === `${other.submodules?.toSorted() ?? ""}`;
}
