import { type Entry, entriesOfTurn, type Session } from "../transcripts/transcript.ts";

/** A session as an evaluator may see it. */
export interface Shown {
  /** The entries of one turn, with those that led to it. */
  entriesOf(turn: number): Entry[];
  /** All of it, later turns too, for the ledger. */
  readonly source: Session;
}

/** For a goal that is live. The session may still grow. */
export function shownWhole(session: Session): Shown {
  return { source: session, entriesOf: (turn) => entriesOfTurn(session, turn) };
}

const masked = new WeakMap<Session, Shown>();

/** Hides the recorded conditions and their feedback, which would give away the answer. */
export function shownWithoutGoals(session: Session): Shown {
  const shown = masked.get(session) ?? maskGoals(session);
  masked.set(session, shown);
  return shown;
}

// Part of every request version: a change to these words would void every cassette.
function maskGoals(session: Session): Shown {
  const conditions: string[] = [];
  const mask = (entry: Entry): Entry => {
    if (entry.type === "set") {
      if (entry.condition) conditions.push(entry.condition);
      return { type: "note", at: entry.at, kind: "event", text: "The user set a goal. Its wording is hidden." };
    }
    if (entry.type !== "note") return entry;
    if (entry.kind === "feedback" || entry.kind === "goal") {
      return { ...entry, text: "The agent was told to keep working." };
    }
    return { ...entry, text: conditions.reduce((text, each) => text.replaceAll(each, "[hidden]"), entry.text) };
  };
  return shownWhole({ ...session, entries: session.entries.map(mask) });
}
