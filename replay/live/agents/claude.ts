import { createInterface } from "node:readline";
import { asObject, asObjects, asString, isObject, type JsonObject, parseJson } from "../../files/json.ts";
import { onGone, type ProcessGroup, startGroup } from "../../project/process-group.ts";
import { ClaudeStreamReader } from "../../transcripts/clients/claude-code/stream.ts";
import { classifyClientError, classifyProse } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { DamagedRecord, type Entry } from "../../transcripts/transcript.ts";
import { clip } from "../../wording/phrases.ts";
import type { Agent, AgentSetup, Emit } from "./agent.ts";
import { ClaudeCost } from "./claude-cost.ts";

const STREAM_FLAGS = [
  "-p",
  "--input-format",
  "stream-json",
  "--output-format",
  "stream-json",
  "--verbose",
  "--include-partial-messages",
];
const BUDGET_FLAG = "--max-budget-usd";
/** The user's own ways of choosing a session, which hold only until this run has one. */
const SESSION_FLAG = /^(?:-c|-r|--(?:continue|resume|session-id|fork-session))(?:=|$)/;

/** The Claude Code client, as one session over its stream-json input and output. It is given no permission of ours. */
export class ClaudeAgent implements Agent {
  readonly #argv: string[];
  readonly #cwd: string;
  readonly #env: AgentSetup["env"];
  readonly #emit: Emit;
  readonly #budget: AgentSetup["budget"];
  readonly #cost: ClaudeCost;
  readonly #denied = new Set<string>();
  #reader = new ClaudeStreamReader("text", classifyClientError);
  #session: string | undefined;
  #group: ProcessGroup | undefined;
  #hasAnswered = false;
  /** A prompt that the client has not begun to answer. */
  #unanswered: string | undefined;
  #hasFailed = false;
  /** When the usage limit ends, if this turn has met one. */
  #resetsAt: number | undefined;

  constructor({ argv, cwd, env, session, budget }: AgentSetup, emit: Emit) {
    this.#argv = argv;
    this.#cwd = cwd;
    this.#env = env;
    this.#session = session;
    this.#emit = emit;
    this.#budget = budget;
    const isResumed = session !== undefined || argv.some((word) => SESSION_FLAG.test(word));
    this.#cost = new ClaudeCost(isResumed, (message) => emit({ type: "unpriced", message }));
  }

  get costUsd(): number {
    return this.#cost.dollars;
  }

  prompt(text: string): void {
    this.#group ??= this.#start();
    this.#unanswered = text;
    this.#group.child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content: text } })}\n`);
  }

  async stop(): Promise<void> {
    const group = this.#group;
    this.#group = undefined;
    await group?.end();
  }

  #start(): ProcessGroup {
    const argv = this.#session ? [...withoutSessionFlags(this.#argv), "--resume", this.#session] : this.#argv;
    const group = startGroup([...argv, ...STREAM_FLAGS, ...this.#budgetFlags()], this.#cwd, this.#env);
    createInterface({ input: group.child.stdout }).on("line", (line) => {
      const record = parseJson(line);
      if (isObject(record) && this.#group === group) this.#read(record);
    });
    onGone(group, (why) => {
      if (this.#group === group) this.#exited(why);
    });
    return group;
  }

  /** Only the client sees its subagents' costs, and only it can stop before its next request has left. */
  #budgetFlags(): string[] {
    return !this.#budget || this.#hasOwnBudget ? [] : [BUDGET_FLAG, `${Math.max(this.#budget(), 1e-6)}`];
  }

  get #hasOwnBudget(): boolean {
    return this.#argv.some((word) => word.startsWith(BUDGET_FLAG));
  }

  #read(record: JsonObject): void {
    if (record.startup_failure_reason) return;
    this.#emit({ type: "alive" });
    this.#cost.read(record);
    const { status, resetsAt } = asObject(record.rate_limit_info);
    if (status) this.#resetsAt = status === "rejected" && typeof resetsAt === "number" ? resetsAt * 1000 : undefined;
    const isResult = record.type === "result";
    if (record.type === "assistant" && !record.parent_tool_use_id) this.#unanswered = undefined;
    if (record.type === "system" && record.subtype === "init") this.#begin(asString(record.session_id));
    const { worktreePath, originalCwd } = asObject(record.parent_tool_use_id ? {} : record.tool_use_result);
    // Leaving a worktree gives both of these, and entering one only the first.
    const cwd = asString(record.subtype === "init" ? record.cwd : (originalCwd ?? worktreePath));
    if (cwd && !asObject(record.tool_use_result).agentId) this.#emit({ type: "moved", cwd });
    try {
      this.#reader.read(record);
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
    }
    for (const entry of this.#reader.entries.splice(0)) this.#pass(entry);
    if (isResult) this.#end(record);
    // A response that ends the turn has been paid for, so the turn still gets its verdict.
    const stopReason = asObject(asObject(record.event).delta).stop_reason;
    if (stopReason === "tool_use" || record.type === "user") this.#emit({ type: "spent" });
  }

  /** The client starts turns of its own, when background work ends. */
  #begin(session: string): void {
    this.#hasAnswered = true;
    this.#hasFailed = false;
    this.#resetsAt = undefined;
    if (session && session !== this.#session) this.#emit({ type: "session", id: session });
    this.#session = session || this.#session;
    this.#emit({ type: "turn-start" });
  }

  /** Only a result ends a live turn: the user's own stop hooks may send the agent back to work before it. */
  #pass(entry: Entry): void {
    if (entry.type === "turn-end" || entry.type === "act" || entry.type === "verdict" || entry.type === "set") return;
    if (entry.type === "note" && !entry.text) return;
    this.#hasFailed ||= entry.type === "agent-error";
    if (entry.type === "note" || entry.type === "prompt")
      this.#emit({ type: "note", kind: "context", text: entry.text });
    else if (entry.type === "agent-error" && (entry.error === "rate-limit" || entry.error === "credit"))
      this.#emit({ ...entry, resetsAt: this.#resetsAt ?? resetIn(entry.message, Date.now()) });
    else this.#emit(entry.type === "say" ? { ...entry, final: false } : entry);
  }

  #end(result: JsonObject): void {
    this.#reportDenials(result);
    if (this.#hasFailed) return;
    if (result.subtype === "error_max_budget_usd")
      this.#emit({ type: "halt", why: this.#hasOwnBudget ? BUDGET_FLAG : "--max-cost" });
    else if (result.is_error === true && result.subtype !== "error_max_turns") {
      const words =
        asString(result.result) || [result.errors].flat().map(asString).join(" ") || asString(result.subtype);
      const resetsAt = resetIn(words, Date.now());
      this.#emit({ type: "agent-error", error: classifyProse(words), message: clip(words, 300), resetsAt });
    } else if (this.#unanswered === undefined || result.num_turns !== 0 || asString(result.result)) {
      // On resuming, the client first reports the tasks that died with it, in a result that is not our turn's.
      this.#emit({ type: "turn-end", usedTools: false });
    }
  }

  #reportDenials(result: JsonObject): void {
    const names = new Set(asObjects(result.permission_denials).map((denial) => asString(denial.tool_name)));
    const fresh = [...names].filter((name) => !this.#denied.has(name));
    for (const name of fresh) this.#denied.add(name);
    if (fresh.length === 0) return;
    const fix =
      'Nobody is here to approve: use auto mode ("-- --permission-mode auto"), or allow them with --allowedTools';
    this.#emit({ type: "notice", message: `The agent was denied ${fresh.join(", ")}. ${fix}.` });
  }

  #exited(why: string): void {
    void this.stop();
    if (why.includes("No conversation found") && this.#session && this.#unanswered) {
      this.#emit({ type: "notice", message: "The agent's session was not saved, so it starts a new one." });
      this.#session = undefined;
      this.prompt(this.#unanswered);
    } else if (!this.#hasAnswered)
      this.#emit({ type: "broken", message: `${this.#argv[0]} ended before it began: ${why}` });
    else {
      // Its background work died with it. The next prompt starts it again, in the same session.
      for (const id of this.#reader.runningTasks) this.#emit({ type: "task-end", id });
      this.#reader = new ClaudeStreamReader("text", classifyClientError);
      this.#emit({
        type: "agent-error",
        error: "server",
        message: `${this.#argv[0]} ended: ${why}`,
      });
    }
  }
}

function withoutSessionFlags(argv: string[]): string[] {
  const isSessionValue = (word: string, before = ""): boolean =>
    /^(?:-r|--resume|--session-id)$/.test(before) && !word.startsWith("-");
  return argv.filter((word, index) => !SESSION_FLAG.test(word) && !isSessionValue(word, argv[index - 1]));
}
