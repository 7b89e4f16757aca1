// Finds text that nobody would have typed: keys, tokens and digests of any shape.

import { outsideReadablePlaces } from "./readable.ts";
import type { Span } from "./span.ts";

/** Each letter, and then those that commonly follow it in English and in code. */
const FOLLOWERS = `abcdfgiklmnprstuvwxy baceijlorsuy cacehiklortu dadeilorsuy eacdefgilmnopqrstvwxy faefilortu gaehilnorstu
  haeiort iabcdefglmnoprstvxz jeos keins ladefilostuy mabeimopsu nacdefgiklnopstuvy oabcdefgiklmnoprstuvw paeiloprstuy qu
  racdefgiklmnorstuy sacehiklopstuwy tacdehiloprstuwy uabcdefgilmnprst vaeio waehinors xceipt yinpst ze`;
const COMMON_PAIRS = new Set(
  FOLLOWERS.split(/\s+/).flatMap(([first, ...followers]) => followers.map((next) => `${first}${next}`)),
);

/** Log odds. About seven in ten pairs of random characters are odd, and one in eight of those in names and prose. */
const [ODD, ORDINARY, CONVINCING] = [1.7, -1.1, 10];

const SHORTEST = 10;
const WORD = /[^\s"'`]{12,}/g;
const PIECE = /[A-Za-z\d!@#$%^&*+~?]+/g;
/** These have too few kinds of character for their pairs to tell. */
const HEXADECIMAL = /^(?=.*\d)(?=.*[a-f])[\da-f]{16,}$/i;
const FRACTION = /^\d\.\d+e[-+]?\d{1,3}\b/i;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const WORDLIKE = /^(?:[A-Z]?[a-z]{2,}(?:[A-Z][a-z]{2,})*|[A-Z]{3,})\d?$|^\d{3,}$/;
const MIXED = /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d).{16}/;

/** `harmless` is text, such as the project's own path, whose pieces are never taken for random. */
export function randomSpans(text: string, harmless = ""): Span[] {
  const spans = [...text.matchAll(WORD)].flatMap(({ 0: word, index }) =>
    spansOfWord(word, harmless).map(([from, to]): Span => [index + from, index + to]),
  );
  return outsideReadablePlaces(text, spans);
}

/** A key may have slashes and dashes in it, so a span takes in its neighbours, up to one that is a word. */
function spansOfWord(word: string, harmless: string): Span[] {
  const spans = [...word.matchAll(UUID)]
    .filter(([id]) => !harmless.includes(id))
    .map(({ 0: id, index }): Span => [index, index + id.length]);
  let [from, odds, isRandom] = [-1, 0, false];
  for (const { 0: piece, index } of word.matchAll(PIECE)) {
    const scores = scoresOf(piece);
    const oddPairs = scores.filter((score) => score === ODD).length;
    const isName = index === 0 && /[=:]/.test(word.charAt(piece.length));
    const isHexadecimal = HEXADECIMAL.test(piece) && !FRACTION.test(word.slice(Math.max(0, index - 2)));
    const isWord = !isHexadecimal && WORDLIKE.test(piece) && oddPairs <= (piece.length - 1) / 5;
    if (isWord || (piece.length > 5 && harmless.includes(piece))) {
      // A key holds a short word by chance.
      if (isName || piece.length > 5) [from, odds, isRandom] = [-1, 0, false];
      continue;
    }
    if (from < 0) from = index;
    for (const score of scores) {
      odds = Math.max(0, odds + score);
      isRandom ||= odds >= CONVINCING;
    }
    isRandom ||= isHexadecimal || (MIXED.test(piece) && oddPairs > piece.length / 3);
    if (isRandom && index + piece.length - from >= SHORTEST) spans.push([from, index + piece.length]);
  }
  return spans;
}

function scoresOf(piece: string): number[] {
  return Array.from({ length: piece.length - 1 }, (_, index) => scoreOf(piece.slice(index, index + 2)));
}

function scoreOf(pair: string): number {
  if (/^\d\d|^\W\W|^(.)\1/.test(pair)) return 0;
  return !/^[a-z][A-Z]/.test(pair) && COMMON_PAIRS.has(pair.toLowerCase()) ? ORDINARY : ODD;
}
