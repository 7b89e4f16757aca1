import { createHash } from "node:crypto";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../files/read-text.ts";
import { isSecretFile } from "../secrets/sources.ts";
import { statsOf } from "./disk.ts";
import type { Snapshots } from "./snapshots.ts";
import type { Store } from "./store.ts";

interface FirstBase {
  files: [path: string, state: { digest: string; text?: string } | null][];
}

/**
 * The tree of a base that was stored as a copy of git's index (NAME.index) and a list of what differed (NAME.tree).
 * That list has the text of tests, and only a digest of other files.
 */
export function migrateBase(store: Store, name: string, snapshots: Snapshots): string {
  const { files }: FirstBase = JSON.parse(readText(store.path(name, "tree")));
  const index = store.path(name, "index");
  if (existsSync(index)) cpSync(index, snapshots.index, { preserveTimestamps: true });
  const entries = files.flatMap(([path, state]) => {
    if (!state) return [`0 ${"0".repeat(40)}\t${path}`];
    const stats = statsOf(join(snapshots.root, path));
    const now = stats?.isFile() ? readFileSync(join(snapshots.root, path)) : undefined;
    const isSame = now && createHash("sha256").update(now).digest("hex").startsWith(state.digest);
    // Any text that differs from the file's will show that it has changed.
    const content = isSame ? now : (state.text ?? state.digest);
    const blob = snapshots.git(
      ["hash-object", ...(isSecretFile(path) ? [] : ["-w"]), "--stdin", "--path", path],
      content,
    );
    return [`${(stats?.mode ?? 0) & 0o100 ? 100755 : 100644} ${blob}\t${path}`];
  });
  snapshots.git(["update-index", "-z", "--index-info"], entries.join("\0"));
  return snapshots.git(["write-tree", "--missing-ok"]);
}
