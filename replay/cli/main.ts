// The script that `goal.ts`, the bundle and an installed hook all start.

import process from "node:process";
import { CLEAR_WORDS, isClearWord } from "../../goal.ts";
import { forgetDotenv } from "../secrets/dotenv.ts";
import { either, withoutEscapes } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { type Command, forTerminal } from "./command.ts";
import { isCalledAsHook, requireRuntime } from "./runtime.ts";
import { log, print } from "./terminal.ts";

/** Each is loaded only when it is run. */
const COMMANDS: Record<string, () => Promise<{ default: Command }>> = {
  audit: () => import("./audit.ts"),
  run: () => import("./run.ts"),
  tune: () => import("./tune.ts"),
  test: () => import("./test.ts"),
  verify: () => import("./verify.ts"),
  replay: () => import("./replay.ts"),
  status: () => import("./status.ts"),
  resume: () => import("./resume.ts"),
  clear: () => import("./clear.ts"),
  draft: () => import("./draft.ts"),
  lint: () => import("./lint.ts"),
  redact: () => import("./redact.ts"),
  "hook install": () => import("./hook-install.ts"),
  "hook set": () => import("./hook-set.ts"),
  "hook remove": () => import("./hook-remove.ts"),
  hook: () => import("./hook.ts"),
};
/** The overview lists this command and those after it apart, as less common. */
const FIRST_RARE_COMMAND = "status";

const BUG_EXIT_CODE = 70;

async function main(argv: string[]): Promise<number> {
  const [first = "--help", second = ""] = argv;
  if (first === "--version" || first === "-v") print(`${(await loadManifest()).version}\n`);
  else if (first === "help" && second) return main([...argv.slice(1), "--help"]);
  else if (["--help", "-h", "help"].includes(first)) print(await overview());
  else {
    const name = [`${first} ${second}`, isClearWord(first) ? "clear" : first].find((each) =>
      Object.hasOwn(COMMANDS, each),
    );
    const load = COMMANDS[name ?? ""];
    const names = Object.keys(COMMANDS).filter((each) => !each.includes(" "));
    if (!name || !load) throw new UserError(`Unknown command "${first}". Use ${either(names)}.`);
    return (await load()).default.execute(argv.slice(name.split(" ").length));
  }
  return 0;
}

async function loadManifest(): Promise<{ version: string; description: string }> {
  return (await import("../../package.json", { with: { type: "json" } })).default;
}

async function overview(): Promise<string> {
  const loaded = await Promise.all(
    Object.entries(COMMANDS).map(async ([name, load]) => [name, (await load()).default.definition]),
  );
  const [{ defineCommand, renderUsage }, manifest] = await Promise.all([import("citty"), loadManifest()]);
  const meta = { name: "goal.ts", version: manifest.version, description: manifest.description };
  const usage = await renderUsage(defineCommand({ meta, subCommands: Object.fromEntries(loaded) }));
  const lines = usage.split("\n");
  const firstRare = lines.findIndex((line) => withoutEscapes(line).trim().startsWith(`${FIRST_RARE_COMMAND} `));
  const grouped = lines.toSpliced(firstRare, 0, "", "MORE COMMANDS", "").join("\n");
  const synonyms = `You can also type ${either(CLEAR_WORDS.slice(1))} for clear.`;
  return forTerminal(`${grouped}\n${synonyms}\nNew here? Start with: goal.ts audit\n`);
}

requireRuntime();
forgetDotenv();
main(process.argv.slice(2)).then(
  (exitCode) => {
    process.exitCode = exitCode;
  },
  (error: unknown) => {
    // Deno's refusal names the permission to add.
    const isUsers = error instanceof UserError || (error instanceof Error && error.name === "NotCapable");
    log.error(
      isUsers ? error.message : `A fault in goal.ts; please report it. ${error instanceof Error ? error.stack : error}`,
    );
    // Claude Code takes exit 2 from a Stop hook as an order to keep working.
    if (isCalledAsHook()) process.exitCode = 1;
    else process.exitCode = isUsers ? 2 : BUG_EXIT_CODE;
  },
);
