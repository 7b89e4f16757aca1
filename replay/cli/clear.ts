import { clear } from "../live/goals.ts";
import { renderCleared } from "../report/live.ts";
import { command } from "./command.ts";
import { ID_FLAG, JSON_FLAG } from "./flags.ts";
import { listener, show } from "./terminal.ts";

export default command({
  name: "clear",
  description: "Clear this project's goal, end its run, and remove its worktree",
  args: { ...ID_FLAG, all: { type: "boolean", description: "Clear every goal of this project" }, ...JSON_FLAG },
  examples: ["clear", "clear --all"],
  run: (args) => clearGoals(args),
});

export async function clearGoals({ id, all, json }: { id?: string; all?: boolean; json?: boolean }): Promise<number> {
  const report = clear({ ...listener, id, all });
  await show(json, report, renderCleared);
  return report.failed.length > 0 ? 1 : 0;
}
