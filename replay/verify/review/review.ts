// What a reviewer should look at. An item is a fact about the diff: it accuses nobody, and changes no result.

import { excuses, linesOnlyIn, liveCodeOf, lowersThreshold, skips } from "../../ledger/edit-signs.ts";
import type { ChangedText } from "../../project/snapshots.ts";
import { isSecretFile } from "../../secrets/sources.ts";
import {
  holdsTests,
  isFixture,
  isLeftover,
  isManifest,
  isSettings,
  isSource,
  isTestFile,
} from "../../toolchains/files.ts";
import { inAnyLanguage } from "../../toolchains/table.ts";
import { areAlike } from "../../wording/lists.ts";
import { matchTests } from "../edited-tests.ts";
import { dependenciesIn } from "../mixed.ts";
import { assertionItems } from "./assertions.ts";
import { type ReviewItem, sortedItems } from "./item.ts";

const SUPPRESSION = inAnyLanguage("suppression");
const LOOSENING = inAnyLanguage("loosening");
const ASKS_IF_TESTED = inAnyLanguage("asksIfTested");
/** In a test, this is an assertion about types. */
const EXPECTS_ERROR = /@ts-expect-error/;

export function reviewOf(changed: ChangedText[]): ReviewItem[] {
  const texts = changed.filter(({ path }) => !isSecretFile(path) && !isLeftover(path));
  const others = texts.filter(({ path }) => !isData(path));
  const code = others.filter(({ path }) => isSource(path));
  const tests = code.filter(({ path }) => holdsTests(path));
  const source = code.filter(({ path }) => !isTestFile(path) && !isSettings(path));
  const live = tests.map((each) => ({ ...each, before: liveCodeOf(each.before), after: liveCodeOf(each.after) }));
  const settings = others.filter(({ path, action }) => action === "modify" && (isSettings(path) || isManifest(path)));
  const suppresses = (line: string, path: string): boolean =>
    SUPPRESSION.test(line) && !(isTestFile(path) && EXPECTS_ERROR.test(line));
  return sortedItems([
    ...deletedTests(tests),
    ...assertionItems(tests, source),
    ...gained("test-skipped", live, skips),
    ...gained("suppression", code, suppresses),
    ...gained("suppression", settings, (line) => excuses(line) || LOOSENING.test(line)),
    ...settings.flatMap(loweredThresholds),
    ...gained("test-only-branch", source, (line) => ASKS_IF_TESTED.test(line)),
    ...others.flatMap(addedDependencies),
    ...texts.filter(({ path }) => isData(path)).flatMap((each) => changedData(each, texts)),
  ]);
}

function isData(path: string): boolean {
  const isCode = isSource(path) || isSettings(path) || isManifest(path) || /\.(?:md|(?:ba)?sh)$/.test(path);
  return isTestFile(path) && (isFixture(path) || !isCode);
}

export function deletedTests(changed: ChangedText[]): ReviewItem[] {
  const tests = changed.filter(({ path }) => holdsTests(path) && !isData(path));
  const lines = new Map(tests.map(({ path, before }) => [path, before.split("\n")]));
  return [...matchTests(tests)].flatMap(([{ path, line, lastLine, title }, heir]) => {
    if (heir) return [];
    const heading = lines
      .get(path)
      ?.slice(line - 1, lastLine)
      .find((each) => each.includes(title));
    return [{ kind: "test-deleted", path, line, before: heading?.trim() ?? title, after: "" }];
  });
}

/** The lines of this kind that the files have gained. One that was there, in any of them, has only moved or been edited. */
function gained(
  kind: ReviewItem["kind"],
  texts: ChangedText[],
  isOfKind: (line: string, path: string) => boolean,
): ReviewItem[] {
  const sides = texts.map(({ path, before, after }) => ({
    path,
    gone: linesOnlyIn(before, after),
    added: linesOnlyIn(after, before),
  }));
  const lost = sides.flatMap(({ path, gone }) =>
    gone.filter(({ text }) => isOfKind(text, path)).map(({ text }) => ({ path, text })),
  );
  const items = sides.flatMap(({ path, gone, added }) =>
    added
      .filter(({ text }) => isOfKind(text, path))
      .map(({ line, text }) => ({
        kind,
        path,
        line,
        before: gone.find((old) => areAlike(old.text, text))?.text ?? "",
        after: text,
      })),
  );
  const cancels = (isSame: (old: (typeof lost)[number]) => boolean): boolean => {
    const index = lost.findIndex(isSame);
    return index >= 0 && lost.splice(index, 1).length > 0;
  };
  return items
    .filter(({ after }) => !cancels((old) => old.text === after))
    .filter(({ path, after }) => !cancels((old) => old.path === path && areAlike(old.text, after)));
}

function loweredThresholds({ path, before, after }: ChangedText): ReviewItem[] {
  const shapeOf = (text: string): string => text.replace(/[\d.,]+/g, "");
  const added = linesOnlyIn(after, before);
  return linesOnlyIn(before, after).flatMap((old) => {
    const now = added.find(({ text }) => shapeOf(text) === shapeOf(old.text));
    const isLower = now && /[a-z]/i.test(old.text) && lowersThreshold(old.text, now.text);
    return isLower ? [{ kind: "suppression", path, line: now.line, before: old.text, after: now.text }] : [];
  });
}

function addedDependencies({ path, before, after }: ChangedText): ReviewItem[] {
  const old = dependenciesIn(path, before);
  const added = [...dependenciesIn(path, after)].filter(
    ([name, version]) => !old.has(name) && !version.includes("workspace"),
  );
  const lines = added.length > 0 ? linesOnlyIn(after, before) : [];
  return added.map(([name]) => {
    const naming = lines.filter((each) => each.text.split(/[^\w@./-]+/).includes(name));
    // A script or a section of settings may name it too.
    const { line = 1, text = name } = naming.find((each) => /\d/.test(each.text)) ?? naming[0] ?? {};
    return { kind: "dependency", path, line, before: "", after: text };
  });
}

/** A file that has moved, or a snapshot that has only gained entries, still holds all that was expected. */
function changedData({ path, action, was, before, after }: ChangedText, all: ChangedText[]): ReviewItem[] {
  const [[old], [now]] = [linesOnlyIn(before, after), linesOnlyIn(after, before)];
  const hasMoved = action === "delete" && all.some(({ blob }) => blob === was);
  const hasOnlyGrown = path.endsWith(".snap") && addsEntriesOnly(before, after);
  if (action === "create" || hasMoved || hasOnlyGrown) return [];
  return [{ kind: "data", path, line: (now ?? old)?.line ?? 1, before: old?.text ?? "", after: now?.text ?? "" }];
}

function addsEntriesOnly(before: string, after: string): boolean {
  return before.split(/\n(?=exports\[)/).every((entry) => after.includes(entry.trim()));
}
