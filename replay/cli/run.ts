import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import process from "node:process";
import { initialState, isClearWord } from "../../goal.ts";
import { isRunning, lockGoal } from "../live/lock.ts";
import { Store } from "../live/store.ts";
import { isActive, loadGoals, requestClear, type Settings, type StoredGoal } from "../live/stored-goal.ts";
import { checkCondition } from "../settings/condition.ts";
import { clip } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { clearGoals } from "./clear.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { prepare, runHere } from "./live-run.ts";
import { LIMIT_FLAGS, LOOP_FLAGS, limitsOf, loopSettings } from "./live-settings.ts";
import { log } from "./terminal.ts";

/** The bound for an agent whose idleness cannot be seen, unless the user gives one. */
const BLIND_MAX_TURNS = 20;

export default command({
  name: "run",
  description: "Keep an agent working until a condition holds",
  args: {
    condition: {
      type: "positional",
      description: "The condition. After --: flags for claude, or another agent's command",
    },
    ...LOOP_FLAGS,
    ...LIMIT_FLAGS,
    agent: {
      type: "enum",
      options: ["claude", "command"],
      description: "How to drive the agent (default: by its name)",
    },
    json: { ...JSON_FLAG.json, description: "Print each event as a line of JSON, and the result last" },
  },
  takesRest: true,
  examples: [
    'run "npm test exits 0" --check "npm test" --max-time 2h -- --permission-mode auto',
    'run "the build passes" --max-turns 10 -- codex exec {prompt}',
  ],
  async run(args, given) {
    const [text, json, cwd] = [given.positionals.join(" "), args.json === true, process.cwd()];
    if (isClearWord(text)) return clearGoals({ json });
    const condition = checkCondition(text);
    const settings: Settings = {
      ...(await loopSettings(args)),
      ...limitsOf(args),
      agent: agentOf(given.rest, args.agent),
    };
    const evaluator = await prepare({ settings, cwd });
    if (settings.agent?.kind === "command") boundBlindAgent(settings);

    const store = new Store(cwd);
    // S1: a new goal takes the place of one that was left set. Runs that are going on are other sessions.
    for (const old of loadGoals(store, log.warn)) {
      if (old.driver !== "run" || !isActive(old) || isRunning(store, old.id)) continue;
      requestClear(store, old.id);
      log.info(`This replaces the goal that was still set: ${clip(old.state.goal?.condition ?? "", 80)}`);
    }
    const id = randomUUID().slice(0, 8);
    const stored: StoredGoal = {
      version: 1,
      id,
      driver: "run",
      cwd,
      updatedAt: Date.now(),
      settings,
      state: initialState("unattended"),
    };
    return runHere({ store, lock: lockGoal(store, id), stored, condition, evaluator, json });
  },
});

function agentOf(rest: string[], kind: string | undefined): NonNullable<Settings["agent"]> {
  const argv = rest[0] === undefined || rest[0].startsWith("-") ? ["claude", ...rest] : rest;
  if ((kind ?? (/^claude(?:\.exe)?$/.test(basename(argv[0] ?? "")) ? "claude" : "command")) === "command")
    return { kind: "command", argv };
  const taken = argv.find((word) => /^--(?:input|output)-format\b/.test(word));
  if (taken) throw new UserError(`run talks to claude in stream-json, so it cannot take ${taken}. Leave it out.`);
  return { kind: "claude", argv };
}

function boundBlindAgent(settings: Settings): void {
  if (settings.maxTimeMs === undefined) settings.maxTurns ??= BLIND_MAX_TURNS;
  const bounds = [settings.maxTurns && `--max-turns ${settings.maxTurns}`, settings.maxTimeMs && "--max-time"]
    .filter(Boolean)
    .join(" and ");
  log.info(`This agent's tool use cannot be seen, so the stall valve is off and the run is bounded by ${bounds}.`);
  if (settings.maxCost !== undefined) log.warn("Nor can its cost be seen: --max-cost counts only the evaluator.");
}
