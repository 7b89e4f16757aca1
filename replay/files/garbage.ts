import process from "node:process";

const LOWEST_CEILING = 300e6;
const HEADROOM = 1.3;
let ceiling = LOWEST_CEILING;

/** Where memory is plentiful, Bun lets the garbage of a long batch grow to twenty times what is in use. */
export function collectGarbageIfLarge(): void {
  const { Bun: bun } = globalThis as { Bun?: { gc(isForced: boolean): void } };
  if (!bun || process.memoryUsage.rss() < ceiling) return;
  bun.gc(true);
  ceiling = Math.max(LOWEST_CEILING, process.memoryUsage.rss() * HEADROOM);
}
