// `import { … } from "goal.ts/replay"`: each command as a function that returns what its `--json` prints.
// The loop itself is the package's root.

export { type AuditOptions, type AuditReport, audit } from "./audit/audit.ts";
export { createEvaluator } from "./evaluator/batch.ts";
export type { Estimate } from "./evaluator/dry-run.ts";
export { estimate } from "./evaluator/estimate.ts";
export type { EvaluatorOptions } from "./evaluator/options.ts";
export type { Evaluator, Question } from "./evaluator/question.ts";
export { clear, status } from "./live/goals.ts";
export { installHook, removeHook, setHookGoal } from "./live/hook/commands.ts";
export { type RunEvent, type RunOptions, resume, run } from "./live/run.ts";
export type { SessionReport } from "./playback/play.ts";
export { redact } from "./sessions/redact.ts";
export { type ReplayOptions, replay, replaySessions } from "./sessions/replay.ts";
export type { ReplayReport } from "./sessions/replay-report.ts";
export { draft } from "./suites/draft.ts";
export type { SuiteResult } from "./suites/run-suite.ts";
export { type TestReport, testSuite, testSuites } from "./suites/test.ts";
export { lint } from "./tune/lint.ts";
export { type TuneReport, tune } from "./tune/tune.ts";
export type { Tuning } from "./tune/tuning.ts";
