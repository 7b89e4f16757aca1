// What was done to the tests, word by word, so that a reviewer can tell a rename from a changed expectation.

import { isSecretFile } from "../secrets/sources.ts";
import { clip } from "../wording/phrases.ts";
import type { Base, TestChange } from "./base.ts";
import { changeLine } from "./wording.ts";

export interface TestEdits {
  /** Names that were replaced in the source and in the tests alike, as "old → new". */
  renames: string[];
  /** Every other edit of a test that was there, with its file. */
  others: string[];
}

interface WordEdit {
  was: string;
  now: string;
}

const WORD_DIFF = [
  "diff",
  "-U0",
  "--no-color",
  "--word-diff=porcelain",
  "--word-diff-regex=[[:alnum:]_]+|[^[:space:]]",
];
const MAX_FILES = 100;
const WIDTH = 50;

export function testEditsOf(base: Base, tree: string, testChanges: TestChange[]): TestEdits {
  const { snapshots } = base;
  const modified = snapshots
    .changes(base.tree, tree)
    .filter(({ path, action }) => action === "modify" && !isSecretFile(path));
  const kept = snapshots.keptAmong(modified.flatMap(({ was, blob }) => [was, blob]));
  const comparable = modified.filter(({ was, blob }) => kept.has(was) && kept.has(blob)).slice(0, MAX_FILES);
  const edits = new Map(
    comparable.map(({ path, was, blob }) => [path, editsIn(snapshots.git([...WORD_DIFF, was, blob]))]),
  );

  const isTest = (path: string): boolean => testChanges.some((change) => change.path === path);
  const inSource = [...edits].flatMap(([path, some]) => (isTest(path) ? [] : some));
  const sourceRenames = new Set(inSource.filter(({ was, now }) => isName(was) && isName(now)).map(arrow));
  const renames = new Set<string>();
  const others = testChanges.flatMap((change) => {
    const own = change.role === "mixed" ? undefined : edits.get(change.path);
    if (!own) return change.action === "create" && change.role === "test" ? [] : [changeLine(change)];
    return own.flatMap((edit) => {
      if (!sourceRenames.has(arrow(edit))) return [`${change.path}: ${describe(edit)}`];
      renames.add(arrow(edit));
      return [];
    });
  });
  return { renames: [...renames], others: [...new Set(others)] };
}

/** In this format a line begins with "-" for words that went, "+" for words that came, and "~" for a line's end. */
function editsIn(diff: string): WordEdit[] {
  const edits: WordEdit[] = [];
  let open: WordEdit | undefined;
  for (const line of diff.slice(diff.indexOf("\n@@") + 1).split("\n")) {
    const side = { "-": "was" as const, "+": "now" as const }[line.charAt(0)];
    if (side && !open) {
      open = { was: "", now: "" };
      edits.push(open);
    }
    if (side && open) open[side] = `${open[side]} ${line.slice(1)}`.trim();
    else if (line !== "~") open = undefined;
  }
  return edits;
}

function isName(words: string): boolean {
  return /^[A-Za-z_]\w*$/.test(words) && !/^(?:true|false|null|none|nil|undefined)$/i.test(words);
}

function arrow({ was, now }: WordEdit): string {
  return `${was} → ${now}`;
}

function describe({ was, now }: WordEdit): string {
  const [old, latest] = [was, now].map((words) => `\`${clip(words, WIDTH)}\``);
  if (!was) return `added ${latest}`;
  return now ? `${old} → ${latest}` : `removed ${old}`;
}
