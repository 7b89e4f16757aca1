import { renderDraft } from "../report/files.ts";
import { draft } from "../suites/draft.ts";
import { command } from "./command.ts";
import { JSON_FLAG, PROOF_FLAGS, proofOptions } from "./flags.ts";
import { exitCodeOf } from "./outputs.ts";
import { listener, show } from "./terminal.ts";

export default command({
  name: "draft",
  description: "Draft a suite from recorded sessions",
  args: {
    path: { type: "positional", description: "Files or folders of sessions" },
    condition: {
      type: "string",
      valueHint: "text",
      description: "The condition for every case (default: each recorded goal's)",
    },
    ...PROOF_FLAGS,
    out: {
      type: "string",
      valueHint: "file",
      default: "goal.suite.yaml",
      description: "The suite to write, as YAML or JSON",
    },
    ...JSON_FLAG,
  },
  examples: [
    'draft sessions/ --proof "npm test"',
    'draft session.jsonl --condition "npm test exits 0" --out auth.suite.yaml',
  ],
  async run(args, given) {
    const { condition, out } = args;
    const report = await draft(given.positionals, { ...listener, ...proofOptions(args), condition, out });
    show(args.json, report, renderDraft);
    return exitCodeOf(report.skipped);
  },
});
