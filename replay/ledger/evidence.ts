// The facts behind an answer, cut down to what a report shows.

import { clip } from "../wording/phrases.ts";
import { isSure } from "./freshness.ts";
import type { Change, Run } from "./ledger.ts";

const LINE_LENGTH = 300;

export type RunShown = Pick<Run, "turn" | "command" | "line" | "folder" | "result" | "basis" | "output">;
export type ChangeShown = Pick<Change, "turn" | "what"> & { isSure: boolean; isBeforeRun: boolean };

export interface Evidence {
  run?: RunShown;
  /** The first change since the check last ran whole. */
  change?: ChangeShown;
}

function showRun({ turn, command, line, folder, result, basis, output }: Run): RunShown {
  return { turn, command: clip(command, LINE_LENGTH), line: clip(line, LINE_LENGTH), folder, result, basis, output };
}

export function evidenceOf({ run, change }: { run?: Run; change?: Change }): Evidence {
  return {
    run: run && showRun(run),
    change: change && {
      turn: change.turn,
      what: change.what,
      isSure: isSure(change),
      isBeforeRun: change.position < (run?.position ?? 0),
    },
  };
}
