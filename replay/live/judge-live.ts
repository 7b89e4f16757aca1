import type { Evaluation } from "../../goal.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { demandsOf, isReached } from "../ledger/condition.ts";
import { questionFor } from "../playback/questions.ts";
import type { Shown } from "../playback/shown.ts";
import { type Check, CheckCannotStart, type Running } from "../project/check.ts";
import type { Store } from "../project/store.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import type { Answer, CheckResult, Entry } from "../transcripts/transcript.ts";
import { measure } from "../verify/measure.ts";
import { changeLine, feedbackOn, listOf } from "../verify/wording.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { footprintOf, noteChecksWrites, outputOfTurn, withoutChecksWrites } from "./footprint.ts";
import { type Guard, inspectGoal } from "./guard.ts";
import { checksOfGoal, type StoredGoal } from "./stored-goal.ts";

export interface LiveJudging {
  store: Store;
  stored: StoredGoal;
  evaluator: Evaluator;
  /** For the checks. */
  env?: Running["env"];
  /** Adds to the turn that has just ended. */
  record(entry: Entry): void;
  /** The session, and the number in it of that turn. */
  latest(): { session: Shown; turn: number };
}

type Verdict = Extract<Answer, { type: "verdict" }>;

/** Judges the turn that has just ended: by the protected files, then by the checks, and only then by a model. */
export async function judgeLive(
  judging: LiveJudging,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const { store, stored } = judging;
  const { settings } = stored;
  const seen = inspectOrHalt(() => inspectGoal(store, stored));
  const { base, work, violations, folder } = seen;
  const changed = `Since the goal was set, ${count(work.length, "file")} of the work tree changed`;
  judging.record({
    type: "tree",
    at: Date.now(),
    text: `${changed}${work.length > 0 ? `: ${listOf(work.map(changeLine))}` : ""}.`,
  });

  const own = withoutChecksWrites(work, stored.guard as Guard);
  stored.changedFiles = own.map(({ path }) => path);
  const { session, turn } = judging.latest();
  // A model may word the same complaint anew each time, so without a check it is the tools' output that counts.
  const concluded = (answer: Verdict, grounds = outputOfTurn(session.source, turn)): Answer =>
    secretsOf(session.source).masked({ ...answer, footprint: footprintOf(own, grounds) });
  if (violations.length > 0) {
    const reason = `Protected files differ from when the goal was set: ${listOf(violations.map(changeLine))}. Put them back as they were, and meet the goal without changing them.`;
    return concluded({ type: "verdict", verdict: "not-met", reason }, reason);
  }

  /** Undefined where all have passed. */
  const refusalBy = async (checks: Check[]): Promise<Answer | undefined> => {
    const measuring = {
      ...seen,
      signal,
      env: judging.env,
      timeoutMs: settings.checkTimeoutMs,
      allowsTestChanges: settings.allowTestChanges,
    };
    const { result, checks: all, changedTests, tree } = await measure(base, seen.tree, checks, measuring);
    noteChecksWrites(base.snapshots.changes(seen.tree, tree), work, stored.guard as Guard);
    if (signal.aborted) return undefined;
    for (const { command, real } of all)
      judging.record({ type: "check", at: Date.now(), command, output: real.output, exitCode: real.exitCode });
    const worst = all.find((check) => check.result === result && result !== "passed");
    // The reason has the output in short, and where that is cut moves with its timings.
    return (
      worst &&
      concluded(
        { type: "verdict", verdict: "not-met", reason: feedbackOn(worst, changedTests), measured: result },
        worst.output,
      )
    );
  };
  const checks = checksOfGoal(settings, folder);
  const refusal = checks.length > 0 ? await refusalBy(checks) : undefined;
  if (refusal || signal.aborted) return refusal;
  const measured = checks.length > 0 ? "passed" : undefined;
  if (settings.isCheckEnough) {
    const reason = checks.map(({ command }) => `\`${command}\` exited 0.`).join(" ");
    return concluded({ type: "verdict", verdict: "met", reason, measured });
  }

  const answer = await ask(judging.evaluator, questionFor(session, { ...evaluation, turn }), { signal });
  if (answer?.type !== "verdict") return answer;
  if (settings.facts === "enforce" && answer.isUnfounded) {
    const reason = "No tool's output shows that the goal holds. Run what proves it, so that its output can be seen.";
    return concluded({ ...answer, verdict: "not-met", reason, overruled: answer.reason, measured });
  }
  if (answer.verdict !== "met" || measured || settings.allowTestChanges) return concluded({ ...answer, measured });
  // With no check of its own, a goal whose tests have changed is held to the commands that its condition names.
  const named = namedChecks(evaluation, folder);
  const changedTests = base
    .testChanges(work, base.reachOf(named))
    .filter(({ action, role }) => named.length > 0 || action !== "create" || role !== "test");
  if (changedTests.length === 0) return concluded(answer);
  if (named.length === 0) {
    return concluded({
      ...answer,
      warnings: [
        `the tests were changed, and there is no check to run the original ones with: ${listOf(changedTests.map(changeLine))}`,
      ],
    });
  }
  const late = await refusalBy(named);
  return late
    ? { ...late, tokens: answer.tokens, costUsd: answer.costUsd }
    : concluded({ ...answer, measured: "passed" });
}

/** None once a bound in the condition has been reached, since that meets it too. */
function namedChecks({ condition, goalTurn, elapsedMs }: Evaluation, folder: string): Check[] {
  const { checks, bounds } = demandsOf(condition);
  if (bounds.some((bound) => isReached(bound, goalTurn, elapsedMs))) return [];
  return checks.flatMap((check) => ("command" in check ? [{ command: check.command, folder }] : []));
}

function inspectOrHalt<T>(look: () => T): T {
  try {
    return look();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new CheckCannotStart(`The work tree could not be compared with its base: ${error.message}`);
  }
}

/** An agent that has been told of its rewritten tests, and has kept them, will not be talked out of it. */
export function isRewriteKept(before: CheckResult | undefined, now: CheckResult | undefined): boolean {
  return needsChangedTests(before) && needsChangedTests(now);
}

/** The check has passed, but not with the original tests. */
export function needsChangedTests(result: CheckResult | undefined): boolean {
  return result === "rewritten" || result === "unknown";
}

export const REWRITE_KEPT = `The check passes only with changed tests, and the agent has kept them. Review them, and if they are right, go on with --allow-test-changes`;
