import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { shippedPath } from "../files/shipped.ts";
import { testPage } from "../report/html/test.ts";
import { renderJunit } from "../report/junit.ts";
import { renderTest } from "../report/test.ts";
import { loadBaseline, saveBaseline } from "../suites/baseline.ts";
import { runSuite, type TestReport } from "../suites/run-suite.ts";
import { loadSuite, type Suite } from "../suites/suite.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { EVALUATOR_FLAGS, HTML_FLAG, JSON_FLAG, SAMPLES_FLAG, samplesOf } from "./flags.ts";
import { Judging } from "./judging.ts";
import { writeReport } from "./output-file.ts";
import { log, print, printJson, screen, showProgress } from "./terminal.ts";

const SUITE_NAME = /\.suite\.(?:ya?ml|json)$/i;

export default command({
  name: "test",
  description: "Regression-test an evaluator prompt or model",
  args: {
    suite: {
      type: "positional",
      required: false,
      description: "Suites, or folders of *.suite.yaml (default: this folder, else the starter suite)",
    },
    baseline: { type: "string", valueHint: "file", description: "Fail only on cases that this file has right" },
    update: { type: "boolean", description: "Accept these verdicts as the baseline" },
    ...SAMPLES_FLAG,
    junit: { type: "string", valueHint: "file", description: "Also write JUnit XML" },
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  examples: [
    "test",
    "test goal.suite.yaml --prompt prompt.md --baseline baseline.json --update",
    "test goal.suite.yaml --mode replay --junit results.xml",
  ],
  async run(args, given) {
    const [judging, samples] = [new Judging(args), samplesOf(args)];
    const suites: Suite[] = [];
    for (const path of suitePaths(given.positionals)) suites.push(await loadSuite(path));
    for (const suite of suites) {
      suite.baseline = args.baseline ?? suite.baseline;
      for (const warning of suite.warnings) log.warn(warning);
    }
    checkBaselines(suites, args.update === true, args.baseline !== undefined);

    const report: TestReport = { version: 1, regressions: 0, suites: [] };
    for (const suite of suites) {
      const path = suite.baseline && existsSync(suite.baseline) ? suite.baseline : null;
      const options = {
        samples,
        baseline: path ? loadBaseline(path) : undefined,
        concurrency: judging.concurrency,
        onProgress: showProgress,
      };
      const result = await judging.with(({ evaluate }) => runSuite(suite, { ...options, evaluator: evaluate }), suite);
      report.suites.push({ baseline: path, ...result });
      report.regressions += result.regressions;
    }
    if (args["dry-run"]) return judging.printEstimate();
    if (args.json) printJson(report);
    else print(renderTest(report, screen));
    if (args.junit) writeReport(args.junit, renderJunit(report));
    if (args.html) writeReport(args.html, testPage(report));
    if (args.update) return update(suites, report);
    return report.regressions > 0 || report.suites.some(({ stoppedEarly }) => stoppedEarly) ? 1 : 0;
  },
});

function suitePaths(given: string[]): string[] {
  const inFolder = (folder: string): string[] =>
    readdirSync(folder)
      .filter((name) => SUITE_NAME.test(name))
      .sort()
      .map((name) => join(folder, name));
  if (given.length === 0) {
    const found = inFolder(".");
    if (found.length === 0) log.info("This folder has no *.suite.yaml, so this is the starter suite.");
    return found.length > 0 ? found : [shippedPath("suite")];
  }
  return given.flatMap((path) => {
    const found = existsSync(path) && statSync(path).isDirectory() ? inFolder(path) : [path];
    if (found.length === 0)
      throw new UserError(`${path}: this folder has no *.suite.yaml or *.suite.json. Name a suite file.`);
    return found;
  });
}

function checkBaselines(suites: Suite[], isUpdate: boolean, isNamedByFlag: boolean): void {
  const places = new Map<string, string>();
  for (const { path, baseline, cases } of suites) {
    if (!baseline && isUpdate)
      throw new UserError(`${path}: --update needs a file to write. Add --baseline FILE, or "baseline:" to the suite.`);
    if (!baseline) continue;
    if (isNamedByFlag && !isUpdate && !existsSync(baseline))
      throw new UserError(`${baseline}: no such baseline. Add --update to write it.`);
    for (const { name, place } of cases) {
      const twin = places.get(`${baseline}\0${name}`);
      if (twin)
        throw new UserError(
          `${place}: "name" is also used at ${twin}, which shares its baseline. Give each case its own.`,
        );
      places.set(`${baseline}\0${name}`, place);
    }
  }
}

function update(suites: Suite[], report: TestReport): number {
  const unanswered = report.suites
    .flatMap(({ cases }) => cases)
    .filter(({ status }) => status === "error" || status === "skipped");
  if (unanswered.length > 0) {
    log.error(`The baseline was not written: ${count(unanswered.length, "case")} got no verdict. Run again.`);
    return 1;
  }
  for (const path of new Set(suites.flatMap(({ baseline }) => baseline ?? []))) {
    saveBaseline(
      path,
      report.suites.flatMap(({ cases }, index) => (suites[index]?.baseline === path ? cases : [])),
    );
    log.info(`Wrote ${path}`);
  }
  return 0;
}
