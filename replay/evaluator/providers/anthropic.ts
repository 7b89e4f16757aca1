import process from "node:process";
import Anthropic from "@anthropic-ai/sdk";
import { UserError } from "../../wording/user-error.ts";
import { type Reply, replyTo } from "../answer.ts";
import { KEY_HEADER } from "../mocked-sdk.ts";
import type { Request } from "../requests/v1.ts";

/** Takes one request to a model. */
export type Transport = (request: Request, key: string, signal?: AbortSignal) => Promise<Reply>;

/** The part of the SDK's client that is used. The Bedrock and Vertex clients have it too. */
export interface MessagesClient {
  messages: {
    create(request: Request, options: { headers: Record<string, string>; signal?: AbortSignal }): PromiseLike<unknown>;
  };
}

export type Route = "auto" | "api" | "claude";

/** The SDK's own default is ten minutes, which is long for a verdict. */
const TIMEOUT_MS = 120_000;
const CREDENTIAL_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"];

export class NoCredentials extends UserError {
  constructor(context = "") {
    super(
      `${context}Asking a model needs ANTHROPIC_API_KEY, or a Claude Code that is signed in (claude auth login). ` +
        "These need neither: replay without --condition, --proof, --fault, lint, --dry-run, and whatever a cassette holds.",
    );
  }
}

export function sdkTransport(client: MessagesClient): Transport {
  return (request, key, signal) => replyTo(client.messages.create(request, { headers: { [KEY_HEADER]: key }, signal }));
}

/** The API where there is a key, else the Claude Code client where it is signed in. */
export async function connect(route: Route, claude: string): Promise<Transport> {
  const hasKey = CREDENTIAL_VARIABLES.some((name) => process.env[name]?.trim());
  if (route !== "claude" && hasKey) {
    const baseUrl = process.env.ANTHROPIC_BASE_URL?.trim();
    if (baseUrl && !(/^https?:/i.test(baseUrl) && URL.canParse(baseUrl))) {
      throw new UserError("ANTHROPIC_BASE_URL is not a URL. Begin it with https:// or http://, or unset it.");
    }
    // An empty key would hide a token from the SDK.
    return sdkTransport(
      new Anthropic({ timeout: TIMEOUT_MS, ...(!process.env.ANTHROPIC_API_KEY?.trim() && { apiKey: null }) }),
    );
  }
  const { clientTransport, isClientSignedIn } = await import("./claude-client.ts");
  if (route !== "api" && (await isClientSignedIn(claude))) return clientTransport(claude);
  throw new NoCredentials();
}
