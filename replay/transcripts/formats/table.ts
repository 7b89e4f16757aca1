import { asString, isObject, type JsonObject } from "../../files/json.ts";
import type { Detail, Reader } from "../transcript.ts";

interface KnownFormat {
  recognises(record: JsonObject, type: string): boolean;
  /** A reader is loaded only for a file of its format. */
  open(detail: Detail, path: string): Promise<Reader>;
}

const CODEX_TYPES = new Set(["session_meta", "response_item", "event_msg", "turn_context"]);
const STREAM_TYPES = new Set(["system", "assistant", "user", "result"]);
const SESSION_ONLY_TYPES = new Set(["summary", "file-history-snapshot", "queue-operation"]);

const FORMATS: KnownFormat[] = [
  {
    recognises: (record) => record.format === "goal.ts",
    open: async (_, path) => new (await import("./recording.ts")).RecordingReader(path),
  },
  {
    recognises: (record) => asString(record.schema_version).startsWith("ATIF"),
    open: async (detail) => new (await import("./atif.ts")).AtifReader(detail),
  },
  {
    recognises: (record, type) => (CODEX_TYPES.has(type) && isObject(record.payload)) || "record_type" in record,
    open: async (detail) => new (await import("./codex.ts")).CodexReader(detail),
  },
  {
    recognises: isOfClaudeSession,
    open: async (detail) => new (await import("./claude-code.ts")).ClaudeCodeReader(detail),
  },
  {
    recognises: (record, type) => STREAM_TYPES.has(type) && "session_id" in record,
    open: async (detail) => new (await import("./claude-stream.ts")).ClaudeStreamReader(detail),
  },
  {
    recognises: holdsMessage,
    open: async (detail) => new (await import("./messages.ts")).MessagesReader(detail),
  },
];

export function formatOf(record: JsonObject): KnownFormat | undefined {
  return FORMATS.find(({ recognises }) => recognises(record, asString(record.type)));
}

function isOfClaudeSession(record: JsonObject, type: string): boolean {
  if (type && ("sessionId" in record || "parentUuid" in record || SESSION_ONLY_TYPES.has(type))) return true;
  return STREAM_TYPES.has(type) && isObject(record.message) && !("session_id" in record);
}

function holdsMessage(record: JsonObject): boolean {
  const [message] = Array.isArray(record.messages) ? record.messages : [record];
  if (!isObject(message) || !/^(?:user|assistant|system|developer)$/i.test(asString(message.role).trim())) return false;
  return "content" in message || "tool_calls" in message;
}
