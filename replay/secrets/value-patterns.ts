// The pieces of regular expression with which the tables of places describe a secret's value.
// The group `secret` is what gets masked. Every length is bounded, so that no text makes a pattern slow.

/** A quotation mark, which may be escaped as it is inside JSON. */
export const QUOTE = String.raw`\\?["'\x60]`;

/**
 * One character of a quoted value, or one escape. Inside JSON, an escaped quote has two more backslashes.
 * A backslash must be readable in one way only, or the time would double with each one in a value that is never closed.
 */
const IN_QUOTES = String.raw`(?!\k<quote>)(?:[^\\\r\n]|\\\\(?=\\)\k<quote>|\\.)`;

/** In a shell's single quotes, a value may end in a backslash. */
export const QUOTED = String.raw`(?<quote>${QUOTE})(?<secret>(?:${IN_QUOTES}){3,2000}\\?)\k<quote>`;

/** A value without quotes. It ends with its word, less the punctuation of the code around it. */
export const BARE = String.raw`(?!${QUOTE})(?<secret>\S{3,2000}?)(?=[,;)"'\x60]{0,3}(?:\s|$)|\\n|&&|"[,}]["\]])`;

const HAS_DIGIT = String.raw`(?=[^\s"'\x60<]{0,80}\d)`;
const HAS_LETTER = String.raw`(?=\S{0,80}[a-z])`;
const IS_NO_PATH_OR_CALL = String.raw`[^\s"'\x60<>(\\/:]{8}(?![\w.-]{0,80}(?:: |:$|/))`;
/** For a place that only hints at a secret: what comes next must look like a password. It consumes nothing. */
export const LIKELY = `(?=(?:${QUOTE})?${HAS_DIGIT}${HAS_LETTER}${IS_NO_PATH_OR_CALL})`;

/** The rest of one command, up to the next part of the pattern. */
export const ARGUMENTS = String.raw`[^\n|]{0,200}?`;

export function valueAfter(lead: string): string[] {
  return [lead + QUOTED, lead + BARE];
}

/** A row of a table of places. A test runs each example, in which § stands for the secret. */
export interface SecretPlace {
  name: string;
  example: string;
  patterns: string[];
}
