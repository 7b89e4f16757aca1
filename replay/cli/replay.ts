import { FAULTS, type Fault } from "../evaluator/choices.ts";
import { replaySessions } from "../jobs/replay/replay.ts";
import { renderReplay } from "../report/replay.ts";
import { either } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import {
  batchOptions,
  EVALUATOR_FLAGS,
  HTML_FLAG,
  JSON_FLAG,
  LABELS_FLAG,
  POLICY_FLAG,
  PROOF_FLAGS,
  proofOptions,
} from "./flags.ts";
import { claimReports, exitCodeOf, printEstimate, writeReport } from "./outputs.ts";
import { screen, show } from "./terminal.ts";

const REPEATED_IN_HINTS = [
  "condition",
  "policy",
  "fault",
  "proof",
  "proof-pass",
  "proof-fail",
  "hook",
  "labels",
  "prompt",
  "model",
  "cassette",
];

export default command({
  name: "replay",
  description: "Show what happened to a recorded goal, or what another condition would have done",
  args: {
    path: {
      type: "positional",
      required: false,
      description: "Files, folders, or - (default: this folder's newest Claude Code session)",
    },
    condition: { type: "string", valueHint: "text", description: "Try this condition in place of the recorded goal" },
    ...POLICY_FLAG,
    fault: {
      type: "string",
      valueHint: "n:class",
      description: "Make the nth evaluation fail with this class of error; may be repeated",
    },
    ...PROOF_FLAGS,
    ...LABELS_FLAG,
    strict: {
      type: "boolean",
      description: "Exit 1 on a warning, or if the loop decides differently from the recording",
    },
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  repeatable: ["fault"],
  common: ["condition", "proof", "html", "json", "verbose"],
  examples: [
    "replay session.jsonl",
    'replay ~/.claude/projects --proof "npm test"',
    "replay session.jsonl --fault 2:credit",
    'replay session.jsonl --condition "npm test exits 0" --cassette answers.jsonl',
  ],
  async run(args, given) {
    const options = {
      ...batchOptions(args),
      ...proofOptions(args),
      condition: args.condition,
      policy: args.policy,
      faults: Object.fromEntries(given.all("fault").map(parseFault)),
      labels: args.labels,
      glimpses: args.html !== undefined || args.verbose,
    };
    await claimReports(args);
    if (args["dry-run"]) return printEstimate(replaySessions, given.positionals, options, args);
    const report = await replaySessions(given.positionals, options);

    const flags = REPEATED_IN_HINTS.flatMap((flag) => given.all(flag).flatMap((value) => [`--${flag}`, value]));
    const view = { screen, verbose: args.verbose === true, paths: given.positionals, flags };
    const { evaluator } = report;
    const framing = evaluator && (await import("../report/spending.ts"));
    await show(args.json, report, () => {
      const text = renderReplay(report, view);
      return evaluator && framing ? framing.withProvenance(text, evaluator, screen) : text;
    });
    if (args.html) writeReport(args.html, (await import("../report/html/replay.ts")).replayPage(report));
    const hasFailed = args.strict && report.summary.findings + report.summary.disagreements > 0;
    return exitCodeOf(report.skipped, hasFailed || report.evaluator?.stoppedEarly);
  },
});

function parseFault(text: string): [number, Fault] {
  const [, number, name] = /^([1-9]\d*):(.+)$/.exec(text.toLowerCase()) ?? [];
  const fault = FAULTS.find((each) => each === name);
  if (!fault)
    throw new UserError(
      `--fault must be a number, a colon and ${either(FAULTS)} (got "${text}"). For example: --fault 2:credit`,
    );
  return [Number(number), fault];
}
