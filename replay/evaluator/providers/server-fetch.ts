// Sends a request to an OpenAI-compatible server, in the same way on Node, Bun and Deno.
// Their own `fetch` gives up on a silent server after five minutes, and they differ on when to use a proxy.

import http from "node:http";
import https from "node:https";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isOnThisMachine } from "./endpoints.ts";
import type { Fetch } from "./provider.ts";

const LOADING = /loading model|model is (?:still |currently )?loading/i;
const LOADING_POLL_MS = 1000;

/** A server that is still loading its model is waited for, until the request's signal aborts. */
export function serverFetch(onWait: (message: string) => void): Fetch {
  return async (input, init = {}) => {
    for (;;) {
      const { body, ...head } = await send(new URL(`${input}`), init);
      if (head.status !== 503 || !LOADING.test(body)) return new Response(body || null, head);
      onWait("The server is still loading its model. Waiting for it.");
      await sleep(LOADING_POLL_MS, undefined, { signal: init.signal ?? undefined });
    }
  };
}

function send(url: URL, { method, headers, body, signal }: RequestInit): Promise<ResponseInit & { body: string }> {
  const { request, Agent } = url.protocol === "https:" ? https : http;
  // A proxy cannot reach this machine's own servers.
  const agent = new Agent({ proxyEnv: isOnThisMachine(url) ? {} : process.env });
  const options = { method, agent, headers: Object.fromEntries(new Headers(headers)), signal: signal ?? undefined };
  return new Promise((resolve, reject) => {
    const asking = request(url, options, (answer) => {
      const head = { status: answer.statusCode, headers: answer.headers as Record<string, string> };
      text(answer).then((whole) => resolve({ ...head, body: whole }), reject);
    });
    asking.on("error", reject).end(body);
  });
}
