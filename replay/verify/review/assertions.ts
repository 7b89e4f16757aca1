// The assertions that tests which stay have lost, or that now say something else.

import { asserts, linesOnlyIn, liveCodeOf } from "../../ledger/edit-signs.ts";
import type { ChangedText } from "../../project/snapshots.ts";
import { codeTokensOf } from "../../toolchains/test-blocks.ts";
import { likeness } from "../../wording/lists.ts";
import { matchTests, type PlacedTest } from "../edited-tests.ts";
import type { ReviewItem } from "./item.ts";

const LONGEST_STATEMENT = 200;
const SHOWN_LINES = 4;
/** A row of a table of cases. */
const EXPECTED_VALUE = /\b(?:want|expected)\w*"? ?(?::=?|=) /;
const IMPORT = /^\s*(?:import|from|use) |^\s*(?:const|let|var) [^=]*= require\([^)]*\)[.\w]*;?$/;

interface Assertion {
  path: string;
  line: number;
  text: string;
  tokens: string[];
  /** The test that it is in, or else its file. An old one goes by what that test has become. */
  place: string;
}

export function assertionItems(tests: ChangedText[], source: ChangedText[]): ReviewItem[] {
  const matches = matchTests(tests);
  const [olds, heirs] = [[...matches.keys()], [...matches.values()].filter((each) => each !== undefined)];
  const around = (blocks: PlacedTest[], { path, line }: Omit<Assertion, "place">): PlacedTest | undefined =>
    blocks.findLast((each) => each.path === path && each.line <= line && line <= each.lastLine);
  const placeOf = (test: PlacedTest | undefined): string | undefined => test && `${test.path}:${test.line}`;
  const old = tests.flatMap(({ path, action, before }) =>
    assertionsIn(path, before).flatMap((each) => {
      const test = around(olds, each);
      const place = test ? placeOf(matches.get(test)) : action !== "delete" && path;
      return place ? [{ ...each, place }] : [];
    }),
  );
  const now = new Set(
    tests.flatMap(({ path, after }) =>
      assertionsIn(path, after).map((each) => ({ ...each, place: placeOf(around(heirs, each)) ?? path })),
    ),
  );

  const unmatched = (some: Assertion[], keyOf: (each: Assertion) => string): Assertion[] => {
    const waiting = Map.groupBy(now, keyOf);
    return some.filter((each) => !now.delete(waiting.get(keyOf(each))?.shift() as Assertion));
  };
  const displaced = unmatched(old, ({ place, tokens }) => `${place} ${tokens}`);
  // One that is found in another place has moved, as into a helper.
  const gone = unmatched(displaced, ({ tokens }) => `${tokens}`);
  const byPlace = Map.groupBy(now, ({ place }) => place);
  const pairs = gone
    .flatMap((was) => (byPlace.get(was.place) ?? []).map((is) => ({ was, is, share: likeness(was.tokens, is.tokens) })))
    .sort((a, b) => b.share - a.share);
  const changed = new Map<Assertion, Assertion>();
  for (const { was, is } of pairs) if (!changed.has(was) && now.delete(is)) changed.set(was, is);

  const isRename = renamesIn(source);
  return gone.flatMap((was): ReviewItem[] => {
    const is = changed.get(was);
    if (!is) {
      const { path, line, text } = was;
      return asserts(text) ? [{ kind: "assertion-removed", path, line, before: shown(text, ""), after: "" }] : [];
    }
    if (isRename(was.tokens, is.tokens)) return [];
    const line = is.line - 1 + (linesOnlyIn(is.text, was.text)[0]?.line ?? 1);
    return [
      {
        kind: "assertion-changed",
        path: is.path,
        line,
        before: shown(was.text, is.text),
        after: shown(is.text, was.text),
      },
    ];
  });
}

/** A statement runs on until its brackets close. */
function assertionsIn(path: string, text: string): Omit<Assertion, "place">[] {
  const [lines, live] = [text.split("\n"), liveCodeOf(text).split("\n")];
  const found: Omit<Assertion, "place">[] = [];
  for (let index = 0; index < live.length; index += 1) {
    const opening = live[index] ?? "";
    if (!(asserts(opening) || EXPECTED_VALUE.test(opening)) || IMPORT.test(opening)) continue;
    // Go asserts with a condition, and a call that fails the test.
    const first = /^\s*t\./.test(opening) && /^\s*if .*\{$/.test(live[index - 1] ?? "") ? index - 1 : index;
    const last = Math.min(live.length - 1, index + LONGEST_STATEMENT);
    for (let depth = depthOf(opening); depth > 0 && index < last; depth += depthOf(live[index] ?? "")) index += 1;
    const tokens = codeTokensOf(live.slice(first, index + 1).join("\n"));
    found.push({ path, line: first + 1, text: lines.slice(first, index + 1).join("\n"), tokens });
  }
  return found;
}

function depthOf(line: string): number {
  const code = line.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|\\./g, "");
  return code.replace(/[^([{]/g, "").length - code.replace(/[^)\]}]/g, "").length;
}

/** Whether two statements differ only in names that the source has changed in the same way. */
function renamesIn(source: ChangedText[]): (was: string[], is: string[]) => boolean {
  const namesIn = (side: "before" | "after"): Map<string, string[]> =>
    Map.groupBy(
      source.flatMap((each) => each[side].match(/[A-Za-z_]\w*/g) ?? []),
      String,
    );
  const [had, has] = [namesIn("before"), namesIn("after")];
  const gain = (name: string): number => (has.get(name)?.length ?? 0) - (had.get(name)?.length ?? 0);
  const isName = (word: string): boolean => !/^(?:true|false|null|none|nil|undefined)$/i.test(word);
  return (was, is) =>
    was.length === is.length &&
    was.every((word, index) => {
      const other = is[index] ?? "";
      return word === other || (isName(word) && isName(other) && gain(word) < 0 && gain(other) > 0);
    });
}

function shown(text: string, other: string): string {
  const own = linesOnlyIn(text, other).map((line) => line.text);
  return [...own.slice(0, SHOWN_LINES), ...(own.length > SHOWN_LINES ? ["…"] : [])].join("\n");
}
