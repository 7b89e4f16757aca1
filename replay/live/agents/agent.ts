import type { Entry } from "../../transcripts/transcript.ts";
import { option } from "../../wording/user-error.ts";

/** The ways to drive an agent. */
export const AGENTS = ["claude", "acp", "command"] as const;
export type AgentKind = (typeof AGENTS)[number] | "function";

/** The kinds of tool in the Agent Client Protocol, and a word for them all. */
export const PERMISSIONS = [
  "all",
  "read",
  "edit",
  "delete",
  "move",
  "search",
  "execute",
  "think",
  "fetch",
  "switch_mode",
  "other",
];

export const UNSEEN_COST = "This agent does not tell its cost";

/** Takes one turn, and gives what it has to show for it. What it throws is read as the API's error. */
export type AgentFunction = (
  prompt: string,
  turn: { cwd: string; signal: AbortSignal },
) => Promise<string | undefined | { text?: string; costUsd?: number }>;

/** `why` says what cannot be counted. */
export function uncountable(why: string): string {
  return `${why}, so ${option("maxCost")} cannot hold. Leave it out, and set ${option("maxTurns")} or ${option("maxTimeMs")}`;
}

export interface AgentSetup {
  argv: string[];
  cwd: string;
  env?: Record<string, string | undefined>;
  take?: AgentFunction;
  now(): number;
  /** What `session` had cost when it was last heard of. */
  sessionUsd?: number;
  /** The agent's own session, to go on with. */
  session?: string;
  allow?: string[];
  /** The dollars that are left, where the run has a budget. */
  budget?(): number;
}

/** A coding agent, as a run drives it. */
export interface Agent {
  /** Starts a turn. What comes of it arrives as events. */
  prompt(text: string): void;
  /** Dollars since this run began, as far as the agent tells. */
  readonly costUsd: number;
  stop(): Promise<void>;
}

/** An entry without its time, which the run adds when it hears it. */
export type Untimed<T> = T extends unknown ? Omit<T, "at"> : never;

export type AgentEvent =
  | Untimed<Entry>
  | { type: "session"; id: string }
  /** It works in this folder now, which may be in another worktree. */
  | { type: "moved"; cwd: string }
  /** `costUsd` has grown. */
  | { type: "spent"; sessionUsd?: number }
  /** It has shown some other sign of life, such as printing this line. */
  | { type: "alive"; line?: string }
  /** `unpriced`: its cost cannot be counted. */
  | { type: "notice" | "unpriced"; message: string }
  /** It cannot work, and a retry would not help. `hasAdvice`: the message says what to do. */
  | { type: "broken"; message: string; hasAdvice?: boolean };

export type Emit = (event: AgentEvent) => void;

export const NO_TOOLS_NOTE: Untimed<Entry> = {
  type: "note",
  kind: "context",
  text: "This agent's tool calls cannot be seen. Command output that it prints is the only proof there is; its claims are still not proof.",
};
