import { testPage } from "../report/html/test.ts";
import { renderJunit } from "../report/junit.ts";
import { renderTest } from "../report/test.ts";
import { testSuites } from "../suites/test.ts";
import { command } from "./command.ts";
import { batchOptions, EVALUATOR_FLAGS, HTML_FLAG, JSON_FLAG, SAMPLES_FLAG, samplesOf } from "./flags.ts";
import { claimReports, printEstimate, writeReport } from "./outputs.ts";
import { screen, show } from "./terminal.ts";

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
    const { baseline, update, html, junit } = args;
    const options = { ...batchOptions(args), samples: samplesOf(args), baseline, update, outputs: [html, junit] };
    claimReports(args);
    if (args["dry-run"]) return printEstimate(testSuites, given.positionals, options, args);
    const report = await testSuites(given.positionals, options);
    show(args.json, report, () => renderTest(report, screen));
    if (junit) writeReport(junit, renderJunit(report));
    if (html) writeReport(html, testPage(report));
    if (update) return report.updated.length > 0 ? 0 : 1;
    return report.regressions > 0 || report.suites.some(({ stoppedEarly }) => stoppedEarly) ? 1 : 0;
  },
});
