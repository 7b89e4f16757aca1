import type { Buffer } from "node:buffer";
import { asObject, asObjects, asString, asTime, type JsonObject, stringsIn } from "../../../files/json.ts";
import { count } from "../../../wording/phrases.ts";
import { asidesOf, mergedByTime } from "../../asides.ts";
import { textOf } from "../../content.ts";
import { classifyProse, managesAuth } from "../../error-class.ts";
import type { Detail, Entry, ExplainedAnswer, Reader, Reading, RecordedHooks } from "../../transcript.ts";
import { stopAt } from "../../turns.ts";
import { Branches } from "./branches.ts";
import { ClaudeMessages, taskEnds } from "./messages.ts";
import { skimLine } from "./skim.ts";

const CONVERSATION = new Set<unknown>(["user", "assistant", "attachment", "system"]);
const GOAL_SET = /^<local-command-stdout>Goal set: (.*)<\/local-command-stdout>$/s;

export type SubagentAt = (id: string) => Entry[] | undefined;

/** Reads a Claude Code session file. Records that it does not know are bookkeeping, and are skipped. */
export class ClaudeCodeReader implements Reader {
  readonly #detail: Detail;
  readonly #subagentAt: SubagentAt | undefined;
  readonly #branches = new Branches();
  readonly #messages: ClaudeMessages;
  /** A file of nothing but sidechain records is a subagent's own. In a session's file they are left out. */
  #sidechain: ClaudeCodeReader | undefined;
  #hasMessages = false;
  #isRunning = false;
  #cwd: string | undefined;
  #isGoalRestated = false;
  #lastType: Entry["type"] | undefined;
  #wasChained = false;
  #isJudged = false;
  #hostManagedAuth = false;
  /** A task's end is queued at once, ahead of records that are older. These wait for their time. */
  #queuedEnds: Entry[] = [];
  #line = 0;
  readonly #lines = new WeakMap<Entry, number>();
  #lastWork: Entry | undefined;
  readonly #stopHooks = new WeakMap<Entry, RecordedHooks>();
  /** The commands of the Stop hooks that have blocked since the last summary. */
  #blockers: string[] = [];

  /** `subagentAt` gives the entries of a subagent's own file, if that is there. */
  constructor(detail: Detail, subagentAt?: SubagentAt) {
    this.#subagentAt = subagentAt;
    this.#detail = detail;
    this.#messages = new ClaudeMessages((entry) => this.#emit(entry), detail);
  }

  read(record: JsonObject, line = 0): void {
    this.#line = line;
    if (record.type === "cost-state") this.#isRunning = false;
    else if (record.type === "queue-operation") this.#queue(record);
    else if (!CONVERSATION.has(record.type)) return;
    else if (record.isSidechain !== true) this.#conversation(record);
    else if (!this.#hasMessages) {
      this.#sidechain ??= new ClaudeCodeReader(this.#detail);
      this.#sidechain.read({ ...record, isSidechain: false });
    }
  }

  skim(line: Buffer): JsonObject | undefined {
    return skimLine(line, (callId) => this.#isRunning && this.#messages.ignoresOutputOf(callId));
  }

  finish(): Reading {
    if (this.#sidechain && !this.#hasMessages) return { ...this.#sidechain.finish(), isSubagent: true };
    this.#releaseEnds(Infinity);
    const { entries: own, rewoundPrompts } = this.#branches.live();
    if (this.#hostManagedAuth) this.#forgetFoldersIfAllAlike(own);
    const entries = this.#detail === "outline" ? own : this.#withSubagents(own);
    const warnings = rewoundPrompts
      ? [`rewound: ${count(rewoundPrompts, "prompt")} and what followed are left out`]
      : [];
    const setting = { cwd: this.#cwd, policy: "claude-code", hostManagedAuth: this.#hostManagedAuth } as const;
    return {
      format: "claude-code",
      entries,
      lacks: [],
      warnings,
      lines: this.#lines,
      stopHooks: this.#stopHooks,
      ...setting,
    };
  }

  /** Some copies of the desktop's sessions give the project's root wherever the shell is. There the ledger follows each `cd`. */
  #forgetFoldersIfAllAlike(entries: Entry[]): void {
    const calls = entries.filter((entry) => entry.type === "call").filter(({ cwd }) => cwd !== undefined);
    if (calls.every(({ cwd }) => cwd === this.#cwd)) for (const call of calls) call.cwd = undefined;
  }

  #withSubagents(entries: Entry[]): Entry[] {
    const asides = [...this.#messages.subagents].flatMap(([result, id]) => {
      const work = this.#subagentAt?.(id);
      result.isAccountedFor = work && true;
      // One that was waited for had ended by the time of its result, whatever the clocks say.
      const latest = result.task ? Infinity : (result as Entry).at - 0.5;
      return asidesOf(work ?? []).map((aside) => ({ ...aside, at: Math.min(aside.at, latest) }));
    });
    return asides.length > 0
      ? mergedByTime(entries, asides).map((entry) => (entry.at % 1 ? { ...entry, at: Math.ceil(entry.at) } : entry))
      : entries;
  }

  #emit(entry: Entry): void {
    this.#branches.add(entry);
    const isWork = entry.type === "say" || entry.type === "call" || entry.type === "result";
    if (isWork && this.#detail !== "outline" && this.#line > 0) this.#lines.set(entry, this.#line);
    if (isWork) this.#lastWork = entry;
    if (entry.type !== "task-end") this.#lastType = entry.type;
  }

  #queue(record: JsonObject): void {
    if (record.operation !== "enqueue" || !this.#isRunning) return;
    this.#queuedEnds.push(...taskEnds(asString(record.content), asTime(record.timestamp) || 0));
  }

  #releaseEnds(until: number): void {
    while (this.#queuedEnds[0] && this.#queuedEnds[0].at <= until) this.#emit(this.#queuedEnds.shift() as Entry);
  }

  #conversation(record: JsonObject): void {
    const uuid = asString(record.uuid);
    if (this.#branches.has(uuid)) return;
    const at = asTime(record.timestamp);
    this.#followParent(record);
    this.#releaseEnds(at);
    if (this.#startsProcess(record)) {
      this.#isRunning = true;
      this.#cwd ||= asString(record.cwd) || undefined;
      this.#hostManagedAuth ||= managesAuth(asString(record.entrypoint));
      this.#emit({ type: "session-start", at, host: record.entrypoint === "cli" ? "interactive" : "headless" });
    }
    if (record.type === "assistant") this.#isJudged = false;
    if (record.type === "assistant") this.#messages.assistant(record, at);
    else if (record.type === "user") this.#user(record, at);
    else if (record.type === "system") this.#system(record, at);
    else this.#attachment(asObject(record.attachment), at);
    this.#hasMessages ||= record.type === "user" || record.type === "assistant";
    if (uuid) this.#branches.remember(uuid);
  }

  /** A killed process leaves no mark, but the next one closes its last turn with a stock reply. */
  #startsProcess(record: JsonObject): boolean {
    const { model, content } = asObject(record.message);
    if (!this.#isRunning) return !asString(content).startsWith("<local-command-stdout>");
    return (
      model === "<synthetic>" && textOf(content) === "No response requested." && this.#lastType !== "session-start"
    );
  }

  #followParent(record: JsonObject): void {
    const { parentUuid: parent, type } = record;
    const isMidTurn = type === "assistant" || asObjects(asObject(record.message).content)[0]?.type === "tool_result";
    // A second root in a chained file is a rewind to the session's very start.
    const isRoot = parent === null && type !== "system" && (this.#wasChained || !this.#hasMessages);
    if (isRoot && !isMidTurn) this.#branches.follow(`root of ${asString(record.sessionId)}`);
    else if (typeof parent === "string" && !isMidTurn) this.#branches.follow(parent);
    this.#wasChained = typeof parent === "string";
  }

  #user(record: JsonObject, at: number): void {
    const text = asString(asObject(record.message).content);
    this.#messages.user(record, at);
    this.#commandOutput(text, at);
  }

  #system(record: JsonObject, at: number): void {
    switch (record.subtype) {
      case "stop_hook_summary":
        this.#noteStopHooks(record);
        this.#emit(stopAt(NaN));
        // An evaluation that the user interrupted leaves no other trace.
        if (
          !this.#isJudged &&
          this.#messages.condition &&
          asObjects(record.hookInfos).some((hook) => hook.promptText === this.#messages.condition)
        ) {
          this.#emit({ type: "act", at, act: "evaluate" });
        }
        break;
      case "turn_duration":
        this.#emit(stopAt(NaN));
        break;
      case "informational":
        this.#messages.notice(asString(record.content), at);
        break;
      case "local_command":
        this.#commandOutput(asString(record.content), at);
        break;
      case "scheduled_task_fire":
        this.#emit({ type: "wake-up", at, until: null });
        break;
      case "compact_boundary":
        this.#branches.markCompaction();
        this.#isGoalRestated = this.#messages.condition !== undefined;
    }
  }

  #noteStopHooks({ hookInfos, hookErrors, hookAdditionalContext, preventedContinuation }: JsonObject): void {
    // The client shows a command on one line, with a symbol for each break.
    const asWritten = (name: string): string => name.replaceAll("␤", "\n");
    const ran = asObjects(hookInfos).map(({ command, promptText }) => asWritten(asString(promptText ?? command)));
    // A hook that exits 2 is named in its error, and one that prints a block in an attachment.
    const exited = stringsIn(hookErrors).flatMap((error) => /^\[(.*?)\]: /s.exec(error)?.[1] ?? []);
    const blocked = [...this.#blockers.splice(0).map(asWritten), ...exited];
    const hasUnnamed = stringsIn(hookAdditionalContext).length > 0;
    if (this.#lastWork)
      this.#stopHooks.set(this.#lastWork, { ran, blocked, hasUnnamed, wasEnded: preventedContinuation === true });
  }

  #commandOutput(text: string, at: number): void {
    // Releases before `cost-state` show the end of a process only by this command.
    if (text.startsWith("<command-name>/exit<")) this.#isRunning = false;
    // The goal's own record comes first; this stands in where that line is damaged.
    const condition = GOAL_SET.exec(text)?.[1];
    if (condition && this.#messages.condition === undefined) this.#set(condition, at);
  }

  #attachment(attachment: JsonObject, at: number): void {
    if (attachment.type === "goal_status") this.#goalStatus(attachment, at);
    else if (attachment.type === "hook_blocking_error" && attachment.hookEvent === "Stop")
      this.#blockers.push(asString(asObject(attachment.blockingError).command));
    else if (attachment.type === "queued_command") this.#messages.words(textOf(attachment.prompt), attachment, at);
    else if (attachment.type === "hook_additional_context" && attachment.hookEvent === "Stop")
      this.#messages.note("hook", textOf(attachment.content), at);
    else if (attachment.type === "hook_non_blocking_error" || attachment.type === "hook_cancelled") {
      // The user's own hooks fail the same way. The goal's hook has the condition for its command.
      const message = asString(attachment.stderr) || "the evaluator timed out";
      const isEvaluator = attachment.command === this.#messages.condition || message.startsWith("Hook evaluator");
      if (!this.#messages.condition || !isEvaluator || (attachment.type === "hook_cancelled" && !attachment.timedOut))
        return;
      this.#answer({ type: "evaluator-error", error: classifyProse(message), message }, at);
    }
  }

  #goalStatus(status: JsonObject, at: number): void {
    const condition = asString(status.condition);
    const isRestatement = this.#isGoalRestated && condition === this.#messages.condition;
    this.#isGoalRestated = false;
    if (status.sentinel !== true) {
      const unmet = status.failed === true ? "impossible" : "not-met";
      const verdict = status.met === true ? "met" : unmet;
      this.#answer({ type: "verdict", verdict, reason: asString(status.reason) }, at);
      if (verdict !== "not-met") this.#messages.condition = undefined;
    } else if (status.met === true) {
      // After an error, whether to clear is for the loop to decide. Anywhere else it was the user's doing.
      if (this.#lastType !== "agent-error") this.#emit({ type: "clear", at });
      this.#emit({ type: "act", at, act: "cleared" });
      this.#messages.condition = undefined;
    } else if (!isRestatement) this.#set(condition, at);
  }

  #set(condition: string, at: number): void {
    this.#messages.condition = condition;
    this.#emit({ type: "set", at, condition });
  }

  #answer(answer: ExplainedAnswer, at: number): void {
    this.#isJudged = true;
    this.#emit({ ...answer, at });
    this.#emit({ type: "act", at, act: "evaluate" });
  }
}
