// The library behind the commands: `import { … } from "goal.ts/replay"`. The loop itself is the package's root.

import { existsSync } from "node:fs";
import type { Policy } from "../goal.ts";
import { type EvaluatorOptions, ModelEvaluator } from "./evaluator/model-evaluator.ts";
import type { Evaluator } from "./evaluator/question.ts";
import { readPrompt } from "./files/read-text.ts";
import type { SessionReport } from "./playback/play.ts";
import { playTranscript } from "./sessions/replay.ts";
import { loadPolicy } from "./settings/policy.ts";
import { loadBaseline } from "./suites/baseline.ts";
import { runSuite, type SuiteResult } from "./suites/run-suite.ts";
import { loadSuite } from "./suites/suite.ts";
import { readTranscript } from "./transcripts/read.ts";
import { type Tuning, tune as tuneTranscripts } from "./tune/tune.ts";
import { UserError } from "./wording/user-error.ts";

export type { Question } from "./evaluator/question.ts";
export type { Evaluator, EvaluatorOptions, SessionReport, SuiteResult, Tuning };

/** The built-in evaluator: a model through the Anthropic SDK, or a cassette of its answers. */
export function createEvaluator(options: EvaluatorOptions = {}): Evaluator {
  return new ModelEvaluator(options).evaluate;
}

export interface ReplayOptions {
  /** Try this in place of the recorded goal. It needs an `evaluator`. */
  condition?: string;
  /** Judges in place of the recording. */
  evaluator?: Evaluator;
  /** A preset's name, the path of a policy file, or the rules themselves. */
  policy?: string | Policy;
  /** A command whose passing shows that the goal holds. */
  proof?: string;
}

/** Plays one recorded session through the loop. The result is one of the `sessions` of `replay --json`. */
export async function replay(path: string, { policy, proof, ...options }: ReplayOptions = {}): Promise<SessionReport> {
  if (options.condition !== undefined && !options.evaluator)
    throw new UserError("A condition needs an evaluator. Pass one.");
  const rules = typeof policy === "string" ? await loadPolicy(policy) : policy && { name: "custom", rules: policy };
  return playTranscript(await readTranscript(path), {
    ...options,
    policy: rules,
    proof: proof ? { command: proof } : undefined,
  });
}

/** Compares conditions on the same session files. */
export async function tune(
  paths: string[],
  options: { conditions: string[]; evaluator: Evaluator; proof?: string; samples?: number },
): Promise<Tuning> {
  const transcripts = await Promise.all(paths.map((path) => readTranscript(path)));
  return tuneTranscripts(transcripts, { ...options, proof: options.proof ? { command: options.proof } : undefined });
}

/** Runs a suite. Without an `evaluator`, its own prompt, model and cassette are used. `baseline` is a path. */
export async function testSuite(
  path: string,
  options: { evaluator?: Evaluator; samples?: number; baseline?: string } = {},
): Promise<SuiteResult> {
  const suite = await loadSuite(path);
  const { model, cassette, prompt } = suite;
  const evaluator = options.evaluator ?? createEvaluator({ model, cassette, prompt: prompt && readPrompt(prompt) });
  const baseline = options.baseline ?? (suite.baseline && existsSync(suite.baseline) ? suite.baseline : undefined);
  return runSuite(suite, {
    evaluator,
    samples: options.samples,
    baseline: baseline ? loadBaseline(baseline) : undefined,
  });
}
