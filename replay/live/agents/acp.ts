import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClientContext,
  client,
  type InitializeResponse,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import { asObject, asString } from "../../files/json.ts";
import { onGone, type ProcessGroup, startGroup } from "../../project/process-group.ts";
import { classifyProse, classifyStatus } from "../../transcripts/error-class.ts";
import { resetIn } from "../../transcripts/reset-time.ts";
import { clip } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { AcpUpdates, describeCall } from "./acp-updates.ts";
import { type Agent, type AgentSetup, type Emit, UNSEEN_COST, uncountable } from "./agent.ts";

const AUTH_REQUIRED = -32000;
/** A program that does not speak the protocol may wait for a terminal for ever. */
const GREETING_MS = 120_000;
/** When the connection closes because the process has gone, its last words say more. */
const LAST_WORDS_MS = 500;
/** These tell no cost, which would otherwise show only after a turn. */
const KEEPS_COST = /gemini-cli|codex-acp/;

interface Link {
  group: ProcessGroup;
  /** Settles once the session is open. */
  opened: Promise<{ agent: ClientContext; sessionId: string }>;
}

/** Any agent that speaks the Agent Client Protocol. It uses its own files and terminal: we lend it neither. */
export class AcpAgent implements Agent {
  costUsd = 0;
  readonly #setup: AgentSetup;
  readonly #emit: Emit;
  readonly #updates: AcpUpdates;
  readonly #refused = new Set<string>();
  #session: string | undefined;
  #link: Link | undefined;
  #hasOpened = false;
  /** Outside a prompt, updates retell a session that is being loaded. */
  #isPrompted = false;
  /** The session's running total. */
  #total: number;
  #tellsCost = false;

  constructor(setup: AgentSetup, emit: Emit) {
    this.#setup = setup;
    this.#emit = emit;
    this.#session = setup.session;
    this.#total = setup.sessionUsd ?? 0;
    this.#updates = new AcpUpdates(emit);
  }

  prompt(text: string): void {
    this.#link ??= this.#start();
    void this.#take(this.#link, text);
  }

  async stop(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    await link?.group.end();
  }

  async #take(link: Link, text: string): Promise<void> {
    try {
      const { agent, sessionId } = await link.opened;
      this.#isPrompted = true;
      const answer = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      this.#endTurn();
      if (!this.#tellsCost) this.#emit({ type: "unpriced", message: UNSEEN_COST });
      this.#stopped(asString(asObject(answer).stopReason));
    } catch (error) {
      if (!(error instanceof RequestError)) await sleep(LAST_WORDS_MS);
      if (this.#link !== link) return;
      if (error instanceof RequestError) this.#fail(error);
      else if (error instanceof UserError) this.#lost(error.message, { hasAdvice: true });
      else this.#lost(error instanceof Error ? error.message : "it closed its output");
    }
  }

  #stopped(reason: string): void {
    if (reason === "cancelled") {
      this.#emit({ type: "agent-error", error: "server", message: "the agent cancelled its turn" });
      return;
    }
    if (reason === "refusal") {
      this.#emit({ type: "halt", why: "refusal", message: "the agent refused to go on; the goal stays" });
      return;
    }
    if (reason.startsWith("max_")) this.#emit({ type: "notice", message: `The agent's turn was cut off (${reason}).` });
    this.#emit({ type: "turn-end", usedTools: false });
  }

  #start(): Link {
    const group = startGroup(this.#setup.argv, this.#setup.cwd, this.#setup.env);
    const { stdin, stdout } = group.child;
    const { agent } = client({ name: "goal.ts" })
      .onRequest("session/request_permission", ({ params }) => this.#permit(params))
      .onNotification("session/update", ({ params }) => this.#hear(params.update))
      .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
    const lose = (why: string): void => {
      clearTimeout(silence);
      if (this.#link?.group === group) this.#lost(why);
    };
    const silence = setTimeout(lose, GREETING_MS, "it did not answer in the Agent Client Protocol");
    onGone(group, lose);
    return { group, opened: this.#open(agent).finally(() => clearTimeout(silence)) };
  }

  async #open(agent: ClientContext): Link["opened"] {
    const greeting = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
    if (greeting?.protocolVersion !== PROTOCOL_VERSION) {
      const version = greeting?.protocolVersion ?? "none";
      throw new Error(
        `it answered with version ${version} of the protocol, and only ${PROTOCOL_VERSION} is spoken here`,
      );
    }
    if (this.#setup.budget && KEEPS_COST.test(greeting.agentInfo?.name ?? ""))
      throw new UserError(uncountable(UNSEEN_COST));
    const sessionId = await this.#openSession(agent, greeting).catch(async (error: unknown) => {
      // Any other way to sign in needs a person.
      const byKey = greeting.authMethods?.find(({ id }) => /api.?key/i.test(id));
      if (!byKey || !isAuthRequired(error)) throw error;
      await agent.request("authenticate", { methodId: byKey.id });
      return this.#openSession(agent, greeting);
    });
    this.#session = sessionId;
    this.#hasOpened = true;
    return { agent, sessionId };
  }

  async #openSession(agent: ClientContext, { agentCapabilities: can }: InitializeResponse): Promise<string> {
    const place: NewSessionRequest = { cwd: this.#setup.cwd, mcpServers: [] };
    const method = can?.sessionCapabilities?.resume ? "session/resume" : can?.loadSession ? "session/load" : undefined;
    if (this.#session !== undefined) {
      try {
        if (method) {
          await agent.request(method, { ...place, sessionId: this.#session });
          return this.#session;
        }
      } catch (error) {
        if (isAuthRequired(error)) throw error;
      }
      this.#emit({ type: "notice", message: "The agent could not go on with its session, so it starts a new one." });
    }
    const id = asString(asObject(await agent.request("session/new", place)).sessionId);
    if (!id) throw new Error("it answered session/new with no session");
    this.#total = 0;
    this.#emit({ type: "session", id });
    return id;
  }

  #hear(update: SessionUpdate): void {
    this.#emit({ type: "alive" });
    if (this.#isPrompted) this.#updates.read(update);
    if (update.sessionUpdate !== "usage_update" || update.cost?.currency !== "USD") return;
    const { amount } = update.cost;
    // Some agents count from nothing again in a new process. What is told outside a turn was spent before.
    if (this.#isPrompted) this.costUsd += amount >= this.#total ? amount - this.#total : amount;
    this.#total = amount;
    // An agent that knows no price for its model says that it costs nothing.
    this.#tellsCost ||= amount > 0;
    this.#emit({ type: "spent", sessionUsd: amount });
  }

  /** Never "always", which the agent might store in the user's settings. */
  #permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const call = this.#updates.merge(toolCall);
    const kind = call.kind ?? "other";
    const isAllowed = this.#setup.allow?.some((allowed) => allowed === "all" || allowed === kind);
    const chosen = options.find((each) => each.kind === (isAllowed ? "allow_once" : "reject_once"));
    if (chosen?.kind !== "allow_once") {
      this.#updates.deny(call);
      const fix = `Nobody is here to approve: to grant it, add "${kind}" to ${option("allow")}`;
      if (!this.#refused.has(kind))
        this.#emit({ type: "notice", message: `The agent was denied ${describeCall(call)}. ${fix}.` });
      this.#refused.add(kind);
    }
    return { outcome: chosen ? { outcome: "selected", optionId: chosen.optionId } : { outcome: "cancelled" } };
  }

  #endTurn(): void {
    this.#isPrompted = false;
    this.#updates.endTurn();
  }

  #fail({ code, message: title, data }: RequestError): void {
    const words = data === undefined ? title : `${title}: ${JSON.stringify(data)}`;
    const message = clip(words, 300);
    if (!this.#isPrompted) {
      if (code !== AUTH_REQUIRED) this.#lost(message);
      else this.#lost(`${message}. Sign in with the agent itself, or set its API key`, { hasAdvice: true });
      return;
    }
    this.#endTurn();
    // Some agents pass on their provider's HTTP status as the code.
    const error = code >= 400 ? classifyStatus(code, words) : classifyProse(words);
    const resetsAt = error === "rate-limit" ? resetIn(words, Date.now()) : undefined;
    this.#emit({ type: "agent-error", error: code === AUTH_REQUIRED ? "auth" : error, message, resetsAt });
  }

  /** The next prompt starts it again, in the same session. */
  #lost(why: string, { hasAdvice = false } = {}): void {
    const [program] = this.#setup.argv;
    void this.stop();
    this.#endTurn();
    if (this.#hasOpened) this.#emit({ type: "agent-error", error: "server", message: `${program} ended: ${why}` });
    else this.#emit({ type: "broken", message: `${program} ended before it began: ${why}`, hasAdvice });
  }
}

function isAuthRequired(error: unknown): boolean {
  return error instanceof RequestError && error.code === AUTH_REQUIRED;
}
