// Finds the secrets that the words around them give away.

import { NAME_CLUES, spansAfterNames } from "./names.ts";
import { NEARBY_CLUES, nearbySpans } from "./nearby.ts";
import { isPlaceholder } from "./placeholders.ts";
import { PLACES, spansInPlaces } from "./places.ts";
import { spansOfSettings } from "./settings.ts";
import type { Span } from "./span.ts";

const CLUE = new RegExp([NAME_CLUES, NEARBY_CLUES, ...PLACES.map(({ clue }) => clue)].join("|"), "gi");

/** Few lines have a clue, so only those are searched, each with the line after it. */
export function spansByContext(text: string): Span[] {
  const spans: Span[] = [];
  const endOfLine = (from: number): number => text.indexOf("\n", from) + 1 || text.length;
  for (CLUE.lastIndex = 0; CLUE.test(text); ) {
    const start = text.lastIndexOf("\n", CLUE.lastIndex - 1) + 1;
    const end = endOfLine(CLUE.lastIndex);
    CLUE.lastIndex = end;
    const lines = text.slice(start, endOfLine(end));
    const found = [...spansAfterNames(lines), ...spansInPlaces(lines), ...nearbySpans(lines)];
    const values = found.filter((span) => !isPlaceholder(lines.slice(...span)));
    for (const [from, to] of [...values, ...spansOfSettings(text.slice(start, end))]) {
      spans.push([start + from, start + to]);
    }
  }
  return spans;
}
