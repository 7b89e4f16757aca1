import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import process from "node:process";
import { asNumber, asObject, asString, parseJson } from "../../files/json.ts";
import { classifyClientError } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { failure, readVerdict } from "../answer.ts";
import { readUsage } from "../cost.ts";
import { VERDICT_SCHEMA } from "../requests/request.ts";
import type { Provider, Transport } from "./provider.ts";

const BARE_SESSION = ["--tools", "", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"];
const SIGN_IN_TIMEOUT_MS = 30_000;
/** The client enforces a schema only through a tool, and the evaluator has none, so it is asked for in words. */
const FORMAT = "Answer with one JSON object, and nothing else, that fits this schema:";

/** The Claude Code client, with the evaluator's prompt, no tools, and none of the user's hooks or project files. */
export const provider: Provider = {
  async connect({ claude }) {
    const { stdout } = await run(claude, ["auth", "status"], "", AbortSignal.timeout(SIGN_IN_TIMEOUT_MS));
    return asObject(parseJson(stdout)).loggedIn === true ? transportOf(claude) : undefined;
  },
};

function transportOf(program: string): Transport {
  return async ({ model, prompt, conversation, closing, schema = VERDICT_SCHEMA }, signal) => {
    const args = [
      "-p",
      "--output-format",
      "json",
      ...BARE_SESSION,
      "--model",
      model,
      `--system-prompt=${prompt}\n\n${FORMAT} ${JSON.stringify(schema)}`,
    ];
    // The client reads "@path" as a file to attach, and a transcript must not be able to ask for one.
    const input = [...conversation.blocks(), closing].join("\n").replace(/(?<!\w)@/g, "&#64;");
    const { stdout, stderr } = await run(program, args, input, signal);
    signal.throwIfAborted();

    // With `verbose` in its settings, the client prints every event, and the result last.
    const result = asObject([parseJson(stdout)].flat().at(-1));
    const text = asString(result.result).replaceAll("&#64;", "@");
    if (result.is_error === false) return { ...readVerdict(text), usage: readUsage(result.usage) };
    const message = text || stderr || stdout || `${program} printed nothing`;
    const error = classifyClientError("", asNumber(result.api_error_status), message);
    return { ...failure(error, message), resetsAt: resetIn(message, Date.now()) };
  };
}

function run(
  program: string,
  args: string[],
  input: string,
  signal: AbortSignal,
): Promise<{ stdout: string; stderr: string }> {
  // The variable keeps our own hook, if it is installed, out of this session.
  const options = { cwd: tmpdir(), env: { ...process.env, GOAL_TS_DRIVEN: "1" }, maxBuffer: 2 ** 26, signal };
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      resolve({ stdout, stderr: error?.code === "ENOENT" ? `${program} was not found` : stderr });
    });
    // A client that exits without reading has said why on its other streams.
    child.stdin?.on("error", () => {}).end(input);
  });
}
