import * as z from "zod/mini";
import { ERROR_CLASSES, VERDICTS } from "../../../goal.ts";
import { LAST_TIME } from "../../files/json.ts";
import { namedPolicySchema } from "../../settings/policy-schema.ts";
import { ACTS, type Entry, type ExplainedVerdict, GAPS, NOTE_KINDS, RESULTS } from "../transcript.ts";

const time = z.number().check(z.gte(0), z.lte(LAST_TIME));
const text = z.string();
const quotes = z.optional(z.array(text));
const exitCode = z.optional(z.number());
export const taskSchema = z.object({ id: text, kind: text, description: text });
export const hostSchema = z.enum(["interactive", "headless", "unattended"]);

const [number, flag] = [z.number(), z.boolean()];
const failure = { error: z.enum(ERROR_CLASSES), message: text, resetsAt: z.optional(time) };
const signsSchema = z.object({
  tests: number,
  assertions: number,
  skips: number,
  isOnlyComments: flag,
  loosens: flag,
  changesExpected: flag,
  lowersThreshold: flag,
  changesScript: flag,
  onlyTasks: quotes,
});
const edits = z.optional(
  z.array(
    z.object({
      path: z.optional(text),
      action: z.enum(["create", "modify", "delete", "move", "maybe"]),
      text: z.optional(z.object({ before: text, after: text })),
      signs: z.optional(signsSchema),
      by: z.optional(text),
    }),
  ),
);

/** A field that a verdict gains does not compile until it is either read here or named as not kept. */
type NotKept = "type" | "tokens" | "costUsd" | "isUnfounded";
const verdict = {
  verdict: z.enum(VERDICTS),
  reason: text,
  evidence: quotes,
  unverified: quotes,
  facts: quotes,
  overruled: z.optional(text),
  footprint: z.optional(text),
  measured: z.optional(z.enum(RESULTS)),
  warnings: quotes,
} satisfies Record<Exclude<keyof ExplainedVerdict, NotKept>, z.ZodMiniType>;

function entry<const Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) {
  const common = { at: time, tokens: z.optional(z.number().check(z.gte(0))), isShort: z.optional(z.boolean()) };
  return z.object({ type: z.literal(type), ...common, ...shape });
}

export const entrySchema: z.ZodMiniType<Entry> = z.discriminatedUnion("type", [
  entry("session-start", { host: hostSchema }),
  entry("set", { condition: text }),
  entry("clear", {}),
  entry("prompt", { text }),
  entry("turn-start", {}),
  entry("turn-end", { usedTools: z.boolean(), allDenied: z.optional(z.boolean()) }),
  entry("interrupt", {}),
  entry("agent-error", { ...failure, mayBeDone: z.optional(flag) }),
  entry("task-start", { task: taskSchema }),
  entry("task-end", { id: text, exitCode }),
  entry("wake-up", { until: z.nullable(time) }),
  entry("halt", { why: text, message: z.optional(text) }),
  entry("tick", {}),
  entry("verdict", verdict),
  entry("evaluator-error", failure),
  entry("say", { text, final: z.boolean() }),
  entry("call", {
    id: text,
    name: text,
    input: text,
    command: z.optional(text),
    shell: z.optional(z.literal("powershell")),
    path: z.optional(text),
    cwd: z.optional(text),
    edits,
  }),
  entry("result", {
    id: text,
    output: text,
    status: z.enum(["ok", "error", "denied"]),
    exitCode,
    task: z.optional(text),
    calls: z.optional(z.array(text)),
    patch: z.optional(text),
    isAccountedFor: z.optional(flag),
    leavesFolder: z.optional(z.boolean()),
  }),
  entry("ran", { command: text, output: text, exitCode, cwd: z.optional(text), task: z.optional(text) }),
  entry("patched", { patch: text, edits }),
  entry("unread", { what: text }),
  entry("note", { kind: z.enum(NOTE_KINDS), text }),
  entry("check", { command: text, output: text, exitCode: z.number() }),
  entry("tree", { text }),
  entry("act", { act: z.enum(ACTS) }),
]);

export const headerSchema = z.object({
  policy: z.optional(z.union([z.literal("claude-code"), namedPolicySchema])),
  lacks: z.array(z.enum(GAPS)),
  cwd: z.optional(text),
  hostManagedAuth: z.optional(z.boolean()),
});

export type RecordingHeader = z.infer<typeof headerSchema>;
