// The real Gemini CLI and Codex, where `npm ci --prefix test/clients` has installed them, each with a scripted API.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { ROOT } from "./root.ts";

const bin = (name) => join(ROOT, "test/clients/node_modules/.bin", name);
export const hasClients = existsSync(bin("gemini")) && existsSync(bin("codex"));

/** The last reply repeats. `toEvents` gives the server-sent events for one. */
async function serve(replies, toEvents) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const index = requests.push(Buffer.concat(await Array.fromAsync(request)).toString()) - 1;
    const reply = replies[Math.min(index, replies.length - 1)];
    if (reply.error) return response.writeHead(reply.error.code).end(JSON.stringify(reply));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      toEvents(reply, index)
        .map((event) => `data: ${JSON.stringify(event)}\n\n`)
        .join(""),
    );
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  server.unref();
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A reply is `{ text }`, `{ command }`, `{ write, content }` or `{ error }`. */
export async function gemini(box, replies) {
  const partOf = ({ text, command, write, content }) => {
    if (command) return { functionCall: { name: "run_shell_command", args: { command } } };
    return write ? { functionCall: { name: "write_file", args: { file_path: write, content } } } : { text };
  };
  const { url, requests } = await serve(replies, (reply) => [
    { candidates: [{ content: { role: "model", parts: [partOf(reply)] }, finishReason: "STOP" }] },
  ]);
  box.write("../.gemini/settings.json", {
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false },
  });
  Object.assign(box.env, { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url });
  return { argv: [bin("gemini"), "--acp", "--model", "gemini-2.5-pro"], requests };
}

/** A reply is `{ text }` or `{ command }`. */
export async function codex(box, replies) {
  const itemOf = ({ text, command }, index) => {
    if (text) return { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    const input = `text((await tools.exec_command(${JSON.stringify({ cmd: command })})).output)`;
    return { type: "custom_tool_call", call_id: `call${index}`, name: "exec", input };
  };
  const { url, requests } = await serve(replies, (reply, index) => [
    { type: "response.created", response: { id: `r${index}` } },
    { type: "response.output_item.done", item: itemOf(reply, index) },
    { type: "response.completed", response: { id: `r${index}` } },
  ]);
  box.write(
    "../.codex/config.toml",
    `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
  );
  box.env.OPENAI_API_KEY = "dummy";
  // Nobody is here to trust the hook, which is the test's own.
  return {
    argv: [bin("codex"), "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
    requests,
  };
}
