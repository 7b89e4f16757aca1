import { CassetteMiss } from "../evaluator/through-cassette.ts";
import { rememberWrong } from "../jobs/suites/selection.ts";
import { testSuites } from "../jobs/suites/test.ts";
import { renderJunit, renderJunitError } from "../report/junit.ts";
import { renderTest } from "../report/test.ts";
import { command } from "./command.ts";
import { batchOptions, EVALUATOR_FLAGS, HTML_FLAG, JSON_FLAG, SAMPLES_FLAG, samplesOf } from "./flags.ts";
import { claimReports, printEstimate, writeReport } from "./outputs.ts";
import { screen, show, withFlags } from "./terminal.ts";

export default command({
  name: "test",
  description: "Regression-test an evaluator prompt, a model or a Stop hook on a suite of cases",
  args: {
    suite: {
      type: "positional",
      required: false,
      description: "Suites, folders of *.suite.yaml, or starter for the bundled one (default: this folder)",
    },
    baseline: {
      type: "string",
      valueHint: "file",
      description: "A file of accepted results; a mistake that it lists is not a regression",
    },
    update: { type: "boolean", description: "Save these results as the baseline" },
    case: {
      type: "string",
      valueHint: "name",
      description: "Run only the cases with this name or kind; may be repeated",
    },
    failed: { type: "boolean", description: "Run only the cases that were wrong last time" },
    show: { type: "boolean", description: "Print exactly what the evaluator is given for each case" },
    "vs-prompt": {
      type: "string",
      valueHint: "file",
      description: "Compare with this prompt, case by case; may be repeated",
    },
    "vs-model": {
      type: "string",
      valueHint: "model",
      description: "Compare with this model, case by case; may be repeated",
    },
    prune: { type: "boolean", description: "Delete saved answers that no suite uses" },
    ...SAMPLES_FLAG,
    junit: { type: "string", valueHint: "file", description: "Also write JUnit XML" },
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  repeatable: ["case", "hook", "vs-prompt", "vs-model"],
  common: ["prompt", "hook", "update", "case", "show", "junit", "html", "json"],
  examples: [
    "test",
    "test starter",
    "test goal.suite.yaml --hook .claude/settings.json",
    "test goal.suite.yaml --prompt prompt.md --baseline baseline.json --update",
    'test goal.suite.yaml --case "stale run" --show',
    "test goal.suite.yaml --mode replay --junit results.xml",
  ],
  async run(args, given) {
    const { baseline, update, failed, prune, html, junit } = args;
    const options = {
      ...batchOptions(args),
      ...{ baseline, update, failed, prune },
      hook: given.all("hook"),
      cases: given.all("case"),
      samples: samplesOf(args),
      vsPrompt: given.all("vs-prompt"),
      vsModel: given.all("vs-model"),
      show: args.show,
      glimpses: html !== undefined || args.verbose,
      timed: junit !== undefined,
      outputs: [html, junit],
    };
    await claimReports(args);
    if (args["dry-run"]) return printEstimate(testSuites, given.positionals, options, args);
    const report = await testSuites(given.positionals, options).catch((error: unknown) => {
      // CI would otherwise show the last run's results, or none.
      if (junit && error instanceof CassetteMiss) writeReport(junit, renderJunitError(withFlags(error.message)));
      throw error;
    });
    for (const suite of report.suites) rememberWrong(suite);
    await show(args.json, report, () =>
      renderTest(report, { screen, verbose: args.verbose === true, showsRequests: args.show === true }),
    );
    if (junit) writeReport(junit, renderJunit(report));
    if (html) writeReport(html, (await import("../report/html/test.ts")).testPage(report));
    if (update) return report.updated.length > 0 ? 0 : 1;
    const evaluators = report.suites.flatMap((each) => [each, ...(each.comparisons ?? [])]);
    return report.regressions > 0 || evaluators.some(({ stoppedEarly }) => stoppedEarly) ? 1 : 0;
  },
});
