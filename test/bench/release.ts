// Beside an earlier release, whose checkout is in RELEASE, with its packages installed.
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { fixture, ROOT } from "../support/root.ts";
import { report, sideBySide } from "./measure.ts";

async function beside(what, commandFor, folder, rounds, target) {
  if (!process.env.RELEASE) return console.log(`| ${what} | | | skipped: RELEASE is not set | |`);
  const programs = [ROOT, resolve(process.env.RELEASE)].map((root, index) => commandFor(join(root, "goal.ts"), index));
  const [ours, theirs] = await sideBySide(programs, folder, rounds);
  const ratio = ours.ms / theirs.ms;
  report(`${what}; the release`, ours, theirs, `${ratio.toFixed(2)}×`, `≤ ${target}×`, ratio <= target);
}

export async function gate(folder) {
  const cwd = join(folder, "app");
  execFileSync("git", ["clone", "--quiet", ROOT, cwd]);
  const turnOf = (session) => (script, index) => {
    const call = (event) =>
      `echo '{"session_id":"'${session}'","hook_event_name":"${event}","cwd":"${cwd}"}' | "$0" "$1" hook --always`;
    const command = ["sh", "-ec", `${call("UserPromptSubmit")}; ${call("Stop")}`, process.execPath, script];
    return { command, env: { GOAL_TS_STATE_DIR: join(folder, `state-${index}`) } };
  };
  await beside("the gate, on a turn that changes nothing", turnOf("one"), folder, 31, 0.5);
  await beside("the same, as a session's first turn", turnOf("$$"), folder, 31, 0.5);
}

export async function release(folder) {
  const run =
    (...args) =>
    (script) => ({ command: [process.execPath, script, ...args] });
  await beside("a small replay", run("replay", fixture("sessions/overnight.jsonl")), folder, 101, 0.75);
  if (process.env.HISTORY)
    await beside("audit the folder in HISTORY", run("audit", resolve(process.env.HISTORY)), folder, 5, 0.75);
}
