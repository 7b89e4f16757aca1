import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import process from "node:process";
import { asNumber, asObject, asString, parseJson } from "../../files/json.ts";
import { classifyClientError } from "../../transcripts/error-class.ts";
import { clip } from "../../wording/phrases.ts";
import { maskKeys } from "../../wording/secrets.ts";
import { readUsage, readVerdict } from "../answer.ts";
import { VERDICT_SCHEMA } from "../requests/v1.ts";
import type { Transport } from "./anthropic.ts";

const TIMEOUT_MS = 180_000;

interface Finished {
  stdout: string;
  stderr: string;
  isTimedOut: boolean;
}

/** The Claude Code client, with the evaluator's prompt, no tools, and none of the user's hooks or project files. */
export function clientTransport(program: string): Transport {
  return async ({ model, system, messages }, _key, signal) => {
    const flags = [
      "-p",
      "--output-format",
      "json",
      "--tools",
      "",
      "--safe-mode",
      "--strict-mcp-config",
      "--no-session-persistence",
    ];
    // The client enforces a schema only through a tool, and the evaluator has none, so it is asked for in words.
    const format = `Answer with one JSON object, and nothing else, that fits this schema: ${JSON.stringify(VERDICT_SCHEMA)}`;
    const task = ["--model", model, `--system-prompt=${system[0].text}\n\n${format}`];
    const input = messages[0].content.map(({ text }) => text).join("\n");
    // The client reads "@path" as a file to attach, and a transcript must not be able to ask for one.
    const { stdout, stderr, isTimedOut } = await run(
      program,
      [...flags, ...task],
      input.replace(/(?<!\w)@/g, "&#64;"),
      signal,
    );
    signal?.throwIfAborted();
    if (isTimedOut) return { error: "timeout", message: `${program} gave no answer in ${TIMEOUT_MS / 1000} s` };

    // With `verbose` in its settings, the client prints every event, and the result last.
    const result = asObject([parseJson(stdout)].flat().at(-1));
    const text = asString(result.result).replaceAll("&#64;", "@");
    const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
    if (result.is_error === false) return { ...readVerdict(parseJson(braced), text), usage: readUsage(result.usage) };
    const message = clip(maskKeys(text || stderr || stdout || `${program} printed nothing`), 300);
    return { error: classifyClientError("", asNumber(result.api_error_status), message), message };
  };
}

/** Whether the client has credentials of any kind. False if it is not installed. */
export async function isClientSignedIn(program: string): Promise<boolean> {
  return asObject(parseJson((await run(program, ["auth", "status"], "")).stdout)).loggedIn === true;
}

function run(program: string, args: string[], input: string, signal?: AbortSignal): Promise<Finished> {
  // The variable keeps our own hook, if it is installed, out of this session.
  const options = {
    cwd: tmpdir(),
    env: { ...process.env, GOAL_TS_DRIVEN: "1" },
    timeout: TIMEOUT_MS,
    maxBuffer: 2 ** 26,
    signal,
  };
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      resolve({
        stdout,
        stderr: stderr || (error?.code === "ENOENT" ? `${program} was not found` : ""),
        isTimedOut: error?.killed === true,
      });
    });
    // A client that exits without reading has said why on its other streams.
    child.stdin?.on("error", () => {}).end(input);
  });
}
