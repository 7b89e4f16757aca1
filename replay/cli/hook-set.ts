import { isClearWord } from "../../goal.ts";
import { sessionOf, setHookGoal } from "../live/hook/commands.ts";
import { hookGoalId } from "../live/store.ts";
import { renderHookGoal } from "../report/live.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { GOAL_FLAGS, goalOptions, JSON_FLAG } from "./flags.ts";
import { show } from "./terminal.ts";

export default command({
  name: "hook set",
  description: "Set a goal for a Claude Code session",
  args: {
    condition: { type: "positional", description: "The condition" },
    session: {
      type: "string",
      valueHint: "id",
      description: "The session (default: the one this runs in, else the next to end a turn here)",
    },
    ...GOAL_FLAGS,
    headless: { type: "boolean", description: "The session is claude -p, which needs no trusted folder" },
    ...JSON_FLAG,
  },
  examples: ['hook set "npm test exits 0" --check "npm test"'],
  async run(args, given) {
    const condition = given.positionals.join(" ");
    const session = sessionOf({ session: args.session });
    if (isClearWord(condition)) return clearGoals({ id: session && hookGoalId(session), json: args.json });
    const goal = await setHookGoal(condition, { ...goalOptions(args), session, headless: args.headless });
    show(args.json, goal, renderHookGoal);
    return 0;
  },
});
