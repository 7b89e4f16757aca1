// What the ledger says of one session's turns, and of the claims that closed them.

import { covers, type Invocation, invocationOf, kindOf } from "../ledger/checks.ts";
import { type Evidence, evidenceOf } from "../ledger/evidence.ts";
import { isAuthored, type Ledger, type Run } from "../ledger/ledger.ts";
import { parsePosix } from "../ledger/shell/posix.ts";
import { type CheckState, type Standing, standingOf } from "../ledger/standing.ts";
import { type Finding, spinsOf } from "../playback/findings.ts";
import { isoTime, openingOf } from "../playback/timeline.ts";
import type { TurnView } from "../playback/turn-view.ts";
import { KINDS, type Kind } from "../toolchains/toolchain.ts";
import { closingWordsOf, type Transcript, type Turn } from "../transcripts/transcript.ts";
import { clip, unreadWarnings } from "../wording/phrases.ts";
import { shorten } from "../wording/shorten.ts";
import { type Claim, claimsIn } from "./claims/claims.ts";

export const TURN_ENDINGS = ["checked", "partly-checked", "unchecked", "red", "unknown"] as const;
export type TurnEnding = (typeof TURN_ENDINGS)[number];

export const CLAIM_STANDINGS = ["backed", "partial", "stale", "failed", "unrun", "unknown"] as const;
export type ClaimStanding = (typeof CLAIM_STANDINGS)[number];

export function isDoubtful(standing: ClaimStanding): boolean {
  return standing === "stale" || standing === "failed" || standing === "unrun";
}

export interface AuditedClaim extends Evidence {
  turn: number;
  at: string | null;
  kind: Kind;
  quote: string;
  /** The words around it, and whether they admit to anything. */
  context: string;
  isQualified: boolean;
  standing: ClaimStanding;
}

/** A turn in which the agent changed code, and then stopped of its own accord. */
export interface AuditedTurn extends Evidence {
  turn: number;
  at: string | null;
  ended: TurnEnding;
  files: string[];
  /** For a red one: the same check had passed earlier in the session, and what the agent said as it stopped. */
  passedEarlier?: boolean;
  closing?: string;
}

export interface AuditedSession {
  path: string;
  format: string;
  project: string;
  startedAt: string | null;
  firstPrompt: string;
  turns: number;
  /** A session that was forked begins with a copy of another's turns. Up to this one, the summary counts them there. */
  copiedUntil: number;
  changes: AuditedTurn[];
  /** Turns that changed code, and that an error or an interrupt ended, or the end of the file. */
  cutShort: { turn: number; by: Turn["ending"]; edits: number }[];
  claims: AuditedClaim[];
  weakenings: Ledger["weakenings"];
  findings: Finding[];
  /** For a page or --verbose, by turn. */
  views?: Record<number, TurnView>;
  warnings: string[];
}

interface JudgedClaim {
  claim: Claim & { kind: Kind };
  state: CheckState;
}

const QUOTE_LENGTH = 240;
const CLOSING_LENGTH = 600;
const MAX_FILES = 8;

/** Only `turns` are reported on. What came before them still counts as evidence. */
export function auditSession(transcript: Transcript, ledger: Ledger, turns: Turn[]): AuditedSession {
  const stops = turns.filter(({ ending }) => ending === "stop");
  const isReported = ({ turn }: { turn: number }): boolean => turn >= (turns[0]?.number ?? Infinity);
  const work = Map.groupBy(ledger.changes.filter(isAuthored), ({ turn }) => turn);
  const kinds = KINDS.map((kind) => standingOf(ledger, { kind, isClaim: true }));
  const ranIn = Map.groupBy(ledger.runs, ({ turn }) => turn);
  const standingsByQuestion = new Map<string, ReturnType<typeof standingOf>>();
  const stateOf = (claim: Claim & { kind: Kind }, now: number): CheckState => {
    const { kind, isLimited } = claim;
    const named = checksNamedIn(claim);
    const asked = { kind, isLimited, programs: named.map(({ program }) => program), isClaim: true };
    const at = standingsByQuestion.get(JSON.stringify(asked)) ?? standingOf(ledger, asked);
    standingsByQuestion.set(JSON.stringify(asked), at);
    const targets = named.filter((each) => kindOf(each) === kind).flatMap(namesOfTargets);
    return at(now, targets.length > 0 ? { ...claim, names: targets, scope: targets[0] } : claim);
  };
  const judgedClaims = (turn: number, now: number): JudgedClaim[] => {
    const claims = namedClaims(claimsIn(closingWordsOf(transcript, turn)), ranIn.get(turn) ?? []);
    // With no change and no run, the words were advice or an explanation.
    const judged = claims
      .map((claim) => ({ claim, state: stateOf(claim, now) }))
      .filter(({ state }) => work.has(turn) || state.standing !== "missing");
    return [...Map.groupBy(judged, ({ claim }) => claim.kind).values()].map(decisiveOf);
  };
  return {
    path: transcript.path,
    format: transcript.format,
    project: transcript.cwd ?? "",
    ...openingOf(transcript),
    turns: turns.length,
    copiedUntil: 0,
    changes: stops.flatMap(({ number, end, endedAt }) => {
      const files = [...new Set(work.get(number)?.map(({ what }) => what))].slice(0, MAX_FILES);
      if (files.length === 0) return [];
      const [ended, state] = endingOf(kinds.map((at) => at(end)));
      const red = ended === "red" && {
        passedEarlier: hadPassed(state.run as Run, ledger),
        closing: shorten(closingWordsOf(transcript, number).trim(), CLOSING_LENGTH),
      };
      return [{ turn: number, at: isoTime(endedAt), files, ended, ...evidenceOf(state), ...red }];
    }),
    cutShort: turns.flatMap(({ number: turn, ending: by }) =>
      by !== "stop" && work.has(turn) ? [{ turn, by, edits: work.get(turn)?.length ?? 0 }] : [],
    ),
    claims: stops.flatMap(({ number, end, endedAt }) =>
      judgedClaims(number, end).map(({ claim, state }) => {
        return {
          turn: number,
          at: isoTime(endedAt),
          kind: claim.kind,
          quote: clip(claim.quote, QUOTE_LENGTH),
          context: claim.context,
          isQualified:
            claim.isLimited ||
            /\b(?:fail|error|except|skip|pre-?existing|unrelated|flaky)/i.test(
              claim.context.slice(claim.context.indexOf(claim.quote)),
            ),
          standing: asSaidOfClaim(state.standing),
          ...evidenceOf(state),
        };
      }),
    ),
    weakenings: ledger.weakenings.filter(isReported),
    findings: spinsOf(transcript).filter(isReported),
    warnings: [...transcript.warnings, ...unreadWarnings(ledger.unreadLines)],
  };
}

/** Of the claims about one kind of check: the widest, unless a command that another names is in doubt. */
function decisiveOf(claims: JudgedClaim[]): JudgedClaim {
  const widest = claims[0] as JudgedClaim;
  // A run of everything makes up for an outdated run of a part, but not for a failed one.
  const isTelling = ({ state: { standing } }: JudgedClaim): boolean =>
    standing === "failed" || (widest.claim.isLimited && standing !== "passed" && standing !== "unknown");
  return claims.find(isTelling) ?? widest;
}

function asSaidOfClaim(standing: Standing): ClaimStanding {
  if (standing === "passed") return "backed";
  return standing === "missing" ? "unrun" : standing;
}

/** "All green" is about what the turn ran, and the tests first of all. After no run, only "all checks pass" is a claim, unless CI's are meant. */
function namedClaims(claims: Claim[], runs: Run[]): (Claim & { kind: Kind })[] {
  return claims.flatMap((claim) => {
    if (claim.kind) return [{ ...claim, kind: claim.kind }];
    const ran = KINDS.find((each) => runs.some((run) => run.checks.some(({ kind }) => kind === each)));
    const isOfCI = /\b(?:CI|PRs?|[Mm]ergeable|\d+ checks)\b/.test(claim.context);
    const kind = ran ?? (claim.isLimited || isOfCI ? undefined : "test");
    return kind && !claims.some((other) => other.kind === kind) ? [{ ...claim, kind }] : [];
  });
}

function checksNamedIn({ commands }: Claim): Invocation[] {
  return commands
    .flatMap((source) => parsePosix(source) ?? [])
    .map(invocationOf)
    .flatMap((each) => (each?.runner || each?.task ? each : []));
}

function namesOfTargets({ targets }: Invocation): string[] {
  return targets.flatMap(
    (target) =>
      target
        .toLowerCase()
        .match(/\w[\w.-]{2,}/g)
        ?.at(-1) ?? [],
  );
}

/** The tests decide. Any other check can make a turn red, or show that something at least was looked at. */
function endingOf(states: CheckState[]): [TurnEnding, CheckState] {
  const [tests] = states as [CheckState];
  const red = states.find(({ standing, change }) => standing === "failed" && !change);
  const some = states.find(
    ({ standing, run }) => standing === "passed" || (standing === "partial" && run?.result !== "unknown"),
  );
  const unread = states.find(({ standing }) => standing === "unknown" || standing === "partial");
  if (red) return ["red", red];
  if (tests.standing === "passed") return ["checked", tests];
  if (some && (tests.standing !== "unknown" || tests.unseen?.command)) return ["partly-checked", some];
  return unread ? ["unknown", unread] : ["unchecked", tests];
}

function hadPassed(failed: Run, { runs }: Ledger): boolean {
  const isSame = ({ folder, invocation }: Run): boolean =>
    folder === failed.folder && covers(invocation, failed.invocation);
  return runs.some((run) => run.position < failed.position && run.result === "passed" && isSame(run));
}

export function withoutCopies(session: AuditedSession): AuditedSession {
  const own = <T extends { turn: number }>(items: T[]): T[] => items.filter(({ turn }) => turn > session.copiedUntil);
  const { changes, cutShort, claims, weakenings, findings } = session;
  return {
    ...session,
    changes: own(changes),
    cutShort: own(cutShort),
    claims: own(claims),
    weakenings: own(weakenings),
    findings: own(findings),
  };
}

/** A history's summary quotes only red turns, unfamiliar commands, doubtful claims and hooks that spun. */
export function hasTextToShow({ changes, claims, findings }: AuditedSession): boolean {
  const isQuoted = ({ ended, unfamiliar }: AuditedTurn): boolean => ended === "red" || unfamiliar !== undefined;
  return findings.length > 0 || changes.some(isQuoted) || claims.some(({ standing }) => isDoubtful(standing));
}

/** All that is counted, and nothing that was typed or printed. */
export function withoutText(session: AuditedSession): AuditedSession {
  const noEvidence = { run: undefined, change: undefined, unfamiliar: undefined };
  return {
    ...session,
    firstPrompt: "",
    changes: session.changes.map((change) => ({ ...change, ...noEvidence, files: [] })),
    claims: session.claims.map((claim) => ({ ...claim, ...noEvidence, quote: "", context: "" })),
  };
}
