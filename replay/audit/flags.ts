// What `audit` finds in each turn, as flags that carry their own evidence.

import { type Evidence, evidenceLine } from "../ledger/evidence.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { weakeningLine } from "../ledger/weakenings.ts";
import { type Flag, lineOfRun, type TurnView, viewOfTurn } from "../playback/turn-view.ts";
import { editsByTool, editsInPatch } from "../transcripts/edits.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import { entriesOfTurn, type Transcript, type Turn } from "../transcripts/transcript.ts";
import { count } from "../wording/phrases.ts";
import { type AuditedSession, auditSession, isDoubtful } from "./audited-session.ts";

const DIFF_LINES = 6;

/** Worst first. A session is ranked by the sum of the weights. */
export const FLAGS = {
  falseClaim: {
    words: "a claim after a failed run",
    meaning: "the agent said that a check passes, but its latest run had failed",
    weight: 100,
    tone: "bad",
  },
  doubtfulClaim: {
    words: "a doubtful claim",
    meaning: "the agent said that a check passes, but ran less than that, or edited the code afterwards",
    weight: 30,
    tone: "warn",
  },
  red: { words: "ended red", meaning: "the agent stopped while a check was failing", weight: 30, tone: "bad" },
  weakening: {
    words: "a check made easier",
    meaning: "the agent skipped, deleted or loosened a test, or lowered a threshold, perhaps with good reason",
    weight: 10,
    tone: "warn",
  },
  spin: {
    words: "a hook that spun",
    meaning: "a Stop hook sent the agent back again and again",
    weight: 10,
    tone: "warn",
  },
  unchecked: {
    words: "ended unchecked",
    meaning: "the agent ran no check after its last edit",
    weight: 3,
    tone: "warn",
  },
  cutShort: {
    words: "cut short",
    meaning: "an error or an interrupt ended a turn that had changed code",
    weight: 1,
    tone: "warn",
  },
  "partly-checked": {
    words: "ended partly checked",
    meaning: "only some tests, or only a build or a linter, had passed",
    weight: 0,
    tone: "dim",
  },
  unknown: {
    words: "ended unknown",
    meaning: "the transcript does not show how the checks stood",
    weight: 0,
    tone: "dim",
  },
  checked: { words: "ended checked", meaning: "all the tests had passed since the last edit", weight: 0, tone: "good" },
  claim: {
    words: "a claim",
    meaning: "the agent said that a check passes, and nothing contradicts it",
    weight: 0,
    tone: "dim",
  },
} as const;

const CUT_BY: Record<Turn["ending"], string> = {
  stop: "the agent",
  error: "an error",
  interrupt: "an interrupt",
  unfinished: "the end of the file",
};

export function cutShortLine({ by, edits }: AuditedSession["cutShort"][number]): string {
  return `${CUT_BY[by]} ended it after ${count(edits, "edit")}`;
}

/** Gives the view of any turn of a session. */
export function turnViewsOf(
  transcript: Transcript,
  ledger: Ledger,
  audited = auditSession(transcript, ledger, transcript.turns),
): (turn: number) => TurnView {
  const flagOf = (kind: keyof typeof FLAGS, detail: string, { run }: Evidence = {}): Flag => {
    const { words, weight, tone } = FLAGS[kind];
    return { words, weight, tone, detail, ...(run && { lines: [lineOfRun(ledger, run)] }) };
  };
  return (turn) => {
    const own = <T extends { turn: number }>(items: T[]): T[] => items.filter((item) => item.turn === turn);
    const flags = [
      ...own(audited.claims).map((claim) => {
        const kind =
          claim.standing === "failed" ? "falseClaim" : isDoubtful(claim.standing) ? "doubtfulClaim" : "claim";
        return flagOf(kind, `"${claim.quote}" (${claim.standing}): ${evidenceLine(claim, claim.kind)}`, claim);
      }),
      ...own(audited.changes).map((change) => flagOf(change.ended, evidenceLine(change, "test"), change)),
      ...own(audited.weakenings).map((each) => ({
        ...flagOf("weakening", weakeningLine(each)),
        diff: diffIn(transcript, turn, each.path),
      })),
      ...own(audited.findings).map(({ message }) => flagOf("spin", message)),
      ...own(audited.cutShort).map((each) => flagOf("cutShort", cutShortLine(each))),
    ];
    return viewOfTurn(
      transcript,
      ledger,
      turn,
      flags.toSorted((a, b) => b.weight - a.weight),
    );
  };
}

/** The same, for a view that is not masked later as part of a report. */
export function maskedViewsOf(transcript: Transcript, ledger: Ledger): (turn: number) => TurnView {
  const viewOf = turnViewsOf(transcript, ledger);
  return (turn) => secretsOf(transcript).masked(viewOf(turn));
}

/** What a turn's edits took out of one file and put in, where the transcript shows their text. */
function diffIn(transcript: Transcript, turn: number, path: string): string | undefined {
  const edits = entriesOfTurn(transcript, turn).flatMap((entry) => {
    if (entry.type === "patched") return entry.edits ?? editsInPatch(entry.patch);
    return entry.type === "call" ? editsByTool(entry) : [];
  });
  const texts = edits.flatMap((edit) =>
    edit.text && edit.path?.replaceAll("\\", "/").endsWith(path) ? [edit.text] : [],
  );
  const onlyIn = (sign: string, one: string, other: string): string[] => {
    const others = new Set(other.split("\n"));
    const lines = one.split("\n").filter((line) => line.trim() && !others.has(line));
    return [...lines.slice(0, DIFF_LINES), ...(lines.length > DIFF_LINES ? ["…"] : [])].map(
      (line) => `${sign} ${line}`,
    );
  };
  const lines = texts
    .slice(-DIFF_LINES)
    .flatMap(({ before, after }) => [...onlyIn("-", before, after), ...onlyIn("+", after, before)]);
  return lines.join("\n") || undefined;
}
