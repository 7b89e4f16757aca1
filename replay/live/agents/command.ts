import { lastWordsOf, runToEnd } from "../../project/run-to-end.ts";
import { classifyLastLines } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { clip } from "../../wording/phrases.ts";
import { type Agent, type AgentSetup, type Emit, NO_TOOLS_NOTE } from "./agent.ts";
import { PROMPT_VARIABLE, takesPrompt, withPrompt } from "./placeholder.ts";

/** Any program that takes a turn's prompt, on standard input or in place of `{prompt}`, and prints its work. */
export class CommandAgent implements Agent {
  readonly costUsd = 0;
  readonly #setup: AgentSetup;
  readonly #emit: Emit;
  #turn: { done: Promise<void>; cancel: AbortController } | undefined;

  constructor(setup: AgentSetup, emit: Emit) {
    this.#setup = setup;
    this.#emit = emit;
  }

  prompt(text: string): void {
    if (!this.#turn) this.#emit(NO_TOOLS_NOTE);
    const cancel = new AbortController();
    this.#turn = { done: this.#take(text.replaceAll("\0", ""), cancel.signal), cancel };
  }

  async stop(): Promise<void> {
    this.#turn?.cancel.abort();
    await this.#turn?.done;
  }

  async #take(prompt: string, signal: AbortSignal): Promise<void> {
    const { argv: given, cwd, now } = this.#setup;
    const argv = withPrompt(given, prompt);
    const input = takesPrompt(given) ? "" : `${prompt}\n`;
    const env = { ...this.#setup.env, [PROMPT_VARIABLE]: prompt };
    // A line that is not whole yet may end in the middle of a key.
    const onOutput = (text: string): void =>
      this.#emit({ type: "alive", line: text.split("\n").slice(0, -1).findLast(Boolean) });
    const { exitCode, output, stdout, stderr } = await runToEnd(argv, { cwd, input, env, signal, onOutput });
    if (signal.aborted) return;
    this.#emit({ type: "say", text: output.trim(), final: true });
    if (exitCode === 0) {
      // Whether it used a tool cannot be seen, so it is taken to have.
      this.#emit({ type: "turn-end", usedTools: true });
      return;
    }
    const lastLines = [stdout, stderr].flatMap((stream) => stream.trim().split("\n").at(-1)?.trim() || []);
    const { error, line = lastWordsOf(stderr || stdout) } = classifyLastLines(lastLines);
    const message = clip(`${argv[0]} exited ${exitCode}${line && `: ${line}`}`, 300);
    const resetsAt = error === "rate-limit" ? resetIn([line, ...lastLines].join(" "), now()) : undefined;
    this.#emit({ type: "agent-error", error, message, resetsAt });
  }
}
