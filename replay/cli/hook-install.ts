import { installHook } from "../live/hook/commands.ts";
import { SCOPES } from "../live/hook/settings-files.ts";
import { plain } from "../report/plain.ts";
import { command } from "./command.ts";
import { listener, print } from "./terminal.ts";

export default command({
  name: "hook install",
  description: "Add the hook to Claude Code's settings",
  args: { scope: { type: "enum", options: [...SCOPES], default: "local", description: "Which settings file" } },
  examples: ["hook install", "hook install --scope user"],
  run(args) {
    const { path } = installHook({ ...listener, scope: args.scope });
    print(plain(`Installed in ${path}. Set a goal with: goal.ts hook set "npm test exits 0"\n`));
    print(
      "A hook cannot start a turn, so there are no idle check-ins or retries. Claude Code's own cap on blocked stops still applies.\n",
    );
    return 0;
  },
});
