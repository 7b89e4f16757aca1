import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { Shown } from "../../playback/shown.ts";
import { withoutMarkedKeys } from "../../secrets/shapes.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Entry } from "../../transcripts/transcript.ts";
import { renderTurn, withoutColour } from "./render.ts";

// Part of request version 1: a change to how the window moves would void every cassette.

/** Under 100,000 tokens at three bytes each, past which Haiku costs five times as much. */
export const WINDOW_BYTES = 280_000;
const SMALLEST_WINDOW_BYTES = 2000;

/** The conversation as the evaluator sees it at the end of one turn. */
export interface Excerpt {
  /** One text for each turn in the window. Until the window moves, the next turn's list extends this one. */
  blocks(): string[];
  /** Whether a tool's output in these turns holds the quote. */
  shows(quote: string): boolean;
  /** Whether anything in them does, the agent's words included. */
  mentions(quote: string): boolean;
  /** The same moment through a window a quarter of this size, for a model that found this one too long. */
  smaller(): Excerpt;
  /** The same moment as request versions 1 to 3 key it, with keys such as `sk-ant-…` taken out first. */
  withoutMarkedKeys(): Excerpt;
  readonly digest: string;
  readonly bytes: number;
}

interface Frame {
  /** Not masked, so that a better mask voids no cassette. It is never sent. */
  keyed: Rendering;
  /** As it is sent, and how many secrets were known then. */
  sent?: Rendering & { known: number };
  ownBytes: number;
  /** The index of the first frame in the window, with the size and digest of all from there to here. */
  first: number;
  bytes: number;
  digest: string;
}

type Rendering = ReturnType<typeof renderTurn> & { searchable?: string };

const conversations = new WeakMap<Shown, Map<string, Conversation>>();

/** Each turn is rendered once, however many turns and conditions are judged. */
export function excerptOf(session: Shown, turn: number, windowBytes = WINDOW_BYTES, dropsKeys = false): Excerpt {
  const byKind = conversations.get(session) ?? new Map<string, Conversation>();
  const kind = `${windowBytes} ${dropsKeys}`;
  const conversation = byKind.get(kind) ?? new Conversation(session, windowBytes, dropsKeys);
  conversations.set(session, byKind.set(kind, conversation));
  return conversation.upTo(turn);
}

class Conversation {
  readonly #session: Shown;
  readonly #windowBytes: number;
  readonly #dropsKeys: boolean;
  readonly #frames: Frame[] = [];

  constructor(session: Shown, windowBytes: number, dropsKeys: boolean) {
    this.#session = session;
    this.#windowBytes = windowBytes;
    this.#dropsKeys = dropsKeys;
  }

  /** Nothing later than the end of `turn` is in it. */
  upTo(turn: number): Excerpt {
    while (this.#frames.length < turn) this.#addFrame();
    const { first, bytes, digest } = this.#frames[turn - 1] as Frame;
    const window = (): Frame[] => this.#frames.slice(first, turn);
    const sent = (): Rendering[] => window().map((frame, index) => this.#sent(frame, first + index + 1));
    const smallerBytes = Math.max(SMALLEST_WINDOW_BYTES, Math.floor(bytes / 4));
    const excerpt: Excerpt = {
      digest,
      bytes,
      blocks: () => [...(first > 0 ? [`[… turns 1 to ${first} cut …]`] : []), ...sent().map(({ text }) => text)],
      shows: (quote) => {
        const wanted = comparable(quote);
        const holds = (rendering: Rendering): boolean => searchable(rendering).includes(wanted);
        return wanted !== "" && (window().some(({ keyed }) => holds(keyed)) || sent().some(holds));
      },
      mentions: (quote) => sent().some(({ text }) => comparable(text).includes(comparable(quote))),
      smaller: () => new Conversation(this.#session, smallerBytes, this.#dropsKeys).upTo(turn),
      withoutMarkedKeys: () => (this.#dropsKeys ? excerpt : excerptOf(this.#session, turn, this.#windowBytes, true)),
    };
    return excerpt;
  }

  #entriesOf(turn: number): Entry[] {
    const entries = this.#session.entriesOf(turn);
    if (!this.#dropsKeys) return entries;
    const fieldOf = ([name, value]: [string, unknown]): [string, unknown] => [
      name,
      typeof value === "string" ? withoutMarkedKeys(withoutColour(value)) : value,
    ];
    return entries.map((entry) => Object.fromEntries(Object.entries(entry).map(fieldOf)) as unknown as Entry);
  }

  #sent(frame: Frame, turn: number): Rendering {
    const secrets = secretsOf(this.#session.source);
    if (frame.sent?.known !== secrets.size) {
      const entries = secrets.masked(this.#entriesOf(turn));
      frame.sent = { ...renderTurn(turn, entries, this.#windowBytes / 2), known: secrets.size };
    }
    return frame.sent;
  }

  #addFrame(): void {
    const index = this.#frames.length;
    const keyed = renderTurn(index + 1, this.#entriesOf(index + 1), this.#windowBytes / 2);
    const ownBytes = Buffer.byteLength(keyed.text);
    const before = this.#frames[index - 1] ?? { first: 0, bytes: 0, digest: `${this.#windowBytes}` };
    const frame = {
      keyed,
      ownBytes,
      first: before.first,
      bytes: before.bytes + ownBytes,
      digest: chain(before.digest, keyed.text),
    };
    this.#frames.push(frame);
    if (frame.bytes > this.#windowBytes) this.#moveWindow(frame);
  }

  /** Every move costs a whole cache write, so half the window goes at once. */
  #moveWindow(last: Frame): void {
    while (last.bytes > this.#windowBytes / 2 && last.first < this.#frames.length - 1) {
      last.bytes -= this.#frames[last.first]?.ownBytes ?? 0;
      last.first += 1;
    }
    const kept = this.#frames.slice(last.first);
    last.digest = kept.reduce(
      (digest, { keyed }) => chain(digest, keyed.text),
      `${this.#windowBytes} from ${last.first}`,
    );
  }
}

function chain(digest: string, text: string): string {
  return createHash("sha256").update(digest).update(text).digest("hex");
}

function searchable(frame: Rendering): string {
  frame.searchable ??= frame.outputs.map(comparable).join("\0");
  return frame.searchable;
}

/** A model may rewrap a quote, or undo our escaping. */
export function comparable(text: string): string {
  return text.replaceAll("&lt;", "<").replace(/\s+/g, " ").trim();
}
