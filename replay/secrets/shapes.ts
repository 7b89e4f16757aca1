// Finds the keys that their makers mark with a prefix.

import { KEY_MASK, type Span, spansOf } from "./span.ts";

const KEY_SHAPES = new RegExp(
  [
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[rn])*(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
    String.raw`(?:\b|(?<=\\[nt]))(?:${[
      String.raw`sk-ant-[\w-]{8,}`,
      String.raw`sk-[\w-]{32,}`,
      String.raw`[sr]k_(?:live|test)_\w{16,}`,
      String.raw`(?:gh[pousr]|github_pat|npm|hf)_\w{30,}`,
      String.raw`(?:glpat|xox[abprs])-[\w-]{16,}`,
      "A[KS]IA[0-9A-Z]{16}",
      String.raw`AIza[\w-]{35}`,
      String.raw`eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
    ].join("|")})`,
  ].join("|"),
  "dg",
);

const MORE_SHAPES = new RegExp(
  [
    // A private key with headers inside it.
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,12000}?-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`,
    // Google's and SendGrid's tokens.
    String.raw`\b(?:ya29|SG)\.[\w.-]{20,}`,
    // One line of a key file: base 64, as wide as OpenSSL, OpenSSH or MIME wraps it, and no path.
    String.raw`(?<![\w/])(?=[\w+/]{0,80}[A-Z])(?=[\w+/]{0,80}\d)(?!(?:[\w+]{0,20}\/){5})` +
      String.raw`(?:[A-Za-z\d+/]{64}|[A-Za-z\d+/]{70}|[A-Za-z\d+/]{76})$`,
  ].join("|"),
  "dgm",
);

/** "sk-learn-image-classification-experiments" is words. A key has a long stretch with no dash in it. */
const DASHED_WORDS = /^sk-(?!ant-)(?:[A-Za-z0-9]{0,19}[-_])*[A-Za-z0-9]{0,19}$/;

/** It takes out all that starts as a key does. */
export function withoutMarkedKeys(text: string): string {
  return text.replace(KEY_SHAPES, KEY_MASK);
}

export function shapedSpans(text: string): Span[] {
  return [...markedKeysIn(text), ...spansOf(text, MORE_SHAPES)];
}

export function markedKeysIn(text: string): Span[] {
  return spansOf(text, KEY_SHAPES).filter((span) => !DASHED_WORDS.test(text.slice(...span)));
}
