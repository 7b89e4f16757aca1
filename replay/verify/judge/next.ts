// The one judge of a work tree, which `verify`, `run`, the goal hook and the gate all ask. It is a pure function.

import { isDeepStrictEqual } from "node:util";
import { type Check, TIMED_OUT } from "../../project/check.ts";
import { RESULTS } from "../../transcripts/transcript.ts";
import { countsOf, type TestRun } from "../test-run.ts";
import { listOf } from "../wording.ts";
import { type Asking, NoFaithfulRun, once, retried } from "./asking.ts";
import { CheckJudge } from "./check.ts";
import { onTheCommit } from "./commit.ts";
import { combined, compare } from "./compare.ts";
import type { JudgedCheck, JudgeEvidence, JudgePolicy, RunAsked, WorkFacts, WorkVerdict } from "./evidence.ts";

/** The next run to make, or the verdict once the evidence is enough. */
export function next(evidence: JudgeEvidence, policy: JudgePolicy): { run: RunAsked } | { verdict: WorkVerdict } {
  // The generator yields each run that it needs. It starts afresh at every call, and is handed the runs made so far.
  const reasoning = judgeWork(evidence, policy);
  let step = reasoning.next();
  while (!step.done) {
    const asked = step.value;
    const made = evidence.runs.find(({ check, scene, isRetry }) => isDeepStrictEqual({ check, scene, isRetry }, asked));
    if (!made) return { run: asked };
    step = reasoning.next(made);
  }
  return { verdict: step.value };
}

function* judgeWork({ checks, work }: JudgeEvidence, policy: JudgePolicy): Asking<WorkVerdict> {
  const stopsAtFault = policy.finds === "first fault";
  const ran: (JudgeEvidence["checks"][number] & { now: TestRun })[] = [];
  const judged: JudgedCheck[] = [];
  for (const { check, recalled } of stopsAtFault && work.faults.length > 0 ? [] : checks) {
    try {
      const isKnown = policy.finds === "fewest runs" && !recalled.work?.failure;
      const now = (isKnown && recalled.work) || (yield* runWork(check, work));
      ran.push({ check, recalled, now });
      if (now.failure && stopsAtFault) break;
    } catch (error) {
      if (!(error instanceof NoFaithfulRun)) throw error;
      judged.push(notRun(check, `here it would load another worktree's code, and ${error.message}`));
    }
  }

  const remember: WorkVerdict["remember"] = [];
  const failing = ran.filter(({ now }) => now.failure);
  for (const { check, recalled, now } of stopsAtFault && failing.length > 0 ? failing : ran) {
    const judge = new CheckJudge({ check, now, recalled, work, policy });
    const own = yield* judge.judge();
    judged.push(own.result === "failed" ? own : yield* onTheCommit(check, own, work));
    if (judge.runOfBase) remember.push({ of: "base", check, run: judge.runOfBase });
    // The tree that the gate has judged is its next turn's base.
    if (policy.finds === "fewest runs" && work.isSteady && now !== recalled.work)
      remember.push({ of: "work", check, run: now });
  }
  const results = [...work.faults.map(() => "failed"), ...judged.map(({ result }) => result)];
  const isAccepted = (result: string): boolean =>
    result === "passed" || (result === "rewritten" && policy.acceptsTestChanges);
  return {
    result: RESULTS.find((each) => results.includes(each)) ?? "passed",
    accepted: results.every(isAccepted),
    faults: work.faults,
    checks: judged,
    tests: combined(judged.map(({ tests }) => tests)),
    ran: ran.map(({ check, now }) => ({ check, now })),
    remember: remember.filter(({ run }) => run.exitCode !== TIMED_OUT),
  };
}

function* runWork(check: Check, { borrows }: WorkFacts): Asking<TestRun> {
  if (!borrows) return yield* once(check, "home");
  const run = yield* retried(check, "work");
  if (run.failure && run.lacks.length > 0)
    throw new NoFaithfulRun(`in a copy without ${listOf(run.lacks)} it ${run.failure}`);
  return run;
}

function notRun({ command }: Check, reason: string): JudgedCheck {
  const now: TestRun = { exitCode: 0, output: "", by: "status", counts: countsOf([]), tests: [] };
  const tests = compare({ now });
  return { command, result: "unknown", reason, output: "", failedTests: [], tests, onBase: null, blame: "unknown" };
}
