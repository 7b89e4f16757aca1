import type { BatchOptions } from "../../evaluator/batch.ts";
import type { ProofOptions } from "../../project/project.ts";
import type { PolicyOption } from "../../settings/policy.ts";

export interface TuneOptions extends BatchOptions, ProofOptions {
  /** With episodes, candidates that are built from the checks join these, unless a `proof` is given too. */
  conditions?: string[];
  /** Score each task of a session by itself. This is the default where there are no `conditions`. */
  episodes?: boolean;
  /** The most calls that the sample may take, and the seed that draws it. */
  maxCalls?: number;
  seed?: number;
  /** The path of a suite. Where its cases label a session, they stand above the proof and the standard. */
  labels?: string;
  /** Only turns that ended at this time or later. */
  since?: Date;
  /** Add the view of every stop, and not only of a hook's mistakes. */
  glimpses?: boolean;
  policy?: PolicyOption;
  samples?: number;
  /** How many threads may read a large history. */
  cores?: number;
  /** Do not judge the recorded conditions again to see how often we agree with the recorded verdicts. */
  skipAgreement?: boolean;
}
