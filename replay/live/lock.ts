import { linkSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import process from "node:process";
import { errorCode, UserError } from "../wording/user-error.ts";
import type { Store } from "./store.ts";

/** A live pid with a lock this old belongs to some other process, as after a reboot. */
const MAX_SILENCE_MS = 60_000;

export interface Lock {
  /** Call every few seconds. */
  refresh(): void;
  release(): void;
}

/**
 * Makes this process the only one that drives a goal.
 * Locks are numbered and a dead one is never removed, so two takers of the same dead lock cannot both succeed.
 */
export function lockGoal(store: Store, id: string): Lock {
  store.create();
  const latest = latestLock(store, id);
  const path = store.path(id, `lock${latest + 1}`);
  const busy = new UserError(
    `Goal ${id} is being run by another process. See it with "goal.ts status", or end it with "goal.ts clear".`,
  );
  if (isHeld(store.path(id, `lock${latest}`))) throw busy;
  // Linking makes the file appear with its content already in it.
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, `${process.pid}`);
  try {
    linkSync(draft, path);
  } catch (error) {
    throw errorCode(error) === "EEXIST" ? busy : error;
  } finally {
    rmSync(draft);
  }
  return {
    refresh: () => utimesSync(path, new Date(), new Date()),
    release: () => rmSync(path, { force: true }),
  };
}

export function isRunning(store: Store, id: string): boolean {
  return isHeld(store.path(id, `lock${latestLock(store, id)}`));
}

function latestLock(store: Store, id: string): number {
  const prefix = `${id}.lock`;
  return Math.max(
    0,
    ...store
      .names()
      .map((name) =>
        name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length)) ? Number(name.slice(prefix.length)) : 0,
      ),
  );
}

function isHeld(path: string): boolean {
  try {
    process.kill(Number(readFileSync(path, "utf8")), 0);
    return Date.now() - statSync(path).mtimeMs < MAX_SILENCE_MS;
  } catch {
    return false;
  }
}
