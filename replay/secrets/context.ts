// Finds the secrets that the words around them give away.

import { LAYOUT_CLUES, spansInLayout } from "./layouts.ts";
import { NAME_CLUES, spansAfterNames } from "./names.ts";
import { NEARBY_CLUES, nearbySpans } from "./nearby.ts";
import { isPlaceholder } from "./placeholders.ts";
import { PLACES, spansInPlaces } from "./places.ts";
import { spansOfSettings } from "./settings.ts";
import type { Span } from "./span.ts";

const CLUE = new RegExp([NAME_CLUES, NEARBY_CLUES, LAYOUT_CLUES, ...PLACES.map(({ clue }) => clue)].join("|"), "gi");

/** Few lines have a clue, so only those are searched, each with the line after it, or the block or table that it opens. */
export function spansByContext(text: string): Span[] {
  const spans: Span[] = [];
  const endOfLine = (from: number): number => text.indexOf("\n", from) + 1 || text.length;
  for (CLUE.lastIndex = 0; CLUE.test(text); ) {
    const start = text.lastIndexOf("\n", CLUE.lastIndex - 1) + 1;
    const end = endOfLine(CLUE.lastIndex);
    CLUE.lastIndex = end;
    // A call's arguments may begin on the line after its name.
    const lead = text.charAt(start - 2) === "(" ? text.slice(Math.max(0, start - 40), start) : "";
    const lines = lead + text.slice(start, endOfLine(end));
    const found = [...spansAfterNames(lines), ...spansInPlaces(lines), ...nearbySpans(lines)];
    const values = found.filter((span) => !isPlaceholder(lines.slice(...span)));
    for (const [from, to] of values) spans.push([start - lead.length + from, start - lead.length + to]);
    for (const [from, to] of spansOfSettings(text.slice(start, end))) spans.push([start + from, start + to]);
    spans.push(...spansInLayout(text, start));
  }
  return spans;
}
