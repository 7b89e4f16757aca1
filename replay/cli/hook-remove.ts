import process from "node:process";
import { removeHook } from "../live/hook/install.ts";
import { SCOPES, settingsPath } from "../live/hook/settings-files.ts";
import { plain } from "../report/plain.ts";
import { command } from "./command.ts";
import { print } from "./terminal.ts";

export default command({
  name: "hook remove",
  description: "Take the hook out of Claude Code's settings",
  args: { scope: { type: "enum", options: [...SCOPES], description: "Which settings file (default: all three)" } },
  examples: ["hook remove"],
  run(args) {
    const scopes = SCOPES.filter((scope) => scope === (args.scope ?? scope));
    const changed = scopes.map((scope) => settingsPath(scope, process.cwd())).filter(removeHook);
    print(plain(changed.map((path) => `Removed from ${path}.\n`).join("") || "The hook is not installed.\n"));
    return 0;
  },
});
