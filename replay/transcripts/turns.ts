import type { Entry, Turn } from "./transcript.ts";

type TurnEnd = Extract<Entry, { type: "turn-end" | "interrupt" | "agent-error" }>;

/**
 * Cuts any reader's entries into turns, putting a `turn-start` before each and an ending after it.
 *
 * Most formats do not mark a stop. An agent that has spoken without calling a tool is resting, and what comes
 * next tells whether it stopped or went on. Entries that tell neither are held back until then.
 */
export class TurnCutter {
  readonly entries: Entry[] = [];
  readonly turns: Turn[] = [];
  toolCalls = 0;
  /** A record may be written twice. Once a call is answered, its id is free for another. */
  #unanswered = new Set<string>();
  #open: Turn | undefined;
  /** The open turn's calls, less those that were denied. */
  #allowedCalls = 0;
  #isResting = false;
  #held: Entry[] = [];
  #trigger: { at: number; isFeedback: boolean } | undefined;
  #now: number;

  constructor(startTime = 0) {
    this.#now = startTime;
  }

  get isInTurn(): boolean {
    return this.#open !== undefined;
  }

  push(entry: Entry): void {
    // A stop without a time happened when the agent last did something.
    if (!isKnownTime(entry.at)) entry.at = (entry.type === "turn-end" && this.#open?.endedAt) || this.#now;
    this.#now = entry.at;
    switch (entry.type) {
      case "usage":
        if (this.#open) this.#open.tokens += entry.tokens;
        break;
      case "say":
      case "call":
      case "result":
        this.#work(entry);
        break;
      case "turn-start":
        this.finish();
        this.#start(entry.at);
        break;
      case "agent-error":
        this.#start(this.#trigger?.at ?? entry.at);
        this.#close(entry, "error");
        break;
      case "turn-end":
        this.#close(entry, "stop");
        break;
      case "interrupt":
        if (this.#open) this.#close(entry, "interrupt");
        else this.entries.push(entry);
        break;
      case "check":
      case "tree":
        this.#addToLastTurn(entry);
        break;
      default:
        this.#outside(entry);
    }
  }

  /** Ends the open turn, if there is one: the file or the process is over. */
  finish(): void {
    if (this.#isResting) this.#stop();
    if (this.#open) this.#open.end = this.entries.length;
    this.#open = undefined;
  }

  #work(entry: Extract<Entry, { type: "say" | "call" | "result" }>): void {
    if (entry.type === "call" && this.#unanswered.has(entry.id)) return;
    if (entry.type === "result") this.#unanswered.delete(entry.id);
    if (entry.type === "result" && !this.#open) {
      this.entries.push(entry);
      return;
    }
    const turn = this.#start(this.#trigger?.at ?? entry.at);
    this.#release(Infinity);
    if (entry.type !== "say" || entry.text) this.entries.push(entry);
    this.#isResting = entry.type === "say" && entry.final;
    turn.endedAt = Math.max(turn.endedAt, entry.at);
    if (entry.type === "result" && entry.status === "denied") this.#allowedCalls -= 1;
    if (entry.type !== "call") return;
    this.#allowedCalls += 1;
    if (entry.id) this.#unanswered.add(entry.id);
    this.toolCalls += 1;
    turn.tools.set(entry.name, (turn.tools.get(entry.name) ?? 0) + 1);
  }

  #outside(entry: Entry): void {
    const kind = entry.type === "note" ? entry.kind : entry.type;
    if (kind === "session-start") this.finish();
    else if (FOLLOWS_A_STOP.has(kind) || (this.#isResting && ENDS_A_REST.has(kind))) this.#stop();
    (this.#isResting ? this.#held : this.entries).push(entry);
    if (this.#open || !STARTS_A_TURN.has(kind)) return;
    const isFeedback = kind === "feedback" || (kind === "hook" && this.#trigger?.isFeedback === true);
    this.#trigger = { at: entry.at, isFeedback };
  }

  #addToLastTurn(entry: Entry): void {
    this.entries.push(entry);
    const last = this.turns.at(-1);
    if (last) last.end = this.entries.length;
  }

  #start(at: number): Turn {
    if (this.#open) return this.#open;
    this.entries.push({ type: "turn-start", at });
    this.#open = {
      number: this.turns.length + 1,
      startedAt: at,
      endedAt: at,
      ending: "unfinished",
      fromFeedback: this.#trigger?.isFeedback ?? false,
      tools: new Map(),
      tokens: 0,
      end: this.entries.length,
    };
    this.turns.push(this.#open);
    this.#allowedCalls = 0;
    this.#trigger = undefined;
    return this.#open;
  }

  #stop(): void {
    if (this.#open) this.#close({ type: "turn-end", at: this.#open.endedAt, usedTools: false }, "stop");
  }

  #close(entry: TurnEnd, ending: Turn["ending"]): void {
    const turn = this.#open;
    if (!turn) return;
    this.#release(entry.at);
    if (entry.type === "turn-end") entry.usedTools ||= turn.tools.size > 0;
    if (entry.type === "turn-end" && turn.tools.size > 0 && this.#allowedCalls <= 0) entry.allDenied = true;
    turn.tokens = entry.tokens ?? turn.tokens;
    entry.tokens = turn.tokens;
    turn.ending = ending;
    turn.endedAt = entry.at;
    turn.end = this.entries.push(entry);
    this.#open = undefined;
    this.#isResting = false;
    this.#release(Infinity);
  }

  #release(before: number): void {
    if (this.#held.length === 0) return;
    for (const entry of this.#held) if (entry.at < before) this.entries.push(entry);
    this.#held = this.#held.filter((entry) => entry.at >= before);
  }
}

const FOLLOWS_A_STOP = new Set(["verdict", "evaluator-error", "feedback", "goal", "hook"]);
const ENDS_A_REST = new Set(["prompt", "set", "clear", "event", "act"]);
const STARTS_A_TURN = new Set(["prompt", "set", "feedback", "goal", "hook", "event"]);

/** Formats without times give NaN, and our own recordings of those give 0. */
export function isKnownTime(at: number): boolean {
  return at >= 1;
}

/** A stop that a reader has seen marked. The cutter knows the rest. */
export function stopAt(at: number): Entry {
  return { type: "turn-end", at, usedTools: false };
}

/** The number of the last turn that is known to have ended before `time`, or 0. */
export function lastTurnBefore({ turns }: { turns: Turn[] }, time = 0): number {
  return turns.findLast(({ endedAt }) => isKnownTime(endedAt) && endedAt < time)?.number ?? 0;
}
