// A scratch home and project in which the real command line runs, with nothing inherited but the PATH.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { readTranscript } from "../../replay/transcripts/read.ts";
import { BIN, ROOT } from "./root.ts";
import { startApi } from "./scripted-api.ts";

export { BIN, fixture, ROOT } from "./root.ts";

/** Pass `whenDone` to outlive one test. */
export function sandbox(whenDone = onTestFinished) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "goal-")));
  const cwd = join(home, "app");
  const children = [];
  mkdirSync(cwd);
  whenDone(() => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  });

  const box = {
    home,
    cwd,
    env: {
      PATH: BIN + delimiter + process.env.PATH,
      HOME: home,
      CLAUDE_CONFIG_DIR: join(home, ".claude"),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "1",
      GOAL_TS_MANAGED_SETTINGS_DIR: join(home, "managed"),
      DENO_NO_UPDATE_CHECK: "1",
      // Until a test serves an API, a stray call fails here, on loopback.
      ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
    },
    path: (name) => resolve(cwd, name),
    read: (name) => readFileSync(box.path(name), "utf8"),
    write(name, content) {
      const isText = typeof content === "string" || Buffer.isBuffer(content) || "record" in content;
      mkdirSync(dirname(box.path(name)), { recursive: true });
      writeFileSync(
        box.path(name),
        Buffer.isBuffer(content) ? content : isText ? `${content}` : JSON.stringify(content, null, 2),
      );
      return box.path(name);
    },
    async serve(script) {
      const api = await startApi(script);
      whenDone(api.close);
      Object.assign(box.env, { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: "dummy-key-for-tests" });
      return api;
    },
    /** Starts a program. Await the result for its end; until then it has `child` and the `stdout` so far. */
    exec([program, ...args], { input = "", env = {}, cwd: folder = cwd, detached = false } = {}) {
      const child = spawn(program, args, { cwd: folder, detached, env: { ...box.env, ...env } });
      children.push(child);
      const running = new Promise((done, fail) => {
        child.on("error", fail).on("close", (code) => {
          const { stdout, stderr } = running;
          done({
            code,
            stdout,
            stderr,
            json: () => JSON.parse(stdout),
            events: () =>
              stdout
                .trim()
                .split("\n")
                .map((line) => JSON.parse(line)),
          });
        });
      });
      Object.assign(running, { child, stdout: "", stderr: "" });
      for (const name of ["stdout", "stderr"]) {
        child[name].setEncoding("utf8").on("data", (text) => {
          running[name] += text;
        });
      }
      child.stdin.on("error", () => {});
      if (input !== null) child.stdin.end(input);
      return running;
    },
    goal: (args, options) => box.exec(["bun", join(ROOT, "goal.ts"), ...args], options),
  };
  return box;
}

/** Reads a story, or any other content, as a transcript file. */
export function transcriptOf(content, detail = "text") {
  return readTranscript(sandbox().write("session.jsonl", content), detail);
}

export function jsonLines(...records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !/^\d+ \(.*\) Z/.test(process.platform === "linux" ? readFileSync(`/proc/${Number(pid)}/stat`, "utf8") : "");
  } catch {
    return false;
  }
}
