// How a language's runners tell the result of each test, with no change to the user's command.

import type { Variables } from "./environment.ts";

export type TestStatus = "passed" | "failed" | "skipped";

export interface TestResult {
  name: string;
  status: TestStatus;
  /** It is a file, a package or a suite. The names of its tests begin with its own. */
  isGroup?: boolean;
}

export interface TestReporting {
  /** Variables that make a runner name each test. It may write JUnit XML to `file`. `ask` gives a command's output. */
  variables?(file: string, env: Variables, ask: (argv: string[]) => string): Record<string, string>;
  /** Lines that a runner prints only because of those variables. */
  chatter?: RegExp;
  /** Globs of the JUnit XML that its runners write unasked, from a folder with a manifest. */
  reports?: string[];
  /** Output which says that the reports of an earlier run still hold. */
  reportsHold?: RegExp;
  /** The results in a run's output, whose lines keep their indentation. */
  resultsIn?(lines: string[]): TestResult[];
}
