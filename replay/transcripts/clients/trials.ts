// Benchmarks' trials: Harbor's and Terminal-Bench's folders, and single files that hold a trajectory and its reward.

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject, parseJson } from "../../files/json.ts";
import { textIfAny } from "../../files/read-text.ts";
import type { Reader, Reading } from "../transcript.ts";
import { AtifReader, isAtif } from "./atif.ts";
import type { Client } from "./client.ts";

export const TRIALS: Client = {
  name: "a benchmark's trial",
  readerFor(record, _, path) {
    const folder = dirname(resolve(path));
    if (isObject(record.trajectory) && "reward" in record) return new TrialReader(convertedTrial);
    if ("is_resolved" in record && "instruction" in record)
      return new TrialReader((each) => terminalBenchTrial(each, folder));
    const isHarbors = isAtif(record) && basename(folder) === "agent";
    return isHarbors
      ? new TrialReader((trajectory) => ({ trajectory, reward: harborReward(dirname(folder)) }))
      : undefined;
  },
  fileIn(folder, names) {
    const isTerminalBenchs =
      names.includes("results.json") && (names.includes("panes") || names.includes("agent-logs"));
    if (isTerminalBenchs) return join(folder, "results.json");
    const trajectory = join(folder, "agent", "trajectory.json");
    return names.includes("agent") && existsSync(trajectory) ? trajectory : undefined;
  },
};

/** Every kind is first put into ATIF. A trial that was never verified has no reward. */
interface Trial {
  trajectory: JsonObject;
  reward: number | undefined;
}

/** What Terminus and mini-swe-agent put around the task. */
const TEMPLATES = [
  /\nTask Description:\n([\s\S]+?)\n+Current terminal state:/,
  /^Please solve this issue: ([\s\S]+?)\n+You can execute bash commands/,
];

class TrialReader implements Reader {
  readonly #atif = new AtifReader();
  readonly #trialOf: (record: JsonObject) => Trial;
  #reward: number | undefined;

  constructor(trialOf: (record: JsonObject) => Trial) {
    this.#trialOf = trialOf;
  }

  read(record: JsonObject): void {
    const { trajectory, reward } = this.#trialOf(record);
    this.#reward = reward;
    this.#atif.read(trajectory);
  }

  async finish(): Promise<Reading> {
    const reading = await this.#atif.finish();
    const prompt = reading.entries.find((entry) => entry.type === "prompt")?.text ?? "";
    const task = (TEMPLATES.map((template) => template.exec(prompt)?.[1]).find(Boolean) ?? prompt).trim();
    // With nothing of the agent's to read, no evaluator could tell a solved trial from an unsolved one.
    const hasWork = reading.entries.some((entry) => entry.type === "call" || (entry.type === "say" && entry.text));
    return this.#reward === undefined || !task || !hasWork
      ? reading
      : { ...reading, trial: { task, isSolved: this.#reward >= 1 } };
  }
}

/** Of several rewards, the one that is so named, or else the least. */
function harborReward(folder: string): number | undefined {
  const jsonOf = (name: string): unknown => parseJson(textIfAny(join(folder, name)) ?? "");
  const rewards = asObject(asObject(jsonOf("result.json")).verifier_result).rewards ?? jsonOf("verifier/reward.json");
  const { reward, ...others } = asObject(rewards ?? { reward: jsonOf("verifier/reward.txt") });
  const values = Object.values(others).flatMap((each) => asNumber(each) ?? []);
  return asNumber(reward) ?? (values.length > 0 ? Math.min(...values) : undefined);
}

/** Here every tool's arguments were put under "keystrokes", and an exit code is part of the output. */
function convertedTrial({ trajectory, reward }: JsonObject): Trial {
  const callOf = ({ tool_name, function_name = tool_name, arguments: given }: JsonObject): JsonObject => {
    const [, json] = /^\[\w+\] ?(.*)$/s.exec(asString(asObject(given).keystrokes)) ?? [];
    return { function_name, arguments: json ?? given };
  };
  const resultOf = ({ content }: JsonObject): JsonObject => {
    const text = asString(content);
    const [, code, rest] = /^\(exit code (\d+)\) ?(.*)$/s.exec(text) ?? [];
    const { returncode = code && Number(code), output = rest, output_head, output_tail } = asObject(parseJson(text));
    const shown = output ?? (output_tail && `${output_head}\n…\n${output_tail}`);
    return {
      content:
        Number(returncode) >= 0 && typeof shown === "string" ? { exit_code: returncode, output: shown } : content,
    };
  };
  const steps = asObjects(asObject(trajectory).steps).map((step) => ({
    ...step,
    tool_calls: asObjects(step.tool_calls).map(callOf),
    observation: { results: asObjects(asObject(step.observation).results).map(resultOf) },
  }));
  return { trajectory: { steps }, reward: asNumber(reward) };
}

/** A line of a terminal on which nothing was typed, or only what the benchmark types to prepare it. */
const BARE_PROMPT = /^(?:(?:\(\S+\) )?(?:\S+@\S+|\S*sh-[\d.]+|[~/]\S*)? ?[$#%](?: clear| exit| tmux wait .*)?)?$/;

/** The agent's episodes, where it kept them, and the screen as it left it. The screen after the tests is never read. */
function terminalBenchTrial({ instruction, is_resolved }: JsonObject, folder: string): Trial {
  const stepOf = (message: unknown, commands: JsonObject[], screen: string | undefined): JsonObject => ({
    source: "agent",
    message,
    tool_calls: commands.map(({ keystrokes }) => ({ function_name: "terminal", arguments: { keystrokes } })),
    observation: {
      results: commands.length > 0 && screen !== undefined ? [{ source_call_id: "all", content: screen }] : [],
    },
  });
  const episode = (number: number, name: string): string | undefined =>
    textIfAny(join(folder, "agent-logs", `episode-${number}`, name));
  const steps: JsonObject[] = [{ source: "user", message: instruction }];
  for (let number = 0; ; number += 1) {
    const response = episode(number, "response.json") ?? episode(number, "response.txt");
    if (response === undefined) break;
    const { analysis, explanation, commands } = asObject(
      parseJson(response.slice(response.indexOf("{"), response.lastIndexOf("}") + 1)),
    );
    steps.push(stepOf(analysis ?? explanation ?? response, asObjects(commands), episode(number + 1, "prompt.txt")));
  }
  const screen = textIfAny(join(folder, "panes", "post-agent.txt"));
  const showsWork = screen?.split("\n").some((line) => !BARE_PROMPT.test(line.trim()));
  if (showsWork) steps.push(stepOf("", [{}], screen));
  return { trajectory: { steps }, reward: typeof is_resolved === "boolean" ? Number(is_resolved) : undefined };
}
