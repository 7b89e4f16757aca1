// Finds the secrets that the words around them give away.

import { LAYOUT_CLUES, spansInLayout } from "./layouts.ts";
import { NAME_CLUES, spansAfterNames } from "./names.ts";
import { isPlaceholder } from "./placeholders.ts";
import { PLACES, spansInPlaces } from "./places.ts";
import { spansOfSettings } from "./settings.ts";
import type { Span } from "./span.ts";

const SUBJECT =
  /(?:pass(?:word|wd|phrase)|secret|token(?!s)|api.?key|cred(?:s|entials?)\b|login|add_user|\b(?:pw|psk|auth)\b)\w*/gi;
/** The subjects that are not also a secret's name. */
const NEARBY_CLUES = String.raw`auth\b|login|creds|add_user|psk|api key| pw `;
const REACH = 50;
/** A whole word that is no part of a path, and is not called or indexed as a name in code is. */
const WORD = /(?<![^\s"'`=:;,>([{])[\w!@#$%^*+?~-]{8,80}(?=\.?(?:$|[\s"'`;,&<)\]}\\]))/g;
const TYPED_BY_RULE = /^(?=.*[a-z])(?=.*[A-Z!@#^*])(?=.*(?:\d\d|\d$|\d.*[!@#^*]|[!@#^*].*\d))/;
const TECHNICAL = /^[-$@]|^test|(?:int|float|base|utf|sha|aes|oauth|argon|pbkdf|[_-]v)-?\d|[ehr]s256|x509|a-z/i;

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

/** A password that reads like a word, in whatever syntax: known by its look, and by what is spoken of just before it. */
function nearbySpans(text: string): Span[] {
  return [...text.matchAll(SUBJECT)].flatMap(({ 0: subject, index }) => {
    const start = index + subject.length;
    const [rest = ""] = text.slice(start, start + REACH + 100).split("\n", 1);
    return [...rest.matchAll(WORD)]
      .filter(({ 0: word, index: at }) => at < REACH && TYPED_BY_RULE.test(word) && !TECHNICAL.test(word))
      .map(({ 0: word, index: at }): Span => [start + at, start + at + word.length]);
  });
}
