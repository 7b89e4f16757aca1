import process from "node:process";
import { text } from "node:stream/consumers";
import { asObject, asString, type JsonObject, parseJson } from "../files/json.ts";
import type { HookOutput } from "../live/hook/messages.ts";
import { mainCheckoutOf } from "../project/git.ts";
import { hookGoalId, Store } from "../project/store.ts";
import { plain, toJson } from "../report/plain.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { isGateSwitchedOff } from "./runtime.ts";
import { print } from "./terminal.ts";

export default command({
  name: "hook",
  description: "The Stop hook itself. Claude Code or Codex calls this; you do not",
  args: {
    always: { type: "boolean", description: "Also run the project's checks after every turn that changes code" },
  },
  examples: ["hook install", 'hook set "npm test exits 0" --prompt prompt.md', "hook remove"],
  async run({ always }) {
    if (process.stdin.isTTY)
      throw new UserError('This is for the client to call. You want "hook install", "hook set" or "hook remove".');
    const input = asObject(parseJson((await text(process.stdin)).trim()));
    if (!input.session_id)
      throw new UserError('Standard input is not a hook\'s input: it has no "session_id". See "goal.ts hook --help".');
    if (input.agent_id || process.env.GOAL_TS_DRIVEN) return 0;
    const isGate = always === true && !isGateSwitchedOff();
    const output = await answerTo(input, isGate).catch((error: unknown): HookOutput => {
      // Whatever went wrong, the session must be free to stop.
      const what = isGate ? "this turn (GOAL_TS_GATE=off switches the gate off)" : 'the goal ("goal.ts clear" ends it)';
      return { systemMessage: `goal.ts could not check ${what}: ${error instanceof Error ? error.message : error}` };
    });
    if (Object.keys(output).length > 0)
      print(toJson({ ...output, systemMessage: output.systemMessage && plain(output.systemMessage) }));
    return 0;
  },
});

async function answerTo(input: JsonObject, isGate: boolean): Promise<HookOutput> {
  const cwd = asString(input.cwd) || process.cwd();
  const store = asString(input.hook_event_name).startsWith("Stop") ? storeWithGoal(input, cwd) : undefined;
  const output = store && (await (await import("../live/hook/hook.ts")).answerHook(store, input));
  return output ?? (isGate ? (await import("../live/gate/gate.ts")).answerGate(input, cwd) : {});
}

/** The agent may have changed folder since the session began, or be in a worktree of the checkout that has the goal. */
function storeWithGoal(input: JsonObject, cwd: string): Store | undefined {
  const ids = [hookGoalId(asString(input.session_id)), hookGoalId(undefined)];
  const stores = [process.env.CLAUDE_PROJECT_DIR || cwd, cwd, mainCheckoutOf(cwd)].map((each) => new Store(each));
  return stores.find((each) => each.ids().some((id) => ids.includes(id)));
}
