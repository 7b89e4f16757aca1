// Finds a password that reads like a word, in whatever syntax: by its look, and by what is spoken of just before it.

import type { Span } from "./span.ts";

const SUBJECT =
  /(?:pass(?:word|wd|phrase)|secret|token(?!s)|api.?key|cred(?:s|entials?)\b|login|add_user|\b(?:pw|psk|auth)\b)\w*/gi;
/** The subjects that are not also a secret's name. */
export const NEARBY_CLUES = String.raw`auth\b|login|creds|add_user|psk|api key| pw `;
const REACH = 50;
/** A whole word that is no part of a path, and is not called or indexed as a name in code is. */
const WORD = /(?<![^\s"'`=:;,>([{])[\w!@#$%^*+?~-]{8,80}(?=\.?(?:$|[\s"'`;,&<)\]}\\]))/g;
const TYPED_BY_RULE = /^(?=.*[a-z])(?=.*[A-Z!@#^*])(?=.*(?:\d\d|\d$|\d.*[!@#^*]|[!@#^*].*\d))/;
const TECHNICAL = /^[-$@]|^test|(?:int|float|base|utf|sha|aes|oauth|argon|pbkdf|[_-]v)-?\d|[ehr]s256|x509|a-z/i;

export function nearbySpans(text: string): Span[] {
  return [...text.matchAll(SUBJECT)].flatMap(({ 0: subject, index }) => {
    const start = index + subject.length;
    const [rest = ""] = text.slice(start, start + REACH + 100).split("\n", 1);
    return [...rest.matchAll(WORD)]
      .filter(({ 0: word, index: at }) => at < REACH && TYPED_BY_RULE.test(word) && !TECHNICAL.test(word))
      .map(({ 0: word, index: at }): Span => [start + at, start + at + word.length]);
  });
}
