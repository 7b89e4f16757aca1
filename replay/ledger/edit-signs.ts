// What the text of one edit shows.

import { differsOnlyInComments, holdsTests, isManifest, isSettings, isSource, STRING } from "../toolchains/files.ts";
import { inAnyLanguage } from "../toolchains/table.ts";
import type { Edit, EditSigns } from "../transcripts/transcript.ts";

const [TEST, ASSERTION, SKIP, EXCUSE] = (["test", "assertion", "skip", "excuse"] as const).map((field) =>
  inAnyLanguage(field, "gm"),
) as [RegExp, RegExp, RegExp, RegExp];
const COMMENTED_OUT = /^[ \t]*(?:\/\/(?!go:)|#(?!\[)).*|^[ \t]*\/\*[\s\S]*?\*\//gm;
/** An assertion that cannot fail is none. */
const VACUOUS = /\bexpect\((true|1)\)\.to\w+\(\1?\)|\bassert(?:\.ok|True|!)?[ (](?:true|True|1)\b(?! ?[=<>!+-])/g;
/** Assertions that name one value, and those that many values meet. */
const EXACT =
  /\b(?:toBe|to(?:Strict)?Equal|toHaveLength|toHaveBeenCalled(?:With|Times)|(?:assert|is)Equals?(?:To)?|(?:deep|strict|deepStrict)?[eE]qual|eq|assert_eq!)[( ](?!\s*expect\.)|\bassert .* == |\.toThrow\w*\([^)]/g;
const LOOSE =
  /toBe(?:Defined|Truthy|Greater|Less|CloseTo|InstanceOf)|not\.toBe(?:Null|Undefined)|toMatchObject|toContain|Containing\(|toHaveBeenCalled\(|[Nn]ot(?:Null|Nil|None|Empty)|not None|not_to be_nil|be_truthy|toThrow\(\)|\bassert \w+(?![^\n])|assert(?:True|In|Greater|Less|Almost)|assert(?:\.ok|!)\(|\.Contains\(|isinstance|\bassert .* (?:[<>]=?|in) /g;
/** These loosen an assertion that keeps its matcher. */
const ANYTHING = /expect\.any|approx\(|expect\(typeof |raises\(Exception\)| or True\b/g;
const LITERAL = new RegExp(String.raw`${STRING}|-?\b\d[\d.]*|\b(?:true|false|True|False)\b`, "g");
const EXPECTS = new RegExp(String.raw`${ASSERTION.source}|${EXACT.source}|\b(?:want|expected)\w*\b| != |^\W*$`);
const THRESHOLD =
  /(fail[_-]under|branches|functions|lines|statements|threshold|minimum|coverage)\W{1,5}(\d+(?:\.\d+)?)/gi;
const TEST_SCRIPT = /"test"\s*:\s*"((?:\\.|[^"\\])*)"/;
const TASK_LINE = /^"([\w:-]+)": *"[^ \n]* .*",?$/;

/** A test's text with its lines in place, but without what is commented out or could not fail. */
export function liveCodeOf(text: string): string {
  const blank = (match: string): string => match.replace(/[^\n]+/g, "");
  return text.replace(COMMENTED_OUT, blank).replace(VACUOUS, blank);
}

export const asserts = (line: string): boolean => occurrences(line, ASSERTION) > 0;
export const skips = (line: string): boolean => occurrences(line, SKIP) > 0;
export const excuses = (line: string): boolean => occurrences(line, EXCUSE) > 0;

const occurrences = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

export function signsOf(path: string, { before, after }: NonNullable<Edit["text"]>): EditSigns {
  const [isTest, isRule] = [holdsTests(path) && isSource(path), isSettings(path) || isManifest(path)];
  const [old = "", now = ""] = isTest ? [before, after].map(liveCodeOf) : [];
  const gain = (pattern: RegExp): number => occurrences(now, pattern) - occurrences(old, pattern);
  const [tests, assertions] = [gain(TEST), gain(ASSERTION)];
  const mayBeRewrite = isTest && tests === 0 && assertions <= 0;
  return {
    tests,
    assertions,
    skips: gain(SKIP),
    isOnlyComments: differsOnlyInComments(path, before, after),
    loosens: mayBeRewrite && (gain(ANYTHING) > 0 || (gain(LOOSE) > 0 && gain(EXACT) < 0)),
    changesExpected: mayBeRewrite && changesExpected(old, now),
    lowersThreshold: isRule && lowersThreshold(before, after),
    changesScript: isRule && changesScript(before, after),
    onlyTasks: isManifest(path) ? tasksEdited(before, after) : undefined,
  };
}

export interface NumberedLine {
  line: number;
  text: string;
}

/** The lines that `text` has more often than `other`, whatever their indentation and last comma. */
export function linesOnlyIn(text: string, other: string): NumberedLine[] {
  const keyOf = (line: string): string => line.trim().replace(/,$/, "");
  const others = Map.groupBy(other.split("\n"), keyOf);
  return text
    .split("\n")
    .map((each, index) => ({ line: index + 1, text: each.trim() }))
    .filter((each) => each.text && each.text !== "…" && others.get(keyOf(each.text))?.pop() === undefined);
}

/** A line that says what is expected is the same, but for a value in it. */
function changesExpected(old: string, now: string): boolean {
  const shapeOf = ({ text }: NumberedLine): string => text.replace(LITERAL, "").replace(/,$/, "");
  const shapes = new Set(linesOnlyIn(now, old).map(shapeOf));
  return linesOnlyIn(old, now).some((line) => shapes.has(shapeOf(line)) && EXPECTS.test(shapeOf(line)));
}

export function lowersThreshold(before: string, after: string): boolean {
  const [old, now] = [before, after].map((text) => Map.groupBy(text.matchAll(THRESHOLD), ([, name]) => name));
  const [from, to] = [before, after].map((text) =>
    Number(/^(?:…\n)?\W*(\d\d\d?)\W*$/.exec(text)?.[1] ?? (/^\W*0\W*$/.test(text) ? 0 : NaN)),
  );
  // `sed s/90/60/` shows nothing but the numbers.
  if (Number(to) < Number(from)) return true;
  return [...(old ?? [])].some(([name, was]) =>
    was.some(([, , value], index) => Number(now?.get(name)?.[index]?.[2] ?? 0) < Number(value)),
  );
}

function changesScript(before: string, after: string): boolean {
  const [old, now = ""] = [before, after].map((text) => TEST_SCRIPT.exec(text)?.[1]);
  // A step that is joined on with && asks for more, not less.
  const isReplaced = old !== undefined && !` && ${now} && `.includes(` && ${old} && `);
  return isReplaced || (before !== "" && occurrences(after, EXCUSE) > occurrences(before, EXCUSE));
}

function tasksEdited(before: string, after: string): string[] | undefined {
  const names = [...linesOnlyIn(before, after), ...linesOnlyIn(after, before)].map(
    ({ text }) => TASK_LINE.exec(text)?.[1],
  );
  return names.length > 0 && names.every((name) => name !== undefined) ? names : undefined;
}

/** The edit without its text, for a recording that is to be shared. */
export function withSignsOnly({ text, ...edit }: Edit): Edit {
  return text && edit.path ? { ...edit, signs: signsOf(edit.path, text) } : edit;
}
