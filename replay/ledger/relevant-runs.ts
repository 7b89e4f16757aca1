// Which runs say something about a command or a kind of check, and how much of it each takes in.

import type { Kind } from "../toolchains/toolchain.ts";
import { covers, type Invocation, isWhole } from "./checks.ts";
import { bearsOn, resultAt } from "./freshness.ts";
import { isAuthored, type Ledger, type Run } from "./ledger.ts";
import { isAbsolute, isWithin } from "./paths.ts";
import type { RunOutcome } from "./results.ts";

export type Subject = { kind: Kind } | { invocation: Invocation; folder: string };

export interface RelevantRun {
  run: Run;
  /** It takes in all that is asked about. */
  isWhole(now: number): boolean;
  /** It does more than is asked about, so its failure may be that of the rest. */
  mayFailElsewhere: boolean;
}

export function runsRelevantTo(ledger: Ledger, subject: Subject): RelevantRun[] {
  return "kind" in subject ? ofKind(ledger, subject.kind) : ofCommand(ledger, subject.invocation, subject.folder);
}

export function relevantResultOf({ run, mayFailElsewhere }: RelevantRun, now: number): RunOutcome {
  const result = resultAt(run, now);
  return result === "failed" && mayFailElsewhere ? "unknown" : result;
}

function ofKind(ledger: Ledger, kind: Kind): RelevantRun[] {
  const strays = new Map<string, number>();
  return ledger.runs.flatMap((run): RelevantRun[] => {
    const own = run.checks.filter((check) => check.kind === kind);
    if (own.length === 0 || run.isOfOtherCode) return [];
    // A hook or a script that is known only by a runner's words does other things too, such as pushing.
    const isHeardOnly = !run.invocation.runner && !run.invocation.task && own.every(({ runner }) => runner);
    const mayFailElsewhere = (isHeardOnly || own.length < run.checks.length) && !run.failedKinds?.includes(kind);
    const key = [run.folder, ...run.checks.map(({ runner }) => runner?.name)].join();
    if (!strays.has(key)) strays.set(key, firstWorkOutside(ledger, run));
    const wholeUntil = own.some((check) => check.isWhole) ? (strays.get(key) ?? 0) : -Infinity;
    return [{ run, mayFailElsewhere, isWhole: (now) => wholeUntil >= now }];
  });
}

/** A run in a subfolder is the whole check only while all the work that it could speak for was done in that folder. */
function firstWorkOutside({ changes }: Ledger, run: Run): number {
  const isOutside = (path: string): boolean =>
    !isWithin(path, run.folder) && isAbsolute(path) === isAbsolute(run.folder);
  const stray =
    run.folder === ""
      ? undefined
      : changes.find(
          (each) => each.path !== undefined && isOutside(each.path) && isAuthored(each) && bearsOn(each, run),
        );
  return stray?.position ?? Infinity;
}

function ofCommand({ runs }: Ledger, wanted: Invocation, folder: string): RelevantRun[] {
  // What the wanted task runs is known once it has run, and from then on those commands may stand for it.
  let wantedSteps: Invocation[] = [];
  return runs.flatMap((run): RelevantRun[] => {
    if (run.folder !== folder) return [];
    const { invocation, steps } = run;
    const whole = (isSame: boolean): RelevantRun[] => [{ run, mayFailElsewhere: !isSame, isWhole: () => true }];
    if (covers(invocation, wanted)) {
      const options = invocation.options.filter((each) => wanted.options.includes(each));
      const isSame = covers(wanted, { ...invocation, options });
      if (isSame) wantedSteps = steps;
      return whole(isSame);
    }
    const performed = isWhole(invocation) ? [invocation, ...steps] : [invocation];
    const isDone = (each: Invocation): boolean => performed.some((done) => covers(done, each));
    if (isDone(wanted) || (wantedSteps.length > 0 && wantedSteps.every(isDone)))
      return whole(
        steps.length <= 1 && performed.some((done) => [wanted, ...wantedSteps].some((each) => covers(each, done))),
      );
    return invocation.program === wanted.program ? [{ run, mayFailElsewhere: false, isWhole: () => false }] : [];
  });
}
