// Asks the judge about a session's work, and says whose fault a failure is.

import { relative } from "node:path";
import { digestOf } from "../../files/digest.ts";
import { matcherOf } from "../../project/globs.ts";
import type { FileChange } from "../../project/snapshots.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { isLeftover, isProse, isTestFile } from "../../toolchains/files.ts";
import { usualChecks } from "../../verify/declared-checks.ts";
import { type JudgeOptions, judge } from "../../verify/execute.ts";
import { JUDGE_POLICIES, type JudgedCheck } from "../../verify/judge/evidence.ts";
import { RunMemory } from "../../verify/memory.ts";
import { reviewWork } from "../../verify/review/turns.ts";
import type { TreeState } from "../../verify/tree-state.ts";
import { changeLine, feedbackOn, feedbackOnFaults, listOf, reviewLines, summaryOf } from "../../verify/wording.ts";
import { inspectWork, type Work } from "../../verify/work.ts";
import { LONGEST_CHECK_MS } from "../hook/install.ts";
import { followChanges, snapshotsOf } from "./places.ts";
import type { GateSession } from "./session.ts";
import { isSameState, isSettled, REWRITE_FOOTPRINT, type Workplace } from "./state.ts";

/** A fault that is surely the session's own. The agent is sent back for it. */
interface OwnFault {
  isOwn: true;
  /** For the person. */
  summary: string;
  /** For the agent. */
  feedback: string;
  /** It differs once the session has changed something. */
  footprint: string;
}

export type GateFinding = OwnFault | { isOwn: false; summary: string };

const ON_THE_BASE = {
  same: " It fails in the same way without this session's changes.",
  failed:
    " It fails without this session's changes too, but it may stop early, so it is not known what else is broken.",
  unknown: " It is not known whether it passes without this session's changes.",
};

/** The worst fault in any place, if there is one. */
export async function findFault(
  session: GateSession,
  deadline = Date.now() + LONGEST_CHECK_MS,
): Promise<GateFinding | undefined> {
  const findings: (GateFinding | undefined)[] = [];
  session.gate.review = [];
  for (const place of session.gate.places.filter((each) => !isSettled(each))) {
    findings.push(await faultIn(session, place, deadline));
    // What the checks wrote, or anybody else while they ran, is not the session's work.
    await followChanges(session, place);
  }
  return worstOf(findings);
}

async function faultIn(session: GateSession, place: Workplace, deadline: number): Promise<GateFinding | undefined> {
  const { root, cwd, seen, withoutOwn, withoutPossible } = place;
  const snapshots = snapshotsOf(session, root);
  // To take a snapshot also lists the ignored files, which the judge's copy needs.
  snapshots.take();
  const workSince = (start: TreeState): Work => inspectWork(snapshots, start, relative(root, cwd), seen);
  const judging: JudgeOptions = {
    policy: JUDGE_POLICIES.gate,
    memory: new RunMemory(snapshots, session.store),
    deadline,
  };
  const ownWork = workSince(withoutOwn);
  const own = await faultOf(ownWork, cwd, judging);
  const { review, turn } = reviewWork(ownWork, judging.ran ?? [], place.earlierTurn);
  if (judging.ran) place.earlierTurn = turn;
  session.gate.review?.push(...reviewLines(review));
  if (own?.isOwn || isSameState(withoutOwn, withoutPossible)) return own;

  const work = workSince(withoutPossible);
  const possible = await faultOf(work, cwd, judging);
  if (!possible?.isOwn) return possible ?? own;
  const files = listOf(work.changes.map(changeLine));
  const summary = `${possible.summary} It is not known whether this session or somebody else caused that: ${files}.`;
  return { isOwn: false, summary };
}

/** It leaves its runs in `judging`, for a second look at the same files from another base. */
async function faultOf(work: Work, cwd: string, judging: JudgeOptions): Promise<GateFinding | undefined> {
  const { base, violations } = work;
  const { file } = base.project;
  const isIgnored = matcherOf(file.ignore ?? []);
  const isCode = ({ path }: FileChange): boolean =>
    !isIgnored(path) && (file.strict || isTestFile(path) || !(isProse(path) || isLeftover(path)));
  const changes = [...work.changes.filter(isCode), ...violations];
  const due = usualChecks(cwd, base);
  if (changes.length === 0) {
    // These files cannot change how a check ends, so the next turn's base is still known.
    for (const check of due) {
      const run = judging.memory.recall(work.start, check);
      if (run) judging.memory.keep(work.now, check, run);
    }
    return undefined;
  }

  const footprint = digestOf(JSON.stringify(changes.map(({ path, blob }) => [path, blob])));
  const { faults, checks, changedTests, ran } = await judge(work, due, judging);
  judging.ran = ran;
  if (faults.length > 0) {
    return {
      isOwn: true,
      summary: faults.map(({ summary }) => summary).join(" "),
      feedback: feedbackOnFaults(faults),
      footprint,
    };
  }
  const findingOn = (check: JudgedCheck): GateFinding => {
    const secrets = new Secrets(base.snapshots.root);
    secrets.learn(check.output);
    const own = {
      isOwn: true,
      footprint,
      summary: secrets.mask(summaryOf(check, changedTests)),
      feedback: feedbackOn({ ...check, output: secrets.maskKnown(check.output) }, changedTests),
    } as const;
    if (check.result === "rewritten") return { ...own, footprint: REWRITE_FOOTPRINT };
    if (check.result === "unknown") return { isOwn: false, summary: own.summary };
    if (check.blame === "work") return own;
    const onBase = check.onBase === "same" || check.onBase === "failed" ? check.onBase : "unknown";
    return { isOwn: false, summary: own.summary + ON_THE_BASE[onBase] };
  };
  return worstOf(checks.filter(({ result }) => result !== "passed").map(findingOn));
}

function worstOf(findings: (GateFinding | undefined)[]): GateFinding | undefined {
  const own = findings.filter((each): each is OwnFault => each?.isOwn === true);
  return own.find((each) => each.footprint !== REWRITE_FOOTPRINT) ?? own[0] ?? findings.find(Boolean);
}
