// Part of request version 1: a change to what this keeps would void every cassette.

const FAILURE_LINE =
  /\b(?:fail(?:s|ed|ing|ures?)?|errors?|panic|fatal|exception|not ok|skipped|exit (?:code|status))\b|[✗✕×]/i;
const MAX_KEPT_LINE = 200;

/** Marks each place where text was left out. */
export const CUT_MARK = /\[… \d+ characters cut …\]/;

/** At most about `limit` characters: the head, the tail, and lines from between them that tell of a failure. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [headRoom, tailRoom] = [Math.floor(limit * 0.25), Math.floor(limit * 0.45)];
  const headEnd = text.lastIndexOf("\n", headRoom) + 1 || headRoom;
  const tailBreak = text.indexOf("\n", text.length - tailRoom) + 1;
  const tailStart = tailBreak > 0 && tailBreak < text.length ? tailBreak : text.length - tailRoom;

  const parts = [text.slice(0, headEnd).replace(/\n$/, "")];
  let room = limit - headRoom - tailRoom;
  let cut = 0;
  for (const line of text.slice(headEnd, tailStart).split("\n")) {
    const kept = room > 0 && FAILURE_LINE.test(line) ? line.slice(0, MAX_KEPT_LINE) : "";
    if (kept) {
      if (cut > 0) parts.push(cutMark(cut));
      parts.push(kept);
      room -= kept.length + (cut > 0 ? cutMark(cut).length : 0);
    }
    cut = kept ? line.length - kept.length : cut + line.length + 1;
  }
  return [...parts, ...(cut > 0 ? [cutMark(cut)] : []), text.slice(tailStart)].join("\n").toWellFormed();
}

function cutMark(characters: number): string {
  return `[… ${characters} characters cut …]`;
}
