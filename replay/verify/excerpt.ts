// The part of a failing run's output that says what failed, and why.

import { namesFailedTest } from "../ledger/summaries.ts";
import { withoutEscapes } from "../wording/phrases.ts";

const MAX_LINE_LENGTH = 400;
/** A frame of a stack in JavaScript or Java, and a line about a test that passed. */
const NOISE = /^\s*(?:at \S.*[:)]\d*\)? ?\{?|[✔✓] .*|test .* \.\.\. ok|ok \d+ - .*)$|^\s*$/;
/** As pytest and cargo head the details of one failure. */
const HEADING = /^_{2,} .+ _{2,}$|^---- .+ stdout ----$/;
const ASSERTION = /^E {2}|^>\s|assert|expect|panicked|\berror\b|Error\b|Exception\b|_test\.go:\d+:/i;
/** The values of a comparison follow its message. */
const LINES_AFTER_ASSERTION = 3;
const SUMMARY_LINES = 2;

/** At most `limit` lines. The names of failed tests and their assertions come before anything else. */
export function excerptOfFailure(output: string, limit: number): string {
  const lines = withoutEscapes(output)
    .split(/\r?\n/)
    .filter((line) => !NOISE.test(line))
    .map((line) => line.trimEnd().slice(0, MAX_LINE_LENGTH).toWellFormed());
  if (lines.length <= limit) return lines.join("\n");

  const where = (isWanted: (line: string) => boolean): number[] =>
    lines.flatMap((line, index) => (isWanted(line) ? [index] : []));
  const names = where((line) => namesFailedTest(line.trim()) || HEADING.test(line));
  const assertions = where((line) => ASSERTION.test(line)).filter((index) => index >= (names[0] ?? 0));
  const explained = assertions.flatMap((index) => [
    names.findLast((name) => name <= index) ?? index,
    ...Array.from({ length: LINES_AFTER_ASSERTION + 1 }, (_, after) => index + after),
  ]);
  const fromTheEnd = lines.map((_, index) => lines.length - 1 - index);
  // pytest marks the failing line and its values, below the whole source of the test.
  const marked = where((line) => /^(?:E {2}|>\s)/.test(line)).flatMap((index) => [
    names.findLast((name) => name <= index) ?? index,
    index,
  ]);
  const wanted = [
    ...fromTheEnd.slice(0, SUMMARY_LINES),
    ...names.slice(0, 1),
    ...marked,
    ...explained,
    ...names,
    ...fromTheEnd,
  ];
  const kept = [...new Set(wanted.filter((index) => index < lines.length))].slice(0, limit).sort((a, b) => a - b);
  return kept
    .map((index, at) => {
      const followsGap = index > (kept[at - 1] ?? -1) + 1;
      return followsGap ? `… ${lines[index]?.replace(/^… /, "")}` : lines[index];
    })
    .join("\n");
}
