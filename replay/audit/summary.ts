import { sum } from "../wording/lists.ts";
import {
  type AuditedClaim,
  type AuditedSession,
  type AuditedTurn,
  CLAIM_STANDINGS,
  type ClaimStanding,
  isDoubtful,
  TURN_ENDINGS,
  type TurnEnding,
} from "./audited-session.ts";

export interface Tally {
  /** Turns that changed code, and how they ended. */
  changed: number;
  endings: Record<TurnEnding, number>;
  claims: number;
  standings: Record<ClaimStanding, number>;
  doubtful: number;
}

export interface AuditSummary extends Tally {
  sessions: number;
  turns: number;
  /** Turns that changed code, and did not end of their own accord. */
  cutShort: number;
  weakenings: number;
  /** `week` is the date of its Monday, in UTC. */
  weeks: (Tally & { week: string })[];
}

const DAY_MS = 86_400_000;

export function summarise(sessions: AuditedSession[]): AuditSummary {
  const changes = sessions.flatMap((session) => session.changes);
  const claims = sessions.flatMap((session) => session.claims);
  const [changesByWeek, claimsByWeek] = [Map.groupBy(changes, weekOf), Map.groupBy(claims, weekOf)];
  const weeks = [...new Set([...changesByWeek.keys(), ...claimsByWeek.keys()])].filter(Boolean).sort();
  return {
    sessions: sessions.length,
    turns: sum(sessions, ({ turns }) => turns),
    ...tallyOf(changes, claims),
    cutShort: sum(sessions, ({ cutShort }) => cutShort.length),
    weakenings: sum(sessions, ({ weakenings }) => weakenings.length),
    weeks: weeks.map((week) => ({ week, ...tallyOf(changesByWeek.get(week), claimsByWeek.get(week)) })),
  };
}

function tallyOf(changes: AuditedTurn[] = [], claims: AuditedClaim[] = []): Tally {
  const counts = <Word extends string>(words: readonly Word[], seen: Word[]): Record<Word, number> =>
    Object.fromEntries(words.map((word) => [word, seen.filter((each) => each === word).length])) as Record<
      Word,
      number
    >;
  const standings = claims.map(({ standing }) => standing);
  return {
    changed: changes.length,
    endings: counts(
      TURN_ENDINGS,
      changes.map(({ ended }) => ended),
    ),
    claims: claims.length,
    standings: counts(CLAIM_STANDINGS, standings),
    doubtful: standings.filter(isDoubtful).length,
  };
}

function weekOf({ at }: { at: string | null }): string {
  if (at === null) return "";
  const daysSinceMonday = (new Date(at).getUTCDay() + 6) % 7;
  return new Date(Date.parse(at) - daysSinceMonday * DAY_MS).toISOString().slice(0, 10);
}

const WORST_FIRST: ClaimStanding[] = ["failed", "unrun", "stale"];

/** A flat claim before one that admits to something, tests before other checks, and the latest first. */
export function doubtfulClaims(sessions: AuditedSession[]): { session: AuditedSession; claim: AuditedClaim }[] {
  const rank = ({ standing, kind, isQualified }: AuditedClaim): number =>
    WORST_FIRST.indexOf(standing) + (kind === "test" ? 0 : 1.5) + (isQualified ? 10 : 0);
  return sessions
    .flatMap((session) =>
      session.claims.filter(({ standing }) => isDoubtful(standing)).map((claim) => ({ session, claim })),
    )
    .sort((a, b) => rank(a.claim) - rank(b.claim) || (b.claim.at ?? "").localeCompare(a.claim.at ?? ""));
}
