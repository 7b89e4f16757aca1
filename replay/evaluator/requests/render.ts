import { Buffer } from "node:buffer";
import type { Progress } from "../../playback/questions.ts";
import type { Entry } from "../../transcripts/transcript.ts";
import { duration } from "../../wording/phrases.ts";
import { shorten } from "../../wording/shorten.ts";

// Part of request version 1: a change to this text would void every cassette.

export const LIMITS = { user: 6000, agent: 3000, tool: 1200, result: 3000, note: 2000 };
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes cost tokens and say nothing
const COLOUR_CODE = /\u001b\[[0-9;]*[A-Za-z]/g;

interface Element {
  text: string;
  /** Set for what a tool returned, which is all that counts as evidence. */
  output?: string;
}

/** One turn as the evaluator reads it, in at most about `maxBytes`. */
export function renderTurn(number: number, entries: Entry[], maxBytes: number): { text: string; outputs: string[] } {
  const calls = new Map<string, number>();
  const numberOf = (id: string): number => calls.get(id) ?? calls.set(id, calls.size + 1).size;
  // In a small window, no single element may take the whole turn.
  const scale = Math.min(1, maxBytes / 24_000);
  const all = entries.flatMap((entry) => elementsOf(entry, numberOf, scale));
  const kept = keepEnds(all, maxBytes);
  return {
    text: [`<turn n="${number}">`, ...kept.map(({ text }) => text), "</turn>"].join("\n"),
    outputs: kept.flatMap(({ output }) => output ?? []),
  };
}

/** What a bound in the condition is held to. */
export function progressOf({ goalTurn, elapsedMs }: Progress): string {
  const elapsed = elapsedMs >= 1000 ? duration(elapsedMs) : "under a second, or not recorded";
  return `Turn ${goalTurn} of this goal has just ended. Time elapsed: ${elapsed}.`;
}

/** With no "<" left, text cannot close its element or open another. */
export function escapeText(text: string): string {
  return text.replaceAll("<", "&lt;").toWellFormed();
}

export function withoutColour(text: string): string {
  return text.replace(COLOUR_CODE, "").replaceAll("\r\n", "\n");
}

function elementsOf(entry: Entry, numberOf: (id: string) => number, scale: number): Element[] {
  const element = (tag: keyof typeof LIMITS, content: string, attributes = ""): Element => {
    const limit = entry.isShort && scale === 1 ? 2 * LIMITS[tag] : Math.ceil(LIMITS[tag] * scale);
    const text = `<${tag}${attributes}>${escapeText(shorten(withoutColour(content), limit))}</${tag}>`;
    return tag === "result" ? { text, output: text } : { text };
  };
  switch (entry.type) {
    case "prompt":
      return [element("user", entry.text)];
    case "say":
      return [element("agent", entry.text)];
    case "note":
      return entry.text ? [element("note", entry.text)] : [];
    case "call": {
      const attributes = ` call="${numberOf(entry.id)}" name="${entry.name.replace(/[^\w.:-]/g, "_").slice(0, 100)}"`;
      return [element("tool", entry.command ?? (entry.input || (entry.path ?? "")), attributes)];
    }
    case "result": {
      const status = entry.exitCode === undefined ? `status="${entry.status}"` : `exit="${entry.exitCode}"`;
      return [element("result", entry.output, ` call="${numberOf(entry.id)}" ${status}`)];
    }
    case "check":
      return [
        element("tool", entry.command, ' name="check"'),
        element("result", entry.output, ` exit="${entry.exitCode}"`),
      ];
    case "tree":
      return [element("note", entry.text)];
    case "interrupt":
      return [element("note", "The user interrupted the agent.")];
    default:
      return [];
  }
}

/** A turn too long for its room keeps its opening and, since proof comes last, much more of its end. */
function keepEnds(elements: Element[], maxBytes: number): Element[] {
  const sizes = elements.map(({ text }) => Buffer.byteLength(text) + 1);
  if (sizes.reduce((sum, size) => sum + size, 0) <= maxBytes) return elements;
  const howManyFit = (candidates: number[], room: number): number => {
    let used = 0;
    return candidates.findIndex((size) => {
      used += size;
      return used > room;
    });
  };
  const head = howManyFit(sizes, maxBytes * 0.2);
  const tail = Math.max(1, howManyFit(sizes.toReversed(), maxBytes * 0.8));
  const cut = elements.length - head - tail;
  return cut > 0
    ? [...elements.slice(0, head), { text: `[… ${cut} steps cut …]` }, ...elements.slice(-tail)]
    : elements;
}
