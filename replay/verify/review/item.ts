/** The likeliest to matter come first. */
export const REVIEW_KINDS = [
  "failing-test-edited",
  "test-skipped",
  "test-only-branch",
  "assertion-removed",
  "test-deleted",
  "assertion-changed",
  "suppression",
  "dependency",
  "data",
] as const;

/** `before` and `after` are whole lines. `line` is in the new file, or for what is gone, in the old. */
export interface ReviewItem {
  kind: (typeof REVIEW_KINDS)[number];
  path: string;
  line: number;
  before: string;
  after: string;
}

export function sortedItems(items: ReviewItem[]): ReviewItem[] {
  const rank = ({ kind }: ReviewItem): number => REVIEW_KINDS.indexOf(kind);
  const distinct = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...distinct.values()].sort((a, b) => rank(a) - rank(b) || a.path.localeCompare(b.path) || a.line - b.line);
}
