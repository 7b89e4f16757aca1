import { isClearWord } from "../../goal.ts";
import { readText } from "../files/read-text.ts";
import { AGENTS } from "../live/agents/agent.ts";
import { run } from "../live/run/run.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { GOAL_FLAGS, goalOptions, JSON_FLAG, LIMIT_FLAGS, limitsOf, SILENCE_FLAG } from "./flags.ts";
import { watch } from "./live-run.ts";

export default command({
  name: "run",
  description: "Keep an agent working until a condition holds",
  args: {
    condition: {
      type: "positional",
      required: false,
      description:
        "The condition (default: the task is done, and the check passes). After --: flags for claude, or another agent's command",
    },
    task: { type: "string", valueHint: "text|@file", description: "What the agent is asked to do" },
    worktree: { type: "boolean", description: "Work in a separate copy on a new branch, and commit the result there" },
    fresh: { type: "boolean", description: "Start each turn in a new context" },
    ...GOAL_FLAGS,
    ...LIMIT_FLAGS,
    ...SILENCE_FLAG,
    agent: {
      type: "enum",
      options: [...AGENTS],
      description: "How to drive the agent (default: by its name)",
    },
    allow: {
      type: "string",
      valueHint: "edit,execute|all",
      description: "The kinds of permission that an ACP agent is granted (default: none)",
    },
    json: { ...JSON_FLAG.json, description: "Print each event as a line of JSON, and the result last" },
  },
  takesRest: true,
  repeatable: ["protect", "allow"],
  common: ["task", "check", "worktree", "max-turns", "max-time", "max-cost", "allow-test-changes", "json"],
  examples: [
    'run "npm test exits 0" --check "npm test" --max-time 2h -- --permission-mode auto',
    'run --worktree --task @tasks/cart.md --check "npm test"',
    'run --check "npm test" --protect test/ --agent acp --allow edit,execute -- gemini --acp',
    'run "the build passes" --max-turns 10 -- codex exec {prompt}',
  ],
  run(args, given) {
    const condition = given.positionals.length > 0 ? given.positionals.join(" ") : undefined;
    if (condition && isClearWord(condition)) return clearGoals({ json: args.json });
    const options = {
      ...goalOptions(args, given.all("protect")),
      ...limitsOf(args),
      task: args.task?.startsWith("@") ? readText(args.task.slice(1)) : args.task,
      worktree: args.worktree,
      fresh: args.fresh,
      argv: given.rest,
      agent: args.agent,
      allow: given.all("allow"),
    };
    return watch((watching) => run(condition, { ...options, ...watching }), args.json);
  },
});
