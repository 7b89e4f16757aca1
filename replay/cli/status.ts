import { status } from "../live/goals.ts";
import { renderGoalTable, renderStatus } from "../report/live.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { listener, screen, show } from "./terminal.ts";

export default command({
  name: "status",
  description: "Show this project's active goals, or the last one that ended",
  args: { all: { type: "boolean", description: "Show a table of all goals" }, ...JSON_FLAG },
  examples: ["status", "status --all --json"],
  async run(args) {
    await show(args.json, status({ ...listener, all: args.all }), ({ goals }) =>
      (args.all ? renderGoalTable : renderStatus)(goals, screen),
    );
    return 0;
  },
});
