import { lint } from "../jobs/tune/lint.ts";
import { renderLint } from "../report/lint.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { screen, show } from "./terminal.ts";

export default command({
  name: "lint",
  description: "Say what a condition lacks, without calling a model",
  args: {
    condition: { type: "positional", description: "The condition" },
    strict: { type: "boolean", description: "Exit 1 if it lacks anything" },
    ...JSON_FLAG,
  },
  examples: ['lint "the app is production ready"'],
  async run(args, given) {
    const report = lint(given.positionals.join(" "));
    await show(args.json, report, () => renderLint(report, screen));
    return args.strict && (report.rating === "fair" || report.rating === "unverifiable") ? 1 : 0;
  },
});
