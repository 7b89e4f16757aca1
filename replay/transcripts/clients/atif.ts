import { asObject, asObjects, asString, asTime, type JsonObject, sumOf } from "../../files/json.ts";
import { asidesOf } from "../asides.ts";
import { textOf, toCall, toResult } from "../content.ts";
import { inUsersRole } from "../response-items.ts";
import { Speakers } from "../speakers.ts";
import type { Entry, Reader, Reading, Result } from "../transcript.ts";
import { stopAt } from "../turns.ts";
import type { Client } from "./client.ts";
import { CodexWork } from "./codex/work.ts";

export const ATIF: Client = {
  name: "ATIF",
  readerFor: (record) => (isAtif(record) ? new AtifReader() : undefined),
};

export function isAtif(record: JsonObject): boolean {
  return asString(record.schema_version).startsWith("ATIF");
}

/** Reads a trajectory in the Agent Trajectory Interchange Format. A turn is the agent's steps between two of the user's. */
export class AtifReader implements Reader {
  readonly #entries: Entry[] = [];
  readonly #speakers = new Speakers(["user", "agent", "system"]);
  readonly #codex = new CodexWork(this.#entries);

  read(trajectory: JsonObject): void {
    for (const step of asObjects(trajectory.steps)) {
      const at = asTime(step.timestamp);
      const [source, text] = [this.#speakers.roleOf(step.source), textOf(step.message)];
      const work = source === "agent" ? this.#agentStep(step, text, at) : [];
      // A subagent's commands and edits count, but its words and its prompt are no turn of the session.
      if (asObject(step.extra).is_sidechain === true) this.#entries.push(...asidesOf(work));
      else if (source === "user") this.#user(text, at);
      else for (const entry of work) this.#add(entry);
    }
    // A trajectory is written whole, and many agents end theirs with a tool call.
    this.#entries.push(stopAt(NaN));
  }

  async finish(): Promise<Reading> {
    const warnings = [...this.#speakers.warnings(), ...(await this.#codex.readScripts())];
    return { format: "atif", entries: this.#entries, lacks: ["exit status"], warnings };
  }

  #add(entry: Entry): void {
    this.#entries.push(entry);
    this.#codex.follow(entry);
  }

  #user(text: string, at: number): void {
    const entry = inUsersRole(text, at);
    if (entry.type === "prompt") this.#entries.push(stopAt(NaN));
    this.#add(entry);
  }

  #agentStep(step: JsonObject, text: string, at: number): Entry[] {
    const calls = asObjects(step.tool_calls);
    // Call ids need be unique only within a step, so each is replaced by its position.
    const first = this.#entries.length + 1;
    const results = asObjects(asObject(step.observation).results);
    const resultOf = (result: JsonObject): Entry => {
      const index = calls.findIndex((call) => call.tool_call_id === result.source_call_id);
      const hasFailed = asObject(result.extra).tool_result_is_error ?? asObject(step.extra).tool_result_is_error;
      const entry = toResult(
        at,
        `${first + (index < 0 ? calls.length - 1 : index)}`,
        result.content,
        hasFailed === true,
      );
      // An agent in a terminal types several commands, and then reads the screen once.
      const isShared = index < 0 && results.length === 1 && calls.length > 1;
      return isShared
        ? { ...entry, calls: calls.map((_, each) => `${first + each}`) }
        : withStatus(entry, calls[index], hasFailed);
    };
    const metrics = asObject(step.metrics);
    return [
      { type: "say", at, text, final: calls.length === 0 },
      ...calls.map((call, index) => toCall(at, `${first + index}`, call.function_name, call.arguments)),
      ...results.map(resultOf),
      { type: "usage", at, tokens: sumOf(metrics.prompt_tokens, metrics.completion_tokens) },
    ];
  }
}

/** Claude Code's shell marks a result as an error whenever the command's status is not zero. */
function withStatus(result: Result & { at: number }, call: JsonObject | undefined, hasFailed: unknown): Entry {
  const hasEndedWell =
    call?.function_name === "Bash" && hasFailed === false && !asObject(call.arguments).run_in_background;
  // Harbor adds a second copy of the output, and its metadata.
  const output =
    hasFailed === undefined
      ? result.output
      : result.output.replace(/\n\n\[(?:stdout\]\n|stderr\]\n|metadata\] )[\s\S]*$/, "");
  return { ...result, output, ...(hasEndedWell && { exitCode: 0 }) };
}
