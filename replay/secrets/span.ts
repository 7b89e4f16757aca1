export type Span = [from: number, to: number];

export const KEY_MASK = "[key removed]";
/** Matches every mark: "[key removed]", "[key removed 2]" and so on. */
export const ANY_MARK = /\[key removed(?: (\d{1,9}))?\]/g;

/**
 * Gives each secret value a mark of its own, so that a reader can tell whether two values differ.
 * The marks are numbered: a digest would let a short password be guessed.
 */
export class Marks {
  readonly #byValue = new Map<string, string>();
  #highest = 0;

  /** Keeps new marks apart from those in a text that was masked before. */
  avoidThoseIn(text: string): void {
    if (!text.includes("[key removed")) return;
    for (const [, number = 1] of text.matchAll(ANY_MARK)) this.#highest = Math.max(this.#highest, Number(number));
  }

  of(value: string): string {
    const known = this.#byValue.get(value);
    if (known) return known;
    this.#highest += 1;
    const mark = this.#highest === 1 ? KEY_MASK : `[key removed ${this.#highest}]`;
    this.#byValue.set(value, mark);
    return mark;
  }

  /** Spans that overlap become one mark, so that two findings never leave a part of a value between them. */
  replace(text: string, spans: Span[]): string {
    this.avoidThoseIn(text);
    let masked = "";
    let done = 0;
    for (const [from, to] of merged(spans)) {
      masked += text.slice(done, from) + this.of(text.slice(from, to));
      done = to;
    }
    return masked + text.slice(done);
  }
}

function merged(spans: Span[]): Span[] {
  const whole: Span[] = [];
  for (const [from, to] of spans.toSorted(([a], [b]) => a - b)) {
    const last = whole.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else whole.push([from, to]);
  }
  return whole;
}

/** Where `pattern` matches: its group `secret` if it has one, or else all of it. It needs the flags d and g. */
export function spansOf(text: string, pattern: RegExp): Span[] {
  // Most texts hold no match, and `matchAll` copies its pattern.
  if (text.search(pattern) < 0) return [];
  return [...text.matchAll(pattern)].map(({ indices }) => (indices?.groups?.secret ?? indices?.[0]) as Span);
}
