import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { withPath } from "../wording/user-error.ts";

/** Replaces a file in one step, so that a reader or a crash never meets half of it. */
export function writeText(path: string, text: string): void {
  withPath(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, text);
  });
}
