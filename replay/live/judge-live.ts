// A live goal's verdict on a turn: first the files and the checks, and only then a model.

import type { Evaluation } from "../../goal.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { demandsOf, isReached } from "../ledger/condition.ts";
import { questionFor } from "../playback/questions.ts";
import type { Shown } from "../playback/shown.ts";
import { type Check, CheckCannotStart } from "../project/check.ts";
import type { Store } from "../project/store.ts";
import { noteIgnoredWrites } from "../project/worktree/differences.ts";
import { reopen } from "../project/worktree/reopen.ts";
import { isSource } from "../toolchains/files.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import {
  type CheckResult,
  type Entry,
  type ExplainedAnswer,
  type ExplainedVerdict,
  RESULTS,
} from "../transcripts/transcript.ts";
import { type Judgement, judge } from "../verify/execute.ts";
import { changesBetween, type TreeState, takeState } from "../verify/tree-state.ts";
import { mayJudge } from "../verify/watching.ts";
import { changeLine, feedbackOn, feedbackOnFaults, listOf, reviewLines, whatTheTestsShow } from "../verify/wording.ts";
import type { Listener } from "../wording/listener.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { diffEntries } from "./diff.ts";
import { footprintOf, outputOfTurn } from "./footprint.ts";
import { type GoalWork, inspectGoal, judgeOptionsOf, noteWork } from "./goal-base.ts";
import { checksOfGoal, type StoredGoal } from "./stored-goal.ts";

export interface LiveJudging extends Pick<Listener, "onWarning"> {
  store: Store;
  stored: StoredGoal;
  evaluator: Evaluator;
  /** The time by which the checks must be over. */
  deadline?: number;
  /** Adds to the turn that has just ended. */
  record(entry: Entry): void;
  /** The session, and the number in it of that turn. */
  latest(): { session: Shown; turn: number };
}

const NOTHING_CHANGED =
  "No file has changed, and nobody is here to answer a question. Make the most reasonable choice yourself, and do the task.";
const UNFOUNDED = "No tool's output shows that the goal holds. Run what proves it, so that its output can be seen.";

export function judgeLive(
  judging: LiveJudging,
  evaluation: Evaluation,
  signal: AbortSignal,
): Promise<ExplainedAnswer | undefined> {
  return new TurnJudge(judging, evaluation, signal).answer();
}

class TurnJudge {
  readonly #judging: LiveJudging;
  readonly #evaluation: Evaluation;
  readonly #signal: AbortSignal;
  readonly #work: GoalWork;
  /** The work tree as the checks left it. */
  #checked: TreeState | undefined;

  constructor(judging: LiveJudging, evaluation: Evaluation, signal: AbortSignal) {
    this.#judging = judging;
    this.#evaluation = evaluation;
    this.#signal = signal;
    this.#work = inspectOrHalt(judging.store, judging.stored);
  }

  async answer(): Promise<ExplainedAnswer | undefined> {
    const answer = await this.#judge();
    const isMet = answer?.type === "verdict" && answer.verdict === "met" && !this.#signal.aborted;
    return isMet && this.#judging.stored.worktree ? this.#unlessChangedSince(answer) : answer;
  }

  /** What is committed must be what was checked, and the agent's background work may go on while a model judges. */
  #unlessChangedSince(met: ExplainedVerdict): ExplainedVerdict {
    const { base, watching, now } = this.#work;
    const late = changesBetween(base.snapshots, this.#checked ?? now, takeState(base.snapshots, watching, base.tree));
    const code = late.filter(({ path }) => isSource(path) || mayJudge(path));
    if (code.length === 0) return met;
    const reason = `These files changed after the checks had run: ${listOf(code.map(changeLine))}. Stop whatever is still changing them.`;
    return this.#concluded({ type: "verdict", verdict: "not-met", reason, tokens: met.tokens, costUsd: met.costUsd });
  }

  async #judge(): Promise<ExplainedAnswer | undefined> {
    const { stored } = this.#judging;
    const { settings } = stored;
    const { changes, own, folder } = this.#work;
    const listed = changes.length > 0 ? `: ${listOf(changes.map(changeLine))}` : "";
    this.#note(`Since the goal was set, ${count(changes.length, "file")} of the work tree changed${listed}.`);

    const checks = checksOfGoal(settings, folder);
    const judgement = await this.#runChecks(checks);
    if (this.#signal.aborted) return undefined;
    noteWork(stored, this.#work, judgement);
    const refusal = this.#refusalOf(judgement);
    if (settings.task !== undefined && own.length === 0) {
      const reason = refusal ? `${NOTHING_CHANGED} ${refusal.reason}` : NOTHING_CHANGED;
      return this.#concluded({ type: "verdict", verdict: "not-met", reason }, NOTHING_CHANGED);
    }
    if (refusal) return refusal;
    const acceptance: Partial<ExplainedVerdict> = checks.length > 0 ? ACCEPTED : {};
    if (!settings.isCheckEnough) return this.#askModel(judgement, acceptance);
    const reason = checks.map(({ command }) => `\`${command}\` exited 0.`).join(" ");
    return this.#concluded({ type: "verdict", verdict: "met", reason, ...acceptance });
  }

  async #askModel({ tests }: Judgement, acceptance: Partial<ExplainedVerdict>): Promise<ExplainedAnswer | undefined> {
    const { stored, evaluator, record, latest } = this.#judging;
    const { task, facts, allowTestChanges } = stored.settings;
    if (task !== undefined) {
      for (const entry of diffEntries(this.#work)) record(entry);
      if (tests) this.#note(`The tests, compared with before the work: ${whatTheTestsShow(tests)}.`);
    }
    const { review = [] } = stored;
    if (review.length > 0)
      this.#note(["To look at, though each may have a good reason:", ...reviewLines(review)].join("\n"));
    const { session, turn } = latest();
    const answer = await ask(evaluator, questionFor(session, { ...this.#evaluation, turn }), { signal: this.#signal });
    if (answer?.type !== "verdict") return answer;
    if (facts === "enforce" && answer.isUnfounded) {
      return this.#concluded({
        ...answer,
        ...acceptance,
        verdict: "not-met",
        reason: UNFOUNDED,
        overruled: answer.reason,
      });
    }
    const isSettled = answer.verdict !== "met" || acceptance.measured || allowTestChanges;
    return isSettled ? this.#concluded({ ...answer, ...acceptance }) : this.#holdToNamedChecks(answer);
  }

  /** With no check of its own, a goal whose tests have changed is held to the commands that its condition names. */
  async #holdToNamedChecks(met: ExplainedVerdict): Promise<ExplainedAnswer | undefined> {
    const { base, changes, folder } = this.#work;
    const named = namedChecks(this.#evaluation, folder);
    const changedTests = base
      .testChanges(changes, base.reachOf(named))
      .filter(({ action, role }) => named.length > 0 || action !== "create" || role !== "test");
    if (changedTests.length === 0) return this.#concluded(met);
    if (named.length === 0) {
      const files = listOf(changedTests.map(changeLine));
      const warning = `the tests were changed, and there is no check to run the original ones with: ${files}`;
      return this.#concluded({ ...met, warnings: [warning] });
    }
    const judgement = await this.#runChecks(named);
    if (this.#signal.aborted) return undefined;
    const refusal = this.#refusalOf(judgement);
    if (refusal) return { ...refusal, tokens: met.tokens, costUsd: met.costUsd };
    return this.#concluded({ ...met, ...ACCEPTED });
  }

  async #runChecks(checks: Check[]): Promise<Judgement> {
    const { store, stored, record, deadline, onWarning } = this.#judging;
    const work = this.#work;
    const options = { ...judgeOptionsOf(store, stored, work), signal: this.#signal, deadline, onWarning };
    const run = (): Promise<Judgement> => judge(work, checks, options);
    const { worktree } = stored;
    const judgement = await (worktree
      ? noteIgnoredWrites(store.root, worktree, options.differences ?? [], run)
      : run());
    this.#checked = judgement.checked;
    work.noteChecksWrites(judgement.writes);
    if (this.#signal.aborted) return judgement;
    stored.tests = judgement.tests ?? undefined;
    for (const { check, now } of judgement.ran) {
      const output = now.output.slice(-MAX_RECORDED_OUTPUT);
      record({ type: "check", at: Date.now(), command: check.command, output, exitCode: now.exitCode });
    }
    return judgement;
  }

  #refusalOf({ accepted, faults, checks, changedTests }: Judgement): ExplainedVerdict | undefined {
    const notMet = { type: "verdict", verdict: "not-met" } as const;
    if (faults.length > 0) {
      const grounds = faults.map(({ summary }) => summary).join();
      return this.#concluded({ ...notMet, reason: feedbackOnFaults(faults) }, grounds);
    }
    // Where changed tests are allowed, a check that could not be compared is still in the way.
    const { allowTestChanges } = this.#judging.stored.settings;
    const [worst] = RESULTS.filter((result) => result !== "rewritten" || !allowTestChanges).flatMap((result) =>
      checks.filter((check) => check.result === result),
    );
    if (accepted || !worst) return undefined;
    // The reason has the output in short, and where that is cut moves with its timings.
    return this.#concluded(
      { ...notMet, reason: feedbackOn(worst, changedTests), measured: worst.result },
      worst.output,
    );
  }

  /** A model may word the same complaint anew each time, so without a check it is the tools' output that counts. */
  #concluded(answer: ExplainedVerdict, grounds?: string): ExplainedVerdict {
    const { session, turn } = this.#judging.latest();
    const footprint = footprintOf(this.#work.own, grounds ?? outputOfTurn(session.source, turn));
    const secrets = secretsOf(session.source);
    return { ...secrets.masked({ ...answer, reason: "" }), reason: secrets.maskKnown(answer.reason), footprint };
  }

  #note(text: string): void {
    this.#judging.record({ type: "tree", at: Date.now(), text });
  }
}

const MAX_RECORDED_OUTPUT = 1_000_000;

/** The checks have passed, or the user has allowed the way in which they did. */
const ACCEPTED = { measured: "passed" } as const;

/** None once a bound in the condition has been reached, since that meets it too. */
function namedChecks({ condition, goalTurn, elapsedMs }: Evaluation, folder: string): Check[] {
  const { checks, bounds } = demandsOf(condition);
  if (bounds.some((bound) => isReached(bound, goalTurn, elapsedMs))) return [];
  return checks.flatMap((check) => ("command" in check ? [{ command: check.command, folder }] : []));
}

function inspectOrHalt(store: Store, stored: StoredGoal): GoalWork {
  try {
    if (stored.worktree) reopen(store.root, stored.worktree);
    return inspectGoal(store, stored);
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

export function keptMessage(result: CheckResult | undefined): string {
  return result === "unknown"
    ? "The check passes, but it could not be compared with the base, so this is not a pass. Remove the cause, and go on"
    : "The check passes only with changed tests, and the agent has kept them. Review them, and if they are right, go on with --allow-test-changes";
}
