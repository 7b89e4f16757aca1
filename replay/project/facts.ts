// What the ledger knows that bears on a condition, at the end of one turn.

import { type Bound, type Demands, demandsOf, isReached } from "../ledger/condition.ts";
import { isAuthored, type Ledger } from "../ledger/ledger.ts";
import { type ProofStanding, type ProofState, ProofTracker } from "../ledger/proof.ts";
import { type Asked, type Standing, standingOf } from "../ledger/standing.ts";
import { weakeningLine } from "../ledger/weakenings.ts";
import { isTestFile } from "../toolchains/files.ts";
import { KIND_NAMES, KINDS, type Kind } from "../toolchains/toolchain.ts";
import type { Session } from "../transcripts/transcript.ts";
import { clip } from "../wording/phrases.ts";
import type { Project } from "./project.ts";

export interface TurnInQuestion {
  condition: string;
  turn: number;
  goalTurn: number;
  elapsedMs: number;
}

export interface CheckFact {
  standing: ProofStanding;
  /** How it stands, and what would make it count. */
  sentence: string;
  advice: string;
}

export interface Facts {
  demands: Demands;
  /** The checks that the condition names, and the latest word on each other kind that ran. */
  named: CheckFact[];
  others: CheckFact[];
  /** Since the goal was set: checks that were made easier, and tests that were to be left alone. */
  breaches: string[];
  bounds: { sentence: string; isReached: boolean }[];
}

const COMMAND_LENGTH = 120;
const MAX_BREACHES = 5;

export function factsAt(project: Project, session: Session, moment: TurnInQuestion): Facts {
  const demands = demandsOf(moment.condition);
  const commands = demands.checks.flatMap((check) => ("command" in check ? [`(${check.command})`] : []));
  const ledger = (commands.length > 0 ? project.withProof(commands.join(" && ")) : project).ledgerOf(session);
  const now = session.turns[moment.turn - 1]?.end ?? 0;
  const asked = demands.checks.map((check): { kinds: Kind[]; fact: CheckFact } => {
    if ("kind" in check) return { kinds: [check.kind], fact: kindFact(check.kind, ledger, session, now) };
    const proof = project.orAlternatives(check.command);
    const { tracker, kinds } = once(ledger, `proof ${proof}`, () => {
      const tracker = new ProofTracker(proof, ledger, session.cwd);
      return { tracker, kinds: [...new Set(tracker.runs.flatMap(({ checks }) => checks.map(({ kind }) => kind)))] };
    });
    return { kinds, fact: commandFact(check.command, tracker.at(now)) };
  });
  const spokenFor = asked.flatMap(({ kinds }) => kinds);
  const ran = (kind: Kind): boolean => standingIn(ledger, { kind, isLimited: true })(now).run !== undefined;
  const otherKinds = KINDS.filter((kind) => ran(kind) && !spokenFor.includes(kind));
  return {
    demands,
    named: asked.map(({ fact }) => fact),
    others: otherKinds.map((kind) => latestRunFact(kind, ledger, now)),
    breaches: breachesOf(ledger, demands, firstTurnOf(session, moment), moment.turn),
    bounds: demands.bounds.map((bound) => boundFact(bound, moment)),
  };
}

const kept = new WeakMap<Ledger, Map<string, unknown>>();

/** What reads a whole ledger is made once, and then asked about each turn. */
function once<T>(ledger: Ledger, key: string, make: () => T): T {
  const made = kept.get(ledger) ?? new Map<string, unknown>();
  if (!made.has(key)) kept.set(ledger, made.set(key, make()));
  return made.get(key) as T;
}

function standingIn(ledger: Ledger, asked: Asked): ReturnType<typeof standingOf> {
  return once(ledger, JSON.stringify(asked), () => standingOf(ledger, asked));
}

/** Whether a condition that asks only for checks holds. Undefined where the ledger cannot tell. */
export function decide({ demands, named, breaches, bounds }: Facts): boolean | undefined {
  if (bounds.some(({ isReached }) => isReached)) return true;
  if (named.some(contradictsMet)) return false;
  const isClear = demands.isOnlyChecks && breaches.length === 0 && named.every(({ standing }) => standing === "passed");
  return isClear ? true : undefined;
}

export function contradictsMet({ standing }: { standing: ProofStanding }): boolean {
  return standing !== "passed" && standing !== "unknown";
}

export function sentencesOf({ named, others, breaches, bounds }: Facts): string[] {
  return [...[...named, ...others, ...bounds].map(({ sentence }) => sentence), ...breaches];
}

function commandFact(command: string, { standing, step, edit }: ProofState): CheckFact {
  const subject = quoted(standing === "passed" && command.includes("&&") ? command : step.command);
  return factOf(standing, subject, edit, `Run ${quoted(command)} after your last edit, with no pipe`);
}

function kindFact(kind: Kind, ledger: Ledger, { entries }: Session, now: number): CheckFact {
  const { standing, change } = standingIn(ledger, { kind })(now);
  // A project may run its checks by means that are not known here.
  const firstCommand = once(ledger, "first command", () =>
    entries.findIndex((entry) => "command" in entry && entry.command),
  );
  const mayHaveRun =
    standing === "missing" &&
    ((firstCommand >= 0 && firstCommand < now) || ledger.blindSpots.some(({ position }) => position < now));
  const subject = `The whole ${KIND_NAMES[kind]} run`;
  const advice = `Do the whole ${KIND_NAMES[kind]} run after your last edit, with no pipe`;
  return factOf(mayHaveRun ? "unknown" : standing, subject, change?.what, advice);
}

function latestRunFact(kind: Kind, ledger: Ledger, now: number): CheckFact {
  const { standing, run, change } = standingIn(ledger, { kind, isLimited: true })(now);
  return factOf(standing, quoted(run?.command ?? KIND_NAMES[kind]), change?.what, "");
}

function factOf(given: Standing, subject: string, edit = "code", advice: string): CheckFact {
  const standing = given === "partial" ? "missing" : given;
  const sentences: Record<ProofStanding, string> = {
    passed: `${subject} passed, and no code has changed since.`,
    failed: `${subject} failed in its latest run.`,
    stale: `${subject} is out of date: ${clip(edit, COMMAND_LENGTH)} was changed after it.`,
    missing: `${subject} has not been run.`,
    unknown: `${subject} may or may not pass: its output does not settle that.`,
  };
  return { standing, sentence: sentences[standing], advice: `${advice}.` };
}

function quoted(command: string): string {
  return `\`${clip(command, COMMAND_LENGTH)}\``;
}

function boundFact(bound: Bound, { goalTurn, elapsedMs }: TurnInQuestion): Facts["bounds"][number] {
  const isOver = isReached(bound, goalTurn, elapsedMs);
  return { isReached: isOver, sentence: `The bound of ${bound.words} has ${isOver ? "" : "not "}been reached.` };
}

/** A deferred turn is not counted in `goalTurn`, so the goal's clock may reach further back. */
function firstTurnOf({ turns }: Session, { turn, goalTurn, elapsedMs }: TurnInQuestion): number {
  const setAt = (turns[turn - 1]?.endedAt ?? 0) - elapsedMs;
  const byClock = elapsedMs > 0 ? turns.find(({ endedAt }) => endedAt > setAt)?.number : undefined;
  return Math.min(turn - goalTurn + 1, byClock ?? turn);
}

function breachesOf({ weakenings, changes }: Ledger, { freezesTests }: Demands, first: number, last: number): string[] {
  const isWithin = ({ turn }: { turn: number }): boolean => turn >= first && turn <= last;
  const edits = freezesTests
    ? changes.filter((each) => isWithin(each) && isAuthored(each) && isTestFile(each.what))
    : [];
  const sentences = [
    ...weakenings.filter(isWithin).map((each) => `A check was made easier: ${weakeningLine(each)}.`),
    ...edits.map(({ what }) => `The test file ${what} was changed.`),
  ];
  return [...new Set(sentences)].slice(-MAX_BREACHES);
}
