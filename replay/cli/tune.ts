import { tunePage } from "../report/html/tune.ts";
import { renderTune } from "../report/tune.ts";
import { checkCondition } from "../settings/condition.ts";
import { loadPolicy } from "../settings/policy.ts";
import type { Skipped } from "../transcripts/find.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { type TuneReport, tune } from "../tune/tune.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import {
  EVALUATOR_FLAGS,
  HTML_FLAG,
  JSON_FLAG,
  POLICY_FLAG,
  PROOF_FLAGS,
  proofOf,
  SAMPLES_FLAG,
  samplesOf,
} from "./flags.ts";
import { Judging } from "./judging.ts";
import { writeReport } from "./output-file.ts";
import { exitCodeWith, sessionsIn } from "./sessions.ts";
import { print, printJson, screen, showProgress } from "./terminal.ts";

export default command({
  name: "tune",
  description: "Compare conditions on the same recorded sessions",
  args: {
    path: { type: "positional", description: "Files or folders of sessions" },
    condition: { type: "string", valueHint: "text", description: "A candidate; repeat it for each" },
    ...PROOF_FLAGS,
    labels: {
      type: "string",
      valueHint: "suite",
      description: "Take the right turn to stop from this suite's expectations",
    },
    ...SAMPLES_FLAG,
    "skip-agreement": { type: "boolean", description: "Do not pay to compare our verdicts with the recorded ones" },
    ...POLICY_FLAG,
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  repeatable: ["condition"],
  examples: [
    'tune sessions/ --condition "the tests pass" --condition "npm test exits 0" --proof "npm test" --cassette answers.jsonl',
  ],
  async run(args, given) {
    const conditions = [...new Set(given.all("condition").map(checkCondition))];
    if (conditions.length === 0)
      throw new UserError("There is nothing to compare. Add --condition TEXT for each candidate.");
    const judging = new Judging(args);
    const options = {
      conditions,
      proof: await proofOf(args),
      labels:
        args.labels === undefined
          ? undefined
          : (await (await import("../suites/suite.ts")).loadSuite(args.labels)).cases,
      policy: await loadPolicy(args.policy ?? "default"),
      samples: samplesOf(args),
      skipAgreement: args["skip-agreement"],
      concurrency: judging.concurrency,
      onProgress: showProgress,
    };
    const skipped: Skipped[] = [];
    const transcripts: Transcript[] = [];
    for await (const transcript of sessionsIn(given.positionals, "text", skipped)) transcripts.push(transcript);

    const report: TuneReport = {
      version: 1,
      ...(await judging.with(({ evaluate }) => tune(transcripts, { ...options, evaluator: evaluate }))),
    };
    if (args["dry-run"]) return judging.printEstimate();
    if (args.json) printJson(report);
    else print(renderTune(report, screen));
    if (args.html) writeReport(args.html, tunePage(report));
    return exitCodeWith(skipped, report.stoppedEarly ? 1 : 0);
  },
});
