import { CAUSES, type ErrorClass } from "../../goal.ts";
import { saysWhenToRetry } from "./reset-time.ts";

const BY_STATUS: Record<number, ErrorClass> = {
  401: "auth",
  402: "credit",
  403: "auth",
  404: "model",
  408: "timeout",
  413: "context",
  429: "rate-limit",
  504: "timeout",
  529: "overloaded",
};

const NO_CREDIT =
  /credit balance (?:is )?too low|reached your specified (?:workspace )?API usage limits?|spend(?:ing)?[ _]limit|credit_balance_exhausted/i;
const TOO_LONG = /(?:prompt|input) is too long/i;
const NO_QUOTA = /exceeded your current quota|insufficient_quota/i;
/** How servers say that a request does not fit. */
const OVERFLOWS = [
  /maximum context length|context_length_exceeded|exceeds the context window/i, // OpenAI, DeepSeek
  /request too large/i, // OpenAI and Groq, for one request above a minute's allowance
  /maximum model length|max_model_len|context length is only|too long to fit|max_(?:completion_)?tokens.{0,3} is too large/i, // vLLM
  /available context size|exceed_context_size|context size has been exceeded/i, // llama.cpp
  /greater than the context length|context length of only|larger context length/i, // LM Studio
];
/** Gemini says it with a 400. */
const BAD_KEY = /API key not valid/;

/** Classifies the API's answer. A 400 or a 429 can be fatal, and only its message or its code tells. */
export function classifyStatus(status: number, message: string): ErrorClass {
  // No wait makes a request fit, though a limit on tokens a minute may name one.
  if (OVERFLOWS.some((pattern) => pattern.test(message))) return "context";
  return unlessItEnds(classOfStatus(status, message), message);
}

/** An error that says when to try again is a limit that ends by itself, whatever its other words. */
function unlessItEnds(error: ErrorClass, message: string): ErrorClass {
  return isFatal(error) && saysWhenToRetry(message) ? "rate-limit" : error;
}

function isFatal(error: ErrorClass): boolean {
  return CAUSES.some((cause) => cause === error);
}

function classOfStatus(status: number, message: string): ErrorClass {
  if ((status === 400 || status === 429) && NO_CREDIT.test(message)) return "credit";
  if (status === 400 && TOO_LONG.test(message)) return "context";
  if (BAD_KEY.test(message)) return "auth";
  if (NO_QUOTA.test(message)) return "credit";
  return BY_STATUS[status] ?? (status >= 500 ? "server" : "bad-request");
}

const BY_PROSE: [RegExp, ErrorClass][] = [
  [NO_CREDIT, "credit"],
  [NO_QUOTA, "credit"],
  [TOO_LONG, "context"],
  [/request too large/i, "context"],
  [
    /(?:invalid|incorrect) (?:x-)?api.key|authentication_error|please run \/login|not logged in|oauth token (?:has )?(?:expired|revoked)/i,
    "auth",
  ],
  [BAD_KEY, "auth"],
  [/issue with the selected model/i, "model"],
  [/JSON validation failed/i, "unreadable"],
  [/rate.?limit|usage limit|hit your [\w-]* ?limit|out of (?:extra )?usage/i, "rate-limit"],
  [/overloaded/i, "overloaded"],
  [/timed out|timeout/i, "timeout"],
  [/connection|ECONN|network/i, "network"],
];

/** Classifies an error known only by its words. Prose that names no known cause is not fatal. */
export function classifyProse(prose: string): ErrorClass {
  const status = /(?:API Error: (?:Request rejected \()?|(?:unexpected|last) status:? )([45]\d\d)\b/.exec(prose)?.[1];
  if (status) return classifyStatus(Number(status), prose);
  const [, error] = BY_PROSE.find(([pattern]) => pattern.test(prose)) ?? [];
  return error ? unlessItEnds(error, prose) : saysWhenToRetry(prose) ? "rate-limit" : "server";
}

/** The whole line with which Claude Code, Codex or Gemini CLI says that it cannot go on. */
const AGENTS_OWN_LINE =
  /^(?:(?:Failed to authenticate\. )?API Error: |Invalid API key · |Not logged in · |OAuth token \w+.* · |Credit balance is too low$|Prompt is too long(?:$| · )|There's an issue with the selected model|You['’]ve hit your |You['’]re out of |ERROR: (?:unexpected status|exceeded retry limit|You['’]ve hit|Quota exceeded)|Error when talking to Gemini API|Claude AI usage limit reached)/;

/** For a program that failed. It also prints what its commands printed, so only a line of its own can be fatal. */
export function classifyLastLines(lines: string[]): { error: ErrorClass; line?: string } {
  const line = lines.findLast((each) => AGENTS_OWN_LINE.test(each));
  const all = lines.join(" ");
  const error = unlessItEnds(classifyProse(line ?? all), all);
  return { error: line || !isFatal(error) ? error : "server", line };
}

const FATAL_LABELS = new Map<string, ErrorClass>([
  ["authentication_failed", "auth"],
  ["billing_error", "credit"],
  ["model_not_found", "model"],
]);

/** Classifies by all that Claude Code says of an error: its label, the status and the words. */
export function classifyClientError(label: string, status: number | undefined, message: string): ErrorClass {
  if (label === "rate_limit") return unlessItEnds(NO_CREDIT.test(message) ? "credit" : "rate-limit", message);
  const error = FATAL_LABELS.get(label) ?? (status ? classifyStatus(status, message) : classifyProse(message));
  return unlessItEnds(error, message);
}

/** As above, but fatal only where the client itself took it so: it survives a 402 and a 413. */
export function classifyAsClientDid(label: string, status: number | undefined, message: string): ErrorClass {
  if (label === "rate_limit") return "rate-limit";
  const error = FATAL_LABELS.get(label) ?? classifyClientError(label, status, message);
  if (error === "context") return TOO_LONG.test(message) ? error : "bad-request";
  const isUnlabelled = (error === "auth" || error === "credit" || error === "model") && !FATAL_LABELS.has(label);
  return isUnlabelled && label !== "" ? "bad-request" : error;
}

/** F2: whether Claude Code, started this way, leaves its credentials to a host. */
export function managesAuth(entrypoint: string): boolean {
  return entrypoint.startsWith("claude-desktop");
}
