import { redactionSummary, renderRedaction } from "../report/files.ts";
import { redact } from "../sessions/redact.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { listener, log, print, show } from "./terminal.ts";

export default command({
  name: "redact",
  description: "Turn a private session into a small fixture",
  args: {
    file: { type: "positional", required: true, description: "A transcript, or -" },
    out: {
      type: "string",
      valueHint: "file",
      description: "Where to write, or - (default: NAME.redacted.jsonl in this folder)",
    },
    ...JSON_FLAG,
  },
  examples: ["redact session.jsonl --out fixtures/flaky-auth.jsonl"],
  async run(args, given) {
    if (given.positionals.length > 1) throw new UserError("redact takes one file. Name the output with --out.");
    if (args.out === "-" && args.json)
      throw new UserError("--json and --out - both want standard output. Name a file with --out.");
    const report = await redact(given.positionals[0] ?? "-", { ...listener, out: args.out });
    if (report.text === undefined) show(args.json, report, renderRedaction);
    else {
      print(report.text);
      for (const line of redactionSummary(report)) log.info(line);
    }
    return 0;
  },
});
