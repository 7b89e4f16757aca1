// A client may call goal.ts twice for one event: as a plugin and from the settings, or from two settings files.

import { linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { digestOf } from "../../files/digest.ts";
import type { JsonObject } from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import { statsOf } from "../../project/disk.ts";
import type { Store } from "../../project/store.ts";
import { orUndefined } from "../../wording/user-error.ts";

/** Longer than a client lets a hook run. */
const KEPT_MS = 15 * 60_000;

/** Whether this installation is the one to do `job` for this event. The first to ask is. */
export function claimCall(store: Store, job: "goal" | "gate", input: JsonObject): boolean {
  const folder = store.claimsFolder;
  store.create();
  mkdirSync(folder, { recursive: true });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - (statsOf(path)?.mtimeMs ?? Infinity) > KEPT_MS) rmSync(path, { force: true });
  }
  const installation = digestOf([process.env.CLAUDE_PLUGIN_ROOT, ...process.argv].join("\0"));
  const claim = join(folder, `${job}-${digestOf(JSON.stringify(input))}`);
  // Linking makes the file appear with its content already in it, and fails if it is there.
  const draft = `${claim}.${process.pid}`;
  writeFileSync(draft, installation);
  orUndefined(() => linkSync(draft, claim));
  rmSync(draft);
  return (textIfAny(claim) ?? installation) === installation;
}
