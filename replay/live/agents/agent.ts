import type { Entry } from "../../transcripts/transcript.ts";

/** A coding agent, as a run drives it. */
export interface Agent {
  /** Starts a turn. What comes of it arrives through the listener. */
  prompt(text: string): void;
  /** Dollars since this run began, as far as the agent tells. */
  readonly costUsd: number;
  stop(): Promise<void>;
}

export interface AgentListener {
  /** Entries may leave `at` as NaN: the run stamps them as they arrive. */
  entry(entry: Entry): void;
  session(id: string): void;
  notice(message: string): void;
  /** The agent cannot work at all, and trying again would not help. */
  broken(message: string): void;
}
