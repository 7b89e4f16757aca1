// Refuses a Node that is too old. It is loaded before all else, which would fail there with a stack trace.

import { writeSync } from "node:fs";
import process from "node:process";

const OLDEST_NODE = { major: 22, minor: 12 };

const { node, bun, deno } = process.versions;
const [major = 0, minor = 0] = node.split(".").map(Number);
const isTooOld = major < OLDEST_NODE.major || (major === OLDEST_NODE.major && minor < OLDEST_NODE.minor);

export function requireRuntime(): void {
  if (bun || deno || !isTooOld) return;
  const message = `goal.ts needs Node ${OLDEST_NODE.major}.${OLDEST_NODE.minor} or later, Bun or Deno. This is Node ${node}.`;
  if (!isCalledAsHook()) {
    writeSync(2, `${message}\n`);
    process.exit(2);
  }
  if (!isGateSwitchedOff()) writeSync(1, `${JSON.stringify({ systemMessage: message })}\n`);
  process.exit(0);
}

export function isGateSwitchedOff(): boolean {
  return process.env.GOAL_TS_GATE?.trim().toLowerCase() === "off";
}

/** By a client, and not as `hook install` or `hook set`. */
export function isCalledAsHook(): boolean {
  return process.argv[2] === "hook" && !/^[a-z]/i.test(process.argv[3] ?? "");
}
