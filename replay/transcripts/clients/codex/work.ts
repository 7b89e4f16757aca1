import { asNumber, asObject, asString, type JsonObject, parseJson } from "../../../files/json.ts";
import { count } from "../../../wording/phrases.ts";
import { between, shellLine, textOf } from "../../content.ts";
import type { Call, Entry, Result } from "../../transcript.ts";
import type { Script } from "./script.ts";

const STILL_RUNNING = /^Process running with session ID (\d+)$/m;
const HEADER = /^[\s\S]{0,300}?^Output:\n/m;
const SCRIPT_THAT_WORKS = /\btools\.(?:exec_command|write_stdin|shell\w*|apply_patch)\b/;
const SCRIPT_STATUS = /^Script (?:running with cell ID (?<cell>\S+)|(?<ending>\w+))(?:\nWall time (?<seconds>[\d.]+))?/;
const PATCH_VERBS: Record<string, string> = { add: "Add", delete: "Delete" };

/**
 * The commands and edits of a Codex rollout that are not one call with one result: those that a script made through
 * the `exec` tool, and commands that outlast their call and are polled to their end.
 */
export class CodexWork {
  readonly #entries: Entry[];
  readonly #calls = new Set<string>();
  /** By call id, the process that it polls. */
  readonly #polls = new Map<string, string>();
  /** By process, what it has printed so far. */
  readonly #running = new Map<string, string>();
  readonly #scripts: Script[] = [];
  /** The scripts that have not ended, by the id of the call that waits for each, or by the cell that it runs in. */
  readonly #awaited = new Map<string, Script>();
  readonly #cells = new Map<string, Script>();
  #turn = 0;

  constructor(entries: Entry[]) {
    this.#entries = entries;
  }

  /** Hears each entry once it has been added. */
  follow(entry: Entry): void {
    if (entry.type === "prompt") this.#turn += 1;
    if (entry.type === "call") this.#call(entry);
    if (entry.type === "result") this.#result(entry);
    if (entry.type !== "note" || !entry.text.startsWith("<user_shell_command>")) return;
    const result = between(entry.text, "result", "last").trim();
    const exitCode = asNumber(Number(/^Exit code: (-?\d+)/.exec(result)?.[1]));
    const command = between(entry.text, "command").trim();
    this.#entries.push({ type: "ran", at: entry.at, command, output: result.replace(HEADER, ""), exitCode });
  }

  commandEnded(item: JsonObject, startedAt: number, at: number): void {
    const [output, exitCode] = [asString(item.aggregated_output), asNumber(item.exit_code)];
    if (this.#calls.has(asString(item.call_id ?? item.id))) {
      this.#settle(asString(item.process_id), output, exitCode, at);
      return;
    }
    Object.assign(this.#scripts.at(-1) ?? {}, { hasCommandEvent: true });
    if (item.status === "declined") return;
    // It speaks for the code as it was when it began.
    const start = this.#entries.findLastIndex((entry) => entry.at <= startedAt || entry.type === "turn-end");
    const overtaken = this.#entries.findIndex(({ type }, index) => index > start && type === "patched");
    const place = overtaken < 0 || Number.isNaN(startedAt) ? this.#entries.length : overtaken;
    const cwd = asString(item.cwd) || undefined;
    this.#entries.splice(place, 0, { type: "ran", at, command: shellLine(item.command), output, exitCode, cwd });
  }

  filesChanged(item: JsonObject, at: number): void {
    if (this.#calls.has(asString(item.call_id ?? item.id))) return;
    Object.assign(this.#scripts.at(-1) ?? {}, { hasPatchEvent: true });
    if (item.success === false || item.status === "failed" || item.status === "declined") return;
    const files = Object.entries(asObject(item.changes)).map(([path, value]) => {
      const { type, content, unified_diff, move_path } = asObject(value);
      const lines = type === "add" ? asString(content).replace(/^/gm, "+") : unified_diff;
      const moved = move_path ? `*** Move to: ${asString(move_path)}` : "";
      return textOf([`*** ${PATCH_VERBS[asString(type)] ?? "Update"} File: ${path}`, moved, lines]);
    });
    this.#entries.push({ type: "patched", at, patch: files.join("\n") });
  }

  /** Adds the work that only the scripts' own text shows. Returns a warning if some of it could not be read. */
  async readScripts(): Promise<string[]> {
    if (this.#scripts.length === 0) return [];
    // It needs a JavaScript parser, which no other session should have to load.
    const reader = new (await import("./script-reader.ts")).ScriptReader();
    const work = new Map<Entry, Entry[]>(this.#scripts.map((script) => [script.call, reader.workOf(script)]));
    for (const entry of this.#entries.splice(0)) this.#entries.push(entry, ...(work.get(entry) ?? []));
    const unread = [...work.values()].filter((entries) => entries.some(({ type }) => type === "unread"));
    if (unread.length === 0) return [];
    const scripts = count(unread.length, "script");
    return [`the commands of ${scripts} were not recorded, so what they checked or changed is unknown`];
  }

  #call(call: Call & { at: number }): void {
    const { id, name, input } = call;
    const fields = asObject(input.startsWith("{") && /^(?:exec|wait|write_stdin)$/.test(name) && parseJson(input));
    if (name !== "exec") this.#calls.add(id);
    if (name === "write_stdin") this.#polls.set(id, `${fields.session_id}`);
    const resumed = name === "wait" && this.#cells.get(`${fields.cell_id}`);
    if (resumed) this.#awaited.set(id, resumed);
    // In a trajectory the script is a field of the call's arguments.
    const source = asString(fields.input) || input;
    if (name !== "exec" || !SCRIPT_THAT_WORKS.test(source)) return;
    const script = { call, source, turn: this.#turn, printed: "" };
    this.#scripts.push(script);
    this.#awaited.set(id, script);
  }

  #scriptResult(script: Script, { output, at }: Result & { at: number }): void {
    const { cell, ending = "completed", seconds = 0 } = SCRIPT_STATUS.exec(output)?.groups ?? {};
    script.printed += output.replace(HEADER, "").replace(/^\n/, "");
    if (cell) {
      this.#cells.set(cell, script);
      script.hasYielded = true;
    } else {
      script.hasFailed = ending !== "completed";
      // The time that a result gives is only that of its own wait.
      script.tookMs = script.hasYielded ? at - script.call.at : Number(seconds) * 1000;
    }
  }

  #result(result: Result & { at: number }): void {
    const script = this.#awaited.get(result.id);
    this.#awaited.delete(result.id);
    if (script) this.#scriptResult(script, result);
    const polled = this.#polls.get(result.id);
    this.#polls.delete(result.id);
    const task = polled ?? STILL_RUNNING.exec(result.output.slice(0, 300))?.[1];
    if (task === undefined || (polled && !this.#running.has(task))) return;
    const output = (this.#running.get(task) ?? "") + result.output.replace(HEADER, "");
    this.#running.set(task, output);
    if (!polled) result.task = task;
    else if (result.exitCode !== undefined) this.#settle(task, output, result.exitCode, result.at);
  }

  #settle(task: string, output: string, exitCode: number | undefined, at: number): void {
    if (this.#running.delete(task)) this.#entries.push({ type: "ran", at, command: "", output, exitCode, task });
  }
}
