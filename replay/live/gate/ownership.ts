// Decides who changed a file, by setting the time of its change beside what each session's tools were doing.

import { dirname, join } from "node:path";
import type { JsonObject } from "../../files/json.ts";
import { isInside, statsOf } from "../../project/disk.ts";
import type { FileChange, Snapshots } from "../../project/snapshots.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import { orUndefined } from "../../wording/user-error.ts";
import { type Activity, activitiesOf, readIfAny } from "../activity.ts";
import { flushedSession } from "../hook/hook-events.ts";
import { isFromPerson } from "../hook/input.ts";
import type { GateSession } from "./session.ts";
import { type GateState, gateIdsIn, loadGate, type Workplace } from "./state.ts";

export type Owner = "own" | "unknown" | "foreign";

/** The file system's clock ticks more coarsely than the client's. */
const CLOCK_SLACK_MS = 12;
/** A file's time may be kept in whole seconds or in twos, or by another machine's clock. */
const WORST_SLACK_MS = 2500;
/** A session with no transcript that has not stopped for this long is taken to have been killed. */
const LONGEST_UNSEEN_TURN_MS = 3_600_000;

export async function ownershipIn(
  { store, id, gate }: GateSession,
  { root }: Workplace,
  snapshots: Snapshots,
  input: JsonObject,
): Promise<(change: FileChange) => Owner> {
  const since = gate.lookedAt - CLOCK_SLACK_MS;
  const isAtStop = input.hook_event_name === "Stop" && gate.transcript;
  const transcript = isAtStop
    ? await flushedSession(input, "ledger").catch(() => undefined)
    : await readIfAny(gate.transcript);
  // A prompt from the person that finds the turn still open follows an interrupt, after which they may have edited.
  const ours = await activitiesSince(gate, transcript, since, isFromPerson(input) ? "perhaps" : "anything");

  const theirs: Activity[] = [];
  for (const otherId of gateIdsIn(store).filter((each) => each !== id)) {
    const other = orUndefined(() => loadGate(store, otherId));
    if (!other || (other.busy.to ?? Infinity) < since) continue;
    if (other.places.length > 0 && !other.places.some((place) => place.root === root)) continue;
    const to = other.busy.to ?? other.busy.from + LONGEST_UNSEEN_TURN_MS;
    const busy = { ...other.busy, to };
    theirs.push(...(await activitiesSince({ ...other, busy }, await readIfAny(other.transcript), since, "anything")));
  }
  return (change) => ownerOf(change, snapshots, ours, theirs);
}

/** Where the transcript shows nothing of the turn, the whole turn counts as one call that may write `unseen`. */
async function activitiesSince(
  { busy, isPlanning }: GateState,
  transcript: Transcript | undefined,
  since: number,
  unseen: Activity["others"],
): Promise<Activity[]> {
  const isOfTurn = transcript?.entries.some(({ at }) => at >= busy.from && at <= Date.now() + 1000);
  if (transcript && isOfTurn) return activitiesOf(transcript, since);
  return isPlanning ? [] : [{ from: busy.from, to: busy.to ?? Infinity, named: [], others: unseen }];
}

function ownerOf(change: FileChange, snapshots: Snapshots, ours: Activity[], theirs: Activity[]): Owner {
  const path = join(snapshots.root, change.path);
  const time = changeTimeOf(path);
  const names = ({ named }: Activity): boolean => named.some((each) => isInside(path, each.path));
  const isNear = ({ from, to }: Activity, slack: number): boolean => from - slack <= time && time <= to + slack;
  const covers = (activity: Activity): boolean => isNear(activity, time % 1000 === 0 ? 2000 : CLOCK_SLACK_MS);
  const isOpaque = ({ others }: Activity): boolean => others === "anything";
  const mayWrite = (activity: Activity): boolean =>
    covers(activity) && (activity.others !== "nothing" || names(activity));

  if (ours.some(names)) {
    if (theirs.some(names)) return "unknown";
    const isExplained = isExplainedByEdits(
      change,
      snapshots,
      ours.flatMap(({ named }) => named),
    );
    return (isExplained ?? (change.action === "delete" || ours.some(mayWrite))) ? "own" : "unknown";
  }
  const isContested = theirs.some((each) => names(each) || (covers(each) && isOpaque(each)));
  if (ours.some((each) => covers(each) && isOpaque(each)) && !isContested) return "own";
  // No clock can clear a script of ours, which may also have changed the file before somebody else did.
  const isSuspect = (each: Activity): boolean =>
    isOpaque(each) || (each.others === "perhaps" && isNear(each, WORST_SLACK_MS));
  return ours.some(isSuspect) ? "unknown" : "foreign";
}

/** For a file that is gone, that of the nearest folder which is not. */
function changeTimeOf(path: string): number {
  return statsOf(path)?.ctimeMs ?? changeTimeOf(dirname(path));
}

/**
 * Whether the session's replacements turn the old text into the new, apart from what a formatter would change.
 * Undefined if it also wrote the file in some other way.
 */
function isExplainedByEdits(
  { path, was, blob }: FileChange,
  snapshots: Snapshots,
  named: Activity["named"],
): boolean | undefined {
  const texts = named.filter((each) => isInside(join(snapshots.root, path), each.path)).map(({ text }) => text);
  const [old, now] = snapshots.contents([was || "none", blob || "none"]).map((content) => content?.toString());
  if (old === undefined || now === undefined || texts.includes(undefined)) return undefined;
  const withoutLayout = (text: string): string => text.replace(/[\s"'`,;()]/g, "");
  return (["replace", "replaceAll"] as const).some((method) => {
    let replayed = old.replaceAll("\r\n", "\n");
    for (const text of texts) replayed = text ? replayed[method](text.before, () => text.after) : replayed;
    return withoutLayout(replayed) === withoutLayout(now);
  });
}
