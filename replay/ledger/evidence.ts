// The facts behind an answer, cut down to what a report shows.

import { KIND_NAMES, type Kind } from "../toolchains/toolchain.ts";
import { clip } from "../wording/phrases.ts";
import { isSure } from "./freshness.ts";
import type { BlindSpot, Change, Run } from "./ledger.ts";

const LINE_LENGTH = 300;

export type RunShown = Pick<Run, "turn" | "command" | "line" | "folder" | "result" | "basis" | "output">;
export type ChangeShown = Pick<Change, "turn" | "what"> & { isSure: boolean; isBeforeRun: boolean };

export interface Evidence {
  run?: RunShown;
  /** The first change since the check last ran whole. */
  change?: ChangeShown;
  /** A later command, of which it is not known whether it was the check. */
  unfamiliar?: Required<Pick<BlindSpot, "command" | "result">>;
}

function showRun({ turn, command, line, folder, result, basis, output }: Run): RunShown {
  return { turn, command: clip(command, LINE_LENGTH), line: clip(line, LINE_LENGTH), folder, result, basis, output };
}

export function evidenceOf({ run, change, unseen }: { run?: Run; change?: Change; unseen?: BlindSpot }): Evidence {
  return {
    ...(unseen?.command && {
      unfamiliar: { command: clip(unseen.command, LINE_LENGTH), result: unseen.result ?? "unknown" },
    }),
    run: run && showRun(run),
    change: change && {
      turn: change.turn,
      what: change.what,
      isSure: isSure(change),
      isBeforeRun: change.position < (run?.position ?? 0),
    },
  };
}

const RESULT_WORDS = { passed: "passed", failed: "failed", unknown: "ran without showing how it ended" };
const EXIT_WORDS = { ...RESULT_WORDS, passed: "exited 0" };

function runLine({ command, folder, result, turn }: RunShown): string {
  return `\`${clip(command, 70)}\`${folder ? ` in ${folder}` : ""} ${RESULT_WORDS[result]} in turn ${turn}`;
}

/** The run and the edit that decide a standing, in the order in which they happened. */
export function evidenceLine({ run, change, unfamiliar }: Evidence, kind: Kind): string {
  if (unfamiliar) {
    const ran = `\`${clip(unfamiliar.command, 70)}\` ${EXIT_WORDS[unfamiliar.result]}`;
    return `${ran}, and it is not known whether that is a ${KIND_NAMES[kind]} run`;
  }
  if (!run) return `the session shows no ${KIND_NAMES[kind]} run until then`;
  if (!change) return runLine(run);
  if (change.isBeforeRun) return `after ${change.what} changed in turn ${change.turn}, only ${runLine(run)}`;
  const what = change.isSure ? `${change.what} was changed` : `${change.what} may have changed the code`;
  return `${runLine(run)}; then ${what} in turn ${change.turn}`;
}
