// A green project with the gate committed, and a client that calls its hooks.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { MEND, repository, SHELL_HELP, shell } from "./repository.ts";
import { ROOT } from "./sandbox.ts";

export const SETTINGS = ".claude/settings.json";
export const BREAK = "echo 'exports.add = (a, b) => a - b;' > src/add.js";
export const INSTALL = ["hook", "install", "--always", "--scope", "project"];

/** Its check counts its runs in ../runs. */
export async function counted(box) {
  await repository(box, {
    "goal.config.yaml": "checks: [{ kind: test, command: sh count.sh }]\n",
    "count.sh": 'echo >> "$HOME/runs"; node --test\n',
    "../runs": "",
  });
  await shell(box, `${MEND}; git commit -qam green`);
  return box;
}

export async function gated(box, ...flags) {
  await counted(box);
  mkdirSync(box.path("node_modules/.bin"), { recursive: true });
  symlinkSync(join(ROOT, "goal.ts"), box.path("node_modules/.bin/goal.ts"));
  expect((await box.goal([...INSTALL, ...flags])).code).toBe(0);
  await shell(box, "git add -A; git commit -qm gate");
  return box;
}

export async function hear(box, event, fields = {}, env = {}) {
  const [{ command }] = JSON.parse(box.read(SETTINGS)).hooks[event][0].hooks;
  const input = JSON.stringify({ session_id: "one", hook_event_name: event, cwd: box.cwd, ...fields });
  const { stdout, code } = await box.exec(["/bin/sh", "-c", command], { input, env });
  expect(code).toBe(0);
  return JSON.parse(stdout || "{}");
}

/** With no transcript, so all that changes between the two calls is the session's. */
export async function turn(box, script, fields = {}) {
  await hear(box, "UserPromptSubmit");
  await shell(box, SHELL_HELP + script);
  return hear(box, "Stop", fields);
}
