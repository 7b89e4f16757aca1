import { availableParallelism } from "node:os";
import { audit } from "../jobs/audit.ts";
import { renderAudit } from "../report/audit.ts";
import { command } from "./command.ts";
import { HTML_FLAG, JSON_FLAG, momentOf, SINCE_FLAG } from "./flags.ts";
import { claimReports, exitCodeOf, writeReport } from "./outputs.ts";
import { listener, screen, show } from "./terminal.ts";

export default command({
  name: "audit",
  description: "Show whether an agent tested its work before it stopped, and whether its claims were true",
  args: {
    path: {
      type: "positional",
      required: false,
      description: "Files, folders, or - (default: this project's sessions, of any known agent)",
    },
    all: { type: "boolean", description: "Read the sessions of every project" },
    ...SINCE_FLAG,
    strict: { type: "boolean", description: "Exit 1 if the agent claimed a pass that the transcript does not support" },
    init: { type: "boolean", description: "Write the checks that were found to goal.config.yaml" },
    verbose: { type: "boolean", description: "List every claim and turn, not only the worst" },
    ...JSON_FLAG,
    ...HTML_FLAG,
  },
  examples: ["audit", "audit --all --since 14d --html audit.html", "audit sessions/ --strict"],
  async run(args, given) {
    const since = momentOf("since", args.since);
    await claimReports(args);
    const report = await audit(given.positionals, {
      ...listener,
      all: args.all,
      init: args.init,
      since,
      brief: !args.json && !args.html && !args.verbose,
      glimpses: args.html !== undefined || args.verbose,
      cores: availableParallelism(),
    });
    await show(args.json, report, () => renderAudit(report, screen, args.verbose === true));
    if (args.html) writeReport(args.html, (await import("../report/html/audit.ts")).auditPage(report));
    return exitCodeOf(report.skipped, args.strict && report.summary.doubtful > 0);
  },
});
