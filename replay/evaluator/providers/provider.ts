import { option, UserError } from "../../wording/user-error.ts";
import type { MeteredAnswer } from "../answer.ts";
import type { Request } from "../requests/request.ts";

export type Fetch = (input: string | URL | globalThis.Request, init?: RequestInit) => Promise<Response>;

/** Takes one request to a model. It throws only when `signal` aborts. */
export type Transport = (request: Request, signal: AbortSignal) => Promise<MeteredAnswer>;

/** One way to reach models. */
export interface Provider {
  /** Undefined where it finds no credentials. */
  connect(access: Access): Promise<Transport | undefined>;
}

export interface CallOptions {
  headers: Record<string, string>;
  signal?: AbortSignal;
}

export interface Access {
  /** Hears why an answer is being waited for. */
  onWait(message: string): void;
  /** The Claude Code program. */
  claude: string;
}

export class NoCredentials extends UserError {
  constructor(context = "") {
    super(
      `${context}Asking a model needs ANTHROPIC_API_KEY, or a Claude Code that is signed in (claude auth login). ` +
        `With neither, set ${option("via")} to openai for a model of your own, or to checks for no model.`,
    );
  }
}
