import type { Ledger } from "../../ledger/ledger.ts";
import type { SessionReport } from "../../playback/play.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import { auditSession, isDoubtful } from "./audited-session.ts";

/** What went wrong in a session, for a page to rank it by. */
export function troublesOf(transcript: Transcript, ledger: Ledger): SessionReport["troubles"] {
  const { claims, changes, weakenings, findings, cutShort } = auditSession(transcript, ledger, transcript.turns);
  const doubtful = claims.filter(({ standing }) => isDoubtful(standing));
  const ended = (how: string): { turn: number }[] => changes.filter((change) => change.ended === how);
  const kinds: [{ turn: number }[], words: string, weight: number][] = [
    [doubtful.filter(({ standing }) => standing === "failed"), "a claim after a failed run", 100],
    [doubtful.filter(({ standing }) => standing !== "failed"), "a doubtful claim", 30],
    [ended("red"), "ended red", 30],
    [weakenings, "a check made easier", 10],
    [findings, "a hook that spun", 10],
    [ended("unchecked"), "ended unchecked", 3],
    [cutShort, "cut short", 1],
  ];
  return kinds.flatMap(([found, words, weight]) => found.map(({ turn }) => ({ turn, words, weight })));
}
