import process from "node:process";
import { isatty } from "node:tty";
import type { ConsolaInstance } from "consola";
import { writeAll } from "../files/write-text.ts";
import { plain, plainLine, toJson } from "../report/plain.ts";
import { screenOf } from "../report/screen.ts";
import type { Listener } from "../wording/listener.ts";
import { errorCode, respellOptions, withPath } from "../wording/user-error.ts";

// Results go to stdout; progress and warnings to stderr.

const { env } = process;
const [STDOUT, STDERR] = [1, 2];
const PIPED_WIDTH = 160;
const BAR_WIDTH = 24;

/** The runtime's streams are slow to set up, so they are used only for a terminal. */
function terminalOf(file: typeof STDOUT | typeof STDERR): NodeJS.WriteStream | undefined {
  if (!isatty(file)) return undefined;
  const stream = file === STDOUT ? process.stdout : process.stderr;
  // A terminal that has been closed must not end a run before it has saved its state.
  return stream.on("error", () => {});
}

const terminal = terminalOf(STDOUT);
const statusLine = env.TERM === "dumb" ? undefined : terminalOf(STDERR);
export const hasColour =
  !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : terminal !== undefined && env.TERM !== "dumb");
export const screen = screenOf(terminal?.columns || PIPED_WIDTH, hasColour);

let isStatusShown = false;

/** Rewrites one line at the foot of a terminal. In a log it does nothing. */
export function showStatus(text: string): void {
  if (!statusLine || (!text && !isStatusShown)) return;
  statusLine.write(`\r\u001b[2K${plainLine(text, (statusLine.columns || 80) - 1)}`);
  isStatusShown = text !== "";
}

const LOGGED_EVERY_MS = { changed: 3000, unchanged: 30_000 };
let logged = { at: Date.now(), activity: "" };

/** What a long job is doing: on the status line of a terminal, or else now and then as a line of the log. */
export function showActivity(time: string, activity: string): void {
  const waitMs = LOGGED_EVERY_MS[activity === logged.activity ? "unchanged" : "changed"];
  if (statusLine) showStatus(`${time} · ${activity}`);
  else if (Date.now() - logged.at >= waitMs) {
    logged = { at: Date.now(), activity };
    log.info(plainLine(`${time} · ${activity}`, PIPED_WIDTH));
  }
}

function showProgress(done: number, total: number): void {
  const filled = Math.round((BAR_WIDTH * done) / Math.max(1, total));
  if (statusLine) showStatus(`${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done} of ${total}`);
}

export function print(text: string): void {
  showStatus("");
  if (terminal) terminal.write(text);
  // The runtimes' own streams pass over a short write to a file.
  else withPath("standard output", () => writeUnlessClosed(text));
}

/** A reader that has seen enough, such as `head`, is no error, and does not change the exit code. */
function writeUnlessClosed(text: string): void {
  try {
    writeAll(STDOUT, text);
  } catch (error) {
    if (errorCode(error) !== "EPIPE" && errorCode(error) !== "ECONNRESET") throw error;
  }
}

export async function show<T>(json: boolean | undefined, report: T, render: (report: T) => string): Promise<void> {
  // Notices say how to read the result, so those that still wait for the logger go first.
  await consola;
  if (json) printJson(report);
  else print(render(report));
}

export function printJson(value: unknown): void {
  print(toJson(value, 2));
}

let consola: Promise<ConsolaInstance> | undefined;

/** Loaded with the first message, since it takes as long as a small replay. */
async function loadConsola(): Promise<ConsolaInstance> {
  const { createConsola, LogLevels } = await import("consola");
  // Left alone, it would hide notices when NODE_ENV is "test", and write them to stdout.
  const level = Number(env.CONSOLA_LEVEL ?? LogLevels.info);
  // A warning that cannot be written has nowhere else to go, and must not cost the result.
  const stderr = process.stderr.on("error", () => {});
  return createConsola({
    level,
    fancy: statusLine !== undefined,
    stdout: stderr,
    stderr,
    formatOptions: { date: false },
  });
}

/** The library's options whose flag has another name. */
const FLAGS: Record<string, string> = {
  promptFile: "prompt",
  conditions: "condition",
  cases: "case",
  masks: "mask",
  faults: "fault",
  timeoutMs: "timeout",
  checkTimeoutMs: "check-timeout",
  maxTimeMs: "max-time",
};

export function withFlags(text: string): string {
  return respellOptions(text, (name) => `--${FLAGS[name] ?? name.replace(/[A-Z]/g, "-$&").toLowerCase()}`);
}

function logger(type: "info" | "warn" | "error"): (message: string) => void {
  return (message) => {
    consola ??= loadConsola();
    void consola.then((loaded) => {
      showStatus("");
      loaded[type]({ message: plain(withFlags(message)), badge: false });
    });
  };
}

export const log = { info: logger("info"), warn: logger("warn"), error: logger("error") };

export const listener: Listener = { onWarning: log.warn, onNotice: log.info, onProgress: showProgress };
