// Keeps the snapshots of each checkout that a session works in, and moves its base past what others have changed.

import { rmSync } from "node:fs";
import type { JsonObject } from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import { statsOf } from "../../project/disk.ts";
import { ignoredAmong, isAncestor, tryGit } from "../../project/git.ts";
import { glanceAt } from "../../project/glance.ts";
import { findProjectFile } from "../../project/identity.ts";
import { isAliveSince } from "../../project/lock.ts";
import { type FileChange, Snapshots } from "../../project/snapshots.ts";
import type { Store } from "../../project/store.ts";
import { changesBetween, type TreeState, takeState, withFilesOf } from "../../verify/tree-state.ts";
import { watchingOf } from "../../verify/watching.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { PROMPT_EVENT } from "../hook/input.ts";
import type { Owner } from "./ownership.ts";
import type { GateSession } from "./session.ts";
import { gateIdsIn, isSettled, loadGate, saveGate, type Workplace } from "./state.ts";

const KEPT_MS = 7 * 86_400_000;

/** At a prompt, all that is there is the base. At a stop, the work began where the session's worktree branched off. */
export async function enterPlace(session: GateSession, input: JsonObject): Promise<Workplace> {
  const { store, gate, root, cwd } = session;
  if (gate.places.length === 0) forgetEndedSessions(store);
  const previous = gate.places.at(-1)?.root;
  const left = (previous && tryGit(previous, "rev-parse", "HEAD")) ?? "HEAD";
  const fork = input.hook_event_name === PROMPT_EVENT ? undefined : tryGit(root, "merge-base", "HEAD", left);
  const { state, ...look } = await lookAt(session, { root, cwd });
  // A commit lacks the ignored files, so those stay as they are.
  const seen = fork ? asCommitted(snapshotsOf(session, root), state, fork) : state;
  return { root, cwd, seen, withoutOwn: seen, withoutPossible: seen, ...look, ...(fork && { glance: undefined }) };
}

function asCommitted(snapshots: Snapshots, state: TreeState, commit: string): TreeState {
  const changes = snapshots.changes(commit, state.tree);
  const ignored = new Set(
    ignoredAmong(
      snapshots.root,
      changes.map(({ path }) => path),
    ),
  );
  return withFilesOf(
    snapshots,
    state,
    { tree: commit },
    changes.filter(({ path }) => !ignored.has(path)),
  );
}

/** Returns whether any of the changes may be the session's. Without `input`, the session was not at work. */
export async function followChanges(session: GateSession, place: Workplace, input?: JsonObject): Promise<boolean> {
  const snapshots = snapshotsOf(session, place.root);
  const { state, ...look } = await lookAt(session, place);
  const changes = changesBetween(snapshots, place.seen, state);
  const isResting = !input || session.gate.busy.to !== undefined;
  const owners = new Map<FileChange, Owner>();
  if (changes.length > 0 && !isResting) {
    const ownerOf = await (await import("./ownership.ts")).ownershipIn(session, place, snapshots, input);
    for (const change of changes) owners.set(change, ownerOf(change));
    followCommits(session, place, snapshots, owners);
  }

  const pending = new Set(changesBetween(snapshots, place.withoutPossible, place.seen).map(({ path }) => path));
  const notOwn = changes.filter((change) => owners.get(change) !== "own");
  // Where somebody has edited over the session's unchecked work, that work may still be what fails.
  const foreign = notOwn.filter((change) => owners.get(change) !== "unknown" && !pending.has(change.path));
  const isAllForeign = foreign.length === changes.length && isSettled(place);
  place.withoutOwn = isAllForeign ? state : withFilesOf(snapshots, place.withoutOwn, state, notOwn);
  place.withoutPossible = isAllForeign ? state : withFilesOf(snapshots, place.withoutPossible, state, foreign);
  Object.assign(place, look, { seen: state });
  if (changes.length > 0) pruneSnapshots(session);
  return foreign.length < changes.length;
}

/** A file that a pull, merge or checkout has brought is nobody's work here, and the base takes it as it came. */
function followCommits(
  { gate }: GateSession,
  place: Workplace,
  snapshots: Snapshots,
  owners: Map<FileChange, Owner>,
): void {
  const changes = new Map([...owners.keys()].map((change) => [change.path, change]));
  for (const { from, to, holdsLocalWork } of commitsFromElsewhere(place, gate.lookedAt)) {
    const brought = snapshots.changes(from, to).filter(({ path }) => changes.has(path));
    const base = snapshots.files(place.withoutPossible.tree);
    // The file may also hold work of this session's: committed before a rebase, or merged in from a subagent's branch.
    const pure = brought.filter(({ path, was, action }) => {
      return !holdsLocalWork && base.get(path) === (action === "create" ? undefined : was);
    });
    place.withoutOwn = withFilesOf(snapshots, place.withoutOwn, { tree: to }, brought);
    place.withoutPossible = withFilesOf(snapshots, place.withoutPossible, { tree: to }, pure);
    for (const each of brought) {
      const change = changes.get(each.path) as FileChange;
      // So the base without the session's own work gets the file, even if the session's command made the move.
      if (change.blob === each.blob) owners.set(change, "unknown");
    }
  }
}

async function lookAt(
  session: GateSession,
  { root, cwd }: Pick<Workplace, "root" | "cwd">,
): Promise<{ state: TreeState } & Pick<Workplace, "watched" | "glance" | "reflogLength">> {
  const snapshots = snapshotsOf(session, root);
  const others = gateIdsIn(session.store).filter((id) => id !== session.id);
  for (const id of others) snapshots.shareWith(session.store.path(id, "base"));
  const reflogLength = reflogLengthOf(root);
  const state = takeState(snapshots, watchingOf(await protectedIn(root, cwd)));
  const watched = snapshots.searched;
  return { state, watched, reflogLength, glance: glanceAt(root, session.snapshotsFolder, watched) };
}

/** A protected file may be one that git ignores. Most projects protect none, and are spared the loading of a parser. */
async function protectedIn(root: string, cwd: string): Promise<string[]> {
  const path = findProjectFile(cwd);
  if (!path || !/protect\W*:(?!\s*\[\])/.test(textIfAny(path) ?? "")) return [];
  return (await import("../../project/project-file.ts")).protectedFrom(root, cwd);
}

export function snapshotsOf({ snapshotsFolder }: GateSession, root: string): Snapshots {
  return new Snapshots(root, snapshotsFolder);
}

/** Deletes every stored version of a file that no place needs any longer. */
export function pruneSnapshots(session: GateSession): void {
  const { places } = session.gate;
  const states = places.flatMap(({ seen, withoutOwn, withoutPossible }) => [seen, withoutOwn, withoutPossible]);
  const blobs = states.flatMap(({ submodules = [] }) => submodules.map(([, blob]) => blob));
  snapshotsOf(session, session.root).prune(
    [...states, ...places.flatMap(({ earlierTurn }) => earlierTurn ?? [])].map(({ tree }) => tree),
    blobs,
  );
}

/** A session whose client has exited with nothing left to check, or that has been silent for a week. */
function forgetEndedSessions(store: Store): void {
  for (const id of gateIdsIn(store)) {
    const savedAt = statsOf(store.path(id, "gate"))?.mtimeMs ?? Date.now();
    const gate = orUndefined(() => loadGate(store, id));
    const { clientPid, places = [] } = gate ?? {};
    const hasExited =
      clientPid !== undefined && places.length > 0 && places.every(isSettled) && !isAliveSince(clientPid, savedAt);
    if (Date.now() - savedAt > KEPT_MS) {
      store.discardBase(id);
      rmSync(store.path(id, "gate"), { force: true });
    } else if (hasExited && gate) {
      // The state stays, since a session beside it may need to know what it did.
      store.discardBase(id);
      saveGate(store, id, { ...gate, places: [], busy: { to: savedAt, ...gate.busy } });
    }
  }
}

// Reads HEAD's reflog for the moves that brought in commits: pulls, merges, rebases and checkouts.

/** The reflog's words for a commit that was written here. A merge that needed its conflicts resolved is a move. */
const MADE_HERE = /^(?:commit(?! \(merge\))|revert)/;

interface HeadMove {
  from: string;
  to: string;
  /** It brings a commit that was made in this repository since the latest look, as on a subagent's branch. */
  holdsLocalWork: boolean;
}

function reflogLengthOf(root: string): number | undefined {
  const length = tryGit(root, "rev-list", "--walk-reflogs", "--count", "HEAD");
  return length === undefined ? undefined : Number(length);
}

/** Oldest first. Moves in a row count as one, so that leaving a branch and merging it brings nothing. */
function commitsFromElsewhere({ root, reflogLength }: Workplace, since: number): HeadMove[] {
  const added = (reflogLengthOf(root) ?? 0) - (reflogLength ?? Infinity);
  if (added <= 0) return [];
  const [first, ...entries] = reflogOf(root, `--max-count=${added + 1}`, "HEAD").reverse();
  const moves: Omit<HeadMove, "holdsLocalWork">[] = [];
  let [previous, isMoving] = [first?.commit ?? "", false];
  for (const { commit, subject } of entries) {
    const from = (isMoving && !MADE_HERE.test(subject) && moves.pop()?.from) || previous;
    isMoving = !MADE_HERE.test(subject);
    if (isMoving) moves.push({ from, to: commit });
    previous = commit;
  }
  const local = moves.length > 0 ? madeHereSince(root, since) : [];
  return moves.map((move) => ({
    ...move,
    holdsLocalWork: local.some((commit) => isAncestor(root, commit, move.to) && !isAncestor(root, commit, move.from)),
  }));
}

function madeHereSince(root: string, since: number): string[] {
  return reflogOf(root, "--branches", `--max-age=${Math.floor(since / 1000)}`)
    .filter(({ subject }) => MADE_HERE.test(subject))
    .map(({ commit }) => commit);
}

/** Newest first. */
function reflogOf(root: string, ...which: string[]): { commit: string; subject: string }[] {
  const lines = tryGit(root, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ...which, "--") ?? "";
  return [...lines.matchAll(/^(\w+) (.*)$/gm)].map(([, commit = "", subject = ""]) => ({ commit, subject }));
}
