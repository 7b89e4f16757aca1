import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { maskedViewsOf } from "../../audit/flags.ts";
import { loadSuite, type Suite } from "../../cases/suite.ts";
import { Batch, type BatchOptions, failingFast, type Provenance, type SeveralHooks } from "../../evaluator/batch.ts";
import { keepingCopies } from "../../evaluator/hooks/hook-copy.ts";
import { announceHook } from "../../evaluator/hooks/hook-evaluator.ts";
import type { EvaluatorOptions } from "../../evaluator/options.ts";
import type { Evaluator } from "../../evaluator/question.ts";
import { requireDistinct } from "../../files/outputs.ts";
import { readPrompt, textIfAny } from "../../files/read-text.ts";
import { isOfStarter } from "../../files/shipped.ts";
import { requireWritable } from "../../files/write-text.ts";
import { projectsBy } from "../../history/lane.ts";
import type { TurnView } from "../../playback/turn-view.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { sum } from "../../wording/lists.ts";
import { count } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { type Baseline, type BaselineEvaluator, loadBaseline, saveBaseline } from "./baseline.ts";
import { compareWithRival, type Rivalry } from "./compare.ts";
import { suitePaths } from "./find.ts";
import { Pruner } from "./prune.ts";
import { runSuite, type SuiteResult, type SuiteRun } from "./run-suite.ts";
import { isPartial, type Selection, select } from "./selection.ts";

const MOST_BOTCHED = 0.1;

export type TestOptions = SeveralHooks<SuiteOptions>;

interface SuiteOptions extends BatchOptions, Selection {
  /** Ask each question this many times, and go by the majority. */
  samples?: number;
  /** The path of a baseline. */
  baseline?: string;
  /** Accept these verdicts as the baseline, if every case got one. */
  update?: boolean;
  /** Also run the suite with each of these prompts' files and models, and compare. Given both, every pair is tried. */
  vsPrompt?: string | string[];
  vsModel?: string | string[];
  /** Afterwards, drop the cassette's answers that no suite asks for. */
  prune?: boolean;
  /** Add to each case the whole request, or with `glimpses` the end of it and the view of its turn. */
  show?: boolean;
  glimpses?: boolean;
  /** Add to each case how long it took. */
  timed?: boolean;
  /** Files that the caller will write afterwards, which no cassette or baseline may share. */
  outputs?: (string | undefined)[];
}

/** `comparison` is the first of `comparisons`. */
export type SuiteReport = SuiteResult &
  Provenance & { baseline: string | null; comparison?: Rivalry; comparisons?: Rivalry[] };

/** What `test --json` prints. */
export interface TestReport {
  version: 1;
  regressions: number;
  suites: SuiteReport[];
  /** The baselines that `update` wrote. */
  updated: string[];
  /** How many answers `prune` dropped. */
  pruned: number;
}

/** Runs suites, or folders of them. With no path, it takes those in this folder and below it. */
export async function testSuites(paths: string[], given: TestOptions = {}): Promise<TestReport> {
  const [hook, ...vsHooks] = [given.hook ?? []].flat();
  const options = { ...given, hook };
  const namesEvaluator =
    options.via === "checks" || (options.prompt ?? options.promptFile ?? options.evaluator) !== undefined;
  const all: Suite[] = [];
  for (const path of suitePaths(paths)) {
    const suite = await loadSuite(path);
    for (const warning of suite.warnings) options.onWarning?.(warning);
    all.push({
      ...suite,
      hook: hook ?? (namesEvaluator ? undefined : suite.hook),
      baseline: baselineOf(suite, options),
      cassette: options.cassette ?? suite.cassette,
    });
  }
  for (const suite of all) checkOutputs(suite, options);
  requireOwnNames(all);
  const suites = select(all, options);
  const baselines = suites.map((suite) => baselineFor(suite, options));

  const batch = new Batch(options);
  const pruner = new Pruner();
  const { onRequest } = pruner;
  const reports: SuiteReport[] = [];
  await keepingCopies(async () => {
    for (const [index, suite] of suites.entries()) {
      const own = batch.changed({ hook: suite.hook });
      reports.push(await runAndCompare(suite, own, { ...options, vsHooks }, { baseline: baselines[index], onRequest }));
    }
  });
  const regressions = sum(reports, (each) => each.regressions);
  const updated = options.update && !options.dryRun ? updateBaselines(suites, reports, options) : [];
  const pruned =
    options.prune && !options.dryRun && mayPrune(reports, options) ? await pruner.prune(suites, options) : 0;
  return { version: 1, regressions, suites: reports, updated, pruned };
}

/** Verdicts of a hook say nothing of a prompt's, so such a baseline is set aside. */
function baselineFor(suite: Suite, options: TestOptions): Baseline | undefined {
  const { baseline: path } = suite;
  if (path === undefined) return undefined;
  // All of it is about to be written anew.
  if (options.update && !isPartial(options) && /^<{7} /m.test(textIfAny(path) ?? "")) return undefined;
  const baseline = loadBaseline(path);
  const [made, now] = [baseline?.evaluator, evaluatorOfSuite(suite, options)];
  if (made && made.kind !== now.kind) {
    const advice = options.update ? "It is replaced" : `Give this one its own with ${option("baseline")}`;
    options.onWarning?.(
      `${path} was made by the ${made.kind} ${made.name}, so the ${now.kind} ${now.name} is not compared with it. ${advice}.`,
    );
    return undefined;
  }
  if (!options.update && [...(baseline?.cases.values() ?? [])].some(({ expect }) => !expect))
    options.onWarning?.(
      `${path} holds no expectations, so a corrected one would pass as a known failure. Add ${option("update")} once.`,
    );
  return baseline;
}

/** A file is named from the baseline's folder, so that the baseline reads the same on every machine. */
function evaluatorOfSuite({ hook, promptFile, baseline = "" }: Suite, options: TestOptions): BaselineEvaluator {
  const nameOf = (path: string): string => relative(dirname(baseline), path);
  const prompt = options.promptFile ?? promptFile;
  if (hook !== undefined) return { kind: "hook", name: nameOf(hook) };
  if (options.evaluator) return { kind: "function", name: "of your own" };
  if (options.via === "checks") return { kind: "checks", name: "alone" };
  return {
    kind: "prompt",
    name: options.prompt !== undefined ? "given as text" : prompt ? nameOf(prompt) : "that is built in",
  };
}

/** How each rival differs from the suite's own evaluator. */
function rivalsOf({
  vsPrompt = [],
  vsModel = [],
  vsHooks = [],
}: Pick<SuiteOptions, "vsPrompt" | "vsModel"> & { vsHooks?: string[] }): EvaluatorOptions[] {
  const questions: EvaluatorOptions[] = [
    ...[vsPrompt].flat().map((promptFile) => ({ hook: undefined, prompt: undefined, promptFile })),
    ...vsHooks.map((hook) => ({ hook })),
  ];
  const models = [vsModel].flat().map((model) => ({ model }));
  if (questions.length === 0 || models.length === 0) return [...questions, ...models];
  return questions.flatMap((question) => models.map((model) => ({ ...question, ...model })));
}

async function runAndCompare(
  suite: Suite,
  batch: Batch,
  options: SuiteOptions & { vsHooks: string[] },
  given: Pick<SuiteRun, "baseline" | "onRequest">,
): Promise<SuiteReport> {
  const { samples = 1, onProgress, vsHooks } = options;
  const sources = new Set(suite.cases.map(({ source }) => source));
  const stops = samples * sum([...sources], (source) => suite.stops.get(source) ?? 0);
  for (const hook of [suite.hook ?? [], vsHooks].flat()) announceHook(hook, stops, options);
  const projectAt = projectsBy({});
  const viewsOf = async (transcript: Transcript): Promise<(turn: number) => TurnView> =>
    maskedViewsOf(transcript, (await projectAt(transcript.cwd)).ledgerOf(transcript));
  const glimpse = options.glimpses ? "glimpse" : undefined;
  const run = {
    ...given,
    samples,
    onProgress,
    concurrency: batch.concurrency,
    viewsOf: options.glimpses ? viewsOf : undefined,
    isTimed: options.timed,
    keeps: options.show ? "request" : glimpse,
  } as const;
  const work = (evaluator: Evaluator): Promise<SuiteResult> =>
    runSuite(suite, { ...run, evaluator: failingFast(evaluator) });
  const report = { baseline: (given.baseline && suite.baseline) ?? null, ...(await batch.with(work, suite)) };
  const comparisons: Rivalry[] = [];
  for (const rival of rivalsOf(options))
    comparisons.push(compareWithRival(report, await batch.changed(rival).with(work, suite)));
  return comparisons.length > 0 ? { ...report, comparison: comparisons[0], comparisons } : report;
}

/** The starter's baseline accepts the mistakes of the model in its cassette, and of no other judge. */
function baselineOf(suite: Suite, { baseline, cassette, via, evaluator, hook }: TestOptions): string | undefined {
  const isOtherJudge = via === "checks" || (cassette ?? evaluator ?? hook) !== undefined;
  return baseline ?? (isOfStarter(suite.path) && isOtherJudge ? undefined : suite.baseline);
}

/** Runs one suite. The result is one of the `suites` of `testSuites`. */
export async function testSuite(path: string, options: TestOptions = {}): Promise<SuiteReport> {
  const [suite, another] = (await testSuites([path], options)).suites;
  if (!suite || another) throw new UserError(`${path}: it holds several suites. Use testSuites.`);
  return suite;
}

function checkOutputs({ path, baseline, cassette }: Suite, options: TestOptions): void {
  requireDistinct([baseline, cassette, ...(options.outputs ?? [])]);
  if (options.evaluator && (rivalsOf(options).length > 0 || options.prune)) {
    throw new UserError(`Comparing and pruning are for the built-in evaluator. Leave out ${option("evaluator")}.`);
  }
  for (const prompt of [options.vsPrompt ?? []].flat()) readPrompt(prompt);
  if (options.prune && (isPartial(options) || options.via === "checks" || !cassette || isOfStarter(cassette))) {
    throw new UserError(
      `${path}: to prune, run every case of it from a cassette of your own. Leave out ${option("prune")}.`,
    );
  }
  if (options.update) {
    if (!baseline || isOfStarter(baseline)) {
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

/** A small model botches the same few answers every time. That is its score; more of them is a fault of the set-up. */
function countUnanswered(reports: SuiteReport[]): number {
  const cases = reports.flatMap((report) => report.cases);
  const unanswered = cases.filter(({ status }) => status === "error" || status === "skipped");
  const botched = unanswered.filter(
    ({ samples }) => samples.length > 0 && samples.every((each) => each === "unreadable"),
  );
  return unanswered.length - (botched.length <= cases.length * MOST_BOTCHED ? botched.length : 0);
}

function updateBaselines(suites: Suite[], reports: SuiteReport[], options: TestOptions): string[] {
  const unanswered = countUnanswered(reports);
  if (unanswered > 0) {
    options.onWarning?.(`The baseline was not written: ${count(unanswered, "case")} got no verdict. Run again.`);
    return [];
  }
  const paths = [...new Set(suites.flatMap(({ baseline }) => baseline ?? []))];
  for (const path of paths) {
    // The cases that were left out keep their verdicts.
    const suite = suites.find(({ baseline }) => baseline === path) as Suite;
    const kept = isPartial(options) ? baselineFor(suite, { ...options, onWarning: undefined })?.cases : undefined;
    const verdicts: Baseline["cases"] = kept ?? new Map();
    const cases = reports.flatMap((report, index) => (suites[index]?.baseline === path ? report.cases : []));
    for (const each of cases)
      verdicts.set(each.name, { ...each, hasWrongReason: each.unmatchedReason ? true : undefined });
    saveBaseline(path, { evaluator: evaluatorOfSuite(suite, options), cases: verdicts });
    options.onNotice?.(`Wrote ${path}`);
  }
  return paths;
}

function mayPrune(reports: SuiteReport[], { onWarning }: Listener): boolean {
  const isWhole =
    countUnanswered(reports) === 0 &&
    !reports.some(({ comparisons }) => comparisons?.some(({ stoppedEarly }) => stoppedEarly));
  if (!isWhole) onWarning?.("Nothing was pruned, since not every case got a verdict. Run again.");
  return isWhole;
}
