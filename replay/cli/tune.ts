import { availableParallelism } from "node:os";
import { tune } from "../jobs/tune/tune.ts";
import { renderTune } from "../report/tune.ts";
import { command } from "./command.ts";
import {
  batchOptions,
  EVALUATOR_FLAGS,
  HTML_FLAG,
  JSON_FLAG,
  LABELS_FLAG,
  momentOf,
  POLICY_FLAG,
  PROOF_FLAGS,
  proofOptions,
  SAMPLES_FLAG,
  SEED_FLAG,
  SINCE_FLAG,
  samplesOf,
  wholeNumber,
} from "./flags.ts";
import { claimReports, exitCodeOf, printEstimate, writeReport } from "./outputs.ts";
import { screen, show } from "./terminal.ts";

export default command({
  name: "tune",
  description: "Show what a goal or a Stop hook would have caught in your sessions, and at what cost",
  args: {
    path: { type: "positional", description: "Files or folders of sessions" },
    condition: {
      type: "string",
      valueHint: "text",
      description: "A condition to try; may be repeated (default: built from the project's checks)",
    },
    episodes: { type: "boolean", description: "Score each task of a session by itself (default without --condition)" },
    "max-calls": {
      type: "string",
      valueHint: "n",
      description: "Use a sample of the sessions, to make at most this many calls (default with --episodes: 1200)",
    },
    ...SEED_FLAG,
    ...PROOF_FLAGS,
    ...LABELS_FLAG,
    ...SINCE_FLAG,
    ...SAMPLES_FLAG,
    "skip-agreement": {
      type: "boolean",
      description: "Skip the calls that compare this evaluator's verdicts with the recorded ones",
    },
    ...POLICY_FLAG,
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  repeatable: ["condition", "hook"],
  common: ["via", "hook", "condition", "cassette", "dry-run", "max-cost", "html", "json"],
  examples: [
    "tune ~/.claude/projects --via checks",
    "tune sessions/ --hook .claude/settings.json",
    "tune sessions/ --cassette answers.jsonl",
    'tune sessions/ --episodes --condition "the work is done and tested"',
    'tune sessions/ --condition "the tests pass" --condition "npm test exits 0" --proof "npm test" --cassette answers.jsonl',
  ],
  async run(args, given) {
    const options = {
      ...batchOptions(args),
      ...proofOptions(args),
      cores: availableParallelism(),
      hook: given.all("hook"),
      conditions: given.all("condition"),
      episodes: args.episodes,
      maxCalls: wholeNumber("max-calls", args["max-calls"]),
      seed: wholeNumber("seed", args.seed),
      labels: args.labels,
      since: momentOf("since", args.since),
      glimpses: args.html !== undefined || args.verbose,
      policy: args.policy,
      samples: samplesOf(args),
      skipAgreement: args["skip-agreement"],
    };
    await claimReports(args);
    if (args["dry-run"]) return printEstimate(tune, given.positionals, options, args);
    const report = await tune(given.positionals, options);
    await show(args.json, report, () => renderTune(report, screen, args.verbose === true));
    if (args.html) writeReport(args.html, (await import("../report/html/tune.ts")).tunePage(report));
    return exitCodeOf(report.skipped, report.stoppedEarly || report.unanswered > 0);
  },
});
