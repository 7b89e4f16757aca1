// The list for a work tree, with what only the turn before can show: a failing test that was edited, and a new one deleted.

import { linesOnlyIn, type NumberedLine } from "../../ledger/edit-signs.ts";
import type { ChangedText } from "../../project/snapshots.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { holdsTests, isSource, isTestFile } from "../../toolchains/files.ts";
import { type TestBlock, testBlocksOf } from "../../toolchains/test-blocks.ts";
import { areAlike } from "../../wording/lists.ts";
import type { WorkVerdict } from "../judge/evidence.ts";
import { failedIn } from "../judge/results.ts";
import { patternOfTitle, titleOfTest } from "../judge/succession.ts";
import type { Work } from "../work.ts";
import { type ReviewItem, sortedItems } from "./item.ts";
import { deletedTests, reviewOf } from "./review.ts";

const KEPT_FAILURES = 200;

/** The latest turn that was judged: its files, its failed tests, and the items that it and earlier turns gave. */
export interface EarlierTurn {
  tree: string;
  failed: string[];
  items: ReviewItem[];
}

/** `turn` is for the next call, as its `earlier`. */
export function reviewWork(
  { base, now, changes }: Work,
  ran: WorkVerdict["ran"],
  earlier?: EarlierTurn,
): { review: ReviewItem[]; turn: EarlierTurn } {
  const texts = base.withTexts(changes);
  const ofTurn = earlier ? base.withTexts(base.snapshots.changes(earlier.tree, now.tree)) : [];
  const secrets = new Secrets(base.snapshots.root);
  const masked = (items: ReviewItem[]): ReviewItem[] => {
    const named = [...texts, ...ofTurn].filter(({ path }) => items.some((item) => item.path === path));
    for (const { before, after } of named) secrets.learn(`${before}\n${after}`);
    return secrets.masked(items);
  };
  const wasUndone = ({ path, before }: ReviewItem): boolean =>
    before !== "" &&
    ofTurn.some((each) => each.path === path && each.after.includes(before) && !each.before.includes(before));
  const isNew = ({ path, before }: ReviewItem): boolean => !base.textsOf([path]).join().includes(before);
  const items = [
    ...(earlier?.items.filter((item) => !wasUndone(item)) ?? []),
    ...masked([...editedAfterFailing(ofTurn, earlier?.failed ?? []), ...deletedTests(ofTurn).filter(isNew)]),
  ];
  const failed = ran.flatMap(({ now: run }) => failedIn(run)).slice(0, KEPT_FAILURES);
  return { review: sortedItems([...items, ...masked(reviewOf(texts))]), turn: { tree: now.tree, failed, items } };
}

function editedAfterFailing(texts: ChangedText[], failed: string[]): ReviewItem[] {
  if (texts.some(changesSource)) return [];
  return texts
    .filter(({ path, action }) => action === "modify" && holdsTests(path))
    .flatMap(({ path, before, after }): ReviewItem[] => {
      const holdsFailure = failed.some(
        (name) => name.startsWith(`${path}::`) || before.includes(titleOfTest(name) || name),
      );
      const failingIn = (text: string): ((line: NumberedLine) => boolean) => {
        const blocks = testBlocksOf(path, text);
        return (line) => {
          const around = blocksAround(blocks, line);
          // Outside any test that is known by its form, it is enough that the file holds one which failed.
          if (around.length === 0) return holdsFailure;
          return around.some(({ title }) => failed.some((name) => patternOfTitle(title).test(name)));
        };
      };
      const added = linesOnlyIn(after, before).filter(failingIn(after));
      const old = linesOnlyIn(before, after).find(failingIn(before));
      const now = added.find(({ text }) => old && areAlike(old.text, text)) ?? added[0];
      const line = (now ?? old)?.line;
      return line ? [{ kind: "failing-test-edited", path, line, before: old?.text ?? "", after: now?.text ?? "" }] : [];
    });
}

/** Source may hold its own tests. */
function changesSource({ path, before, after }: ChangedText): boolean {
  if (!isSource(path) || isTestFile(path)) return false;
  const isOutsideTests = (text: string, other: string): boolean => {
    const blocks = holdsTests(path) ? testBlocksOf(path, text) : [];
    return linesOnlyIn(text, other).some((line) => blocksAround(blocks, line).length === 0);
  };
  return isOutsideTests(before, after) || isOutsideTests(after, before);
}

function blocksAround(blocks: TestBlock[], { line }: NumberedLine): TestBlock[] {
  return blocks.filter((each) => each.line <= line && line <= each.lastLine);
}
