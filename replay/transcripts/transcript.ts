import type { Buffer } from "node:buffer";
import type { Failure, GoalEvent, Verdict } from "../../goal.ts";
import type { JsonObject } from "../files/json.ts";
import type { NamedPolicy } from "../settings/policy.ts";

/** What a file does not show. Reports name these, so that nobody reads silence as a fact. */
export const GAPS = ["times", "tokens", "exit status", "prompts", "final verdict", "tool calls"] as const;
export type Gap = (typeof GAPS)[number];

/** What the recorded client did. An act never reaches the loop: it is only compared with the loop's decisions. */
export const ACTS = ["evaluate", "check-in", "retry", "nudge", "stall", "cleared", "still-set"] as const;
/** An answer is an act too, though it has an entry of its own. A deferral is the absence of `evaluate`. */
export type Act = (typeof ACTS)[number] | Verdict | "evaluator-error";

/**
 * Words from neither the user nor the agent:
 * a verdict's `feedback`, another message of the `goal` loop, a user's own stop `hook`,
 * an `event` that can start a turn, or `context` that cannot.
 */
export const NOTE_KINDS = ["feedback", "goal", "hook", "event", "context"] as const;
export type NoteKind = (typeof NOTE_KINDS)[number];

/** How a check ended, as the tree stood and with the tests that the work started with. Worst first. */
export const RESULTS = ["failed", "rewritten", "unknown", "passed"] as const;
export type CheckResult = (typeof RESULTS)[number];

/** Starts whatever our own loop says to an agent, so that a reader can tell it from the user's words. */
export const LOOP_SIGNATURE = "[goal.ts]";

/** Begins the command of a `check` entry that only shows the work to the evaluator. */
export const DIFF_COMMAND = "git diff BASE --";

type LoopEvent<Type extends GoalEvent["type"]> = Extract<GoalEvent, { type: Type }>;

/** The loop's own events, with what a person also wants to know about them. */
export type Fact =
  | LoopEvent<"session-start" | "set" | "clear" | "turn-start" | "turn-end" | "interrupt">
  | LoopEvent<"task-start" | "wake-up" | "tick">
  | (LoopEvent<"prompt"> & { text: string })
  | (LoopEvent<"agent-error"> & { message: string })
  | (LoopEvent<"task-end"> & { exitCode?: number })
  | (LoopEvent<"halt"> & { why: string; message?: string });

/** The loop's `Answer`, with what a person also wants to know about it. */
export type ExplainedAnswer = { tokens?: number; costUsd?: number } & (
  | {
      type: "verdict";
      verdict: Verdict;
      reason: string;
      evidence?: string[];
      /** The quotes in `evidence` that no tool output holds. */
      unverified?: string[];
      /** A "met" that quotes, though none of its quotes is anywhere in the transcript. */
      isUnfounded?: boolean;
      /** What the model was told of the ledger. */
      facts?: string[];
      /** The reason that the model gave for a "met" which code has overruled. */
      overruled?: string;
      footprint?: string;
      /** How the checks really ended. */
      measured?: CheckResult;
      /** Why a "met" would not be clean: what could not be measured. */
      warnings?: string[];
    }
  | ({ type: "evaluator-error"; message: string } & Failure)
);

export type ExplainedVerdict = Extract<ExplainedAnswer, { type: "verdict" }>;

/** All that the ledger reads in the text of an edit. The counts are of what it added, or if negative, took away. */
export interface EditSigns {
  tests: number;
  assertions: number;
  skips: number;
  isOnlyComments: boolean;
  /** An assertion asks for less, or for another value. */
  loosens: boolean;
  changesExpected: boolean;
  lowersThreshold: boolean;
  changesScript: boolean;
  /** It touches nothing but the definitions of these tasks. */
  onlyTasks?: string[];
}

export interface Edit {
  /** As the agent spelt it. Left out where the transcript does not say which files. */
  path?: string;
  /**
   * `restore` takes back work, and `checkout` moves to other commits.
   * A `maybe` may have changed nothing; something `unseen` may also have run checks.
   */
  action: "create" | "modify" | "delete" | "move" | "format" | "restore" | "checkout" | "maybe" | "unseen";
  /** The part that was replaced, where the transcript shows it. */
  text?: { before: string; after: string };
  /** What that text showed, in a recording that no longer has it. */
  signs?: EditSigns;
  /** It wrote over the whole file, or deleted a whole folder. */
  isWhole?: boolean;
  /** For a checkout that switches branches: whether it makes the branch, and so takes the work along. */
  branch?: "new" | "other";
  /** In words, where there is no path. */
  by?: string;
}

export interface Call {
  type: "call";
  id: string;
  name: string;
  input: string;
  /** The shell line, for a tool that runs one. */
  command?: string;
  /** Its language, if that is not POSIX. */
  shell?: "powershell";
  path?: string;
  /** The folder that it ran in. Without one, that is wherever the command before left the shell. */
  cwd?: string;
  /** What it does to files, for a tool whose arguments do not have the usual names. */
  edits?: Edit[];
}

export interface Result {
  type: "result";
  id: string;
  output: string;
  status: "ok" | "error" | "denied";
  exitCode?: number;
  /** The background task that the call became. */
  task?: string;
  /** Every call that it answers, if that is more than one. */
  calls?: string[];
  /** The lines of a diff, for a tool that wrote a whole file over another. */
  patch?: string;
  /** It answers a subagent's call, and that one's own work is among the entries. */
  isAccountedFor?: boolean;
  /** The shell went back to the project's root. */
  leavesFolder?: boolean;
}

/** Work that is no tool call of its own. Only the ledger reads these. */
export type Aside =
  /** A command that a script or the user ran, or the end of the background `task` of an earlier call. */
  | { type: "ran"; command: string; output: string; exitCode?: number; cwd?: string; task?: string }
  | { type: "patched"; patch: string; edits?: Edit[] }
  /** Something happened that the file does not show. */
  | { type: "unread"; what: string };

/** `redact` has cut its text as a request would, and a second cut would make another request. */
type Shortened = { isShort?: boolean };

/** Every format is read into these. `at` is NaN where a reader knows no time; cutting turns fills it in. */
export type Entry = Shortened &
  (
    | Fact
    | ({ at: number } & (
        | ExplainedAnswer
        | Call
        | Result
        | Aside
        | { type: "say"; text: string; final: boolean }
        | { type: "note"; kind: NoteKind; text: string }
        | { type: "check"; command: string; output: string; exitCode: number }
        /** How the work tree differed, at a turn's end, from when the goal was set. */
        | { type: "tree"; text: string }
        | { type: "usage"; tokens: number }
        | { type: "act"; act: Act }
      ))
  );

export interface Turn {
  number: number;
  startedAt: number;
  endedAt: number;
  ending: "stop" | "interrupt" | "error" | "unfinished";
  /** A "not met" started it, so it would not exist after another decision. */
  fromFeedback: boolean;
  tools: Map<string, number>;
  tokens: number;
  /** The turn, and all that led to it, is `entries.slice(0, end)`. */
  end: number;
}

export interface Transcript {
  path: string;
  format: string;
  entries: Entry[];
  turns: Turn[];
  toolCalls: number;
  lacks: Gap[];
  warnings: string[];
  cwd?: string;
  /** The rules that its goals ran under. */
  policy?: NamedPolicy | "claude-code";
  /** F2: it ran inside a host that manages the credentials, which holds under any policy. */
  hostManagedAuth?: boolean;
  /** A subagent's own file, which is no session. */
  isSubagent?: boolean;
  /** A benchmark's trial: what was asked, and what its verifier found. No entry holds the latter. */
  trial?: { task: string; isSolved: boolean };
  /** For a session file of Claude Code's, unless in outline: the line of each of the agent's entries. */
  lines?: WeakMap<Entry, number>;
  /** Likewise, by the agent's last entry of a turn. */
  stopHooks?: WeakMap<Entry, RecordedHooks>;
}

/** What the client's Stop hooks did at one stop. Each is known by its command or its prompt. */
export interface RecordedHooks {
  ran: string[];
  blocked: string[];
  /** One gave feedback, and the record does not say which. */
  hasUnnamed: boolean;
  /** One ended the turn, whatever the others said. */
  wasEnded: boolean;
}

/** As much of a transcript as a live one has too. */
export type Session = Pick<Transcript, "entries" | "turns"> &
  Partial<Pick<Transcript, "cwd" | "lacks" | "path" | "lines" | "stopHooks">>;

/**
 * Text is most of a file. An `outline` has none, and is all that a plain replay needs.
 * For the `ledger`, the results of calls that only look at files may be left out.
 */
export type Detail = "outline" | "ledger" | "text";

export type Reading = Pick<
  Transcript,
  "format" | "entries" | "lacks" | "cwd" | "policy" | "hostManagedAuth" | "isSubagent" | "trial" | "lines" | "stopHooks"
> & {
  warnings?: string[];
};

/** One format's reader: given every record in order, then asked for what it read. */
export interface Reader {
  read(record: JsonObject, line: number): void;
  finish(): Reading | Promise<Reading>;
  /** Reads a line's bytes into a record that will do for `read`, where it knows a way that is faster than parsing. */
  skim?(line: Buffer): JsonObject | undefined;
}

/** A record that a reader cannot use. It is skipped with a warning. */
export class DamagedRecord extends Error {}

const NOT_FOR_THE_LOOP = new Set([
  "verdict",
  "evaluator-error",
  "call",
  "result",
  "say",
  "note",
  "check",
  "tree",
  "ran",
  "patched",
  "unread",
  "usage",
  "act",
]);

export function isFact(entry: Entry): entry is Fact {
  return !NOT_FOR_THE_LOOP.has(entry.type);
}

export function entriesOfTurn({ entries, turns }: Session, turn: number): Entry[] {
  return entries.slice(turns[turn - 2]?.end ?? 0, turns[turn - 1]?.end);
}

/** All that the agent said after its last tool call. */
export function closingWordsOf(session: Session, turn: number): string {
  const entries = entriesOfTurn(session, turn);
  const closing = entries.slice(entries.findLastIndex(({ type }) => type === "call" || type === "result") + 1);
  return closing.flatMap((entry) => (entry.type === "say" ? [entry.text] : [])).join("\n");
}

/** How often the agent stopped of its own accord. */
export function stopsIn({ turns }: Pick<Session, "turns">): number {
  return turns.filter(({ ending }) => ending === "stop").length;
}
