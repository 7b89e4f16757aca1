/** A share, with its 95% Wilson interval. */
export interface Rate {
  count: number;
  of: number;
  low: number;
  high: number;
}

const Z = 1.96;

export function rate(count: number, of: number): Rate {
  if (of === 0) return { count, of, low: 0, high: 1 };
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const margin = (Z * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)) / (of + Z ** 2);
  return { count, of, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin) };
}

/** The two-sided exact sign test: how often two equals would split their differences at least this unevenly. */
export function signTest(wins: number, losses: number): number {
  const differences = wins + losses;
  let logChance = -differences * Math.LN2;
  let tail = 0;
  for (let fewer = 0; fewer <= Math.min(wins, losses); fewer += 1) {
    tail += Math.exp(logChance);
    logChance += Math.log((differences - fewer) / (fewer + 1));
  }
  return Math.min(1, 2 * tail);
}

/** The item that comes up most often, the earliest of those that tie, and how often. */
export function commonest<T>(items: readonly T[], keyOf: (item: T) => unknown): { item: T; times: number } | undefined {
  const counts = new Map<unknown, { item: T; times: number }>();
  for (const item of items) {
    const entry = counts.get(keyOf(item)) ?? { item, times: 0 };
    entry.times += 1;
    counts.set(keyOf(item), entry);
  }
  return [...counts.values()].sort((a, b) => b.times - a.times)[0];
}

export function numbered(length: number): number[] {
  return Array.from({ length }, (_, index) => index + 1);
}
