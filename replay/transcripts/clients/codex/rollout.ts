import { POLICIES } from "../../../../goal.ts";
import { asNumber, asObject, asString, asTime, isObject, type JsonObject, sumOf } from "../../../files/json.ts";
import { count } from "../../../wording/phrases.ts";
import { asidesOf } from "../../asides.ts";
import { textOf } from "../../content.ts";
import { classifyProse, classifyStatus } from "../../error-class.ts";
import { readResponseItem } from "../../response-items.ts";
import type { Call, Entry, Reader, Reading } from "../../transcript.ts";
import { stopAt } from "../../turns.ts";
import { CodexWork } from "./work.ts";

/** Codex has no evaluator and no valve: a goal goes on until the agent itself marks it complete. */
const CODEX_POLICY = { name: "codex", rules: { ...POLICIES["claude-code"], stallAfter: 0 } };
const GOAL_MESSAGE = /^<(?:codex_internal_context source="goal"|goal_context)>/;
/** These sort by the time at which they were made. */
const TIMED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;

/** Reads a Codex rollout. The conversation is in its response items; its events add turn ends, tokens and goals. */
export class CodexReader implements Reader {
  readonly #entries: Entry[] = [];
  readonly #work = new CodexWork(this.#entries);
  #meta: JsonObject | undefined;
  #tokens: number | undefined;
  #rolledBack = 0;
  #isInTask = false;
  /** In a fork: a turn that was copied from its parent, whose own file has it. */
  #isInherited = false;
  #goal: { objective: string; status: string; hasBeenJudged: boolean } | undefined;

  read(record: JsonObject): void {
    const at = asTime(record.timestamp);
    const payload = asObject(record.payload);
    if (record.type === "session_meta") this.#begin(payload, at);
    else if (record.type === "event_msg") this.#event(payload, at);
    else if (record.type === "response_item") this.#item(payload, at);
    // The first releases wrote bare items.
    else if (!record.payload) this.#item(record, at);
  }

  async finish(): Promise<Reading> {
    const { cwd, thread_source, source } = this.#meta ?? {};
    const warnings = await this.#work.readScripts();
    if (this.#rolledBack)
      warnings.push(`rolled back: ${count(this.#rolledBack, "prompt")} and what followed are left out`);
    return {
      format: "codex",
      entries: this.#entries,
      lacks: [],
      warnings,
      cwd: asString(cwd) || undefined,
      policy: this.#entries.some(({ type }) => type === "set") ? CODEX_POLICY : undefined,
      isSubagent: thread_source === "subagent" || "subagent" in asObject(source),
    };
  }

  #begin(meta: JsonObject, at: number): void {
    if (this.#meta) return;
    this.#meta = meta;
    if (meta.forked_from_id) this.#entries.push({ type: "unread", at, what: "the session that this was forked from" });
  }

  #item(item: JsonObject, at: number): void {
    if (this.#isInherited) return;
    const isForGoal = item.role === "user" && GOAL_MESSAGE.test(textOf(item.content));
    for (const entry of readResponseItem(item, at)) {
      if (isForGoal && entry.type === "note") entry.kind = this.#goal?.hasBeenJudged ? "feedback" : "goal";
      if (entry.type === "call" && entry.command) this.#place(entry);
      this.#entries.push(entry);
      this.#work.follow(entry);
    }
  }

  /** Each command has a shell of its own, which on Windows is PowerShell unless the command starts another. */
  #place(call: Call): void {
    const root = asString(this.#meta?.cwd);
    call.cwd ??= ".";
    if (/^[a-z]:[\\/]/i.test(root) && !/^\S*(?:sh|shell)(?:\.exe)?'? -/.test(call.command ?? ""))
      call.shell = "powershell";
  }

  #event(event: JsonObject, at: number): void {
    if (event.type === "task_started" || event.type === "turn_started") this.#startTask(asString(event.turn_id));
    if (event.type === "token_count") this.#countTokens(asObject(event.info), at);
    if (this.#isInherited) return;
    const item = event.type === "item_completed" ? asObject(event.item) : event;
    switch (item.type) {
      case "task_complete":
      case "turn_complete":
        if (isObject(event.error)) this.#fail(event.error, at);
        else if (this.#entries.at(-1)?.type !== "agent-error") this.#stop(at);
        this.#isInTask = false;
        break;
      case "turn_aborted":
        this.#isInTask = false;
        this.#entries.push({ type: "interrupt", at });
        break;
      case "error":
        if (this.#isInTask) this.#fail(event, at);
        break;
      case "CommandExecution":
      case "exec_command_end":
        this.#work.commandEnded(item, asTime(event.started_at_ms), at);
        break;
      case "FileChange":
      case "patch_apply_end":
        this.#work.filesChanged(item, at);
        break;
      case "thread_goal_updated":
        this.#updateGoal(asObject(event.goal), at);
        break;
      case "thread_goal_cleared":
        if (this.#goal) this.#entries.push({ type: "clear", at }, { type: "act", at, act: "cleared" });
        this.#goal = undefined;
        break;
      case "thread_rolled_back":
        this.#rollBack(asNumber(event.num_turns) ?? 0);
    }
  }

  #startTask(turnId: string): void {
    const { id, forked_from_id } = this.#meta ?? {};
    const hasTimedIds = TIMED_ID.test(turnId) && TIMED_ID.test(asString(id));
    this.#isInherited = Boolean(forked_from_id) && hasTimedIds && turnId < asString(id);
    this.#isInTask = true;
  }

  #stop(at: number): void {
    this.#entries.push(stopAt(at));
    const goal = this.#goal;
    if (goal?.status !== "active" && goal?.status !== "complete") return;
    const isComplete = goal.status === "complete";
    const reason = `The agent ${isComplete ? "marked" : "did not mark"} its goal complete.`;
    this.#entries.push(
      { type: "verdict", at, verdict: isComplete ? "met" : "not-met", reason },
      { type: "act", at, act: "evaluate" },
    );
    goal.hasBeenJudged = true;
    if (isComplete) this.#goal = undefined;
  }

  #updateGoal(update: JsonObject, at: number): void {
    const [objective, status] = [asString(update.objective), asString(update.status)];
    if (status === "active" && objective !== this.#goal?.objective) {
      this.#goal = { objective, status, hasBeenJudged: false };
      this.#entries.push({ type: "set", at, condition: objective });
    }
    if (!this.#goal || status === this.#goal.status) return;
    this.#goal.status = status;
    if (status !== "active" && status !== "complete")
      this.#entries.push({ type: "halt", at, why: `Codex's state "${status}"` });
  }

  #fail(failure: JsonObject, at: number): void {
    if (this.#entries.at(-1)?.type === "agent-error") return;
    const message = asString(failure.message);
    const [details] = Object.values(asObject(failure.codex_error_info));
    const status =
      asNumber(asObject(details).http_status_code) ?? Number(/^unexpected status (\d{3})/.exec(message)?.[1]);
    let error = status ? classifyStatus(status, message) : classifyProse(message);
    if (failure.codex_error_info === "context_window_exceeded") error = "context";
    if (failure.codex_error_info === "unauthorized") error = "auth";
    this.#entries.push({ type: "agent-error", at, error, message });
  }

  /** The event repeats, and holds a running total. A fork's goes on from its parent's. */
  #countTokens(info: JsonObject, at: number): void {
    const total = sumOf(asObject(info.total_token_usage).total_tokens);
    if (total === 0) return;
    const latest = sumOf(asObject(info.last_token_usage).total_tokens);
    this.#tokens ??= this.#meta?.forked_from_id && latest > 0 ? total - latest : 0;
    if (total <= this.#tokens) return;
    if (!this.#isInherited) this.#entries.push({ type: "usage", at, tokens: total - this.#tokens });
    this.#tokens = total;
  }

  #rollBack(prompts: number): void {
    for (let left = prompts; left > 0; left -= 1) {
      const last = this.#entries.findLastIndex(({ type }) => type === "prompt");
      if (last < 0) return;
      // The conversation goes back, and the files do not.
      this.#entries.push(...asidesOf(this.#entries.splice(last)));
      this.#rolledBack += 1;
    }
  }
}
