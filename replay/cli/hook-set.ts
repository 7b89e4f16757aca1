import { isClearWord } from "../../goal.ts";
import { sessionOf, setHookGoal } from "../live/hook/commands.ts";
import { HOOK_CLIENTS } from "../live/hook/settings-files.ts";
import { hookGoalId } from "../project/store.ts";
import { renderHookGoal } from "../report/live.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { GOAL_FLAGS, goalOptions, JSON_FLAG, LIMIT_FLAGS, limitsOf } from "./flags.ts";
import { show } from "./terminal.ts";

export default command({
  name: "hook set",
  description: "Set a goal for a session of Claude Code or Codex",
  args: {
    condition: { type: "positional", required: false, description: "The condition (default: that the check passes)" },
    session: {
      type: "string",
      valueHint: "id",
      description: "The session (default: the one this runs in, else the next to end a turn here)",
    },
    ...GOAL_FLAGS,
    ...LIMIT_FLAGS,
    agent: {
      type: "enum",
      options: [...HOOK_CLIENTS],
      description: "Whose session (default: by where this runs, and who has the hook)",
    },
    headless: { type: "boolean", description: "The session is claude -p, which needs no trusted folder" },
    ...JSON_FLAG,
  },
  repeatable: ["protect"],
  common: ["check", "max-turns", "max-time"],
  examples: ['hook set "npm test exits 0" --check "npm test"'],
  async run(args, given) {
    const condition = given.positionals.length > 0 ? given.positionals.join(" ") : undefined;
    const session = sessionOf({ session: args.session });
    if (condition && isClearWord(condition)) return clearGoals({ id: session && hookGoalId(session), json: args.json });
    const options = { ...goalOptions(args, given.all("protect")), ...limitsOf(args) };
    const goal = await setHookGoal(condition, { ...options, session, headless: args.headless, agent: args.agent });
    await show(args.json, goal, renderHookGoal);
    return 0;
  },
});
