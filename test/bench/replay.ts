import { join, resolve } from "node:path";
import { fixture } from "../support/root.ts";
import { goal, report, runOnce, sideBySide } from "./measure.ts";

export async function size(folder) {
  // On Linux a child's peak memory is never below its parent's, so this process stays small.
  await runOnce({ command: [process.execPath, join(import.meta.dirname, "sessions.ts")] }, folder);
  const inputs = {
    "300 sessions, 300 MB": "history",
    "one session, 500 MB": "large.jsonl",
    ...(process.env.HISTORY && { "the folder in HISTORY": resolve(process.env.HISTORY) }),
  };
  for (const [name, path] of Object.entries(inputs)) {
    const floor = { command: [process.execPath, join(import.meta.dirname, "floor.ts"), path] };
    const [ours, bare] = await sideBySide([goal("replay", path), floor], folder, 9);
    const ratio = ours.ms / bare.ms;
    const result = `${ratio.toFixed(2)}×, ${Math.round(ours.megabytes)} MB`;
    report(`replay ${name}; bare loop`, ours, bare, result, "< 250 MB", ours.megabytes < 250);
  }
}

export async function startup(folder) {
  const root = join(import.meta.dirname, "../..");
  await runOnce(
    {
      command: [
        "sh",
        "-c",
        "git init -q . && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a",
      ],
    },
    folder,
  );
  const ways = { source: "goal.ts", plugin: "dist/plugin/replay/cli/start.mjs", "single file": "dist/goal.bundle.mjs" };
  for (const runtime of ["bun", "node"]) {
    const floor = { command: [runtime, join(import.meta.dirname, "startup-floor.mjs")] };
    for (const [way, path] of Object.entries(ways).filter(([name]) => runtime === "bun" || name !== "source")) {
      const start = (...args) => ({ command: [runtime, join(root, path), ...args] });
      const input = JSON.stringify({ session_id: "s", hook_event_name: "Stop", cwd: folder });
      const jobs = {
        "--version": start("--version"),
        "a small replay": start("replay", fixture("sessions/overnight.jsonl")),
        "an idle stop": { ...start("hook", "--always"), input },
      };
      for (const [job, program] of Object.entries(jobs)) {
        const [ours, bare] = await sideBySide([program, floor], folder, 21);
        const ratio = ours.ms / bare.ms;
        const hasAim = (way === "plugin" && job === "an idle stop") || (way === "single file" && job === "--version");
        report(
          `${runtime}, ${way}: ${job}; importing citty and consola`,
          ours,
          bare,
          `${ratio.toFixed(2)}×`,
          hasAim ? "≤ 3×" : "",
          !hasAim || ratio <= 3,
        );
      }
    }
  }
}

export async function audit(folder) {
  const sessions = join(import.meta.dirname, "sessions.ts");
  const inputs = [];
  for (const files of [300, 3000]) {
    await runOnce({ command: [process.execPath, sessions, `${files}`] }, folder);
    inputs.push([`${files} sessions, ${files} MB`, `history-${files}`, files > 300 ? 3 : 9]);
  }
  if (process.env.HISTORY) inputs.push(["the folder in HISTORY", resolve(process.env.HISTORY), 9]);
  for (const [name, path, rounds] of inputs) {
    const floor = { command: [process.execPath, join(import.meta.dirname, "floor.ts"), path] };
    const [ours, bare] = await sideBySide([goal("audit", path), floor], folder, rounds);
    const ratio = ours.ms / bare.ms;
    const result = `${ratio.toFixed(2)}×, ${Math.round(ours.megabytes)} MB`;
    report(`audit ${name}; bare loop`, ours, bare, result, "< 250 MB", ours.megabytes < 250);
  }
}
