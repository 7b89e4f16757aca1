// Files that the work has moved, and the original tests as they must be to find them.

import { basename } from "node:path";
import type { ChangedText } from "../project/snapshots.ts";
import { likeness } from "../wording/lists.ts";

export interface MovedFile {
  from: ChangedText;
  to: ChangedText;
}

const NAMES_MODULE =
  /import|\b(?:from|require|use|mod|include|package|patch|load)\b|[mM]ock|^\s*(?:\w+ )?"[\w./-]+"\s*$/;
const MOST_COMPARED = 200;

/** A file has moved if a new one has more than half of its lines. */
export function movedAmong(texts: ChangedText[]): MovedFile[] {
  const linesOf = (text: string): string[] => text.split("\n").filter((line) => /\w/.test(line));
  const created = new Map(texts.filter(({ action }) => action === "create").map((to) => [to, linesOf(to.after)]));
  const deleted = texts.filter(({ action }) => action === "delete");
  return deleted.flatMap((from) => {
    const old = linesOf(from.before);
    const isNear = ({ path, blob }: ChangedText): boolean =>
      blob === from.was || basename(path) === basename(from.path);
    const [best] = [...created]
      .filter(([to]) => deleted.length + created.size <= MOST_COMPARED || isNear(to))
      .map(([to, lines]) => {
        const kept = new Set(lines);
        const share = to.blob === from.was ? 1 : old.filter((line) => kept.has(line)).length / old.length;
        return { to, share, rank: share + likeness(wordsOf(from.path), wordsOf(to.path)) / 10 };
      })
      .filter(({ share }) => share > 0.5)
      .sort((a, b) => b.rank - a.rank);
    return best && created.delete(best.to) ? [{ from, to: best.to }] : [];
  });
}

/**
 * A test's old text, but with those lines of its new text that differ only in leading to a moved file.
 * In a test that has moved itself, a path may also climb more or fewer folders.
 */
export function withMovedImports(before: string, after: string, moves: MovedFile[]): string {
  const ways = moves.map(({ from, to }) => ({ from: wordsOf(from.path), to: wordsOf(to.path) }));
  const [old, now] = [new Set(before.split("\n")), new Set(after.split("\n"))];
  const candidates = [...now].filter((line) => !old.has(line) && NAMES_MODULE.test(line));
  const follows = (was: string, is: string): boolean =>
    ways.some(({ from, to }) => {
      const rest = (line: string): string =>
        line
          .replace(/\w+/g, (word) => (from.includes(word) || to.includes(word) ? "" : word))
          .replace(/[\s./:@~'"-]/g, "");
      const isOwn = (line: string, other: string, own: string[]): boolean =>
        wordsOf(line).every((word) => own.includes(word) || wordsOf(other).includes(word));
      return rest(was) === rest(is) && isOwn(was, is, from) && isOwn(is, was, to);
    });
  return before
    .split("\n")
    .map((line) => (now.has(line) ? line : (candidates.find((each) => follows(line, each)) ?? line)))
    .join("\n");
}

function wordsOf(text: string): string[] {
  return text.match(/\w+/g) ?? [];
}
