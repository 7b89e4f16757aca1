import process from "node:process";
import { INTERRUPTED, UserError } from "../wording/user-error.ts";
import { log } from "./terminal.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Lets `work` clean up after Ctrl+C. If it then fails, the user is told `notice`. Returns the exit code. */
export async function interruptible(notice: string, work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const interrupt = new AbortController();
  const onSignal = (): void => interrupt.abort();
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await work(interrupt.signal);
  } catch (error) {
    if (!interrupt.signal.aborted || !(error instanceof UserError)) throw error;
    log.warn(notice);
    return INTERRUPTED;
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
