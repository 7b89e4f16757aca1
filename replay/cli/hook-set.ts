import { rmSync } from "node:fs";
import process from "node:process";
import { initialState, isClearWord, step } from "../../goal.ts";
import { connect } from "../evaluator/providers/anthropic.ts";
import { requireHooksEnabled, trustProblem } from "../live/hook/availability.ts";
import { isHookInstalled } from "../live/hook/install.ts";
import { SCOPES, settingsPath } from "../live/hook/settings-files.ts";
import { hookGoalId, projectRoot, Store } from "../live/store.ts";
import { saveGoal } from "../live/stored-goal.ts";
import { plainLine } from "../report/plain.ts";
import { checkCondition } from "../settings/condition.ts";
import { UserError } from "../wording/user-error.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { LOOP_FLAGS, loopSettings } from "./live-settings.ts";
import { log, print, printJson } from "./terminal.ts";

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
    ...LOOP_FLAGS,
    headless: { type: "boolean", description: "The session is claude -p, which needs no trusted folder" },
    ...JSON_FLAG,
  },
  examples: ['hook set "npm test exits 0" --check "npm test"'],
  async run(args, given) {
    const [text, cwd] = [given.positionals.join(" "), process.cwd()];
    const session = args.session ?? (process.env.CLAUDE_CODE_SESSION_ID || undefined);
    const id = hookGoalId(session);
    if (isClearWord(text)) return clearGoals({ id: session && id, json: args.json });
    const condition = checkCondition(text);
    const settings = await loopSettings(args);

    const hasHook = (folder: string): boolean => SCOPES.some((scope) => isHookInstalled(settingsPath(scope, folder)));
    const folder = [cwd, projectRoot(cwd)].find(hasHook);
    requireHooksEnabled(folder ?? cwd);
    const untrusted = !args.headless && trustProblem(cwd);
    if (untrusted) throw new UserError(`${untrusted}, or add --headless for claude -p.`);
    if (!folder)
      log.warn(
        'The hook is in none of the settings files here, so nothing may check this goal. Run "goal.ts hook install".',
      );
    await connect(settings.route, "claude");

    const store = new Store(cwd);
    const { state } = step(initialState("headless"), { type: "set", at: Date.now(), condition }, settings.policy.rules);
    saveGoal(store, { version: 1, id, driver: "hook", cwd, session, updatedAt: Date.now(), settings, state });
    rmSync(store.path(id, "clear"), { force: true });
    const where = session ? `session ${session}` : "the next session to end a turn here";
    if (args.json) printJson({ version: 1, id, condition, session: session ?? null });
    else
      print(
        `${plainLine(`Goal set for ${where}: ${condition}`, 400)}\nA hook cannot start a turn: send the agent a prompt.\n`,
      );
    return 0;
  },
});
