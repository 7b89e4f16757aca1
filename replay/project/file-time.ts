import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pause } from "../files/write-text.ts";

/**
 * The time by the file system's own clock, which may be coarse or off. Every later change has a later time.
 * It writes the file `probe`, and leaves one that has the returned time at `probe.then`.
 */
export function fileTimeNow(probe: string): number {
  const touch = (path: string): number => {
    writeFileSync(path, ".");
    return statSync(path).ctimeMs;
  };
  mkdirSync(dirname(probe), { recursive: true });
  const now = touch(`${probe}.then`);
  while (touch(probe) === now) pause();
  return now;
}
