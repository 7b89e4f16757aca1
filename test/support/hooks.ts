// For tests of a user's own Stop hook.
import { chmodSync } from "node:fs";
import { expect } from "vitest";

export const settingsOf = (...hooks) => ({
  hooks: { Stop: [{ hooks: hooks.map((hook) => ({ type: "command", ...hook })) }] },
});
export const print = (output) => `echo '${JSON.stringify(output)}'`;
export const BLOCK = { decision: "block", reason: "Run the tests." };

export function executable(box, name, script) {
  chmodSync(box.write(name, `#!/bin/sh\n${script}\n`), 0o755);
  return box.path(name);
}

export async function replayed(box, path, hook = ".claude/settings.json", flags = []) {
  const { json, stderr, stdout } = await box.goal(["tune", path, "--hook", hook, "--json", ...flags]);
  expect(stdout, stderr).not.toBe("");
  return { ...json().hooks[0], stderr };
}

export const answersOf = ({ turns }) => turns.map(({ answer }) => answer);
