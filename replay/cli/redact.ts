import { redact } from "../jobs/redact.ts";
import { redactionSummary, renderRedaction } from "../report/files.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { JSON_FLAG, MASK_FLAG } from "./flags.ts";
import { listener, log, print, show } from "./terminal.ts";

export default command({
  name: "redact",
  description: "Turn private sessions into recordings that can be shared",
  args: {
    file: { type: "positional", required: true, description: "A transcript, a folder of them, or -" },
    out: {
      type: "string",
      valueHint: "file",
      description: "Where to write, or - (default: NAME.redacted.jsonl, or the folder redacted)",
    },
    ...MASK_FLAG,
    "drop-code": { type: "boolean", description: "Also drop what was read from files and written to them" },
    ...JSON_FLAG,
  },
  repeatable: ["mask"],
  examples: ["redact session.jsonl --out fixtures/flaky-auth.jsonl", "redact sessions/ --mask acme --out shared"],
  async run(args, given) {
    if (given.positionals.length > 1)
      throw new UserError("redact takes one file or folder. Name the output with --out.");
    if (args.out === "-" && args.json)
      throw new UserError("--json and --out - both want standard output. Name a file with --out.");
    const options = { ...listener, out: args.out, masks: given.all("mask"), dropCode: args["drop-code"] };
    const report = await redact(given.positionals[0] ?? "-", options);
    if (report.text === undefined) await show(args.json, report, renderRedaction);
    else {
      print(report.text);
      for (const line of redactionSummary(report)) log.info(line);
    }
    return 0;
  },
});
