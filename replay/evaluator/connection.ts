import type { Route } from "./choices.ts";
import type { MessagesClient } from "./providers/anthropic.ts";
import type { ChatClient } from "./providers/openai.ts";
import { DEFAULT_TIMEOUT_MS, withDeadline } from "./providers/patience.ts";
import { NoCredentials, type Provider, type Transport } from "./providers/provider.ts";
import type { Responder } from "./requests/request.ts";

type LoadProvider = () => Promise<{ provider: Provider }>;

const api: LoadProvider = () => import("./providers/anthropic.ts");
const claude: LoadProvider = () => import("./providers/claude-client.ts");
const openai: LoadProvider = () => import("./providers/openai.ts");

/** The first that has credentials is used. */
const PROVIDERS: Record<Route, LoadProvider[]> = {
  auto: [api, claude],
  api: [api],
  claude: [claude],
  openai: [openai],
  checks: [],
};

export interface ConnectionOptions {
  /** `auto`, the default, is the API where there is a key, and else `claude -p`. */
  via?: Route;
  /** Your own SDK client, Anthropic's (for Bedrock or Vertex too) or OpenAI's. */
  client?: MessagesClient | ChatClient;
  /** The Claude Code program, if it is not `claude`. */
  claude?: string;
  /** How long one answer may take, retries included. */
  timeoutMs?: number;
  onWarning?(message: string): void;
}

/** Finds credentials, or says how to get them. */
export async function connect(options: ConnectionOptions): Promise<Responder> {
  // Calls that run together wait for the same thing, which is said once.
  const said = new Set<string>();
  const onWait = (message: string): void => {
    if (!said.has(message)) options.onWarning?.(message);
    said.add(message);
  };
  return withDeadline(await transportFor(options, onWait), options.timeoutMs ?? DEFAULT_TIMEOUT_MS, onWait);
}

async function transportFor(options: ConnectionOptions, onWait: (message: string) => void): Promise<Transport> {
  const { client } = options;
  if (client && "chat" in client) return (await import("./providers/openai.ts")).transportOf(client);
  if (client) return (await import("./providers/anthropic.ts")).transportOf(client);
  const access = { onWait, claude: options.claude ?? "claude" };
  for (const load of PROVIDERS[options.via ?? "auto"]) {
    const transport = await (await load()).provider.connect(access);
    if (transport) return transport;
  }
  throw new NoCredentials();
}
