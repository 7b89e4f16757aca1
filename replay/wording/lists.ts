/** The first of each list, then the second of each, and so on. */
export function alternating<T>(lists: T[][]): T[] {
  const ranked = lists.flatMap((list) => list.map((item, rank) => ({ item, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

/** The share of the longer list that the other has too, from 0 to 1. */
export function likeness(one: string[], other: string[]): number {
  const waiting = Map.groupBy(other, String);
  const shared = one.filter((item) => waiting.get(item)?.pop() !== undefined);
  return shared.length / Math.max(1, one.length, other.length);
}

/** They have half of their words in common. */
export function areAlike(one: string, other: string): boolean {
  return likeness(one.match(/[^\W_]+/g) ?? [], other.match(/[^\W_]+/g) ?? []) >= 0.5;
}
