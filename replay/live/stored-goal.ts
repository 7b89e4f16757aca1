import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as z from "zod/mini";
import { CAUSES, ERROR_CLASSES, type Goal, type State, step } from "../../goal.ts";
import { FACTS, ROUTES } from "../evaluator/choices.ts";
import { asObject, parseJson } from "../files/json.ts";
import { readText } from "../files/read-text.ts";
import { OWNER_ONLY, writeText } from "../files/write-text.ts";
import type { Check } from "../project/check.ts";
import { hookGoalId, Store } from "../project/store.ts";
import { restoreOwnKeys, Secrets, stowOwnKeys } from "../secrets/secrets.ts";
import { namedPolicySchema } from "../settings/policy-schema.ts";
import { KINDS } from "../toolchains/toolchain.ts";
import { hostSchema, taskSchema } from "../transcripts/clients/recording-schema.ts";
import { RESULTS } from "../transcripts/transcript.ts";
import { LISTS } from "../verify/judge/compare.ts";
import { REVIEW_KINDS } from "../verify/review/item.ts";
import { GROUNDS } from "../verify/test-run.ts";
import type { Listener } from "../wording/listener.ts";
import { UserError } from "../wording/user-error.ts";
import { AGENTS } from "./agents/agent.ts";

const number = z.number();
const text = z.string();

const goalSchema = z.object({
  id: number,
  condition: text,
  phase: z.discriminatedUnion("is", [
    z.object({ is: z.literal("working") }),
    z.object({
      is: z.literal("evaluating"),
      after: z.optional(z.object({ error: z.enum(ERROR_CLASSES), resetsAt: z.optional(number) })),
    }),
    z.object({ is: z.literal("deferred"), quietSince: number }),
    z.object({
      is: z.literal("retrying"),
      what: z.enum(["turn", "evaluation"]),
      at: number,
      isLimit: z.optional(z.boolean()),
    }),
    z.object({ is: z.literal("paused"), why: z.enum(["stall", "interrupt", "error", "check-ins", "halt"]) }),
    z.object({
      is: z.literal("ended"),
      outcome: z.enum(["achieved", "impossible", "cleared", "replaced", "error"]),
      cause: z.nullable(z.enum(CAUSES)),
      at: number,
    }),
  ]),
  since: number,
  evaluations: number,
  tokens: number,
  reason: z.nullable(text),
  usedTools: z.boolean(),
  stallCount: number,
  repeats: z.optional(z.nullable(z.object({ footprint: text, count: number }))),
  failures: number,
  limitWaits: z.optional(number),
  idleCheckIns: number,
  ladder: z.nullable(z.object({ since: number, lastAt: number, rung: number })),
}) satisfies z.ZodMiniType<Goal>;

const settingsSchema = z.object({
  policy: namedPolicySchema,
  model: text,
  /** The prompt's text, so that a goal keeps the prompt that it was set with. */
  prompt: text,
  /** The version of its requests. A goal that does not say began with 1, and without facts. */
  request: z.optional(z.literal([1, 2, 3, 4])),
  facts: z.optional(z.enum(FACTS)),
  context: z.optional(number),
  route: z.enum(ROUTES),
  timeoutMs: z.optional(number),
  check: z.optional(text),
  /** Where there is no `check`: the project's, as they were when the goal was set. */
  checks: z.optional(z.array(z.object({ command: text, folder: text, kind: z.optional(z.enum(KINDS)) }))),
  checkTimeoutMs: z.optional(number),
  allowTestChanges: z.optional(z.boolean()),
  /** No condition was given, so a passing check meets the goal. */
  isCheckEnough: z.optional(z.boolean()),
  /** For `run` alone. `allow` holds the kinds of permission that an ACP agent is granted. */
  agent: z.optional(
    z.object({ kind: z.enum([...AGENTS, "function"]), argv: z.array(text), allow: z.optional(z.array(text)) }),
  ),
  /** What the agent is asked to do, and whether each turn starts in a new context. */
  task: z.optional(text),
  isFresh: z.optional(z.boolean()),
  /** What the user has said to the agent on resuming. */
  answers: z.optional(z.array(text)),
  maxSilenceMs: z.optional(number),
  maxTurns: z.optional(number),
  maxTimeMs: z.optional(number),
  maxCost: z.optional(number),
  price: z.optional(z.object({ input: number, output: number })),
});

const countsSchema = z.nullable(z.object({ passed: number, failed: number, skipped: number }));
const forEachList = <T>(schema: T) =>
  Object.fromEntries(LISTS.map((list) => [list, schema])) as Record<(typeof LISTS)[number], T>;
const comparisonSchema = z.object({
  by: z.enum(GROUNDS),
  before: countsSchema,
  after: countsSchema,
  ...forEachList(z._default(z.array(text), [])),
  totals: z.object({ ...forEachList(z._default(number, 0)), renamed: number }),
  triedOnBase: z._default(z.boolean(), false),
});

const reviewSchema = z.array(
  z.object({ kind: z.enum(REVIEW_KINDS), path: text, line: number, before: text, after: text }),
);

/** What a goal has, whoever drives it. */
const common = {
  version: z.literal(1),
  id: text,
  cwd: text,
  /** The agent's own session, once it has one. */
  session: z.optional(text),
  /** In all its runs, as of the latest step. */
  costUsd: z.optional(number),
  changedFiles: z.optional(z.array(text)),
  /** The limit that stopped it last. */
  stoppedBy: z.optional(text),
  /** `name` is that of the base and of the recording. A hook's id changes, and is used again. */
  guard: z.optional(
    z.object({
      name: text,
      protect: z.array(text),
      tree: z.optional(text),
      /** For each file that a check has written: its blob since, and its blob before any check did. */
      written: z.optional(z.array(z.tuple([text, text, text]))),
      submodules: z.optional(z.array(z.tuple([text, text]))),
    }),
  ),
  /** Where the agent last was, if it has moved to another worktree. */
  workedIn: z.optional(text),
  /** How the checks ended at the latest turn's end. */
  measured: z.optional(z.enum(RESULTS)),
  tests: z.optional(comparisonSchema),
  review: z.optional(reviewSchema),
  earlierTurn: z.optional(z.object({ tree: text, failed: z.array(text), items: reviewSchema })),
  lines: z.optional(z.object({ added: number, removed: number })),
  /** What could not be measured. */
  warnings: z.optional(z.array(text)),
  updatedAt: number,
  settings: settingsSchema,
  state: z.object({
    version: z.literal(1),
    host: hostSchema,
    turn: number,
    tasks: z.array(taskSchema),
    wakeUpAt: z.nullable(number),
    goal: z.nullable(goalSchema),
  }),
};

const runGoalSchema = z.object({
  ...common,
  driver: z.literal("run"),
  /** The worktree that was made for it, and the commit that its branch left from. */
  worktree: z.optional(z.object({ path: text, branch: text, from: text })),
  /** What `session` had cost when it was last heard of. */
  sessionUsd: z.optional(number),
  startedAt: z.optional(number),
  /** In all its runs, as of the latest step. */
  timeMs: z.optional(number),
  /** The end of what the agent last said. */
  lastWords: z.optional(text),
  /** Those of a turn that has not ended. */
  turnTokens: z.optional(number),
});

const hookGoalSchema = z.object({
  ...common,
  driver: z.literal("hook"),
  worktree: z.optional(z.undefined()),
  /** The prompt and the client's process that the hook last saw, by which it knows a new one. */
  promptId: z.optional(text),
  clientPid: z.optional(text),
  /** What counts toward its limits. */
  spent: z.optional(z.object({ turns: number, evaluatorUsd: number, since: number, limit: z.optional(text) })),
  /** How many of the session's turns its recording has. */
  recordedTurns: z.optional(number),
});

const storedGoalSchema = z.discriminatedUnion("driver", [runGoalSchema, hookGoalSchema]);

export type Settings = z.infer<typeof settingsSchema>;
export type StoredRunGoal = Omit<z.infer<typeof runGoalSchema>, "state"> & { state: State };
export type StoredHookGoal = Omit<z.infer<typeof hookGoalSchema>, "state"> & { state: State };
export type StoredGoal = StoredRunGoal | StoredHookGoal;

/** The check, the agent's command and the condition are kept as typed, to be used again. Only their owner may read them. */
export function saveGoal(store: Store, goal: StoredGoal): void {
  const secrets = new Secrets(goal.cwd);
  const stowed = (field: string, value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return field === "reason" || field === "description" ? secrets.mask(value) : stowOwnKeys(value);
  };
  store.create();
  const json = JSON.stringify({ ...goal, updatedAt: Date.now() }, stowed, 2);
  writeText(store.path(goal.id, "goal"), `${json}\n`, OWNER_ONLY);
}

/** Status, the hook and `resume` all read a goal through here, so they cannot disagree about it. */
export function loadGoal(store: Store, id: string): StoredGoal {
  const path = store.path(id, "goal");
  const json = parseJson(restoreOwnKeys(readText(path)));
  const goal = storedGoalSchema.safeParse(json).data;
  if (!goal) {
    const isNewer = Number(asObject(json).version) > 1;
    throw new UserError(
      `${path}: ${isNewer ? "written by a later release. Upgrade goal.ts" : "damaged. Delete it, and set the goal again"}.`,
    );
  }
  if (!isClearRequested(store, id)) return goal;
  return { ...goal, state: step(goal.state, { type: "clear", at: goal.updatedAt }, goal.settings.policy.rules).state };
}

/** The project's goals, latest first. One that cannot be read is reported and hides no other. */
export function loadGoals(store: Store, { onWarning }: Listener): StoredGoal[] {
  const goals = store.ids().flatMap((id) => {
    try {
      return [loadGoal(store, id)];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      onWarning?.(error.message);
      return [];
    }
  });
  return goals.sort((a, b) => b.updatedAt - a.updatedAt);
}

export function recordingOf(store: Store, { id, guard }: StoredGoal): string {
  return store.path(guard?.name ?? id, "jsonl");
}

export function isActive({ state }: StoredGoal): boolean {
  return state.goal !== null && state.goal.phase.is !== "ended";
}

/** A file of its own, so that clearing never races with the process that is writing the state. */
export function requestClear(store: Store, id: string): void {
  writeText(store.path(id, "clear"), "");
}

export function isClearRequested(store: Store, id: string): boolean {
  return existsSync(store.path(id, "clear"));
}

/** The recording of the latest goal that the hook held a client's session to, found by the id in its file's name. */
export function hookRecordingOf({ path, cwd }: { path: string; cwd?: string }): string | undefined {
  const session = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?=\.jsonl)/.exec(basename(path))?.[0];
  if (!session || !cwd) return undefined;
  const store = new Store(cwd);
  if (!existsSync(store.path(hookGoalId(session), "goal"))) return undefined;
  const recording = recordingOf(store, loadGoal(store, hookGoalId(session)));
  return existsSync(recording) ? recording : undefined;
}

/** `folder` is where the goal was set, from the project's root. */
export function checksOfGoal({ check, checks = [] }: Settings, folder: string): Check[] {
  return check ? [{ command: check, folder }] : checks;
}
