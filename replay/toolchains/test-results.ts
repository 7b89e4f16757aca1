// How a language's runners tell the result of each test, with no change to the user's command.

import type { Variables } from "./environment.ts";

export type TestStatus = "passed" | "failed" | "skipped";

export interface TestResult {
  name: string;
  status: TestStatus;
  /** It is a file, a package or a suite. The names of its tests begin with its own. */
  isGroup?: boolean;
}

export interface ReportingSite {
  /** It holds the `files`. Each process may leave a list of results, as JSON or JUnit XML, in `results/` there. */
  folder: string;
  env: Variables;
  /** Gives a command's output. */
  ask(argv: string[]): string;
  /** Whether the check, or a manifest or settings file of the project, has this. */
  mentions(pattern: RegExp): boolean;
  write(name: string, text: string): void;
}

export interface TestReporting {
  files?: Record<string, string>;
  /** Variables that make a runner name each test. They must never change a result. */
  variables?(site: ReportingSite): Record<string, string>;
  /** The output without what a runner prints only because of those variables. */
  quiet?(lines: string[]): string[];
  /** Globs of the JUnit XML that its runners write unasked, from a folder with a manifest. */
  reports?: string[];
  /** Output which says that the reports of an earlier run still hold. */
  reportsHold?: RegExp;
  /** The results in a run's output, whose lines keep their indentation. */
  resultsIn?(lines: string[], isTestFile: (path: string) => boolean): TestResult[];
}
