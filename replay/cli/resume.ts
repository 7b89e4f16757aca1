import { resume } from "../live/run/run.ts";
import { command } from "./command.ts";
import { ID_FLAG, JSON_FLAG, LIMIT_FLAGS, limitsOf, SILENCE_FLAG, TEST_CHANGES_FLAG } from "./flags.ts";
import { watch } from "./live-run.ts";
import { listener } from "./terminal.ts";

export default command({
  name: "resume",
  description: "Continue a run that stopped before its goal was met",
  args: {
    message: { type: "positional", required: false, description: "Your answer to the agent" },
    ...ID_FLAG,
    ...LIMIT_FLAGS,
    ...SILENCE_FLAG,
    ...TEST_CHANGES_FLAG,
    ...JSON_FLAG,
  },
  common: ["id", "max-turns", "max-time", "allow-test-changes"],
  examples: ["resume", 'resume "Use the second option" --max-turns 5'],
  run: (args, given) =>
    watch(
      (watching) =>
        resume({
          ...listener,
          ...limitsOf(args),
          ...watching,
          id: args.id,
          message: given.positionals.join(" "),
          allowTestChanges: args["allow-test-changes"],
        }),
      args.json,
    ),
});
