import { type ErrorClass, isClearWord } from "../../../../goal.ts";
import { asNumber, asObject, asObjects, asString, asTime, type JsonObject, sumOf } from "../../../files/json.ts";
import { clip } from "../../../wording/phrases.ts";
import { between, isPlainLook, ownWordsOf, textOf, toCall, toResult } from "../../content.ts";
import { classifyAsClientDid } from "../../error-class.ts";
import { shareOf } from "../../session-secrets.ts";
import { type Act, type Detail, type Entry, LOOP_SIGNATURE, type NoteKind, type Result } from "../../transcript.ts";

const OUTLINE_PROMPT_LENGTH = 200;
const TOOLS_WITHOUT_TASKS = new Set(["Bash", "Read", "Grep", "Glob", "Edit", "Write"]);
/** The ledger needs nothing from these but that they succeeded. */
const SILENT_TO_THE_LEDGER = new Set(["Read", "Grep", "Glob", "Edit"]);
const TASK_LOG =
  /^(?:(?:sleep \d+ *(?:&&|;) )?(?:cat|tail) (?:[^|;&]* )?)?\S*[/\\]tasks[/\\](\w+)\.output"?(?: 2>\S+)?(?: \| tail [-\w ]+)?$/;
const DENIAL = /^(?:The user doesn't want to proceed|Claude requested permissions|Permission (?:to|for) )/;
const NOTICES: [RegExp, Act][] = [
  [/^A hook blocked the turn from ending/, "stall"],
  [/^Goal still active .* retrying in/, "retry"],
];

export type ClassifyError = (label: string, status: number | undefined, message: string) => ErrorClass;

/** Reads the user and assistant records that Claude Code's session files and its stream output share. */
export class ClaudeMessages {
  readonly #emit: (entry: Entry) => void;
  readonly #detail: Detail;
  readonly #classify: ClassifyError;
  /** Calls that await a result, by id, with the words for the task that each may become. */
  #pending = new Map<string, { name: string; description: string; isNeeded: boolean; log?: string }>();
  /** The result of each call that started a subagent, with that one's id. */
  readonly subagents = new Map<Result, string>();
  #usage = { id: "", tokens: 0 };
  /** A resumed session may write old calls again. */
  #seenCalls = new Set<string>();
  /** That of the goal which is set. */
  condition: string | undefined;
  #isLocalCommandNext = false;
  #usersCommand: string | undefined;

  constructor(emit: (entry: Entry) => void, detail: Detail, classify: ClassifyError = classifyAsClientDid) {
    this.#emit = emit;
    this.#detail = detail;
    this.#classify = classify;
  }

  assistant(record: JsonObject, at: number): void {
    const message = asObject(record.message);
    const label = asString(record.error);
    if (label || record.isApiErrorMessage === true) {
      const text = textOf(message.content);
      const status = asNumber(record.apiErrorStatus ?? record.api_error_status);
      this.#emit({ type: "agent-error", at, error: this.#classify(label, status, text), message: text });
      return;
    }
    if (message.model === "<synthetic>") return;
    const blocks = typeof message.content === "string" ? [{ text: message.content }] : asObjects(message.content);
    for (const block of blocks.length > 0 ? blocks : [{}]) this.#block(block, record, at);
    this.#countUsage(message, at);
  }

  user(record: JsonObject, at: number): void {
    const { content } = asObject(record.message);
    const results = asObjects(content).filter((block) => block.type === "tool_result");
    for (const block of results) this.#result(block, record, at);
    const text = textOf(content);
    if (text) this.words(text, record, at);
  }

  /** Whether a call's result matters only for its time, unless it went to the background. */
  ignoresOutputOf(callId: string): boolean {
    const { name = "", description = "", isNeeded } = this.#pending.get(callId) ?? {};
    if (isNeeded) return false;
    if (this.#detail === "ledger")
      return SILENT_TO_THE_LEDGER.has(name) || (name === "Bash" && isPlainLook(description));
    return this.#detail === "outline" && TOOLS_WITHOUT_TASKS.has(name);
  }

  /** Sorts text in the user's role by who really wrote it. */
  words(text: string, record: JsonObject, at: number): void {
    const isFromClient = record.isMeta === true || record.isSynthetic === true;
    const isNotification =
      text.startsWith("<task-notification>") || asObject(record.origin).kind === "task-notification";
    const isLocal = this.#isLocalCommandNext;
    this.#isLocalCommandNext =
      text.startsWith("<local-command-caveat>") || text.startsWith("Caveat: The messages below");
    if (this.#isLocalCommandNext || /^(?:<local-command-std|A session-scoped Stop hook)/.test(text)) return;

    if (text.startsWith("<bash-")) this.#followUsersShell(text, record, at);
    // A goal that was typed while the agent was busy is announced to it as if the user had said so.
    if (record.type === "queued_command" && text.startsWith("Goal set: ")) return;

    if (text.startsWith("[Request interrupted")) this.#emit({ type: "interrupt", at });
    else if (text.startsWith(LOOP_SIGNATURE)) this.note("goal", text, at);
    else if (text.startsWith("Stop hook feedback:"))
      this.note(isGoalFeedback(record, text, this.condition) ? "feedback" : "hook", text, at);
    else if (text.startsWith("Goal check-in: «") || (isNotification && text.includes("\nGoal check-in: «"))) {
      this.note("goal", text, at);
      if (/» .*\bdeferred for /.test(text)) this.#emit({ type: "act", at, act: "check-in" });
    } else if (isNotification) {
      this.note("event", text, at);
      for (const end of taskEnds(text, at)) this.#emit(end);
    } else if (text.startsWith("<command-")) this.#command(text, isLocal, at);
    else if (record.scheduledTaskId) this.note("event", text, at);
    else if (isFromClient || record.isCompactSummary || text.startsWith("<bash-")) this.note("context", text, at);
    else this.#prompt(text, at);
  }

  note(kind: NoteKind, text: string, at: number): void {
    // A hook's words show whether it keeps saying the same.
    this.#emit({ type: "note", at, kind, text: this.#detail === "text" || kind === "hook" ? text : "" });
  }

  /** A `system` record of subtype `informational`. */
  notice(text: string, at: number): void {
    const act = NOTICES.find(([pattern]) => pattern.test(text))?.[1];
    if (act) this.#emit({ type: "act", at, act });
  }

  /** What the user runs with `!` is written as two messages, and without its exit status. */
  #followUsersShell(text: string, record: JsonObject, at: number): void {
    const command = between(text, "bash-input", "last") || this.#usersCommand;
    const hasOutput = /<bash-std(?:out|err)>/.test(text);
    this.#usersCommand = hasOutput ? undefined : command;
    if (!command || !hasOutput || this.#detail === "outline") return;
    const output = textOf([between(text, "bash-stdout", "last"), between(text, "bash-stderr", "last")]);
    this.#emit({ type: "ran", at, command, output, cwd: asString(record.cwd) || undefined });
  }

  #block(block: JsonObject, record: JsonObject, at: number): void {
    const stopReason = asObject(record.message).stop_reason;
    if (block.type === "tool_use" || block.type === "server_tool_use") {
      if (this.#seenCalls.has(asString(block.id))) return;
      if (block.id) this.#seenCalls.add(asString(block.id));
      const input = asObject(block.input);
      const description = asString(input.command ?? input.description);
      // In an outline, a long edit is of no use.
      const isKept = this.#detail !== "outline" || input.command !== undefined;
      const call = toCall(
        at,
        block.id,
        block.name,
        isKept ? block.input : { file_path: input.file_path },
        asString(record.cwd),
      );
      const log = asString(input.task_id ?? input.bash_id) || TASK_LOG.exec(call.path ?? call.command ?? "")?.[1];
      this.#pending.set(call.id, { name: call.name, description, log, isNeeded: !!log || shareOf(call) !== "none" });
      this.#emit(call);
      return;
    }
    // Older releases and the stream leave the stop reason null, so words without a call after them are a stop.
    const final = stopReason ? stopReason !== "tool_use" : block.type !== "thinking";
    this.#emit({ type: "say", at, text: this.#detail === "outline" ? "" : asString(block.text), final });
  }

  /** One message is written as several records, each with the usage so far. */
  #countUsage(message: JsonObject, at: number): void {
    const id = asString(message.id);
    const tokens = totalTokens(message.usage);
    const counted = id && id === this.#usage.id ? this.#usage.tokens : 0;
    if (tokens <= counted) return;
    this.#usage = { id, tokens };
    this.#emit({ type: "usage", at, tokens: tokens - counted });
  }

  #result(block: JsonObject, record: JsonObject, at: number): void {
    const id = asString(block.tool_use_id);
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    const facts = asObject(record.toolUseResult ?? record.tool_use_result);
    const task = startedTask(facts);
    if (this.#detail !== "outline" || call?.isNeeded) {
      const result = toResult(at, id, block.content, block.is_error === true || facts.interrupted === true);
      if (task) result.task = task.id;
      if (result.status === "error" && (record.toolDenialKind || DENIAL.test(result.output))) result.status = "denied";
      // A shell reports success by saying nothing, unless it was cut short or chose to excuse a status.
      const isPlainSuccess = !block.is_error && !task && !facts.interrupted && !facts.returnCodeInterpretation;
      if ((call?.name === "Bash" || call?.name === "PowerShell") && isPlainSuccess)
        Object.assign(result, { status: "ok", exitCode: 0 });
      if (result.output.includes("Shell cwd was reset")) result.leavesFolder = true;
      const hunks = call?.name === "Write" ? asObjects(facts.structuredPatch) : [];
      if (hunks.length > 0) result.patch = textOf(hunks.flatMap(({ lines }) => lines));
      if (facts.agentId) this.subagents.set(result, asString(facts.agentId));
      this.#emit(result);
      if (call?.log && result.status === "ok")
        this.#emit(logOf(call.log, result.output, /\btail\b/.test(call.description), at));
    } else this.#emit(toResult(at, id, ""));
    if (task)
      this.#emit({ type: "task-start", at, task: { ...task, description: clip(call?.description ?? "", 200) } });
    if (!block.is_error) for (const entry of taskChanges(call?.name ?? "", facts, at)) this.#emit(entry);
  }

  #command(text: string, isLocal: boolean, at: number): void {
    const name = between(text, "command-name").replace(/^\/?/, "/");
    const args = between(text, "command-args", "last").trim();
    if (name === "/goal") {
      if (isClearWord(args)) this.#emit({ type: "clear", at });
    } else if (isLocal) this.note("context", `${name} ${args}`.trim(), at);
    else this.#prompt(`${name} ${args}`.trim(), at);
  }

  #prompt(text: string, at: number): void {
    this.#emit({
      type: "prompt",
      at,
      text: this.#detail === "text" ? text : clip(ownWordsOf(text), OUTLINE_PROMPT_LENGTH),
    });
  }
}

export function totalTokens(usage: unknown): number {
  const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = asObject(usage);
  return sumOf(input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens);
}

/** The tasks that a notification ends. One without a status is a monitor's event, and its task runs on. */
export function taskEnds(text: string, at: number): Entry[] {
  return text.split("<task-notification>").flatMap((notification) => {
    const [id, status, summary] = ["task-id", "status", "summary"].map((tag) => between(notification, tag));
    const runsOn = !status || status === "running" || summary?.endsWith("is waiting on its own background work");
    return id && !runsOn ? [taskEnd(id, summary ?? "", at)] : [];
  });
}

export function taskEnd(id: string, summary: string, at: number): Entry {
  const exitCode = /exit code (\d{1,3})\)?$/.exec(summary)?.[1];
  return { type: "task-end", at, id, ...(exitCode && { exitCode: Number(exitCode) }) };
}

/** What a background task has printed, without the numbers or tags that the tool puts around it. */
function logOf(task: string, shown: string, isTail: boolean, at: number): Entry {
  const inner = textOf(["output", "stdout", "stderr"].map((tag) => between(shown, tag, "last")));
  const output = (/^<\w+>/.test(shown) ? inner : shown.replace(/^ *\d+[\t→]/gm, "")).replace(
    /<system-reminder>[\s\S]*/,
    "",
  );
  return { type: "ran", at, command: "", task, output: isTail ? `[… 1 characters cut …]\n${output}` : output };
}

function isGoalFeedback(record: JsonObject, text: string, condition: string | undefined): boolean {
  const isMarked = record.goalNotMet === true || record.goal_not_met === true || text.includes(LOOP_SIGNATURE);
  return isMarked || text.startsWith(`Stop hook feedback:\n[${condition}]: `);
}

function startedTask(facts: JsonObject): { id: string; kind: string } | undefined {
  const shell = asString(facts.backgroundTaskId);
  if (shell) return { id: shell, kind: "shell" };
  const agent = asString(facts.status === "async_launched" ? (facts.agentId ?? facts.taskId) : facts.resumedAgentId);
  if (agent) return { id: agent, kind: "subagent" };
  return "timeoutMs" in facts && asString(facts.taskId) ? { id: asString(facts.taskId), kind: "monitor" } : undefined;
}

/** Tools that stop a task, collect a finished one, or schedule a wake-up. */
function taskChanges(tool: string, facts: JsonObject, at: number): Entry[] {
  if ("scheduledFor" in facts) return [{ type: "wake-up", at, until: asTime(facts.scheduledFor) || null }];
  const task = tool === "TaskOutput" ? asObject(facts.task) : facts;
  const isStopped = tool === "TaskStop" || tool === "KillShell" || tool === "KillBash";
  const isCollected =
    (tool === "TaskOutput" || tool === "BashOutput") && !/^(?:running|pending|)$/.test(asString(task.status));
  if (!isStopped && !isCollected) return [];
  const id = asString(task.task_id ?? task.shell_id ?? task.shellId);
  return [{ type: "task-end", at, id, exitCode: asNumber(task.exitCode) }];
}
