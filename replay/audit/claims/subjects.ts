// Which check a verb is about, and whether it is about all of that check.

import { invocationOf, kindOf } from "../../ledger/checks.ts";
import { parsePosix } from "../../ledger/shell/posix.ts";
import { KINDS, type Kind } from "../../toolchains/toolchain.ts";
import { FILLERS, NAMES_OF_CHECKS, NO_PACKAGE, SIDES, UNLIMITING } from "./words.ts";

export const CODE = /`([^`]+)`/g;

const NAMES = Object.fromEntries(
  KINDS.map((kind) => [kind, new RegExp(String.raw`(?<![\w/.-])${NAMES_OF_CHECKS[kind]}(?![\w/-]|\.\w)`, "gi")]),
) as Record<Kind, RegExp>;
const BETWEEN_NAME_AND_VERB = new RegExp(
  [
    // Another item of a list, a remark in brackets, a command, and a place.
    String.raw`(?:,| and) [\w-]+(?=,| and| all|:? *$)`,
    String.raw`\([^)]*\)`,
    String.raw`\x60[^\x60]*\x60`,
    String.raw`\b(?:in|for|under|across|I) (?:the )? ?\S+(?: (?:package|module|file|suite)s?)?`,
    String.raw`\b(?:${Object.values(NAMES_OF_CHECKS).join("|")}|${FILLERS})\b`,
    String.raw`[^\p{L}]`,
  ].join("|"),
  "giu",
);
const PACKAGE = new RegExp(
  String.raw`\b(?:in|for) (?:the )?\x60?(?!${NO_PACKAGE}\b)([\w@/-]+)\x60? (?:package|module|crate)\b`,
  "i",
);
const SIDE = new RegExp(String.raw`^(${SIDES}) \S+ *$`, "i");
const BOTH_SIDES = /\b(?:frontend (?:and|&|\+) backend|backend (?:and|&|\+) frontend) tests/i;
const LIMITED_AFTER = /^ *(?:\(?(?:in|for|under|of|from|that|which|I) (?!the (?:project|repo|whole)|\d)|`(?![^`]* ))/i;

export function lastMention(kind: Kind, text: string): RegExpExecArray | undefined {
  return [...text.matchAll(NAMES[kind])].at(-1);
}

/** A command that is known is what its runner or its task is. Of any other, the words tell. */
function kindsOfCommand(code: string): Kind[] {
  const known = (parsePosix(code) ?? []).flatMap((command) => kindOf(invocationOf(command) ?? {}) ?? []);
  if (known.length > 0) return known;
  const isCommand = code.includes(" ") || /^[\w-]+$/.test(code);
  return isCommand ? KINDS.filter((kind) => lastMention(kind, code.replaceAll(":", " "))) : [];
}

export function isSubject(kind: Kind, subject: string): boolean {
  const spoken = subject.replace(CODE, (whole, code: string) => {
    return `${kindsOfCommand(code).join(" ")} ${whole.replace(/\w/g, "x")}`;
  });
  const last = lastMention(kind, spoken);
  return last !== undefined && spoken.slice(last.index + last[0].length).replace(BETWEEN_NAME_AND_VERB, "") === "";
}

/** A command that is named is held to its own runs. */
export function namesCommand(kind: Kind, text: string): boolean {
  return [...text.matchAll(CODE)].some(
    ([, code = ""]) => / |^\w+-\w+$/.test(code) && kindsOfCommand(code).includes(kind),
  );
}

/** Whether it speaks of only some tests or files, as "the auth tests" does. `rest` follows the verb. */
export function isLimited(kind: Kind, subject: string, rest: string): boolean {
  if (namesCommand(kind, subject) || /^ ?\([^)]*\bpackages?\)/.test(rest)) return true;
  const noun = lastMention(kind, subject);
  if (!noun) return true;
  const [before, after] = [subject.slice(0, noun.index), subject.slice(noun.index + noun[0].length)];
  const isPlaced = /^ (?:in|for) (?!\d|CI|all|both|the (?:project|repo|whole))/i.test(rest);
  if (LIMITED_AFTER.test(after) || isPlaced) return true;
  if (kind !== "test" || BOTH_SIDES.test(subject)) return false;
  // In a list of checks, "test" is the task's name.
  const isTask = noun[0].toLowerCase() === "test" && /^\W*$|, \W*$/.test(before) && /[,`|]|^test/.test(subject);
  if (isTask) return false;
  return /^(?:test|test cases?|test functions?|test files?|subtests?|cases)$/i.test(noun[0]) || limitsTests(before);
}

/** Whether the words ahead of "tests" leave some out. */
function limitsTests(before: string): boolean {
  const phrase = before
    .toLowerCase()
    .replace("both unit", "unit")
    .replace(/.*(?:[:,—–]| - |\b(?:and|so|that|now)\b(?! (?:integration|e2e|unit)))/, "");
  const words = phrase.split(/[\s()]+/).filter((word) => /\w/.test(word));
  const sinceAll = words.slice(Math.max(0, words.lastIndexOf("all")));
  const isOneTier = /\b(?:integration|e2e)\b/.test(phrase) && !phrase.includes("unit");
  return isOneTier || sinceAll.some((word) => !UNLIMITING.has(word));
}

/** The words that may name the part of the project which is meant. `scope` is one that surely does. */
export function partOf(subject: string, isSome: boolean): { scope?: string; names: string[] } {
  const text = subject.toLowerCase();
  const [, scope] = PACKAGE.exec(text) ?? SIDE.exec(text) ?? [];
  if (scope) return { scope, names: [scope] };
  const word = BOTH_SIDES.test(text) ? undefined : /([\w-]{3,})`? (?:tests|suite|specs)\b/.exec(text)?.[1];
  if (!word || (UNLIMITING.has(word) && !(isSome && /^(?:e2e|integration)$/.test(word)))) return { names: [] };
  const partner = /([\w-]{3,}) and [\w-]{3,} (?:tests|specs)\b/.exec(text)?.[1];
  return { names: partner && !UNLIMITING.has(partner) ? [word, partner] : [word] };
}
