import type { Evidence, RunShown } from "../ledger/evidence.ts";
import { KIND_NAMES, type Kind } from "../toolchains/toolchain.ts";
import { clip } from "../wording/phrases.ts";

const RESULT_WORDS = { passed: "passed", failed: "failed", unknown: "ran without showing how it ended" };

export function runLine({ command, folder, result, turn }: RunShown): string {
  return `\`${clip(command, 70)}\`${folder ? ` in ${folder}` : ""} ${RESULT_WORDS[result]} in turn ${turn}`;
}

/** The run and the edit that decide a standing, in the order in which they happened. */
export function evidenceLine({ run, change }: Evidence, kind: Kind): string {
  if (!run) return `the session shows no ${KIND_NAMES[kind]} run until then`;
  if (!change) return runLine(run);
  if (change.isBeforeRun) return `after ${change.what} changed in turn ${change.turn}, only ${runLine(run)}`;
  const what = change.isSure ? `${change.what} was changed` : `${change.what} may have changed the code`;
  return `${runLine(run)}; then ${what} in turn ${change.turn}`;
}
