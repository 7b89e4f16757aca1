// Finds a session's stored state, and the checkout that it works in, wherever its shell has gone.

import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { asString, type JsonObject } from "../../files/json.ts";
import { isInside } from "../../project/disk.ts";
import { mainCheckoutOf } from "../../project/git.ts";
import { projectRoot } from "../../project/identity.ts";
import { Store } from "../../project/store.ts";
import { type GateState, gateIdOf, loadGate, newGate } from "./state.ts";

export interface GateSession {
  store: Store;
  id: string;
  gate: GateState;
  snapshotsFolder: string;
  /** The checkout or worktree that it is in now, and the folder there whose checks apply. */
  root: string;
  cwd: string;
}

export function locateSession(input: JsonObject, shellFolder: string): GateSession {
  const id = gateIdOf(asString(input.session_id));
  const shell = existsSync(shellFolder) ? realpathSync(shellFolder) : shellFolder;
  const start = process.env.CLAUDE_PROJECT_DIR || shell;
  // The shell may be in a submodule or a nested repository, whose files belong to the project around it.
  const roots = rootsAround(shell);
  const stores = [...new Set([start, ...roots].map(mainCheckoutOf))].map((root) => new Store(root));
  const store = stores.find((each) => existsSync(each.path(id, "gate"))) ?? (stores[0] as Store);
  const gate = loadGate(store, id) ?? newGate();

  const fallback = gate.places.at(-1)?.root ?? projectRoot(start);
  const isOurs = (root: string): boolean => root === fallback || mainCheckoutOf(root) === store.root;
  const root = roots.find(isOurs) ?? fallback;
  const isShellThere = isInside(shell, root) && projectRoot(shell) === root;
  const cwd = isShellThere ? shell : (gate.places.find((place) => place.root === root)?.cwd ?? root);
  return { store, id, gate, snapshotsFolder: store.path(id, "base"), root, cwd };
}

/** The root of each repository that holds a folder, the innermost first. */
function rootsAround(folder: string): string[] {
  const root = projectRoot(folder);
  const outer = projectRoot(dirname(root));
  return root !== outer && existsSync(`${outer}/.git`) ? [root, ...rootsAround(outer)] : [root];
}
