// Asks the judge about a session's work, and says whose fault a failure is.

import { relative } from "node:path";
import { digestOf } from "../../files/digest.ts";
import { matcherOf } from "../../project/globs.ts";
import type { FileChange } from "../../project/snapshots.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { isLeftover, isProse, isTestFile } from "../../toolchains/files.ts";
import { usualChecks } from "../../verify/declared-checks.ts";
import { type Judgement, type JudgeOptions, judge } from "../../verify/execute.ts";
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

type GateFinding = OwnFault | { isOwn: false; summary: string };

const ON_THE_BASE = {
  same: " It fails in the same way without this session's changes.",
  failed:
    " It fails without this session's changes too, but it may stop early, so it is not known what else is broken.",
  unknown: " It is not known whether it passes without this session's changes.",
};

export interface GateVerdict {
  /** The worst, if there is any. */
  finding?: GateFinding;
  /** What the person should look at. */
  review: string[];
}

export async function judgeSession(
  session: GateSession,
  deadline = Date.now() + LONGEST_CHECK_MS,
): Promise<GateVerdict> {
  const verdicts: GateVerdict[] = [];
  for (const place of session.gate.places.filter((each) => !isSettled(each))) {
    verdicts.push(await judgePlace(session, place, deadline));
    // What the checks wrote, or anybody else while they ran, is not the session's work.
    await followChanges(session, place);
  }
  return { finding: worstOf(verdicts.map(({ finding }) => finding)), review: verdicts.flatMap(({ review }) => review) };
}

async function judgePlace(session: GateSession, place: Workplace, deadline: number): Promise<GateVerdict> {
  const { root, cwd, seen, withoutOwn, withoutPossible } = place;
  const snapshots = snapshotsOf(session, root);
  // To take a snapshot also lists the ignored files, which the judge's copy needs.
  snapshots.take();
  const workSince = (start: TreeState): Work => inspectWork(snapshots, start, relative(root, cwd), seen);
  const options = { policy: JUDGE_POLICIES.gate, memory: new RunMemory(snapshots, session.store), deadline };

  const ownWork = workSince(withoutOwn);
  const own = await judgeCode(ownWork, cwd, options);
  const { review: items, turn } = reviewWork(ownWork, own.ran ?? [], place.earlierTurn);
  const review = reviewLines(items);
  if (own.ran) place.earlierTurn = turn;
  if (own.finding?.isOwn || isSameState(withoutOwn, withoutPossible)) return { finding: own.finding, review };

  // The same files again, with the changes of unknown ownership counted as work.
  const work = workSince(withoutPossible);
  const { finding = own.finding } = await judgeCode(work, cwd, { ...options, ran: own.ran });
  if (!finding?.isOwn) return { finding, review };
  const files = listOf(work.changes.map(changeLine));
  const summary = `${finding.summary} It is not known whether this session or somebody else caused that: ${files}.`;
  return { finding: { isOwn: false, summary }, review };
}

/** Where no code has changed, nothing is run. */
async function judgeCode(
  work: Work,
  cwd: string,
  options: JudgeOptions,
): Promise<{ finding?: GateFinding; ran?: Judgement["ran"] }> {
  const { base, violations } = work;
  const { file } = base.project;
  const isIgnored = matcherOf(file.ignore ?? []);
  const isCode = ({ path }: FileChange): boolean =>
    !isIgnored(path) && (file.strict || isTestFile(path) || !(isProse(path) || isLeftover(path)));
  const changes = [...work.changes.filter(isCode), ...violations];
  const checks = usualChecks(cwd, base);
  if (changes.length === 0) {
    // These files cannot change how a check ends, so the next turn's base is still known.
    for (const check of checks) {
      const run = options.memory.recall(work.start, check);
      if (run) options.memory.keep(work.now, check, run);
    }
    return {};
  }
  const footprint = digestOf(JSON.stringify(changes.map(({ path, blob }) => [path, blob])));
  const judgement = await judge(work, checks, options);
  return { finding: findingIn(judgement, footprint, base.snapshots.root), ran: judgement.ran };
}

function findingIn(
  { faults, checks, changedTests }: Judgement,
  footprint: string,
  root: string,
): GateFinding | undefined {
  if (faults.length > 0) {
    const summary = faults.map((fault) => fault.summary).join(" ");
    return { isOwn: true, summary, feedback: feedbackOnFaults(faults), footprint };
  }
  const findingOn = (check: JudgedCheck): GateFinding => {
    const secrets = new Secrets(root);
    secrets.learn(check.output);
    const summary = secrets.mask(summaryOf(check, changedTests));
    const feedback = feedbackOn({ ...check, output: secrets.maskKnown(check.output) }, changedTests);
    if (check.result === "rewritten") return { isOwn: true, summary, feedback, footprint: REWRITE_FOOTPRINT };
    if (check.result === "unknown") return { isOwn: false, summary };
    if (check.blame === "work") return { isOwn: true, summary, feedback, footprint };
    const onBase = check.onBase === "same" || check.onBase === "failed" ? check.onBase : "unknown";
    return { isOwn: false, summary: summary + ON_THE_BASE[onBase] };
  };
  return worstOf(checks.filter(({ result }) => result !== "passed").map(findingOn));
}

function worstOf(findings: (GateFinding | undefined)[]): GateFinding | undefined {
  const own = findings.filter((each): each is OwnFault => each?.isOwn === true);
  return own.find((each) => each.footprint !== REWRITE_FOOTPRINT) ?? own[0] ?? findings.find(Boolean);
}
