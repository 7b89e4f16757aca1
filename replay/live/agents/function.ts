import { retryAfterMs } from "../../evaluator/providers/patience.ts";
import { asNumber, asObject } from "../../files/json.ts";
import { classifyLastLines, classifyStatus } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { clip } from "../../wording/phrases.ts";
import { type Agent, type AgentSetup, type Emit, NO_TOOLS_NOTE, UNSEEN_COST } from "./agent.ts";

/** The caller's own function, called once for each turn. */
export class FunctionAgent implements Agent {
  costUsd = 0;
  readonly #setup: AgentSetup;
  readonly #emit: Emit;
  #cancel: AbortController | undefined;

  constructor(setup: AgentSetup, emit: Emit) {
    this.#setup = setup;
    this.#emit = emit;
  }

  prompt(text: string): void {
    if (!this.#cancel) this.#emit(NO_TOOLS_NOTE);
    this.#cancel = new AbortController();
    void this.#take(text, this.#cancel.signal);
  }

  async stop(): Promise<void> {
    this.#cancel?.abort();
  }

  async #take(prompt: string, signal: AbortSignal): Promise<void> {
    try {
      const given = await this.#setup.take?.(prompt, { cwd: this.#setup.cwd, signal });
      const { text = "", costUsd } = typeof given === "string" ? { text: given } : (given ?? {});
      this.costUsd += costUsd ?? 0;
      this.#emit({ type: "say", text, final: true });
      if (costUsd === undefined) this.#emit({ type: "unpriced", message: UNSEEN_COST });
      this.#emit({ type: "turn-end", usedTools: true });
    } catch (thrown) {
      const message = thrown instanceof Error ? thrown.message : String(thrown);
      // As an SDK's errors have them.
      const { status, headers, resetsAt: stated } = asObject(thrown);
      const error = typeof status === "number" ? classifyStatus(status, message) : classifyLastLines([message]).error;
      const now = this.#setup.now();
      const asked = now + retryAfterMs(headers instanceof Headers ? headers : undefined);
      const resetsAt = asNumber(stated) ?? (asked || resetIn(message, now));
      this.#emit({ type: "agent-error", error, message: clip(message, 300), resetsAt });
    }
  }
}
