import process from "node:process";
import { lockGoal } from "../live/lock.ts";
import { Store } from "../live/store.ts";
import { isActive, loadGoal, loadGoals } from "../live/stored-goal.ts";
import { UserError } from "../wording/user-error.ts";
import { chooseGoal } from "./choose-goal.ts";
import { command } from "./command.ts";
import { ID_FLAG, JSON_FLAG } from "./flags.ts";
import { prepare, runHere } from "./live-run.ts";
import { LIMIT_FLAGS, limitsOf } from "./live-settings.ts";
import { log } from "./terminal.ts";

export default command({
  name: "resume",
  description: "Go on with a run that stopped with its goal still set",
  args: { ...ID_FLAG, ...LIMIT_FLAGS, ...JSON_FLAG },
  examples: ["resume", "resume --max-turns 5"],
  async run(args) {
    const store = new Store(process.cwd());
    const nothing = new UserError('No run here has its goal still set. Start one with: goal.ts run "npm test exits 0"');
    const chosen = chooseGoal(
      loadGoals(store, log.warn).filter((goal) => goal.driver === "run" && isActive(goal)),
      args.id,
    );
    if (!chosen) throw nothing;
    const settings = { ...chosen.settings, ...limitsOf(args) };
    const evaluator = await prepare({ settings, cwd: chosen.cwd });
    const lock = lockGoal(store, chosen.id);
    // Until the lock was ours, another process could still change it.
    const stored = { ...loadGoal(store, chosen.id), settings };
    if (isActive(stored)) return runHere({ store, lock, stored, evaluator, json: args.json === true });
    lock.release();
    throw nothing;
  },
});
