import type { Call } from "../../transcript.ts";

/** A call of the `exec` tool, and what was heard of it. */
export interface Script {
  call: Call & { at: number };
  source: string;
  turn: number;
  printed: string;
  /** Undefined until it has ended. */
  tookMs?: number;
  hasFailed?: boolean;
  /** It outlasted its call, and was waited for. */
  hasYielded?: boolean;
  /** Events tell what it did, so its source need not be read for that. */
  hasCommandEvent?: boolean;
  hasPatchEvent?: boolean;
}
