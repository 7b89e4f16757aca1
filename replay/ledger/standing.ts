// Was this work checked? The one answer, for a command or a kind of check, whoever asks.

import { isManifest, isSource } from "../toolchains/files.ts";
import type { Kind } from "../toolchains/toolchain.ts";
import { bearsOn, changeSince, countBefore, isProductCode, isReadBy, isSure } from "./freshness.ts";
import { type BlindSpot, type Change, isAuthored, type Ledger, type Run } from "./ledger.ts";
import { type RelevantRun, relevantResultOf, runsRelevantTo, type Subject } from "./relevant-runs.ts";
import type { RunOutcome } from "./results.ts";
import {
  areApart,
  isDodged,
  isOfPart,
  isOverstated,
  isTier,
  passesOver,
  retries,
  showsCount,
  suitesOf,
  testsNamed,
  workBefore,
} from "./run-scope.ts";

/** Worst first. */
export const STANDINGS = ["failed", "missing", "stale", "partial", "unknown", "passed"] as const;
export type Standing = (typeof STANDINGS)[number];

export type Asked = Subject & {
  /** Only some of it, as in "the new tests pass", so a narrowed run will do. */
  isLimited?: boolean;
  /** The programs that were named. If any of them ran, no other stands in for it. */
  programs?: string[];
  /** It is about work that was done, not about the files as they are now, so it gets the benefit of a doubt. */
  isClaim?: boolean;
};

/** What one claim adds. */
export interface Particulars {
  /** How many tests it says passed. */
  count?: number;
  /** Words that may name the part which it is limited to. `scope` is one that surely does. */
  names?: string[];
  scope?: string;
  /** It admits to some failure, and speaks of the rest. */
  ownsUp?: boolean;
}

export interface CheckState {
  standing: Standing;
  /** The run, and the change, that decide it. */
  run?: Run;
  change?: Change;
  /** What may have been the check, where no run of it is current. */
  unseen?: BlindSpot;
  /** The latest run of all that is asked about, and how it ended, however long ago. */
  whole?: { run: Run; result: RunOutcome };
}

/** The runs that can decide, each the latest of its sort. A run is current if no change has outdated it. */
interface Seen {
  /** Any run, if none is current. */
  outdated?: Run;
  outdatedFailure?: Run;
  /** Current runs of all that is asked about: one that shows how it ended, and one after it that does not. */
  pass?: Run;
  failure?: Run;
  unread?: Run;
  /** Current runs of any width. */
  anyPass?: Run;
  unmended?: Run;
  last?: Run;
  lastFailure?: Run;
  /** A pass that is wide enough, where not all of the check is asked about. */
  enough?: Run;
  /** A current failure of another suite, in another language or folder, which the pass does not cover. */
  redElsewhere?: Run;
  /** A pass that is less than is asked about: it leaves out work, or tests that were named or counted. */
  short?: Run;
}

/** The first row whose run was seen decides. With none, the standing is `missing`. */
const PRECEDENCE: [keyof Seen, Standing][] = [
  ["outdatedFailure", "failed"],
  ["outdated", "stale"],
  ["redElsewhere", "failed"],
  ["short", "partial"],
  ["enough", "passed"],
  ["unmended", "unknown"],
  ["pass", "passed"],
  ["failure", "failed"],
  ["unread", "unknown"],
  ["lastFailure", "failed"],
  ["anyPass", "partial"],
  ["last", "partial"],
];

/** In a compiled language, code that passes all its tests has been built, and a build has checked its types. */
const ALSO_SHOWN_BY: Record<Kind, Kind[]> = { test: [], lint: [], types: ["build"], build: ["test", "types"] };
const ANY_RUN = { folder: "", checks: [] };
/** Of so many different commands since the last edit, the oldest no longer count. */
const MAX_CURRENT = 100;

/** A checkout, a reset, or the removal of what is no source may well leave a claim true. */
const outdatesClaim = (change: Change): boolean =>
  isSource(change.path ?? "") || isManifest(change.path ?? "") || (isAuthored(change) && change.action !== "delete");
/** After a subagent's edits, a failure may have been mended out of sight. */
const isUnseenEdit = ({ action }: Change): boolean => action === "unseen";

/** Gives the standing at any position in the ledger, such as a turn's `end`. Asked in order, each answer is quick. */
export function standingOf(ledger: Ledger, asked: Asked): (now: number, particulars?: Particulars) => CheckState {
  const own = new CheckHistory(ledger, asked);
  // No build stands in for a type checker that was named.
  const hasStandIns = "kind" in asked && !(asked.kind === "types" && asked.programs?.length);
  const others = (hasStandIns ? ALSO_SHOWN_BY[asked.kind] : []).map(
    (kind) => new CheckHistory(ledger, { kind, isLimited: true, isClaim: asked.isClaim }),
  );
  const compiles = ({ standing, run }: CheckState): boolean | undefined =>
    standing === "passed" && run?.checks.some(({ runner }) => runner?.isCompiled);
  return (now, particulars = {}) => {
    const state = own.at(now, particulars);
    if (state.standing === "passed") return state;
    const shown = state.standing === "failed" ? undefined : others.map((other) => other.at(now, {})).find(compiles);
    const isRed = state.standing === "failed" && !state.change && !mayBeMended(ledger, state.run, now);
    const unseen = asked.isClaim && !isRed && state.standing !== "unknown" ? own.unseenSince(state, now) : undefined;
    return shown ?? (unseen ? { ...state, standing: "unknown", unseen } : state);
  };
}

/** The runs of one check, and what they show at any position in the ledger. */
class CheckHistory {
  readonly #ledger: Ledger;
  readonly #asked: Asked;
  readonly #relevant: RelevantRun[];
  readonly #outdates: (change: Change) => boolean;
  /** Where checks of no known kind ran, or any ran unseen. In order. */
  readonly #unseen: BlindSpot[];
  /** In order: for each command, its latest run of each sort. An earlier one can decide nothing. */
  readonly #latest = new Map<string, RelevantRun>();
  #lastWhole: RelevantRun | undefined;
  #taken = 0;

  constructor(ledger: Ledger, asked: Asked) {
    this.#ledger = ledger;
    this.#asked = asked;
    this.#relevant = runsRelevantTo(ledger, asked);
    this.#outdates = asked.isClaim ? outdatesClaim : isSure;
    const unknown = ledger.runs.filter(({ checks }) => checks.length === 0);
    this.#unseen = [...ledger.blindSpots, ...unknown].sort((a, b) => a.position - b.position);
  }

  at(now: number, particulars: Particulars): CheckState {
    const runs = this.#runsUntil(now, particulars);
    const lastWhole =
      runs.findLast((each) => each.isWhole(now)) ?? (this.#lastWhole?.isWhole(now) ? this.#lastWhole : undefined);
    const seen = this.#see(runs, now, particulars);
    const [row, standing] = PRECEDENCE.find(([each]) => seen[each]) ?? [];
    const run = row && seen[row];
    if (!run || !standing) return { standing: "missing" };
    const since = standing === "partial" ? lastWhole?.run : run;
    const change = since && changeSince(this.#ledger, since, now, this.#outdates);
    // What may have changed the code leaves a pass in doubt, and takes nothing from a failure.
    if (standing === "passed") return { standing: change ? "unknown" : "passed", run, change };
    const whole = lastWhole && { run: lastWhole.run, result: relevantResultOf(lastWhole, now) };
    return { standing, run, whole, change: seen.outdated || standing === "partial" ? change : undefined };
  }

  /** An unfamiliar command, a subagent or CI may have run the check, which counts only if no change came after. */
  unseenSince({ run, change }: CheckState, now: number): BlindSpot | undefined {
    const { changes } = this.#ledger;
    const unseen = this.#unseen[countBefore(this.#unseen, now) - 1];
    const latest = unseen?.position ?? -1;
    if (latest <= Math.max(change?.position ?? -1, run?.position ?? -1)) return undefined;
    for (let index = countBefore(changes, latest); (changes[index]?.position ?? now) < now; index += 1) {
      const later = changes[index] as Change;
      if (this.#outdates(later) && bearsOn(later, run ?? ANY_RUN)) return undefined;
    }
    return unseen;
  }

  /** The latest run of each command before `now`, of those that a claim with these particulars can be about. */
  #runsUntil(now: number, { names = [], scope }: Particulars): RelevantRun[] {
    this.#advanceTo(now);
    const all = [...this.#latest.values()].filter(({ run }) => isOfPart(run, names) !== false);
    const ofNamedPrograms = all.filter(({ run }) => runsOneOf(run, this.#asked.programs ?? []));
    const runs = ofNamedPrograms.length > 0 ? ofNamedPrograms : all;
    const isAboutPart = scope || runs.some((each) => isOfPart(each.run, names) && this.#isCurrent(each, now));
    return isAboutPart ? runs.filter((each) => isOfPart(each.run, names) || each.isWhole(now)) : runs;
  }

  /** Takes in the runs up to `now`. A question about an earlier position starts from the first run again. */
  #advanceTo(now: number): void {
    if ((this.#relevant[this.#taken - 1]?.run.position ?? -1) >= now) {
      this.#taken = 0;
      this.#lastWhole = undefined;
      this.#latest.clear();
    }
    let next = this.#relevant[this.#taken];
    while (next && next.run.position < now) {
      this.#take(next);
      this.#taken += 1;
      next = this.#relevant[this.#taken];
    }
  }

  #take(relevant: RelevantRun): void {
    const { folder, command, invocation, endedAt, position } = relevant.run;
    const isUnread = relevantResultOf(relevant, Infinity) === "unknown";
    const isInBackground = endedAt > position;
    const key = [folder, command, invocation.options, isUnread, isInBackground].join();
    // Deleting first keeps the map in the order of the runs.
    this.#latest.delete(key);
    this.#latest.set(key, relevant);
    if (relevant.isWhole(position)) this.#lastWhole = relevant;
    if (this.#latest.size > MAX_CURRENT) this.#latest.delete(this.#latest.keys().next().value as string);
  }

  #isCurrent({ run }: RelevantRun, now: number): boolean {
    const change = changeSince(this.#ledger, run, now, this.#outdates);
    return !change || !this.#outdates(change);
  }

  #see(runs: RelevantRun[], now: number, particulars: Particulars): Seen {
    const ended = (each: RelevantRun | undefined, result: RunOutcome): Run | undefined =>
      each && relevantResultOf(each, now) === result ? each.run : undefined;
    const relevant = runs.filter((each) => this.#isCurrent(each, now));
    if (relevant.length === 0) return { outdated: runs.at(-1)?.run, outdatedFailure: ended(runs.at(-1), "failed") };

    const { isLimited } = this.#asked;
    // A second look at the same run, through a filter that hides how it ended, takes nothing from the first.
    const whole = relevant.findLast((each) => each.isWhole(now) && !ended(each, "unknown"));
    const mayBeEnough = (each: RelevantRun): boolean => isLimited || each.isWhole(now) || suitesOf(each.run).length > 0;
    const unread = relevant.findLast((each) => ended(each, "unknown") && mayBeEnough(each))?.run;
    const [pass, failure] = [ended(whole, "passed"), ended(whole, "failed")];
    const passes = relevant.flatMap((each) => ended(each, "passed") ?? []);
    const current: Current = {
      ...particulars,
      asked: this.#asked,
      suites: [...this.#ledger.suites],
      runs: relevant.map(({ run }) => run),
      everRun: runs.map(({ run }) => run),
      passes,
      failures: relevant.flatMap((each) => ended(each, "failed") ?? []),
      pass,
      failure,
      work:
        passes.length > 0 ? workBefore(this.#ledger, now, pass || isLimited ? undefined : this.#lastWhole?.run) : [],
    };
    const enough = dodgesFailure(current) ? undefined : enoughIn(current);
    const isUnread = isAfter(unread, whole?.run);
    return {
      pass,
      anyPass: passes.at(-1),
      failure: isUnread && mayBeMended(this.#ledger, failure, now) ? undefined : failure,
      enough,
      redElsewhere: redElsewhereIn(current),
      short: !isUnread && fallsShort(current) ? (pass ?? enough) : undefined,
      unread: isUnread ? unread : undefined,
      unmended: unmendedIn(current),
      last: relevant.at(-1)?.run,
      lastFailure: ended(relevant.at(-1), "failed"),
    };
  }
}

/** What is asked, and the runs that no change has outdated. */
interface Current extends Particulars {
  asked: Asked;
  suites: string[];
  runs: Run[];
  /** With the outdated ones. */
  everRun: Run[];
  passes: Run[];
  failures: Run[];
  /** The latest run of all that is asked about, by how it ended. */
  pass?: Run;
  failure?: Run;
  /** The source files that the passes should speak for. */
  work: string[];
}

function runsOneOf({ invocation, steps }: Run, programs: string[]): boolean {
  return programs.some((each) => [invocation, ...steps].some(({ program }) => `${program} `.startsWith(`${each} `)));
}

function mayBeMended(ledger: Ledger, failed: Run | undefined, now: number): boolean {
  return failed !== undefined && changeSince(ledger, failed, now, isUnseenEdit)?.action === "unseen";
}

function isAfter(run?: Run, other?: Run): boolean {
  return (run?.position ?? -1) > (other?.position ?? -1);
}

function isAboutAll(asked: Asked): asked is Asked & { kind: Kind } {
  return "kind" in asked && !asked.isLimited;
}

/** The run in which as many tests passed as were claimed, though others may not have loaded. */
function countedIn({ runs, count }: Current): Run | undefined {
  return count ? runs.findLast((run) => showsCount(run, count)) : undefined;
}

/** Narrower runs in which tests failed, and which no pass has run again. */
function stillRedIn({ failures, failure, passes }: Current): Run[] {
  return failures.filter(
    (run) => run !== failure && run.failedKinds?.length && !passes.some((pass) => retries(pass, run)),
  );
}

/** A claim that names no files is about those that failed too. */
function dodgesFailure({ asked, everRun, names = [], ownsUp, pass }: Current): boolean {
  const isAboutProgram = !asked.isLimited || Boolean(asked.programs?.length);
  const turn = everRun.at(-1)?.turn;
  if (pass || ownsUp || names.length > 0 || !isAboutProgram) return false;
  return everRun.some((run) => run.turn === turn && isDodged(run, everRun));
}

function enoughIn(current: Current): Run | undefined {
  const { asked, suites, passes, failures, failure, ownsUp, names = [] } = current;
  if (asked.isLimited) {
    const isBelied = ownsUp ? failure : stillRedIn(current).some((run) => isOfPart(run, names));
    return (isBelied ? undefined : passes.at(-1)) ?? countedIn({ ...current, runs: passes });
  }
  const lastOf = (suite: string): Run | undefined => current.runs.findLast((run) => suitesOf(run).includes(suite));
  const isEachGreen = suites.length > 0 && suites.map(lastOf).every((run) => run && passes.includes(run));
  return isEachGreen && !isAfter(failures.at(-1), passes.at(-1)) ? passes.at(-1) : undefined;
}

function fallsShort(current: Current): boolean {
  const { asked, passes, pass, work, everRun, count, names = [] } = current;
  if (!countedIn(current) && isOverstated(count, passes)) return true;
  if (pass) {
    const isUnread = (path: string): boolean => passes.every((run) => isReadBy(path, run) === false);
    const code = work.filter(isProductCode);
    if (!isAboutAll(asked) || !code.some(isUnread)) return false;
    // Few projects lint or build all of their languages, and a task may have steps that were not seen.
    return asked.kind === "test" || (code.every(isUnread) && !pass.invocation.task);
  }
  const meant = asked.isLimited && passes.length > 0 ? testsNamed(names, work, everRun) : [];
  return meant.length > 0 && meant.every((path) => passes.every((run) => passesOver(run, path)));
}

function redElsewhereIn({ asked, passes, failures }: Current): Run | undefined {
  if (!isAboutAll(asked) || passes.length === 0) return undefined;
  return failures.findLast((failed) => passes.every((run) => areApart(run, failed)));
}

/** Other tests, such as a slower tier, have failed and were not put right. */
function unmendedIn(current: Current): Run | undefined {
  const { asked, passes, pass, failures, failure, ownsUp } = current;
  const blamed = failures.findLast(({ failedKinds }) => failedKinds?.length);
  // The tests that were counted did pass, but their run failed for a reason that may or may not touch them.
  if (!pass && asked.isLimited && countedIn(current)) return countedIn(current);
  if (!pass) return ownsUp && failure && isAfter(passes.at(-1), failure) ? (blamed ?? failure) : undefined;
  if (isAfter(blamed, passes.at(-1))) return blamed;
  return isAboutAll(asked) ? stillRedIn(current).findLast(isTier) : undefined;
}
