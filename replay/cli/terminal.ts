import { fstatSync } from "node:fs";
import process from "node:process";
import { createConsola, LogLevels } from "consola";
import { writeAll } from "../files/write-text.ts";
import { plain, plainLine, toJson } from "../report/plain.ts";
import { screenOf } from "../report/screen.ts";
import type { Listener } from "../wording/listener.ts";
import { errorCode, respellOptions, withPath } from "../wording/user-error.ts";

// Results go to stdout; progress and warnings to stderr.

const { stdout, stderr, env } = process;
const PIPED_WIDTH = 160;
const BAR_WIDTH = 24;

const isInteractive = stderr.isTTY === true && env.TERM !== "dumb";
export const hasColour =
  !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : stdout.isTTY === true && env.TERM !== "dumb");
export const screen = screenOf(stdout.columns || PIPED_WIDTH, hasColour);

// The runtimes' own streams pass over a short write to a file.
const destination = fstatSync(stdout.fd);
const isRedirectedToFile = destination.isFile() || (destination.isCharacterDevice() && !stdout.isTTY);

// A reader that has seen enough, such as `head`, is no error, and does not change the exit code.
stdout.on("error", (error) => {
  if (errorCode(error) !== "EPIPE" && errorCode(error) !== "EIO") throw error;
});
// A warning that cannot be written has nowhere else to go, and must not cost the result.
stderr.on("error", () => {});

let isStatusShown = false;

/** Rewrites one line at the foot of a terminal. In a log it does nothing. */
export function showStatus(text: string): void {
  if (!isInteractive || (!text && !isStatusShown)) return;
  stderr.write(`\r\u001b[2K${plainLine(text, (stderr.columns || 80) - 1)}`);
  isStatusShown = text !== "";
}

export function showProgress(done: number, total: number): void {
  const filled = Math.round((BAR_WIDTH * done) / Math.max(1, total));
  if (isInteractive) showStatus(`${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done} of ${total}`);
}

export function print(text: string): void {
  showStatus("");
  if (isRedirectedToFile) withPath("standard output", () => writeAll(stdout.fd, text));
  else if (!stdout.destroyed) stdout.write(text);
}

export function show<T>(json: boolean | undefined, report: T, render: (report: T) => string): void {
  if (json) printJson(report);
  else print(render(report));
}

export function printJson(value: unknown): void {
  print(toJson(value, 2));
}

// Left alone, consola would hide notices when NODE_ENV is "test", and write them to stdout.
const consola = createConsola({
  level: Number(env.CONSOLA_LEVEL ?? LogLevels.info),
  fancy: isInteractive,
  stdout: stderr,
  stderr,
  formatOptions: { date: false },
});

/** The library's options whose flag has another name. */
const FLAGS: Record<string, string> = {
  promptFile: "prompt",
  conditions: "condition",
  faults: "fault",
  timeoutMs: "timeout",
  maxTimeMs: "max-time",
};

export function withFlags(text: string): string {
  return respellOptions(text, (name) => `--${FLAGS[name] ?? name.replace(/[A-Z]/g, "-$&").toLowerCase()}`);
}

function logger(type: "info" | "warn" | "error"): (message: string) => void {
  return (message) => {
    showStatus("");
    consola[type]({ message: plain(withFlags(message)), badge: false });
  };
}

export const log = { info: logger("info"), warn: logger("warn"), error: logger("error") };

export const listener: Listener = { onWarning: log.warn, onNotice: log.info, onProgress: showProgress };
