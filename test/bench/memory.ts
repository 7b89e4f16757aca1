// `tune` and `test` over 3,000 sessions of a megabyte.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { goal, report, runOnce } from "./measure.ts";

export async function memory(folder) {
  // Another process prepares the input, or its peak memory would count as that of the commands.
  await runOnce({ command: [process.execPath, import.meta.filename] }, folder);
  for (const [name, args] of Object.entries(JSON.parse(readFileSync(join(folder, "commands.json"), "utf8")))) {
    const ours = await runOnce(goal(...args), folder);
    report(`${name}, 3 GB`, ours, undefined, `${Math.round(ours.megabytes)} MB`, "< 500 MB", ours.megabytes < 500);
  }
}

if (import.meta.main) {
  const [{ COMMANDS }, { writeHistory }] = await Promise.all([import("./growth.ts"), import("./sessions.ts")]);
  const history = writeHistory(join(process.cwd(), "history"), 3000, { megabytes: 0.95 });
  const argsOf = ({ command }) => command.slice(2);
  const commands = { "tune 3,000 sessions": argsOf(await COMMANDS.tune(history)) };
  commands["test 15,000 cases"] = argsOf(await COMMANDS.test(history, 5));
  writeFileSync("commands.json", JSON.stringify(commands));
}
