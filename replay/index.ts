// `import { … } from "goal.ts/replay"`: each command as a function that returns what its `--json` prints.
// The loop itself is the package's root.

export { createEvaluator } from "./evaluator/batch.ts";
export type { Estimate } from "./evaluator/dry-run.ts";
export { estimate } from "./evaluator/estimate.ts";
export type { EvaluatorOptions } from "./evaluator/options.ts";
export type { Evaluator } from "./evaluator/question.ts";
export type { Question } from "./evaluator/requests/request.ts";
export { type AuditOptions, type AuditReport, audit } from "./jobs/audit.ts";
export { redact } from "./jobs/redact.ts";
export { type ReplayOptions, replay, replaySessions } from "./jobs/replay/replay.ts";
export type { ReplayReport } from "./jobs/replay/replay-report.ts";
export { draft } from "./jobs/suites/draft.ts";
export type { SuiteResult } from "./jobs/suites/run-suite.ts";
export { type TestReport, testSuite, testSuites } from "./jobs/suites/test.ts";
export { lint } from "./jobs/tune/lint.ts";
export { type TuneReport, tune } from "./jobs/tune/tune.ts";
export type { Tuning } from "./jobs/tune/tuning.ts";
export { type VerifyOptions, type VerifyReport, verify } from "./jobs/verify.ts";
export type { AgentFunction } from "./live/agents/agent.ts";
export { clear, status } from "./live/goals.ts";
export { installHook, removeHook, setHookGoal } from "./live/hook/commands.ts";
export { type RunEvent, type RunOptions, resume, run } from "./live/run/run.ts";
export type { SessionReport } from "./playback/play.ts";
