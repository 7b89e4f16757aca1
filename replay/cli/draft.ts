import { draft } from "../jobs/suites/draft.ts";
import { renderDraft } from "../report/files.ts";
import { command } from "./command.ts";
import { JSON_FLAG, LABELS_FLAG, MASK_FLAG, PROOF_FLAGS, proofOptions, SEED_FLAG, wholeNumber } from "./flags.ts";
import { exitCodeOf } from "./outputs.ts";
import { listener, show } from "./terminal.ts";

export default command({
  name: "draft",
  description: "Make a suite of cases for the test command from recorded sessions",
  args: {
    path: { type: "positional", description: "Files or folders of sessions" },
    condition: {
      type: "string",
      valueHint: "text",
      description: "The condition for every case (default: each recorded goal's, or one from the checks)",
    },
    hook: {
      type: "string",
      valueHint: "path",
      description: "Draft this Stop hook's mistakes, and a sample of its right answers",
    },
    ...LABELS_FLAG,
    ...PROOF_FLAGS,
    out: {
      type: "string",
      valueHint: "folder|file",
      description: "A folder for a redacted sample that you can commit, or a .yaml or .json file that lists every turn",
    },
    turn: { type: "string", valueHint: "n", description: "Only this turn" },
    hard: { type: "boolean", description: "Also make hard cases, by altering turns whose checks had passed" },
    "max-cases": { type: "string", valueHint: "n", description: "The most cases to add to a folder (default: 40)" },
    ...SEED_FLAG,
    ...MASK_FLAG,
    ...JSON_FLAG,
  },
  repeatable: ["mask"],
  common: ["out", "hook", "hard", "condition", "mask"],
  examples: [
    "draft sessions/ --hard --out goal-suite",
    "draft sessions/ --hook .claude/settings.json",
    'draft sessions/ --proof "npm test"',
    'draft session.jsonl --condition "npm test exits 0" --out auth.suite.yaml',
  ],
  async run(args, given) {
    const { condition, out, hard, hook, labels } = args;
    const sample = { maxCases: wholeNumber("max-cases", args["max-cases"]), seed: wholeNumber("seed", args.seed) };
    const report = await draft(given.positionals, {
      ...listener,
      ...proofOptions(args),
      ...sample,
      turn: wholeNumber("turn", args.turn),
      condition,
      out,
      hard,
      hook,
      labels,
      masks: given.all("mask"),
    });
    await show(args.json, report, renderDraft);
    return exitCodeOf(report.skipped);
  },
});
