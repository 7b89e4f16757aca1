import { classifyProse } from "../../transcripts/error-class.ts";
import { clip } from "../../wording/phrases.ts";
import { runToEnd } from "../run-to-end.ts";
import type { Agent, AgentListener } from "./agent.ts";

const PLACEHOLDER = "{prompt}";
const NO_TOOLS_NOTE =
  "This agent's tool calls cannot be seen. Command output that it prints is the only proof there is; its claims are still not proof.";

/** Any program that takes a turn's prompt, on standard input or as a `{prompt}` argument, and prints its work. */
export class CommandAgent implements Agent {
  readonly costUsd = 0;
  readonly #argv: string[];
  readonly #cwd: string;
  readonly #listener: AgentListener;
  #turn: { done: Promise<void>; cancel: AbortController } | undefined;

  constructor(argv: string[], cwd: string, listener: AgentListener) {
    this.#argv = argv;
    this.#cwd = cwd;
    this.#listener = listener;
  }

  prompt(text: string): void {
    if (!this.#turn) this.#listener.entry({ type: "note", at: NaN, kind: "context", text: NO_TOOLS_NOTE });
    const cancel = new AbortController();
    this.#turn = { done: this.#take(text, cancel.signal), cancel };
  }

  async stop(): Promise<void> {
    this.#turn?.cancel.abort();
    await this.#turn?.done;
  }

  async #take(prompt: string, signal: AbortSignal): Promise<void> {
    // Only a whole argument is replaced: inside a shell's script, the prompt would be code.
    const argv = this.#argv.map((word) => (word === PLACEHOLDER ? prompt.replaceAll("\0", "") : word));
    const input = this.#argv.includes(PLACEHOLDER) ? "" : `${prompt}\n`;
    const { exitCode, output, stderr } = await runToEnd(argv, { cwd: this.#cwd, input, signal });
    if (signal.aborted) return;
    this.#listener.entry({ type: "say", at: NaN, text: output.trim(), final: true });
    const lastWords = stderr.trim().split("\n").slice(-3).join(" ");
    const message = clip(`${argv[0]} exited ${exitCode}${lastWords && `: ${lastWords}`}`, 300);
    // Whether it used a tool cannot be seen, so it is taken to have.
    if (exitCode === 0) this.#listener.entry({ type: "turn-end", at: NaN, usedTools: true });
    else this.#listener.entry({ type: "agent-error", at: NaN, error: classifyProse(lastWords), message });
  }
}
