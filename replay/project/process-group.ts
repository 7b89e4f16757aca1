import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import process from "node:process";
import { digestOf } from "../files/digest.ts";
import type { Variables } from "../toolchains/environment.ts";
import { clip } from "../wording/phrases.ts";
import { mayAccess } from "./disk.ts";

/** How long a process has to end its own children before it is killed. */
const GRACE_SECONDS = 5;

/** Waits for our end of its input to close, which happens however we die, and then ends the group. */
const WATCHDOG = `read -r _
kill -s TERM -- "-$1" || exit 0
tries=0
while kill -s 0 -- "-$1" && [ "$tries" -lt ${GRACE_SECONDS * 20} ]; do sleep 0.05; tries=$((tries + 1)); done
kill -s KILL -- "-$1"`;

/**
 * The same, for processes that have left their group. They are known by a variable that they have inherited, whose
 * name is $1. Then it removes the folder $2, if one is given.
 */
const REAPER = String.raw`read -r _
marked() {
  if [ -e /proc/self/environ ]; then grep -l "$1=" /proc/[0-9]*/environ | cut -d/ -f3
  else ps -Eww -ax -o pid= -o command= | awk "/ $1[=]/ { print \$1 }"; fi
}
pids=$(marked "$1") tries=0
[ -n "$pids" ] && kill -s TERM $pids
while [ -n "$pids" ] && [ "$tries" -lt ${GRACE_SECONDS * 20} ]; do sleep 0.05; pids=$(marked "$1") tries=$((tries + 1)); done
[ -n "$pids" ] && kill -s KILL $pids
[ -z "$2" ] || rm -rf "$2" || { chmod -R u+rwx "$2"; rm -rf "$2"; }`;

/** A git hook sets these. They would lead a child's every call of git, even `git init`, to the hook's repository. */
const GIT_VARIABLE =
  /^GIT_(?:DIR|(?:IMPLICIT_)?WORK_TREE|(?:INDEX|GRAFT|SHALLOW)_FILE|COMMON_DIR|PREFIX|CONFIG|QUARANTINE_PATH|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

export function withoutGitVariables(env: Variables): Variables {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !GIT_VARIABLE.test(name)));
}

/** The variable that marks a process, and all that it starts, as belonging to `owner`. */
export function markOf(owner: string): Record<string, string> {
  return { [`GOAL_TS_OWNER_${digestOf(owner)}`]: "1" };
}

/** Returns a function that ends every process with the owner's mark, and removes `folder`. Our death does so too. */
export function startReaper(owner: string, folder = ""): () => Promise<void> {
  return startWatchdog(REAPER, [...Object.keys(markOf(owner)), folder]);
}

function startWatchdog(script: string, args: string[]): () => Promise<void> {
  const watchdog = spawn("/bin/sh", ["-c", script, "goal.ts", ...args], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = new Promise<void>((done) => watchdog.once("exit", () => done()));
  watchdog.stdin.on("error", () => {});
  return () => {
    watchdog.stdin.end();
    return ended;
  };
}

export interface ProcessGroup {
  child: ChildProcessWithoutNullStreams;
  /** Ends the process and all that it started. */
  end(): Promise<void>;
}

/** Starts a process in a group of its own, which ends when we do: even by kill -9, once the watchdog has started. */
export function startGroup([program = "", ...args]: string[], cwd: string, env: Variables = {}): ProcessGroup {
  // The variable keeps our own hook, if it is installed, from judging the same turns again.
  const variables = withoutGitVariables({ ...process.env, ...env, GOAL_TS_DRIVEN: "1" });
  const child = spawn(program, args, { cwd, detached: true, env: variables });
  // A process may exit without reading its input; its exit is what gets reported.
  child.stdin.on("error", () => {});
  if (child.pid === undefined) return { child, end: async () => {} };
  const endGroup = startWatchdog(WATCHDOG, [`${child.pid}`]);
  return {
    child,
    end: async () => {
      await endGroup();
      // Something that left the group could hold these open for ever.
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
}

/** Calls back once the process is gone, with the end of what it wrote to standard error, or else how it ended. */
export function onGone({ child }: ProcessGroup, gone: (why: string) => void): void {
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-2000);
  });
  const report = (why: string): void => gone(clip(stderr || why, 300));
  child.once("error", (error) => report(error.message));
  // What it leaves running could keep its pipes open, so its last words get a moment rather than a wait for the close.
  child.once("exit", (code, signal) => setTimeout(report, 100, `exit ${code ?? signal}`));
}

export function isInstalled(program: string, cwd: string): boolean {
  const folders = program.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  const paths = folders.map((folder) => resolve(cwd, folder, program));
  return paths.some((path) => mayAccess(path, constants.X_OK) && statSync(path).isFile());
}
