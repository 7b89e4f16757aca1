import { ROOT } from "../support/root.ts";

export const goal = (...args) => ({ command: [process.execPath, `${ROOT}goal.ts`, ...args] });

/** Runs a whole process, with nothing inherited but the PATH, and fails if it does. */
export async function runOnce({ command, env = {}, input = "" }, folder) {
  const startedAt = performance.now();
  const child = Bun.spawn(command, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    stdin: Buffer.from(input),
    stdout: "pipe",
    stderr: "pipe",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  const ms = performance.now() - startedAt;
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}\n${stdout.slice(-2000)}${stderr}`);
  return { ms, megabytes: child.resourceUsage().maxRSS / 1e6, stdout };
}

/** Takes turns between the programs, so that a busy moment falls on all. Gives each one's median time and peak memory. */
export async function sideBySide(programs, folder, rounds) {
  const runs = programs.map(() => []);
  // The first round only warms the caches.
  for (let round = 0; round <= rounds; round += 1) {
    for (const [index, program] of programs.entries()) runs[index].push(await runOnce(program, folder));
  }
  return runs.map(([, ...kept]) => ({
    ms: kept.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(rounds / 2)],
    megabytes: Math.max(...kept.map(({ megabytes }) => megabytes)),
  }));
}

/** Prints one row of the results, and makes the benchmark exit 1 if its target is missed. */
export function report(what, ours, other, result, target, isMet) {
  const time = (run) => (run ? `${Math.round(run.ms)} ms` : "");
  console.log(`| ${[what, time(ours), time(other), result, `${target}${isMet ? "" : " MISSED"}`].join(" | ")} |`);
  if (!isMet) process.exitCode = 1;
}
