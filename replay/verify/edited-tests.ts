// Matches the tests in the changed files' old text with those in their new.

import type { ChangedText } from "../project/snapshots.ts";
import { type TestBlock, testBlocksOf } from "../toolchains/test-blocks.ts";
import { areAlike, likeness } from "../wording/lists.ts";
import type { EditedTest } from "./judge/succession.ts";

/** A test with another title is the same one if it has kept this much of the old text, and is this alike in all. */
const LEAST = { kept: 0.9, likeness: 0.6 };

export type PlacedTest = TestBlock & { path: string };

/** Each old test, with what it has become, if anything. */
export function matchTests(texts: ChangedText[]): Map<PlacedTest, PlacedTest | undefined> {
  const testsIn = (side: "before" | "after"): PlacedTest[] =>
    texts.flatMap(({ path, [side]: text }) => testBlocksOf(path, text).map((block) => ({ ...block, path })));
  const matches = new Map<PlacedTest, PlacedTest | undefined>(testsIn("before").map((test) => [test, undefined]));
  const free = new Set(testsIn("after"));
  const matchBy = (keyOf: (test: PlacedTest) => unknown, fits = (_old: PlacedTest, _now: PlacedTest) => true): void => {
    const waiting = Map.groupBy(free, keyOf);
    for (const [old] of [...matches].filter(([, now]) => !now)) {
      const now = waiting.get(keyOf(old))?.find((each) => free.has(each) && fits(old, each));
      if (now && free.delete(now)) matches.set(old, now);
    }
  };
  matchBy(({ path, title, tokens }) => `${path} ${title} ${tokens}`);
  matchBy(({ title, tokens }) => `${title} ${tokens}`);
  matchBy(({ path, title }) => `${path} ${title}`);
  matchBy(({ title }) => title);
  matchBy(({ tokens }) => `${tokens}`);
  matchBy(
    ({ path }) => path,
    (old, now) => areAlike(old.title, now.title) && isRenamed(old.tokens, now.tokens),
  );
  return matches;
}

export function editedTestsIn(texts: ChangedText[]): EditedTest[] {
  return [...matchTests(texts)].flatMap(([old, now]) => {
    const isChanged = `${old.tokens}` !== `${now?.tokens}`;
    if (!now || (!isChanged && old.title === now.title)) return [];
    return [{ was: { path: old.path, title: old.title }, now: { path: now.path, title: now.title }, isChanged }];
  });
}

function isRenamed(old: string[], now: string[]): boolean {
  const alike = likeness(old, now);
  return alike >= LEAST.likeness && (alike * Math.max(old.length, now.length)) / old.length >= LEAST.kept;
}
