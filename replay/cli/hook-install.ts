import { installHook } from "../live/hook/commands.ts";
import { HOOK_CLIENTS, SCOPES } from "../live/hook/settings-files.ts";
import { plain } from "../report/plain.ts";
import { command } from "./command.ts";
import { listener, print } from "./terminal.ts";

export default command({
  name: "hook install",
  description: "Add the hook to the settings of Claude Code or Codex",
  args: {
    scope: {
      type: "enum",
      options: [...SCOPES],
      description: "Which settings file (default: local, or user for Codex)",
    },
    agent: { type: "enum", options: [...HOOK_CLIENTS], description: "Which client (default: claude)" },
    always: {
      type: "boolean",
      description: "Install the gate: run the project's checks after every turn that changes code",
    },
  },
  examples: ["hook install", "hook install --always --scope project", "hook install --agent codex"],
  run(args) {
    const { path } = installHook({ ...listener, scope: args.scope, agent: args.agent, always: args.always });
    if (args.always) {
      const next = args.scope === "project" ? " Commit that file to turn the gate on for your team." : "";
      print(plain(`Installed in ${path}. A turn that changes code now has to pass the project's checks.${next}\n`));
      return 0;
    }
    print(plain(`Installed in ${path}. Set a goal with: goal.ts hook set "npm test exits 0"\n`));
    print("A hook cannot start a turn, so it does not retry after an error. End a goal with: goal.ts clear\n");
    return 0;
  },
});
