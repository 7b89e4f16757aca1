import { renderLint } from "../report/lint.ts";
import { checkCondition } from "../settings/condition.ts";
import { lintCondition } from "../tune/lint.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { print, printJson, screen } from "./terminal.ts";

export default command({
  name: "lint",
  description: "Say what a condition lacks, offline",
  args: {
    condition: { type: "positional", description: "The condition" },
    strict: { type: "boolean", description: "Exit 1 if it lacks anything" },
    ...JSON_FLAG,
  },
  examples: ['lint "the app is production ready"'],
  run(args, given) {
    const report = lintCondition(checkCondition(given.positionals.join(" ")));
    if (args.json) printJson(report);
    else print(renderLint(report, screen));
    return args.strict && (report.rating === "fair" || report.rating === "unverifiable") ? 1 : 0;
  },
});
