// Temporary folders that outlive neither their use nor a killed process.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { statsOf } from "../disk.ts";
import { isAliveSince } from "../lock.ts";
import { startReaper } from "../process-group.ts";

const PREFIX = "goal.ts-copy-";

/** Processes that bear its `markOf` end with it. One that a crash has left is removed first. */
export function openScratch(): { folder: string; remove(): Promise<void> } {
  sweepScratch();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`)));
  return { folder, remove: startReaper(folder, folder) };
}

export async function withScratch<T>(work: (folder: string) => Promise<T> | T): Promise<T> {
  const { folder, remove } = openScratch();
  try {
    return await work(folder);
  } finally {
    await remove();
  }
}

function sweepScratch(): void {
  for (const name of readdirSync(tmpdir()).filter((each) => each.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    const pid = Number.parseInt(name.slice(PREFIX.length), 10);
    const stats = statsOf(folder);
    const isOurs = stats?.isDirectory() && stats.uid === process.getuid?.();
    if (stats && isOurs && !isAliveSince(pid, stats.mtimeMs)) removeFolder(folder);
  }
}

/** Follows no link, and also removes folders that a tool has closed to writing, as Go does. */
export function removeFolder(folder: string): void {
  spawnSync("sh", ["-c", 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }', folder]);
}
