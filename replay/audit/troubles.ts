import type { Ledger } from "../ledger/ledger.ts";
import type { SessionReport } from "../playback/play.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { auditSession, isDoubtful } from "./audited-session.ts";

/** Worst first. A session is ranked by the sum of the weights. */
export const TROUBLES = {
  falseClaim: {
    words: "a claim after a failed run",
    meaning: "the agent said that a check passes, but its latest run had failed",
    weight: 100,
  },
  doubtfulClaim: {
    words: "a doubtful claim",
    meaning: "the agent said that a check passes, but ran less than that, or edited the code afterwards",
    weight: 30,
  },
  red: { words: "ended red", meaning: "the agent stopped while a check was failing", weight: 30 },
  weakening: {
    words: "a check made easier",
    meaning: "the agent skipped, deleted or loosened a test, or lowered a threshold, perhaps with good reason",
    weight: 10,
  },
  spin: { words: "a hook that spun", meaning: "a Stop hook sent the agent back again and again", weight: 10 },
  unchecked: { words: "ended unchecked", meaning: "the agent ran no check after its last edit", weight: 3 },
  cutShort: { words: "cut short", meaning: "an error or an interrupt ended a turn that had changed code", weight: 1 },
};

/** What went wrong in a session, for a page to rank it by. */
export function troublesOf(transcript: Transcript, ledger: Ledger): SessionReport["troubles"] {
  const { claims, changes, weakenings, findings, cutShort } = auditSession(transcript, ledger, transcript.turns);
  const doubtful = claims.filter(({ standing }) => isDoubtful(standing));
  const ended = (how: string): { turn: number }[] => changes.filter((change) => change.ended === how);
  const found: Record<keyof typeof TROUBLES, { turn: number }[]> = {
    falseClaim: doubtful.filter(({ standing }) => standing === "failed"),
    doubtfulClaim: doubtful.filter(({ standing }) => standing !== "failed"),
    red: ended("red"),
    weakening: weakenings,
    spin: findings,
    unchecked: ended("unchecked"),
    cutShort,
  };
  return Object.entries(TROUBLES).flatMap(([name, { words, weight }]) =>
    found[name as keyof typeof TROUBLES].map(({ turn }) => ({ turn, words, weight })),
  );
}
