// `import { … } from "goal.ts/replay"`: each command as a function that returns what its `--json` prints.
// The loop itself is the package's root.

import * as evaluators from "./evaluator/batch.ts";
import * as audits from "./jobs/audit.ts";
import { checked, checkedAsync } from "./jobs/library-options.ts";
import * as redactions from "./jobs/redact.ts";
import * as replays from "./jobs/replay/replay.ts";
import * as drafts from "./jobs/suites/draft.ts";
import * as suites from "./jobs/suites/test.ts";
import * as tunings from "./jobs/tune/tune.ts";
import * as verifications from "./jobs/verify.ts";
import * as goals from "./live/goals.ts";
import * as hooks from "./live/hook/commands.ts";
import * as runs from "./live/run/run.ts";

export type { Estimate } from "./evaluator/dry-run.ts";
export { estimate } from "./evaluator/estimate.ts";
export type { EvaluatorOptions } from "./evaluator/options.ts";
export type { Evaluator } from "./evaluator/question.ts";
export type { Question } from "./evaluator/requests/request.ts";
export type { AuditOptions, AuditReport } from "./jobs/audit.ts";
export type { ReplayOptions } from "./jobs/replay/replay.ts";
export type { ReplayReport } from "./jobs/replay/replay-report.ts";
export type { SuiteResult } from "./jobs/suites/run-suite.ts";
export type { TestReport } from "./jobs/suites/test.ts";
export { lint } from "./jobs/tune/lint.ts";
export type { TuneReport } from "./jobs/tune/tune.ts";
export type { Tuning } from "./jobs/tune/tuning.ts";
export type { VerifyOptions, VerifyReport } from "./jobs/verify.ts";
export type { AgentFunction } from "./live/agents/agent.ts";
export type { RunEvent, RunOptions } from "./live/run/run.ts";
export type { SessionReport } from "./playback/play.ts";

export const audit = checkedAsync(audits.audit, 1);
export const replay = checkedAsync(replays.replay, 1);
export const replaySessions = checkedAsync(replays.replaySessions, 1);
export const tune = checkedAsync(tunings.tune, 1);
export const testSuite = checkedAsync(suites.testSuite, 1);
export const testSuites = checkedAsync(suites.testSuites, 1);
export const draft = checkedAsync(drafts.draft, 1);
export const redact = checkedAsync(redactions.redact, 1);
export const verify = checkedAsync(verifications.verify, 0);
export const run = checked(runs.run, 1);
export const resume = checked(runs.resume, 0);
export const status = checked(goals.status, 0);
export const clear = checked(goals.clear, 0);
export const installHook = checked(hooks.installHook, 0);
export const removeHook = checked(hooks.removeHook, 0);
export const setHookGoal = checkedAsync(hooks.setHookGoal, 1);
export const createEvaluator = checked(evaluators.createEvaluator, 0);
