// OpenAI-compatible servers, with the answers that their own documents and issue trackers show. All are scripted.
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { DENO_FLAGS } from "../../replay/live/hook/install.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const VERDICT = JSON.stringify({ evidence: [], reason: "It is done.", verdict: "met" });
const answered = (message) => [200, { choices: [{ message, finish_reason: "stop" }] }];
const MET = answered({ content: VERDICT });
const refused = (status, message) => [status, { error: { message } }];

/** The last reply repeats. */
async function serve(replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, body: JSON.parse(await text(request)) });
    const [status, body] = replies[Math.min(requests.length, replies.length) - 1];
    response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" }).end(JSON.stringify(body));
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

async function judgedBy(replies, { query = "", runtime = ["bun"], env = {} } = {}, box = sandbox()) {
  const { url, requests } = await serve(replies);
  const transcript = [
    { user: "Go." },
    { run: "npm test", output: "a line of output\n".repeat(150) },
    { agent: "Done." },
  ];
  box.write("a.suite.json", { cassette: "a.jsonl", cases: [{ transcript, condition: "done", expect: "met" }] });
  const argv = [...runtime, join(ROOT, "goal.ts"), "test", "--via", "openai", "--model", "own", "--json"];
  const { json } = await box.exec(argv, { env: { OPENAI_BASE_URL: `${url}/v1${query}`, ...env } });
  return { ...json().suites[0].cases[0], requests, box };
}

test.each([
  ["in reasoning_content", [answered({ content: "", reasoning_content: VERDICT })]],
  [
    "in a list of parts",
    [
      answered({
        content: [
          { type: "thinking", thinking: [] },
          { type: "text", text: VERDICT },
        ],
      }),
    ],
  ],
  ["once the model is loaded", [...Array(4).fill(refused(503, "Loading model")), MET]],
])("a verdict is found %s", async (_, replies) => {
  expect((await judgedBy(replies)).verdict).toBe("met");
});

test("a server that refuses a schema is asked for plain JSON, and then for nothing", async () => {
  const refusals = [
    refused(400, "This response_format type is unavailable now"),
    [400, { error: "'response_format.type' must be 'text'" }],
  ];
  const { verdict, requests } = await judgedBy([...refusals, MET]);
  expect([verdict, ...requests.map(({ body }) => body.response_format?.type)]).toEqual([
    "met",
    "json_schema",
    "json_object",
    undefined,
  ]);
});

test.each([
  [
    [
      400,
      { object: "error", message: "The decoder prompt (length 9000) is longer than the maximum model length of 4096." },
    ],
  ],
  [
    refused(
      400,
      "You passed 4097 input tokens and requested 0 output tokens. However, the model's context length is only 4096 tokens.",
    ),
  ],
  [refused(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.")],
  [[400, { error: "The number of tokens to keep from the initial prompt is greater than the context length." }]],
  [refused(200, "the request exceeds the available context size, try increasing it")],
])("an overflow is tried in a smaller window, names --context, and is asked again later: %j", async (overflow) => {
  const { reason, requests, box } = await judgedBy([overflow]);
  const sizes = requests.map(({ body }) => JSON.stringify(body).length);
  expect([reason, sizes.at(-1) < sizes[0]]).toEqual([expect.stringMatching(/^context: .*--context/), true]);
  expect((await judgedBy([MET], {}, box)).verdict).toBe("met");
});

test("an error inside a 200 keeps its message", async () => {
  expect((await judgedBy([refused(200, "The upstream model crashed")])).reason).toBe(
    "server: The upstream model crashed",
  );
});

test("a base URL's query follows the path", async () => {
  expect((await judgedBy([MET], { query: "/?api-version=1" })).requests[0].url).toBe(
    "/v1/chat/completions?api-version=1",
  );
});

test.each([[["bun"]], [["node"]], [["deno", ...DENO_FLAGS]]])(
  "%j uses HTTP_PROXY, but not for this machine",
  async (runtime) => {
    const proxy = await serve([MET]);
    const env = { HTTP_PROXY: proxy.url };
    expect([(await judgedBy([MET], { runtime, env })).requests.length, proxy.requests]).toEqual([1, []]);
    await judgedBy([MET], { runtime, env: { ...env, OPENAI_BASE_URL: "http://models.invalid/v1" } });
    expect(proxy.requests).toMatchObject([{ url: "http://models.invalid/v1/chat/completions" }]);
  },
);
