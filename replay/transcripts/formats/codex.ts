import { asNumber, asObject, asString, asTime, type JsonObject, sumOf } from "../../files/json.ts";
import { count } from "../../wording/phrases.ts";
import { classifyProse } from "../error-class.ts";
import type { Detail, Entry, Reader, Reading } from "../transcript.ts";
import { stopAt } from "../turns.ts";
import { readResponseItem } from "./response-items.ts";

/** Reads a Codex rollout. The conversation is in its response items; its events add turn ends, tokens and rollbacks. */
export class CodexReader implements Reader {
  readonly #detail: Detail;
  #entries: Entry[] = [];
  #cwd: string | undefined;
  #tokens = 0;
  #rolledBack = 0;
  #isInTask = false;

  constructor(detail: Detail) {
    this.#detail = detail;
  }

  read(record: JsonObject): void {
    const at = asTime(record.timestamp);
    const payload = asObject(record.payload);
    if (record.type === "session_meta") this.#cwd ||= asString(payload.cwd) || undefined;
    else if (record.type === "event_msg") this.#event(payload, at);
    // The first releases wrote bare items.
    else if (record.type === "response_item" || !record.payload) {
      this.#entries.push(...readResponseItem(record.payload ? payload : record, at, this.#detail));
    }
  }

  finish(): Reading {
    const warnings = this.#rolledBack
      ? [`rolled back: ${count(this.#rolledBack, "prompt")} and what followed are left out`]
      : [];
    return { format: "codex", entries: this.#entries, lacks: [], warnings, cwd: this.#cwd };
  }

  #event(event: JsonObject, at: number): void {
    switch (event.type) {
      case "task_started":
      case "turn_started":
        this.#isInTask = true;
        break;
      case "task_complete":
      case "turn_complete":
        this.#isInTask = false;
        this.#entries.push(stopAt(at));
        break;
      case "turn_aborted":
        this.#isInTask = false;
        this.#entries.push({ type: "interrupt", at });
        break;
      case "error": {
        const message = asString(event.message);
        if (this.#isInTask) this.#entries.push({ type: "agent-error", at, error: classifyProse(message), message });
        break;
      }
      case "token_count":
        this.#countTokens(sumOf(asObject(asObject(event.info).total_token_usage).total_tokens), at);
        break;
      case "thread_rolled_back":
        this.#rollBack(asNumber(event.num_turns) ?? 0);
    }
  }

  /** The event repeats, and holds a running total. */
  #countTokens(total: number, at: number): void {
    if (total <= this.#tokens) return;
    this.#entries.push({ type: "usage", at, tokens: total - this.#tokens });
    this.#tokens = total;
  }

  #rollBack(prompts: number): void {
    for (let left = prompts; left > 0; left -= 1) {
      const last = this.#entries.findLastIndex(({ type }) => type === "prompt");
      if (last < 0) return;
      this.#entries.length = last;
      this.#rolledBack += 1;
    }
  }
}
