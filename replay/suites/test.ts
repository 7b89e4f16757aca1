import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Batch, type BatchOptions, failingFast, type Provenance } from "../evaluator/batch.ts";
import { requireDistinct } from "../files/outputs.ts";
import { shippedPath } from "../files/shipped.ts";
import { requireWritable } from "../files/write-text.ts";
import { isFolder } from "../transcripts/history.ts";
import type { Listener } from "../wording/listener.ts";
import { count } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";
import { loadBaseline, saveBaseline } from "./baseline.ts";
import { runSuite, type SuiteResult } from "./run-suite.ts";
import { loadSuite, type Suite } from "./suite.ts";

const SUITE_NAME = /\.suite\.(?:ya?ml|json)$/i;

export interface TestOptions extends BatchOptions {
  /** Ask each question this many times, and go by the majority. */
  samples?: number;
  /** The path of a baseline. */
  baseline?: string;
  /** Accept these verdicts as the baseline, if every case got one. */
  update?: boolean;
  /** Files that the caller will write afterwards, which no cassette or baseline may share. */
  outputs?: (string | undefined)[];
}

export type SuiteReport = SuiteResult & Provenance & { baseline: string | null };

/** What `test --json` prints. */
export interface TestReport {
  version: 1;
  regressions: number;
  suites: SuiteReport[];
  /** The baselines that `update` wrote. */
  updated: string[];
}

/** Runs suites, or folders of them. With no path, it takes this folder's, else the starter suite. */
export async function testSuites(paths: string[], options: TestOptions = {}): Promise<TestReport> {
  const suites: Suite[] = [];
  for (const path of suitePaths(paths, options)) {
    const suite = await loadSuite(path);
    for (const warning of suite.warnings) options.onWarning?.(warning);
    suites.push({
      ...suite,
      baseline: options.baseline ?? suite.baseline,
      cassette: options.cassette ?? suite.cassette,
    });
  }
  for (const suite of suites) checkOutputs(suite, options);
  requireOwnNames(suites);
  const baselines = suites.map(({ baseline }) => (baseline === undefined ? undefined : loadBaseline(baseline)));

  const batch = new Batch(options);
  const reports: SuiteReport[] = [];
  for (const [index, suite] of suites.entries()) {
    const baseline = baselines[index];
    const run = {
      samples: options.samples ?? 1,
      concurrency: batch.concurrency,
      onProgress: options.onProgress,
      baseline,
    };
    const result = await batch.with(
      (evaluator) => runSuite(suite, { ...run, evaluator: failingFast(evaluator) }),
      suite,
    );
    reports.push({ baseline: (baseline && suite.baseline) ?? null, ...result });
  }
  const regressions = reports.reduce((sum, each) => sum + each.regressions, 0);
  const updated = options.update && !options.dryRun ? updateBaselines(suites, reports, options) : [];
  return { version: 1, regressions, suites: reports, updated };
}

/** Runs one suite. The result is one of the `suites` of `testSuites`. */
export async function testSuite(path: string, options: TestOptions = {}): Promise<SuiteReport> {
  const [suite, another] = (await testSuites([path], options)).suites;
  if (!suite || another) throw new UserError(`${path}: it holds several suites. Use testSuites.`);
  return suite;
}

function suitePaths(given: string[], { onNotice }: Listener): string[] {
  if (given.length === 0) {
    const found = suitesIn(".");
    if (found.length > 0) return found;
    onNotice?.("This folder has no *.suite.yaml, so this is the starter suite.");
    return [shippedPath("suite")];
  }
  return given.flatMap((path) => {
    const found = isFolder(path) ? suitesIn(path) : [path];
    if (found.length > 0) return found;
    throw new UserError(`${path}: this folder has no *.suite.yaml or *.suite.json. Name a suite file.`);
  });
}

function suitesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => SUITE_NAME.test(name));
  return names.sort().map((name) => join(folder, name));
}

function checkOutputs({ path, baseline, cassette }: Suite, options: TestOptions): void {
  requireDistinct([baseline, cassette, ...(options.outputs ?? [])]);
  if (options.update) {
    if (!baseline) {
      throw new UserError(
        `${path}: an update needs a file to write. Add ${option("baseline")}, or "baseline:" to the suite.`,
      );
    }
    if (!options.dryRun) requireWritable(baseline);
  } else if (options.baseline !== undefined && !existsSync(options.baseline)) {
    throw new UserError(`${baseline}: no such baseline. Add ${option("update")} to write it.`);
  }
}

function requireOwnNames(suites: Suite[]): void {
  const places = new Map<string, string>();
  for (const { baseline, cases } of suites) {
    for (const { name, place } of baseline ? cases : []) {
      const twin = places.get(`${baseline}\0${name}`);
      if (twin)
        throw new UserError(
          `${place}: "name" is also used at ${twin}, which shares its baseline. Give each case its own.`,
        );
      places.set(`${baseline}\0${name}`, place);
    }
  }
}

function updateBaselines(suites: Suite[], reports: SuiteReport[], listener: Listener): string[] {
  const unanswered = reports
    .flatMap(({ cases }) => cases)
    .filter(({ status }) => status === "error" || status === "skipped");
  if (unanswered.length > 0) {
    listener.onWarning?.(
      `The baseline was not written: ${count(unanswered.length, "case")} got no verdict. Run again.`,
    );
    return [];
  }
  const paths = [...new Set(suites.flatMap(({ baseline }) => baseline ?? []))];
  for (const path of paths) {
    saveBaseline(
      path,
      reports.flatMap(({ cases }, index) => (suites[index]?.baseline === path ? cases : [])),
    );
    listener.onNotice?.(`Wrote ${path}`);
  }
  return paths;
}
