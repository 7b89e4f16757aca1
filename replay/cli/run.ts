import { isClearWord } from "../../goal.ts";
import { run } from "../live/run.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { GOAL_FLAGS, goalOptions, JSON_FLAG, LIMIT_FLAGS, limitsOf } from "./flags.ts";
import { watch } from "./live-run.ts";

export default command({
  name: "run",
  description: "Keep an agent working until a condition holds",
  args: {
    condition: {
      type: "positional",
      description: "The condition. After --: flags for claude, or another agent's command",
    },
    ...GOAL_FLAGS,
    ...LIMIT_FLAGS,
    agent: {
      type: "enum",
      options: ["claude", "command"],
      description: "How to drive the agent (default: by its name)",
    },
    json: { ...JSON_FLAG.json, description: "Print each event as a line of JSON, and the result last" },
  },
  takesRest: true,
  examples: [
    'run "npm test exits 0" --check "npm test" --max-time 2h -- --permission-mode auto',
    'run "the build passes" --max-turns 10 -- codex exec {prompt}',
  ],
  run(args, given) {
    const condition = given.positionals.join(" ");
    if (isClearWord(condition)) return clearGoals({ json: args.json });
    const options = { ...goalOptions(args), ...limitsOf(args), argv: given.rest, agent: args.agent };
    return watch((watching) => run(condition, { ...options, ...watching }), args.json);
  },
});
